"""The functions of the catalogue on balls, floats and duals, and the code that records name."""

import math
import operator
from collections.abc import Callable, Hashable
from functools import partial, reduce
from types import SimpleNamespace
from typing import Any

import numpy as np
from flint import arb, ctx

from stepcheck.catalogue import resolve
from stepcheck.catalogue.functions import FUNCTIONS, Function
from stepcheck.evaluate import numbers
from stepcheck.evaluate.duals import Dual, Value, bilinear, linear, plain, split, top_tag, where
from stepcheck.evaluate.joints import notice_joint
from stepcheck.evaluate.numbers import Array, each, is_exact, lift, sign_of_difference

Operation = Callable[..., Value]
# Up to this many floats, balls stand in for SciPy, which is slow to import.
FEW_FLOATS = 64
KEPT_POLYGAMMAS = 20_000


def _operation(function: Function) -> Operation:
    if function.code:  # which may be in this module, and so is not there yet
        reference = f".evaluate.{function.code}"
        return lambda *operands: resolve(reference)(*operands)
    if function.formula:
        return partial(function.formula, _ALL)
    assert function.ball
    balls = each(function.ball, len(function.slopes))
    floats = _on_floats(function.floats, balls)

    def apply(*operands: Value) -> Value:
        if not (tag := top_tag(*operands)):
            return balls(*operands) if is_exact(operands[0]) else floats(*operands)
        primals, tangents = zip(*(split(operand, tag) for operand in operands), strict=True)
        value = apply(*primals)
        terms = (
            bilinear(numbers.times, slope(_ALL, *primals, value), tangent)
            for slope, tangent in zip(function.slopes, tangents, strict=True)
            if tangent is not None
        )
        return Dual(tag, value, reduce(operator.add, terms))

    return apply


def direct(name: str) -> Operation:
    """The same as `OPERATIONS[name]`, with no step in between."""
    code = FUNCTIONS[name].code
    operation: Operation = resolve(f".evaluate.{code}") if code else OPERATIONS[name]
    return operation


def _on_floats(reference: str, balls: Operation) -> Operation:
    if reference.startswith("math:"):
        return np.vectorize(resolve(reference), "d")
    if reference.startswith("numpy:"):
        ufunc: Operation = resolve(reference)
        return ufunc

    def special(*operands: Array) -> Any:
        if np.broadcast(*operands).size > FEW_FLOATS:
            return resolve(reference)(*operands)
        with ctx.workprec(80):
            return lift(balls(*(lift(x, exact=True) for x in operands)), exact=False)

    return special


def pi_like(value: Value) -> Array:
    exact = is_exact(plain(value))
    return numbers.pi(exact, ctx.prec if exact else numbers.FLOAT_BITS)


# What the catalogue's formulas call `f`.
_ALL = SimpleNamespace(pi_like=pi_like)
OPERATIONS = {name: _operation(function) for name, function in FUNCTIONS.items()}
vars(_ALL).update(OPERATIONS)
exp, log, sqrt = OPERATIONS["exp"], OPERATIONS["log"], OPERATIONS["sqrt"]
sinh, cosh = OPERATIONS["sinh"], OPERATIONS["cosh"]


def breaks(name: str, operands: list[Value]) -> list[tuple[str, Value]]:
    """The quantities at whose zeros a function has a kink or a jump."""
    function = FUNCTIONS[name]
    kinds = (("kink", function.kinks), ("jump", function.jumps))
    return [(kind, zero) for kind, zeros in kinds if zeros for zero in zeros(_ALL, *operands)]


_known_polygammas: dict[Hashable, arb] = {}


def _polygamma_of_ball(order: arb, x: arb) -> arb:
    """It costs hundreds of products, and most points of a search repeat their operand."""
    count = int(float(order))
    if (key := (count, ctx.prec, numbers.digits(x))) not in _known_polygammas:
        if len(_known_polygammas) == KEPT_POLYGAMMAS:
            _known_polygammas.clear()
        factor = math.factorial(count) * (1 if count % 2 else -1)
        _known_polygammas[key] = arb(count + 1).zeta(x) * factor if count else x.digamma()
    return _known_polygammas[key]


