"""Finds the names in some formulas, and what the way they are used says about them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import pairwise

from stepcheck.guess.spelling import (
    Spelling,
    is_bold,
    is_built_in,
    is_derivative,
    is_plain,
    is_transpose,
    lines_of,
    split_sup,
)
from stepcheck.language.names.patterns import PRIME, Name
from stepcheck.language.reader import calls
from stepcheck.language.reader.reader import END
from stepcheck.language.syntax.tokens import (
    DOTS,
    Token,
    Tokens,
    deep,
    has_relation,
    listed,
    sides_of,
    spelled,
    word,
)


class Mark(Enum):
    TRANSPOSED = auto()
    # It stands where no array can, or else where no vector can.
    SCALAR = auto()
    LEADING = auto()
    INVERTED = auto()
    # It is the limit of a sum, or stands in a factorial.
    LIMIT = auto()
    WHOLE = auto()
    DIFFERENTIATED = auto()
    # It is under an average, or is all that is.
    AVERAGED = auto()
    RANDOM = auto()


_MATRIX_FUNCTIONS = (r"\det", *map(word, ("tr", "Tr", "trace", "det", "vec", "diag")))
ENDS_A_TERM = ("binary", "relation", "punctuation", "bar", "end", "text")
# The index of a family that is printed only with dots.
RUNNING = Token("letter", r"\iota")


@dataclass
class Uses:
    """`is_known` tells the names that need no guess."""

    spelling: Spelling
    is_known: Callable[[Name], bool] = lambda name: False
    # Without it an average is only a name, such as `E(X)`.
    reads_averages: bool = True
    # With it the arguments of a call are only part of its name.
    is_opaque: Callable[[Name], bool] = lambda name: False
    # Each name, with its brackets if it is a call, in the order of first use.
    marks: dict[Name, set[Mark]] = field(default_factory=lambda: defaultdict(set))
    # Each letter under a sum or a product, with its printed limits.
    bound: dict[Name, list[tuple[Tokens, Tokens]]] = field(default_factory=dict)
    # Each name that stands alone on top of a derivative, with the variables under it.
    varying: dict[Name, list[Name]] = field(default_factory=lambda: defaultdict(list))
    has_arrays: bool = False

    def add(self, tokens: Tokens, *marks: Mark) -> None:
        tokens, at = self.spelling.joined(tokens), 0
        texts = [token.text for token in tokens]
        has_ds = ("/", "d") in pairwise(texts) or any(text.endswith("int") for text in texts)
        has_ds |= self.spelling.has_differentials
        for place in (place for place, text in enumerate(texts) if text in DOTS):
            self._run(tokens[:place], tokens[place + 1 :])
        while at < len(tokens):
            token, after = tokens[at], tokens[at + 1] if at + 1 < len(tokens) else END
            if token.kind == "large":
                at = self._operator(tokens, at)
            elif token.text == "d" and has_ds and after.kind == "letter":
                at += 1
            elif has_ds and token.kind == "fraction" and _is_over_differential(token):
                self.add((*token.inner[:-2], token.inner[-1], *token.parts[1]), Mark.SCALAR)
                at += 1
            elif token.kind == "letter":
                at = self._letter(tokens, at, marks)
            else:
                self._structure(token, tokens[at - 1] if at else END, after, marks)
                at += 1

    def _run(self, before: Tokens, after: Tokens) -> None:
        """`x_1 + \\cdots + x_n` has a family in it, and `1 + \\cdots + n` a size."""
        firsts = {name.head for name in _members(before) if spelled(name.sub).isdigit()}
        lasts = [name for name in _members(after) if name.head in firsts]
        for name in lasts:
            self.bound.setdefault(Name(RUNNING), []).append(((), name.sub))
            self.add((name.head, Token("sub", "_", ((RUNNING,),))))
        for end in [name.sub for name in lasts] or [after[1:2]]:
            self.add(end, Mark.LIMIT, Mark.SCALAR)

    def _structure(self, token: Token, before: Token, after: Token, marks: Iterable[Mark]) -> None:
        kept = [mark for mark in marks if mark in (Mark.AVERAGED, Mark.DIFFERENTIATED)]
        self.has_arrays |= token.text in _MATRIX_FUNCTIONS or token.text in (r"\|", r"\lVert")
        self.has_arrays |= token.text == r"\nabla" or token.text.endswith("matrix")
        if token.kind == "sup" and is_transpose(token.inner):
            self.has_arrays = True
        elif token.kind == "sup":
            self._argument(split_sup(token.inner)[1] or token.inner[1:], Mark.SCALAR, kept)
        elif token.kind == "sub" and before.text == r"\nabla":
            self.add(token.inner, Mark.DIFFERENTIATED)
        elif token.kind == "sub":
            if has_relation(token.inner) or before.text == r"\log":
                self.add(token.inner)
        elif token.kind == "fraction" and is_derivative(token):
            top, bottom = token.parts
            operand = top[1 + (top[1:] != () and top[1].kind == "sup") :]
            under = tuple(t for t in bottom if t.text != top[0].text)
            self.add(operand, *kept)
            self.add(under, Mark.DIFFERENTIATED)
            if is_plain(operand):
                variables = (
                    Name.at(under, at)[0] for at, t in enumerate(under) if t.kind == "letter"
                )
                self.varying[Name.at(operand)[0]] += (Name(v.head, v.sub) for v in variables)
        elif token.kind == "fraction":
            self._argument(token.parts[0], Mark.LEADING, kept)
            self._argument(token.parts[1], Mark.SCALAR, kept)
        elif token.kind == "binomial" or (token.kind == "bracket" and after.text == "!"):
            for part in token.parts:
                self.add(part, Mark.WHOLE, Mark.SCALAR)
        else:
            for part in token.parts:
                self.add(part, *kept)

    def _argument(self, tokens: Tokens, mark: Mark, kept: Sequence[Mark]) -> None:
        """What holds of a whole argument holds of its names, unless arrays combine in it."""
        has_arrays = any(
            is_bold(token) or token.kind == "bar" or is_transpose(token.inner)
            for token in deep(tokens)
        )
        self.add(tokens, *kept, *([] if has_arrays else [mark]))

    def _operator(self, tokens: Tokens, at: int) -> int:
        sign, end = Name.at(tokens, at)
        end -= sign.bracket is not None
        if sign.head.text == r"\lim" or sign.head.text.endswith("int"):
            self.add(sign.sub, Mark.SCALAR)
            self.add(sign.sup, Mark.SCALAR)
            return end
        clauses = listed(sign.sub)
        if [token.text for token in sign.sub] == ["substack"]:
            clauses = [piece for row in sign.sub[0].parts for piece in listed(row[0].inner)]
        for clause in filter(None, clauses):
            self._bind(sides_of(clause), clause, sign.sup)
        return end

    def _bind(self, sides: list[Tokens], clause: Tokens, above: Tokens) -> None:
        names, low, high = sides[:1], tuple[Token, ...](), above
        if len(sides) > 2:
            names, low, high = sides[1:-1], sides[0], sides[-1]
        elif len(sides) == 2 and clause[len(sides[0])].text == "=":
            low = sides[1]
        elif len(sides) == 2 and is_plain(sides[1]) and clause[len(sides[0])].text != r"\in":
            names = sides
        elif all(token.kind == "letter" for token in sides[0]):
            names = [(token,) for token in sides[0]]
        for name in filter(None, map(Name.of, names)):
            self.bound.setdefault(name, []).append((low, high))
        for limit in (low, high):
            self.add(limit, Mark.LIMIT, Mark.SCALAR)

    def _letter(self, tokens: Tokens, at: int, marks: tuple[Mark, ...]) -> int:
        use, end = Name.at(tokens, at)
        kept = [mark for mark in marks if mark is Mark.AVERAGED]
        if self.spelling.is_average(use) and self.reads_averages:
            for piece in use.arguments:
                self.add(piece, Mark.AVERAGED, *[Mark.RANDOM] * is_plain(piece))
            return end
        if ((undotted := calls.undotted(use.head)[0]).text, use.sub) in self.spelling.functions:
            use = replace(use, head=undotted)
        if is_built_in(use) and use.head.text not in self.spelling.plain:
            self.has_arrays |= use.head.text in _MATRIX_FUNCTIONS or is_bold(use.head)
            self.add(use.sub if is_bold(use.head) else (), Mark.LIMIT, Mark.SCALAR)
            return at + 1 + bool(use.sub)
        is_call = self.spelling.is_call(use) or self.spelling.is_average(use)
        if use.bracket and not is_call:
            use, end = replace(use, bracket=None), end - 1
        own, power = split_sup(use.sup)
        if use.bracket and not self.is_opaque(use):
            own = () if own and own[0].text == PRIME else own
            for argument in use.arguments:
                self.add(argument, *kept)
        elif use.bracket and spelled(power) == "- 1":
            own, power = use.sup, ()
        name, after = replace(use, sup=own), (*tokens, END)[end]
        power = power or (after.inner if after.kind == "sup" else ())
        self.has_arrays |= is_bold(use.head) or is_transpose(power)
        if not is_transpose(power):
            self._argument(split_sup(use.sup)[1] if own != use.sup else (), Mark.SCALAR, kept)
        if not self.is_known(name):
            self.marks[name].update(marks, _marks_of_place(power, tokens[end:]))
        return end


def _is_over_differential(fraction: Token) -> bool:
    return [token.text for token in fraction.inner[-2:-1]] == ["d"] and not is_derivative(fraction)


def _members(tokens: Tokens) -> list[Name]:
    pairs = (pair for line in lines_of(tokens) for pair in pairwise(line))
    return [Name(a, b.inner) for a, b in pairs if (a.kind, b.kind) == ("letter", "sub")]


def _marks_of_place(power: Tokens, rest: Tokens) -> Iterator[Mark]:
    after = rest[0] if rest else END
    if is_transpose(power):
        yield Mark.TRANSPOSED
    elif spelled(power) == "- 1":
        yield Mark.INVERTED
    elif power:
        yield Mark.LEADING
    elif after.text == "!":
        yield from (Mark.WHOLE, Mark.SCALAR)
    elif after.kind not in ENDS_A_TERM and after.text not in ("d", word("d")):
        is_outer = any(is_transpose(token.inner) for token in rest[1:3] if token.kind == "sup")
        yield from () if is_outer else [Mark.LEADING]
