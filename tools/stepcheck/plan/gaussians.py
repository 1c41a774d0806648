"""Decides from its form whether an expression is a sum of polynomials times Gaussians."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce

from stepcheck.ir import build
from stepcheck.ir.build import INFINITY, UNIT, ZERO, ref
from stepcheck.ir.gaussian_models import LogMarginal, Posterior, Selection
from stepcheck.ir.kinds import Kind, LawName
from stepcheck.ir.nodes import (
    Apply,
    Average,
    Blocks,
    Cases,
    Derivative,
    Entry,
    Expr,
    Integral,
    Number,
    Reduce,
    Ref,
    Stack,
    Substitute,
    Symbol,
    Target,
    varied,
)
from stepcheck.plan.algebraic import LINEAR
from stepcheck.plan.memo import once

MAX_TERMS = 32
MAX_DEGREE = 16


@dataclass(frozen=True)
class GaussianIntegral(Expr):
    """Of factor × exp(exponent) over all space, for a polynomial factor and a quadratic exponent.

    With no factor, it is the logarithm of the integral of exp(exponent).
    """

    factor: Expr | None
    degree: int
    exponent: Expr
    targets: tuple[Target, ...]
    # If so, it is divided by the integral of exp(exponent), which makes it a mean.
    normalised: bool = False

    @property
    def children(self) -> tuple[Expr, ...]:
        return (self.factor or UNIT, self.exponent, *self.targets)

    @property
    def bound(self) -> frozenset[Symbol]:
        return frozenset(t.symbol for t in self.targets if isinstance(t, Ref) and not t.indices)


@dataclass(frozen=True)
class Planned:
    """Equal to the original, unless one of the `opened` definitions is given another value."""

    node: Expr
    opened: frozenset[Symbol]
    degree: int = 0


@once
def closed_form(node: Integral, aliases: frozenset[Symbol]) -> Planned | None:
    """`aliases` are symbols that read the variables of integration under another name."""
    expansion = _Expansion(dict.fromkeys(aliases, 1))
    try:
        targets, terms = expansion.integrand(node)
    except _OtherForm:
        return None
    integrals = []
    for term in terms:
        shape = term.factor.shape
        part: Expr = GaussianIntegral(term.factor, term.degree, term.exponent, targets, shape=shape)
        for total in term.sums:
            part = replace(total, body=part, shape=shape)
        integrals.append(part)
    return Planned(build.add(*integrals), frozenset(expansion.opened))


@once
def polynomial(node: Expr, variables: frozenset[Symbol]) -> Planned | None:
    """The node with its logarithms of Gaussians taken, and a bound on its degree."""
    expansion = _Expansion(dict.fromkeys(variables, 1))
    try:
        term = expansion.polynomial(node)
    except _OtherForm:
        return None
    return Planned(term.factor, frozenset(expansion.opened), term.degree)


class _OtherForm(Exception):
    pass


def _require(condition: object) -> None:
    if not condition:
        raise _OtherForm


@dataclass(frozen=True)
class _Term:
    """factor × exp(exponent), inside `sums`, each of which has a variable of its own."""

    factor: Expr
    degree: int = 0
    exponent: Expr = ZERO
    exponent_degree: int = 0
    sums: tuple[Reduce, ...] = ()

    @property
    def is_polynomial(self) -> bool:
        return self.exponent is ZERO

    def mapped(self, linear: Callable[[Expr], Expr]) -> _Term:
        return replace(self, factor=linear(self.factor))

    def inside(self, binder: Callable[[Expr], Expr], bound: set[Symbol]) -> _Term:
        """Both parts within the same definition or substitution."""
        for total in self.sums:
            shape = total.target.shape
            needs = shape.rows.sizes.union(shape.columns.sizes, *(e.free for e in total.outside))
            _require(bound.isdisjoint(needs))
        factor = UNIT if self.factor is UNIT else binder(self.factor)
        exponent = ZERO if self.is_polynomial else binder(self.exponent)
        return replace(self, factor=factor, exponent=exponent)


def _with(node: Apply, *operands: Expr) -> Expr:
    same = all(new is old for new, old in zip(operands, node.operands, strict=True))
    return node if same else replace(node, operands=operands)


def _plus(left: Expr, right: Expr) -> Expr:
    return right if left is ZERO else left if right is ZERO else build.add(left, right)


def _product(node: Apply, left: _Term, right: _Term) -> _Term:
    a, b = left.factor, right.factor
    return _Term(
        a if b is UNIT else b if a is UNIT and node.operation != "divide" else _with(node, a, b),
        left.degree + right.degree,
        _plus(left.exponent, right.exponent),
        max(left.exponent_degree, right.exponent_degree),
        left.sums + right.sums,
    )


def _is_over_all_space(node: Integral) -> bool:
    if node.limits:
        return node.limits == (build.negate(INFINITY), INFINITY)
    return varied(node.target).symbol.kind == Kind.REAL


@dataclass(frozen=True)
class _Expansion:
    # The degree of each symbol that has been given a value. That of a fixed one is 0.
    degrees: Mapping[Symbol, int]
    opened: set[Symbol] = field(default_factory=set)
    calling: tuple[Symbol, ...] = ()

    def moves(self, *nodes: Expr | None) -> bool:
        moving = [symbol for symbol, degree in self.degrees.items() if degree]
        return any(not node.free.isdisjoint(moving) for node in nodes if node)

    def given(self, degrees: Mapping[Symbol, int]) -> _Expansion:
        return replace(self, degrees={**self.degrees, **degrees})

    def assigned(self, target: Target, degree: int) -> _Expansion:
        name = varied(target)
        if target is name and not name.indices:
            return self.given({name.symbol: degree})
        places = (target.row, target.column) if isinstance(target, Entry) else ()
        _require(not name.symbol.body and not self.moves(*name.indices, *places))
        return self.given({name.symbol: max(degree, self.degrees.get(name.symbol, 0))})

    def integrand(self, node: Expr) -> tuple[tuple[Target, ...], list[_Term]]:
        inner, targets = self, list[Target]()
        while isinstance(node, Integral) and _is_over_all_space(node):
            targets.append(node.target)
            inner, node = inner.assigned(node.target, 1), node.body
        _require(targets)
        terms = inner.terms(node)
        _require(all(term.exponent_degree == 2 for term in terms))
        return tuple(targets), terms

    def single(self, node: Expr) -> _Term:
        first, *others = self.terms(node)
        _require(not others and not first.sums)
        return first

    def polynomial(self, node: Expr) -> _Term:
        term = self.single(node)
        _require(term.is_polynomial)
        return term

    def exponential(self, node: Expr) -> _Term:
        term = self.single(node)
        _require(term.degree == 0)
        return term

    def terms(self, node: Expr) -> list[_Term]:
        terms = self._terms(node) if self.moves(node) else [_Term(node)]
        _require(len(terms) <= MAX_TERMS and all(term.degree <= MAX_DEGREE for term in terms))
        return terms

    def _terms(self, node: Expr) -> list[_Term]:
        match node:
            case Ref():
                return self._name(node)
            case Apply():
                return self._operation(node)
            case Entry(base, row, column) if not self.moves(row, column):
                return [t.mapped(lambda f: replace(node, base=f)) for t in self.terms(base)]
            case Stack(body):
                term = self.single(body)
                _require(node.bound.isdisjoint(term.exponent.free))
                return [term.mapped(lambda factor: replace(node, body=factor))]
            case Blocks(rows):
                blocks = [[self.polynomial(block) for block in row] for row in rows]
                factors = tuple(tuple(term.factor for term in row) for row in blocks)
                degree = max(term.degree for row in blocks for term in row)
                return [_Term(replace(node, rows=factors), degree)]
            case Cases():
                return [self._cases(node)]
            case Substitute(body, target, value):
                new = self.polynomial(value)

                def substituted(part: Expr) -> Expr:
                    return replace(node, body=part, value=new.factor, shape=part.shape)

                terms = self.assigned(target, new.degree).terms(body)
                return [term.inside(substituted, {varied(target).symbol}) for term in terms]
            case Reduce():
                return self._reduction(node)
            case Derivative(body, target) if not varied(target).symbol.body:
                self.assigned(target, 0)
                return [_differentiated(node, term) for term in self.terms(body)]
            case Integral():
                targets, terms = self.integrand(node)
                return [_integrated(targets, term) for term in terms]
            case Posterior(body, _, model, given) if not self.moves(model):
                inner = self.given(dict.fromkeys(model.variables, self._degree_of(given)))
                return [inner.polynomial(body).mapped(lambda part: replace(node, body=part))]
            case LogMarginal(model, variables) if not self.moves(model):
                return [_Term(node, 2 * self._degree_of(variables))]
            case Average() if not isinstance(node, Posterior):
                return [self._average(node)]
        raise _OtherForm

    def _degree_of(self, selections: tuple[Selection, ...]) -> int:
        return max(self.polynomial(end).degree for each in selections for end in each.children)

    def _name(self, node: Ref) -> list[_Term]:
        symbol = node.symbol
        _require(not self.moves(*node.indices))
        if symbol in self.degrees:
            _require(not node.arguments)
            return [_Term(node, self.degrees[symbol])]
        if not symbol.body or symbol in self.calling:
            raise _OtherForm
        self.opened.add(symbol)
        arguments = [self.polynomial(argument) for argument in node.arguments]
        degrees = {p: given.degree for p, given in zip(symbol.parameters, arguments, strict=True)}
        inner = replace(self.given(degrees), calling=(*self.calling, symbol))

        def called(body: Expr) -> Expr:
            part = symbol if body is symbol.body else replace(symbol, body=body, shape=body.shape)
            values = tuple(given.factor for given in arguments)
            if part is symbol and all(a is b for a, b in zip(values, node.arguments, strict=True)):
                return node
            # The body's shape is in the definition's own sizes.
            shape = body.shape if body.shape.is_scalar else node.shape
            return replace(node, symbol=part, arguments=values, shape=shape)

        bound = {*symbol.slots, *symbol.parameters, *dict(node.sizes)}
        return [term.inside(called, bound) for term in inner.terms(symbol.body)]

    def _operation(self, node: Apply) -> list[_Term]:
        match node.operation, node.operands:
            case "add", operands:
                terms = [term for operand in operands for term in self.terms(operand)]
                plain = [term for term in terms if term.is_polynomial]
                others = [term for term in terms if not term.is_polynomial]
                if not plain:
                    return others
                factors = [term.factor for term in plain]
                total = build.add(*factors) if others else _with(node, *factors)
                return [_Term(total, max(term.degree for term in plain)), *others]
            case operation, (operand,) if operation in LINEAR:
                return [t.mapped(lambda f: _with(node, f)) for t in self.terms(operand)]
            case "multiply" | "matmul", (left, right):
                seconds = self.terms(right)
                return [_product(node, a, b) for a in self.terms(left) for b in seconds]
            case "divide", (left, right):
                below = self.exponential(right)
                if not below.is_polynomial:
                    below = replace(below, exponent=build.negate(below.exponent))
                return [_product(node, above, below) for above in self.terms(left)]
            case "exp", (operand,):
                term = self.polynomial(operand)
                return [_Term(UNIT, 0, term.factor, term.degree)]
            case "log", (operand,):
                term = self.exponential(operand)
                constant = ZERO if term.factor is UNIT else _with(node, term.factor)
                return [_Term(_plus(constant, term.exponent), term.exponent_degree)]
            case "sqrt", (operand,):
                term = self.exponential(operand)
                half = build.divide(term.exponent, build.number(2))
                return [replace(term, factor=_with(node, term.factor), exponent=half)]
            case "squared_norm", (operand,):
                term = self.polynomial(operand)
                return [_Term(_with(node, term.factor), 2 * term.degree)]
            case "log_normal", (residual, covariance) if not self.moves(covariance):
                term = self.polynomial(residual)
                return [_Term(_with(node, term.factor, covariance), 2 * term.degree)]
            case "power", (base, exponent):
                return self._power(node, base, exponent)
        raise _OtherForm

    def _power(self, node: Apply, base: Expr, exponent: Expr) -> list[_Term]:
        match base, exponent:
            case Apply("sqrt", (Apply("squared_norm") as squares,)), Number(n) if n % 2 == 0:
                return self.terms(squares if n == 2 else build.power(squares, Number(n / 2)))
            case _, Number(n) if n % 1 == 0 and 0 < n <= MAX_DEGREE:
                first, *others = self.terms(base)
                if others or not first.is_polynomial:
                    return self.terms(reduce(build.multiply, [base] * int(n)))
                return [_Term(_with(node, first.factor, exponent), first.degree * int(n))]
        _require(not self.moves(exponent))
        term = self.exponential(base)
        scaled = build.multiply(exponent, term.exponent)
        return [replace(term, factor=_with(node, term.factor, exponent), exponent=scaled)]

    def _cases(self, node: Cases) -> _Term:
        tests = [conditions for conditions, _ in node.branches]
        _require(not any(self.moves(*conditions) for conditions in tests))
        terms = [self.single(value) for _, value in node.branches]
        factors, exponents = [t.factor for t in terms], [t.exponent for t in terms]
        factor = replace(node, branches=tuple(zip(tests, factors, strict=True)))
        degree = max(term.degree for term in terms)
        if all(term.is_polynomial for term in terms):
            return _Term(factor, degree)
        _require(len({term.exponent_degree for term in terms}) == 1)
        exponent = Cases(tuple(zip(tests, exponents, strict=True)))
        return _Term(factor, degree, exponent, terms[0].exponent_degree)

    def _reduction(self, node: Reduce) -> list[_Term]:
        _require(INFINITY not in node.outside and not self.moves(*node.outside, *node.conditions))
        inner, variable = self.assigned(node.target, 0), varied(node.target).symbol
        if node.operation == "multiply":
            _require(node.shape.is_scalar)
            term = inner.exponential(node.body)
            factor = UNIT if term.factor is UNIT else replace(node, body=term.factor)
            exponent = replace(node, body=term.exponent, operation="add")
            return [replace(term, factor=factor, exponent=exponent)]
        _require(node.operation == "add")

        def summed(term: _Term) -> _Term:
            if variable not in term.exponent.free and not term.sums:
                return term.mapped(lambda f: node if f is node.body else replace(node, body=f))
            # The sum moves outside the integral, where its variable must capture nothing.
            _require(node.bound and not node.conditions and not variable.parameters)
            own = ref(replace(variable))
            term = term.inside(lambda e: Substitute(e, node.target, own, shape=e.shape), {variable})
            return replace(term, sums=(*term.sums, replace(node, target=own)))

        return [summed(term) for term in inner.terms(node.body)]

    def _average(self, node: Average) -> _Term:
        inner = self
        for law in node.laws:
            degree = 0
            if inner.moves(law):
                _require(law.name == LawName.NORMAL and law.free.isdisjoint(law.variables))
                mean, covariance = law.parameters
                _require(not inner.moves(covariance))
                degree = inner.polynomial(mean).degree
            inner = inner.given(dict.fromkeys(law.variables, degree))
        return inner.polynomial(node.body).mapped(lambda body: replace(node, body=body))


def _differentiated(node: Derivative, term: _Term) -> _Term:
    slope: Expr = replace(node, body=term.factor)
    if term.is_polynomial:
        return replace(term, factor=slope)
    _require(node.body.shape.is_scalar and not term.sums)
    growth = build.multiply(term.factor, replace(node, body=term.exponent))
    return replace(term, factor=build.add(slope, growth), degree=term.degree + term.exponent_degree)


def _integrated(targets: tuple[Target, ...], term: _Term) -> _Term:
    """Integrating out some variables leaves a polynomial times a Gaussian in the others."""
    factor = term.factor
    if term.degree or any(varied(target).symbol in factor.free for target in targets):
        factor = GaussianIntegral(
            factor, term.degree, term.exponent, targets, normalised=True, shape=factor.shape
        )
    return replace(term, factor=factor, exponent=GaussianIntegral(None, 0, term.exponent, targets))
