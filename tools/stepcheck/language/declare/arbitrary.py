"""Arbitrary functions and densities: formulas whose hidden coefficients are drawn at random."""

from dataclasses import dataclass, replace
from fractions import Fraction

from stepcheck.catalogue.laws import LAWS
from stepcheck.ir.build import (
    UNIT,
    Misfit,
    add,
    allowed,
    counter,
    divide,
    entry,
    indicator,
    multiply,
    normal,
    number,
    of_matrix,
    ref,
    scalar,
    stack,
    subtract,
    total,
    transpose,
)
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import (
    Count,
    Domain,
    Entry,
    Expr,
    Filled,
    Ref,
    Symbol,
    is_target,
    varied,
)
from stepcheck.ir.shapes import ONE, SCALAR, Dim, Shape
from stepcheck.source import Span

WAVES = 3
COMPONENTS = 2


def _between(low: str, high: str) -> Domain:
    return Domain(Kind.INTERVAL, number(Fraction(low)), number(Fraction(high)))


@dataclass(frozen=True)
class _Coefficients:
    """Makes hidden families, with a slot for each index among the inputs."""

    name: str
    span: Span
    inputs: tuple[Expr, ...]

    def index(self, role: str, length: Dim) -> Symbol:
        return counter(f"{self.name}:{role}", self.span, length)

    def part(self, role: str, *indices: Symbol | None) -> "_Coefficients":
        inputs = (*self.inputs, *(ref(index) for index in indices if index))
        return replace(self, name=f"{self.name}:{role}", inputs=inputs)

    def draw(self, role: str, domain: Domain, shape: Shape = SCALAR) -> Expr:
        slots = tuple(_symbol(each) for each in self.inputs if _symbol(each).kind == "index")
        name = f"{self.name}:{role}"
        return ref(Symbol(name, self.span, shape, domain, slots=slots, hidden=True))

    def wave(self, frequencies: Domain) -> Expr:
        """The sine of a random affine form in the inputs."""
        terms = [self.draw("phase", _between("-3", "3"))]
        for at, each in enumerate(self.inputs):
            if _symbol(each).kind != "index":
                form = multiply(transpose(self.draw(f"slope{at}", frequencies, each.shape)), each)
                terms.append(form if form.shape.is_scalar else of_matrix("trace", form))
        return scalar("sin", add(*terms))

    def waves(self, frequencies: Domain) -> Expr:
        index = self.index("wave", Dim.of(WAVES))
        each = self.part("wave", index)
        term = multiply(each.draw("height", Domain(Kind.REAL)), each.wave(frequencies))
        return add(self.draw("level", Domain(Kind.REAL)), total(term, ref(index)))

    def near(self, role: str, middle: str, reach: str) -> Expr:
        """A parameter of a density. It varies gently, which keeps integrals cheap."""
        wave = self.part(role).wave(_between("-0.7", "0.7"))
        return add(number(Fraction(middle)), multiply(number(Fraction(reach)), wave))


def _symbol(name: Expr) -> Symbol:
    assert isinstance(name, Ref | Entry)
    return varied(name).symbol


def arbitrary_function(
    name: str, span: Span, inputs: tuple[Expr, ...], domain: Domain, shape: Shape
) -> Expr:
    """A few sines for each entry, mapped into the domain."""
    hidden = _Coefficients(name, span, inputs)
    row = None if shape.is_scalar else hidden.index("row", shape.rows)
    column = None if shape.columns == ONE else hidden.index("column", shape.columns)
    value = hidden.part("entry", row, column).waves(_between("-1.5", "1.5"))
    if domain.kind == Kind.POSITIVE:
        value = scalar("exp", divide(value, number(2)))
    elif domain.kind == Kind.INTERVAL and domain.low and domain.high:
        odds = scalar("exp", divide(value, number(2)))
        value = divide(add(domain.low, multiply(domain.high, odds)), add(UNIT, odds))
    elif domain.kind != Kind.REAL:
        raise Misfit(f"an arbitrary function cannot take {domain.kind} values")
    return stack(value, row, column) if row else value


