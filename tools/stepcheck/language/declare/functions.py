"""Arbitrary functions and kernels: formulas whose hidden coefficients are drawn at random."""

from collections.abc import Set
from dataclasses import replace
from fractions import Fraction

from stepcheck.ir.build import (
    INFINITY,
    UNIT,
    Misfit,
    add,
    diagonal,
    divide,
    multiply,
    negate,
    number,
    ref,
    scalar,
    stack,
    subtract,
    total,
    transpose,
)
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import Apply, Domain, Expr, Filled, Symbol
from stepcheck.ir.shapes import ONE, SCALAR, Dim, Shape
from stepcheck.language.declare.coefficients import (
    POSITIVE,
    REAL,
    WAVES,
    Coefficients,
    between,
)
from stepcheck.language.syntax.check_block import CURVATURES, TRENDS
from stepcheck.source import Span

FREQUENCIES = between("-1.5", "1.5")
# The length of a kernel's feature vector.
FEATURES = 3
_HALF = number(Fraction(1, 2))


def arbitrary_function(
    name: str,
    span: Span,
    inputs: tuple[Expr, ...],
    domain: Domain,
    shape: Shape,
    properties: Set[str] = frozenset(),
) -> Expr:
    """`properties` are from `CURVATURES` and `TRENDS`, and hold for each entry."""
    hidden = Coefficients(name, span, inputs)
    if domain.kind in (Kind.REAL, Kind.POSITIVE, Kind.INTERVAL):
        return _entries(hidden, domain, shape, properties)
    if properties:
        raise Misfit(f"a function with {domain.kind} values cannot be {min(properties)}")
    if domain.kind == Kind.SIMPLEX and shape.columns == ONE:
        weights = _entries(hidden, POSITIVE, shape)
        return divide(weights, multiply(transpose(Filled("ones", shape=shape)), weights))
    if domain.kind not in (Kind.SYMMETRIC, Kind.PSD, Kind.SPD):
        raise Misfit(f"an arbitrary function cannot take {domain.kind} values")
    factor = _entries(hidden, REAL, shape)
    if domain.kind == Kind.SYMMETRIC:
        return add(factor, transpose(factor))
    gram = multiply(factor, transpose(factor))
    if domain.kind == Kind.PSD:
        return gram
    return add(gram, diagonal(_entries(hidden.part("ridge"), POSITIVE, Shape(shape.rows, ONE))))


def extreme_function(
    name: str,
    span: Span,
    inputs: tuple[Expr, ...],
    domain: Domain,
    shape: Shape,
    properties: Set[str],
) -> Expr | None:
    """A scalar one that may grow exponentially, or is monotone and yet flat at one point."""
    hidden = Coefficients(name, span, inputs)
    if not shape.is_scalar or domain.kind not in (Kind.REAL, Kind.POSITIVE, Kind.INTERVAL):
        return None
    is_monotone, is_concave = not properties.isdisjoint(TRENDS), "concave" in properties
    u = hidden.form(REAL, POSITIVE if is_monotone else REAL)
    u = negate(u) if is_monotone and ("decreasing" in properties) != is_concave else u
    level, height = hidden.draw("level", REAL), hidden.draw("height", POSITIVE)
    if properties.isdisjoint(CURVATURES):
        rise = scalar("sinh", multiply(u, u, u))
        value = add(level, multiply(height, rise if is_monotone else scalar("exp", u)))
        value = value if is_monotone else multiply(hidden.draw("sign", REAL), value)
        return into(domain, value if domain.kind == Kind.REAL else scalar("asinh", value))
    if domain.kind != Kind.REAL:
        return None
    value = add(level, multiply(height, scalar("exp", u) if is_monotone else multiply(u, u, u, u)))
    return negate(value) if is_concave else value


def _entries(
    hidden: Coefficients, domain: Domain, shape: Shape, properties: Set[str] = frozenset()
) -> Expr:
    row = None if shape.is_scalar else hidden.index("row", shape.rows)
    column = None if shape.columns == ONE else hidden.index("column", shape.columns)
    each = hidden.part("entry", row, column)
    value = _shaped(each, domain, properties) if properties else _free(each, domain)
    return stack(value, row, column) if row else value


