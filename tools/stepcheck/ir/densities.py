"""The standard densities, as expressions."""

from fractions import Fraction

from stepcheck.ir.build import (
    UNIT,
    add,
    blocks,
    counter,
    entry,
    multiply,
    negate,
    normal,
    number,
    of_matrix,
    power,
    ref,
    scalar,
    subtract,
    total,
    transpose,
)
from stepcheck.ir.nodes import Constant, Count, Expr
from stepcheck.source import Span

HALF = number(Fraction(1, 2))


def density(name: str, x: Expr, parameters: tuple[Expr, ...], span: Span) -> Expr:
    """The density or probability of `x` under a named `Law`."""
    match name, parameters:
        case "normal", (mean, covariance):
            return normal(x, mean, covariance)
        case "bernoulli", (chance,):
            return add(multiply(x, chance), multiply(subtract(UNIT, x), subtract(UNIT, chance)))
        case "categorical", (chances,):
            return multiply(transpose(x), chances)
        case "gamma", (shape, rate):
            scaled = multiply(rate, x)
            return _exp(_log(rate), _log_kernel(scaled, shape), negate(scaled))
        case "beta", (a, b):
            return _dirichlet(blocks([[x], [subtract(UNIT, x)]]), blocks([[a], [b]]), span)
        case "dirichlet", (counts,):
            return _dirichlet(x, counts, span)
    scale, freedom = parameters
    return _wishart(x, scale, multiply(HALF, freedom), span)


def _exp(*terms: Expr) -> Expr:
    return scalar("exp", add(*terms))


def _log(x: Expr) -> Expr:
    return scalar("log", x)


def _log_kernel(x: Expr, a: Expr) -> Expr:
    return subtract(multiply(subtract(a, UNIT), _log(x)), scalar("loggamma", a))


def _dirichlet(x: Expr, counts: Expr, span: Span) -> Expr:
    k = ref(counter("class", span, x.shape.rows))
    share, count = entry(x, k, UNIT), entry(counts, k, UNIT)
    return _exp(scalar("loggamma", total(count, k)), total(_log_kernel(share, count), k))


def _wishart(x: Expr, scale: Expr, half_freedom: Expr, span: Span) -> Expr:
    side, i = Count(x.shape.rows), ref(counter("row", span, x.shape.rows))
    scaled = multiply(HALF, power(scale, number(-1)), x)
    gammas = scalar("loggamma", add(half_freedom, multiply(HALF, subtract(UNIT, i))))
    return _exp(
        multiply(half_freedom, _log(of_matrix("determinant", scaled))),
        negate(multiply(HALF, add(side, UNIT), _log(of_matrix("determinant", x)))),
        negate(of_matrix("trace", scaled)),
        negate(total(gammas, i)),
        multiply(HALF, HALF, side, subtract(UNIT, side), _log(Constant("pi"))),
    )
