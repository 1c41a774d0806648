"""Reads evaluation at a point, as in `\\left. f \\right|_{x = 0}`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from stepcheck.ir import build
from stepcheck.ir.build import Misfit
from stepcheck.ir.nodes import (
    Expr,
    Substitute,
    Target,
    varied,
)
from stepcheck.language.syntax.tokens import Token, listed, split

if TYPE_CHECKING:
    from stepcheck.language.reader.reader import Reader


def _has_point(token: Token) -> bool:
    return token.kind == "sub" and any(part.text == "=" for part in token.inner)


def at_evaluation_point(reader: Reader) -> bool:
    return _has_point(reader.peek())


def at_evaluation_bar(reader: Reader) -> bool:
    return reader.peek().text in ("|", r"\rvert") and _has_point(reader.peek(1))


def evaluated(reader: Reader, body: Expr) -> Expr:
    """`body` at the point in the subscript, or the difference between two points."""
    if not at_evaluation_point(reader):
        raise Misfit("name the variable in the point of evaluation, as in `_{x = 0}`")
    sub = reader.take()
    points = []
    for assignment in listed(sub.inner):
        name, *value = split(assignment, lambda token: token.text == "=")
        points.append(
            (reader.target(name, sub), reader.read(value[0] if len(value) == 1 else (), sub))
        )
    for at, (target, _) in enumerate(points):
        if any(varied(target).symbol in value.free for _, value in points[:at]):
            raise Misfit(f"the point uses {varied(target).symbol}, which it also sets")
    value_below = body
    for target, point in points:
        value_below = substituted(value_below, target, point)
    if len(points) > 1 or reader.peek().kind != "sup" or reader.peek(-2).text == "(":
        return value_below
    upper = split(reader.take().inner, lambda token: token.text == "=")[-1]
    return build.subtract(substituted(body, points[0][0], reader.read(upper, sub)), value_below)


def substituted(body: Expr, target: Target, value: Expr) -> Expr:
    symbol = varied(target).symbol
    if value in (build.INFINITY, build.negate(build.INFINITY)):
        raise Misfit("a value at infinity is a limit: state it as a step of its own")
    if varied(target).arguments:
        raise Misfit(f"{symbol} is a function, and cannot be set to a value")
    build.require_visible(body, symbol)
    value = build.relation("=", target, value).right
    return Substitute(body, target, value, shape=body.shape)
