"""Reads a run such as `1 + 3 + ... + (2n - 1)`, whose last term is the general one."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from math import factorial, prod
from typing import TYPE_CHECKING

from stepcheck.ir.nodes import Apply, Expr, Number
from stepcheck.language.syntax.tokens import Token, Tokens, deep

if TYPE_CHECKING:
    from stepcheck.language.reader.reader import Reader

_STARTS = (0, 1, 2, 3)
_LARGEST_EXPONENT = 64


def general_term(
    reader: Reader, leading: list[Tokens], last: Tokens, running: Token
) -> tuple[Tokens, Tokens, Tokens] | None:
    """The term in `running`, and its two limits, if just one start gives the leading numbers."""
    letters = {token for token in deep(last) if token.kind == "letter"}
    if len(leading) < 2 or len(letters) != 1 or not all(leading):
        return None
    (name,) = letters
    if not reader.scope.vocabulary.is_whole(name):
        return None

    def number(value: int) -> Token:
        return Token("number", str(value), (), name.start, name.end)

    def term(value: int) -> Fraction | None:
        bracket = Token("bracket", "(", ((number(value),),), name.start, name.end)
        return _exactly(reader.read(_replaced(last, name, bracket)))

    values = [_exactly(reader.read(tokens)) for tokens in leading]
    if None in values:
        return None
    starts = [k for k in _STARTS if all(term(at) == v for at, v in enumerate(values, start=k))]
    if len(starts) != 1:
        return None
    index = replace(running, start=name.start, end=name.end)
    return _replaced(last, name, index), (number(starts[0]),), (name,)


def _replaced(tokens: Tokens, old: Token, new: Token) -> Tokens:
    return tuple(
        new if t == old else replace(t, parts=tuple(_replaced(p, old, new) for p in t.parts))
        for t in tokens
    )


def _exactly(node: Expr) -> Fraction | None:
    """The value of plain arithmetic on numbers."""
    if not isinstance(node, Apply):
        return node.value if isinstance(node, Number) else None
    values = [value for value in map(_exactly, node.operands) if value is not None]
    match node.operation if len(values) == len(node.operands) else "", values:
        case "add", _:
            return sum(values, Fraction(0))
        case "multiply", _:
            return prod(values, start=Fraction(1))
        case "negate", [value]:
            return -value
        case "divide", [top, bottom] if bottom:
            return top / bottom
        case "power", [base, exponent] if _is_small(abs(exponent)) and (base or exponent > 0):
            return base ** int(exponent)
        case "factorial", [value] if _is_small(value):
            return Fraction(factorial(int(value)))
    return None


def _is_small(value: Fraction) -> bool:
    return value.denominator == 1 and 0 <= value <= _LARGEST_EXPONENT
