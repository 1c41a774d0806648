"""Reads what the prose says a symbol is, as in "let $A$ be a symmetric $n \\times n$ matrix"."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from stepcheck.language.document import Document
from stepcheck.language.names.patterns import Name
from stepcheck.language.syntax.tokens import (
    Tokens,
    listed,
    of_layout,
    sides_of,
    signs_of,
    spelled,
    split,
    unmarked,
)
from stepcheck.manuscript import Formula
from stepcheck.source import Diagnostic

# The first that matches gives the type. Each must narrow no more than its words do.
TYPES = {
    r"semi-?definite": "psd",
    r"positive[- ]definite|(covariance|precision) matri": "spd",
    r"\bsymmetric": "symmetric",
    r"ortho(gonal|normal) .*matri|rotation matri": "orthogonal",
    r"square( .*matri| ?$)|invertible|non-?singular": "square",
    r"matri(x|ces)": "matrix",
    r"probability vector": "simplex",
    r"\bvectors?\b": "vector",
    r"function|densit|distribution": "",
    r"positive (integer|whole)|natural number|number of|sample size": "size",
    r"non-?negative (integer|whole)|\bcounts?\b": "count",
    r"\bintegers?\b|whole number": "integer",
    r"\bbinary": "binary",
    r"\bcomplex": "complex",
    r"\bprobabilit(y|ies)": "probability",
    r"non-?negative": "nonnegative",
    r"\bpositive|standard deviation": "positive",
    r"\b(variance|precision|mass|radius|length|volume)s?$": "positive",
    r"\breals?\b|\bscalars?\b|\bnumbers?\b": "real",
}
SPECIAL_SQUARES = ("psd", "spd", "symmetric", "orthogonal")
SQUARES = (*SPECIAL_SQUARES, "square")
ARRAYS = (*SQUARES, "matrix", "vector", "simplex")
SLOT = r"\0\d+\0"
LIST = rf"{SLOT}(?:(?:,? and |, ){SLOT})*"
# A description stops at the end of its clause, and may hold a size such as $n \times p$.
_STOP = r"(?:of|with|and|or|that|which|whose|where|such|for|in|on|if|so|then|from|to|by|is|are)"
_WORD = rf"(?!{_STOP}\b)(?:[\w-]+|{SLOT}-dimensional|{SLOT}(?= \w))"
_AFTER = re.compile(rf"({LIST}) (be|is|are|denotes?) ((?:number of|{_WORD})(?:,? {_WORD})*)")
_BEFORE = re.compile(rf"((?:{_WORD} ){{1,5}}|number of \w+ )(?=({LIST}))")
DENIAL = re.compile(r"\b(not|no|never|neither)\b|non-?(?!negative|singular|zero)|anti|skew")
# A description with one of these words may name a type, and yet not give it.
_HEDGE = re.compile(
    r"(?<!non-)\bnegative|\b(log|logarithm|indefinite|almost|nearly|possibly|perhaps|usually)\b"
)
# After these words, what was supposed no longer holds.
LIFTING = re.compile(
    r"(?i)\b(in general|general case|otherwise|conversely|if not|no longer|other case"
    r"|(drop|relax|remov|lift|without)\w* [\w ]{0,20}(assum|restrict|condition|hypothes)\w*)\b"
)
_GENERAL = re.compile(r"\b(any|all|every|arbitrary|general)\b")
_UNFINISHED = re.compile(r" or\b|['’]s\b")
_DOUBTED = re.compile(r"\b(whether|unless|(not|without) (assum|suppos|requir|know)\w*)\b")
_CONCLUDING = re.compile(r"\b(so|hence|thus|therefore|then|show|prove|follows|implies|clearly)\b")


@dataclass
class Hint:
    type: str = ""
    lengths: tuple[str, ...] = ()
    is_random: bool = False
    is_unit: bool = False


def maths_of(document: Document) -> dict[int, Tokens]:
    """The tokens of each formula that can be read."""
    maths = {}
    for number, layout in document.layouts.items():
        with suppress(Diagnostic):
            maths[number] = unmarked(of_layout(layout))
    return maths


def prose_of(formulas: Sequence[Formula]) -> str:
    """The text, with each formula as its number between two NULs."""
    pieces = (f"{formula.before}\0{at}\0" for at, formula in enumerate(formulas))
    return re.sub(r"[^\S\n]+", " ", "".join(pieces) + (formulas[-1].after if formulas else ""))


def clause_before(prose: str, place: int) -> str:
    return re.split(r"[.!?;]\s|\n\n", prose[max(place - 200, 0) : place])[-1].lower()


def read_hints(formulas: Sequence[Formula], maths: Mapping[int, Tokens]) -> dict[Name, Hint]:
    hints: dict[Name, Hint] = defaultdict(Hint)
    prose = re.sub("[()]", "", prose_of(formulas))
    introduced = {at for slots in re.findall(rf"({LIST}) be\b", prose) for at in numbers_in(slots)}
    described = set[Name]()
    for slots, description in _descriptions(prose):
        if DENIAL.search(description) or _HEDGE.search(description):
            continue
        kind = next((kind for words, kind in TYPES.items() if re.search(words, description)), "")
        sizes = (_lengths(maths.get(number, ())) for number in numbers_in(description))
        lengths = next((each for each in sizes if each[1:] or "-dimensional" in description), ())
        for at in numbers_in(slots):
            for name in _subjects(maths.get(at, ())):
                hint, is_anew = hints[name], at in introduced or _GENERAL.search(description)
                hint.type = _wider(hint.type, kind) if is_anew else hint.type or kind
                hint.lengths = hint.lengths or lengths
                says_unit = bool(re.search(r"\bunit( \w+)? vector", description))
                is_first = name not in described
                hint.is_unit = says_unit and is_first or hint.is_unit and (says_unit or not is_anew)
                described.add(name)
                hint.is_random |= "random" in description
    for tokens in maths.values():
        _read_membership(tokens, hints)
    for hint in hints.values():
        if hint.type in ("matrix", "") and hint.lengths:
            hint.lengths = hint.lengths[:1] if hint.lengths[1:] == ("1",) else hint.lengths
            hint.type = "matrix" if hint.lengths[1:] else "vector"
    return dict(hints)


def _wider(first: str, second: str) -> str:
    """A name that is introduced twice has one type, which must allow both."""
    if first == second or not (first and second):
        return first or second
    return "real" if first not in ARRAYS else "matrix" if first in SQUARES else first


def _descriptions(prose: str) -> Iterator[tuple[str, str]]:
    lifted = max((found.start() for found in LIFTING.finditer(prose)), default=0)
    for found in _AFTER.finditer(prose):
        clause = clause_before(prose, found.start())
        is_case = found.start() < lifted and re.search(r"\b(if|when|suppose|assume)\b", clause)
        if is_case or _UNFINISHED.match(prose, found.end()) or _DOUBTED.search(clause):
            continue
        is_premise = re.search(r"\b(where|if|since|because|suppose|assume)\b[^,]*$", clause)
        if found[2] == "be" or is_premise or not _CONCLUDING.search(clause):
            yield found[1], found[3].lower()
    for found in re.finditer(rf"\b(?:with|for) ({LIST}) (positive|real)\b(?![ -]\w)", prose):
        yield found[1], found[2]
    for sentence in prose.split("."):
        if told := re.match(r"(?s).*\b(all|both) positive\b", sentence):
            yield from () if DENIAL.search(told[0]) else [(told[0], "positive")]
    for found in _BEFORE.finditer(prose):
        last = found[1].split()[-1].lower()
        names_a_kind = any(re.search(words, last) for words in TYPES)
        if prose.endswith(" or ", 0, found.start()):
            continue
        if names_a_kind or re.match("number of|.*(variable|constant|parameter)s? $", found[1]):
            yield found[2], found[1].lower()


def numbers_in(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\0(\d+)\0", text)]


def _subjects(tokens: Tokens) -> Iterator[Name]:
    """The names that a formula such as `a, b`, `\\sigma^2` or `x \\in S` is about."""
    for piece in listed(sides_of(tokens)[0]):
        if (name := Name.of(piece)) and not name.bracket and spelled(name.sup) != "2":
            yield name


def _lengths(tokens: Tokens) -> tuple[str, ...]:
    lengths = split(tokens, lambda token: token.text == r"\times")
    is_simple = all(len(length) == 1 and not length[0].parts for length in lengths)
    return tuple(map(spelled, lengths)) if is_simple and len(lengths) <= 2 else ()


def lengths_of(space: Tokens) -> tuple[str, ...]:
    """`n` and `p`, for the set of real matrices of that size."""
    match space:
        case [reals, script] if reals.text == r"\mathbb{R}" and script.kind == "sup":
            return _lengths(script.inner)
    return ()


def _read_membership(tokens: Tokens, hints: dict[Name, Hint]) -> None:
    """As in `A \\in \\mathbb{R}^{n \\times p}, x \\sim q`."""
    names: list[Name] = []
    for piece in listed(tokens):
        names += _subjects(piece)
        sign = "".join(token.text for token in signs_of(piece))
        for name in names if sign == r"\sim" else ():
            hints[name].is_random = True
        if sign == r"\in" and (lengths := lengths_of(sides_of(piece)[1])):
            for name in names:
                hints[name].lengths = lengths
        names = [] if sign else names
