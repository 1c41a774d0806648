"""Arbitrary functions and densities: formulas whose hidden coefficients are drawn at random."""

from dataclasses import dataclass, replace
from fractions import Fraction

from stepcheck.semantics.algebra import (
    UNIT,
    Misfit,
    add,
    divide,
    entry,
    multiply,
    negate,
    normal,
    number,
    of_matrix,
    power,
    ref,
    scalar,
    stack,
    subtract,
    total,
    transpose,
)
from stepcheck.semantics.expressions import (
    Constant,
    Count,
    Domain,
    Entry,
    Expr,
    Filled,
    Ref,
    Symbol,
    varied,
)
from stepcheck.semantics.shapes import ONE, SCALAR, Dim, Shape
from stepcheck.source import Span

WAVES = 3
COMPONENTS = 2


def _between(low: str, high: str) -> Domain:
    return Domain("interval", number(Fraction(low)), number(Fraction(high)))


@dataclass(frozen=True)
class _Coefficients:
    """Makes hidden families, with a slot for each index among the inputs."""

    name: str
    span: Span
    inputs: tuple[Expr, ...]

    def index(self, role: str, length: Dim) -> Symbol:
        domain = Domain("index", Count(ONE), Count(length))
        return Symbol(f"{self.name}:{role}", self.span, domain=domain, hidden=True)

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
        term = multiply(each.draw("height", Domain("real")), each.wave(frequencies))
        return add(self.draw("level", Domain("real")), total(term, ref(index)))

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
    if domain.kind == "positive":
        value = scalar("exp", divide(value, number(2)))
    elif domain.kind == "interval" and domain.low and domain.high:
        odds = scalar("exp", divide(value, number(2)))
        value = divide(add(domain.low, multiply(domain.high, odds)), add(UNIT, odds))
    elif domain.kind != "real":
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
    return _symbol(name).domain or Domain("real")


def _normalised(weight: Expr, variables: tuple[Expr, ...]) -> Expr:
    whole = weight
    for variable in variables:
        assert isinstance(variable, Ref | Entry)
        whole = total(whole, variable)
    return divide(weight, whole)


def _component(hidden: _Coefficients, x: Expr, component: Expr) -> Expr:
    domain = _domain(x)
    if domain.kind == "simplex" and x.shape.columns == ONE:
        return _dirichlet(hidden, x)
    if domain.kind == "spd":
        return _wishart(hidden, x)
    if domain.kind not in ("real", "positive", "interval"):
        raise Misfit(f"an arbitrary density cannot range over {_symbol(x)}, of type {domain.kind}")
    if x.shape.is_scalar:
        return _scalar_component(hidden, x, domain, component)
    row = hidden.index("row", x.shape.rows)
    column = hidden.index("column", x.shape.columns)
    each = _scalar_component(
        hidden.part("entry", row, column), entry(x, ref(row), ref(column)), domain, component
    )
    return total(total(each, ref(row), operation="multiply"), ref(column), operation="multiply")


def _scalar_component(hidden: _Coefficients, x: Expr, domain: Domain, component: Expr) -> Expr:
    if domain.kind == "real":
        # One variance for all components keeps the logarithm of the mixture gentle in its tails.
        shared = replace(hidden, inputs=tuple(i for i in hidden.inputs if i != component))
        return normal(x, hidden.near("mean", "0", "1"), shared.near("variance", "1.2", "0.4"))
    a = hidden.near("shape", "4", "1")
    if domain.low and domain.high:
        b, width = hidden.near("other shape", "4", "1"), subtract(domain.high, domain.low)
        left, right = subtract(x, domain.low), subtract(domain.high, x)
        kernel = multiply(_kernel(divide(left, width), a), _kernel(divide(right, width), b))
        return divide(multiply(scalar("gamma", add(a, b)), kernel), width)
    rate = hidden.near("rate", "3", "0.7")
    scaled = multiply(rate, x)
    return multiply(rate, _kernel(scaled, a), scalar("exp", negate(scaled)))


def _kernel(x: Expr, a: Expr) -> Expr:
    return divide(power(x, subtract(a, UNIT)), scalar("gamma", a))


def _dirichlet(hidden: _Coefficients, x: Expr) -> Expr:
    index = hidden.index("class", x.shape.rows)
    count = hidden.part("class", index).near("count", "3", "1")
    kernel = total(_kernel(entry(x, ref(index), UNIT), count), ref(index), operation="multiply")
    return multiply(scalar("gamma", total(count, ref(index))), kernel)


def _wishart(hidden: _Coefficients, x: Expr) -> Expr:
    """Proportional to |X|^(a - (D + 1)/2) exp(-Tr(R X)), with R = 3 I + v vᵀ."""
    side, half = Count(x.shape.rows), number(Fraction(1, 2))
    index = hidden.index("row", x.shape.rows)
    tilt = stack(hidden.part("row", index).near("tilt", "0", "1"), index, None)
    identity = Filled("identity", shape=x.shape)
    rate = add(multiply(number(3), identity), multiply(tilt, transpose(tilt)))
    a = add(side, hidden.near("shape", "3", "1"))
    gammas = scalar("gamma", add(a, multiply(half, subtract(UNIT, ref(index)))))
    pairs = multiply(half, half, side, subtract(side, UNIT))
    volume = multiply(power(Constant("pi"), pairs), total(gammas, ref(index), operation="multiply"))
    kernel = multiply(
        power(of_matrix("determinant", rate), a),
        power(of_matrix("determinant", x), subtract(a, multiply(half, add(side, UNIT)))),
        scalar("exp", negate(of_matrix("trace", multiply(rate, x)))),
    )
    return divide(kernel, volume)
