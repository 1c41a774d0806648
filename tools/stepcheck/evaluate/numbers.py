"""Arrays of the two number types: `flint.arb` balls, which decide, and floats, which search."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import lru_cache, reduce
from importlib import import_module
from itertools import chain
from math import isnan, prod
from operator import add
from typing import Any

import numpy as np
from flint import arb, arb_mat, ctx, fmpq
from numpy.typing import NDArray

from stepcheck.evaluate.doubts import record_ties

# Batch axes first, innermost binder leftmost, then the points, then rows and columns.
Array = NDArray[Any]

NAN = arb("nan")
# Enough for a ball to round to the nearest float.
FLOAT_BITS = 106
MAX_SQUARED_EXPONENT = 2**20
# What FLINT takes for a call, for each entry that goes in or out, and for a product of two balls,
# as multiples of NumPy's time for such a product.
FLINT_CALL, FLINT_ENTRY, FLINT_PRODUCT = 15, 0.7, 0.25
FEW_PAIRS = 600
# For many small matrices of floats, whole-array products beat NumPy's loop over them.
SMALL_SIDE, MANY_FLOATS = 3, 4096
# Beyond so many cells, whole numbers up to this size are looked up as balls, and not made anew.
FEW_CELLS, SMALL_WHOLE = 12, 64
_COFACTOR_SIGNS = np.array([[1, -1], [-1, 1]])


def each(function: Callable[..., Any], arity: int = 1) -> Callable[..., Array]:
    mapped: Callable[..., Array] = np.frompyfunc(function, arity, 1)
    return mapped


def is_exact(array: Array) -> bool:
    return array.dtype.kind == "O"


_balls, _widened, _finite = each(arb), each(arb, 2), each(arb.is_finite)
_FLOAT = np.dtype(float)
_SMALL_WHOLES = _balls(np.arange(-SMALL_WHOLE, SMALL_WHOLE + 1))


def lift(array: Array, exact: bool) -> Array:
    """Whole numbers, floats or balls, as balls or as floats."""
    if not exact:
        return array if array.dtype is _FLOAT else array.astype(float)
    if array.dtype.kind == "O":
        return array
    if array.size > FEW_CELLS and array.dtype.kind in "ib":
        places = array + SMALL_WHOLE
        if places.min() >= 0 and places.max() <= 2 * SMALL_WHOLE:
            return _SMALL_WHOLES.take(places)
    return _balls(array + 0)


@lru_cache(maxsize=1024)
def rational(numerator: int, denominator: int, exact: bool, bits: int) -> Array:
    if not exact and abs(numerator) < 2**53 > denominator:
        array = np.array([[numerator / denominator]])
    else:
        with ctx.workprec(bits):
            array = lift(np.full((1, 1), arb(fmpq(numerator, denominator)), dtype=object), exact)
    array.flags.writeable = False
    return array


@lru_cache(maxsize=16)
def pi(exact: bool, bits: int) -> Array:
    with ctx.workprec(bits):
        return lift(np.full((1, 1), arb.pi(), dtype=object), exact)


def with_radius(middle: Array, radius: Array) -> Array:
    return _widened(middle, radius)


def digits(ball: arb) -> Hashable:
    """A key for a ball, which cannot be hashed itself."""
    return (ball.mid().man_exp(), ball.rad().man_exp()) if ball.is_finite() else repr(ball)


def is_finite(array: Array) -> Array:
    return _finite(array).astype(bool) if is_exact(array) else np.isfinite(array)


def _sign(ball: arb) -> float:
    if not ball.is_finite():
        return np.nan
    return 1 if ball > 0 else -1 if ball < 0 else 0


def _tie_radius(ball: arb) -> float:
    is_guess = ball.is_finite() and ball.contains(0) and not ball.is_zero()
    return float(ball.rad()) if is_guess else -1


def sign_of_difference(left: Array, right: Array) -> Array:
    """1, -1 or NaN, and 0 where the number type cannot tell the two apart. That is a doubt."""
    difference = left - right
    if is_exact(difference):
        signs: Array = each(_sign)(difference).astype(float)
        if not signs.all():
            record_ties(each(_tie_radius)(difference).astype(float))
        return signs
    distinct = ~(abs(difference) <= 1e-13 * np.minimum(abs(left), abs(right)))
    return np.asarray(np.sign(difference) * distinct)


def larger(left: arb, right: arb) -> arb:
    """Of balls that overlap, one that covers both."""
    if not (left.is_finite() and right.is_finite()):
        return left + right
    return left if left >= right else right if right >= left else left.union(right)


def floor(array: Array) -> Array:
    """A ball that straddles a whole number is taken to be it."""
    if not is_exact(array):
        return np.asarray(np.floor(array))
    nearest = each(lambda ball: (ball.mid() + 0.5).mid().floor())(array)
    return np.where(sign_of_difference(array, nearest) < 0, nearest - 1, nearest + 0 * array)


def _power(base: arb, exponent: arb) -> arb:
    # arb gives NaN for any power of a ball that contains zero, so whole powers are multiplied out.
    if not base.is_finite():
        return NAN
    if not base.contains(0):
        return base**exponent
    if exponent.is_integer() and 0 <= exponent <= MAX_SQUARED_EXPONENT:
        result, count = arb(1), int(float(exponent))
        while count:
            result, base, count = result * base if count % 2 else result, base * base, count // 2
        return result
    if exponent > 0:
        return base if base.is_zero() else arb(0, (base.abs_upper() ** exponent).abs_upper())
    return NAN


def power(base: Array, exponent: Array) -> Array:
    if exponent.shape == (1, 1) and exponent.item() == 2:
        return np.asarray(base * base)
    return each(_power, 2)(base, exponent) if is_exact(base) else base**exponent


def square_root(ball: arb) -> arb:
    """A sum of squares that is zero may round to a ball that dips below zero."""
    return (ball.nonnegative_part() if ball.is_finite() and ball.contains(0) else ball).sqrt()


def log_gamma(x: Array) -> Array:
    """For floats. SciPy gives ln |Γ|, which has a value where ln Γ has none."""
    special = import_module("scipy.special")
    return np.where(special.gammasgn(x) < 0, np.nan, special.gammaln(x))


def times(left: Array, right: Array) -> Array:
    """A product in which an exact zero wins, as in 0 ln 0 or in a density that has underflowed."""
    product: Array = left * right
    if product.dtype.kind == "f":
        flat = product.ravel("K")
        if not isnan(flat.dot(flat)):  # the quickest way to see that none is NaN
            return product
        return np.where(np.isnan(product) & ((left == 0) | (right == 0)), 0.0, product)
    if not is_exact(product) or all(map(arb.is_finite, product.flat)):
        return product
    return np.where(~is_finite(product) & ((left == 0) | (right == 0)), np.array(arb(0)), product)


def concatenated(axis: int, *arrays: Array) -> Array:
    batch = np.broadcast_shapes(*(array.shape[:-2] for array in arrays))
    return np.concatenate([np.broadcast_to(a, batch + a.shape[-2:]) for a in arrays], axis=axis)


def trimmed(array: Array) -> Array:
    """Without the unit axes of the depth where it was computed, so that it fits at any other."""
    while array.ndim > 2 and len(array) == 1:
        array = array[0]
    return array


def nodes_innermost(array: Array) -> Array:
    """The same array, laid out so that NumPy's inner loops run along its long first axes."""
    return np.asfortranarray(array)


