"""The ranges of the declared types, each as a box of scalar coordinates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add, mul

import numpy as np

from stepcheck.catalogue import resolve
from stepcheck.catalogue.types import type_of
from stepcheck.evaluate.duals import Value, linear, where
from stepcheck.evaluate.environment import Environment, Unevaluable
from stepcheck.evaluate.interpreter import evaluate
from stepcheck.evaluate.numbers import nodes_innermost
from stepcheck.evaluate.operations import exp, matmul, transpose
from stepcheck.evaluate.quadrature.knots import floats
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import Domain, Entry, Integral, varied

# The limits of one coordinate, in order. None is infinite.
Side = tuple[Value | None, Value | None]
# From coordinates to the variable, and the Jacobian of that map.
Chart = Callable[[Sequence[Value], Environment], tuple[Value, Value]]


@dataclass(frozen=True)
class Region:
    sides: list[Side]
    chart: Chart


def region(node: Integral, env: Environment) -> Region:
    symbol = varied(node.target).symbol
    kind = (symbol.domain or Domain(Kind.REAL)).kind
    name = "between_limits" if node.limits else type_of(kind).region
    found: Region | None = resolve(f"{__name__}:{name}")(node, env) if name else None
    if found is None:
        raise Unevaluable(
            f"cannot integrate over this part of {symbol}, whose type is {kind}\n"
            "Use a sum for a discrete symbol, and limits or the whole array for any other."
        )
    return found


def _box(side: Side, node: Integral, env: Environment, sign: Value = 1) -> Region:
    """Each entry has the same range."""
    rows, columns = env.lengths(node.target.shape)
    entries = [[(i, j)] for i in range(rows) for j in range(columns)]
    return Region([side] * len(entries), partial(_filled, entries, sign ** len(entries)))


def between_limits(node: Integral, env: Environment) -> Region:
    side, sign = _ordered(*(evaluate(limit, env) for limit in node.outside))
    return _box(side, node, env, sign)


def whole_line(node: Integral, env: Environment) -> Region:
    return _box((None, None), node, env)


def half_line(node: Integral, env: Environment) -> Region:
    return _box((env.lift(np.full((1, 1), 0)), None), node, env)


def symmetric_matrices(node: Integral, env: Environment) -> Region | None:
    if isinstance(node.target, Entry):
        return None
    side = env.length(node.target.shape.rows)
    triangle = [[(i, j), (j, i)] for i in range(side) for j in range(i + 1)]
    return Region([(None, None)] * len(triangle), partial(_filled, triangle, 1))


def definite_matrices(node: Integral, env: Environment) -> Region | None:
    if isinstance(node.target, Entry):
        return None
    if (side := env.length(node.target.shape.rows)) == 1:
        return half_line(node, env)
    return Region([(None, None)] * (side * (side + 1) // 2), partial(_cholesky, side))


def simplex(node: Integral, env: Environment) -> Region | None:
    if node.target.shape.is_scalar:
        zero, one = (env.lift(np.full((1, 1), value)) for value in (0, 1))
        return _box((zero, one), node, env)
    rows, columns = env.lengths(node.target.shape)
    is_whole_or_row = not isinstance(node.target, Entry) or node.target.column is None
    if columns == 1 and is_whole_or_row:
        return Region([(None, None)] * (rows - 1), _broken_stick)
    return None


def _ordered(low: Value, high: Value) -> tuple[Side, Value]:
    """The limits in order, and the sign that this costs."""
    backwards = floats(high) < floats(low)
    if backwards.any():
        low, high = where(backwards, high, low), where(backwards, low, high)
    start, end = floats(low), floats(high)
    side = (None if (start == -np.inf).all() else low, None if (end == np.inf).all() else high)
    return side, np.where(backwards, -1.0, 1.0)


def _placed(
    places: list[list[tuple[int, int]]], values: Sequence[Value], env: Environment
) -> Value:
    rows, columns = (1 + max(each) for each in zip(*sum(places, []), strict=True))
    if rows * columns == 1:
        return values[0]
    array = env.lift(np.zeros((rows, columns)))
    for spots, value in zip(places, values, strict=True):
        mask = np.zeros((rows, columns), dtype=bool)
        mask[tuple(zip(*spots, strict=True))] = True
        array = where(mask, value, array)
    return linear(nodes_innermost, array)


def _filled(
    places: list[list[tuple[int, int]]], sign: Value, values: Sequence[Value], env: Environment
) -> tuple[Value, Value]:
    return _placed(places, values, env), env.lift(np.asarray(sign))


def _broken_stick(logits: Sequence[Value], env: Environment) -> tuple[Value, Value]:
    """Unlike one minus the rest, this keeps the digits of a tiny last entry."""
    shares, rest = [], env.lift(np.ones((1, 1)))
    for logit in logits:
        shares.append(rest / (1 + exp(-logit)))
        rest = rest / (1 + exp(logit))
    shares.append(rest)
    return _placed([[(i, 0)] for i in range(len(shares))], shares, env), reduce(mul, shares)


def _cholesky(side: int, values: Sequence[Value], env: Environment) -> tuple[Value, Value]:
    """L Lᵀ, from the logarithms of the diagonal of L and its other entries."""
    places = [[(i, j)] for i in range(side) for j in range(i + 1)]
    on_diagonal = [(i == j, i, value) for [(i, j)], value in zip(places, values, strict=True)]
    factor = _placed(places, [exp(value) if on else value for on, _, value in on_diagonal], env)
    growth = reduce(add, ((side - i + 1) * value for on, i, value in on_diagonal if on))
    return matmul(factor, transpose(factor)), 2**side * exp(growth)


def unfolded(side: Side, u: Value) -> tuple[Value, Value]:
    """A coordinate as a function of one that runs over the whole line, and its slope."""
    low, high = side
    if low is None and high is None:
        return u, np.ones((1, 1))
    growth = exp(u)
    if low is None or high is None:
        return (high - growth if low is None else low + growth), growth
    share = 1 / (1 + 1 / growth)
    return low + (high - low) * share, (high - low) * share / (1 + growth)
