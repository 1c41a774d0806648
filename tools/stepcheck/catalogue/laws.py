"""The named distributions."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import assert_never

from stepcheck.ir.build import (
    UNIT,
    ZERO,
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
from stepcheck.ir.kinds import Kind, LawName
from stepcheck.ir.nodes import Constant, Count, Domain, Expr
from stepcheck.ir.shapes import SCALAR, Shape
from stepcheck.source import Span

_HALF = number(Fraction(1, 2))
_NOWHERE = Span(Path())


@dataclass(frozen=True)
class Moments:
    """Small rules that reproduce a law's moments exactly, in place of quadrature."""

    make: str
    levels: int
    # If not, they also serve for quotients, roots and logarithms.
    polynomial: bool = False


@dataclass(frozen=True)
class NamedLaw:
    support: Domain
    # The shapes of the parameters, given the variable's.
    parameters: Callable[[Shape], list[Shape]]
    # The density or probability, given the variable and then the parameters.
    density: Callable[..., Expr]
    moments: Moments | None = None


@cache
def named_law(name: LawName) -> NamedLaw | None:
    rules = ".evaluate.quadrature.moments"
    match name:
        case LawName.NORMAL:
            return NamedLaw(
                Domain(Kind.REAL),
                lambda x: [x, Shape(x.rows, x.rows)],
                normal,
                Moments(f"{rules}:normal", levels=4, polynomial=True),
            )
        case LawName.GAMMA:
            return NamedLaw(
                Domain(Kind.POSITIVE),
                lambda x: [SCALAR, SCALAR],
                _gamma,
                Moments(f"{rules}:gamma", levels=3),
            )
        case LawName.EXPONENTIAL:
            return NamedLaw(
                Domain(Kind.POSITIVE), lambda x: [SCALAR], lambda x, rate: _gamma(x, UNIT, rate)
            )
        case LawName.BETA:
            return NamedLaw(
                Domain(Kind.INTERVAL, ZERO, UNIT),
                lambda x: [SCALAR, SCALAR],
                lambda x, a, b: _dirichlet(blocks([[x], [subtract(UNIT, x)]]), blocks([[a], [b]])),
                Moments(f"{rules}:beta", levels=3),
            )
        case LawName.BERNOULLI:
            return NamedLaw(
                Domain(Kind.BINARY, ZERO, UNIT),
                lambda x: [x],
                lambda x, p: add(multiply(x, p), multiply(subtract(UNIT, x), subtract(UNIT, p))),
            )
        case LawName.CATEGORICAL:
            return NamedLaw(
                Domain(Kind.ONEHOT), lambda x: [x], lambda x, p: multiply(transpose(x), p)
            )
        case LawName.DIRICHLET:
            return NamedLaw(
                Domain(Kind.SIMPLEX),
                lambda x: [x],
                _dirichlet,
                Moments(f"{rules}:dirichlet", levels=3),
            )
        case LawName.WISHART:
            return NamedLaw(
                Domain(Kind.SPD),
                lambda x: [x, SCALAR],
                _wishart,
                Moments(f"{rules}:wishart", levels=3),
            )
        case LawName.DENSITY | LawName.JOINT:
            return None
    assert_never(name)


def _exp(*terms: Expr) -> Expr:
    return scalar("exp", add(*terms))


def _log(x: Expr) -> Expr:
    return scalar("log", x)


def _log_kernel(x: Expr, a: Expr) -> Expr:
    return subtract(multiply(subtract(a, UNIT), _log(x)), scalar("loggamma", a))


def _gamma(x: Expr, shape: Expr, rate: Expr) -> Expr:
    scaled = multiply(rate, x)
    return _exp(_log(rate), _log_kernel(scaled, shape), negate(scaled))


def _dirichlet(x: Expr, counts: Expr) -> Expr:
    k = ref(counter("class", _NOWHERE, x.shape.rows))
    share, count = entry(x, k, UNIT), entry(counts, k, UNIT)
    return _exp(scalar("loggamma", total(count, k)), total(_log_kernel(share, count), k))


def _wishart(x: Expr, scale: Expr, freedom: Expr) -> Expr:
    half_freedom = multiply(_HALF, freedom)
    side, i = Count(x.shape.rows), ref(counter("row", _NOWHERE, x.shape.rows))
    scaled = multiply(_HALF, power(scale, number(-1)), x)
    gammas = scalar("loggamma", add(half_freedom, multiply(_HALF, subtract(UNIT, i))))
    return _exp(
        multiply(half_freedom, _log(of_matrix("determinant", scaled))),
        negate(multiply(_HALF, add(side, UNIT), _log(of_matrix("determinant", x)))),
        negate(of_matrix("trace", scaled)),
        negate(total(gammas, i)),
        multiply(_HALF, _HALF, side, subtract(UNIT, side), _log(Constant("pi"))),
    )


# By the word that a `~` line uses.
LAWS = {str(name): law for name in LawName if (law := named_law(name))}