def matmul(left: Array, right: Array) -> Array:
    if is_exact(left):
        return _product_of_balls(left, right)
    if left.shape[-1] > SMALL_SIDE or max(left.size, right.size) < MANY_FLOATS:
        return np.asarray(left @ right)
    terms = (left[..., k, None] * right[..., None, k, :] for k in range(left.shape[-1]))
    return reduce(add, terms)


def _product_of_balls(left: Array, right: Array) -> Array:
    """Along a batch axis that only one side has, its matrices join into one for FLINT."""
    (rows, inner), columns = left.shape[-2:], right.shape[-1]
    if inner < 3 or left.size * right.size < FEW_PAIRS:
        return np.asarray(left @ right)
    ndim = max(left.ndim, right.ndim)
    left, right = (each.reshape((1,) * (ndim - each.ndim) + each.shape) for each in (left, right))
    batch = list(map(max, left.shape[:-2], right.shape[:-2]))
    of_left = [axis for axis, length in enumerate(batch) if right.shape[axis] < length]
    of_right = [axis for axis, length in enumerate(batch) if left.shape[axis] < length]
    height = rows * prod([batch[axis] for axis in of_left])
    width = columns * prod([batch[axis] for axis in of_right])
    products, entries = height * inner * width, (height + width) * inner + 2 * height * width
    if FLINT_CALL + FLINT_ENTRY * entries + FLINT_PRODUCT * products > products:
        return np.asarray(left @ right)
    both = [axis for axis in range(ndim - 2) if axis not in of_left + of_right]
    lefts = left.transpose(*both, *of_left, *of_right, -2, -1).reshape(-1, height * inner)
    rights = right.transpose(*both, *of_left, -2, *of_right, -1).reshape(-1, inner * width)
    results = (
        (arb_mat(height, inner, a) * arb_mat(inner, width, b)).entries()
        for a, b in zip(lefts.tolist(), rights.tolist(), strict=True)
    )
    order, lengths = [*both, *of_left, ndim - 2, *of_right, ndim - 1], [*batch, rows, columns]
    joined = np.fromiter(chain.from_iterable(results), object).reshape([lengths[a] for a in order])
    return joined.transpose(np.argsort(order))


def _invert(matrix: arb_mat) -> list[arb]:
    entries: list[arb] = matrix.inv(nonstop=True).entries()
    return entries


def _per_matrix(function: Callable[[arb_mat], list[arb]], matrices: Array, side: int) -> Array:
    length = matrices.shape[-1]
    flat = matrices.reshape(-1, length * length).tolist()
    entries = chain.from_iterable(function(arb_mat(length, length, matrix)) for matrix in flat)
    return np.fromiter(entries, object).reshape(*matrices.shape[:-2], side, side)


def determinant(matrices: Array) -> Array:
    if matrices.shape[-1] == 1:
        return matrices
    if is_exact(matrices):
        return _per_matrix(lambda matrix: [matrix.det()], matrices, 1)
    if matrices.shape[-1] == 2:
        first, second = matrices[..., :1, :], matrices[..., 1:, :]
        return np.asarray(first[..., :1] * second[..., 1:] - first[..., 1:] * second[..., :1])
    return np.asarray(np.linalg.det(matrices))[..., None, None]


def inverse(matrices: Array) -> Array:
    side = matrices.shape[-1]
    if side == 1:
        return 1 / matrices
    if is_exact(matrices):
        return _per_matrix(_invert, matrices, side)
    if side > 2 and np.isfinite(matrices).all():
        with suppress(np.linalg.LinAlgError):  # one of them is singular
            return np.asarray(np.linalg.inv(matrices))
    volume = determinant(matrices)
    regular = np.isfinite(volume) & (volume != 0)
    if side == 2:
        adjugate = matrices[..., ::-1, ::-1].swapaxes(-1, -2) * _COFACTOR_SIGNS
        return np.asarray(adjugate / np.where(regular, volume, np.nan))
    return np.where(regular, np.linalg.inv(np.where(regular, matrices, np.eye(side))), np.nan)
