"""Limits and approximations: the error is followed along a ladder that nears the limit."""

from collections.abc import Iterator
from dataclasses import replace

from flint import ctx

from stepcheck.evaluate import Unevaluable
from stepcheck.evaluate.interpreter import all_hold, compared
from stepcheck.evaluate.numbers import sign_of_difference
from stepcheck.ir import build
from stepcheck.ir.nodes import WHOLE_KINDS, Apply, Reduce, Relation, varied
from stepcheck.language.claims import Limit
from stepcheck.verify.checks.constants import moved
from stepcheck.verify.checks.ladders import (
    FARTHEST,
    INFINITIES,
    LONG,
    MIDDLE,
    SHORT,
    SHORTEST,
    SUMMED,
    Approach,
    follow,
    near,
)
from stepcheck.verify.comparison import (
    PRECISIONS,
    require,
)
from stepcheck.verify.sampling.constraints import is_equation, satisfied
from stepcheck.verify.sampling.coverage import Coverage
from stepcheck.verify.sampling.trial import try_everywhere
from stepcheck.verify.situation import Situation, over_indices, symbols_of
from stepcheck.verify.spaces.space import Sample

WAVES = ("sin", "cos", "tan", "floor", "ceiling")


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
        else [FARTHEST, LONG, MIDDLE, SHORT]
    )

    has_waves = any(
        isinstance(n, Apply) and n.operation in WAVES and symbol in n.free for n in situation.nodes
    )

    def check(sample: Sample) -> None:
        with ctx.workprec(PRECISIONS[0 if situation.is_rough else -1]):
            before, after = moved(situation, sample) if situation.claim.varying else (sample, None)
            directions = list(_directions(situation, limit, before))
            found = [follow(situation, before, after, Approach(way), ladders) for way in directions]
            # This can only refute, since a true limit may pass through 0/0 at each such value.
            for way in directions if has_waves and LONG in ladders else ():
                follow(situation, before, after, Approach(way, is_in_step=True), [LONG])
        for comparison in sorted(found, key=lambda each: not each.has_undefined):
            require(comparison, "=")

    return replace(try_everywhere(situation, check), nearing=symbol.name)


def _directions(situation: Situation, limit: Limit, sample: Sample) -> Iterator[int]:
    symbol = varied(limit.variable).symbol
    if limit.side or not limit.variable.shape.is_scalar:
        yield limit.side or 1
    elif limit.point in INFINITIES:
        yield from (1, -1) if symbol.kind in WHOLE_KINDS else (1,)
    else:
        env = over_indices(situation.claim, sample.environment(exact=True))
        low, high = (symbol.domain.low, symbol.domain.high) if symbol.domain else (None, None)
        low = build.ZERO if symbol.kind == "positive" else low
        bounds = [(">", low), ("<", high)]
        inside = tuple(Relation(sign, limit.variable, bound) for sign, bound in bounds if bound)
        orderings = [c for c in situation.conditions if not is_equation(c) and not c.indices]
        places = {side: near(limit, env, Approach(side), MIDDLE[-1]) for side in (1, -1)}
        allowed = [
            side
            for side, place in places.items()
            if all_hold(inside, place).all() and satisfied(orderings, place).all()
        ]
        towards_range = sign_of_difference(
            *compared(Relation(">", limit.variable, limit.point), env)
        )
        yield from allowed or {int(side) for side in towards_range.flat if abs(side) == 1}
