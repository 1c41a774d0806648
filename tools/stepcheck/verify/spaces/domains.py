"""For each type, the map from unconstrained raw numbers to its values."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from stepcheck.catalogue import resolve
from stepcheck.catalogue.types import type_of
from stepcheck.evaluate import Environment, Unevaluable, evaluate
from stepcheck.evaluate.duals import Value, plain
from stepcheck.evaluate.numbers import Array, inverse, lift
from stepcheck.evaluate.operations import exp, transpose
from stepcheck.ir import build
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import Symbol

# Each is the logarithm of the factor that one unit of a raw number brings. Standard normal raw
# numbers then give moderate values, which for an interval are nearly uniform.
POSITIVE_RATE, INTERVAL_RATE, SIMPLEX_RATE, VARIANCE_RATE = 0.55, 1.7, 0.7, 0.5
CORRELATION = 0.35
# Standard normal raw numbers give each rank about equally often.
RANK_RATE = 0.8
LARGEST_INTEGER = 2**40


@dataclass(frozen=True)
class Chart:
    values: Callable[[Array, Symbol, Environment], Array]
    # Whether the raw numbers are the values themselves.
    is_linear: bool = False
    # Otherwise, the rate at which they change the scale; for a matrix, on its diagonal alone.
    rate: float = 0
    diagonal: bool = False
    is_bounded: bool = False


def limits_of(symbol: Symbol, env: Environment) -> tuple[Array, Array]:
    assert symbol.domain and symbol.domain.low and symbol.domain.high
    low, high = plain(evaluate(symbol.domain.low, env)), plain(evaluate(symbol.domain.high, env))
    if np.count_nonzero(low > high):
        raise Unevaluable(f"the range of {symbol} is empty\nPut the lower limit first.")
    return low, high


def _positive(raw: Array, symbol: Symbol, env: Environment) -> Value:
    return exp(raw * POSITIVE_RATE)


def _above(raw: Array, symbol: Symbol, env: Environment) -> Value:
    return limits_of(symbol, env)[0] + _positive(raw, symbol, env)


def _below(raw: Array, symbol: Symbol, env: Environment) -> Value:
    return limits_of(symbol, env)[1] - _positive(raw, symbol, env)


def _between(raw: Array, symbol: Symbol, env: Environment) -> Value:
    low, high = limits_of(symbol, env)
    return low + (high - low) / (1 + exp(raw * -INTERVAL_RATE))


def _integer(raw: Array, symbol: Symbol, env: Environment) -> Value:
    """The nearest whole number, wrapped round a finite range or reflected into an endless one."""
    if symbol.kind == Kind.BINARY:
        return (np.rint(raw) % 2 == 1).astype(int)
    low, high = (np.rint(lift(limit, exact=False)) for limit in limits_of(symbol, env))
    value = np.rint(raw)
    if np.isfinite(low).all():
        finite = np.isfinite(high).all()
        value = low + ((value - low) % (high - low + 1) if finite else abs(value - low))
    elif np.isfinite(high).all():
        value = high - abs(high - value)
    return value.clip(-LARGEST_INTEGER, LARGEST_INTEGER).astype(int)


@cache
def _mask(side: int, offset: int) -> Array:
    return np.tri(side, k=offset, dtype=int)


def _triangle(raw: Array, offset: int) -> Value:
    return raw * _mask(raw.shape[-1], offset)


def _symmetric(raw: Array, symbol: Symbol, env: Environment) -> Value:
    return _triangle(raw, 0) + transpose(_triangle(raw, -1))


def _cholesky_factor(raw: Array) -> Value:
    """The diagonal raw numbers give the scales, and those below it the correlations."""
    scales = exp(raw.diagonal(0, -2, -1)[..., None] * (VARIANCE_RATE / 2))
    return scales * (_triangle(raw, -1) * CORRELATION + np.eye(raw.shape[-1], dtype=int))


def _spd(raw: Array, symbol: Symbol, env: Environment) -> Value:
    factor = _cholesky_factor(raw)
    return factor @ transpose(factor)


def _psd(raw: Array, symbol: Symbol, env: Environment) -> Value:
    """A Cholesky factor that keeps only some columns. The top right raw number settles which.

    Its size gives the rank. If it is positive the first columns stay, which is the general case.
    """
    floats, side = lift(raw, exact=False), raw.shape[-1]
    corner = floats[..., :1, -1:]
    rank = np.floor(np.tanh(abs(corner) * RANK_RATE) * (side + 1))
    shuffled = floats.diagonal(0, -2, -1)[..., None, :].argsort(-1)
    kept = np.where(corner > 0, np.arange(side), shuffled) < rank
    if side == 1:  # the same number gives the scale, which must not skip those round 1
        raw = raw - np.sign(corner) * np.arctanh(1 / 2) / RANK_RATE
    factor = _cholesky_factor(raw) * kept.astype(int)
    return factor @ transpose(factor)


def _orthogonal(raw: Array, symbol: Symbol, env: Environment) -> Value:
    """A rotation by Cayley's transform, with each column then given either sign."""
    identity, skew = np.eye(raw.shape[-1], dtype=int), _triangle(raw, -1)
    skew = skew - transpose(skew)
    signs = np.where(lift(raw, exact=False).diagonal(0, -2, -1) < 0, -1, 1)[..., None, :]
    signs[..., 0] *= signs[..., 1:].prod(-1)  # so that one raw number settles the determinant
    return (identity - skew) @ inverse(identity + skew) * signs


