"""Reads integrals."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from stepcheck.ir import build
from stepcheck.ir.build import Misfit
from stepcheck.ir.nodes import (
    Expr,
    Target,
    varied,
)
from stepcheck.language.reader.derivatives import at_derivative, is_d
from stepcheck.language.syntax.tokens import Token, word

if TYPE_CHECKING:
    from stepcheck.language.reader.reader import Reader


_DIFFERENTIALS = frozenset(["d", word("d")])


def at_differential(reader: Reader) -> bool:
    token = reader.peek()
    if token.text not in _DIFFERENTIALS or reader.peek(1).kind != "letter":
        return False
    # Where d is also a symbol, only the last `d x` of an integrand is the differential.
    later = [t.text for t in reader.tokens[reader.at + 1 :]]
    return is_d(reader, token) or not _DIFFERENTIALS.intersection(later)


def integral(reader: Reader) -> Expr:
    sign = reader.take()
    low, high = reader.script("sub"), reader.script("sup")
    count = sign.text.count("i")
    if bool(low) != bool(high) or (low and count > 1):
        if high or not low[0].text == r"\mathbb{R}":
            raise Misfit("an integral has both limits or none, and a multiple one has none")
        low = ()
    limits = (reader.read(low), reader.read(high)) if low else None
    build.require(all(limit.shape.is_scalar for limit in limits or ()), "a limit is a scalar")
    _lower_differential(reader)
    leading = _differentials(reader, count) if at_differential(reader) else []
    reader.integrals += not leading
    if leading:
        body = reader.term() if reader.at_factor() else build.UNIT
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
        build.require(not limits or target.shape.is_scalar, "limits need a scalar variable")
        body = build.integral(body, target, limits)
    return body


def _lower_differential(reader: Reader) -> None:
    """Turns `\\frac{dx}{f}` into `\\frac{1}{f} dx`."""
    token = reader.peek()
    if token.kind != "fraction" or at_derivative(reader):
        return
    top, bottom = token.parts
    if len(top) >= 2 and top[-2].text in _DIFFERENTIALS and is_d(reader, top[-2]):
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