def _free(hidden: Coefficients, domain: Domain) -> Expr:
    """A few sines. At some points it also grows as a power, so that at others all is bounded."""
    waves, grows = hidden.waves(FREQUENCIES), hidden.switch("grows")
    u = hidden.part("growth").form(between("-1", "1"), FREQUENCIES)
    if domain.kind != Kind.REAL:
        growth = multiply(grows, hidden.draw("degree", REAL), scalar("asinh", u))
        return into(domain, add(multiply(_HALF, waves), growth))
    # Without the cubic, which some points lack, it grows alike in both directions.
    cubic = multiply(hidden.switch("odd"), hidden.draw("cubic", REAL), u)
    higher = multiply(add(hidden.draw("quadratic", REAL), cubic), u)
    return add(waves, multiply(grows, u, add(hidden.draw("linear", REAL), higher)))


def into(domain: Domain, value: Expr) -> Expr:
    """An increasing map of the line onto the domain."""
    low, high = (
        None if end in (INFINITY, negate(INFINITY)) else end for end in (domain.low, domain.high)
    )
    odds = scalar("exp", value)
    if low and high:
        return divide(add(low, multiply(high, odds)), add(UNIT, odds))
    if high:
        return subtract(high, divide(UNIT, odds))
    return add(low, odds) if low else odds if domain.kind == Kind.POSITIVE else value


def _ramp(u: Expr) -> Expr:
    """u + √(1 + u²), which is positive, increasing and convex."""
    return scalar("exp", scalar("asinh", u))


def _shaped(hidden: Coefficients, domain: Domain, properties: Set[str]) -> Expr:
    for opposites in (CURVATURES, TRENDS):
        if properties >= set(opposites):
            raise Misfit(f"a function cannot be both {' and '.join(opposites)}")
    is_monotone, is_concave = not properties.isdisjoint(TRENDS), "concave" in properties
    # A concave function is minus a convex one, which then has the opposite trend.
    falls = ("decreasing" in properties) != is_concave

    def form(part: Coefficients) -> Expr:
        u = part.form(REAL, POSITIVE if is_monotone else REAL)
        return negate(u) if falls else u

    index = hidden.index("bend", Dim.of(WAVES))
    each, grows = hidden.part("bend", index), hidden.switch("grows")
    ramp, line = _ramp(form(hidden.part("ramp"))), form(hidden.part("line"))
    growth = multiply(grows, hidden.draw("growth", POSITIVE), ramp, ramp)
    if properties.isdisjoint(CURVATURES):
        steps = total(
            multiply(each.draw("height", POSITIVE), scalar("atan", form(each))), ref(index)
        )
        plunge = multiply(hidden.switch("plunges"), line, add(UNIT, multiply(line, line)))
        value = add(hidden.draw("level", REAL), steps, growth, plunge)
        return value if domain.kind == Kind.REAL else into(domain, scalar("asinh", value))
    bends = add(
        total(multiply(each.draw("height", POSITIVE), _ramp(form(each))), ref(index)), growth
    )
    if domain.kind == Kind.POSITIVE and not is_concave:
        return add(hidden.draw("level", POSITIVE), bends)
    if domain.kind != Kind.REAL:
        curvature = "concave" if is_concave else "convex"
        raise Misfit(f"an arbitrary {curvature} function cannot keep to {domain.kind} values")
    # A straight line is convex too. A monotone function may instead level off.
    straight = hidden.switch("straight")
    line = multiply(straight, line) if is_monotone else line
    value = add(hidden.draw("level", REAL), line, multiply(subtract(UNIT, straight), bends))
    return negate(value) if is_concave else value


def arbitrary_kernel(
    name: str, span: Span, slots: tuple[Symbol, ...], parameters: tuple[Symbol, ...]
) -> Expr:
    """A product of features, and at most points a Gaussian kernel too, which has full rank."""
    hidden = Coefficients(name, span, tuple(map(ref, slots)))
    argument = replace(parameters[0], hidden=True)

    def at_both(role: str, domain: Domain, shape: Shape) -> list[Expr]:
        inputs = (*hidden.inputs, ref(argument))
        body = arbitrary_function(f"{name}:{role}", span, inputs, domain, shape)
        feature = Symbol(f"{name}:{role}", span, shape, None, body, slots, (argument,), hidden=True)
        return [replace(ref(feature), arguments=(ref(x),)) for x in parameters]

    here, there = at_both("features", REAL, Shape(Dim.of(FEATURES), ONE))
    distance = Apply("squared_norm", (subtract(*map(ref, parameters)),))
    bell = scalar("exp", negate(divide(distance, hidden.draw("width", POSITIVE))))
    has_full_rank = subtract(UNIT, hidden.switch("low rank"))
    local = multiply(has_full_rank, *at_both("height", REAL, SCALAR), bell)
    return add(multiply(transpose(here), there), local)
