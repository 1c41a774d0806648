"""`\\simeq` beside a decimal says that the other side rounds to the digits printed."""

from fractions import Fraction

from stepcheck.ir import build
from stepcheck.ir.nodes import Relation
from stepcheck.language.syntax.tokens import Token, Tokens, spelled


def last_digit(side: Tokens) -> Fraction | None:
    """The unit of the last digit, for a decimal such as -0.25 or `1.5 \\times 10^{-3}`."""
    match side[1:] if side and side[0].text == "-" else side:
        case [Token("number", digits)] if "." in digits:
            power = "0"
        case [
            Token("number", digits),
            Token(text=r"\times" | r"\cdot"),
            Token(text="10"),
            Token("sup", _, [exponent]),
        ]:
            power = spelled(exponent).replace(" ", "")
        case _:
            return None
    if not power.removeprefix("-").isdigit() or len(power) > len("-999"):
        return None
    return Fraction(10) ** (int(power) - len(digits.partition(".")[2]))


def within_half(relation: Relation, unit: Fraction) -> Relation:
    gap = build.scalar("Abs", build.subtract(relation.left, relation.right))
    return Relation(r"\le", gap, build.number(unit / 2))
