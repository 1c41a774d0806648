"""The guesses under which a step is tried, from the weakest to the strongest."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations, islice, pairwise, permutations, product

from stepcheck.guess.arrays import guess_shapes
from stepcheck.guess.draft import Declared, written
from stepcheck.guess.hints import ARRAYS, SPECIAL_SQUARES, Hint
from stepcheck.guess.indices import guess_ranges
from stepcheck.guess.inference import Inference
from stepcheck.guess.scan import formal
from stepcheck.guess.scan.agreement import Agreement, agreement
from stepcheck.guess.scan.lending import Pair
from stepcheck.guess.spelling import (
    Spelling,
    is_capital,
    is_derivative,
    is_plain,
    is_transpose,
    stem,
)
from stepcheck.guess.uses import Mark, Uses
from stepcheck.language.claims import Claim, assertable, read_claim
from stepcheck.language.names.patterns import PRIME, Name
from stepcheck.language.names.scope import Scope
from stepcheck.language.reader import expectations
from stepcheck.language.rounding import last_digit
from stepcheck.language.syntax.steps import Side, Step
from stepcheck.language.syntax.tokens import DOTS, Token, Tokens, deep
from stepcheck.source import Diagnostic

SIZE_LETTERS = tuple("npkdmqvNDKM")
COVARIANCE_LETTERS = (r"\Sigma", r"\Lambda", r"\Omega", r"\Psi", *"KPSUV")
MOST_NAMINGS = 4
Change = Callable[[Tokens], Tokens]


def _same(tokens: Tokens) -> Tokens:
    return tokens


@dataclass(frozen=True)
class Context:
    """What the whole file says."""

    spelling: Spelling
    hints: Mapping[Name, Hint]
    # The letters that stand alone under an average, or are said to be random.
    random: frozenset[str]


@dataclass(frozen=True)
class Reading:
    """A way to take the operators of a step, with what it changes in each side."""

    words: str = ""
    changes: tuple[Change, Change] = (_same, _same)
    is_exact: bool = False


@dataclass
class Guess:
    step: Step
    reading: Reading
    draft: list[Declared]
    scope: Scope
    has_arrays: bool
    # An equation that is taken as a hypothesis.
    given: Step | None = None
    # Whether the shapes fit only with a transposed name as a scalar.
    is_flattened: bool = False

    def claim_with(self, sides: Pair) -> Claim:
        step = _step_with(self.step, self.reading, sides)
        if last_digit(sides[1]) and not any(token.kind == "letter" for token in deep(sides[0])):
            step.sign = replace(step.sign, text=r"\simeq")
            return assertable(read_claim(step, self.scope), step)
        return read_claim(step, self.scope)

    @cached_property
    def claim(self) -> Claim | None:
        try:
            return self.claim_with((self.step.left.tokens, self.step.right.tokens))
        except Diagnostic:
            return None

    @cached_property
    def agreement(self) -> Agreement:
        try:
            given = read_claim(self.given, self.scope) if self.given else None
        except Diagnostic:
            return Agreement.UNKNOWN
        return agreement(self.claim, given) if self.fits and self.claim else Agreement.UNKNOWN

    @property
    def fits(self) -> bool:
        return not self.is_flattened and self.claim is not None

    def __str__(self) -> str:
        named = (replace(each, name=formal.without_counter(each.name)) for each in self.draft)
        own = dict.fromkeys(each for each in named if not formal.is_made_up(each.name))
        return "; ".join(filter(None, [*written(own), self.reading.words])) or "no names"


def _step_with(step: Step, reading: Reading, sides: Pair) -> Step:
    left, right = (
        Side(change(tokens), side.source)
        for change, tokens, side in zip(
            reading.changes, sides, (step.left, step.right), strict=True
        )
    )
    return Step(replace(step.sign, text="="), left, right, step.formula, previous=step)


def guesses(step: Step, sides: Pair, context: Context) -> Iterator[Guess]:
    """Each comes only once those before it have failed, which tells what to try next."""
    step = _step_with(step, Reading(), sides)
    for reading in _readings(sides, context):
        yield from _Typings(step, reading, context)


def guesses_given(step: Step, sides: Pair, given: Pair, context: Context) -> Iterator[Guess]:
    """For a step that may only rearrange an earlier equation."""
    hypothesis, step = (_step_with(step, Reading(), pair) for pair in (given, sides))
    return islice(_Typings(step, Reading(), context, hypothesis), 2)


def _readings(sides: Pair, context: Context) -> Iterator[Reading]:
    tokens = [token for side in sides for token in deep(side)]
    is_formal = tuple(map(formal.with_formal_integrals, sides)) != sides
    base: Change = formal.with_formal_integrals if is_formal else _same
    words = "an integral or a series is any weighted sum" * is_formal

    def then(change: Change) -> Change:
        return lambda tokens: change(base(tokens))

    yield Reading(words, (base, base))
    if any(map(expectations.is_average, tokens)):
        uses = Uses(context.spelling)
        for side in sides:
            uses.add(side)
        hinted = (context.hints.get(name, Hint()).type for name in uses.marks)
        has_arrays = uses.has_arrays or any(kind in ARRAYS for kind in hinted)
        for random in _random_letters(uses, context):
            change = then(partial(formal.with_outcomes, random=random, has_arrays=has_arrays))
            yield Reading(f"only {', '.join(sorted(random))} random", (change, change))
    if tuple(map(formal.with_short_products, sides)) != sides:
        short = then(formal.with_short_products)
        for changes in ((short, short), (base, short)):
            yield Reading("a product ends with the last factor that has its index", changes)
    if is_formal:
        yield Reading(is_exact=True)


def _random_letters(uses: Uses, context: Context) -> list[frozenset[str]]:
    averaged = {name.head for name, marks in uses.marks.items() if Mark.AVERAGED in marks}
    said = frozenset(head.text for head in averaged) & context.random
    capitals = frozenset(head.text for head in averaged if is_capital(head))
    return list(dict.fromkeys(filter(None, (said or capitals, said | capitals, said & capitals))))


class _Typings:
    """The types that the names of one reading may have."""

    def __init__(
        self, step: Step, reading: Reading, context: Context, given: Step | None = None
    ) -> None:
        self.step, self.reading, self.context, self.given = step, reading, context, given
        changed = _step_with(step, reading, (step.left.tokens, step.right.tokens))
        self.steps = [changed, *filter(None, [given])]
        self.sides = [side.tokens for step in self.steps for side in step.sides]
        self.uses = self._uses(lambda name: True)
        if valued := self._functions_of_values():
            self.uses = self._uses(lambda name: name.head not in valued or _is_event(name))
        known = ((name, formal.without_counter(name)) for name in self.uses.marks)
        self.hints = {name: context.hints[own] for name, own in known if own in context.hints}

    def _uses(self, is_opaque: Callable[[Name], bool]) -> Uses:
        uses = Uses(self.context.spelling, reads_averages=False, is_opaque=is_opaque)
        for side in self.sides:
            uses.add(side)
        return uses

    def _functions_of_values(self) -> set[Token]:
        """A call is only a name, unless its arguments are computed or may be varied."""
        calls = [name for name in self.uses.marks if name.bracket and not _is_event(name)]
        tokens = [token for side in self.sides for token in deep(side)]
        if not calls or self.uses.has_arrays or any(is_transpose(token.inner) for token in tokens):
            return set()
        varies = any(t.text == PRIME or t.kind == "fraction" and is_derivative(t) for t in tokens)
        return {name.head for name in calls if varies or not all(map(is_plain, name.arguments))}

    def __iter__(self) -> Iterator[Guess]:
        if self.reading.is_exact and any(name.bracket for name in self.uses.marks):
            return
        is_solved = self.given and len(self.uses.marks) == 1  # its one root may be negative
        first, inference = self._guess("real" if is_solved else "positive")
        yield first
        if first.agreement is Agreement.UNDEFINED and not first.has_arrays:
            yield self._guess("interval(0, 1)")[0]
        if not first.has_arrays or first.agreement is Agreement.UNKNOWN:
            return
        squares = (name for name, shape in inference.shapes.items() if shape.rows == shape.columns)
        if definite := any(map(self._may_be_definite, squares)):
            yield self._guess("positive", definite)[0]
        scalars = (name for name in self.uses.marks if name not in inference.shapes)
        letters = [str(name) for name in scalars if str(name) in SIZE_LETTERS]
        for lengths in islice(self._namings(letters, len(inference.unnamed)), MOST_NAMINGS):
            yield self._guess("positive", definite, lengths)[0]

    def _may_be_definite(self, name: Name) -> bool:
        """To guess that any matrix is symmetric would hide a missing transpose."""
        marks = self.uses.marks[name]
        is_covariance = stem(name.head) in COVARIANCE_LETTERS or Mark.INVERTED in marks
        return is_covariance and Mark.TRANSPOSED not in marks

    @staticmethod
    def _namings(letters: list[str], count: int) -> Iterator[tuple[str, ...]]:
        """A letter such as the n of a Gaussian's normaliser may be the length of an array."""
        for size in range(min(len(letters), count, 3), 0, -1):
            for places, chosen in product(
                permutations(range(count), size), combinations(letters[:3], size)
            ):
                named = dict(zip(places, chosen, strict=True))
                yield tuple(named.get(at, "") for at in range(count))

    def _guess(
        self, scalar: str, definite: bool = False, lengths: tuple[str, ...] = ()
    ) -> tuple[Guess, Inference]:
        known = Scope({})
        ranges = guess_ranges(self.uses, known)
        shapes = guess_shapes(self.steps, self.uses, self.hints, ranges, known)
        inference = Inference(self.uses, self.hints, ranges, shapes, known)
        for length, text in zip(inference.unnamed, lengths, strict=False):
            if text:
                inference.name_length(length, text)

        def type_of(name: Name) -> str:
            if name in shapes:
                square = "spd" * (definite and self._may_be_definite(name))
                hinted = self.hints.get(name, Hint()).type
                return inference.array_type(name, hinted if hinted in SPECIAL_SQUARES else square)
            return "positive" if formal.is_made_up(name) else scalar

        draft, scope = inference.draft(type_of)
        transposed = (name for name, marks in self.uses.marks.items() if Mark.TRANSPOSED in marks)
        is_flattened = not all(name in shapes for name in transposed)
        guess = Guess(self.step, self.reading, draft, scope, bool(shapes), self.given, is_flattened)
        return guess, inference


def _is_event(call: Name) -> bool:
    """Whether its arguments have no values, or it is an average."""
    inside = list(deep(call.bracket.inner if call.bracket else ()))
    has_two_bars = any(a.text == b.text == "|" for a, b in pairwise(inside))
    has_words = any(token.kind in ("relation", "text") or token.text in DOTS for token in inside)
    return expectations.is_average(call.head) or has_two_bars or has_words
