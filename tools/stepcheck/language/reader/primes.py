"""A prime on a bracket, as in `(x^2)'`, is the derivative by the only variable in sight."""

from collections.abc import Iterable
from itertools import pairwise

from stepcheck.ir import build
from stepcheck.ir.build import Misfit
from stepcheck.ir.nodes import Expr, sources, walk
from stepcheck.language.names.patterns import PRIME
from stepcheck.language.reader.differentiation import TOTAL, differentiated
from stepcheck.language.syntax.tokens import GROUPING, Token, Tokens

UNCLEAR = (
    "a prime on a bracket needs a step with one scalar variable, and no `from`",
    r"Name the variable, as in `\frac{d}{dx}`.",
)


def is_primed(token: Token, sup: Token) -> bool:
    is_bracket = token.kind == "bracket" and token.text in GROUPING
    return is_bracket and sup.kind == "sup" and {mark.text for mark in sup.inner} == {PRIME}


def has_primed_bracket(tokens: Tokens) -> bool:
    return any(is_primed(*pair) for pair in pairwise(tokens)) or any(
        has_primed_bracket(part) for token in tokens for part in token.parts
    )


def is_of_scalars(value: Expr) -> bool:
    """Among arrays a prime is a transpose."""
    return all(node.shape.is_scalar for node in walk(value, through_definitions=False))


def only_variable(values: Iterable[Expr]) -> Expr | None:
    match list({symbol for value in values for symbol in sources(value)}):
        case [symbol] if symbol.shape.is_scalar and not (symbol.slots or symbol.mentions):
            return build.ref(symbol)
    return None


def derivative(value: Expr, sup: Token) -> Expr:
    if (variable := only_variable([value])) is None:
        raise Misfit(r"a prime needs a bracket with one variable: write `\frac{d}{dx}`")
    return differentiated(value, [variable] * len(sup.inner), TOTAL)
