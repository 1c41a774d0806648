"""Sums, products and extremes over indices and other discrete symbols."""

from functools import partial, reduce
from itertools import product
from operator import and_

import numpy as np
from flint import arb

from stepcheck.evaluate.doubts import record_lost
from stepcheck.evaluate.duals import Value, linear, parts, plain, where, zeros_like
from stepcheck.evaluate.environment import MAX_CELLS, Environment, TooLarge
from stepcheck.evaluate.far_terms import FAR, along_terms, joined, named_offsets, runs_at
from stepcheck.evaluate.interpreter import (
    EVERYWHERE,
    all_hold,
    compared,
    evaluate,
    holds,
    rule,
    undefined,
    whole,
)
from stepcheck.evaluate.names import assign
from stepcheck.evaluate.numbers import Array, is_exact, is_finite, lift, with_radius
from stepcheck.evaluate.operations import OPERATIONS, identity_like
from stepcheck.evaluate.series import series
from stepcheck.ir.build import INFINITY
from stepcheck.ir.nodes import Number, Reduce, varied
from stepcheck.plan.memo import once

SERIES_LENGTHS = (64, 256, 1024)
SERIES_TOLERANCE = 1e-12


@rule(Reduce)
def _reduce(node: Reduce, env: Environment) -> Value:
    if not (node.limits or (node.outside and node.target.shape.is_scalar)):
        states = states_of(node, env)
        inner = env.opened(len(states))
        values = states.reshape(-1, *(1,) * (inner.ndim - 3), *states.shape[1:])
        return _combined(node, assign(node.target, values, inner), EVERYWHERE)
    low, high = node.outside
    if high == INFINITY and node.operation == "add":
        return series(node, whole(low, env), env)
    if high == INFINITY:
        return _endless(node, whole(low, env), env)
    return _between(node, whole(low, env), whole(high, env), env)


def states_of(node: Reduce, env: Environment) -> Array:
    """Every value of a binary, integer or onehot array."""
    name = varied(node.target)
    rows, columns = env.lengths(node.target.shape)
    if name.symbol.kind == "onehot":
        width = rows if node.target.shape.is_column else columns
        choices, places = list(np.eye(width, dtype=int)), rows * columns // width
    else:
        low, high = (int(whole(limit, env).max()) for limit in node.outside)
        choices, places = list(np.arange(low, high + 1)), rows * columns
    if len(choices) ** places > MAX_CELLS:
        raise TooLarge
    return np.array(list(product(choices, repeat=places))).reshape(-1, rows, columns)


def _between(node: Reduce, low: Array, high: Array, env: Environment) -> Value:
    if low.size == high.size == 1:
        first, last = low.item(), high.item()
        inner = env.opened(max(last - first + 1, 1))
        values, included = inner.counting(first), EVERYWHERE if first <= last else ~EVERYWHERE
    else:
        first = int(low.min())
        inner = env.opened(max(int(high.max()) - first + 1, 1))
        values = inner.counting(first)
        included = (low <= values) & (values <= high)
    if node.conditions and included is EVERYWHERE and _is_fixed_set(node):
        allowed = inner.spread(all_hold(node.conditions, assign(node.target, values, inner)))
        if allowed.any():  # the terms that are left out may be costly, and need no value
            inner = env.opened(int(allowed.sum()))
            values = values[allowed.ravel()]
    return _combined(node, assign(node.target, values, inner), included)


@once
def _is_fixed_set(node: Reduce) -> bool:
    """Whether its conditions only compare its variable with numbers, as `t \\ne 0` does."""
    sides = (side for condition in node.conditions for side in condition.children)
    return bool(node.bound) and all(s == node.target or isinstance(s, Number) for s in sides)


def _combined(node: Reduce, inner: Environment, included: Array) -> Value:
    terms = evaluate(node.body, inner)
    for condition in node.conditions:  # a term whose condition is undefined is undefined itself
        finite = is_finite(np.subtract(*compared(condition, inner)))
        known = np.asarray(finite.all((-2, -1), keepdims=True))
        terms = terms if known.all() else where(known, terms, undefined(inner))
        included = included & (holds(condition, inner) | ~known)
    inner.charge(plain(terms).size + included.size)
    if node.operation in ("add", "multiply") and not (included is EVERYWHERE or included.all()):
        neutral = zeros_like(terms) if node.operation == "add" else identity_like(terms)
        terms = where(included, terms, neutral)
    if node.operation == "add":
        return linear(lambda array: inner.spread(array).sum(axis=0), terms)
    each_term = [linear(partial(_term, inner, at), terms) for at in range(inner.axes[-1])]
    if node.operation == "multiply":
        result = each_term[0]
        for term in each_term[1:]:
            result = OPERATIONS["multiply" if node.shape.is_scalar else "matmul"](result, term)
        return result
    result, started = undefined(inner), np.zeros((1, 1), dtype=bool)
    for term, counts in zip(each_term, inner.spread(included), strict=True):
        if inner.landmarks is not None:
            inner.notice("kink", result - term)
        better = where(started, OPERATIONS[node.operation](result, term), term)
        result, started = where(counts, better, result), started | counts
    return result


def _term(inner: Environment, at: int, array: Array) -> Array:
    term: Array = inner.spread(array)[at]
    return term


def _endless(node: Reduce, low: Array, env: Environment) -> Value:
    """An infinite product or extreme is lost unless as many terms again, and far ones, leave it."""
    far = joined([along_terms(runs_at(FAR), env), named_offsets(node, low, env)])
    for length in SERIES_LENGTHS:
        short = _between(node, low, low + length - 1, env)
        offsets = joined([along_terms(np.arange(2 * length), env), np.maximum(far, 2 * length)])
        inner = assign(node.target, low + offsets, env.opened(len(offsets)))
        long = _combined(node, inner, EVERYWHERE)
        changes, scales = (
            [abs(lift(part, exact=False)) for part in parts(each)] for each in (long - short, long)
        )
        # A derivative may diverge where the product itself does not.
        small = (a <= SERIES_TOLERANCE * b for a, b in zip(changes, scales, strict=True))
        settled = reduce(and_, small)
        if settled.all():
            break
    if env.exact:
        record_lost(~settled & is_finite(plain(long)))
    return where(settled, linear(_widened, long), undefined(env))


def _widened(array: Array) -> Array:
    if not is_exact(array):
        return array
    error = with_radius(np.full((1, 1), arb(0)), abs(lift(array, exact=False)) * SERIES_TOLERANCE)
    widened: Array = array + error
    return widened
