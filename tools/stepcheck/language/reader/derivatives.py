"""Reads derivatives and gradients."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from stepcheck.ir import build
from stepcheck.ir.build import Misfit
from stepcheck.ir.nodes import (
    Apply,
    Entry,
    Expr,
    Number,
    Ref,
    Target,
    is_target,
    varied,
    walk,
)
from stepcheck.language.reader import calls
from stepcheck.language.syntax.tokens import Token, Tokens, spelled, split, word

if TYPE_CHECKING:
    from stepcheck.language.reader.reader import Reader

MAX_ORDER = 8


def is_d(reader: Reader, token: Token) -> bool:
    if token.text in ("d", r"\delta"):
        return reader.scope.plain((token,)) is None
    return token.text in (word("d"), r"\partial")


def at_derivative(reader: Reader) -> bool:
    token = reader.peek()
    if token.kind != "fraction":
        return token.text == r"\partial"
    top, bottom = token.parts
    if not (top and len(bottom) > 1 and top[0].text == bottom[0].text):
        return False
    scripted = "sub" in (bottom[1].kind, top[min(1, len(top) - 1)].kind)
    return is_d(reader, top[0]) and not scripted


def fraction(reader: Reader) -> Expr | None:
    """`\\frac{\\partial^2 f}{\\partial x \\partial y}`, or the operator without its `f`."""
    if not at_derivative(reader):
        return None
    token = reader.take()
    (d, *body), bottom = token.parts
    order = _order(reader, body.pop(0)) if body and body[0].kind == "sup" else 1
    variables: list[Expr] = []
    for piece in split(bottom, lambda part: part.text == d.text)[1:]:
        repeated = (
            order > 1 and piece and piece[-1].kind == "sup" and spelled(piece[-1].inner).isdigit()
        )
        count = _order(reader, piece[-1]) if repeated else 1
        variables += [reader.read(piece[:-1] if repeated else piece, token)] * count
    if len(variables) != order:
        raise Misfit(f"this derivative is of order {order} above and {len(variables)} below")
    value = reader.read(tuple(body)) if body else reader.signed(reader.term)
    return _differentiated(value, variables, functional=d.text == r"\delta")


def _order(reader: Reader, sup: Token) -> int:
    order = reader.read(sup.inner, sup)
    if not (isinstance(order, Number) and order.value in range(1, MAX_ORDER + 1)):
        raise Misfit(f"the order of a derivative is a number from 1 to {MAX_ORDER}")
    return int(order.value)


def _differentiated(body: Expr, variables: list[Expr], functional: bool = False) -> Expr:
    """Taken from left to right, so that the first variable of a Hessian gives its rows."""
    for variable in variables:
        body = _by(body, variable, functional)
    return body


def _by(body: Expr, variable: Expr, functional: bool) -> Expr:
    match variable:
        case Ref(arguments=[_, *_]) if not functional:
            return _by_value(body, variable)
        case Ref() | Entry(base=Ref()):
            return build.derivative(body, variable)
        case Apply("transpose", [column]):
            result = _by(body, column, functional)
            return build.transpose(result) if body.shape.is_scalar else result
    inner = {n for n in _outer_names(variable) if varied(n).symbol.kind != "size"}
    if len(inner) != 1 or not variable.shape.is_scalar or not next(iter(inner)).shape.is_scalar:
        raise Misfit("differentiate by one name, or by a scalar function of one scalar name")
    target = inner.pop()
    return build.divide(build.derivative(body, target), build.derivative(variable, target))


def _by_value(body: Expr, call: Ref) -> Expr:
    """By a function's value at one argument, which only a discrete argument can single out."""
    discrete = all(p.domain and p.domain.is_discrete for p in call.symbol.parameters)
    if discrete:
        return build.derivative(body, call)
    same_point = [
        node
        for node in walk(body)
        if isinstance(node, Ref) and node.symbol is call.symbol and node != call
    ]
    moved = any(set(call.symbol.parameters) & node.bound for node in walk(body))
    if same_point or moved:
        raise Misfit(f"{call.symbol} is used at other arguments too: write \\delta for \\partial")
    return build.derivative(body, replace(call, arguments=()))


def _outer_names(node: Expr) -> list[Target]:
    if is_target(node):
        return [node]
    return [name for child in node.children for name in _outer_names(child)]


def slashed(reader: Reader) -> Expr | None:
    """`\\partial f / \\partial x`, rewritten as the fraction that it stands for."""
    d, tokens, start = reader.peek(), reader.tokens, reader.at
    if not is_d(reader, d) or reader.peek(1).kind == "sub":
        return None
    slash = next((at for at in range(start, len(tokens)) if tokens[at].kind == "binary"), None)
    if slash is None or [token.text for token in tokens[slash : slash + 2]] != ["/", d.text]:
        return None
    end = slash + 1
    while end + 1 < len(tokens) and tokens[end].text == d.text:
        end += 2
        while end < len(tokens) and tokens[end].kind in ("sub", "sup"):
            end += 1
        end += d.text == r"\delta" and end < len(tokens) and tokens[end].kind == "bracket"
    whole = Token("fraction", r"\frac", (tokens[start:slash], tokens[slash + 1 : end]), d.start)
    reader.tokens = (*tokens[:start], whole, *tokens[end:])
    inner = replace(reader)
    value = fraction(inner)
    reader.tokens, reader.at = tokens, inner.at + end - start - 1 if value else start
    return value


def symbol(reader: Reader) -> Expr:
    if reader.peek().text == r"\nabla":
        return _gradient(reader)
    if value := slashed(reader):
        return value
    token = reader.take()
    if token.text == r"\infty":
        return build.INFINITY
    if variable := reader.script("sub"):
        return _differentiated(reader.term(lambda: at_derivative(reader)), [reader.read(variable)])
    raise reader.error(
        token, f"`{token}` cannot be read here", r"Write `\frac{\partial f}{\partial x}`."
    )


def _gradient(reader: Reader) -> Expr:
    subscripts: list[Tokens] = []
    while reader.peek().text == r"\nabla":
        nabla = reader.take()
        subscripts.append(reader.script("sub"))
        if reader.peek().kind == "sup":
            remedy = r"Write \nabla\nabla for the Hessian, or its trace for the Laplacian."
            raise reader.error(nabla, r"a power of \nabla is ambiguous", remedy)
    body = reader.term(lambda: reader.peek().text == r"\nabla")
    if isinstance(body, Ref) and len(body.arguments) == 1 and not any(subscripts):
        value: Expr = body
        for _ in subscripts:
            value = calls.slope(value, "")
        return value
    variables = [reader.read(sub) if sub else _only_parameter(body) for sub in subscripts]
    return _differentiated(body, variables)


def _only_parameter(body: Expr) -> Expr:
    calls_made = [name for name in _outer_names(body) if isinstance(name, Ref) and name.arguments]
    arguments = {call.arguments for call in calls_made}
    if len(arguments) == 1 and build.ref(calls_made[0].symbol).arguments in arguments:
        parameters = arguments.pop()
        if len(parameters) == 1:
            return parameters[0]
    raise Misfit(r"a bare \nabla needs a function of one parameter: write \nabla_{x}")
