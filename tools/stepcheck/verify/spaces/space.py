"""The declared symbols of a step at one choice of sizes, as a map from unconstrained numbers.

A point is a row of raw numbers, any of which gives valid values. Drawing, solving and searching
all work on raw rows, and so need to know nothing about types.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np
from flint import ctx

from stepcheck.evaluate import Environment
from stepcheck.evaluate.doubts import current_doubts
from stepcheck.evaluate.environment import MAX_CELLS, MAX_WORK, Batch, Meter, TooLarge
from stepcheck.evaluate.numbers import Array, digits, is_exact, lift
from stepcheck.evaluate.reuse import recalled
from stepcheck.ir.nodes import DISCRETE_KINDS, Symbol
from stepcheck.verify.spaces.domains import chart_of

Sizes = Mapping[Symbol, int]
MAX_WIDTH = MAX_CELLS // 8
# No check evaluates in more environments of one space at a time.
LIVE_ENVIRONMENTS = 3
# Turning a raw number into a value takes a few operations.
CELLS_PER_NUMBER = 3
# The batches that were used last are kept: so many, with so many floats in all.
KEPT_BATCHES, KEPT_CELLS = 128, 8_000_000
_batches: dict[Hashable, Batch] = {}


class Space:
    def __init__(self, symbols: Iterable[Symbol], sizes: Sizes) -> None:
        """A symbol comes after those in its limits."""
        self.sizes = sizes
        self._constants = {size: np.array([[length]]) for size, length in sizes.items()}
        self.env = Environment(False, 1, self._constants)
        self.layout: dict[Symbol, tuple[slice, tuple[int, ...]]] = {}
        self.width = 0
        for symbol in symbols:
            family = tuple(self.env.length(slot.extent) for slot in symbol.slots)
            shape = (*family, *self.env.lengths(symbol.shape))
            self.layout[symbol] = slice(self.width, self.width + prod(shape)), shape
            self.width += prod(shape)
        if self.width > MAX_WIDTH:
            raise TooLarge
        self._charts = {symbol: chart_of(symbol) for symbol in self.layout}
        self._meters, self._spent = deque[Meter](), 0.0
        self._deadline = np.inf
        self._name = tuple(self.layout), frozenset(sizes.items())

    @cached_property
    def owners(self) -> Array:
        """For each column, the place of its symbol in the layout."""
        counts = [prod(shape) for _, shape in self.layout.values()]
        return np.repeat(np.arange(len(counts)), counts)

    def columns(self, chosen: Callable[[Symbol], bool]) -> Array:
        return np.array([bool(chosen(symbol)) for symbol in self.layout], dtype=bool)[self.owners]

    @cached_property
    def continuous(self) -> Array:
        return self.columns(lambda symbol: not (symbol.domain and symbol.domain.is_discrete))

    @cached_property
    def linear(self) -> Array:
        return self.columns(lambda symbol: self._charts[symbol].is_linear)

    @cached_property
    def unbounded(self) -> Array:
        return self.columns(lambda symbol: not self._charts[symbol].is_bounded)

    @cached_property
    def shifts(self) -> Array:
        """What is added to each column that is not linear, to multiply its scale by e."""
        shifts = np.zeros(self.width)
        for symbol, (columns, shape) in self.layout.items():
            if (chart := self._charts[symbol]).rate:
                places = np.eye(shape[-1]) if chart.diagonal else np.ones(())
                shifts[columns] = np.broadcast_to(places / chart.rate, shape).ravel()
        return shifts

    def remoteness(self, raw: Array) -> Array:
        """For each point, the logarithm of the factor by which it exceeds ordinary ones."""
        size = abs(lift(raw, exact=False)) * self.continuous
        logarithms = np.where(self.shifts > 0, size / np.maximum(self.shifts, 1e-9), np.log1p(size))
        return np.asarray(logarithms.max(1, initial=0))

    def at(self, raw: Array, exact: bool, given: Mapping[Symbol, Array] = {}) -> Environment:
        env = self._metered(len(raw), exact)
        return Environment(exact, len(raw), self._values(raw, given, env), meter=env.meter)

    def kept(self, raw: Array, exact: bool) -> Environment:
        """The same, for points at which other steps are likely to be tried too."""
        doubts, env = current_doubts(), self._metered(len(raw), exact)
        batch = _batch((self._name, exact and ctx.prec, doubts and doubts.manner, _digits(raw)))

        def draw(env: Environment) -> list[Array]:
            values = self._values(raw, {}, env)
            if not batch.drawn:
                batch.drawn, batch.in_floats = values, None
            return list(batch.drawn.values())

        recalled("drawn", (), draw, batch, env)
        return Environment(exact, len(raw), batch.values(exact), meter=env.meter, scope=batch)

    def _metered(self, points: int, exact: bool) -> Environment:
        if len(self._meters) == LIVE_ENVIRONMENTS:
            self._spent += self._meters.popleft().work
        self._meters.append(Meter(limit=min(MAX_WORK, self._deadline - self.spent)))
        return Environment(exact, points, meter=self._meters[-1])

    def _values(
        self, raw: Array, given: Mapping[Symbol, Array], outer: Environment
    ) -> dict[Symbol, Array]:
        values, points = {**self._constants, **given}, len(raw)
        env = Environment(outer.exact, points, values, meter=outer.meter)
        env.charge(raw.size * CELLS_PER_NUMBER)
        for symbol, (columns, shape) in self.layout.items():
            # The points go after the indices of a family, and before the rows and columns.
            numbers = raw[:, columns].reshape(points, *shape)
            if family := len(shape) - 2:
                numbers = numbers.transpose(*range(1, family + 1), 0, -2, -1)
            exact = env.exact and symbol.kind not in DISCRETE_KINDS
            values[symbol] = self._charts[symbol].values(lift(numbers.copy(), exact), symbol, env)
        return values

    @property
    def spent(self) -> float:
        """The evaluator's work at all the points of this space so far."""
        return self._spent + sum([meter.work for meter in self._meters])

    @property
    def is_limited(self) -> bool:
        return self._deadline < np.inf

    @property
    def is_exhausted(self) -> bool:
        return self.spent >= self._deadline

    @property
    def work_left(self) -> float:
        return self._deadline - self.spent

    def charge(self, work: float) -> None:
        self._spent += work

    @contextmanager
    def limited(self, work: float) -> Iterator[None]:
        """Meanwhile, all work beyond this much is `TooLarge`."""
        before, self._deadline = self._deadline, self.spent + work
        try:
            yield
        finally:
            self._deadline = before

    def places_of(self, part: Space) -> Array:
        """The columns here that hold the symbols of a smaller space."""
        spans = (self.layout[symbol][0] for symbol in part.layout)
        return np.array([at for span in spans for at in range(span.start, span.stop)], dtype=int)


