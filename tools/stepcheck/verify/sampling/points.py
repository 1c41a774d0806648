"""Finds the points at which a step is tried, at each choice of sizes."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from stepcheck.evaluate import Unevaluable
from stepcheck.evaluate.environment import TooLarge
from stepcheck.evaluate.numbers import Array, lift
from stepcheck.ir.nodes import Average, Integral, Reduce, Symbol
from stepcheck.language.claims import Claim
from stepcheck.verify.comparison import Undecided
from stepcheck.verify.sampling.solver import is_equation, satisfied, solve
from stepcheck.verify.sampling.space import Sample, Sizes, Space
from stepcheck.verify.situation import Situation, is_continuous, symbols_of

POINTS = 4
POINTS_WITHOUT_SIZES = 16
STARTS = 24
POOL = 1024
MEDIUM, LARGE = 5, 12
SPREADS = (1, 0.3, 0.02)
_SOLVING_REMEDY = "Look for a contradiction, or say what to solve for: `assume for x`."


def find(
    situation: Situation,
    space: Space,
    stream: tuple[int, ...],
    extra: Sequence[Claim] = (),
    margin: float = 0.05,
    spread: float = 1,
) -> Sample:
    """Points that satisfy the conditions; none if the search fails. `stream` picks the draw."""
    count = POINTS if space.sizes else POINTS_WITHOUT_SIZES // (1 + situation.is_rough)
    rng, tame = situation.rng(*stream), situation.is_rough
    conditions = (*situation.conditions, *extra)
    if not conditions:
        return Sample(space, _spread_out(space, space.draw(rng, count), spread, rng))
    starts = STARTS // 3 if extra else STARTS
    if extra or not any(map(is_equation, conditions)):
        return _meeting(conditions, space, rng, _Search(count, tame, spread, margin, starts))
    premises = situation.premises
    sizes = tuple((size, space.sizes[size]) for size in premises.size_choices.sizes)
    solved = _solutions(premises, sizes, stream, _Search(count, tame, spread, margin))
    raw = (
        lift(space.draw(rng, len(solved)), exact=True)
        if len(solved)
        else np.empty((0, space.width))
    )
    for symbol, (columns, _) in solved.space.layout.items():
        values = solved.raw[:, columns]
        raw[:, space.layout[symbol][0]] = np.resize(values, (len(raw), values.shape[1]))
    return Sample(space, raw)


def _spread_out(space: Space, raw: Array, spread: float, rng: np.random.Generator) -> Array:
    """Each point moved outwards, or inwards, by a factor between 1 and `spread`."""
    return raw * np.where(space.continuous, spread ** rng.random((len(raw), 1)), 1)


class _Search(NamedTuple):
    points: int
    # Quadrature needs moderate values.
    tame: bool
    # How far out the starts may lie, and with how much room inequalities are to hold.
    spread: float
    margin: float
    starts: int = STARTS


@lru_cache(maxsize=128)
def _solutions(
    premises: Situation,
    sizes: tuple[tuple[Symbol, int], ...],
    stream: tuple[int, ...],
    how: _Search,
) -> Sample:
    space = Space(premises.symbols, dict(sizes))
    return _meeting(premises.conditions, space, premises.rng(*stream), how)


def _meeting(
    conditions: Sequence[Claim], space: Space, rng: np.random.Generator, how: _Search
) -> Sample:
    """By choosing among many draws if that is enough, and otherwise by solving."""
    others = [condition for condition in conditions if not is_equation(condition)]
    pool = space.draw(rng, STARTS if how.tame or not others else POOL)
    pool[len(pool) // 2 :] *= np.where(space.continuous & (not how.tame), 2, 1)
    pool = _spread_out(space, pool, how.spread, rng)
    env, wanted = space.at(pool, exact=False), 2 * how.points
    met = satisfied(others, env)
    if len(others) == len(conditions) and met.sum() >= wanted:
        still = np.zeros((wanted, space.width), dtype=bool)
        return solve(Sample(space, pool[met][:wanted]), others, still, wanted)[0]
    possible = satisfied([c for c in others if not is_continuous(c.relation)], env)
    starts = pool[possible][np.argsort(~met[possible], kind="stable")][: how.starts]
    if not len(starts):
        return Sample(space, starts)
    equations = list(filter(is_equation, conditions))
    if how.spread < 1 and equations and others:
        # A second try meets the inequalities first, and then moves only what the equations need.
        starts = _spread_out(space, starts, how.spread, rng)
        everything = np.tile(space.continuous, (len(starts), 1))
        starts = solve(Sample(space, starts), others, everything, len(starts), margin=1)[0].raw
        if not len(starts):
            return Sample(space, starts)
    movable = _movable(
        equations if how.spread < 1 and equations else conditions, space, len(starts), rng
    )
    most = max(8, how.points) if how.spread <= 1 else STARTS
    return solve(Sample(space, starts), conditions, movable, most, how.margin)[0]


def _movable(
    conditions: Sequence[Claim], space: Space, count: int, rng: np.random.Generator
) -> Array:
    """Every other start holds one symbol still, so as to land on other branches of solutions."""
    unknowns = frozenset().union(*(c.unknowns or symbols_of(c) for c in conditions))
    movable = np.tile(space.columns(unknowns.__contains__) & space.continuous, (count, 1))
    candidates = [columns for columns, _ in space.layout.values() if movable[0, columns].any()]
    if len(candidates) > 1 and not any(condition.unknowns for condition in conditions):
        for row, at in zip(
            movable[1::2], np.resize(rng.permutation(len(candidates)), count), strict=False
        ):
            row[candidates[at]] = False
    return movable


def assignments(situation: Situation, cap: int, edges: bool) -> Iterator[Sizes]:
    choices = situation.size_choices
    usual = choices.assignments(cap, edges)
    yield from usual
    counts = frozenset(choices.sizes).difference(*(d.sizes for d in situation.lengths))
    if situation.is_rough or situation.claim.limit or cap < LARGE:
        return
    # Formulas in a size can agree at 1, 2 and 3, and a constant may bound small arrays only.
    if len(choices.sizes) <= 2 and not situation.conditions:
        for size in sorted(set(choices.sizes) - counts, key=str):
            yield from choices.enlarged(frozenset([size]), usual[0], [LARGE if edges else MEDIUM])
    if counts:
        sums = any(isinstance(node, Reduce) for node in situation.nodes)
        values = [*range(4, 41, 1 if edges else 12), 150]
        if sums or len(counts) > 2:
            values = [4, 5, 6, 7] if edges else [4, 7] if len(counts) > 1 else [4, 9]
        yield from choices.enlarged(counts, usual[0], values)


def at_every_size(
    situation: Situation, check: Callable[[Sample], None], edges: bool = False
) -> list[Sample]:
    """Runs `check` from the smallest sizes up, and returns the samples that it passed."""
    costly = any(
        isinstance(n, Integral | Average)
        or (isinstance(n, Reduce) and not n.target.shape.is_scalar)
        for n in situation.nodes
    )
    caps = (1000, 4, 3, 2) if costly else (1000, 4, 3)
    for cap in caps[:-1]:
        try:
            return _checked(situation, check, assignments(situation, cap, edges))
        except TooLarge:
            continue
    return _checked(situation, check, assignments(situation, caps[-1], edges))


def _checked(
    situation: Situation, check: Callable[[Sample], None], choices: Iterator[Sizes]
) -> list[Sample]:
    samples, missed, doubts = [], [], []
    for number, sizes in enumerate(choices):
        try:
            sample = _passed(situation, check, Space(situation.symbols, sizes), number)
        except Undecided as doubt:
            doubts.append(doubt)  # a counter-example at larger sizes says more
            continue
        if len(sample):
            samples.append(sample)
        else:
            missed.append(sizes)
    if doubts:
        raise doubts[0]
    _require_enough(samples, missed)
    return samples


def _passed(
    situation: Situation, check: Callable[[Sample], None], space: Space, number: int
) -> Sample:
    """Draws again if no points were found, or if quadrature found them too hard.

    A side that is undefined, as a divergent integral is, never gets a second chance.
    """
    for attempt, spread in enumerate(SPREADS):
        is_last = attempt == len(SPREADS) - 1
        sample = find(situation, space, (number, attempt), spread=spread)
        if len(sample) < 2 and not is_last:
            continue
        try:
            if len(sample):
                check(sample)
            break
        except TooLarge:
            if attempt or not situation.is_rough:
                raise
        except Undecided as doubt:
            if not situation.is_rough or doubt.comparison.has_undefined:
                raise
            coarse = np.moveaxis(doubt.comparison.undecided, -3, 0).reshape(len(sample), -1).any(1)
            if len(sample) - coarse.sum() >= POINTS and doubt.comparison.sample is sample:
                check(sample := Sample(space, sample.raw[~coarse]))
                break
            if is_last:
                raise
    return sample


def _require_enough(samples: list[Sample], missed: list[Sizes]) -> None:
    if sum(map(len, samples)) < 3:
        raise Unevaluable(
            f"no points were found that satisfy the conditions of this step\n{_SOLVING_REMEDY}"
        )
    for size, length in (pair for sizes in missed for pair in sizes.items()):
        if length > 1 and all(sample.space.sizes[size] == 1 for sample in samples):
            message = f"the conditions of this step were met only for {size} = 1"
            raise Unevaluable(f"{message}\n{_SOLVING_REMEDY} Or restrict the sizes with `where`.")


def require_satisfiable(situation: Situation) -> None:
    with np.errstate(all="ignore"):
        for number, sizes in enumerate(situation.size_choices.assignments() * 2):
            if len(find(situation, Space(situation.symbols, sizes), (number,))):
                return
    raise Unevaluable(f"no point was found that satisfies this assumption\n{_SOLVING_REMEDY}")


def described(samples: list[Sample]) -> str:
    count = sum(map(len, samples))
    sizes = [", ".join(f"{s} = {n}" for s, n in sample.space.sizes.items()) for sample in samples]
    shown = "; ".join(sizes if len(sizes) <= 5 else [*sizes[:4], "..."])
    return f"at {count} random points" + (f", with {shown}" if any(sizes) else "")
