"""Names as patterns, such as `t_{nk}` or `p(x \\mid y)`, and matching a use against one."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from stepcheck.language.syntax.tokens import (
    GROUPING,
    Token,
    Tokens,
    arguments_of,
    has_relation,
    listed,
    spelled,
)

DENSITY_LETTERS = ("p", "q")
PRIME = r"\prime"
INCREMENTS = (r"\Delta", r"\delta")


def increment(tokens: Tokens, at: int = 0) -> Token | None:
    """`\\Delta H` as one letter, if such a pair stands here."""
    match tokens[at : at + 2]:
        case [prefix, Token("letter") as letter] if prefix.text in INCREMENTS:
            return Token("letter", f"{prefix} {letter}", (), prefix.start, letter.end)
    return None


@dataclass(frozen=True)
class Vocabulary:
    """What a pattern needs to know about the names around it."""

    is_index: Callable[[Tokens], bool]
    is_whole: Callable[[Token], bool]
    is_plain: Callable[[Tokens], bool]


@dataclass(frozen=True)
class Name:
    head: Token
    sub: Tokens = ()
    sup: Tokens = ()
    bracket: Token | None = None

    @staticmethod
    def at(tokens: Tokens, start: int = 0) -> tuple[Name, int]:
        """The letter at `start` with its scripts and any bracket, and where that ends."""
        at, scripts = start + 1, dict[str, Tokens]()
        while at < len(tokens) and tokens[at].kind in ("sub", "sup"):
            if tokens[at].kind in scripts:
                break
            scripts[tokens[at].kind] = tokens[at].inner
            at += 1
        called = at < len(tokens) and tokens[at].kind == "bracket" and tokens[at].text in GROUPING
        bracket = tokens[at] if called else None
        return Name(
            tokens[start], scripts.get("sub", ()), scripts.get("sup", ()), bracket
        ), at + called

    @staticmethod
    def of(tokens: Tokens) -> Name | None:
        if not tokens or tokens[0].kind != "letter":
            return None
        if head := increment(tokens):
            tokens = (head, *tokens[2:])
        name, end = Name.at(tokens)
        return name if end == len(tokens) else None

    @property
    def arguments(self) -> list[Tokens]:
        return arguments_of(self.bracket.inner)[0] if self.bracket else []

    @property
    def is_density(self) -> bool:
        return self.head.text in DENSITY_LETTERS and not self.sub

    def __str__(self) -> str:
        scripts = [Token("", mark, (s,)) for mark, s in (("_", self.sub), ("^", self.sup)) if s]
        return spelled([self.head, *scripts, *filter(None, [self.bracket])])


@dataclass
class Match:
    """What a use puts in a pattern's places."""

    indices: list[tuple[Tokens, Tokens]] = field(default_factory=list)
    arguments: list[tuple[Tokens, Tokens]] = field(default_factory=list)
    # What is left of the superscript: a power, a transpose or primes.
    exponent: Tokens = ()
    takes_bracket: bool = False
    # How far the use is from the pattern's own spelling; the nearest candidate wins.
    distance: int = 0

    @property
    def is_consistent(self) -> bool:
        """Whether an index that stands in several places is given the same value in each."""
        return len(set(self.indices)) == len(dict(self.indices))


def units(script: Tokens) -> list[Tokens]:
    """A script such as `nk` or `j'k`, cut into its letters, each with its own scripts."""
    found: list[Tokens] = []
    for token in script:
        if token.kind in ("sub", "sup") and found:
            found[-1] += (token,)
        elif token.text != ",":
            found.append((token,))
    return found


def index_units(script: Tokens, count: int) -> list[Tokens]:
    """A script cut into `count` indices, if that can be done."""
    if len(groups := listed(script)) == count:
        return groups
    return [
        piece
        for unit in units(script)
        for piece in (
            [(replace(unit[0], text=digit),) for digit in unit[0].text]
            if unit[0].text.isdigit() and len(units(script)) < count
            else [unit]
        )
    ]


def split_shift(index: Tokens) -> tuple[Tokens, int]:
    """`n` and -1 for `n-1`. A plain number has nothing before its shift."""
    match index:
        case [number] if number.text.isdigit():
            return (), int(number.text)
        case [_, *_, Token(text="+" | "-") as sign, number] if number.text.isdigit():
            stem, earlier = split_shift(index[:-2])
            return stem, earlier + int(sign.text + number.text)
    return index, 0


def shifted(index: Tokens, step: int) -> Tokens:
    """The index moved on by `step`, as one would write it."""
    stem, shift = split_shift(index)
    shift += step
    start, end = index[0].start, index[-1].end
    sign = Token("binary", "-" if shift < 0 else "+", (), start, end)
    number = Token("number", str(abs(shift)), (), start, end)
    if stem:
        return (*stem, sign, number) if shift else stem
    return (sign, number) if shift < 0 else (number,)


