"""Arbitrary densities: formulas whose hidden coefficients are drawn at random."""

from dataclasses import replace

from stepcheck.catalogue.laws import LAWS
from stepcheck.ir.build import (
    INFINITY,
    UNIT,
    ZERO,
    Misfit,
    add,
    allowed,
    as_dim,
    counter,
    divide,
    entry,
    indicator,
    multiply,
    negate,
    normal,
    number,
    ref,
    scalar,
    stack,
    subtract,
    total,
    transpose,
)
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import (
    WHOLE_KINDS,
    Constant,
    Count,
    Domain,
    Entry,
    Expr,
    Filled,
    Ref,
    is_target,
)
from stepcheck.ir.shapes import ONE, Dim
from stepcheck.language.declare.coefficients import POSITIVE, REAL, Coefficients, between, symbol_of
from stepcheck.source import Span

COMPONENTS = 2
# The shape of a gamma or beta component changes by at most e to this power.
SHAPE_REACH = 2
# In a heavy density: minus the logarithm of the rare share, the power of that share by which its
# component lies further out, and the logarithm of the usual scale.
RARITIES, REACHES, LOG_SCALES = between("3", "13"), between("0.6", "1.3"), between("-8", "8")
# At the ends of an interval: the logarithm of the power by which the density rises towards them,
# and the cube root of the log odds of the upper one.
STEEPNESSES, TILTS = between("4", "7"), between("-3", "3")


def arbitrary_density(
    name: str, span: Span, variables: tuple[Expr, ...], given: tuple[Expr, ...]
) -> Expr:
    """A table for the discrete variables, times a mixture for the others given those."""
    discrete = tuple(each for each in variables if _domain(each).is_discrete)
    continuous = tuple(each for each in variables if each not in discrete)
    hidden = Coefficients(name, span, given + discrete)
    factors = []
    if discrete:
        # Fast waves tell discrete values apart, and slow ones suit integrals over what is given.
        smooth = any(not _domain(each).is_discrete for each in given)
        frequencies = between("-1", "1") if smooth else between("-3", "3")
        level = divide(hidden.part("table").waves(frequencies), number(2))
        factors.append(_normalised(scalar("exp", level), discrete))
    if continuous:
        index = hidden.index("component", Dim.of(COMPONENTS))
        each = hidden.part("component", index)
        weight = multiply(each.near("share", "1", "0.6"), each.scale("weight"))
        share = _normalised(weight, (ref(index),))
        parts = (_component(each.part(str(at)), x, ref(index)) for at, x in enumerate(continuous))
        factors.append(total(multiply(share, *parts), ref(index)))
    return multiply(*factors)


def extreme_density(
    name: str, span: Span, variables: tuple[Expr, ...], given: tuple[Expr, ...]
) -> Expr | None:
    """One that is zero somewhere and, over the line or the half-line, has no mean."""
    hidden = Coefficients(name, span, given + variables)
    if all(_domain(x).is_discrete for x in variables):
        root = hidden.wave(between("-3", "3"))
        return _normalised(_sparse_table(hidden, variables) or multiply(root, root), variables)
    if not all(map(_is_unbounded_scalar, variables)):
        return None
    factors = []
    for at, x in enumerate(variables):
        own = Coefficients(f"{name}:{at}", span, given)
        is_real, width = _domain(x).kind == Kind.REAL, own.draw("width", POSITIVE)
        u = divide(subtract(x if is_real else scalar("log", x), own.draw("centre", REAL)), width)
        spread = add(UNIT, multiply(u, u))
        below = multiply(Constant("pi"), spread, spread, width, UNIT if is_real else x)
        factors.append(divide(multiply(number(2), u, u), below))
    return multiply(*factors)


def _sparse_table(hidden: Coefficients, variables: tuple[Expr, ...]) -> Expr | None:
    """A weight of its own for each value of the inputs, if they can be counted. Half are zero."""
    places = {}
    for at, x in enumerate(each for each in hidden.inputs if _domain(each).kind != Kind.INDEX):
        domain = _domain(x)
        low, high = (as_dim(end) if end else None for end in (domain.low, domain.high))
        if not (domain.kind in WHOLE_KINDS and x.shape.is_scalar) or low is None or high is None:
            return None
        places[counter(f"{hidden.name}:{at}", hidden.span, high, low)] = x

    def table(role: str, domain: Domain) -> Expr:
        cell = hidden.part("table", *places).draw(role, domain)
        assert isinstance(cell, Ref)
        return replace(cell, indices=tuple(places.get(s, ref(s)) for s in cell.symbol.slots))

    is_possible = table("possible", Domain(Kind.BINARY, ZERO, UNIT))
    is_empty = subtract(UNIT, is_possible)
    for variable in filter(is_target, variables):
        is_empty = total(is_empty, variable, operation="multiply")
    return multiply(add(is_possible, is_empty), table("weight", POSITIVE))


