"""Small rules that reproduce the exact moments of a distribution, in balls or floats.

Each comes in two variants with unrelated nodes, which agree only on what both sum exactly.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial, reduce
from itertools import combinations, combinations_with_replacement, product
from math import comb, factorial
from operator import add, itemgetter, mul
from typing import Any

import numpy as np
from flint import arb, ctx, fmpz_poly

from stepcheck.evaluate.duals import Value, jointly_linear, linear, plain, where
from stepcheck.evaluate.environment import TooLarge
from stepcheck.evaluate.numbers import Array, concatenated, determinant, inverse, is_exact, lift
from stepcheck.evaluate.operations import digamma, log, polygamma, sqrt, transpose
from stepcheck.evaluate.quadrature.knots import floats

MAX_NODES = 20_000
FLOAT_RULE_BITS = 128
trigamma = polygamma(1)


@dataclass(frozen=True)
class Rule:
    """The nodes of each member, and their weights, along a new first axis."""

    nodes: list[Value]
    weights: Value


def _at(value: Value, row: int, column: int = 0) -> Value:
    return linear(itemgetter((..., slice(row, row + 1), slice(column, column + 1))), value)


def _column(entries: Sequence[Value]) -> Value:
    return jointly_linear(partial(concatenated, -2), entries)


def _first_axis(array: Array, ndim: int) -> Array:
    """A list of matrices, as a value with `ndim` other axes."""
    return array.reshape(len(array), *(1,) * (ndim - 2), *array.shape[1:])


def cholesky(matrix: Value) -> Value:
    """The lower factor, which is undefined unless the matrix is definite."""
    side, rest, columns = plain(matrix).shape[-1], (matrix + transpose(matrix)) / 2, []
    for j in range(side):
        column = linear(itemgetter((..., slice(j, j + 1))), rest) / sqrt(_at(rest, j, j))
        columns.append(column * (np.arange(side)[:, None] >= j).astype(int))
        if j + 1 < side:
            rest = rest - column * transpose(column)
    return jointly_linear(partial(concatenated, -1), columns)


@cache
def _anchored(blocks: int, nodes: int, order: int) -> Array | None:
    """Every way to move up to `order` blocks from node 0 to another node, one in each row."""
    if comb(blocks, min(order, blocks)) * nodes ** min(order, blocks) > MAX_NODES:
        return None
    rows = []
    for size in range(order + 1):
        for moved in combinations(range(blocks), size):
            for places in product(range(1, nodes + 1), repeat=size):
                chosen = dict(zip(moved, places, strict=True))
                rows.append([chosen.get(block, 0) for block in range(blocks)])
    return np.array(rows)


def _multiplicity(grid: Array, order: int, anchor_weight: Array) -> Array:
    """How often the anchored decomposition counts each row of the grid."""
    blocks = grid.shape[1]
    counts = [
        sum(
            comb(blocks - size, j) * reduce(mul, [anchor_weight - 1] * j, anchor_weight * 0 + 1)
            for j in range(order - size + 1)
        )
        for size in range(min(order, blocks) + 1)
    ]
    return np.asarray(np.concatenate(counts)[(grid > 0).sum(axis=1)])


@cache
def _standard_normal(size: int, level: int, variant: int, bits: int) -> tuple[Array, Array] | None:
    """Exact to degree 2 level + 1. The bits are those of the balls, or 0 for floats."""
    count = level + 1 + variant
    grid = _anchored(size, count - count % 2, level)
    if grid is None:
        return None
    before, last = fmpz_poly([1]), fmpz_poly([0, 1])
    for degree in range(1, count):
        before, last = last, last * fmpz_poly([0, 1]) - degree * before
    counted_roots: list[Any] = last.complex_roots()
    roots = [root.real for root, _ in counted_roots if not root.real.contains(0)]
    shares = [factorial(count - 1) / (count * before(root) * before(root)) for root in roots]
    nodes, weights, centre = (
        lift(np.array(each, dtype=object), bool(bits))
        for each in ([arb(0), *roots], [arb(1), *shares], [1 - sum(shares)])
    )
    nodes, weights = nodes[grid], weights[grid].prod(axis=1) * _multiplicity(grid, level, centre)
    if variant:
        # Reflected, so that a product of many coordinates cannot vanish at every node.
        mirror = lift(np.random.default_rng(size).integers(100, 1000, size), bool(bits))
        nodes = nodes - (nodes @ mirror)[:, None] * (2 * mirror / (mirror @ mirror))
    return nodes, weights


def standard_normal(size: int, level: int, exact: bool) -> tuple[Array, Array] | None:
    """Nodes in rows, and their weights. Exact to degree 2 level + 1."""
    with ctx.workprec(ctx.prec if exact else FLOAT_RULE_BITS):
        return _standard_normal(size, level, 0, ctx.prec if exact else 0)


def _bits(model: Value) -> int:
    return ctx.prec if is_exact(plain(model)) else 0


def normal(members: list[list[Value]], level: int, variant: int, ndim: int) -> Rule | None:
    length = plain(members[0][1]).shape[-1]
    standard = _standard_normal(length * len(members), level, variant, _bits(members[0][1]))
    if standard is None:
        return None
    coordinates = np.split(standard[0][..., None], len(members), axis=1)
    nodes = [
        mean + cholesky(covariance) @ _first_axis(each, ndim)
        for (mean, covariance), each in zip(members, coordinates, strict=True)
    ]
    return Rule(nodes, _first_axis(standard[1][:, None, None], ndim))


def _pairs(items: Sequence[Value]) -> list[tuple[Value, Value]]:
    return list(combinations_with_replacement(items, 2))


def _wishart_features(x: Array, level: int) -> list[Array]:
    places = _pairs(range(x.shape[-1]))
    entries, volume = [_at(x, i, j) for i, j in places], log(determinant(x))
    features = [volume * 0 + 1, volume, *entries]
    if level > 1:
        features += [a * b for a, b in _pairs(entries)]
    if level > 2:
        features += [volume * each for each in (volume, *entries)]
        features += [_at(inverse(x), i, j) for i, j in places]
    return features


def _wishart_moments(side: int, freedom: Value, level: int, variant: int) -> list[Value]:
    """Of the features of a Wishart matrix whose mean is the identity."""
    freedom = where(floats(freedom) > side - 1, freedom, freedom * np.nan)
    places, halves = _pairs(range(side)), [(freedom - i) / 2 for i in range(side)]
    one = plain(freedom) * 0 + 1
    volume = reduce(add, map(digamma, halves)) + side * log(2 / freedom)
    moments = [one, volume, *(one * int(i == j) for i, j in places)]
    if level > 1:
        moments += [
            int(i == j and k == m) + int((i, j) == (k, m)) * (1 + int(i == j)) / freedom
            for (i, j), (k, m) in _pairs(places)
        ]
    if level > 2:
        moments.append(volume * volume + reduce(add, map(trigamma, halves)))
        moments += [(volume + 2 / freedom) * int(i == j) for i, j in places]
        # Where the inverse has no mean, the variants disagree about it on purpose.
        exists = floats(freedom) > side + 1 + 1e-9
        reciprocal = where(exists, freedom / (freedom - side - 1), one * (1 + variant))
        moments += [reciprocal * int(i == j) for i, j in places]
    return moments


def _dirichlet_features(x: Array, level: int) -> list[Array]:
    shares = [_at(x, k) for k in range(x.shape[-2])]
    logs = list(map(log, shares))
    if level == 1:
        return shares + logs
    products = [a * b for a, b in _pairs(shares + logs * (level > 2))]
    return products + logs * (level == 2)


def _dirichlet_moments(size: int, counts: Value, level: int, variant: int) -> list[Value]:
    counts = where(floats(counts) > 0, counts, counts * np.nan)
    each = [_at(counts, k) for k in range(size)]
    whole = reduce(add, each)
    logs = [digamma(count) - digamma(whole) for count in each]
    if level == 1:
        return [count / whole for count in each] + logs

    def second(j: int, k: int) -> Value:
        same = int(j % size == k % size)
        if k < size:
            return each[j] * (each[k] + same) / (whole * (whole + 1))
        if j < size:
            return (each[j] * (logs[k - size] - 1 / whole) + same) / whole
        return logs[j - size] * logs[k - size] + same * trigamma(each[k - size]) - trigamma(whole)

    products = [second(j, k) for j, k in _pairs(range(size * (level - 1)))]
    return products + logs * (level == 2)


def _matrices(draws: Array) -> Array:
    factor = np.tril(draws - 32, -1) + (draws + 16) * np.eye(draws.shape[-1], dtype=int)
    return np.asarray(factor @ transpose(factor) / 2048)


def _shares(draws: Array) -> Array:
    odds = (draws[..., :1] + 4) * (draws[..., :1] + 4)
    shares: Array = odds / odds.sum(-2, keepdims=True)
    return shares


@dataclass(frozen=True)
class _Span:
    """Functions whose means are known, and a way to turn whole numbers below 64 into nodes."""

    features: Callable[[Array, int], list[Array]]
    moments: Callable[[int, Value, int, int], list[Value]]
    nodes: Callable[[Array], Array]


# Fitting a rule takes time as the cube of this.
MAX_FITTED_MOMENTS = 300
_WISHART = _Span(_wishart_features, _wishart_moments, _matrices)
_DIRICHLET = _Span(_dirichlet_features, _dirichlet_moments, _shares)


@cache
def _support(span: _Span, size: int, level: int, variant: int, bits: int) -> tuple[Array, Array]:
    """An anchor and fixed nodes, and the map from the moments to the least weights that fit."""
    count = len(span.features(span.nodes(np.ones((size, size))), level))
    if count > MAX_FITTED_MOMENTS:
        raise TooLarge
    count += 2 if level == 1 else count
    rng = np.random.default_rng(variant)
    # Each entry is spread evenly over its range, in an order of its own.
    ranks = rng.random((count + 1, size, size)).argsort(axis=0)
    draws = np.round((ranks + rng.random(ranks.shape)) / (count + 1) * 2**16) / 2**10
    nodes = span.nodes(lift(draws, bool(bits)))
    design = np.concatenate(span.features(nodes[1:], level), axis=-1)[:, 0]
    return nodes, design @ inverse(design.T @ design) if bits else np.linalg.pinv(design.T)


def _fitted(
    span: _Span, size: int, shapes: list[Value], level: int, variant: int, ndim: int
) -> Rule | None:
    """Members interact in pairs, except at the first level."""
    order = min(level, 2)
    support, fit = _support(span, size, level, variant, _bits(shapes[0]))
    grid = _anchored(len(shapes), len(fit), order)
    if grid is None:
        return None
    grid = grid[1:] if len(shapes) == 1 else grid
    counted = _multiplicity(grid, order, lift(np.zeros(1), is_exact(fit)))
    weights = _first_axis(counted[:, None, None], ndim)
    for shape, places in zip(shapes, grid.T, strict=True):
        moments = _column(span.moments(size, shape, level, variant))
        own = _first_axis(fit[places - 1, None], ndim) @ moments
        weights = weights * where(
            _first_axis(places[:, None, None] > 0, ndim), own, fit[:1, :1] * 0 + 1
        )
    return Rule([_first_axis(support[places], ndim) for places in grid.T], weights)


def wishart(members: list[list[Value]], level: int, variant: int, ndim: int) -> Rule | None:
    side = plain(members[0][0]).shape[-1]
    rule = _fitted(_WISHART, side, [freedom for _, freedom in members], level, variant, ndim)
    roots = [cholesky(scale * freedom) for scale, freedom in members]
    return rule and Rule(
        [root @ x @ transpose(root) for root, x in zip(roots, rule.nodes, strict=True)],
        rule.weights,
    )


def gamma(members: list[list[Value]], level: int, variant: int, ndim: int) -> Rule | None:
    return wishart([[1 / (2 * rate), 2 * shape] for shape, rate in members], level, variant, ndim)


def dirichlet(members: list[list[Value]], level: int, variant: int, ndim: int) -> Rule | None:
    size = plain(members[0][0]).shape[-2]
    if size == 1:
        return None
    return _fitted(_DIRICHLET, size, [counts for (counts,) in members], level, variant, ndim)


def beta(members: list[list[Value]], level: int, variant: int, ndim: int) -> Rule | None:
    rule = dirichlet([[_column(pair)] for pair in members], level, variant, ndim)
    return rule and Rule(list(map(partial(_at, row=0), rule.nodes)), rule.weights)
