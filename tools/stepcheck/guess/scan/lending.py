"""Lets a step borrow earlier equations as the definitions of its names."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from pathlib import Path

from stepcheck.guess.scan.rewriting import ONE, bracketed, rewritten, summed
from stepcheck.guess.spelling import (
    Spelling,
    is_built_in,
    is_derivative,
    is_plain,
    is_transpose,
    split_sup,
)
from stepcheck.language.names.patterns import PRIME, Name
from stepcheck.language.reader import expectations
from stepcheck.language.syntax.steps import Step
from stepcheck.language.syntax.tokens import (
    GROUPING,
    Token,
    Tokens,
    arguments_of,
    deep,
    fragment,
    has_relation,
    sides_of,
    spelled,
    word,
)
from stepcheck.source import Excerpt

# How many ways of borrowing are compared, and how many definitions one may take.
MOST_WAYS, MOST_LOANS = 40, 6
# How many values of one name are tried, the latest first.
MOST_VALUES = 4
MAX_TOKENS = 700
# How many names may stand on one side only, in a step that is evaluated.
MOST_STRAYS = 2
Pair = tuple[Tokens, Tokens]
_D = Token("letter", word("d"))


@dataclass(frozen=True, eq=False)
class Loan:
    """An equation whose left side may be replaced by its right."""

    name: Tokens
    value: Tokens
    # The step that prints it. A standard definition has none.
    step: Step | None = None

    @cached_property
    def call(self) -> Name | None:
        """The call that it defines, perhaps under a logarithm."""
        name = Name.of(self.name[self.name[0].kind == "function" :])
        return name if name and name.bracket and not expectations.is_average(name.head) else None

    @cached_property
    def head(self) -> str:
        return next(token.text for token in deep(self.name) if token.kind == "letter")

    @cached_property
    def letters(self) -> set[str]:
        return {token.text for token in deep(self.value) if token.kind == "letter"}

    def rule(self, line: Tokens, at: int) -> tuple[Tokens, int] | None:
        if derivative := self._derivative(line, at):
            return derivative
        if line[at] != self.name[0] or (at and line[at - 1].text in (r"\partial", r"\mathrm{d}")):
            return None
        end = at + len(self.name)
        after = line[end] if end < len(line) else Token("end")
        is_longer = after.kind == "sub" or (after.kind == "sup" and split_sup(after.inner)[0])
        is_called = after.text == "(" and (is_plain(after.inner) or arguments_of(after.inner)[1])
        if line[at:end] == self.name and not (is_longer or (is_called and not self.call)):
            return (bracketed(*self.value),), end
        if not is_longer and (arguments := self._arguments(line[at:end])):
            return (bracketed(*_substituted(self.value, arguments)),), end
        return None

    def _derivative(self, line: Tokens, at: int) -> tuple[Tokens, int] | None:
        """`\\frac{dL}{dw}` or `f'(x)`, as an operator on the value."""
        token, call = line[at], self.call
        if token.kind == "fraction" and is_derivative(token):
            top, bottom = token.parts
            start = 1 + any(script.kind == "sup" for script in top[1:2])
            if top[start:] != self.name and not (call and top[start:] == self.name[:-1]):
                return None
            parts, end = (top[:start], bottom), at + 1
        elif token == self.name[0] and call and len(call.arguments) == 1:
            use, end = Name.at(line, at)
            if spelled(use.sup) != PRIME or replace(use, sup=()) != call:
                return None
            parts = (_D,), (_D, *call.arguments[0])
        else:
            return None
        return (bracketed(Token("fraction", r"\frac", parts), bracketed(*self.value)),), end

    def _arguments(self, use: Tokens) -> dict[Tokens, Tokens]:
        """What a use such as `f(2 t)` or `y_j` puts for the parameters or the index."""
        if len(use) != len(self.name) or use[:-1] != self.name[:-1]:
            return {}
        own, given = self.name[-1], use[-1]
        if own.kind == given.kind == "sub":
            pairs = [(a, b) for a, b in zip(own.inner, given.inner, strict=False) if a != b]
            is_index = all(a.text in "ijkl" and b.text in "ijkl12" for a, b in pairs)
            is_alike = is_index and len(own.inner) == len(given.inner)
            return {(a,): (b,) for a, b in pairs} if is_alike else {}
        if not self.call or given.text not in GROUPING or has_relation(given.inner):
            return {}
        (parameters, marks), (arguments, other) = map(arguments_of, (own.inner, given.inner))
        if [mark == "," for mark in marks] != [mark == "," for mark in other]:
            return {}
        changed = {a: b for a, b in zip(parameters, arguments, strict=True) if a != b}
        is_other = self.call.is_density and any(a[:1] != b[:1] for a, b in changed.items())
        return {} if is_other or not all(map(_is_dummy, changed)) else changed or {(): ()}


def _is_dummy(parameter: Tokens) -> bool:
    """`f(x_0) = 0` and `f(\\hat{x}) = 0` say nothing about other arguments."""
    return len(parameter) == 1 and is_plain(parameter) and "{" not in parameter[0].text


def _substituted(value: Tokens, arguments: dict[Tokens, Tokens]) -> Tokens:
    def rule(line: Tokens, at: int) -> tuple[Tokens, int] | None:
        for parameter, argument in arguments.items():
            end = at + len(parameter)
            is_whole = not any(after.kind == "sub" for after in line[end : end + 1])
            if parameter and line[at:end] == parameter and is_whole:
                return (argument if is_plain(argument) else (bracketed(*argument),)), end
        return None

    is_index = all(spelled(parameter) in "ijkl" for parameter in arguments)
    return rewritten(value, rule, in_subscripts=is_index)


@cache
def standard_loans() -> list[Loan]:
    lines = Path(__file__).with_name("standard.txt").read_text(encoding="utf-8").splitlines()
    equations = (sides_of(fragment(Excerpt(line, Path()), {})) for line in lines)
    return [Loan(name, value) for name, value in equations]


def means(sides: Iterable[Tokens]) -> Iterator[Loan]:
    """`\\bar{x}` is the mean of the `x_i` that a file sums."""
    tokens = [token for side in sides for token in deep(side)]
    barred = {token.text[5:-1]: token for token in tokens if token.text.startswith(r"\bar{")}
    sums = (tokens[at : at + 7] for at, token in enumerate(tokens) if token.text == r"\sum")
    found: dict[str, Loan] = {}
    for run in sums:
        match run:
            case [_, Token("sub"), index, Token(text="="), _, Token("sup") as top, last]:
                for text, bar in barred.items() if len(top.inner) == 1 else ():
                    share = Token("fraction", r"\frac", ((ONE,), (last,)))
                    member = Token("letter", text), Token("sub", "_", ((index,),))
                    found.setdefault(text, Loan((bar,), (share, *summed(index, last, *member))))
    yield from found.values()


def is_quantity(tokens: Tokens) -> bool:
    """Whether a side only names something, as `y_i`, `\\ln p(x)` or `\\frac{dE}{dw}` does."""
    if len(tokens) == 1 and tokens[0].kind == "fraction":
        return is_derivative(tokens[0])
    name = Name.of(tokens[1:] if tokens and tokens[0].text in (r"\log", r"\ln") else tokens)
    return name is not None and not is_built_in(name)


@dataclass(frozen=True)
class Way:
    """A step with some names replaced."""

    sides: Pair
    loans: tuple[Loan, ...] = ()
    # The names that stand on one side only.
    strays: frozenset[Name] = field(default=frozenset(), compare=False)


def names_in(tokens: Tokens, spelling: Spelling) -> set[Name]:
    """A quick list of a side's names. Members of a family, and calls of a function, are one."""
    found, at = set[Name](), 0
    while at < len(tokens):
        if tokens[at].kind != "letter":
            is_mark = tokens[at].kind == "sup" and is_transpose(tokens[at].inner)
            for part in () if tokens[at].kind == "sub" or is_mark else tokens[at].parts:
                found |= names_in(part, spelling)
            at += 1
            continue
        use, end = Name.at(tokens, at)
        (own, power), is_average = split_sup(use.sup), expectations.is_average(use.head)
        is_call = use.bracket is not None and (spelling.is_call(use) or is_average)
        if not (is_built_in(use) or use.head.text in ("d", _D.text, r"\mathrm{T}")):
            is_member = any(token.text in "ijk" for token in use.sub)
            bracket = use.bracket if is_average else None
            found.add(Name(use.head, () if is_member else use.sub, own, bracket))
        found |= set() if is_transpose(power) else names_in(power, spelling)
        at = end if is_call and not is_built_in(use) else end - bool(use.bracket)
    return found


