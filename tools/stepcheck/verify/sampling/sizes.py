"""Chooses the sizes at which a step is tried: small, unlike each other, and allowed."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from stepcheck.evaluate import Environment, Unevaluable
from stepcheck.evaluate.interpreter import all_hold
from stepcheck.evaluate.numbers import Array
from stepcheck.ir.nodes import Relation, Symbol
from stepcheck.verify.sampling.space import Sizes

CANDIDATES = 3000
# The largest size looked at; a later one only if the `where` clauses rule out all before it.
CEILINGS = (7, 14, 64, 1000)


@dataclass(frozen=True)
class SizeChoices:
    sizes: tuple[Symbol, ...]
    conditions: tuple[Relation, ...]
    # Conditions that only bound the cost, and are dropped where the declarations rule them out.
    preferences: tuple[Relation, ...]
    seed: int

    @cached_property
    def _allowed(self) -> Array:
        rng, count = np.random.default_rng(self.seed), len(self.sizes)
        found = np.zeros((0, count), dtype=int)
        for ceiling in CEILINGS:
            if ceiling**count <= CANDIDATES:
                rows = rng.permutation(np.indices((ceiling,) * count).reshape(count, -1).T + 1)
            else:
                tops = rng.integers(2, ceiling + 1, (CANDIDATES * (1 + 9 * (ceiling > 7)), count))
                rows = np.where(rng.random(tops.shape) < 0.4, rng.integers(1, 4, tops.shape), tops)
                rows[0] = 1
            found = np.concatenate([found, rows[self._hold(self.conditions, rows)]])
            if len(found) >= 3:
                break
        if not len(found):
            raise Unevaluable("no sizes satisfy the conditions\nCheck the `where` clauses.")
        cheap = self._hold(self.preferences, found)
        return found[cheap] if cheap.any() else found

    def _hold(self, conditions: tuple[Relation, ...], rows: Array) -> Array:
        values = {size: rows[:, at, None, None] for at, size in enumerate(self.sizes)}
        met = all_hold(conditions, Environment(False, len(rows), values))
        return np.broadcast_to(met[..., 0, 0], len(rows))

    def _named(self, row: Array) -> Sizes:
        return dict(zip(self.sizes, map(int, row), strict=True))

    def assignments(self, cap: int = CEILINGS[-1], edges: bool = False) -> list[Sizes]:
        """The smallest sizes, then two larger choices. `edges` adds each size at its least."""
        if not self.sizes:
            return [{}]
        rows = self._allowed[(self._allowed <= np.maximum(cap, self._allowed.min(0) + 1)).all(1)]
        rows = rows if len(rows) else self._allowed
        pairs = np.array(list(combinations(range(len(self.sizes)), 2)), dtype=int).reshape(-1, 2)
        gaps = rows[:, pairs[:, 0]] - rows[:, pairs[:, 1]]
        cost = rows.sum(1) + 6 * (gaps == 0).sum(1) + 20 * (rows == 1).sum(1)
        first = int(cost.argmin())
        likeness = (
            8 * (rows == rows[first]).sum(1)
            + 12 * (np.maximum(rows, rows[first]) <= 2).sum(1)
            + 2 * (np.sign(gaps) == np.sign(gaps[first])).sum(1)
            + 3 * (gaps == gaps[first]).sum(1)
        )
        chosen = [int(rows.sum(1).argmin()), first, int((cost + likeness).argmin())]
        for column in rows.T:
            least = column == column.min()
            if edges or not least[chosen].any():
                chosen.append(int(np.where(least, cost, np.inf).argmin()))
        distinct = {tuple(rows[at]): rows[at] for at in chosen}
        return [self._named(row) for row in sorted(distinct.values(), key=np.sum)]

    def enlarged(self, counts: frozenset[Symbol], base: Sizes, values: list[int]) -> list[Sizes]:
        """Sizes that measure no array cost nothing, so they can be tried at larger values too."""
        rng = np.random.default_rng(self.seed)
        rows = np.array([[base[size] for size in self.sizes]] * len(values))
        for at, size in enumerate(self.sizes):
            if size in counts:
                rows[:, at] = rng.permutation(values)
        return [self._named(row) for row in rows[self._hold(self.conditions, rows)]]