def base_letter(tokens: Tokens) -> str:
    """`x` for `x_n`, `\\hat{x}` and `x^\\star`."""
    return re.sub(r"^\\(?:hat|tilde|bar|check)\{(.*)\}$", r"\1", tokens[0].text)


@dataclass(frozen=True)
class Pattern:
    name: Name
    # The names of the file that declares it, and whether plain arguments are parameters.
    home: Vocabulary
    is_function: bool

    def is_parameter(self, argument: Tokens) -> bool:
        round_brackets = self.name.bracket is not None and self.name.bracket.text == "("
        return (
            self.is_function
            and round_brackets
            and self.home.is_plain(argument)
            and not self.home.is_index(argument)
        )

    def match(self, use: Name, here: Vocabulary, bare: bool = False) -> Match | None:
        """With `bare`, a function is matched without its arguments."""
        name, found = self.name, Match()
        if not self._script(name.sub, use.sub, here, found):
            return None
        length = len(name.sup)
        if self._script(name.sup, use.sup, here, whole_sup := Match()):
            found.indices += whole_sup.indices
            found.distance += whole_sup.distance
        elif self._script(name.sup, use.sup[:length], here, found):
            found.exponent = use.sup[length:]
        else:
            return None
        if name.bracket is None or bare:
            return found
        found.takes_bracket = True
        return found if use.bracket and self._call(use.bracket, here, found) else None

    def _call(self, bracket: Token, here: Vocabulary, found: Match) -> bool:
        assert self.name.bracket
        wanted, separators = arguments_of(self.name.bracket.inner)
        given, given_separators = arguments_of(bracket.inner)
        if separators != given_separators:
            return False
        if bracket.text != self.name.bracket.text:
            if not any(map(self.is_parameter, wanted)):
                return False
            found.distance += 5
        for parameter, argument in zip(wanted, given, strict=True):
            if not argument:
                return False
            if self.is_parameter(parameter):
                related = base_letter(parameter) == base_letter(argument)
                if self.name.is_density and not related and here.is_plain(argument):
                    return False
                if has_relation(argument):
                    return False
                found.arguments.append((parameter, argument))
                found.distance += 0 if parameter == argument else 2 if related else 3
            elif self._is_square(parameter):
                if not self._square(parameter, argument, here, found):
                    return False
            elif not self._literal(parameter, argument, here, found):
                return False
        return True

    def _is_square(self, argument: Tokens) -> bool:
        return str(argument[-1]) == "^{2}" and self.is_parameter(argument[:-1])

    def _square(self, wanted: Tokens, given: Tokens, here: Vocabulary, found: Match) -> bool:
        """A parameter such as `s^2` gives `s` the root of its argument."""
        is_own = wanted == given
        if has_relation(given) or PRIME in (token.text for token in found.exponent):
            return False
        if self.name.is_density and here.is_plain(given):
            return False
        root = Token("root", r"\sqrt", (given,), given[0].start, given[-1].end)
        found.arguments.append((wanted[:-1], wanted[:-1] if is_own else (root,)))
        found.distance += 0 if is_own else 4
        return True

    def _script(self, wanted: Tokens, given: Tokens, here: Vocabulary, found: Match) -> bool:
        if not wanted or not given:
            return wanted == given
        places = listed(wanted) if any(map(self._is_shifted, listed(wanted))) else units(wanted)
        fillers = index_units(given, len(places))
        return len(places) == len(fillers) and all(
            self._literal(place, filler, here, found)
            for place, filler in zip(places, fillers, strict=True)
        )

    def _is_shifted(self, place: Tokens) -> bool:
        stem, shift = split_shift(place)
        return shift != 0 and self.home.is_index(stem)

    def _literal(self, wanted: Tokens, given: Tokens, here: Vocabulary, found: Match) -> bool:
        """The same tokens, except that an index of the pattern takes any index."""
        if given and self._is_shifted(wanted):
            index, shift = split_shift(wanted)
            value = shifted(given, -shift)
            if not here.is_index(value):
                found.distance += 1  # `x_1` is nearer to `x_n` than to `x_{n+1}`
            return self._literal(index, value, here, found)
        if self.home.is_index(wanted):
            found.indices.append((wanted, given))
            found.distance += 0 if wanted == given else 1 if here.is_index(given) else 2
            return bool(given) and (here.is_index(given) or all(map(here.is_whole, given)))
        if len(wanted) != len(given):
            return False
        for a, b in zip(wanted, given, strict=True):
            if len(wanted) > 1 and a.kind == "letter" and self.home.is_index((a,)):
                same = self._literal((a,), (b,), here, found)
            elif a.kind == b.kind == "sub":
                same = self._script(a.inner, b.inner, here, found)
            else:
                bars = {a.text, b.text} <= {"|", r"\mid"}
                same = (bars or (a.kind, a.text) == (b.kind, b.text)) and all(
                    self._literal(x, y, here, found) for x, y in zip(a.parts, b.parts, strict=False)
                )
            if not same:
                return False
        return True
