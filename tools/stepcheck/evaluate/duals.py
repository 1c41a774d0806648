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


@dataclass(eq=False, slots=True)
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
        if type(other) is not Dual or other.tag < self.tag:
            return Dual(self.tag, self.primal + other, self.tangent)
        if other.tag > self.tag:
            return other + self
        return Dual(self.tag, self.primal + other.primal, self.tangent + other.tangent)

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
    tag = 0
    for value in values:
        if type(value) is Dual and value.tag > tag:
            tag = value.tag
    return tag


def split(value: Value, tag: int) -> tuple[Value, Value | None]:
    """The primal and the tangent, which is None where the value does not move."""
    if isinstance(value, Dual) and value.tag == tag:
        return value.primal, value.tangent
    return value, None


def plain(value: Value) -> Array:
    while type(value) is Dual:
        value = value.primal
    return value  # type: ignore[no-any-return]


def all_cells(value: Value) -> int:
    if type(value) is Dual:
        return all_cells(value.primal) + all_cells(value.tangent)
    cells: int = value.size
    return cells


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
    first = left.tag if type(left) is Dual else 0
    second = right.tag if type(right) is Dual else 0
    if first > second:
        tangent = bilinear(function, left.tangent, right)
        return Dual(first, bilinear(function, left.primal, right), tangent)
    if second > first:
        tangent = bilinear(function, left, right.tangent)
        return Dual(second, bilinear(function, left, right.primal), tangent)
    if not first:
        return function(left, right)
    a, b = left.primal, right.primal
    tangent = bilinear(function, left.tangent, b) + bilinear(function, a, right.tangent)
    return Dual(first, bilinear(function, a, b), tangent)


def where(mask: Array, chosen: Value, otherwise: Value) -> Value:
    def choose(a: Array, b: Array) -> Array:
        return np.where(mask, a, b)

    return jointly_linear(choose, (chosen, otherwise))