def heavy_density(
    name: str, span: Span, variables: tuple[Expr, ...], given: tuple[Expr, ...]
) -> Expr | None:
    """A narrow peak, and a rare component so far out that it rules the higher moments."""
    if all(_domain(x).is_discrete for x in variables):
        return extreme_density(name, span, variables, given)
    x, hidden = variables[0], Coefficients(name, span, given)
    if len(variables) > 1 or not x.shape.is_scalar:
        return None
    if not _is_unbounded_scalar(x):
        return _piled_at_ends(hidden, x)
    rarity = hidden.draw("rarity", RARITIES)
    near = scalar("exp", hidden.draw("scale", LOG_SCALES))
    far = multiply(near, scalar("exp", multiply(rarity, hidden.draw("reach", REACHES))))
    share = scalar("exp", negate(rarity))

    def component(size: Expr, role: str) -> Expr:
        if _domain(x).kind == Kind.POSITIVE:
            u = divide(x, size)  # a gamma of shape 2, with no sum whose zeros would be sought
            return divide(multiply(u, scalar("exp", negate(u))), size)
        return normal(x, multiply(size, hidden.draw(role, REAL)), multiply(size, size))

    usual = multiply(subtract(UNIT, share), component(near, "centre"))
    return add(usual, multiply(share, component(far, "outlier")))


def _piled_at_ends(hidden: Coefficients, x: Expr) -> Expr | None:
    """An interval has no tails. Its extremes put the mass at one end, or share it between both."""
    low, high = _domain(x).low, _domain(x).high
    if not (low and high) or {low, high} & {INFINITY, negate(INFINITY)}:
        return None
    width, power = subtract(high, low), scalar("exp", hidden.draw("steepness", STEEPNESSES))
    place, tilt = divide(subtract(x, low), width), hidden.draw("tilt", TILTS)
    odds = scalar("exp", multiply(tilt, tilt, tilt))
    upper, lower = (LAWS["beta"].density(place, *ab) for ab in ((power, UNIT), (UNIT, power)))
    return divide(add(multiply(odds, upper), lower), multiply(add(UNIT, odds), width))


def _is_unbounded_scalar(x: Expr) -> bool:
    return x.shape.is_scalar and _domain(x).kind in (Kind.REAL, Kind.POSITIVE)


def _domain(name: Expr) -> Domain:
    return symbol_of(name).domain or Domain(Kind.REAL)


def _normalised(weight: Expr, variables: tuple[Expr, ...]) -> Expr:
    whole = weight
    for variable in variables:
        assert isinstance(variable, Ref | Entry)
        whole = total(whole, variable)
    tests = tuple(test for each in variables if is_target(each) for test in allowed(each))
    return divide(multiply(indicator(tests), weight) if tests else weight, whole)


def _component(hidden: Coefficients, x: Expr, component: Expr) -> Expr:
    domain = _domain(x)
    row, shared = hidden.index("row", x.shape.rows), _shared(hidden, component)
    if domain.kind == Kind.SIMPLEX and x.shape.columns == ONE:
        counts = stack(_shape(hidden.part("row", row), "count", "3"), row, None)
        return LAWS["dirichlet"].density(x, counts)
    if domain.kind == Kind.SPD:
        tilt = stack(hidden.part("row", row).near("tilt", "0", "0.6"), row, None)
        scale = add(Filled("identity", shape=x.shape), multiply(tilt, transpose(tilt)))
        freedom = add(Count(x.shape.rows), hidden.near("freedom", "7", "1"))
        return LAWS["wishart"].density(
            x, divide(scale, multiply(number(8), shared.scale("rate"))), freedom
        )
    if domain.kind not in (Kind.REAL, Kind.POSITIVE, Kind.INTERVAL):
        raise Misfit(
            f"an arbitrary density cannot range over {symbol_of(x)}, of type {domain.kind}"
        )
    if x.shape.is_scalar:
        return _scalar_component(hidden, x, domain, component)
    column = hidden.index("column", x.shape.columns)
    place = entry(x, ref(row), ref(column))
    each = _scalar_component(hidden.part("entry", row, column), place, domain, component)
    return total(total(each, ref(row), operation="multiply"), ref(column), operation="multiply")


def _shared(hidden: Coefficients, component: Expr) -> Coefficients:
    return replace(hidden, inputs=tuple(each for each in hidden.inputs if each != component))


def _shape(hidden: Coefficients, role: str, middle: str) -> Expr:
    """From a singular end to a sharp peak, but never one so narrow that a grid would miss it."""
    reach = number(SHAPE_REACH)
    power = multiply(reach, scalar("tanh", divide(hidden.log_scale(f"{role} scale"), reach)))
    return multiply(hidden.near(role, middle, "1"), scalar("exp", power))


def _scalar_component(hidden: Coefficients, x: Expr, domain: Domain, component: Expr) -> Expr:
    """Components that lie apart and differ in weight give any skew, and tails of any weight."""
    shared = _shared(hidden, component)
    if domain.low and domain.high:
        width = subtract(domain.high, domain.low)
        share, shapes = (
            divide(subtract(x, domain.low), width),
            (_shape(hidden, r, "4") for r in "ab"),
        )
        return divide(LAWS["beta"].density(share, *shapes), width)
    width = shared.scale("width")
    if domain.kind == Kind.POSITIVE:
        rate = divide(hidden.near("rate", "3", "0.7"), width)
        return LAWS["gamma"].density(x, _shape(hidden, "shape", "4"), rate)
    # One variance for all components keeps the logarithm of the mixture gentle in its tails.
    mean = add(hidden.shift("centre"), multiply(width, hidden.near("mean", "0", "1")))
    return normal(x, mean, multiply(width, width, shared.near("variance", "1.2", "0.4")))
