"""Reads `\\arg\\min`, `\\arg\\max` and the indicator of a condition."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from stepcheck.ir import build
from stepcheck.ir.build import UNIT, ZERO
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import Apply, Cases, Count, Expr, Reduce, Ref
from stepcheck.ir.shapes import ONE
from stepcheck.language.names.patterns import Name, units
from stepcheck.language.reader import intervals, sums
from stepcheck.language.syntax.tokens import Token, has_relation, listed, signs_of, word

if TYPE_CHECKING:
    from stepcheck.language.reader.reader import Reader

INDICATORS = ("I", word("I"), r"\mathbb{I}", r"\mathbf{1}", r"\mathbb{1}", "1")


def extreme_place(reader: Reader) -> Expr | None:
    """The first value of an index at which the term after the sign is least or greatest."""
    if not (found := _arg_sign(reader)):
        return None
    side, length = found
    sign = replace(reader.peek(), kind="large", text="\\" + side)
    reader.at += length - 1
    below = reader.peek(1).inner if reader.peek(1).kind == "sub" else ()
    inner = replace(reader, tokens=(sign, *reader.tokens[reader.at + 1 :]), at=0)
    extreme = sums.large(inner)
    reader.at += inner.at
    names = listed(below) if has_relation(below) else units(below)
    match extreme:
        case Reduce(body, Ref(index) as target, None, operation, conditions) if (
            index.kind == Kind.INDEX and len(names) == 1 and len(signs_of(below)) <= 2
        ):
            if conditions:  # a value that is left out gets one that cannot win
                worse = build.add(extreme, UNIT if operation == "Min" else build.negate(UNIT))
                body = Cases(((conditions, body), ((), worse)))
            place = Apply("arg" + side, (build.stack(body, target.symbol, None),))
            first = index.range[0]
            return place if first == ONE else build.add(place, Count(first - ONE))
    remedy = "Over a continuous variable, show a stationary point and an inequality instead."
    raise reader.error(sign, f"arg {side} needs one index, with no upper limit", remedy)


def _arg_sign(reader: Reader) -> tuple[str, int] | None:
    """`min` or `max`, and how many tokens spell `arg min` or `arg max`."""
    letters = ""
    for length in (1, 2):
        letters += re.sub(r"\\mathrm|[\\{} ,]", "", reader.peek(length - 1).text)
        if letters in ("argmin", "argmax"):
            return letters[3:], length
    return None


def indicator(reader: Reader) -> Expr | None:
    """`I(a \\ne b)` or `\\mathbf{1}_{\\{x > 0\\}}`: 1 where the condition holds, else 0."""
    use, end = Name.at(reader.tokens, reader.at)
    if use.head.text not in INDICATORS or use.sup:
        return None
    if use.bracket and intervals.is_interval(use.sub) and not has_relation(use.sub[0].inner):
        reader.at, member = end, reader.read(use.bracket.inner, use.bracket)
        build.require(member.shape.is_scalar, "only a scalar can lie in an interval")
        ends = intervals.conditions(reader, member, replace(use.head, text=r"\in"), use.sub[0])
        return Cases(((tuple(ends), UNIT), ((), ZERO)))
    condition = use.sub or (use.bracket.inner if use.bracket else ())
    match condition:
        case [Token("bracket", _, [inside])]:
            condition = inside
    if not has_relation(condition):
        return None
    reader.at = reader.at + 2 if use.sub else end
    return Cases(((reader.relations(condition), UNIT), ((), ZERO)))
