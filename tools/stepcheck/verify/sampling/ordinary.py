"""Judges a step in balls at ordinary points, for each of the usual choices of sizes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from stepcheck.evaluate import Unevaluable
from stepcheck.evaluate.environment import TooLarge
from stepcheck.evaluate.numbers import Array, lift
from stepcheck.verify.comparison import Refuted, Undecided
from stepcheck.verify.sampling.constraints import is_equation, satisfied
from stepcheck.verify.sampling.draws import jittered
from stepcheck.verify.sampling.points import SPREADS, ordinary_points
from stepcheck.verify.situation import Situation
from stepcheck.verify.spaces.sizes import UNCAPPED
from stepcheck.verify.spaces.space import Sample, Sizes, Space

# Raises `Refuted` at a counter-example. It raises `Undecided` only once all other points have held.
Check = Callable[[Sample], None]

ENOUGH_POINTS = 3
# Where the usual sizes are too much work, none is larger than each of these in turn.
SIZE_CAPS = (UNCAPPED, 4, 3, 2)
# So many undefined points are looked into, each through so many neighbours.
PROBED, NEIGHBOURS = 4, 3
_SOLVING_REMEDY = "Look for a contradiction, or say what to solve for: `assume for x`."


@dataclass(frozen=True)
class Passed:
    """The points of one space at which the step held, and the work that one of them took."""

    sample: Sample
    work: float


class _OnThinSet(Undecided):
    """Every solution that was found lies on a pole of the conclusion."""


def _points_with(entries: Array) -> Array:
    return np.asarray(np.moveaxis(entries, -3, 0).reshape(entries.shape[-3], -1).any(1))


def decided(situation: Situation, check: Check, sample: Sample) -> tuple[Sample, Undecided | None]:
    """The points at which the step holds. The others are lost, or on a thin set such as a pole."""
    try:
        check(sample)
    except Undecided as doubt:
        undefined = sample[_points_with(doubt.comparison.undefined)]
        if len(undefined) and _fills_a_region(situation, check, undefined):
            raise Undecided(doubt.comparison, doubt.comparison.undefined) from None
        return sample[~_points_with(doubt.comparison.undecided)], doubt
    return sample, None


def _fills_a_region(situation: Situation, check: Check, undefined: Sample) -> bool:
    """Whether a side is undefined all round one of these points."""
    space = undefined.space
    centres = lift(undefined.raw[:PROBED], exact=False)
    raw = jittered(space, np.repeat(centres, NEIGHBOURS, axis=0), situation.rng(space.width))
    inequalities = [condition for condition in situation.conditions if not is_equation(condition)]
    allowed = satisfied(inequalities, space.at(raw, exact=False))
    if not allowed.any():
        return False
    try:
        check(Sample(space, raw[allowed]))
    except Undecided as doubt:
        still = np.ones(len(raw), dtype=bool)
        still[allowed] = _points_with(doubt.comparison.undefined)
        rows = (len(centres), NEIGHBOURS)
        return bool((still.reshape(rows).all(1) & allowed.reshape(rows).any(1)).any())
    except Refuted:
        if not situation.has_equations:  # a neighbour of a solution is no solution
            raise
    return False


def at_usual_sizes(situation: Situation, check: Check, edges: bool = False) -> list[Passed]:
    """From the smallest sizes up. `edges` adds a choice with each size at its least."""
    choices, too_large = situation.size_choices, list[tuple[int, Sizes]]()
    for cap in SIZE_CAPS[:-1] if choices.sizes else ():
        try:
            return _at_sizes(situation, check, choices.assignments(cap, edges), too_large)
        except TooLarge:
            continue
    return _at_sizes(situation, check, choices.assignments(SIZE_CAPS[-1], edges), too_large)


def _at_sizes(
    situation: Situation, check: Check, choices: Sequence[Sizes], too_large: list[tuple[int, Sizes]]
) -> list[Passed]:
    """`too_large` collects the choices that used up all the work, lest they do so again."""
    passed, doubts, unmet = list[Passed](), [], False
    typical = next((sizes for sizes in choices if 1 not in sizes.values()), choices[-1])
    for number, sizes in enumerate(choices):
        if situation.is_glance and situation.is_rough and sizes is not typical:
            continue
        if (number, sizes) in too_large:
            raise TooLarge
        try:
            space = Space(situation.symbols, sizes)
            with space.limited(situation.most_work):
                found = _in_space(situation, check, space, number)
        except TooLarge:
            too_large.append((number, sizes))
            raise
        except Undecided as undecided:
            unmet = True
            doubts.append(undecided)  # a counter-example at larger sizes says more
            continue
        passed += found
        unmet |= not found
    too_few = sum(len(each.sample) for each in passed) < ENOUGH_POINTS
    for doubt in doubts:
        if too_few or not isinstance(doubt, _OnThinSet):
            raise doubt
    if too_few:
        message = "no points were found that satisfy the conditions of this step"
        raise Unevaluable(f"{message}\n{_SOLVING_REMEDY}")
    for size in () if situation.is_glance else situation.size_choices.variable:
        if all(each.sample.space.sizes[size] == 1 for each in passed):
            if unmet:
                message = f"the conditions of this step were met only for {size} = 1"
                raise Unevaluable(
                    f"{message}\n{_SOLVING_REMEDY} Or restrict the sizes with `where`."
                )
            raise Unevaluable(
                f"this step can be computed only for {size} = 1, which hides a missing transpose\n"
                f"Split it into smaller integrals, or say so with the note `tested {size} = 1`."
            )
    return passed


def _in_space(situation: Situation, check: Check, space: Space, number: int) -> list[Passed]:
    """Draws again if too few points were found, or if quadrature found them too hard."""
    passed, doubt = list[Passed](), None
    for attempt in range(len(SPREADS)):
        for sample in ordinary_points(situation, space, number, attempt):
            before = space.spent
            try:
                held, doubt = decided(situation, check, sample)
            except TooLarge:
                if attempt or not situation.is_rough:
                    raise
                break
            if len(held):
                passed.append(Passed(held, (space.spent - before) / len(sample)))
        if sum(len(each.sample) for each in passed) >= (ENOUGH_POINTS if doubt else 2):
            return passed
    if doubt and situation.has_equations and doubt.comparison.has_undefined:
        raise _OnThinSet(doubt.comparison, doubt.comparison.undefined)
    if doubt:
        raise doubt
    return passed


def ordinary_samples(situation: Situation) -> list[Sample]:
    """The same points, with nothing judged."""
    return [each.sample for each in at_usual_sizes(situation, lambda sample: None)]


def require_satisfiable(situation: Situation) -> None:
    with np.errstate(all="ignore"):
        for attempt in range(len(SPREADS)):
            for number, sizes in enumerate(situation.size_choices.assignments()):
                if ordinary_points(situation, Space(situation.symbols, sizes), number, attempt):
                    return
    raise Unevaluable(f"no point was found that satisfies this assumption\n{_SOLVING_REMEDY}")
