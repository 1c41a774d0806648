"""Gives each step of a file its finding: confirmed, suspect or unknown."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise

from stepcheck.guess.hints import maths_of, read_hints
from stepcheck.guess.scan.agreement import Agreement
from stepcheck.guess.scan.formal import respelled
from stepcheck.guess.scan.ledger import Ledger
from stepcheck.guess.scan.lending import MOST_STRAYS, Loan, Way, bare, is_quantity, names_in, ways
from stepcheck.guess.scan.readings import Context, Guess, guesses, guesses_given
from stepcheck.guess.scan.suspects import Suspicion, questions, suspicion_given, suspicion_of
from stepcheck.guess.spelling import Spelling
from stepcheck.guess.uses import Mark, Uses
from stepcheck.language.document import Document
from stepcheck.language.names.patterns import Name
from stepcheck.language.reader.expectations import is_average
from stepcheck.language.syntax.steps import Step
from stepcheck.language.syntax.tokens import deep, spelled
from stepcheck.results import Outcome, Verdict

# How many ways of borrowing are evaluated.
MOST_TRIED = 4
Finding = tuple[Verdict, str]
_RESTATED = Verdict.UNKNOWN, "it restates an earlier line"


class Scan:
    def __init__(self, document: Document) -> None:
        self.document = document
        steps = [step for step in document.steps if not step.declares]
        printed = Spelling.of([side.tokens for step in steps for side in (step.left, step.right)])
        self._sides = {
            step: (respelled(step.left.tokens, printed), respelled(step.right.tokens, printed))
            for step in steps
        }
        self._before = {step: earlier for earlier, step in pairwise(steps)}
        self._context, self._ledger = self._read_context(), Ledger(self._sides)
        self._suspicions: dict[Step, Suspicion] = {}

    def _read_context(self) -> Context:
        sides = [side for pair in self._sides.values() for side in pair]
        hints = read_hints(self.document.exercise.formulas, maths_of(self.document))
        uses = Uses(Spelling.of(sides))
        for side in sides:
            uses.add(side)
        random = [name for name, marks in uses.marks.items() if Mark.RANDOM in marks]
        random += [name for name, hint in hints.items() if hint.is_random]
        return Context(uses.spelling, hints, frozenset(name.head.text for name in random))

    def outcomes(self) -> list[Outcome]:
        findings: dict[Step, Finding] = {}
        for step in self._sides:
            findings[step] = self._examine(step)
            self._ledger.enter(step)
        findings |= {step: (Verdict.SUSPECT, text) for step, text in questions(self._suspicions)}
        found = [
            Outcome(step.span, verdict, step.tex, detail, step.formula, conditions=step.conditions)
            for step, (verdict, detail) in findings.items()
        ]
        position = self.document.exercise.position
        return sorted([*found, *self._unread()], key=lambda outcome: position(outcome.span))

    def _unread(self) -> Iterator[Outcome]:
        document = self.document
        for problem, at in document.problems:
            is_of_file = at is None and problem in document.exercise.problems
            if is_of_file or (at is not None and at not in document.steps_by_formula):
                yield replace(Outcome.of(problem, at), verdict=Verdict.UNKNOWN)

    def _examine(self, step: Step) -> Finding:
        sides = self._sides[step]
        if step.role == "def":
            return Verdict.UNKNOWN, "a definition"
        if step.sign.text != "=" or step.role != "claim" or not all(sides):
            return Verdict.UNKNOWN, "only equations are tried"
        if self._ledger.is_restated_by(step):
            return _RESTATED
        loans, has_name = self._ledger.loans_to(step), any(map(is_quantity, sides))
        found = list(filter(_is_worth_trying, ways(sides, loans, self._context.spelling)))
        failed: list[tuple[Way, Guess]] = []
        borrowing = (way for way in found if way.loans and len(way.strays) <= MOST_STRAYS)
        for way in [*(way for way in found if not way.loans), *islice(borrowing, MOST_TRIED)]:
            if has_name and len(way.loans) == 1 and bare(way.sides[0]) == bare(way.sides[1]):
                return _RESTATED
            for guess in guesses(step, way.sides, self._context):
                if guess.agreement is Agreement.HOLDS:
                    terms = "; ".join([str(guess), *map(_described, way.loans)])
                    return Verdict.CONFIRMED, f"it holds, guessing {terms}"
                failed.append((way, guess))
        if earlier := self._rearranged(step):
            for guess in guesses_given(step, sides, self._sides[earlier], self._context):
                if guess.agreement is Agreement.HOLDS:
                    line = earlier.span.line_in_words
                    return Verdict.CONFIRMED, f"it follows from {line}, guessing {guess}"
        suspicion = suspicion_of(step, sides, loans, failed, self._context)
        if not suspicion and earlier and self._goes_on_solving(step, earlier):
            suspicion = suspicion_given(step, sides, earlier, self._sides[earlier], self._context)
        if suspicion:
            self._suspicions[step] = suspicion
        is_quoted = has_name and not step.previous
        return Verdict.UNKNOWN, "a definition or a quoted result" if is_quoted else "no guess fits"

    def _rearranged(self, step: Step) -> Step | None:
        """The equation just before one that starts a chain, if it has all this one's names."""
        earlier = None if step.previous else self._before.get(step)
        if not (earlier and earlier.sign.text == "=" and all(self._sides[earlier])):
            return None
        own, given = map(self._names, (step, earlier))
        is_same = {*map(bare, self._sides[step])} == {*map(bare, self._sides[earlier])}
        is_value = len(given) < 2 and any(map(is_quantity, self._sides[earlier]))
        return earlier if own <= given and not (is_value or is_same) else None

    def _goes_on_solving(self, step: Step, earlier: Step) -> bool:
        """Both are lone equations in the same names, and the first is not solved already."""
        is_solved = earlier.previous or is_quantity(self._sides[earlier][0])
        return not is_solved and self._names(step) == self._names(earlier)

    def _names(self, step: Step) -> set[Name]:
        left, right = (names_in(side, self._context.spelling) for side in self._sides[step])
        return left | right


def _is_worth_trying(way: Way) -> bool:
    """A lone name cannot equal a side that lacks it."""
    return not any(
        side[0].kind == "letter" and is_quantity(side) and not is_average(side[0])
        for side, other in (way.sides, way.sides[::-1])
        if side[0] not in deep(other)
    )


def _described(loan: Loan) -> str:
    if loan.step:
        return f"{spelled(loan.name)} as at {loan.step.span.line_in_words}"
    return f"{spelled(loan.name)} = {spelled(loan.value)}"
