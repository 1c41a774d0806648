"""Follows the error of a limit along a ladder of values that near it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from flint import arb, ctx

from stepcheck.evaluate import Environment, Unevaluable, evaluate
from stepcheck.evaluate.doubts import Doubts, doubting
from stepcheck.evaluate.duals import plain
from stepcheck.evaluate.interpreter import all_hold, compared
from stepcheck.evaluate.names import assign
from stepcheck.evaluate.numbers import Array, each, is_finite, lift
from stepcheck.evaluate.operations import sqrt, squared_norm
from stepcheck.ir import build
from stepcheck.ir.nodes import WHOLE_KINDS, Apply, varied
from stepcheck.language.claims import Limit
from stepcheck.verify.checks.constants import other_place
from stepcheck.verify.checks.trends import Trend, stays_bounded, vanishes
from stepcheck.verify.comparison import SOLVED_RADIUS, Comparison, Refuted
from stepcheck.verify.situation import Situation, over_indices
from stepcheck.verify.spaces.space import Sample

Ladder = tuple[int, ...]

# The variable comes within 2^-k of its limit. A later ladder serves where an earlier one cannot be
# computed: terms cancel, quadrature resolves no tiny errors, and a long sum costs too much.
FARTHEST = (2**24, 2**28, 2**32, 2**36, 2**40)
LONG, MIDDLE, SHORT = (10, 20, 40, 80, 160), (4, 8, 12, 16, 20), (2, 4, 6, 8, 10)
SHORTEST, SUMMED = (1, 2, 3, 4, 5), (4, 6, 8, 10, 12)
# A ladder shorter than LONG refutes only if it reaches this power of the formula's other scales.
PAST_SCALES = 2
ODD_PERIODS = 9 * 5 * 7
INFINITIES = {build.INFINITY: 1, build.negate(build.INFINITY): -1}


@dataclass(frozen=True)
class Approach:
    """The values through which a variable nears its limit."""

    # From above or below. A whole number goes instead through even or through odd values.
    direction: int
    # Through multiples of all short periods, where a wave stays on one crest or zero.
    is_in_step: bool = False


def near(limit: Limit, env: Environment, approach: Approach, rung: int) -> Environment:
    """A scalar moves as `approach` says, and an array along its drawn value."""
    direction, is_whole = approach.direction, varied(limit.variable).symbol.kind in WHOLE_KINDS
    heading, far = env.lift(np.array([[1]])), np.full((1, 1), arb(2) ** rung)
    if approach.is_in_step:
        far = far * (ODD_PERIODS if is_whole else ODD_PERIODS * arb.pi())
    elif not is_whole:
        # Irrational, and unlike from point to point, so that no oscillation keeps step with it.
        heading = sqrt(env.lift(1.1 + np.arange(env.points)[:, None, None] % 8 / 7))
    if not limit.variable.shape.is_scalar:
        heading = plain(evaluate(limit.variable, env))
    if limit.point in INFINITIES:
        value = heading * INFINITIES[limit.point] * (far + 1 if direction < 0 else far)
    else:
        value = plain(evaluate(limit.point, env)) + heading * direction / far
    return assign(limit.variable, value, env)


def _short_of_infinity(x: arb) -> arb:
    """Falls steadily as x rises, and to zero as x goes to infinity."""
    return (-x.asinh()).exp()


def _errors(situation: Situation, env: Environment, other: Environment | None) -> list[Array]:
    """Both sides, and the quantity that must tend to zero, or stay bounded if there is a rate."""
    relation, limit = situation.claim.relation, situation.claim.limit
    assert limit
    left, right = compared(relation, env)
    if other:
        other_left, other_right = compared(relation, other)
        left, right = left - other_left, right - other_right
    if relation.right in INFINITIES:
        return [left, right, each(_short_of_infinity)(left * INFINITIES[relation.right])]
    error = left - right
    if limit.rate:
        error = error / sqrt(squared_norm(plain(evaluate(limit.rate, env))))
    elif relation.sign == r"\simeq":
        error = error / sqrt(squared_norm(right))
    elif varied(limit.variable).symbol not in relation.right.free:
        size = sqrt(squared_norm(right))
        error = error / np.where((size > 0) & (size < 1), size, 1)  # a tiny limit sets the scale
    return [left, right, error]


def follow(
    situation: Situation,
    sample: Sample,
    after: Sample | None,
    approach: Approach,
    ladders: Sequence[Ladder],
) -> Comparison:
    """Raises `Refuted` if the error does not behave. Where it does, the sign is 0."""
    limit = situation.claim.limit
    assert limit
    env = over_indices(situation.claim, sample.environment(exact=True))
    other = other_place(situation, after, env) if after else None

    def errors_at(rung: int) -> list[Array]:
        there = other and near(limit, other, approach, rung)
        return _errors(situation, near(limit, env, approach, rung), there)

    included = all_hold(situation.filters, env)
    trends, missing = np.full((1, 1), float(Trend.BLURRED)), np.zeros((1, 1), dtype=bool)
    for ladder in ladders:
        try:
            rungs, doubts = _climbed(errors_at, ladder, env.points)
        except Unevaluable:
            if ladder != FARTHEST:
                raise
            continue
        judge = each(stays_bounded if limit.rate else vanishes, len(ladder))
        found = lift(judge(*(errors for _, _, errors in rungs)), exact=False)
        guessed = doubts.guessed(ctx.prec, SOLVED_RADIUS)[:, None, None]
        found = np.where(guessed, Trend.BLURRED, found)
        if ladder != FARTHEST and (found == Trend.FAILS).any():
            with doubting(env.points) as at_start, suppress(Unevaluable):
                errors_at(0)
            too_short = at_start.extreme * PAST_SCALES > ladder[-1]
            if ladder == LONG:  # no power of tanh 5000 can be told from 1
                too_short = (at_start.extreme > ctx.prec) & _raises_a_fixed_base(situation)
            found = np.where(too_short[:, None, None] & (found == Trend.FAILS), Trend.SLOW, found)
        left, right, _ = rungs[-1]
        is_open = (trends == Trend.BLURRED) & ~missing
        if ladder != FARTHEST:
            exists = is_finite(left) & (
                is_finite(right) | (situation.claim.relation.right in INFINITIES)
            )
            missing = missing | (is_open & ~exists & ~guessed & ~doubts.lost[:, None, None])
        trends = np.where(is_open, found, trends)
        signs = np.where(trends <= Trend.FAILS, trends, np.nan)
        shape = (*reversed(env.axes), env.points, *signs.shape[-2:])
        arrays = (np.where(missing, np.array(arb("nan")), left), right, signs, included, ~missing)
        comparison = Comparison(situation, sample, *(np.broadcast_to(a, shape) for a in arrays))
        if (wrong := comparison.violations("=")).any():
            if ladder == FARTHEST:  # whose values are beyond printing
                with suppress(Unevaluable):
                    follow(situation, sample, after, approach, ladders[1:2])
            raise Refuted(comparison, wrong, _reason(limit, ladder))
        if not (included & (trends == Trend.BLURRED) & ~missing).any():
            break
    return comparison


def _raises_a_fixed_base(situation: Situation) -> bool:
    powers = (
        n.operands for n in situation.nodes if isinstance(n, Apply) and n.operation == "power"
    )
    return any(base.free and situation.limiting in power.free - base.free for base, power in powers)


def _climbed(
    errors_at: Callable[[int], list[Array]], ladder: Ladder, points: int
) -> tuple[list[list[Array]], Doubts]:
    """A close look at every operation is costly, so it is taken only to explain a failure."""
    for closely in (False, True):
        with doubting(points, closely) as doubts:
            rungs = [errors_at(rung) for rung in ladder]
        if (doubts.tie < 0).all() and (ladder == FARTHEST or is_finite(rungs[-1][-1]).all()):
            break
    return rungs, doubts


def _reason(limit: Limit, ladder: Ladder) -> str:
    failing = "is larger than the stated rate" if limit.rate else "does not tend to zero"
    place = f"2^{ladder[-1]}" if limit.point in INFINITIES else f"2^-{ladder[-1]} from its limit"
    return (
        f"the error {failing}; the sides are for {varied(limit.variable).symbol} at about {place}"
    )
