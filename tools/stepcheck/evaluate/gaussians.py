"""Integrals of a polynomial times a Gaussian, exact in any dimension."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from stepcheck.evaluate.duals import Dual, Value, fresh_tag, jointly_linear, linear, plain, split
from stepcheck.evaluate.environment import Environment, Members, TooLarge
from stepcheck.evaluate.interpreter import evaluate, rule, undefined
from stepcheck.evaluate.names import assign
from stepcheck.evaluate.numbers import Array, concatenated, is_exact, lift
from stepcheck.evaluate.operations import OPERATIONS, exp, log, matmul, pi_like, transpose
from stepcheck.evaluate.quadrature.estimates import NEGLIGIBLE
from stepcheck.evaluate.quadrature.hoisting import narrowed
from stepcheck.evaluate.quadrature.landmarks import without_landmarks
from stepcheck.evaluate.quadrature.moments import cholesky, standard_normal
from stepcheck.ir.nodes import Integral, Symbol, Target
from stepcheck.plan.gaussians import GaussianIntegral, Planned, closed_form

# A function of one column that holds all the variables.
Function = Callable[[Value, Environment], Value]


def applies(planned: Planned | None, env: Environment) -> bool:
    return planned is not None and not any(
        symbol in env.values or symbol in env.edits for symbol in planned.opened
    )


def closed(node: Integral, env: Environment) -> Planned | None:
    """The closed form of an integral, if it has one here."""
    planned = closed_form(node, _aliases(node, env))
    return planned if applies(planned, env) else None


def _aliases(node: Integral, env: Environment) -> frozenset[Symbol]:
    """The averaged variables whose stand-ins are integrated here or further in."""
    return frozenset(
        symbol
        for symbol in node.free
        if isinstance(members := env.values.get(symbol), Members)
        and any(s not in env.values for stand_in in members.stand_ins for s in stand_in.free)
    )


def directions(inner: Environment) -> Array:
    """The unit columns, along the newest axis."""
    length = inner.axes[-1]
    return inner.lift(np.eye(length, dtype=int).reshape(length, *(1,) * (inner.ndim - 3), -1, 1))


def as_columns(inner: Environment, value: Value) -> Value:
    """The columns along the newest axis, as one matrix."""
    return linear(lambda array: np.moveaxis(inner.spread(array)[..., 0], 0, -1), value)


def stacked(blocks: Sequence[Value], axis: int = -2) -> Value:
    return jointly_linear(partial(concatenated, axis), blocks)


def block_diagonal(blocks: Sequence[Value]) -> Value:
    total, start, rows = sum(plain(block).shape[-1] for block in blocks), 0, []
    for block in blocks:
        rows.append(linear(partial(_widened, start, total), block))
        start += plain(block).shape[-1]
    return stacked(rows)


def _widened(start: int, total: int, block: Array) -> Array:
    wide = lift(np.zeros((1, 1), dtype=int), is_exact(block))
    wide = np.tile(wide, (*block.shape[:-1], total))
    wide[..., start : start + block.shape[-1]] = block
    return wide


def expected(function: Function, degree: int, mean: Value, root: Value, env: Environment) -> Value:
    """The mean of a polynomial of `mean + root u`, for a standard Gaussian u."""
    if degree < 2:
        return function(mean + 0 * plain(root).sum(-1, keepdims=True), env)  # undefined with root
    standard = standard_normal(plain(root).shape[-1], degree // 2, env.exact)
    if standard is None:
        raise TooLarge
    nodes, weights = standard
    inner = env.opened(len(weights))
    inner.charge(plain(root).size * len(weights))
    offsets = linear(partial(_along_newest, inner.ndim), matmul(root, nodes.T))
    values = without_landmarks(partial(function, mean + offsets), inner)
    return linear(partial(_weighted, weights.reshape(-1, *(1,) * (inner.ndim - 1))), values)


def _along_newest(ndim: int, matrix: Array) -> Array:
    columns = np.moveaxis(matrix, -1, 0)[..., None]
    return columns.reshape(len(columns), *(1,) * (ndim - columns.ndim), *columns.shape[1:])


def _weighted(weights: Array, values: Array) -> Array:
    terms = weights * values
    total: Array = terms.sum(axis=0)
    if is_exact(total):
        return total
    # What is lost in rounding is zero, lest an outer integral take it for a signal.
    return np.where(abs(total) < NEGLIGIBLE * abs(terms).sum(axis=0), 0.0, total)


def assigned(targets: Sequence[Target], column: Value, env: Environment) -> Environment:
    inner, start = env, 0
    for target in targets:
        shape = env.lengths(target.shape)
        inner = assign(target, linear(partial(_cut, start, shape), column), inner)
        start += shape[0] * shape[1]
    return inner


def _cut(start: int, shape: tuple[int, int], column: Array) -> Array:
    return column[..., start : start + shape[0] * shape[1], :].reshape(*column.shape[:-2], *shape)


def _slope_and_precision(quadratic: Function, length: int, env: Environment) -> tuple[Value, Value]:
    """At the origin. Derivatives lose no digits to a large constant term, as differences would."""
    by_row = env.opened(length)
    by_column = by_row.opened(length)
    first, second = fresh_tag(), fresh_tag()
    origin = Dual(first, env.lift(np.zeros((length, 1), dtype=int)), directions(by_row))
    value = quadratic(Dual(second, origin, directions(by_column)), by_column.watched(None))
    slopes, curvatures = (split(part, first)[1] for part in split(value, second))
    if curvatures is None:
        slopes = curvatures = undefined(env)

    def rows(array: Array) -> Array:
        return np.moveaxis(by_row.spread(array)[..., 0, :], 0, -2)

    def without_columns(array: Array) -> Array:
        return array[0] if array.ndim == by_column.ndim else array

    slope = linear(rows, linear(without_columns, slopes))
    return slope, -linear(rows, as_columns(by_column, curvatures))


@rule(GaussianIntegral)
def _gaussian_integral(node: GaussianIntegral, env: Environment) -> Value:
    env = narrowed(node, env) if env.axes else env
    length = sum(rows * columns for rows, columns in (env.lengths(t.shape) for t in node.targets))

    def exponent(column: Value, inner: Environment) -> Value:
        return evaluate(node.exponent, assigned(node.targets, column, inner))

    def factor(column: Value, inner: Environment) -> Value:
        assert node.factor
        return evaluate(node.factor, assigned(node.targets, column, inner))

    with np.errstate(all="ignore"):
        slope, precision = _slope_and_precision(exponent, length, env)
        env.charge(plain(precision).size * length)
        # The factor is undefined where the precision is not definite, and so is all that follows.
        root = transpose(OPERATIONS["inverse"](cholesky(precision)))
        mean = matmul(root, matmul(transpose(root), slope))
        if node.normalised:
            return expected(factor, node.degree, mean, root, env)
        widths = linear(lambda array: array.diagonal(0, -2, -1)[..., None], root)
        volume = linear(lambda array: array.sum(-2, keepdims=True), log(widths))
        log_mass = exponent(mean, env) + volume + log(2 * pi_like(mean)) * length / 2
        if node.factor is None:
            return log_mass
        env.notice("exponent", log_mass)
        return OPERATIONS["multiply"](expected(factor, node.degree, mean, root, env), exp(log_mass))
