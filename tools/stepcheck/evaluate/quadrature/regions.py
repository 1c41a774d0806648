"""The ranges of the declared types, each as a box of scalar coordinates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add, mul

import numpy as np

from stepcheck.evaluate.duals import Value, linear, where
from stepcheck.evaluate.environment import Environment, Unevaluable
from stepcheck.evaluate.interpreter import evaluate
from stepcheck.evaluate.numbers import nodes_innermost
from stepcheck.evaluate.operations import exp, matmul, transpose
from stepcheck.evaluate.quadrature.knots import floats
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
    kind = (symbol.domain or Domain("real")).kind
    rows, columns = env.lengths(node.target.shape)
    whole, scalar = not isinstance(node.target, Entry), node.target.shape.is_scalar
    zero, one = (env.lift(np.full((1, 1), value)) for value in (0, 1))
    entries = [[(i, j)] for i in range(rows) for j in range(columns)]
    triangle = [[(i, j), (j, i)] for i in range(rows) for j in range(i + 1)]
    if node.limits or kind == "interval":
        side, sign = _ordered(*(evaluate(limit, env) for limit in node.outside))
        return Region([side] * len(entries), partial(_filled, entries, sign ** len(entries)))
    if kind == "real" or (kind == "symmetric" and whole):
        places = entries if kind == "real" else triangle
        return Region([(None, None)] * len(places), partial(_filled, places, 1))
    if kind == "positive" or (kind == "spd" and whole and rows == 1):
        return Region([(zero, None)] * len(entries), partial(_filled, entries, 1))
    if kind == "spd" and whole:
        return Region([(None, None)] * len(triangle), partial(_cholesky, rows))
    if kind == "simplex" and scalar:
        return Region([(zero, one)], partial(_filled, entries, 1))
    is_row = isinstance(node.target, Entry) and node.target.column is None
    if kind == "simplex" and columns == 1 and (whole or is_row):
        return Region([(None, None)] * (rows - 1), _broken_stick)
    raise Unevaluable(
        f"cannot integrate over this part of {symbol}, whose type is {kind}\n"
        "Use a sum for a discrete symbol, and limits or the whole array for any other."
    )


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