_polygamma: Operation = _operation(
    Function(
        ball=_polygamma_of_ball,
        floats="scipy.special:polygamma",
        slopes=(
            lambda f, order, x, y: y * np.nan,
            lambda f, order, x, y: _polygamma(order + 1, x),
        ),
    )
)


def polygamma(order: int) -> Operation:
    return lambda x: _polygamma(lift(np.full((1, 1), order), is_exact(plain(x))), x)


digamma = polygamma(0)


def sign(x: Value) -> Array:
    return lift(sign_of_difference(plain(x), np.zeros((1, 1))), is_exact(plain(x)))


def floor(x: Value) -> Array:
    return numbers.floor(plain(x))


def ceiling(x: Value) -> Array:
    return -floor(-x)


def fractional_power(base: Value, numerator: Value, denominator: Value) -> Value:
    """A negative number has odd roots."""
    top, bottom, x = (lift(plain(each), exact=False) for each in (numerator, denominator, base))
    flipped = np.signbit(x) & (top % 1 == 0) & (bottom % 2 == 1)
    size = power(where(flipped, -base, base), numerator / denominator)
    return where(flipped & (top % 2 == 1), -size, size)


def power(base: Value, exponent: Value) -> Value:
    tag = top_tag(base, exponent)
    if not tag:
        return numbers.power(base, exponent)
    (x, dx), (y, dy) = split(base, tag), split(exponent, tag)
    result = power(x, y)
    by_base = 0 if dx is None else bilinear(numbers.times, y, power(x, y - 1)) * dx
    by_exponent = 0 if dy is None else bilinear(numbers.times, result, log(x)) * dy
    return Dual(tag, result, by_base + by_exponent)


def _extreme(side: int, *values: Value) -> Value:
    def better(a: Value, b: Value) -> Value:
        if is_exact(plain(a)) and not top_tag(a, b):
            return each(numbers.larger, 2)(a * side, b * side) * side
        notice_joint("kink", a - b)
        order = sign_of_difference(plain(a), plain(b))
        return where(np.isnan(order), a + b, where(order == side, a, b))

    return reduce(better, values)


maximum, minimum = partial(_extreme, 1), partial(_extreme, -1)


def multiply(left: Value, right: Value) -> Value:
    is_ball = plain(left).dtype.kind == "O"
    return left * right if is_ball else bilinear(numbers.times, left, right)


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


MAX_MATRIX_POWER = 2**20


def matrix_power(matrix: Value, exponent: Value) -> Value:
    counts = lift(plain(exponent), exact=False)
    result = identity_like(matrix) * lift(np.full((1, 1), np.nan), is_exact(plain(matrix)))
    for count in np.unique(counts[(counts % 1 == 0) & (abs(counts) <= MAX_MATRIX_POWER)]):
        whole_power = _by_squaring(inverse(matrix) if count < 0 else matrix, int(abs(count)))
        result = where(counts == count, whole_power, result)
    return result


def _by_squaring(matrix: Value, count: int) -> Value:
    if count < 2:
        return matrix if count else identity_like(matrix)
    half = _by_squaring(matrix, count // 2)
    return half @ half @ matrix if count % 2 else half @ half


def diagonal(vector: Value) -> Value:
    return vector * identity_like(vector)


def squared_norm(array: Value) -> Value:
    return linear(lambda squares: squares.sum((-2, -1), keepdims=True), array * array)


def log_normal(residual: Value, covariance: Value) -> Value:
    distance = matmul(transpose(residual), matmul(inverse(covariance), residual))
    dimension = plain(residual).shape[-2]
    return (distance + log(determinant(covariance)) + dimension * log(2 * pi_like(residual))) / -2


def delta(left: Value, right: Value) -> Value:
    return lift(sign_of_difference(plain(left), plain(right)) == 0, is_exact(plain(left)))
