"""The declared symbols of a step at one choice of sizes, as a map from unconstrained numbers.

A point is a row of raw numbers, any of which gives valid values. Drawing, solving and searching
all work on raw rows, and so need to know nothing about types.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from math import prod

import numpy as np

from stepcheck.evaluate import Environment, Unevaluable, evaluate
from stepcheck.evaluate.duals import Value, plain
from stepcheck.evaluate.environment import MAX_CELLS, TooLarge
from stepcheck.evaluate.interpreter import whole
from stepcheck.evaluate.numbers import Array, inverse, lift
from stepcheck.evaluate.operations import exp, transpose
from stepcheck.ir import build
from stepcheck.ir.nodes import Symbol

Sizes = Mapping[Symbol, int]
MAX_ENUMERATED = 64
# Any two of these columns show all four pairs of signs.
_SIGNS = np.array(
    [[(-1) ** (row & column).bit_count() for column in range(1, 8)] for row in range(8)]
)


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
        if self.width > MAX_CELLS / 20:
            raise TooLarge

    def columns(self, chosen: Callable[[Symbol], bool]) -> Array:
        mask = np.zeros(self.width, dtype=bool)
        for symbol, (columns, _) in self.layout.items():
            mask[columns] = chosen(symbol)
        return mask

    @property
    def continuous(self) -> Array:
        return self.columns(lambda symbol: not (symbol.domain and symbol.domain.is_discrete))

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """At least `count` points, which show every value of the discrete scalars if few enough."""
        choices = {s: n for s in self.layout if (n := self._choices(s)) <= MAX_ENUMERATED}
        together = prod(choices.values())
        count = max(count, together if together <= MAX_ENUMERATED else MAX_ENUMERATED)
        patterns = rng.permutation(7)[np.arange(self.width) % 7]
        signs = _SIGNS[np.arange(count) % 8][:, patterns] * rng.choice([-1, 1], self.width)
        signs[1 : min(count, 4) : 2] = (
            -signs[0 : min(count, 4) - 1 : 2] if count < 8 else signs[1:4:2]
        )
        signs[8:] = rng.choice([-1, 1], signs[8:].shape)
        raw: Array = abs(rng.standard_normal((count, self.width))) * signs
        order = rng.permutation(count)
        for symbol, number in choices.items():
            if number > 1:
                share = (order % number + 0.5) / number
                raw[:, self.layout[symbol][0].start] = np.log(share / (1 - share)) / _STEEPNESS
                order = order // number if together <= count else rng.permutation(count)
        return raw

    def _choices(self, symbol: Symbol) -> int:
        domain = symbol.domain
        if not (domain and domain.low and domain.high and domain.is_discrete):
            return 1
        if symbol.slots or not symbol.shape.is_scalar:
            return 1
        if not (domain.low.free | domain.high.free).issubset(self.sizes):
            return 8
        return max(
            1, int(whole(domain.high, self.env).max() - whole(domain.low, self.env).max()) + 1
        )

    def at(self, raw: Array, exact: bool, given: Mapping[Symbol, Array] = {}) -> Environment:
        values = {**self._constants, **given}
        env = Environment(exact, len(raw), values)
        for symbol, (columns, shape) in self.layout.items():
            # The points go after the indices of a family, and before the rows and columns.
            members = raw[:, columns].reshape(len(raw), prod(shape[:-2]), *shape[-2:])
            numbers = members.swapaxes(0, 1).reshape(*shape[:-2], len(raw), *shape[-2:])
            discrete = symbol.domain and symbol.domain.is_discrete
            values[symbol] = _TYPES[symbol.kind](lift(numbers, exact and not discrete), symbol, env)
        return env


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


_STEEPNESS = 1.7  # makes the logistic function of a standard normal nearly uniform


def _limits(symbol: Symbol, env: Environment) -> tuple[Array, Array]:
    assert symbol.domain and symbol.domain.low and symbol.domain.high
    low, high = (plain(evaluate(limit, env)) for limit in (symbol.domain.low, symbol.domain.high))
    if (low > high).any():
        raise Unevaluable(f"the range of {symbol} is empty\nPut the lower limit first.")
    return low, high


def _interval(raw: Array, symbol: Symbol, env: Environment) -> Value:
    assert symbol.domain
    low, high = _limits(symbol, env)
    open_below = symbol.domain.low == build.negate(build.INFINITY)
    if symbol.domain.high == build.INFINITY:
        return raw if open_below else low + _positive(raw, symbol, env)
    if open_below:
        return high - _positive(raw, symbol, env)
    return low + (high - low) / (1 + exp(raw * -_STEEPNESS))


def _positive(raw: Array, symbol: Symbol, env: Environment) -> Value:
    return exp(raw * 0.55)


def _integer(raw: Array, symbol: Symbol, env: Environment) -> Value:
    low, high = (np.rint(lift(limit, exact=False)) for limit in _limits(symbol, env))
    share = 1 / (1 + np.exp(raw * -_STEEPNESS))
    span = np.minimum(high - low, 2**30) if np.isfinite(high).all() else np.array(12)
    return (low + np.minimum(np.floor(share * (span + 1)), span)).astype(int)


def _triangle(raw: Array, offset: int) -> Value:
    return raw * np.tri(raw.shape[-1], k=offset, dtype=int)


def _symmetric(raw: Array, symbol: Symbol, env: Environment) -> Value:
    return _triangle(raw, 0) + transpose(_triangle(raw, -1))


def _spd(raw: Array, symbol: Symbol, env: Environment) -> Value:
    factor = _triangle(raw, -1) * 0.35 + exp(raw * 0.25) * np.eye(raw.shape[-1], dtype=int)
    return factor @ transpose(factor)


def _orthogonal(raw: Array, symbol: Symbol, env: Environment) -> Value:
    """A rotation by Cayley's transform, with each column then given either sign."""
    identity, skew = np.eye(raw.shape[-1], dtype=int), _triangle(raw, -1)
    skew = skew - transpose(skew)
    signs = np.where(lift(raw, exact=False).diagonal(0, -2, -1) < 0, -1, 1)[..., None, :]
    signs[..., 0] *= signs[..., 1:].prod(-1)  # so that one raw number settles the determinant
    return (identity - skew) @ inverse(identity + skew) * signs


