"""The rarer functions of arrays, on balls, floats and duals."""

from functools import partial
from itertools import combinations
from math import prod
from operator import itemgetter

import numpy as np
from flint import arb, arb_mat, ctx

from stepcheck.evaluate.duals import Dual, Value, bilinear, jointly_linear, linear, plain
from stepcheck.evaluate.environment import TooLarge, Unevaluable
from stepcheck.evaluate.numbers import (
    NAN,
    Array,
    concatenated,
    is_exact,
    is_finite,
    lift,
    sign_of_difference,
)
from stepcheck.evaluate.operations import identity_like, inverse, transpose

MAX_SWEEPS = 30
# These cost far more than the size of their operands suggests.
MAX_ROOT_SIDE, MAX_KRONECKER_ENTRIES = 8, 4096
# In floats, an asymmetry or a negative eigenvalue of this relative size is put down to rounding.
ROUNDING = 1e-12


def kronecker(left: Value, right: Value) -> Value:
    def product(a: Array, b: Array) -> Array:
        if prod(a.shape[-2:] + b.shape[-2:]) > MAX_KRONECKER_ENTRIES:
            raise TooLarge
        blocks: Array = a[..., :, None, :, None] * b[..., None, :, None, :]
        return blocks.reshape(*blocks.shape[:-4], a.shape[-2] * b.shape[-2], -1)

    return bilinear(product, left, right)


def vec(matrix: Value) -> Value:
    return linear(lambda array: array.reshape(*array.shape[:-2], -1, 1), transpose(matrix))


def entries_of(vector: Value) -> list[Value]:
    rows = (slice(row, row + 1) for row in range(plain(vector).shape[-2]))
    return [linear(itemgetter((..., row, slice(None))), vector) for row in rows]


def stacked(*arrays: Value) -> Value:
    return jointly_linear(partial(concatenated, -2), arrays)


def imaginary(_: Value) -> Value:
    raise Unevaluable(
        "a complex value can stand only in a printed equation\nUse its real and imaginary parts."
    )


def _first_extreme(side: int, vector: Value) -> Array:
    """The place, counted from 1, of the first entry that no other one passes on this side."""
    best = plain(vector)
    places = np.broadcast_to(np.arange(1.0, best.shape[-2] + 1)[:, None], best.shape)
    while (length := best.shape[-2]) > 1:
        # Neighbours meet in pairs, the earlier wins a tie, and an odd one out passes on.
        earlier, later, odd = (
            (..., rows, slice(None))
            for rows in (slice(0, length - 1, 2), slice(1, None, 2), slice(length // 2 * 2, None))
        )
        is_better = sign_of_difference(best[later], best[earlier]) == side
        best, places = (
            concatenated(-2, np.where(is_better, each[later], each[earlier]), each[odd])
            for each in (best, places)
        )
    known = is_finite(plain(vector)).all(axis=-2, keepdims=True)
    return lift(np.where(known, places, np.nan), is_exact(best))


argmax, argmin = partial(_first_extreme, 1), partial(_first_extreme, -1)


def root(matrix: Value) -> Value:
    """The semidefinite square root, which only a symmetric semidefinite matrix has."""
    if plain(matrix).shape[-1] > MAX_ROOT_SIDE:
        raise TooLarge
    if isinstance(matrix, Dual):
        # X² = A gives X dX + dX X = dA, which is linear in dX.
        x, identity = root(matrix.primal), identity_like(matrix)
        system = kronecker(identity, x) + kronecker(transpose(x), identity)
        side, change = len(identity), inverse(system) @ vec(matrix.tangent)
        slope = linear(lambda array: array.reshape(*array.shape[:-2], side, side), change)
        return Dual(matrix.tag, x, transpose(slope))
    if not is_exact(matrix):
        return _root_of_floats(matrix)
    each = matrix.reshape(-1, *matrix.shape[-2:]).tolist()
    return np.array([_root_of_balls(arb_mat(one)) for one in each], object).reshape(matrix.shape)


def _root_of_floats(matrices: Array) -> Array:
    slack = ROUNDING * abs(matrices).max(axis=(-2, -1), keepdims=True)
    valid = (abs(matrices - transpose(matrices)) <= slack).all(axis=(-2, -1), keepdims=True)
    values, vectors = np.linalg.eigh(np.where(valid, matrices, 0))
    valid = valid & (values[..., :1, None] >= -slack)
    roots = vectors * np.sqrt(values.clip(0))[..., None, :] @ transpose(vectors)
    return np.where(valid, roots, np.nan)


def _root_of_balls(matrix: arb_mat) -> list[list[arb]]:
    """An approximate root X, semidefinite by construction, with a bound from its residual r.

    With m the least eigenvalue of X, m² > r shows that the matrix is definite, and X errs by at
    most r / m. A matrix that cannot be told from a singular one counts as semidefinite, as a ball
    round zero does under a scalar root, and then X errs by at most √r.
    """
    side = matrix.nrows()
    undefined = [[NAN] * side] * side
    asymmetry = matrix - matrix.transpose()
    if not all(gap.is_finite() and gap.contains(0) for gap in asymmetry.entries()):
        return undefined
    vectors = _eigenvectors(matrix)
    diagonalised = vectors.transpose() * matrix * vectors
    roots = arb_mat(side, side)
    for i in range(side):
        if diagonalised[i, i] < 0:
            return undefined
        roots[i, i] = diagonalised[i, i].mid().nonnegative_part().sqrt().mid()
    x = vectors * roots * vectors.transpose()
    residual, least = _norm(matrix - x * x), 1 / _norm(x.inv(nonstop=True))
    radius = residual / least if least * least > residual else residual.sqrt()
    return [[entry + arb(0, radius.abs_upper()) for entry in row] for row in x.tolist()]


def _norm(matrix: arb_mat) -> arb:
    """An upper bound of the Frobenius norm."""
    squares: arb = sum((entry.abs_upper() ** 2 for entry in matrix.entries()), arb(0))
    return squares.sqrt().abs_upper()


def _eigenvectors(matrix: arb_mat) -> arb_mat:
    """Approximate ones, by Jacobi's rotations."""
    side, rest = matrix.nrows(), ((matrix + matrix.transpose()) / 2).mid()
    identity = np.eye(side, dtype=int).tolist()
    vectors, negligible = arb_mat(identity), _norm(rest) * arb(2) ** (side - ctx.prec)
    for _ in range(MAX_SWEEPS):
        pairs = [(i, j) for i, j in combinations(range(side), 2) if abs(rest[i, j]) > negligible]
        if not pairs:
            break
        # Pairs with the same remainder share no index, and so turn together.
        for remainder in sorted({(i + j) % side for i, j in pairs}):
            turn = arb_mat(identity)
            for i, j in (pair for pair in pairs if sum(pair) % side == remainder):
                gap = (rest[j, j] - rest[i, i]).mid()
                angle = (arb.pi() / 4 if gap == 0 else (2 * rest[i, j] / gap).atan() / 2).mid()
                sine, cosine = angle.sin_cos()
                turn[i, i], turn[i, j], turn[j, i], turn[j, j] = cosine, sine, -sine, cosine
            rest, vectors = (turn.transpose() * rest * turn).mid(), (vectors * turn).mid()
    return vectors
