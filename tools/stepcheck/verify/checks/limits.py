"""Limits and approximations: the error is followed along a ladder that nears the limit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from flint import arb, ctx

from stepcheck.evaluate import Environment, Unevaluable, evaluate
from stepcheck.evaluate.duals import plain
from stepcheck.evaluate.interpreter import all_hold, compared
from stepcheck.evaluate.names import assign
from stepcheck.evaluate.numbers import Array, each, lift, sign_of_difference
from stepcheck.evaluate.operations import sqrt, squared_norm
from stepcheck.ir import build
from stepcheck.ir.nodes import WHOLE_KINDS, Reduce, Relation, varied
from stepcheck.language.claims import Limit
from stepcheck.verify.checks.constants import moved, other_place
from stepcheck.verify.comparison import (
    PRECISIONS,
    QUADRATURE_TOLERANCE,
    Comparison,
    Refuted,
    Undecided,
)
from stepcheck.verify.sampling.constraints import is_equation, satisfied
from stepcheck.verify.sampling.coverage import Coverage
from stepcheck.verify.sampling.space import Sample
from stepcheck.verify.sampling.trial import try_everywhere
from stepcheck.verify.situation import Situation, over_indices, symbols_of

# The variable comes within 2^-k of its limit. A later ladder serves where an earlier one
# cannot be computed: quadrature resolves no tiny errors, and a long sum costs too much.
LONG, MIDDLE, SHORT = (10, 20, 40, 80, 160), (4, 8, 12, 16, 20), (2, 4, 6, 8, 10)
SHORTEST, SUMMED = (1, 2, 3, 4, 5), (4, 6, 8, 10, 12)
INFINITIES = {build.INFINITY: 1, build.negate(build.INFINITY): -1}


def check_limit(situation: Situation) -> Coverage:
    limit = situation.claim.limit
    assert limit
    symbol = varied(limit.variable).symbol
    arrays = [n.shape for n in situation.nodes] + [s.shape for s in situation.symbols]
    lengths = [d for shape in arrays for d in shape] + [
        i.extent for s in situation.symbols for i in s.slots
    ]
    if any(symbol in length.sizes for length in lengths):
        raise Unevaluable(
            f"{symbol} is the length of an array here, so it cannot go to a limit\n"
            f"State the limit for a formula in which {symbol} is only a number."
        )
    if any(is_equation(c) and symbol in symbols_of(c) for c in situation.conditions):
        raise Unevaluable(f"an equation ties {symbol} down, so it cannot move\nUse a definition.")
    if symbol not in situation.claim.relation.free:
        raise Unevaluable(f"neither side depends on {symbol}\nCheck the `as` note.")
    summed = any(
        isinstance(n, Reduce) and any(symbol in e.free for e in n.outside) for n in situation.nodes
    )
    ladders = (
        [SUMMED]
        if summed
        else [MIDDLE, SHORT, SHORTEST]
        if situation.is_rough
        else [LONG, MIDDLE, SHORT]
    )

    def check(sample: Sample) -> None:
        with ctx.workprec(PRECISIONS[0 if situation.is_rough else -1]):
            before, after = moved(situation, sample) if situation.claim.varying else (sample, None)
            for direction in _directions(situation, limit, before):
                _follow(situation, before, after, direction, ladders)

    return replace(try_everywhere(situation, check), nearing=symbol.name)


def _near(limit: Limit, env: Environment, direction: int, rung: int) -> Environment:
    """A scalar moves by `direction`, and an array along its drawn value."""
    heading = env.lift(np.array([[1]]))
    if varied(limit.variable).symbol.kind not in WHOLE_KINDS:
        # Irrational, and unlike from point to point, so that no oscillation keeps step with it.
        heading = sqrt(env.lift(1.1 + np.arange(env.points)[:, None, None] % 8 / 7))
    if not limit.variable.shape.is_scalar:
        heading = plain(evaluate(limit.variable, env))
    if limit.point in INFINITIES:
        # A whole number goes through even and through odd values.
        value = heading * INFINITIES[limit.point] * (2**rung + (direction < 0))
    else:
        value = plain(evaluate(limit.point, env)) + heading * direction / 2**rung
    return assign(limit.variable, value, env)


def _directions(situation: Situation, limit: Limit, sample: Sample) -> Iterator[int]:
    symbol = varied(limit.variable).symbol
    if limit.side or not limit.variable.shape.is_scalar:
        yield limit.side or 1
    elif limit.point in INFINITIES:
        yield from (1, -1) if symbol.kind in WHOLE_KINDS else (1,)
    else:
        env = over_indices(situation.claim, sample.space.at(sample.raw, exact=True))
        low, high = (symbol.domain.low, symbol.domain.high) if symbol.domain else (None, None)
        low = build.ZERO if symbol.kind == "positive" else low
        bounds = [(">", low), ("<", high)]
        inside = tuple(Relation(sign, limit.variable, bound) for sign, bound in bounds if bound)
        orderings = [c for c in situation.conditions if not is_equation(c) and not c.indices]
        places = {side: _near(limit, env, side, MIDDLE[-1]) for side in (1, -1)}
        allowed = [
            side
            for side, place in places.items()
            if all_hold(inside, place).all() and satisfied(orderings, place).all()
        ]
        towards_range = sign_of_difference(
            *compared(Relation(">", limit.variable, limit.point), env)
        )
        yield from allowed or {int(side) for side in towards_range.flat if abs(side) == 1}


def _errors(situation: Situation, env: Environment, other: Environment | None) -> list[Array]:
    """Both sides, and the quantity that must tend to zero, or stay bounded if there is a rate."""
    relation, limit = situation.claim.relation, situation.claim.limit
    assert limit
    left, right = compared(relation, env)
    if other:
        other_left, other_right = compared(relation, other)
        left, right = left - other_left, right - other_right
    if relation.right in INFINITIES:
        wrong_sign = sign_of_difference(left, 0 * left) != INFINITIES[relation.right]
        return [left, right, np.where(wrong_sign, env.lift(np.ones(1)), 1 / left)]
    error = left - right
    if limit.rate:
        error = error / sqrt(squared_norm(plain(evaluate(limit.rate, env))))
    elif relation.sign == r"\simeq":
        error = error / sqrt(squared_norm(right))
    return [left, right, error]


def _follow(
    situation: Situation,
    sample: Sample,
    after: Sample | None,
    direction: int,
    ladders: Sequence[tuple[int, ...]],
) -> None:
    limit = situation.claim.limit
    assert limit
    env = over_indices(situation.claim, sample.space.at(sample.raw, exact=True))
    other = other_place(situation, after, env) if after else None
    included, verdicts = all_hold(situation.filters, env), np.full((1, 1), np.nan)
    for ladder in ladders:
        rungs = [
            _errors(
                situation,
                _near(limit, env, direction, k),
                other and _near(limit, other, direction, k),
            )
            for k in ladder
        ]
        judge = _stays_bounded if limit.rate else _vanishes
        found = lift(each(judge, len(ladder))(*(errors for _, _, errors in rungs)), exact=False)
        verdicts = np.where(np.isnan(verdicts), found, verdicts)
        shape = (*reversed(env.axes), env.points, *verdicts.shape[-2:])
        arrays = (*rungs[-1][:2], verdicts, included)
        comparison = Comparison(situation, sample, *(np.broadcast_to(a, shape) for a in arrays))
        if (wrong := comparison.violations("=")).any():
            failing = "is larger than the stated rate" if limit.rate else "does not tend to zero"
            place = (
                f"about 2^{ladder[-1]}"
                if limit.point in INFINITIES
                else f"about 2^-{ladder[-1]} from its limit"
            )
            reason = (
                f"the error {failing}; the sides are for {varied(limit.variable).symbol} at {place}"
            )
            raise Refuted(comparison, wrong, reason)
        if not comparison.undecided.any():
            return
    raise Undecided(comparison, comparison.undecided)


def _is_resolved(ball: arb) -> bool:
    return ball.is_finite() and bool(ball.rad() * 100 < ball.abs_lower())


def _vanishes(*errors: arb) -> float:
    """0 if the errors tend to zero, 1 if they do not, NaN if these balls cannot tell."""
    last = errors[-1]
    if last.is_finite() and last.contains(0):
        return 0 if last.rad() < QUADRATURE_TOLERANCE else np.nan
    a, b, c = errors[-3:]
    if not all(ball.is_finite() for ball in (a, b, c)):
        return np.nan
    if abs(c) < 1e-12 * max(abs(a), abs(b)) or (abs(c) < 2**-70 and abs(c) < abs(b) / 2**20):
        return 0
    if not (abs(c) < 0.62 * abs(b) and abs(b) < 0.62 * abs(a)):
        return 1 if _is_resolved(c) else np.nan
    # Errors that fall steadily but head for another value than zero give themselves away here.
    earlier, later = _heading_for(*errors[-4:-1]), _heading_for(a, b, c)
    return 1 if abs(later - earlier) < 0.5 * abs(later) else 0


def _heading_for(a: arb, b: arb, c: arb) -> arb:
    """Aitken's estimate of the limit of a sequence."""
    return (a * c - b * b) / (a - 2 * b + c)


def _stays_bounded(*ratios: arb) -> float:
    tiny = all(r.is_finite() and r.abs_upper() < QUADRATURE_TOLERANCE for r in ratios[-2:])
    if tiny and (ratios[-1].contains(0) or abs(ratios[-1]) <= abs(ratios[-2])):
        return 0
    if not all(map(_is_resolved, ratios[-3:])):
        settled = ratios[-1].is_finite() and ratios[-1].abs_upper() < ratios[0].abs_lower()
        return 0 if settled and ratios[-1].contains(0) else np.nan
    a, b, c = map(abs, ratios[-3:])
    growing = c > 1.08 * b and b > a and c - b > 0.9 * (b - a)
    return 1 if growing or c > 1000 * max(abs(ratio.mid()) for ratio in ratios[:-1]) else 0