def arbitrary_density(
    name: str, span: Span, variables: tuple[Expr, ...], given: tuple[Expr, ...]
) -> Expr:
    """A table for the discrete variables, times a mixture for the others given those."""
    discrete = tuple(each for each in variables if _domain(each).is_discrete)
    continuous = tuple(each for each in variables if each not in discrete)
    hidden = _Coefficients(name, span, given + discrete)
    factors = []
    if discrete:
        # Fast waves tell discrete values apart, and slow ones suit integrals over what is given.
        smooth = any(not _domain(each).is_discrete for each in given)
        frequencies = _between("-1", "1") if smooth else _between("-3", "3")
        level = divide(hidden.part("table").waves(frequencies), number(2))
        factors.append(_normalised(scalar("exp", level), discrete))
    if continuous:
        index = hidden.index("component", Dim.of(COMPONENTS))
        each = hidden.part("component", index)
        share = _normalised(each.near("share", "1", "0.6"), (ref(index),))
        parts = (_component(each.part(str(at)), x, ref(index)) for at, x in enumerate(continuous))
        factors.append(total(multiply(share, *parts), ref(index)))
    return multiply(*factors)


def _domain(name: Expr) -> Domain:
    return _symbol(name).domain or Domain(Kind.REAL)


def _normalised(weight: Expr, variables: tuple[Expr, ...]) -> Expr:
    whole = weight
    for variable in variables:
        assert isinstance(variable, Ref | Entry)
        whole = total(whole, variable)
    tests = tuple(test for each in variables if is_target(each) for test in allowed(each))
    return divide(multiply(indicator(tests), weight) if tests else weight, whole)


def _component(hidden: _Coefficients, x: Expr, component: Expr) -> Expr:
    domain = _domain(x)
    row = hidden.index("row", x.shape.rows)
    if domain.kind == Kind.SIMPLEX and x.shape.columns == ONE:
        counts = stack(hidden.part("row", row).near("count", "3", "1"), row, None)
        return LAWS["dirichlet"].density(x, counts)
    if domain.kind == Kind.SPD:
        tilt = stack(hidden.part("row", row).near("tilt", "0", "0.6"), row, None)
        scale = add(Filled("identity", shape=x.shape), multiply(tilt, transpose(tilt)))
        freedom = add(Count(x.shape.rows), hidden.near("freedom", "7", "1"))
        return LAWS["wishart"].density(x, divide(scale, number(8)), freedom)
    if domain.kind not in (Kind.REAL, Kind.POSITIVE, Kind.INTERVAL):
        raise Misfit(f"an arbitrary density cannot range over {_symbol(x)}, of type {domain.kind}")
    if x.shape.is_scalar:
        return _scalar_component(hidden, x, domain, component)
    column = hidden.index("column", x.shape.columns)
    place = entry(x, ref(row), ref(column))
    each = _scalar_component(hidden.part("entry", row, column), place, domain, component)
    return total(total(each, ref(row), operation="multiply"), ref(column), operation="multiply")


def _scalar_component(hidden: _Coefficients, x: Expr, domain: Domain, component: Expr) -> Expr:
    if domain.kind == Kind.REAL:
        # One variance for all components keeps the logarithm of the mixture gentle in its tails.
        shared = replace(hidden, inputs=tuple(each for each in hidden.inputs if each != component))
        return normal(x, hidden.near("mean", "0", "1"), shared.near("variance", "1.2", "0.4"))
    shape = hidden.near("shape", "4", "1")
    if domain.low and domain.high:
        width = subtract(domain.high, domain.low)
        share, shapes = divide(subtract(x, domain.low), width), (shape, hidden.near("b", "4", "1"))
        return divide(LAWS["beta"].density(share, *shapes), width)
    return LAWS["gamma"].density(x, shape, hidden.near("rate", "3", "0.7"))
