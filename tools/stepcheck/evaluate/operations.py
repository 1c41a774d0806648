"""Every operation that an `Apply` can name, for balls and floats, with its derivative.

Scalar functions bear SymPy's names, so that proofs need no table of their own.
"""

import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from importlib import import_module
from typing import Any

import numpy as np
from flint import arb, ctx

from stepcheck.evaluate import numbers
from stepcheck.evaluate.duals import Dual, Value, bilinear, linear, plain, split, top_tag, where
from stepcheck.evaluate.numbers import Array, each, is_exact, lift, sign_of_difference

Operation = Callable[..., Value]


def _function(ball: Callable[[arb], Any], floats: Operation, slope: Operation) -> Operation:
    """`slope` is given the argument and the function's value."""
    balls = each(ball)

    def apply(x: Value) -> Value:
        if isinstance(x, Dual):
            y = apply(x.primal)
            return Dual(x.tag, y, bilinear(numbers.times, slope(x.primal, y), x.tangent))
        return balls(x) if is_exact(x) else floats(x)

    return apply


def _special(ball: Callable[[arb], Any], slope: Operation, name: str, *leading: int) -> Operation:
    """A function that NumPy lacks. Balls serve for a few floats, as SciPy is slow to import."""

    def floats(x: Array) -> Any:
        if x.size > 64:
            return getattr(import_module("scipy.special"), name)(*leading, x)
        with ctx.workprec(80):
            return lift(each(ball)(lift(x, exact=True)), exact=False)

    return _function(ball, floats, slope)


def pi_like(value: Value) -> Array:
    return lift(np.full((1, 1), arb.pi(), dtype=object), is_exact(plain(value)))


def polygamma(order: int) -> Operation:
    def ball(x: arb) -> arb:
        if order == 0:
            return x.digamma()
        return arb(order + 1).zeta(x) * math.factorial(order) * (1 if order % 2 else -1)

    return _special(ball, lambda x, _: polygamma(order + 1)(x), "polygamma", order)


def _bell(x: Value) -> Value:
    return 2 * exp(-x * x) / sqrt(pi_like(x))


def _sign(x: Value) -> Array:
    return lift(sign_of_difference(plain(x), np.zeros((1, 1))), is_exact(plain(x)))


exp: Operation = _function(arb.exp, np.exp, lambda _, y: y)
log: Operation = _function(arb.log, np.log, lambda x, _: 1 / x)
sqrt: Operation = _function(numbers.square_root, np.sqrt, lambda _, y: 1 / (2 * y))
sin: Operation = _function(arb.sin, np.sin, lambda x, _: cos(x))
cos: Operation = _function(arb.cos, np.cos, lambda x, _: -sin(x))
sinh: Operation = _function(arb.sinh, np.sinh, lambda x, _: cosh(x))
cosh: Operation = _function(arb.cosh, np.cosh, lambda x, _: sinh(x))
digamma = polygamma(0)
gamma = _special(arb.gamma, lambda x, y: y * digamma(x), "gamma")
loggamma = _special(arb.lgamma, lambda x, _: digamma(x), "gammaln")
rgamma = _special(arb.rgamma, lambda x, y: -y * digamma(x), "rgamma")


def power(base: Value, exponent: Value) -> Value:
    tag = top_tag(base, exponent)
    if not tag:
        return numbers.power(base, exponent)
    (x, dx), (y, dy) = split(base, tag), split(exponent, tag)
    result = power(x, y)
    by_base = 0 if dx is None else bilinear(numbers.times, y, power(x, y - 1)) * dx
    by_exponent = 0 if dy is None else bilinear(numbers.times, result, log(x)) * dy
    return Dual(tag, result, by_base + by_exponent)


def atan2(y: Value, x: Value) -> Value:
    tag = top_tag(y, x)
    if not tag:
        return each(arb.atan2, 2)(y, x) if is_exact(x) else np.arctan2(y, x)
    (b, db), (a, da) = split(y, tag), split(x, tag)
    turn = (0 if db is None else a * db) - (0 if da is None else b * da)
    return Dual(tag, atan2(b, a), turn / (a * a + b * b))


def _extreme(side: int, *values: Value) -> Value:
    def better(a: Value, b: Value) -> Value:
        order = sign_of_difference(plain(a), plain(b))
        return where(np.isnan(order), a + b, where(order == side, a, b))

    return reduce(better, values)


def multiply(left: Value, right: Value) -> Value:
    return left * right if is_exact(plain(left)) else bilinear(numbers.times, left, right)


def matmul(left: Value, right: Value) -> Value:
    return bilinear(numbers.matmul, left, right)


def transpose(matrix: Value) -> Value:
    return linear(lambda array: array.swapaxes(-1, -2), matrix)


def trace(matrix: Value) -> Value:
    return linear(lambda array: array.diagonal(0, -2, -1).sum(-1, keepdims=True)[..., None], matrix)


