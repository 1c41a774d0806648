"""Chooses the sizes at which a step is tried: small, unlike each other, and allowed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations

import numpy as np

from stepcheck.evaluate import Environment, Unevaluable
from stepcheck.evaluate.interpreter import all_hold
from stepcheck.evaluate.numbers import Array
from stepcheck.ir.nodes import Relation, Symbol
from stepcheck.verify.spaces.space import Sizes

CANDIDATES = 3000
# The largest size looked at; a later one only if the `where` clauses rule out all before it.
CEILINGS = (7, 14, 64, 1000)
UNCAPPED = CEILINGS[-1]
# With fewer allowed draws than this, more are made by redrawing some of their sizes.
FEW_FOUND, VARYING_ROUNDS = 30, 2
# What counts against a choice of sizes, beside their sum: two equal sizes, and a size of 1.
EQUAL_COST, UNIT_COST = 6, 20
# And against the second choice: a size as in the first, a size that is small in both, two sizes
# in the same order in both, and two sizes with the same difference in both.
SAME_COST, SMALL_COST, ORDER_COST, GAP_COST = 8, 12, 2, 3
CHOSEN_WEIGHT = 10


@dataclass(frozen=True)
class SizeChoices:
    sizes: tuple[Symbol, ...]
    conditions: tuple[Relation, ...]
    # Conditions that only bound the cost, and are dropped where the declarations rule them out.
    preferences: tuple[Relation, ...]
    seed: int

    @cached_property
    def _permitted(self) -> Array:
        rng, count = np.random.default_rng(self.seed), len(self.sizes)
        found = np.zeros((0, count), dtype=int)
        for ceiling in CEILINGS:
            is_complete = ceiling**count <= CANDIDATES
            if is_complete:
                rows = rng.permutation(np.indices((ceiling,) * count).reshape(count, -1).T + 1)
            else:
                tops = rng.integers(2, ceiling + 1, (CANDIDATES * (1 + 9 * (ceiling > 7)), count))
                rows = np.where(rng.random(tops.shape) < 0.4, rng.integers(1, 4, tops.shape), tops)
                rows[0] = 1
            found = np.concatenate([found, rows[self._hold(self.conditions, rows)]])
            if not is_complete and 0 < len(found) < FEW_FOUND:
                found = self._with_variants(found, rows, rng)
            if len(found) >= 3:
                break
        if not len(found):
            raise Unevaluable("no sizes satisfy the conditions\nCheck the `where` clauses.")
        return found

    def _with_variants(self, found: Array, drawn: Array, rng: np.random.Generator) -> Array:
        """Few draws meet many conditions at once, and those few may all leave a free size at 1."""
        for _ in range(VARYING_ROUNDS):
            kept, fresh = (rng.choice(rows, CANDIDATES) for rows in (found, drawn))
            variants = np.where(rng.random(kept.shape) < 1 / 3, fresh, kept)
            variants = variants[self._hold(self.conditions, variants)]
            found = np.unique(np.concatenate([found, variants]), axis=0)
        return rng.permutation(found)

    @cached_property
    def _allowed(self) -> Array:
        cheap = self._hold(self.preferences, self._permitted)
        return self._permitted[cheap] if cheap.any() else self._permitted

    def _hold(self, conditions: tuple[Relation, ...], rows: Array) -> Array:
        values = {size: rows[:, at, None, None] for at, size in enumerate(self.sizes)}
        met = all_hold(conditions, Environment(False, len(rows), values))
        return np.broadcast_to(met[..., 0, 0], len(rows))

    def _named(self, row: Array) -> Sizes:
        return dict(zip(self.sizes, map(int, row), strict=True))

    def assignments(self, cap: int = UNCAPPED, edges: bool = False) -> list[Sizes]:
        """The smallest sizes, then two larger choices. `edges` adds each size at its least."""
        if (cap, edges) not in self._assignments:
            self._assignments[cap, edges] = self._chosen(cap, edges)
        return self._assignments[cap, edges]

    @cached_property
    def _assignments(self) -> dict[tuple[int, bool], list[Sizes]]:
        return {}

    def _chosen(self, cap: int, edges: bool) -> list[Sizes]:
        if not self.sizes:
            return [{}]
        rows = self._allowed[(self._allowed <= np.maximum(cap, self._allowed.min(0) + 1)).all(1)]
        rows = rows if len(rows) else self._allowed
        pairs = np.array(list(combinations(range(len(self.sizes)), 2)), dtype=int).reshape(-1, 2)
        gaps = rows[:, pairs[:, 0]] - rows[:, pairs[:, 1]]
        cost = rows.sum(1) + EQUAL_COST * (gaps == 0).sum(1) + UNIT_COST * (rows == 1).sum(1)
        first = int(cost.argmin())
        likeness = (
            SAME_COST * (rows == rows[first]).sum(1)
            + SMALL_COST * (np.maximum(rows, rows[first]) <= 2).sum(1)
            + ORDER_COST * (np.sign(gaps) == np.sign(gaps[first])).sum(1)
            + GAP_COST * (gaps == gaps[first]).sum(1)
        )
        chosen = [int(rows.sum(1).argmin()), first, int((cost + likeness).argmin())]
        for column in rows.T:
            least = column == column.min()
            if edges or not least[chosen].any():
                chosen.append(int(np.where(least, cost, np.inf).argmin()))
        distinct = {tuple(rows[at]): rows[at] for at in chosen}
        return [self._named(row) for row in sorted(distinct.values(), key=np.sum)]

    @cached_property
    def variable(self) -> tuple[Symbol, ...]:
        """The sizes that the conditions allow to be more than 1."""
        if not self.sizes:
            return ()
        return tuple(
            size
            for size, column in zip(self.sizes, self._permitted.T, strict=True)
            if column.max() > 1
        )

    def nearest(self, base: Sizes, chosen: Sequence[Symbol], value: int) -> Sizes:
        """The allowed sizes nearest to `base` with the chosen ones at `value` and just above."""
        wanted = {**base, **{size: value + at for at, size in enumerate(chosen)}}
        weights = tuple(CHOSEN_WEIGHT if size in chosen else 1 for size in self.sizes)
        return self._named(_nearest(self, tuple(wanted[size] for size in self.sizes), weights))


@lru_cache(maxsize=1024)
def _nearest(choices: SizeChoices, wanted: tuple[int, ...], weights: tuple[int, ...]) -> Array:
    target, rules = np.array([wanted]), choices.conditions + choices.preferences
    if choices._hold(rules, target).all():
        return np.asarray(target[0])
    rng, shape = np.random.default_rng(choices.seed), (CANDIDATES, len(wanted))
    others = np.rint((3 * max(wanted)) ** rng.random(shape)).astype(int)
    beside = rng.choice(wanted, shape) + rng.integers(0, 2, shape)
    rows = np.choose(rng.choice([0, 0, 1, 2], shape), [target, others, beside])
    rows = np.concatenate([rows[choices._hold(rules, rows)], choices._allowed])
    return np.asarray(rows[(abs(np.log(rows / target)) @ weights).argmin()])