def _digits(raw: Array) -> Hashable:
    return raw.shape, tuple(map(digits, raw.flat)) if is_exact(raw) else raw.tobytes()


def _batch(name: Hashable) -> Batch:
    batch = _batches.pop(name, None) or Batch()
    cells = sum([each.cells for each in _batches.values()])
    while len(_batches) >= KEPT_BATCHES or cells > KEPT_CELLS:
        oldest = _batches.pop(next(iter(_batches)))
        cells -= oldest.cells
        oldest.known.clear()  # whose keys hold it, so that it would wait for the collector
    _batches[name] = batch
    return batch


@dataclass(frozen=True)
class Sample:
    """Points of a space. Those that solve equations are balls round the true solutions."""

    space: Space
    raw: Array
    # Whether they are on the way of a search, where no other step will come.
    is_passing: bool = False

    @property
    def is_solved(self) -> bool:
        return self.raw.dtype.kind == "O"

    def __len__(self) -> int:
        return len(self.raw)

    def __getitem__(self, rows: Array | slice) -> Sample:
        return Sample(self.space, self.raw[rows], self.is_passing)

    def environment(self, exact: bool) -> Environment:
        return (self.space.at if self.is_passing else self.space.kept)(self.raw, exact)


def by_point(array: Array, env: Environment) -> Array:
    """One row for each point, with its entries at every value of the free indices."""
    shape = (*reversed(env.axes), env.points, *array.shape[-2:])
    if array.shape != shape:
        array = np.broadcast_to(array, shape)
    depth = len(env.axes)
    return array.transpose(depth, *range(depth), -2, -1).reshape(env.points, -1)