def _class_axis(symbol: Symbol) -> int:
    return 0 if symbol.kind == "partition" else -2 if symbol.shape.columns.constant == 1 else -1


def _simplex(raw: Array, symbol: Symbol, env: Environment) -> Value:
    weights = exp(raw * 0.7)
    return weights / weights.sum(_class_axis(symbol), keepdims=True)


def _onehot(raw: Array, symbol: Symbol, env: Environment) -> Value:
    points = raw.ndim - 3
    scores = np.moveaxis(raw, (points, _class_axis(symbol)), (0, -1))
    flat = scores.reshape(len(scores), -1, scores.shape[-1])
    classes, chosen = flat.shape[-1], flat.argmax(-1)
    if symbol.domain and symbol.domain.nonempty:
        founders = flat[..., 0].argsort(-1)[:, :classes]
        np.put_along_axis(chosen, founders, np.arange(classes), -1)
    table = np.eye(classes, dtype=int)[chosen].reshape(scores.shape)
    return np.moveaxis(table, (0, -1), (points, _class_axis(symbol)))


_TYPES: dict[str, Callable[[Array, Symbol, Environment], Array]] = {
    "real": lambda raw, symbol, env: raw,
    "positive": _positive,
    "interval": _interval,
    "integer": _integer,
    "binary": _integer,
    "symmetric": _symmetric,
    "spd": _spd,
    "orthogonal": _orthogonal,
    "simplex": _simplex,
    "onehot": _onehot,
    "partition": _onehot,
}
