"""Forward differentiation. Duals nest, so that a derivative can be differentiated again."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, TypeAlias

import numpy as np

from stepcheck.evaluate.numbers import Array, is_exact, lift

# An array or a `Dual`; both have the arithmetic operators.
Value: TypeAlias = Any

fresh_tag = count(1).__next__


@dataclass(frozen=True, eq=False)
class Dual:
    """`primal + ε tangent` for the ε called `tag`. Both parts hold only smaller tags."""

    tag: int
    primal: Value
    tangent: Value

    __array_ufunc__ = None  # makes NumPy defer to the reflected operators below

    @property
    def size(self) -> int:
        return plain(self).size

    def __neg__(self) -> Value:
        return linear(operator.neg, self)

    def __add__(self, other: Value) -> Value:
        tag = top_tag(self, other)
        (a, da), (b, db) = split(self, tag), split(other, tag)
        return Dual(tag, a + b, _plus(da, db))

    __radd__ = __add__

    def __sub__(self, other: Value) -> Value:
        return self + -other

    def __rsub__(self, other: Value) -> Value:
        return -self + other

    def __mul__(self, other: Value) -> Value:
        return bilinear(operator.mul, self, other)

    __rmul__ = __mul__

    def __matmul__(self, other: Value) -> Value:
        return bilinear(operator.matmul, self, other)

    def __rmatmul__(self, other: Value) -> Value:
        return bilinear(operator.matmul, other, self)

    def __truediv__(self, other: Value) -> Value:
        return _quotient(self, other)

    def __rtruediv__(self, other: Value) -> Value:
        return _quotient(other, self)


def top_tag(*values: Value) -> int:
    return max([0] + [value.tag for value in values if isinstance(value, Dual)])


def split(value: Value, tag: int) -> tuple[Value, Value | None]:
    """The primal and the tangent, which is None where the value does not move."""
    if isinstance(value, Dual) and value.tag == tag:
        return value.primal, value.tangent
    return value, None


def plain(value: Value) -> Array:
    return plain(value.primal) if isinstance(value, Dual) else value


def parts(value: Value) -> list[Array]:
    """The arrays inside a value, the plain one first."""
    return parts(value.primal) + parts(value.tangent) if isinstance(value, Dual) else [value]


def zeros_like(value: Value) -> Array:
    model = plain(value)
    return lift(np.zeros(model.shape[-2:], dtype=int), is_exact(model))


def _plus(left: Value | None, right: Value | None) -> Value:
    return right if left is None else left if right is None else left + right


def _quotient(numerator: Value, denominator: Value) -> Value:
    tag = top_tag(numerator, denominator)
    (a, da), (b, db) = split(numerator, tag), split(denominator, tag)
    quotient = a / b
    return Dual(tag, quotient, _plus(da, None if db is None else -quotient * db) / b)


def linear(function: Callable[[Array], Array], value: Value) -> Value:
    """Apply a linear map, such as a transpose or a sum over an axis."""
    if isinstance(value, Dual):
        return Dual(value.tag, linear(function, value.primal), linear(function, value.tangent))
    return function(value)


def jointly_linear(function: Callable[..., Array], values: Sequence[Value]) -> Value:
    """Apply a map that is linear in all its arguments together, such as a concatenation."""
    tag = top_tag(*values)
    if not tag:
        return function(*values)
    parts = [split(value, tag) for value in values]
    tangents = [zeros_like(primal) if tangent is None else tangent for primal, tangent in parts]
    primals = [primal for primal, _ in parts]
    return Dual(tag, jointly_linear(function, primals), jointly_linear(function, tangents))


def bilinear(function: Callable[[Array, Array], Array], left: Value, right: Value) -> Value:
    tag = top_tag(left, right)
    if not tag:
        return function(left, right)
    (a, da), (b, db) = split(left, tag), split(right, tag)
    from_left = None if da is None else bilinear(function, da, b)
    from_right = None if db is None else bilinear(function, a, db)
    return Dual(tag, bilinear(function, a, b), _plus(from_left, from_right))


def where(mask: Array, chosen: Value, otherwise: Value) -> Value:
    def choose(a: Array, b: Array) -> Array:
        return np.where(mask, a, b)

    return jointly_linear(choose, (chosen, otherwise))
