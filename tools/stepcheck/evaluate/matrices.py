"""The rarer functions of arrays, on balls, floats and duals."""

from functools import partial
from itertools import combinations
from operator import itemgetter

import numpy as np
from flint import arb, arb_mat, ctx

from stepcheck.evaluate.duals import Dual, Value, bilinear, jointly_linear, linear, plain
from stepcheck.evaluate.environment import Unevaluable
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
# In floats, an asymmetry or a negative eigenvalue of this relative size is put down to rounding.
ROUNDING = 1e-12


def kronecker(left: Value, right: Value) -> Value:
    def product(a: Array, b: Array) -> Array:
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
    entries = plain(vector)
    length = entries.shape[-2]
    # An entry is not compared with itself, which in balls would count as a doubtful tie.
    i, j = np.triu_indices(length, 1)
    order = np.zeros((*entries.shape[:-1], length))
    if length > 1:
        order[..., i, j] = sign_of_difference(entries[..., i, :], entries[..., j, :])[..., 0]
    is_extreme = (order - transpose(order) != -side).all(axis=-1, keepdims=True)
    places = is_extreme.argmax(axis=-2, keepdims=True) + 1.0
    known = is_finite(entries).all(axis=-2, keepdims=True)
    return lift(np.where(known, places, np.nan), is_exact(entries))


argmax, argmin = partial(_first_extreme, 1), partial(_first_extreme, -1)


def root(matrix: Value) -> Value:
    """The semidefinite square root, which only a symmetric semidefinite matrix has."""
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
        for i, j in pairs:
            gap = (rest[j, j] - rest[i, i]).mid()
            angle = (arb.pi() / 4 if gap == 0 else (2 * rest[i, j] / gap).atan() / 2).mid()
            turn = arb_mat(identity)
            turn[i, i] = turn[j, j] = angle.cos()
            turn[i, j], turn[j, i] = angle.sin(), -angle.sin()
            rest, vectors = (turn.transpose() * rest * turn).mid(), (vectors * turn).mid()
    return vectors