def with_averages_opened(way: Way, spelling: Spelling) -> Way:
    """Its averages are no strays if the sides have the same names, under them or not."""

    def opened(line: Tokens, at: int) -> tuple[Tokens, int] | None:
        return ((ONE,), at + 1) if expectations.is_average(line[at]) else None

    if not any(expectations.is_average(name.head) for name in way.strays):
        return way
    left, right = (names_in(rewritten(side, opened), spelling) for side in way.sides)
    return replace(way, strays=frozenset()) if left == right else way


def ways(sides: Pair, loans: Sequence[Loan], spelling: Spelling) -> list[Way]:
    """Those that leave the sides most alike come first. So do the best of `loans`."""

    names = cache(partial(names_in, spelling=spelling))

    def way(pair: Pair, taken: tuple[Loan, ...]) -> Way:
        return Way(pair, taken, frozenset(names(pair[0]) ^ names(pair[1])))

    found = {sides: way(sides, ())}
    waiting = deque(found.values())
    while waiting and len(found) < MOST_WAYS:
        current = waiting.popleft()
        for pair, loan in _next_ways(current, loans):
            if pair not in found:
                found[pair] = way(pair, (*current.loans, loan))
                waiting.append(found[pair])
        waiting = deque(sorted(waiting, key=lambda way: len(way.strays) + len(way.loans) / 2))
    return sorted(found.values(), key=lambda way: (len(way.strays), len(way.loans)))


def _next_ways(way: Way, loans: Sequence[Loan]) -> Iterator[tuple[Pair, Loan]]:
    if len(way.loans) >= MOST_LOANS or sum(1 for s in way.sides for _ in deep(s)) > MAX_TOKENS:
        return
    present = {token.text for side in way.sides for token in deep(side)}
    strays = {name.head.text for name in way.strays}
    counts: dict[Tokens, int] = dict.fromkeys((loan.name for loan in way.loans), MOST_VALUES)
    for loan in loans:
        is_wanted = (
            not strays or loan.head in strays or strays & loan.letters or not Name.of(loan.name)
        )
        if is_wanted and loan.head in present and counts.get(loan.name, 0) < MOST_VALUES:
            left, right = (rewritten(side, loan.rule) for side in way.sides)
            if (left, right) != way.sides:
                counts[loan.name] = counts.get(loan.name, 0) + 1
                yield (left, right), loan


def bare(tokens: Tokens) -> Tokens:
    """Without what two typings of one expression differ in."""
    while len(tokens) == 1 and tokens[0].text in GROUPING:
        tokens = tokens[0].inner
    return tuple(
        replace(token, text="(" if token.text in GROUPING else token.text, parts=parts)
        for token in tokens
        if token.text != r"\cdot"
        for parts in [tuple(map(bare, token.parts))]
    )
