"""Reads derivatives, integrals and evaluation at a point."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from stepcheck.semantics import algebra, calls
from stepcheck.semantics.algebra import Misfit
from stepcheck.semantics.expressions import (
    Apply,
    Entry,
    Expr,
    Number,
    Ref,
    Substitute,
    Target,
    varied,
    walk,
)
from stepcheck.semantics.tokens import Token, Tokens, listed, spelled, split, word

if TYPE_CHECKING:
    from stepcheck.semantics.reader import Reader

MAX_ORDER = 8


def _is_d(reader: Reader, token: Token) -> bool:
    if token.text in ("d", r"\delta"):
        return reader.scope.plain((token,)) is None
    return token.text in (word("d"), r"\partial")


def at_differential(reader: Reader) -> bool:
    token = reader.peek()
    if token.text not in ("d", word("d")) or reader.peek(1).kind != "letter":
        return False
    # Where d is also a symbol, only the last `d x` of an integrand is the differential.
    later = [t.text for t in reader.tokens[reader.at + 1 :]]
    return _is_d(reader, token) or not {"d", word("d")}.intersection(later)


def at_derivative(reader: Reader) -> bool:
    token = reader.peek()
    if token.kind != "fraction":
        return token.text == r"\partial"
    top, bottom = token.parts
    if not (top and len(bottom) > 1 and top[0].text == bottom[0].text):
        return False
    scripted = "sub" in (bottom[1].kind, top[min(1, len(top) - 1)].kind)
    return _is_d(reader, top[0]) and not scripted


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
            return algebra.derivative(body, variable)
        case Apply("transpose", [column]):
            result = _by(body, column, functional)
            return algebra.transpose(result) if body.shape.is_scalar else result
    inner = {n for n in _outer_names(variable) if varied(n).symbol.kind != "size"}
    if len(inner) != 1 or not variable.shape.is_scalar or not next(iter(inner)).shape.is_scalar:
        raise Misfit("differentiate by one name, or by a scalar function of one scalar name")
    target = inner.pop()
    return algebra.divide(algebra.derivative(body, target), algebra.derivative(variable, target))


def _by_value(body: Expr, call: Ref) -> Expr:
    """By a function's value at one argument, which only a discrete argument can single out."""
    discrete = all(p.domain and p.domain.is_discrete for p in call.symbol.parameters)
    if discrete:
        return algebra.derivative(body, call)
    same_point = [
        node
        for node in walk(body)
        if isinstance(node, Ref) and node.symbol is call.symbol and node != call
    ]
    moved = any(set(call.symbol.parameters) & node.bound for node in walk(body))
    if same_point or moved:
        raise Misfit(f"{call.symbol} is used at other arguments too: write \\delta for \\partial")
    return algebra.derivative(body, replace(call, arguments=()))


def _outer_names(node: Expr) -> list[Target]:
    if isinstance(node, Ref) or (isinstance(node, Entry) and isinstance(node.base, Ref)):
        return [node]
    return [name for child in node.children for name in _outer_names(child)]


def slashed(reader: Reader) -> Expr | None:
    """`\\partial f / \\partial x`, rewritten as the fraction that it stands for."""
    d, tokens, start = reader.peek(), reader.tokens, reader.at
    if not _is_d(reader, d) or reader.peek(1).kind == "sub":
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
        return algebra.INFINITY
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
    if len(arguments) == 1 and algebra.ref(calls_made[0].symbol).arguments in arguments:
        parameters = arguments.pop()
        if len(parameters) == 1:
            return parameters[0]
    raise Misfit(r"a bare \nabla needs a function of one parameter: write \nabla_{x}")


def integral(reader: Reader) -> Expr:
    sign = reader.take()
    low, high = reader.script("sub"), reader.script("sup")
    count = sign.text.count("i")
    if bool(low) != bool(high) or (low and count > 1):
        if high or not low[0].text == r"\mathbb{R}":
            raise Misfit("an integral has both limits or none, and a multiple one has none")
        low = ()
    limits = (reader.read(low), reader.read(high)) if low else None
    algebra.require(all(limit.shape.is_scalar for limit in limits or ()), "a limit is a scalar")
    _lower_differential(reader)
    leading = _differentials(reader, count) if at_differential(reader) else []
    reader.integrals += not leading
    if leading:
        body = reader.term() if reader.at_factor() else algebra.UNIT
    else:
        body = reader.expression()
        reader.integrals -= 1
    targets = leading or _differentials(reader, count if reader.integrals or limits else 9)
    if len(targets) < count:
        raise reader.error(sign, "this integral lacks a differential", r"End it with \mathrm{d}x.")
    for target in targets:
        symbol = varied(target).symbol
        if symbol.domain.is_discrete if symbol.domain else not (limits or symbol.body):
            raise Misfit(f"{symbol} is discrete, so it is summed and not integrated")
        algebra.require(not limits or target.shape.is_scalar, "limits need a scalar variable")
        body = algebra.integral(body, target, limits)
    return body


def _lower_differential(reader: Reader) -> None:
    """Turns `\\frac{dx}{f}` into `\\frac{1}{f} dx`."""
    token = reader.peek()
    if token.kind != "fraction" or at_derivative(reader):
        return
    top, bottom = token.parts
    if len(top) >= 2 and top[-2].text in ("d", word("d")) and _is_d(reader, top[-2]):
        rest = replace(
            token, parts=(top[:-2] or (Token("number", "1", start=token.start),), bottom)
        )
        tokens = reader.tokens
        reader.tokens = (*tokens[: reader.at], rest, *top[-2:], *tokens[reader.at + 1 :])


def _differentials(reader: Reader, most: int) -> list[Target]:
    targets: list[Target] = []
    while len(targets) < most and at_differential(reader):
        d, start = reader.take(), reader.at
        reader.take()
        reader.script("sub"), reader.script("sup")
        targets.append(reader.target(reader.tokens[start : reader.at], d))
    return targets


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
    return algebra.subtract(substituted(body, points[0][0], reader.read(upper, sub)), value_below)


def substituted(body: Expr, target: Target, value: Expr) -> Expr:
    symbol = varied(target).symbol
    if value in (algebra.INFINITY, algebra.negate(algebra.INFINITY)):
        raise Misfit("a value at infinity is a limit: state it as a step of its own")
    if varied(target).arguments:
        raise Misfit(f"{symbol} is a function, and cannot be set to a value")
    algebra.require_visible(body, symbol)
    value = algebra.relation("=", target, value).right
    return Substitute(body, target, value, shape=body.shape)
