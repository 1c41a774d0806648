"""Typed expressions: what a formula means, with every name resolved and every shape known."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import TypeGuard

from stepcheck.ir.kinds import Kind, LawName
from stepcheck.ir.shapes import ONE, SCALAR, Dim, Shape
from stepcheck.source import Span

WHOLE_KINDS = (Kind.SIZE, Kind.INDEX, Kind.INTEGER, Kind.BINARY)
DISCRETE_KINDS = (*WHOLE_KINDS, Kind.ONEHOT, Kind.PARTITION)


@dataclass(frozen=True)
class Domain:
    """The values that a declared symbol takes. For a plain array, those of its entries."""

    # A simplex or onehot matrix is one in each row.
    kind: Kind
    low: Expr | None = None
    high: Expr | None = None
    nonempty: bool = False
    # What its own `where` says of the symbol. That names the symbol, and so is read later.
    where: Callable[[], tuple[Relation, ...]] = field(default=tuple, compare=False, kw_only=True)

    @property
    def is_discrete(self) -> bool:
        return self.kind in DISCRETE_KINDS


@dataclass(frozen=True, eq=False)
class Symbol:
    """A declared name, which has a domain, or a defined one, which has a body."""

    name: str
    span: Span
    shape: Shape = SCALAR
    domain: Domain | None = None
    body: Expr | None = None
    # The indices that make it a family, and the parameters that make it a function.
    slots: tuple[Symbol, ...] = ()
    parameters: tuple[Symbol, ...] = ()
    # For an opaque quantity, the symbols printed inside its name.
    mentions: frozenset[Symbol] = frozenset()
    # A coefficient of an arbitrary function or density, which no formula names.
    hidden: bool = False
    # For an arbitrary function or density, another body, which need have no integral or moments.
    extreme: Expr | None = None
    # For an arbitrary density, one with all its moments: it has zeros, or rare and far values.
    heavy: Expr | None = None

    @property
    def kind(self) -> Kind:
        return self.domain.kind if self.domain else Kind.DEFINED

    @property
    def range(self) -> tuple[Dim, Dim]:
        """The first and last value of an index."""
        assert self.domain and isinstance(self.domain.low, Count)
        assert isinstance(self.domain.high, Count)
        return self.domain.low.dim, self.domain.high.dim

    @cached_property
    def extent(self) -> Dim:
        first, last = self.range
        return last - first + ONE

    def __repr__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Expr:
    shape: Shape = field(default=SCALAR, kw_only=True, compare=False, repr=False)

    @property
    def children(self) -> tuple[Expr, ...]:
        return ()

    @property
    def bound(self) -> frozenset[Symbol]:
        """The symbols to which this node gives values of its own."""
        return frozenset()

    @property
    def outside(self) -> tuple[Expr, ...]:
        """The children that do not see `bound`, such as limits."""
        return ()

    @cached_property
    def free(self) -> frozenset[Symbol]:
        """Every symbol that the value depends on, looking through definitions."""
        inside = frozenset[Symbol]().union(*(child.free for child in self.children))
        return (inside - self.bound).union(*(child.free for child in self.outside))

    @cached_property
    def free_indices(self) -> tuple[Symbol, ...]:
        indices = (symbol for symbol in self.free if symbol.kind == Kind.INDEX)
        return tuple(sorted(indices, key=lambda index: index.name))


@dataclass(frozen=True)
class Number(Expr):
    value: Fraction


@dataclass(frozen=True)
class Constant(Expr):
    name: str  # pi, e or inf


@dataclass(frozen=True)
class Count(Expr):
    """A dimension, as a number."""

    dim: Dim

    @cached_property
    def free(self) -> frozenset[Symbol]:
        return self.dim.sizes


@dataclass(frozen=True)
class Filled(Expr):
    pattern: str  # identity, zeros or ones
    shape: Shape = field(default=SCALAR, kw_only=True)  # compared, as nothing else implies it

    @property
    def free(self) -> frozenset[Symbol]:  # not cached: the size may still be open
        return self.shape.rows.sizes | self.shape.columns.sizes


@dataclass(frozen=True)
class Ref(Expr):
    """A use of a name: `a`, `y_n` or `f(x)`."""

    symbol: Symbol
    indices: tuple[Expr, ...] = ()
    arguments: tuple[Expr, ...] = ()
    # A function from the notation takes its sizes from its arguments.
    sizes: tuple[tuple[Symbol, Dim], ...] = ()

    @property
    def children(self) -> tuple[Expr, ...]:
        return self.indices + self.arguments

    @cached_property
    def free(self) -> frozenset[Symbol]:
        symbol = self.symbol
        inside = symbol.body.free if symbol.body else frozenset()
        inside = inside.difference(symbol.slots, symbol.parameters, dict(self.sizes))
        return inside.union(
            [symbol],
            *(child.free for child in self.children),
            *(dim.sizes for _, dim in self.sizes),
        )


@dataclass(frozen=True)
class Apply(Expr):
    """A function of `catalogue.functions`, by name."""

    operation: str
    operands: tuple[Expr, ...]

    @property
    def children(self) -> tuple[Expr, ...]:
        return self.operands


@dataclass(frozen=True)
class Entry(Expr):
    """An entry, counted from 1. With one place left out, that row or column, as a column."""

    base: Expr
    row: Expr | None
    column: Expr | None

    @property
    def children(self) -> tuple[Expr, ...]:
        return tuple(child for child in (self.base, self.row, self.column) if child)


@dataclass(frozen=True)
class Stack(Expr):
    """The array whose entries, rows or columns are `body`; the opposite of `Entry`."""

    body: Expr
    row: Symbol | None
    column: Symbol | None

    @property
    def children(self) -> tuple[Expr, ...]:
        return (self.body,)

    @property
    def bound(self) -> frozenset[Symbol]:
        return frozenset(index for index in (self.row, self.column) if index)

    @cached_property
    def free(self) -> frozenset[Symbol]:
        return (self.body.free - self.bound).union(*(index.extent.sizes for index in self.bound))


@dataclass(frozen=True)
class Blocks(Expr):
    rows: tuple[tuple[Expr, ...], ...]

    @property
    def children(self) -> tuple[Expr, ...]:
        return tuple(block for row in self.rows for block in row)


@dataclass(frozen=True)
class Relation(Expr):
    sign: str  # =  \ne  <  \le  >  \ge  \succ  \succeq, and in a step also \propto  \simeq  \to
    left: Expr
    right: Expr

    @property
    def children(self) -> tuple[Expr, ...]:
        return (self.left, self.right)


@dataclass(frozen=True)
class Cases(Expr):
    """The value of the first branch whose conditions all hold."""

    branches: tuple[tuple[tuple[Relation, ...], Expr], ...]

    @property
    def children(self) -> tuple[Expr, ...]:
        return tuple(child for tests, value in self.branches for child in (*tests, value))


# What can be varied: a name, a member of a family, or an entry, row or column of either.
Target = Ref | Entry


def is_target(node: Expr) -> TypeGuard[Target]:
    return isinstance(node.base if isinstance(node, Entry) else node, Ref)


def varied(target: Target) -> Ref:
    base = target.base if isinstance(target, Entry) else target
    assert isinstance(base, Ref)
    return base


@dataclass(frozen=True)
class Binder(Expr):
    """A body evaluated at other values of its target."""

    body: Expr
    target: Target

    @property
    def bound(self) -> frozenset[Symbol]:
        whole = isinstance(self.target, Ref) and not self.target.indices
        return frozenset([varied(self.target).symbol] if whole else [])

    @property
    def children(self) -> tuple[Expr, ...]:
        return (self.body, self.target, *self.outside)


@dataclass(frozen=True)
class Substitute(Binder):
    value: Expr

    @property
    def outside(self) -> tuple[Expr, ...]:
        return (self.value,)


@dataclass(frozen=True)
class Ranging(Binder):
    """With no limits, the target ranges over its declared type."""

    limits: tuple[Expr, Expr] | None

    @property
    def outside(self) -> tuple[Expr, ...]:
        domain = varied(self.target).symbol.domain
        declared = (domain.low, domain.high) if domain else ()
        return self.limits or tuple(limit for limit in declared if limit)


@dataclass(frozen=True)
class Reduce(Ranging):
    operation: str  # add, multiply, Max or Min
    conditions: tuple[Relation, ...] = ()

    @property
    def children(self) -> tuple[Expr, ...]:
        return (*super().children, *self.conditions)


@dataclass(frozen=True)
class Integral(Ranging):
    """A multiple integral is an `Integral` whose body is an `Integral`."""


@dataclass(frozen=True)
class Derivative(Expr):
    """A gradient or a Jacobian. A target with arguments makes it a functional derivative."""

    body: Expr
    target: Target
    # Printed with a straight d, so that nothing which is tied to the target may stay fixed.
    is_total: bool = field(default=False, kw_only=True, compare=False)

    @property
    def children(self) -> tuple[Expr, ...]:
        return (self.body, self.target)


@dataclass(frozen=True)
class Law(Expr):
    """The distribution of declared symbols. Members of a family are independent."""

    variables: tuple[Symbol, ...]
    name: LawName
    parameters: tuple[Expr, ...]

    @property
    def children(self) -> tuple[Expr, ...]:
        return self.parameters

    @property
    def bound(self) -> frozenset[Symbol]:
        return frozenset(slot for variable in self.variables for slot in variable.slots)


@dataclass(frozen=True)
class Average(Expr):
    """An expectation. A law comes after those of the variables in its parameters."""

    body: Expr
    laws: tuple[Law, ...]
    # The random variables that would be averaged too, if the body reached them.
    unreached: frozenset[Symbol] = field(default=frozenset(), kw_only=True, compare=False)

    @property
    def children(self) -> tuple[Expr, ...]:
        return (self.body, *self.laws)

    @property
    def bound(self) -> frozenset[Symbol]:
        return frozenset(variable for law in self.laws for variable in law.variables)


@dataclass(eq=False)
class Knot:
    """A formula that uses the name which it defines, and so is filled in after that name exists."""

    symbol: Symbol = field(init=False)
    formula: Expr = field(init=False)
    free: frozenset[Symbol] = frozenset()


@dataclass(frozen=True)
class Circular(Expr):
    """The body of a name that uses itself. Only `walk` looks inside, so no pass goes round."""

    knot: Knot

    @property
    def free(self) -> frozenset[Symbol]:
        return self.knot.free


@dataclass(frozen=True)
class Recursion(Circular):
    """A member of a family, by a formula in other members."""

    # The discrete variables among its printed arguments, for whose values it is tabulated.
    states: tuple[Ref, ...]


@dataclass(frozen=True)
class Solution(Circular):
    """The one value of a name at which the formula is zero."""

    domain: Domain


def sources(node: Expr, without: Symbol | None = None) -> frozenset[Symbol]:
    """The continuous declared symbols that a value depends on, other than through `without`."""
    pending, seen = [node], set[Symbol]()
    while pending:
        for ref in walk(pending.pop(), through_definitions=False):
            if isinstance(ref, Ref) and ref.symbol is not without and ref.symbol not in seen:
                seen.add(ref.symbol)
                pending += filter(None, [ref.symbol.body])
    named = seen & node.free
    return frozenset(s for s in named if s.domain and not (s.domain.is_discrete or s.hidden))


def walk(*roots: Expr, through_definitions: bool = True) -> Iterator[Expr]:
    """Every node under the roots, and once each under the definitions that they use."""
    pending, opened = list(reversed(roots)), set[Symbol]()
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.children)
        if isinstance(node, Circular) and hasattr(node.knot, "formula"):
            pending.append(node.knot.formula)
        defined = through_definitions and isinstance(node, Ref) and node.symbol not in opened
        if defined and isinstance(node, Ref) and node.symbol.body:
            opened.add(node.symbol)
            pending.append(node.symbol.body)