def inverse(matrix: Value) -> Value:
    if isinstance(matrix, Dual):
        result = inverse(matrix.primal)
        return Dual(matrix.tag, result, -(result @ matrix.tangent @ result))
    return numbers.inverse(matrix)


def determinant(matrix: Value) -> Value:
    if isinstance(matrix, Dual):
        result = determinant(matrix.primal)
        return Dual(matrix.tag, result, result * trace(inverse(matrix.primal) @ matrix.tangent))
    return numbers.determinant(matrix)


def identity_like(matrix: Value) -> Array:
    return lift(np.eye(plain(matrix).shape[-2], dtype=int), is_exact(plain(matrix)))


def matrix_power(matrix: Value, exponent: Value) -> Value:
    counts = lift(plain(exponent), exact=False)
    result = identity_like(matrix) * lift(np.full((1, 1), np.nan), is_exact(plain(matrix)))
    for count in np.unique(counts[(counts % 1 == 0) & (abs(counts) <= 64)]):
        factors = [inverse(matrix) if count < 0 else matrix] * int(abs(count))
        whole_power = reduce(operator.matmul, factors, identity_like(matrix))
        result = where(counts == count, whole_power, result)
    return result


def squared_norm(array: Value) -> Value:
    return linear(lambda squares: squares.sum((-2, -1), keepdims=True), array * array)


def log_normal(residual: Value, covariance: Value) -> Value:
    distance = linear(
        lambda terms: terms.sum(-2, keepdims=True), residual * matmul(inverse(covariance), residual)
    )
    dimension = plain(residual).shape[-2]
    return (distance + log(determinant(covariance)) + dimension * log(2 * pi_like(residual))) / -2


def delta(left: Value, right: Value) -> Value:
    return lift(sign_of_difference(plain(left), plain(right)) == 0, is_exact(plain(left)))


OPERATIONS: dict[str, Operation] = {
    "add": lambda *terms: reduce(operator.add, terms),
    "negate": operator.neg,
    "multiply": multiply,
    "divide": operator.truediv,
    "power": power,
    "exp": exp,
    "log": log,
    "sqrt": sqrt,
    "sin": sin,
    "cos": cos,
    "tan": _function(arb.tan, np.tan, lambda _, y: 1 + y * y),
    "cot": lambda x: cos(x) / sin(x),
    "sec": lambda x: 1 / cos(x),
    "csc": lambda x: 1 / sin(x),
    "sinh": sinh,
    "cosh": cosh,
    "tanh": _function(arb.tanh, np.tanh, lambda x, _: 1 / cosh(x) / cosh(x)),
    "coth": lambda x: cosh(x) / sinh(x),
    "sech": lambda x: 1 / cosh(x),
    "csch": lambda x: 1 / sinh(x),
    "asin": _function(arb.asin, np.arcsin, lambda x, _: 1 / sqrt(1 - x * x)),
    "acos": _function(arb.acos, np.arccos, lambda x, _: -1 / sqrt(1 - x * x)),
    "atan": _function(arb.atan, np.arctan, lambda x, _: 1 / (1 + x * x)),
    "asinh": _function(arb.asinh, np.arcsinh, lambda x, _: 1 / sqrt(x * x + 1)),
    "acosh": _function(arb.acosh, np.arccosh, lambda x, _: 1 / sqrt(x * x - 1)),
    "atanh": _function(arb.atanh, np.arctanh, lambda x, _: 1 / (1 - x * x)),
    "atan2": atan2,
    "erf": _function(arb.erf, np.vectorize(math.erf, "d"), lambda x, _: _bell(x)),
    "erfc": _function(arb.erfc, np.vectorize(math.erfc, "d"), lambda x, _: -_bell(x)),
    "gamma": gamma,
    "loggamma": loggamma,
    "factorial": lambda n: gamma(n + 1),
    "binomial": lambda n, k: gamma(n + 1) * rgamma(k + 1) * rgamma(n - k + 1),
    "Abs": _function(abs, np.abs, lambda x, _: _sign(x)),
    "sign": _sign,
    "floor": _function(arb.floor, np.floor, lambda x, _: 0 * x),
    "ceiling": _function(arb.ceil, np.ceil, lambda x, _: 0 * x),
    "Max": partial(_extreme, 1),
    "Min": partial(_extreme, -1),
    "KroneckerDelta": delta,
    "matmul": matmul,
    "transpose": transpose,
    "trace": trace,
    "inverse": inverse,
    "determinant": determinant,
    "matrix_power": matrix_power,
    "squared_norm": squared_norm,
    "diagonal": lambda vector: vector * identity_like(vector),
    "log_normal": log_normal,
}

# An identity that uses one of these may hold in one region and fail in another.
PIECEWISE = frozenset(
    {
        "Abs",
        "sign",
        "floor",
        "ceiling",
        "Max",
        "Min",
        "sqrt",
        "asin",
        "acos",
        "atan",
        "atan2",
        "acosh",
    }
)
