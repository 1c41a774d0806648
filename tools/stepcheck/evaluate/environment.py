"""The values in force at one place in an expression, for a whole batch of points at once.

Each binder opens one more array axis, to the left of those in use, so NumPy's broadcasting lines
up values from different depths by itself.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from math import inf, prod

import numpy as np
from flint import ctx

from stepcheck.evaluate.doubts import Event
from stepcheck.evaluate.duals import Value, linear, plain
from stepcheck.evaluate.numbers import Array, lift
from stepcheck.ir.nodes import Expr, Symbol
from stepcheck.ir.shapes import Dim, Shape

# A ball costs about a hundred times as much as a float.
FLOATS_PER_BALL = 100
# Each so many bits of precision make a ball cost as much again.
BITS_PER_WORK = 500
MAX_CELLS = 200_000
MAX_WORK = 20_000_000

# A sum, an exponent, a costly node, or a quantity whose zeros are jumps, kinks or spikes.
Landmark = tuple[str, Value]


class Unevaluable(Exception):
    """An expression that the checker cannot or will not compute; the message has the remedy."""


class TooLarge(Unevaluable):
    def __init__(self) -> None:
        super().__init__(
            "this step needs more work than the checker allows\n"
            "Use fewer nested sums, indices or integrals, or split the step."
        )


@dataclass(eq=False, slots=True)
class Known:
    """A value, with the doubts that computing it raised."""

    value: Value
    cells: int
    doubts: Sequence[Event]
    # For one that a `Batch` keeps: its own work, the others that it rests on, and the least limit
    # of work under which it comes out the same.
    key: Hashable = None
    work: float = 0
    needs: Iterable[Known] = ()
    widest: float = 0


@dataclass(slots=True)
class Meter:
    """What one evaluation has used and computed, shared by all its environments."""

    work: float = 0
    limit: float = MAX_WORK
    # The integrals, averages and members of recursions computed so far, by their inputs.
    results: dict[Hashable, Value] = field(default_factory=dict)
    # The most cells opened at once, in balls. It is infinite once any were refused.
    widest: float = 0
    # The values of a `Batch` that have been charged for, their work, and those read of late.
    paid: dict[Hashable, Known] = field(default_factory=dict)
    owned: float = 0
    consulted: list[Known] = field(default_factory=list)

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Work that may be given up, leaving a tenth of what remains to finish without it."""
        limit = self.limit
        self.limit -= (limit - self.work) // 10
        try:
            yield
        except TooLarge:
            self.work = min(self.work, self.limit)
        finally:
            self.limit = limit


@dataclass(eq=False, slots=True)
class Scope:
    """Where the `moved` symbols have new values. With no outer scope, any of them may have."""

    outer: Scope | None = None
    moved: frozenset[Symbol] = frozenset()
    # These read stand-ins, and so move whenever anything does.
    averaged: frozenset[Symbol] = frozenset()
    # Whether it was opened while quadrature was looking for landmarks.
    is_probed: bool = False
    known: dict[Hashable, Known] = field(default_factory=dict)

    def home_of(self, symbols: frozenset[Symbol]) -> Scope:
        """The outermost scope in which these have the values that they have here."""
        scope = self
        while scope.outer is not None and symbols.isdisjoint(scope.moved):
            scope = scope.outer
        return scope


@dataclass(eq=False, slots=True)
class Batch(Scope):
    """The outermost scope, of points at which several steps may be evaluated."""

    drawn: Mapping[Symbol, Value] = field(default_factory=dict)
    in_floats: Mapping[Symbol, Value] | None = None
    # The memory that `known` takes, in floats.
    cells: int = 0

    def values(self, exact: bool) -> Mapping[Symbol, Value]:
        if exact:
            return self.drawn
        if self.in_floats is None:
            self.in_floats = {symbol: to_floats(value) for symbol, value in self.drawn.items()}
        return self.in_floats


@dataclass(frozen=True)
class Edit:
    """A change to one member or entry of a symbol, applied whenever the symbol is read."""

    indices: tuple[Array, ...]
    # Which entries change, and their new value or, with a tag, their direction.
    entries: Array
    value: Value
    tag: int = 0
    # For a functional derivative, the arguments at which the function is pushed.
    arguments: tuple[Value, ...] = ()


@dataclass(frozen=True)
class Members:
    """In place of a table, while a variable is averaged: what stands in for each member."""

    places: Sequence[tuple[Array, ...]] = ()
    stand_ins: Sequence[Expr] = ()
    # While a list, it collects the indices that are read, and every member is a placeholder.
    seen: list[tuple[Array, ...]] | None = None


