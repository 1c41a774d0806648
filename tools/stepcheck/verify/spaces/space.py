"""The declared symbols of a step at one choice of sizes, as a map from unconstrained numbers.

A point is a row of raw numbers, any of which gives valid values. Drawing, solving and searching
all work on raw rows, and so need to know nothing about types.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from stepcheck.evaluate import Environment
from stepcheck.evaluate.environment import MAX_CELLS, MAX_WORK, Meter, TooLarge
from stepcheck.evaluate.numbers import Array, lift
from stepcheck.ir.nodes import Symbol
from stepcheck.verify.spaces.domains import chart_of

Sizes = Mapping[Symbol, int]
MAX_WIDTH = MAX_CELLS // 8
# No check evaluates in more environments of one space at a time.
LIVE_ENVIRONMENTS = 3
# Turning a raw number into a value takes a few operations.
CELLS_PER_NUMBER = 3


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
        if len(self._meters) == LIVE_ENVIRONMENTS:
            self._spent += self._meters.popleft().work
        self._meters.append(Meter(limit=min(MAX_WORK, self._deadline - self.spent)))
        values = {**self._constants, **given}
        env = Environment(exact, len(raw), values, meter=self._meters[-1])
        env.charge(raw.size * CELLS_PER_NUMBER)
        for symbol, (columns, shape) in self.layout.items():
            # The points go after the indices of a family, and before the rows and columns.
            members = raw[:, columns].reshape(len(raw), prod(shape[:-2]), *shape[-2:])
            numbers = members.swapaxes(0, 1).reshape(*shape[:-2], len(raw), *shape[-2:])
            discrete = symbol.domain and symbol.domain.is_discrete
            lifted = lift(numbers, exact and not discrete)
            values[symbol] = self._charts[symbol].values(lifted, symbol, env)
        return env

    @property
    def spent(self) -> float:
        """The evaluator's work at all the points of this space so far."""
        return self._spent + sum(meter.work for meter in self._meters)

    @property
    def is_limited(self) -> bool:
        return self._deadline < np.inf

    @property
    def is_exhausted(self) -> bool:
        return self.spent >= self._deadline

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


@dataclass(frozen=True)
class Sample:
    """Points of a space. Those that solve equations are balls round the true solutions."""

    space: Space
    raw: Array

    @property
    def is_solved(self) -> bool:
        return self.raw.dtype.kind == "O"

    def __len__(self) -> int:
        return len(self.raw)

    def __getitem__(self, rows: Array | slice) -> Sample:
        return Sample(self.space, self.raw[rows])


def by_point(array: Array, env: Environment) -> Array:
    """One row for each point, with its entries at every value of the free indices."""
    whole = np.broadcast_to(array, (*reversed(env.axes), env.points, *array.shape[-2:]))
    return np.moveaxis(whole, -3, 0).reshape(env.points, -1)
