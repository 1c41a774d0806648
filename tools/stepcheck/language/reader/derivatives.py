"""Reads the ways in which a derivative is written."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from stepcheck.ir import build
from stepcheck.ir.build import Misfit
from stepcheck.ir.nodes import Expr, Number
from stepcheck.language.reader import differentials, gradients
from stepcheck.language.reader.differentiation import FUNCTIONAL, PARTIAL, TOTAL, differentiated
from stepcheck.language.syntax.tokens import Token, Tokens, spelled, split, word

if TYPE_CHECKING:
    from stepcheck.language.reader.reader import Reader

MAX_ORDER = 8
_KINDS = {r"\partial": PARTIAL, r"\delta": FUNCTIONAL}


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
    return not scripted and (is_d(reader, top[0]) or _is_leibniz(top, bottom))


def _is_leibniz(top: Tokens, bottom: Tokens) -> bool:
    """Whether this looks like `\\frac{d}{dx}`, which is a derivative even where `d` is declared."""
    is_arithmetic = any(token.kind == "binary" for token in top + bottom)
    holds_d = any(token.text == "d" for token in (bottom[1], *bottom[1].inner))
    return top[0].text == "d" and bottom[1].kind != "sup" and not (is_arithmetic or holds_d)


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
    if not body and reader.peek().kind == "end":
        remedy = "An operator cannot be named: write out what it is applied to."
        raise reader.error(token, "this derivative is applied to nothing", remedy)
    value = reader.read(tuple(body)) if body else reader.signed(reader.term)
    return differentiated(value, variables, _KINDS.get(d.text, TOTAL))


def _order(reader: Reader, sup: Token) -> int:
    order = reader.read(sup.inner, sup)
    if not (isinstance(order, Number) and order.value in range(1, MAX_ORDER + 1)):
        raise Misfit(f"the order of a derivative is a number from 1 to {MAX_ORDER}")
    return int(order.value)


def at_letter(reader: Reader) -> Expr | None:
    """A derivative or a differential that starts with the letter d."""
    return slashed(reader) or differentials.differential(reader)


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
        return gradients.gradient(reader)
    if value := slashed(reader):
        return value
    token = reader.take()
    if token.text == r"\infty":
        return build.INFINITY
    if variable := reader.script("sub"):
        return differentiated(reader.term(lambda: at_derivative(reader)), [reader.read(variable)])
    raise reader.error(
        token, f"`{token}` cannot be read here", r"Write `\frac{\partial f}{\partial x}`."
    )
