"""Tells names, words, calls and powers apart, in formulas that declare nothing."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from stepcheck.language.names import words
from stepcheck.language.names.patterns import PRIME, Name, increment
from stepcheck.language.reader import builtins, choices, expectations
from stepcheck.language.reader.reader import END, TRANSPOSES
from stepcheck.language.syntax.tokens import (
    GROUPING,
    Token,
    Tokens,
    arguments_of,
    deep,
    has_relation,
    spelled,
    word,
)

GAUSSIAN = r"\mathcal{N}"
_LABELS = ("*", r"\ast", r"\star", r"\dagger", PRIME)
_FUNCTION_LETTERS = ("f", "g", "h", r"\phi", r"\varphi", r"\psi", r"\Phi", r"\ell")
_BUILT_IN = re.compile(
    r"\\mathrm\{(d|e|const|constant|cst|arg|argmin|argmax)\}"
    r"|\\(mathbf|boldsymbol)\{[I01]\}|\\mathbb\{[RNZC]\}"
)
_T = Token("letter", "T")
# A function is known by its letter and subscript.
Head = tuple[str, Tokens]


def is_word(token: Token) -> bool:
    return re.fullmatch(r"\\mathrm\{\w\w+\}|[A-Za-z]{2,}", token.text) is not None


def is_bold(token: Token) -> bool:
    return re.search(r"\\(mathbf|boldsymbol|vec)\b", token.text) is not None


def stem(token: Token) -> str:
    """The letter without its font or accent."""
    return re.sub(r"\\[a-z]+(?=[{\\])|[{}]", "", token.text)


def is_capital(token: Token) -> bool:
    return stem(token).lstrip("\\")[:1].isupper() and not is_word(token)


def is_transpose(script: Tokens) -> bool:
    return bool(script) and script[-1].text in TRANSPOSES and spelled(script[:-1]) in ("", "-")


def is_plain(tokens: Tokens) -> bool:
    name = Name.of(tokens)
    return name is not None and not name.bracket and not split_sup(name.sup)[1]


def split_sup(sup: Tokens) -> tuple[Tokens, Tokens]:
    """The part of a superscript that belongs to the name, and the power or transpose."""
    first = sup[0] if sup else END
    is_label = first.text.startswith(r"\mathrm") and not builtins.is_function(Name(first))
    is_own = first.text in _LABELS or (is_label and not is_transpose(sup))
    is_counter = first.text == "(" and not sup[1:] and len(first.inner) <= 3
    own = 1 + (first.text == PRIME and sup[1:2] == sup[:1]) if is_own or is_counter else 0
    return sup[:own], sup[own:]


@dataclass
class Spelling:
    """What only a whole file shows: which letters make words, and which are functions."""

    words: set[str] = field(default_factory=set)
    functions: set[Head] = field(default_factory=set)
    bare: set[Head] = field(default_factory=set)
    # Those of `I`, `T` and `e` that are names, and not the identity, transpose or constant.
    plain: set[str] = field(default_factory=set)
    # Whether `E(X)` is an average, as `E[X]` is.
    is_statistical: bool = False
    # Whether `d` outside an integral makes a differential, as in `du = 2 x \, dx`.
    has_differentials: bool = False

    @staticmethod
    def of(sides: Sequence[Tokens], prose: str = "") -> Spelling:
        """`sides` has the left and the right side of each step."""
        is_statistical = bool(re.search("random variable|expect(ation|ed)", prose))
        has_matrices = bool(re.search("matri[xc]", prose))
        lines = [line for side in sides for line in lines_of(side)]
        found = Spelling(_words(lines, sides), is_statistical=is_statistical)
        if any(token.text == "T" for line in lines if not is_transpose(line) for token in line):
            found.plain.add("T")
        tokens = [token for line in lines for token in line]
        marks = (token.inner for token in found.joined(tuple(tokens)) if token.kind == "sup")
        has_arrays = any(map(is_bold, tokens)) or any(map(is_transpose, marks))
        powers = (spelled(token.inner) for token in tokens if token.kind == "sup")
        is_named = any(spelled(side) == "I" for side in sides[::2])
        has_arrays |= any(token.text == r"\det" for token in tokens) or "- 1" in powers
        if not has_arrays and (is_named or not has_matrices):
            found.plain.add("I")
        for line in map(found.joined, lines):
            for at in (at for at, token in enumerate(line) if token.kind == "letter"):
                use = Name.at(line, at)[0]
                head = use.head.text, use.sub
                if not use.bracket:
                    found.bare.add(head)
                elif _must_be_call(use) or use.head.text in _FUNCTION_LETTERS:
                    found.functions.add(head)
        return found

    def read_equations(self, sides: Sequence[Tokens]) -> None:
        """Settles `d` and `e`, for a file that is to have one meaning for each throughout."""
        self.has_differentials = any(map(_relates_differentials, sides[::2], sides[1::2]))
        if _names_e(sides):
            self.plain.add("e")

    def joined(self, tokens: Tokens) -> Tokens:
        for at, run in reversed(list(words.runs(tokens))) if self.words else ():
            if run.text in self.words:
                tokens = (*tokens[:at], run, *tokens[at + len(run.text) :])
        for at, token in reversed(list(enumerate(tokens))):
            if token.text == r"\Delta" and (pair := increment(tokens, at)):
                tokens = (*tokens[:at], pair, *tokens[at + 2 :])
            elif "T" in self.plain and token.kind == "sup" and token.inner[-1:] == (_T,):
                power = replace(token, parts=((Token("bracket", r"\{", token.parts),),))
                tokens = (*tokens[:at], power, *tokens[at + 1 :])
        return tokens

    def is_average(self, use: Name) -> bool:
        is_italic = use.head.text == "E" and ("E", ()) not in self.bare
        if is_italic and use.bracket:
            return self.is_statistical or use.bracket.text == "["
        return use.head.text in words.MOMENTS or expectations.is_average(use.head)

    def is_call(self, use: Name) -> bool:
        head = use.head.text, use.sub
        if not use.bracket:
            return False
        is_function = head in self.functions or is_word(use.head)
        return _must_be_call(use) or (is_function and head not in self.bare)


def _relates_differentials(left: Tokens, right: Tokens) -> bool:
    is_differential = bool(left) and left[0].text == "d" and is_plain(left[1:])
    return is_differential and any(a.text == "d" and b.kind == "letter" for a, b in pairwise(right))


def _names_e(sides: Sequence[Tokens]) -> bool:
    """As in `e = y - X w`, if no exponential is printed and no series or limit gives it."""
    lines = [line for side in sides for line in lines_of(side)]
    pairs = zip(sides[::2], sides[1::2], strict=False)
    values = [right for left, right in pairs if spelled(left) == "e"]
    uses = (Name.at(line, at)[0] for line in lines for at, t in enumerate(line) if t.text == "e")
    has_powers = any(
        spelled(use.sup) not in ("", "2") and not is_transpose(use.sup) for use in uses
    )
    kinds = {token.kind for value in values[:1] for token in deep(value)}
    return "letter" in kinds and "large" not in kinds and not has_powers


def _must_be_call(use: Name) -> bool:
    """`f(x)`, `f(0)` or `p(x, y)`: a factor would need no brackets."""
    assert use.bracket
    inside = use.bracket.inner
    if use.bracket.text == r"\{" or is_transpose(use.sup) or is_bold(use.head) and use.sup:
        return False
    is_single = is_plain(inside) or [token.kind for token in inside] == ["number"]
    return is_single or bool(arguments_of(inside)[1]) or has_relation(inside)


def lines_of(tokens: Tokens) -> Iterator[Tokens]:
    yield tokens
    for token in tokens:
        for part in token.parts if token.kind != "sub" else ():
            yield from lines_of(part)


def _words(lines: list[Tokens], sides: Sequence[Tokens]) -> set[str]:
    """`KL(q, p)` or `MSE`, unless their letters also stand on their own."""
    found, loose = set[str](), set[str]()
    for line in lines:
        taken = set[int]()
        for at, run in words.runs(line):
            after = (*line, END)[at + len(run.text)]
            is_side = len(line) == len(run.text) and run.text.isupper() and line in sides
            is_acronym = is_side or re.match("[A-Z]{3}", run.text)
            if is_acronym or (run.text[0].isupper() and after.text == "("):
                found.add(run.text)
                taken.update(range(at, at + len(run.text)))
        loose.update(token.text for at, token in enumerate(line) if at not in taken)
    return {text for text in found if not loose.issuperset(text[:-1])}


def is_derivative(fraction: Token) -> bool:
    top, bottom = fraction.parts
    is_d = bool(top) and top[0].text in ("d", word("d"), r"\partial")
    return is_d and len(bottom) > 1 and top[0].text == bottom[0].text and bottom[1].kind != "sub"


def is_built_in(use: Name) -> bool:
    text, inside = use.head.text, use.bracket.inner if use.bracket else ()
    if builtins.is_function(use) or _BUILT_IN.fullmatch(text):
        return True
    if text in choices.INDICATORS and has_relation((*inside, *deep(use.sub))):
        return True
    if text in (r"\delta", "I") and len([t for t in use.sub if t.text != ","]) == 2:
        return True
    if text in ("e", r"\pi", "I"):
        return not (use.sub or is_transpose(use.sup) or (use.bracket and is_plain(inside)))
    if text == GAUSSIAN:
        return arguments_of(inside)[1] in ((r"\mid", ","), (";", ","))
    return (
        text in ("O", r"\mathcal{O}") and use.bracket is not None and use.bracket.text in GROUPING
    )
