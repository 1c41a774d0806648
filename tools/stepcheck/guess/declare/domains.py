"""The values outside which an expression has no meaning, as `\\ln x` has none unless x > 0."""

import re
from collections.abc import Iterator
from itertools import pairwise

from stepcheck.guess.spelling import GAUSSIAN, is_plain, is_transpose, lines_of, split_sup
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
        case [Token("number") | Token(text=r"\pi"), *rest]:
            yield from _positive(tuple(rest))
        case _ if is_plain(inside):
            yield Name.at(inside)[0], POSITIVE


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
