"""Reads differentials outside an integral, as in `dw = 3 s^2 \\, ds`.

The differential of a declared symbol is an arbitrary direction. That of anything else is its
derivative along those directions.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from stepcheck.ir import build
from stepcheck.ir.build import Misfit
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import Domain, Expr, Ref, Substitute, Symbol, sources, walk
from stepcheck.language.syntax.tokens import Tokens, word

if TYPE_CHECKING:
    from stepcheck.language.reader.reader import Reader


@dataclass(frozen=True, eq=False, repr=False)
class Direction(Symbol):
    """The differential of the symbol `of`."""

    of: Symbol | None = None


def _direction(symbol: Symbol) -> Ref:
    """One for each symbol, kept with it."""
    kind = Kind.SYMMETRIC if symbol.kind in (Kind.SPD, Kind.SYMMETRIC) else Kind.REAL
    fresh = Direction(f"d{symbol}", symbol.span, symbol.shape, Domain(kind), of=symbol)
    return build.ref(vars(symbol).setdefault("direction", fresh))


def at_differential(reader: Reader) -> bool:
    token = reader.peek()
    is_d = token.text in ("d", word("d")) and not any(reader.scope.candidates(token.text))
    return is_d and reader.peek(1).kind in ("letter", "bracket", "function")


def without_ds(reader: Reader) -> Tokens:
    """The tokens with `x` for each `dx` on their main line, which has its symbols and shape."""
    tokens = reader.tokens
    return tuple(t for at, t in enumerate(tokens) if not at_differential(replace(reader, at=at)))


def differential(reader: Reader) -> Expr | None:
    if not at_differential(reader):
        return None
    d = reader.take()
    is_power = reader.peek().kind == "letter" and reader.peek(1).kind == "sup"
    body = reader.factor()
    if is_power and not isinstance(body, Ref):
        raise Misfit("this is ambiguous: write d(x^2) or (dx)^2")
    if at_differential(reader):
        raise Misfit("a product of differentials cannot be checked: state the Jacobian instead")
    if isinstance(body, Ref) and body.symbol.domain:
        if body.indices or body.symbol.domain.is_discrete:
            raise Misfit("only a whole continuous symbol has a differential: use a derivative")
        return _direction(body.symbol)
    span = reader.source.span(d.start)
    time = build.ref(Symbol("t", span, domain=Domain(Kind.REAL), hidden=True))
    moved = body
    for symbol in sorted(sources(body), key=str):
        if symbol.slots:
            raise Misfit(f"the family {symbol} has no differential: use a derivative")
        build.require_visible(body, symbol)
        along = build.add(build.ref(symbol), build.multiply(time, _direction(symbol)))
        moved = Substitute(moved, build.ref(symbol), along, shape=body.shape)
    value = Substitute(build.derivative(moved, time), time, build.ZERO, shape=body.shape)
    name = f"d({reader.source.text[d.end : reader.peek(-1).end].strip()})"
    return build.ref(Symbol(name, span, body.shape, None, value))


def directions(value: Expr) -> list[Direction]:
    return sorted((s for s in value.free if isinstance(s, Direction)), key=str)


def with_others_fixed(side: Expr, sides: Iterable[Expr]) -> Expr:
    """Only the symbols whose differentials the step prints move; if it prints none, all do."""
    nodes = walk(*sides, through_definitions=False)
    printed = {n.symbol for n in nodes if isinstance(n, Ref) and isinstance(n.symbol, Direction)}
    for direction in directions(side) if printed else ():
        if direction not in printed:
            target = build.ref(direction)
            side = Substitute(side, target, build.like(build.ZERO, target), shape=side.shape)
    return side
