"""The values outside which an expression has no meaning, as `\\ln x` has none unless x > 0."""

import re
from collections.abc import Iterator
from itertools import pairwise

from stepcheck.guess.spelling import (
    GAUSSIAN,
    is_derivative,
    is_plain,
    is_transpose,
    lines_of,
    split_sup,
)
from stepcheck.language.names.patterns import Name
from stepcheck.language.reader.reader import END
from stepcheck.language.syntax.tokens import Token, Tokens, spelled

POSITIVE, SHARE, COVARIANCE = "positive", "interval(0, 1)", "covariance"
_WHOLE_LETTERS = tuple("ijkmnN")
_POSITIVE_PARAMETERS = re.compile(r"\\mathrm\{(Gam|Gamma|Exp|Exponential|Beta)\}")
Domains = Iterator[tuple[Name, str]]


def domains_in(side: Tokens) -> dict[Name, str]:
    found = [pair for line in lines_of(side) for at in range(len(line)) for pair in _at(line, at)]
    return dict(sorted(found, key=lambda pair: pair[1] == SHARE))


def differences_in(side: Tokens) -> Iterator[Tokens]:
    """The differences under a root or a logarithm, which are not always positive."""
    for line in lines_of(side):
        for before, token in pairwise((END, *line)):
            is_inside = token.kind == "root" or before.text in (r"\ln", r"\log")
            is_difference = any(part.text == "-" for part in token.inner) and not token.parts[1:]
            if is_inside and is_difference and not any(_positive(token.inner)):
                yield token.inner


def _at(line: Tokens, at: int) -> Domains:
    use, end = Name.at(line, at)
    if use.head.text in (r"\ln", r"\log") and use.bracket:
        yield from _positive(use.bracket.inner)
    elif use.head.text in (r"\ln", r"\log") and line[end:] and line[end].kind == "letter":
        argument = Name.at(line, end)[0]
        yield from () if argument.sup else [(Name(argument.head, argument.sub), POSITIVE)]
    elif use.head.text in (r"\ln", r"\log") and line[end:] and line[end].kind == "fraction":
        yield from _positive(line[end : end + 1])
    elif use.head.kind == "root" and not use.head.parts[1:]:
        yield from _positive(use.head.inner)
    elif use.head.kind == "letter" and use.bracket:
        yield from _parameters(use)
    elif _is_real_power(use.sup) and use.head.kind == "bracket":
        yield from _positive(use.head.inner)
    elif _is_real_power(use.sup) and use.head.kind == "letter":
        yield Name(use.head, use.sub), POSITIVE


def _is_real_power(sup: Tokens) -> bool:
    letters = (token.text for token in split_sup(sup)[1] if token.kind == "letter")
    return not is_transpose(sup) and any(text not in _WHOLE_LETTERS for text in letters)


def _positive(inside: Tokens) -> Domains:
    match inside:
        case [Token(text="1"), Token(text="-"), *rest] if is_plain(tuple(rest)):
            yield Name.at(tuple(rest))[0], SHARE
        case [Token("fraction") as ratio] if not is_derivative(ratio):
            yield from (pair for part in ratio.parts for pair in _positive(part))
        case _:
            yield from ((name, POSITIVE) for name in factors_of(inside))


def factors_of(product: Tokens) -> list[Name]:
    """The names that decide the sign of a product or a quotient. A sum has none."""
    names, at = list[Name](), 0
    while at < len(product):
        token, (use, end) = product[at], Name.at(product, at)
        if token.kind == "fraction" and not (use.sup or is_derivative(token)):
            names += (name for part in token.parts for name in factors_of(part))
            end = at + 1
        elif token.kind == "number" or token.text in (r"\pi", "/", r"\cdot"):
            end -= use.bracket is not None
        elif token.kind != "letter" or use.bracket or is_transpose(use.sup):
            return []
        elif spelled((parts := split_sup(use.sup))[1]) in ("", "3"):
            names.append(Name(token, use.sub, parts[0]))
        at = end
    return names


def complemented(side: Tokens) -> Iterator[Name]:
    """The p of a factor `(1 - p)`, which in a probability is one itself."""
    for token in side:
        if token.text == "(":
            yield from (name for name, kind in _positive(token.inner) if kind == SHARE)


def tall_matrices(side: Tokens) -> Iterator[tuple[Name, bool]]:
    """For the A of `(A^T A)^{-1}` True, and for that of `(A A^T)^{-1}` False."""
    for token, power in (pair for line in lines_of(side) for pair in pairwise(line)):
        is_inverse = token.text == "(" and power.kind == "sup" and spelled(power.inner) == "- 1"
        if not (is_inverse and token.inner):
            continue
        first, end = Name.at(token.inner)
        name, second = Name(first.head, first.sub), Name.of(token.inner[end:])
        is_tall = is_transpose(first.sup)
        if second and Name(second.head, second.sub) == name and is_transpose(second.sup) != is_tall:
            yield name, is_tall


def _parameters(law: Name) -> Domains:
    names = [Name.at(each)[0] if is_plain(each) else None for each in law.arguments]
    if law.head.text in (GAUSSIAN, "N") and names[1:]:
        spread = Name.of(law.arguments[-1])
        is_precision = spread and not spread.bracket and spelled(spread.sup) == "- 1"
        if name := Name(spread.head, spread.sub) if spread and is_precision else names[-1]:
            yield name, COVARIANCE
    elif _POSITIVE_PARAMETERS.fullmatch(law.head.text):
        yield from ((name, POSITIVE) for name in names if name)
    elif law.head.text.startswith(r"\mathrm{Ber") and names[-1]:
        yield names[-1], SHARE
