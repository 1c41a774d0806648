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
from stepcheck.ir.runs import Elimination, Run, axes_of, eliminated
from stepcheck.language.reader import dots, variables
from stepcheck.language.reader.derivatives import at_derivative, is_d
from stepcheck.language.syntax.tokens import DOTS, Token, Tokens, word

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
    if reader.peek().text in DOTS:
        return _repeated(reader, sign, low, high)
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


def _repeated(reader: Reader, sign: Token, low: Tokens, high: Tokens) -> Expr:
    """`\\int \\cdots \\int f \\, dx_1 \\cdots dx_N`, from its first dots on."""
    reader.take()
    last = (reader.take().text, reader.script("sub"), reader.script("sup"))
    if last != (r"\int", low, high) or bool(low) != bool(high):
        raise Misfit("the integrals beside these dots must have the same two limits, or none")
    reader.integrals += 1
    body = build.UNIT if at_differential(reader) else reader.expression()
    reader.integrals -= 1
    names: list[Tokens] = []
    while at_differential(reader):
        names.append(_differential(reader))
        if dots.at_dotted_differential(reader.tokens, reader.at):
            names.append((reader.take(),))
    if not any(map(dots.has_dots, names)):
        raise reader.error(sign, "these integrals lack differentials", r"Write dx_1 \cdots dx_N.")
    runs = variables.read(reader, names, sign)
    if any(run.symbol.domain and run.symbol.domain.is_discrete for run in runs):
        raise Misfit("a discrete variable is summed and not integrated")
    if low:
        return _with_limits(body, runs, (reader.read(low), reader.read(high)))
    return eliminated(body, tuple(map(_simplest, runs)))


def _simplest(run: Run) -> Run:
    """All the entries of a vector are the vector, whose integral may have a closed form."""
    ends = [tuple(map(build.as_dim, each)) if each else None for each in run.bounds]
    covers = all(own in (None, whole) for own, whole in zip(ends, axes_of(run.symbol), strict=True))
    return Run.whole(run.symbol) if covers else run


def _with_limits(body: Expr, runs: tuple[Run, ...], limits: tuple[Expr, Expr]) -> Expr:
    value, symbols = eliminated(body, runs), {run.symbol for run in runs}
    are_fixed = all(end.shape.is_scalar and end.free.isdisjoint(symbols) for end in limits)
    is_plain = are_fixed and len(symbols) == 1
    if not (is_plain and isinstance(value, Elimination) and value.body is body):
        raise Misfit("integrals with dots and limits need one family, and limits free of it")
    build.require(value.models[0].target.shape.is_scalar, "limits need a scalar variable")
    return replace(value, models=(replace(value.models[0], limits=limits),))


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
        d = reader.peek()
        targets.append(reader.target(_differential(reader), d))
    return targets


def _differential(reader: Reader) -> Tokens:
    """Takes `dx_1`, and gives `x_1`."""
    start = reader.at + 1
    reader.at += 2
    reader.script("sub"), reader.script("sup")
    return reader.tokens[start : reader.at]
