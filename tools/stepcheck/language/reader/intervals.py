"""Membership of an interval, as comparisons with its ends."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from stepcheck.ir import build
from stepcheck.ir.nodes import Cases, Expr, Relation
from stepcheck.language.syntax.tokens import Token, Tokens, listed

if TYPE_CHECKING:
    from stepcheck.language.reader.reader import Reader


def is_interval(tokens: Tokens) -> bool:
    match tokens:
        case [Token("bracket", "(" | "[" | "[)" | "(]", [ends])]:
            return len(listed(ends)) == 2
    return False


def claim(reader: Reader, member: Expr, sign: Token, interval: Token) -> Relation:
    """What `\\in` says, as one relation: the distance to the nearer end is not negative."""
    with reader.located(sign):
        build.require(member.shape.is_scalar, "only a scalar can lie in an interval")
        ends = conditions(reader, member, sign, interval)
        build.require(bool(ends), "every number lies in this interval")
        if len(ends) == 1:
            return ends[0]
        strict, other = sorted(ends, key=lambda end: end.sign != "<")
        gaps = [build.subtract(end.right, end.left) for end in (strict, other)]
        nearest: Expr = build.scalar("Min", *gaps)
    if strict.sign != other.sign:
        # At the closed end, only the open one can fail.
        nearest = Cases((((replace(other, sign="="),), gaps[0]), ((), nearest)))
    return Relation(strict.sign, build.ZERO, nearest)


def conditions(reader: Reader, member: Expr, sign: Token, interval: Token) -> list[Relation]:
    """What `\\in` or `\\notin` says, as relations that all hold."""
    low, high = (reader.read(end, sign) for end in listed(interval.inner))
    ends = [
        (bracket in "()", pair)
        for bracket, pair in (
            (interval.text[0], (low, member)),
            (interval.text[-1], (member, high)),
        )
        if pair not in ((build.negate(build.INFINITY), member), (member, build.INFINITY))
    ]
    inside = [
        reader.relation(replace(sign, text="<" if is_open else r"\le"), *pair)
        for is_open, pair in ends
    ]
    if sign.text == r"\in":
        return inside
    if not ends:
        raise reader.error(sign, "no number lies outside this interval")
    with reader.located(sign):
        beyond = [build.subtract(*pair) for _, pair in ends]
        farthest = build.scalar("Max", *beyond) if beyond[1:] else beyond[0]
    closed = [Relation(r"\ne", *pair) for is_open, pair in ends if not is_open]
    return [Relation(r"\ge", farthest, build.ZERO), *closed]
