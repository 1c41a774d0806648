"""The rule that decides: two balls differ, agree, or need more precision."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from flint import arb, ctx

from stepcheck.evaluate import Environment, Unevaluable, evaluate
from stepcheck.evaluate.arrays import over
from stepcheck.evaluate.doubts import doubting, record_settling
from stepcheck.evaluate.duals import plain
from stepcheck.evaluate.environment import MAX_WORK
from stepcheck.evaluate.interpreter import ALLOWED_SIGNS, all_hold, compared
from stepcheck.evaluate.numbers import Array, each, is_finite, lift
from stepcheck.ir import build
from stepcheck.ir.nodes import Average, Recursion
from stepcheck.verify.situation import Situation, over_indices
from stepcheck.verify.spaces.space import Sample

PRECISIONS = (400, 1600)
# Tried where every ordinary point is lost to saturation.
LAST_RESORT = 12_800
RELATIVE_RADIUS = arb(2) ** -40
# Solutions of hypotheses are known to about 1e-40, whatever the precision.
SOLVED_RADIUS, SOLVED_BITS = 1e-25, 133
QUADRATURE_TOLERANCE = 1e-8
# A side that is far smaller than its integrand must still be known to this share of itself.
CANCELLED_TOLERANCE = 1e-4
# A tie within the error of quadrature is real if a nudge of this share parts the sides this far.
NUDGE, CLEARLY = 2.0**-6, 1000
# A move by this share changes how floats round, and little else.
LAST_DIGITS = 2.0**-44


@dataclass(frozen=True)
class Comparison:
    """Arrays of one shape, with the free indices first, then the points, rows and columns."""

    situation: Situation
    sample: Sample
    left: Array
    right: Array
    # The sign of left minus right: 0 where they agree, NaN where that could not be decided.
    signs: Array
    # False where a `when` leaves the entry out.
    included: Array
    # Where a side that is not finite may exist all the same. It need only broadcast.
    excused: Array | bool = False

    def violations(self, sign: str) -> Array:
        if sign == r"\ne":
            wrong: Array = np.asarray((self.signs == 0).all((-2, -1), keepdims=True))
        else:
            wrong = ~np.isnan(self.signs) & ~np.isin(self.signs, ALLOWED_SIGNS[sign])
        return self.included & wrong

    @property
    def undecided(self) -> Array:
        return self.included & np.isnan(self.signs)

    @cached_property
    def undefined(self) -> Array:
        """Where a side truly has no value: ln(-1), 0/0, or a divergent integral or series."""
        if not self.undecided.any():
            return self.undecided
        missing = ~(is_finite(self.left) & is_finite(self.right))
        return np.asarray(self.undecided & missing & ~np.asarray(self.excused))

    @property
    def lost(self) -> Array:
        """Where overflow, saturation or coarse quadrature hid the answer."""
        return self.undecided & ~self.undefined

    @property
    def has_undefined(self) -> bool:
        return bool(self.undefined.any())

    def losing(self, mask: Array) -> "Comparison":
        return replace(self, signs=np.where(mask, np.nan, self.signs))


class Refuted(Exception):
    """A counter-example: the first entry marked in `where`."""

    def __init__(self, comparison: Comparison, where: Array, reason: str = "") -> None:
        super().__init__(reason)
        self.comparison, self.reason = comparison, reason
        self.place = tuple(int(at) for at in np.argwhere(where)[0])


class Undecided(Refuted):
    """The same, for a point at which a side is undefined or could not be computed."""


# The two arrays to compare in an environment of balls, and which of their entries count.
Sides = Callable[[Environment], tuple[Array, Array, Array]]


def printed_sides(situation: Situation) -> Sides:
    def sides(env: Environment) -> tuple[Array, Array, Array]:
        return *compared(situation.claim.relation, env), all_hold(situation.filters, env)

    return sides


def _decide(left: arb, right: arb, zero_radius: arb, error: float) -> float:
    """`error` is what quadrature may have left, and is zero where there was none."""
    difference = left - right
    if not difference.is_finite():
        return np.nan
    if not difference.contains(0):
        return 1.0 if difference > 0 else -1.0
    radius, size = difference.rad(), max(left.abs_lower(), right.abs_lower())
    if radius <= RELATIVE_RADIUS * size:
        return 0.0
    if size == 0:  # neither side has a scale of its own
        agree = radius <= zero_radius or radius <= error
    else:
        cancelled = radius <= error and radius <= CANCELLED_TOLERANCE * size
        agree = error > 0 and (cancelled or radius <= QUADRATURE_TOLERANCE * size)
    return 0.0 if agree else np.nan


def _at_precision(
    situation: Situation,
    sample: Sample,
    sides: Sides,
    strict: bool,
    bits: int,
    closely: bool = True,
) -> tuple[Comparison, bool]:
    """The comparison, and whether it rests on a tie that more precision may break."""
    with ctx.workprec(bits), doubting(len(sample), closely) as doubts:
        env = over_indices(situation.claim, sample.environment(exact=True))
        left, right, included = sides(env)
        if strict and closely:
            _evaluate_sequences(situation, sample)
        if strict and closely and sample.is_solved and not situation.is_rough:
            _evaluate_conditions(situation, sample)
        zero_radius = SOLVED_RADIUS if sample.is_solved else 2.0 ** -min(bits // 4, 1000)
        errors = QUADRATURE_TOLERANCE * np.maximum(doubts.mass, 1) * situation.is_rough
        signs = each(_decide, 4)(left, right, zero_radius, errors[:, None, None])
    signs, tied = lift(signs, exact=False), doubts.tie >= 0
    guessed = doubts.guessed(bits, zero_radius)
    unknown = guessed[:, None, None]
    if sample.is_solved:  # the hypotheses themselves are not known to hold more closely
        sizes = lift(each(arb.abs_upper)(left - right), exact=False)
        unknown = unknown | ((abs(signs) == 1) & (sizes < 2.0**-SOLVED_BITS))
    if strict:
        blurred = doubts.saturated(bits) | (sample.is_solved & (doubts.extreme * 2 > SOLVED_BITS))
        inexact = ~each(arb.is_zero)(left - right).astype(bool)
        unknown = unknown | ((signs == 0) & inexact & blurred[:, None, None])
    shape = (*reversed(env.axes), env.points, *signs.shape[-2:])
    arrays = (left, right, np.where(unknown, np.nan, signs), included | guessed[:, None, None])
    excused = (guessed | doubts.lost)[:, None, None]
    whole = (np.broadcast_to(array, shape) for array in (*arrays, excused))
    return Comparison(situation, sample, *whole), bool(tied.any())


def _evaluate_sequences(situation: Situation, sample: Sample) -> None:
    """A recursion that has all but reached its limit is saturated."""
    for symbol in {node.knot.symbol for node in situation.nodes if isinstance(node, Recursion)}:
        if len(symbol.slots) == 1 and not symbol.parameters:
            env = over(symbol.slots[0], sample.space.at(sample.raw, exact=True))
            record_settling(env.lift(env.spread(plain(evaluate(build.ref(symbol), env)))))


def _evaluate_conditions(situation: Situation, sample: Sample) -> None:
    """A solution of y = tanh a may be saturated, though the conclusion has no extreme in it."""
    env = sample.environment(exact=True)
    for condition in situation.conditions:
        compared(condition.relation, over_indices(condition, env))


def compare(
    situation: Situation, sample: Sample, sides: Sides | None = None, strict: bool = False
) -> Comparison:
    """With `strict`, a sign is 0 only for a real tie, and mere saturation is lost."""
    sides = sides or printed_sides(situation)
    # Watching every operation is slow, and quadrature too slow to repeat where doubts are likely.
    closely = situation.is_rough and (strict or sample.space.is_limited)
    bits = PRECISIONS[-1] if situation.is_far and not situation.is_rough else PRECISIONS[0]
    result, tied = _at_precision(situation, sample, sides, strict, bits, closely)
    ties = strict & result.included & (result.signs == 0)
    if situation.is_rough:
        if result.has_undefined and not closely:
            result, tied = _at_precision(situation, sample, sides, strict, PRECISIONS[0])
        # Moments are exact in balls, but no precision improves quadrature.
        has_averages = any(isinstance(node, Average) for node in situation.nodes)
        wide = (result.undecided | ties) & is_finite(result.left) & is_finite(result.right)
        if tied or (has_averages and wide.any()):
            result = _at_precision(situation, sample, sides, strict, PRECISIONS[-1])[0]
        return _without_coarse_ties(result, sides) if strict else result
    if tied or (result.undecided | ties).any():
        result = _at_precision(situation, sample, sides, strict, PRECISIONS[-1])[0]
        all_lost = result.lost.any() and (result.lost == result.included).all()
        if all_lost and not (sample.is_solved or sample.space.is_limited):
            result = _at_precision(situation, sample, sides, strict, LAST_RESORT)[0]
    return result


def _without_coarse_ties(found: Comparison, sides: Sides) -> Comparison:
    """Sides that quadrature cannot part may only be close. If they truly meet, a nudge shows it."""
    gaps = found.left - found.right
    radii = lift(each(arb.rad)(gaps), exact=False)
    coarse = found.included & (found.signs == 0) & (radii > 2.0 ** -(PRECISIONS[0] // 4))
    if not coarse.any():
        return found
    space, raw = found.sample.space, lift(found.sample.raw, exact=False)
    shares = found.situation.rng(space.width, 5).uniform(NUDGE / 2, NUDGE, raw.shape)
    nudged = Sample(space, raw + shares * np.where(raw == 0, 1, -raw) * space.continuous)
    near = _at_precision(found.situation, nudged, sides, False, PRECISIONS[0])[0]
    apart = lift(each(arb.abs_lower)(near.left - near.right), exact=False) > CLEARLY * radii
    return found.losing(coarse & ~apart)


def without_rounding(found: Comparison) -> Comparison:
    """Quadrature cannot see what floats lose in its integrand, but a real gap is steady."""
    situation, space = found.situation, found.sample.space
    if not (situation.is_rough and space.is_limited) or situation.is_piecewise:
        return found
    wrong = found.violations(situation.claim.relation.sign) & (found.signs != 0)
    if not wrong.any():
        return found
    raw = lift(found.sample.raw, exact=False) * (1 - LAST_DIGITS * space.continuous)
    with suppress(Unevaluable), space.limited(MAX_WORK):
        near = compare(situation, Sample(space, raw))
        gaps = found.left - found.right
        sizes, drifts = (
            np.where(wrong, lift(each(arb.abs_lower)(balls), exact=False), 0)
            for balls in (gaps, near.left - near.right - gaps)
        )
        # One entry may round alike by chance, so the noisiest speaks for its point.
        noise = np.fmax.reduce(drifts, (*range(drifts.ndim - 3), -2, -1), keepdims=True)
        return found.losing(wrong & (sizes < CLEARLY * noise))
    return found


def require(comparison: Comparison, sign: str, reason: str = "") -> None:
    if (wrong := comparison.violations(sign)).any():
        raise Refuted(comparison, wrong, reason)
    if comparison.undecided.any():
        worst = comparison.undefined if comparison.has_undefined else comparison.lost
        raise Undecided(comparison, worst)
