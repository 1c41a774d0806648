"""Cuts an expression into factors, and finds which members and entries each one reads."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from math import prod

from stepcheck.ir import build
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import (
    Apply,
    Cases,
    Count,
    Entry,
    Expr,
    Number,
    Reduce,
    Ref,
    Substitute,
    Symbol,
)
from stepcheck.ir.runs import place_of
from stepcheck.plan.memo import once

# A symbol with a place along each of its axes. None stands for every place.
Part = tuple[Symbol, tuple[int | None, ...]]
Known = Mapping[Symbol, int]

_NEUTRAL = {"add": build.ZERO, "multiply": build.UNIT}
# Functions that turn one operation into another, by the operation of their result.
_HOMOMORPHISMS = {("exp", "multiply"): "add", ("log", "add"): "multiply", ("negate", "add"): "add"}


def overlap(first: Part, second: Part) -> bool:
    pairs = zip(first[1], second[1], strict=True)
    return first[0] is second[0] and all(a is None or b is None or a == b for a, b in pairs)


def number_of(node: Expr | None, known: Known) -> int | None:
    """The value of an index, if the known sizes and indices settle it."""
    match node:
        case Number(value) if value.denominator == 1:
            return int(value)
        case Count(dim) if dim.sizes <= known.keys():
            return dim.value(known.__getitem__)
        case Ref(symbol):
            return known.get(symbol)
        case Apply("add" | "multiply" | "negate" as operation, operands):
            values = [v for each in operands if (v := number_of(each, known)) is not None]
            if len(values) == len(operands):
                return {"add": sum(values), "multiply": prod(values), "negate": -values[0]}[
                    operation
                ]
    return None


def _given(known: Known, values: Mapping[Symbol, Expr | None]) -> Known:
    """What is known once these symbols have these values."""
    numbers = {symbol: number_of(value, known) for symbol, value in values.items()}
    return {s: n for s, n in {**known, **numbers}.items() if n is not None}


def _inside(call: Ref, known: Known) -> Known:
    given = dict(zip(call.symbol.slots, call.indices, strict=True))
    return _given(known, dict.fromkeys([*call.symbol.parameters, *dict(call.sizes)]) | given)


def parts_read(node: Expr, symbols: frozenset[Symbol], known: Known) -> frozenset[Part]:
    """What the value may depend on, among these symbols. It may name too much, never too little."""
    if symbols.isdisjoint(node.free):
        return frozenset()
    relevant = frozenset(item for item in known.items() if item[0] in node.free)
    return _parts_read(node, symbols & node.free, relevant)


@once
def _parts_read(
    node: Expr, symbols: frozenset[Symbol], relevant: frozenset[tuple[Symbol, int]]
) -> frozenset[Part]:
    known: Known = dict(relevant)
    children, found = node.children, set[Part]()
    match node:
        case Ref(symbol) | Entry(Ref(symbol)) if symbol in symbols:
            assert isinstance(node, Ref | Entry)
            children = tuple(filter(None, place_of(node)))
            found.add((symbol, tuple(number_of(at, known) for at in place_of(node))))
        case Ref(symbol) if symbol.body:
            found.update(parts_read(symbol.body, symbols, _inside(node, known)))
        case Substitute(body, Ref(index), value) if index.kind == Kind.INDEX:
            children = (value,)
            found.update(parts_read(body, symbols, _given(known, {index: value})))
        case _:
            known = _given(known, dict.fromkeys(node.bound))
            unseen = symbols.difference(*(child.free for child in children))
            found = {(symbol, (None,) * (len(symbol.slots) + 2)) for symbol in unseen}
    return frozenset(found).union(*(parts_read(child, symbols, known) for child in children))


@dataclass(frozen=True)
class Factoriser:
    """Cuts only what depends on `symbols`, and opens only the definitions that `may_open`."""

    symbols: frozenset[Symbol]
    may_open: Callable[[Symbol], bool]

    def pieces(self, node: Expr, operation: str, known: Known) -> Iterator[Expr]:
        """Expressions that give the node when they are added, or multiplied."""
        match node:
            case _ if not self.symbols & node.free:
                yield node
            case Apply(name, operands) if name == operation:
                for operand in operands:
                    yield from self.pieces(operand, operation, known)
            case Apply("divide", [top, bottom]) if operation == "multiply":
                yield from self.pieces(top, operation, known)
                yield build.divide(build.UNIT, bottom)
            case Apply(name, [inside]) if (name, operation) in _HOMOMORPHISMS:
                for piece in self.pieces(inside, _HOMOMORPHISMS[name, operation], known):
                    yield Apply(name, (piece,), shape=piece.shape)
            case Substitute(body, Ref(index), value) if index.kind == Kind.INDEX:
                for piece in self.pieces(body, operation, _given(known, {index: value})):
                    yield replace(node, body=piece, shape=piece.shape)
            case Reduce(_, Ref(index)) if index.kind == Kind.INDEX and node.operation == operation:
                yield from self._unrolled(node, known)
            case Ref(symbol) if symbol.body and self.may_open(symbol) and not node.sizes:
                # A mere quotient, such as a normalised table, is cheaper in one piece.
                pieces = list(self.pieces(symbol.body, operation, _inside(node, known)))
                yield from map(partial(_called, node), pieces) if pieces[2:] else [node]
            case _:
                yield node

    def _unrolled(self, node: Reduce, known: Known) -> Iterator[Expr]:
        first, last = (number_of(limit, known) for limit in node.outside)
        if first is None or last is None or not node.shape.is_scalar:
            yield node
            return
        body = node.body
        if node.conditions:
            body = Cases(((node.conditions, body), ((), _NEUTRAL[node.operation])))
        if first > last:
            yield _NEUTRAL[node.operation]
        for value in range(first, last + 1):
            term = Substitute(body, node.target, build.number(value))
            yield from self.pieces(term, node.operation, known)


@lru_cache(maxsize=1024)  # so that equal pieces stay equal, and can share their values
def _called(call: Ref, piece: Expr) -> Expr:
    """A piece of a definition, at the indices and arguments of this call."""
    pairs = zip(call.symbol.parameters, call.arguments, strict=True)
    moved = {parameter: value for parameter, value in pairs if value != build.ref(parameter)}
    symbol = replace(call.symbol, body=piece, shape=piece.shape, parameters=tuple(moved))
    return Ref(symbol, call.indices, tuple(moved.values()), shape=piece.shape)
