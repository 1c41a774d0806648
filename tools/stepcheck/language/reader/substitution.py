"""Reads evaluation at a point, as in `\\left. f \\right|_{x = 0}`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from stepcheck.ir import build
from stepcheck.ir.build import Misfit
from stepcheck.ir.nodes import (
    Apply,
    Cases,
    Expr,
    Substitute,
    Target,
    varied,
    walk,
)
from stepcheck.language.syntax.tokens import Token, listed, split

if TYPE_CHECKING:
    from stepcheck.language.reader.reader import Reader


_JUMPING = ("sign", "floor", "ceiling", "atan2", "tan", "cot")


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
    if len(points) > 1 or reader.peek().kind != "sup" or reader.peek(-2).text == "(":
        for target, point in points:
            body = substituted(body, target, point)
        return body
    upper = split(reader.take().inner, lambda token: token.text == "=")[-1]
    return _between(body, *points[0], reader.read(upper, sub))


def _between(body: Expr, target: Target, low: Expr, high: Expr) -> Expr:
    """Out to infinity, the change is the integral of the slope, which diverges with no limit."""
    if not (_is_infinite(low) or _is_infinite(high)):
        return build.subtract(substituted(body, target, high), substituted(body, target, low))
    moving = (node for node in walk(body) if varied(target).symbol in node.free)
    if any(
        isinstance(n, Cases) or (isinstance(n, Apply) and n.operation in _JUMPING) for n in moving
    ):
        raise Misfit("this may jump on its way to infinity: state its limit as a step of its own")
    build.require(target.shape.is_scalar, "limits need a scalar variable")
    return build.integral(build.derivative(body, target), target, (low, high))


def _is_infinite(value: Expr) -> bool:
    return value in (build.INFINITY, build.negate(build.INFINITY))


def substituted(body: Expr, target: Target, value: Expr) -> Expr:
    symbol = varied(target).symbol
    if _is_infinite(value):
        raise Misfit("a value at infinity is a limit: state it as a step of its own")
    if varied(target).arguments:
        raise Misfit(f"{symbol} is a function, and cannot be set to a value")
    build.require_visible(body, symbol)
    value = build.relation("=", target, value).right
    return Substitute(body, target, value, shape=body.shape)
