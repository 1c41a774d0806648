"""Taking arrays apart and putting them together."""

from functools import lru_cache, partial

import numpy as np

from stepcheck.evaluate.duals import Value, jointly_linear, linear, plain, where
from stepcheck.evaluate.environment import Environment
from stepcheck.evaluate.interpreter import evaluate, rule, undefined, whole
from stepcheck.evaluate.numbers import Array, concatenated
from stepcheck.evaluate.operations import transpose
from stepcheck.ir.nodes import Blocks, Entry, Stack, Symbol


def _padded(array: Array, ndim: int) -> Array:
    return array.reshape((1,) * (ndim - array.ndim) + array.shape)


def _take(places: Array, axis: int, array: Array) -> Array:
    if places.size == 1:
        return array.take(places.ravel(), axis)
    array, ndim = _padded(array, places.ndim), places.ndim
    if array.size < 1000 or array.shape[axis] > 4:
        # An index that has an axis to itself only moves the entries onto that axis.
        if len(places) == places.size and array.shape[-ndim] == 1:
            return array.take(places.ravel(), axis).swapaxes(axis, -ndim)
        return np.take_along_axis(array, _padded(places, array.ndim), axis)
    # Among a few long entries, choosing is far quicker than indexing.
    result, *others = np.split(array, array.shape[axis], axis)
    for place, entry in enumerate(others, start=1):
        result = np.where(places == place, entry, result)
    return result


@lru_cache(maxsize=256)
def _places(shape: tuple[int, ...], index: bytes, length: int) -> tuple[Array, Array | None]:
    """Counted from 0, and which of them exist unless all do."""
    wanted = np.frombuffer(index, int).reshape(shape) - 1
    inside = (wanted >= 0) & (wanted < length)
    return wanted % length, None if inside.all() else inside


@rule(Entry)
def _entry(node: Entry, env: Environment) -> Value:
    value = evaluate(node.base, env)
    for axis, place in ((-2, node.row), (-1, node.column)):
        if place:
            index = whole(place, env)
            places, inside = _places(index.shape, index.tobytes(), plain(value).shape[axis])
            value = linear(partial(_take, places, axis), value)
            value = value if inside is None else where(inside, value, undefined(env))
    return value if node.column else transpose(value)


def over(index: Symbol, env: Environment) -> Environment:
    """The environment in which an index takes all its values along a new axis."""
    inner = env.opened(env.length(index.extent))
    return inner.bound({index: inner.counting(env.length(index.range[0]))})


def _joined(inner: Environment, axis: int, array: Array) -> Array:
    return np.concatenate(list(inner.spread(array)), axis=axis)


@rule(Stack)
def _stack(node: Stack, env: Environment) -> Value:
    by_row = over(node.row, env) if node.row else env
    by_column = over(node.column, by_row) if node.column else by_row
    value = evaluate(node.body, by_column)
    value = linear(partial(_joined, by_column, -1), value) if node.column else transpose(value)
    return linear(partial(_joined, by_row, -2), value) if node.row else value


@rule(Blocks)
def _blocks(node: Blocks, env: Environment) -> Value:
    rows = [
        jointly_linear(partial(concatenated, -1), [evaluate(block, env) for block in row])
        for row in node.rows
    ]
    return jointly_linear(partial(concatenated, -2), rows)