def _class_axis(symbol: Symbol) -> int:
    return 0 if symbol.kind == Kind.PARTITION else -2 if symbol.shape.columns.constant == 1 else -1


def _simplex(raw: Array, symbol: Symbol, env: Environment) -> Value:
    weights = exp(raw * SIMPLEX_RATE)
    return weights / weights.sum(_class_axis(symbol), keepdims=True)


def _onehot(raw: Array, symbol: Symbol, env: Environment) -> Value:
    axes = raw.ndim - 3, _class_axis(symbol) % raw.ndim
    order = [axes[0], *(axis for axis in range(raw.ndim) if axis not in axes), axes[1]]
    scores = raw.transpose(order)
    flat = scores.reshape(len(scores), -1, scores.shape[-1])
    classes, chosen = flat.shape[-1], flat.argmax(-1)
    if symbol.domain and symbol.domain.nonempty:
        founders = flat[..., 0].argsort(-1)[:, :classes]
        chosen[np.arange(len(flat))[:, None], founders] = np.arange(classes)
    table = (chosen[..., None] == np.arange(classes)).reshape(scores.shape)
    return table.transpose([order.index(axis) for axis in range(raw.ndim)]).astype(int, order="C")


# The records of `catalogue.types` name these.
REAL = Chart(lambda raw, symbol, env: raw, is_linear=True)
POSITIVE = Chart(_positive, rate=POSITIVE_RATE)
INTERVAL = Chart(_between, rate=INTERVAL_RATE, is_bounded=True)
INTEGER = Chart(_integer, is_bounded=True)
SYMMETRIC = Chart(_symmetric, is_linear=True)
DEFINITE = Chart(_spd, rate=VARIANCE_RATE, diagonal=True)
SEMIDEFINITE = Chart(_psd, rate=VARIANCE_RATE, diagonal=True)
ORTHOGONAL = Chart(_orthogonal, is_bounded=True)
SIMPLEX = Chart(_simplex, rate=SIMPLEX_RATE, is_bounded=True)
ONEHOT = Chart(_onehot, is_bounded=True)
# By whether the lower and the upper limit are infinite.
_ENDLESS_INTERVALS = {
    (True, True): REAL,
    (True, False): Chart(_below, rate=POSITIVE_RATE),
    (False, True): Chart(_above, rate=POSITIVE_RATE),
}


def chart_of(symbol: Symbol) -> Chart:
    assert symbol.domain
    chart: Chart = resolve(f"{__name__}:{type_of(symbol.kind).chart}")
    if symbol.kind != Kind.INTERVAL:
        return chart
    ends = (symbol.domain.low == build.negate(build.INFINITY), symbol.domain.high == build.INFINITY)
    return _ENDLESS_INTERVALS.get(ends, chart)