@dataclass(slots=True)
class Environment:
    """Once made it is never changed. It is not frozen, as that is slow."""

    exact: bool
    points: int
    # Sizes and indices are arrays of ints. A family is a table with its indices in front.
    values: Mapping[Symbol, Value] = field(default_factory=dict)
    edits: Mapping[Symbol, tuple[Edit, ...]] = field(default_factory=dict)
    # The lengths of the axes opened so far, outermost first.
    axes: tuple[int, ...] = ()
    meter: Meter = field(default_factory=Meter)
    # Binding an index keeps the scope, since a value is known by its indices as well.
    scope: Scope = field(default_factory=Scope)
    # Where a list, it collects the quantities that tell quadrature where to look.
    landmarks: list[Landmark] | None = None
    # Where set, an integral need only give its order of magnitude.
    rough: bool = False

    @property
    def ndim(self) -> int:
        return len(self.axes) + 3

    def opened(self, length: int) -> Environment:
        """This environment with one more axis, which is axis 0 of a value of its `ndim`."""
        axes, meter = (*self.axes, length), self.meter
        cells = self.points * prod(axes) / (1 if self.exact else FLOATS_PER_BALL)
        if cells > MAX_CELLS or cells > meter.limit or len(axes) > 24:
            meter.widest = inf
            raise TooLarge
        if cells > meter.widest:
            meter.widest = cells
        inner = self._copy()
        inner.axes = axes
        return inner

    def _copy(self) -> Environment:
        """Far quicker than `replace`."""
        return Environment(
            self.exact,
            self.points,
            self.values,
            self.edits,
            self.axes,
            self.meter,
            self.scope,
            self.landmarks,
            self.rough,
        )

    def counting(self, first: int) -> Array:
        """Consecutive whole numbers along the newest axis."""
        return _counting(first, self.axes[-1], self.ndim)

    def spread(self, array: Array) -> Array:
        """The array with the newest axis present, and at its full length."""
        padded = array.reshape((1,) * (self.ndim - array.ndim) + array.shape)
        if len(padded) == self.axes[-1]:
            return padded
        return np.broadcast_to(padded, (self.axes[-1], *padded.shape[1:]))

    def bound(self, values: Mapping[Symbol, Value]) -> Environment:
        inner = self._copy()
        inner.values = {**self.values, **values}
        if self.edits:
            inner.edits = {s: edits for s, edits in self.edits.items() if s not in values}
        moved = [
            symbol
            for symbol, value in values.items()
            if not (
                symbol.kind == "index" and type(value) is np.ndarray and value.dtype.kind == "i"
            )
        ]
        if moved:
            inner.scope = self.moving(moved, [s for s in moved if type(values[s]) is Members])
        return inner

    def edited(self, symbol: Symbol, edit: Edit) -> Environment:
        inner = self._copy()
        inner.edits = {**self.edits, symbol: (*self.edits.get(symbol, ()), edit)}
        inner.scope = self.moving([symbol])
        return inner

    def moving(self, symbols: Iterable[Symbol], averaged: Iterable[Symbol] = ()) -> Scope:
        """A new size may change the shape of what does not name it, so it starts afresh."""
        scope = self.scope
        all_averaged = scope.averaged.union(averaged)
        moved = all_averaged.union(symbols)
        outer = None if any(symbol.kind == "size" for symbol in moved) else scope
        is_probed = scope.is_probed or self.landmarks is not None
        return Scope(outer, moved, all_averaged, is_probed)

    def within(self, scope: Scope) -> Environment:
        """What does not move with a probe has no landmarks for it."""
        inner = self._copy()
        inner.scope, inner.landmarks = scope, self.landmarks if scope.is_probed else None
        return inner

    def watched(self, seen: list[Landmark] | None, rough: bool = False) -> Environment:
        inner = self._copy()
        inner.landmarks, inner.rough = seen, rough or self.rough
        return inner

    def in_floats(self) -> Environment:
        if not self.exact:
            return self
        values = {symbol: to_floats(value) for symbol, value in self.values.items()}
        edits = {
            symbol: tuple(
                replace(e, value=to_floats(e.value), arguments=tuple(map(to_floats, e.arguments)))
                for e in edits
            )
            for symbol, edits in self.edits.items()
        }
        return replace(self, exact=False, values=values, edits=edits)

    def lift(self, array: Array) -> Array:
        return lift(array, self.exact)

    def size(self, symbol: Symbol) -> int:
        values = plain(self.values[symbol])
        if values.size == 1 and values.dtype.kind == "i":
            return int(values.item())
        first = float(values.flat[0])
        if first % 1 or (values.size > 1 and (lift(values, exact=False) != first).any()):
            raise Unevaluable(f"{symbol} is a dimension here, so it must be one whole number")
        return int(first)

    def length(self, dim: Dim) -> int:
        return dim.value(self.size)

    def lengths(self, shape: Shape) -> tuple[int, int]:
        rows, columns = self.length(shape.rows), self.length(shape.columns)
        if rows * columns > MAX_CELLS:
            raise TooLarge
        return rows, columns

    def notice(self, kind: str, value: Value) -> None:
        if self.landmarks is not None:
            self.landmarks.append((kind, value))

    def charge(self, cells: int) -> None:
        # Each operation has a fixed cost too, which bounds a long chain of small ones.
        # The work stays whole, so that its sum does not depend on the order of the terms.
        meter = self.meter
        if self.exact:
            meter.work += 50 + cells * (1 + ctx.prec // BITS_PER_WORK)
        else:
            meter.work += 50 + cells // FLOATS_PER_BALL
        if meter.work > meter.limit:
            raise TooLarge


def to_floats(value: Value) -> Value:
    """Balls become floats, and whole numbers stay as they are."""
    if isinstance(value, Members):
        return value
    return linear(lambda array: array.astype(float) if array.dtype == object else array, value)


@lru_cache(maxsize=1024)
def _counting(first: int, length: int, ndim: int) -> Array:
    return np.arange(first, first + length).reshape(-1, *(1,) * (ndim - 1))
