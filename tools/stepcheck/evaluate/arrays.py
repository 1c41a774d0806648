"""Taking arrays apart and putting them together."""

from functools import partial

import numpy as np

from stepcheck.evaluate.core import evaluate, rule, undefined, whole
from stepcheck.evaluate.duals import Value, jointly_linear, linear, plain, where
from stepcheck.evaluate.environment import Environment
from stepcheck.evaluate.numbers import Array, concatenated
from stepcheck.evaluate.operations import transpose
from stepcheck.semantics.expressions import Blocks, Entry, Stack, Symbol


def _take(places: Array, axis: int, array: Array) -> Array:
    ndim = max(array.ndim, places.ndim)
    array, places = (a.reshape((1,) * (ndim - a.ndim) + a.shape) for a in (array, places))
    if array.size < 1000 or array.shape[axis] > 4:
        return np.take_along_axis(array, places, axis)
    # Among a few long entries, choosing is far quicker than indexing.
    result, *others = np.split(array, array.shape[axis], axis)
    for place, entry in enumerate(others, start=1):
        result = np.where(places == place, entry, result)
    return result


@rule(Entry)
def _entry(node: Entry, env: Environment) -> Value:
    value = evaluate(node.base, env)
    for axis, place in ((-2, node.row), (-1, node.column)):
        if place:
            places, length = whole(place, env) - 1, plain(value).shape[axis]
            value = linear(partial(_take, places % length, axis), value)
            inside = (places >= 0) & (places < length)
            value = value if inside.all() else where(inside, value, undefined(env))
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
