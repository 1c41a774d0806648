"""Dimensions as polynomials in the declared sizes, and the shapes made of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from math import prod
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from stepcheck.ir.nodes import Symbol

Monomial = tuple["Symbol", ...]


class Dim:
    """A length such as `D + 1`. One made with no terms is open until its place settles it."""

    def __init__(self, terms: Iterable[tuple[Monomial, int]] | None = None) -> None:
        self._same_as: Dim | None = None
        self._terms: dict[Monomial, int] | None = None
        if terms is not None:
            total: dict[Monomial, int] = {}
            for sizes, count in terms:
                ordered = tuple(sorted(sizes, key=lambda size: size.name))
                total[ordered] = total.get(ordered, 0) + count
            self._terms = {sizes: count for sizes, count in total.items() if count}

    @staticmethod
    def of(length: int | Symbol) -> Dim:
        return Dim([((), length)] if isinstance(length, int) else [((length,), 1)])

    @property
    def _root(self) -> Dim:
        return self._same_as._root if self._same_as else self

    @property
    def is_open(self) -> bool:
        return self._root._terms is None

    @property
    def terms(self) -> dict[Monomial, int]:
        return self._root._terms or {}

    @property
    def sizes(self) -> frozenset[Symbol]:
        return frozenset(size for sizes in self.terms for size in sizes)

    @property
    def constant(self) -> int | None:
        return None if self.is_open or self.sizes else self.terms.get((), 0)

    def unify(self, other: Dim) -> bool:
        """Settle an open dimension by the other one, and say whether the two agree."""
        for unsettled, model in ((self._root, other._root), (other._root, self._root)):
            if unsettled.is_open and unsettled is not model:
                unsettled._same_as = model
                break
        return self == other

    def value(self, size_of: Callable[[Symbol], int]) -> int:
        total = 0
        for sizes, count in (self._terms or self.terms).items():
            for size in sizes:
                count *= size_of(size)
            total += count
        return total

    def replacing(self, lengths: dict[Symbol, Dim]) -> Dim:
        total = Dim.of(0)
        for sizes, count in self.terms.items():
            total += prod((lengths.get(size, Dim.of(size)) for size in sizes), start=Dim.of(count))
        return total

    def __add__(self, other: Dim) -> Dim:
        return Dim([*self.terms.items(), *other.terms.items()])

    def __sub__(self, other: Dim) -> Dim:
        return self + other * Dim.of(-1)

    def __mul__(self, other: Dim) -> Dim:
        return Dim((a + b, m * n) for a, m in self.terms.items() for b, n in other.terms.items())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Dim):
            return NotImplemented
        if self is other:
            return True
        a, b = self._root, other._root
        return a is b or (a._terms is not None and a._terms == b._terms)

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __repr__(self) -> str:
        if self.is_open:
            return "?"
        terms = (
            " ".join([str(count)] * (count != 1 or not sizes) + [size.name for size in sizes])
            for sizes, count in sorted(self.terms.items(), key=lambda term: -len(term[0]))
        )
        return " + ".join(terms).replace("+ -", "- ") or "0"


ONE = Dim.of(1)


class Shape(NamedTuple):
    rows: Dim
    columns: Dim

    @property
    def is_scalar(self) -> bool:
        return self == SCALAR

    @property
    def is_column(self) -> bool:
        return self.columns == ONE and self.rows != ONE

    @property
    def is_row(self) -> bool:
        return self.rows == ONE and self.columns != ONE

    @property
    def transposed(self) -> Shape:
        return Shape(self.columns, self.rows)

    def unify(self, other: Shape) -> bool:
        return self is other or (self.rows.unify(other.rows) and self.columns.unify(other.columns))

    def __str__(self) -> str:
        if self.is_scalar:
            return "a scalar"
        if self.is_column:
            return f"a vector of length {self.rows}"
        rows, columns = (f"({dim})" if len(dim.terms) > 1 else f"{dim}" for dim in self)
        return f"a {rows}×{columns} matrix"


SCALAR = Shape(ONE, ONE)
