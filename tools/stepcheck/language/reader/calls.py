"""Resolves a use of a declared or defined name, with its indices and arguments."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from stepcheck.ir import build
from stepcheck.ir.build import Misfit, ShapeClash
from stepcheck.ir.nodes import Count, Entry, Expr, Ref, Substitute, Symbol
from stepcheck.ir.shapes import ONE, Dim, Shape
from stepcheck.language.names.patterns import PRIME, Match, Name
from stepcheck.language.names.scope import Binding
from stepcheck.language.reader import dots
from stepcheck.language.syntax.tokens import Token, Tokens

if TYPE_CHECKING:
    from stepcheck.language.reader.reader import Reader

_ORDERS = ("0", "1", "2", "3", "4")


@dataclass(frozen=True)
class Candidate:
    binding: Binding
    match: Match
    layer: int
    # 0: the whole use is the name, or a call. 1: a name before a bracket or under a power.
    # 2: a power or primes between a function and its bracket. 3: a function with no arguments.
    fit: int

    @property
    def rank(self) -> tuple[int, ...]:
        return (self.fit, len(self.match.exponent), self.layer, self.match.distance)


def candidates(reader: Reader, use: Name) -> list[Candidate]:
    found = []
    for layer, binding in reader.scope.candidates_for(use):
        pattern = binding.pattern
        if match := pattern.match(use, reader.scope.vocabulary):
            if match.takes_bracket:
                fit = 2 if match.exponent else 0
            else:
                fit = 0 if binding.kind == "function" and use.bracket else 1
            found.append(Candidate(binding, match, layer, fit))
        elif pattern.is_function and not (layer or use.bracket):
            match = pattern.match(use, reader.scope.vocabulary, bare=True)
            if match and any(map(pattern.is_parameter, pattern.name.arguments)):
                found.append(Candidate(binding, match, layer, 3))
    return sorted(found, key=lambda candidate: candidate.rank)


def at_call(reader: Reader) -> bool:
    """Whether the next letter starts a name that takes the bracket after it."""
    use = Name.at(reader.tokens, reader.at)[0]
    return use.bracket is not None and any(c.fit == 0 for c in candidates(reader, use))


def named(reader: Reader, with_bracket: bool = True) -> Expr | None:
    """The longest name at the reader's place whose indices and arguments fit."""
    use, end = Name.at(reader.tokens, reader.at)
    if use.bracket and not with_bracket:
        use, end = replace(use, bracket=None), end - 1
    fitting: list[tuple[Candidate, Expr]] = []
    misfit: tuple[Candidate, Misfit] | None = None
    for candidate in candidates(reader, use):
        if fitting and candidate.rank > fitting[0][0].rank:
            break
        if misfit and misfit[0].layer == 0 and candidate.fit > misfit[0].fit:
            break  # a file's own function is never read as a product instead
        try:
            fitting.append((candidate, _value(reader, candidate, use)))
        except Misfit as error:
            misfit = misfit or (candidate, error)
    if not fitting:
        if misfit:
            raise misfit[1]
        return None
    if len(fitting) > 1:
        places = " or ".join(f"{c.binding.pattern.name} ({c.binding.span})" for c, _ in fitting)
        raise reader.error(use.head, f"{use} could mean {places}", "Rename one of them.")
    candidate, value = fitting[0]
    called = candidate.match.takes_bracket or candidate.binding.kind == "function"
    reader.at = end - (use.bracket is not None and not called)
    exponent = candidate.match.exponent
    if called and use.bracket:
        exponent = _with_order_as_primes(exponent, use)
    while exponent and exponent[0].text == PRIME:
        is_array = not (called or value.shape.is_scalar)
        value = build.transpose(value) if is_array else slope(value, f"{use} has a prime, but")
        exponent = exponent[1:]
    if called and use.bracket and [token.text for token in exponent] == ["-", "1"]:
        remedy = f"Define the inverse function, or write 1/{replace(use, sup=())}."
        raise reader.error(use.head, f"{use} is ambiguous", remedy)
    return reader.raised(value, Token("sup", "^", (exponent,))) if exponent else value


def undotted(token: Token) -> tuple[Token, int]:
    """The letter under Newton's dots, and how many they are."""
    dots = re.fullmatch(r"\\(d+)ot\{(.*)\}", token.text)
    return (replace(token, text=dots[2]), len(dots[1])) if dots else (token, 0)


def dotted(reader: Reader) -> Expr | None:
    """`\\dot{x}` is the derivative of a function `x` of one parameter."""
    head, order = undotted(reader.peek())
    if not order:
        return None
    tokens = (*reader.tokens[: reader.at], head, *reader.tokens[reader.at + 1 :])
    use = Name.at(tokens, reader.at)[0]
    inner = replace(reader, tokens=tokens[: reader.at + 1 + bool(use.sub)] if use.sup else tokens)
    if (use.sup and use.bracket) or not (value := named(inner)):
        return None
    for _ in range(order):
        value = slope(value, f"{reader.peek()} is a derivative, but")
    reader.at = inner.at
    return value


