"""The values in force at one place in an expression, for a whole batch of points at once.

Each binder opens one more array axis, to the left of those in use, so NumPy's broadcasting lines
up values from different depths by itself.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from math import prod

import numpy as np
from flint import ctx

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


@dataclass
class Meter:
    """What one evaluation has used and seen, shared by all its environments."""

    work: float = 0
    limit: float = MAX_WORK
    # While a list, it collects the quantities that tell quadrature where to look.
    landmarks: list[Landmark] | None = None
    # While set, an integral need only give its order of magnitude.
    rough: bool = False
    # The integrals and averages computed so far, by their inputs.
    results: dict[tuple[object, ...], tuple[Value, object]] = field(default_factory=dict)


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


@dataclass(frozen=True)
class Environment:
    exact: bool
    points: int
    # Sizes and indices are arrays of ints. A family is a table with its indices in front.
    values: Mapping[Symbol, Value] = field(default_factory=dict)
    edits: Mapping[Symbol, tuple[Edit, ...]] = field(default_factory=dict)
    # The lengths of the axes opened so far, outermost first.
    axes: tuple[int, ...] = ()
    meter: Meter = field(default_factory=Meter)
    # Defined quantities already computed. Indices reach a definition only as its arguments, so
    # binding one keeps the cache, and binding anything else starts a new one.
    cache: dict[tuple[object, ...], tuple[Value, object]] = field(default_factory=dict)

    @property
    def ndim(self) -> int:
        return len(self.axes) + 3

    def opened(self, length: int) -> Environment:
        """This environment with one more axis, which is axis 0 of a value of its `ndim`."""
        axes = (*self.axes, length)
        cells = self.points * prod(axes)
        most = min(MAX_CELLS, self.meter.limit) * (1 if self.exact else FLOATS_PER_BALL)
        if cells > most or len(axes) > 24:
            raise TooLarge
        return Environment(
            self.exact, self.points, self.values, self.edits, axes, self.meter, self.cache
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
        only_indices = all(symbol.kind == "index" for symbol in values)
        edits = {symbol: edits for symbol, edits in self.edits.items() if symbol not in values}
        cache = self.cache if only_indices else {}
        merged = {**self.values, **values}
        return Environment(self.exact, self.points, merged, edits, self.axes, self.meter, cache)

    def edited(self, symbol: Symbol, edit: Edit) -> Environment:
        edits = {**self.edits, symbol: (*self.edits.get(symbol, ()), edit)}
        return replace(self, edits=edits, cache={})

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
        return replace(self, exact=False, values=values, edits=edits, cache={})

    def lift(self, array: Array) -> Array:
        return lift(array, self.exact)

    def size(self, symbol: Symbol) -> int:
        values = plain(self.values[symbol])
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
        if self.meter.landmarks is not None:
            self.meter.landmarks.append((kind, value))

    def charge(self, cells: int) -> None:
        # Each operation has a fixed cost too, which bounds a long chain of small ones.
        weight = 1 + ctx.prec // BITS_PER_WORK if self.exact else 1 / FLOATS_PER_BALL
        self.meter.work += 50 + cells * weight
        if self.meter.work > self.meter.limit:
            raise TooLarge


def to_floats(value: Value) -> Value:
    """Balls become floats, and whole numbers stay as they are."""
    if isinstance(value, Members):
        return value
    return linear(lambda array: array.astype(float) if array.dtype == object else array, value)


@lru_cache(maxsize=1024)
def _counting(first: int, length: int, ndim: int) -> Array:
    # One array for each range and depth, so that the cache can recognise an index by identity.
    return np.arange(first, first + length).reshape(-1, *(1,) * (ndim - 1))
