"""The rule that decides: two balls differ, agree, or need more precision."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from flint import arb, ctx

from stepcheck.evaluate import Environment
from stepcheck.evaluate.interpreter import ALLOWED_SIGNS, all_hold, compared
from stepcheck.evaluate.numbers import Array, each, is_finite, lift
from stepcheck.ir.nodes import Average
from stepcheck.verify.sampling.space import Sample
from stepcheck.verify.situation import Situation, over_indices

PRECISIONS = (400, 800, 1600)
RELATIVE_RADIUS = arb(2) ** -40
# Solutions of hypotheses are known to about 1e-40, whatever the precision.
SOLVED_RADIUS = arb(10) ** -25
QUADRATURE_TOLERANCE = 1e-8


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

    def violations(self, sign: str) -> Array:
        if sign == r"\ne":
            wrong: Array = np.asarray((self.signs == 0).all((-2, -1), keepdims=True))
        else:
            wrong = ~np.isnan(self.signs) & ~np.isin(self.signs, ALLOWED_SIGNS[sign])
        return self.included & wrong

    @property
    def has_undefined(self) -> bool:
        return bool((self.included & ~(is_finite(self.left) & is_finite(self.right))).any())

    @property
    def undecided(self) -> Array:
        return self.included & np.isnan(self.signs)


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


def _decide(left: arb, right: arb, zero_radius: arb, tolerance: float) -> float:
    difference = left - right
    if not difference.is_finite():
        return np.nan
    if not difference.contains(0):
        return 1.0 if difference > 0 else -1.0
    radius = difference.rad()
    if radius <= RELATIVE_RADIUS * right.abs_lower() or radius <= zero_radius:
        return 0.0
    return (
        0.0
        if tolerance and radius <= QUADRATURE_TOLERANCE * right.abs_lower() + tolerance
        else np.nan
    )


def compare(
    situation: Situation, sample: Sample, sides: Sides | None = None, strict: bool = False
) -> Comparison:
    """With `strict`, sides that seem to agree are looked at again at the highest precision."""
    sides = sides or printed_sides(situation)
    fixed_accuracy = situation.is_rough or sample.is_solved
    has_averages = any(isinstance(node, Average) for node in situation.nodes)
    for bits in PRECISIONS:
        with ctx.workprec(bits):
            env = over_indices(situation.claim, sample.space.at(sample.raw, exact=True))
            left, right, included = sides(env)
            zero_radius = SOLVED_RADIUS if sample.is_solved else arb(2) ** -(bits // 4)
            tolerance = QUADRATURE_TOLERANCE * max(env.meter.mass, 1) * situation.is_rough
            signs = each(lambda a, b: _decide(a, b, zero_radius, tolerance), 2)(left, right)  # noqa: B023
        shape = (*reversed(env.axes), env.points, *signs.shape[-2:])
        arrays = (left, right, lift(signs, exact=False), included)
        result = Comparison(situation, sample, *(np.broadcast_to(a, shape) for a in arrays))
        unsettled = result.undecided | (strict & result.included & (result.signs == 0))
        more_to_gain = has_averages and bits == PRECISIONS[0] and not result.has_undefined
        if (fixed_accuracy and not more_to_gain) or not unsettled.any():
            break
    return result


def require(comparison: Comparison, sign: str, reason: str = "") -> None:
    if (wrong := comparison.violations(sign)).any():
        raise Refuted(comparison, wrong, reason)
    if comparison.undecided.any():
        raise Undecided(comparison, comparison.undecided)