def _with_order_as_primes(exponent: Tokens, use: Name) -> Tokens:
    """`f^{(3)}(x)` is a third derivative, and never a cube."""
    match exponent:
        case [Token("bracket", "(", [[order]])] if order.text in _ORDERS:
            return (replace(order, text=PRIME),) * int(order.text)
        case [Token("bracket", "(")]:
            raise Misfit(f"{use} is a derivative, whose order must be a number up to {_ORDERS[-1]}")
    return exponent


def slope(call: Expr, context: str) -> Expr:
    """The derivative of a function of one parameter, at its argument."""
    if isinstance(call, Substitute):
        moved = build.derivative(call.body, call.target)
        return Substitute(moved, call.target, call.value, shape=moved.shape)
    if not (isinstance(call, Ref) and len(call.arguments) == 1):
        raise Misfit(f"{context} this is not a function of one parameter")
    parameter = build.ref(call.symbol.parameters[0])
    at_own = replace(call, arguments=(parameter,))
    return slope(Substitute(at_own, parameter, call.arguments[0], shape=call.shape), context)


def _value(reader: Reader, candidate: Candidate, use: Name) -> Expr:
    binding, match = candidate.binding, candidate.match
    symbol = binding.meaning.value
    given = dict(match.indices)
    if not match.is_consistent:
        raise Misfit(f"the indices of {use} do not move together as in {binding.pattern.name}")
    slots = dict.fromkeys(slot for slot, _ in binding.own_match.indices)
    indices = tuple(
        _index(reader, reader.read(given[slot]), index) if slot in given else build.ref(index)
        for slot, index in zip(slots, symbol.slots, strict=False)
    )
    if binding.kind == "part":
        return _part(symbol, indices)
    arguments = [reader.read(argument) for _, argument in match.arguments]
    if binding.kind == "function" and not binding.pattern.name.bracket:
        if not use.bracket:
            raise Misfit(f"the function {use} needs its arguments")
        if any(len(argument) == 1 and dots.has_dots(argument) for argument in use.arguments):
            arguments = [build.transpose(dots.row_of(reader, use.arguments, use.bracket))]
        else:
            arguments = [reader.read(argument, use.bracket) for argument in use.arguments]
        build.require(len(arguments) == len(symbol.parameters), "{} has the wrong arguments", use)
    elif not match.takes_bracket:
        arguments = list(map(build.ref, symbol.parameters))
    return _call(symbol, indices, arguments, generic=candidate.layer > 0)


def _call(symbol: Symbol, indices: tuple[Expr, ...], arguments: list[Expr], generic: bool) -> Expr:
    sizes: dict[Symbol, Dim] = {}
    for at, parameter in enumerate(symbol.parameters):
        shape = parameter.shape
        if generic:
            for wanted, given in zip(shape, arguments[at].shape, strict=True):
                for size in wanted.sizes - sizes.keys():
                    if wanted == Dim.of(size) and given != ONE:
                        sizes[size] = given
            shape = Shape(*(length.replacing(sizes) for length in shape))
        elif not shape.is_scalar:
            arguments[at] = build.like(arguments[at], build.ref(parameter))
        if not shape.unify(arguments[at].shape):
            raise ShapeClash(f"{symbol} takes {shape} for {parameter}, not {arguments[at].shape}")
        if symbol.body and arguments[at] != build.ref(parameter):
            build.require_visible(symbol.body, parameter)
    shape = Shape(*(dim.replacing(sizes) for dim in symbol.shape)) if sizes else symbol.shape
    return Ref(symbol, indices, tuple(arguments), tuple(sizes.items()), shape=shape)


def _index(reader: Reader, given: Expr, slot: Symbol) -> Expr:
    build.require(given.shape.is_scalar, "an index is a whole number, not {}", given.shape)
    if isinstance(given, Ref) and given.symbol.kind == "index":
        _require_range(reader, given.symbol, slot.extent)
    return given


def _require_range(reader: Reader, index: Symbol, length: Dim) -> None:
    if index not in reader.limited and not index.hidden:
        nested = length.is_open or (index.extent - length).constant is not None
        build.require(nested, "{} takes {} values, but this has {}", index, index.extent, length)
        length.unify(index.extent)


def place(reader: Reader, given: Expr, length: Dim) -> Expr:
    """An index as a position along an axis, counted from 1."""
    if isinstance(given, Ref) and given.symbol.kind == "index":
        _require_range(reader, given.symbol, length)
        if given.symbol.extent == length:
            return position(given, given.symbol)
    return given


def position(given: Expr, index: Symbol) -> Expr:
    first = index.range[0]
    return given if first == ONE else build.add(given, Count(ONE - first))


def _part(symbol: Symbol, indices: tuple[Expr, ...]) -> Expr:
    """A part is no quantity of its own, but an entry of the whole, and so moves with it."""
    view, values = symbol.body, dict(zip(symbol.slots, indices, strict=True))
    assert isinstance(view, Entry) and isinstance(view.base, Ref)
    whole = replace(view.base, indices=tuple(values[slot] for slot in view.base.symbol.slots))
    row, column = (
        position(values[axis.symbol], axis.symbol) if isinstance(axis, Ref) else axis
        for axis in (view.row, view.column)
    )
    return build.entry(whole, row, column)
