"""Plants each typo in a file, in memory, and checks the steps that it could affect."""

import random
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import product
from pathlib import Path
from time import process_time

from stepcheck.evaluate import Unevaluable
from stepcheck.ir.build import Misfit
from stepcheck.ir.nodes import Ref, walk
from stepcheck.language.claims import read_claim
from stepcheck.language.document import Document
from stepcheck.language.syntax.steps import Side, Step
from stepcheck.mutation.equivalence import why_equivalent
from stepcheck.mutation.reasons import read_reasons
from stepcheck.mutation.typos import REVERSED, Typo, typos
from stepcheck.source import Diagnostic, Span
from stepcheck.verify.checks.python import Rejected
from stepcheck.verify.comparison import Refuted, Undecided
from stepcheck.verify.examination import Examination
from stepcheck.verify.judge import Judge, check
from stepcheck.workspace.library import Library

FAILURES = (Diagnostic, Refuted, Rejected, Unevaluable, Misfit)
CHECKED_ROLES = ("claim", "by")
# Any other typo in the left side of a definition only renames it.
_TYPOS_IN_NAMES = ("dropped inverse", "exponent", "dropped logarithm")


class Fate(StrEnum):
    CAUGHT = "caught"
    MALFORMED = "malformed"
    EQUIVALENT = "equivalent"
    SURVIVED = "survived"


@dataclass(frozen=True)
class Mutant:
    span: Span
    kind: str
    change: str
    fate: Fate
    reason: str = ""


# A step, as its document and its position among that document's steps.
StepAt = tuple[Document, int]


def fails(examination: Examination, step: Step) -> bool:
    try:
        examination.examine(step)
    except FAILURES:
        return True
    return False


def _fails_at_a_glance(examination: Examination, step: Step) -> bool:
    """At ordinary points, which are the first that its whole check would try."""
    try:
        if step.role == "claim":
            check(replace(examination.judge.situation_of(step), is_glance=True))
    except FAILURES as failure:
        return isinstance(failure, Refuted) and not isinstance(failure, Undecided)
    return False


class Trials:
    def __init__(self, path: Path, library: Library, seed: int = 0) -> None:
        self.library, self.seed = library, seed
        self.document = library.document(path)
        self._reasons = read_reasons(library.root, path.stem)
        self._costs: dict[StepAt, float] = {}
        # For each place where a name is defined or a condition assumed, the steps that rest on it.
        self._resting: dict[Span, list[StepAt]] = {}
        for document in (self.document, *map(library.document, library.users(path))):
            for at, step in enumerate(document.steps):
                with suppress(Diagnostic):
                    for span in _foundations(document, step):
                        self._resting.setdefault(span, []).append((document, at))

    def run(self, sample: int | None = None) -> Iterator[Mutant]:
        planted = list(self._typos())
        if sample is not None and sample < len(planted):
            chosen = random.Random(f"{self.seed} {self.document.exercise.name}")
            planted = [planted[at] for at in sorted(chosen.sample(range(len(planted)), sample))]
        for step, side, typo in planted:
            fate, reason = self._fate(step, side, typo)
            span = (side or step.right).source.span(typo.offset)
            yield Mutant(span, typo.kind, str(typo), fate, reason)

    def _typos(self) -> Iterator[tuple[Step, Side | None, Typo]]:
        done: set[Side] = set()
        for step in self.document.steps:
            if step.role in ("say", "skip"):
                continue
            for side in (side for side in step.sides if side not in done):
                done.add(side)
                distinct = {
                    typo.side: typo for typo in typos(side.tokens, self.document.scope_of(step))
                }
                is_name = step.role == "def" and side is step.left
                for typo in distinct.values():
                    if not is_name or typo.kind in _TYPOS_IN_NAMES:
                        yield step, side, typo
            if step.sign.text in REVERSED:
                opposite = replace(step.sign, text=REVERSED[step.sign.text])
                yield (
                    step,
                    None,
                    Typo("reversed inequality", step.sign.start, (step.sign,), (opposite,)),
                )

    def _fate(self, step: Step, side: Side | None, typo: Typo) -> tuple[Fate, str]:
        original, new_side = self.document, side and replace(side, tokens=typo.side)

        def mutated(old: Step) -> Step:
            if side is None or new_side is None:
                return replace(old, sign=typo.after[0]) if old is step else old
            left, right = (new_side if own is side else own for own in (old.left, old.right))
            given = list(map(mutated, old.given))
            return replace(old, left=left, right=right, given=given) if side in old.sides else old

        touched = [at for at, old in enumerate(original.steps) if old is step or side in old.sides]
        revised = {original: original.revised(mutated)}
        try:
            for at in touched:
                _read(revised[original], revised[original].steps[at])
        except Diagnostic:
            return Fate.MALFORMED, ""
        if self._is_caught(touched, revised):
            return Fate.CAUGHT, ""
        steps = [original.steps[at] for at in touched]
        arguments = [_argument(original, other, mutated(other)) for other in steps]
        if all(arguments):
            return Fate.EQUIVALENT, arguments[0]
        for reason in self._reasons:
            if any(reason.covers(other.tex, str(typo)) for other in steps):
                return Fate.EQUIVALENT if reason.equivalent else Fate.SURVIVED, reason.why
        return Fate.SURVIVED, ""

    def _is_caught(self, touched: list[int], revised: dict[Document, Document]) -> bool:
        def revision(document: Document) -> Document:
            if document not in revised and self.document in document.sources:
                revised[document] = document.revised(used=list(map(revision, document.used)))
            return revised.get(document, document)

        own = [
            (self.document, at) for at in touched if self.document.steps[at].role in CHECKED_ROLES
        ]
        spans = (
            span for at in touched for span in _offered(self.document, self.document.steps[at])
        )
        others = dict.fromkeys(step for span in spans for step in self._resting.get(span, ()))
        # The order only saves time: a mutant is caught if any of these steps fails.
        steps = dict.fromkeys([*own, *sorted(others, key=lambda s: self._costs.get(s, 0))])
        for test, step in product((_fails_at_a_glance, fails), steps):
            document, started = revision(step[0]), process_time()
            failed = test(Examination(document, self.library, self.seed), document.steps[step[1]])
            self._costs[step] = process_time() - started
            if failed:
                return True
        return False


def _read(document: Document, step: Step) -> None:
    if step.role != "def":
        document.claim(step)
    else:
        _ = document.defined_by(step).meaning.value


def _argument(document: Document, step: Step, mutant: Step) -> str:
    """Why the mutant says the same, if it can be read with the original's names."""
    try:
        return why_equivalent(document.claim(step), read_claim(mutant, document.scope_of(step)))
    except Diagnostic:  # as when a definition gives its name another shape
        return ""


def _offered(document: Document, step: Step) -> Iterator[Span]:
    yield step.span
    if step in document.definitions:
        yield document.definitions[step].meaning.value.span


def _foundations(document: Document, step: Step) -> set[Span]:
    """The definitions, premises, goals and earlier chain members that a step's verdict uses."""
    if step.role not in (*CHECKED_ROLES, "assume"):
        return set()
    chain = step.chain() if step.noted("proves") else [step]
    premises = Judge(document).premises(chain)
    goals = [document.cited(label, step.span)[1] for label in step.named("proves")]
    claims = [document.claim(other) for other in (*chain, *goals) if other.role != "say"]
    parts = [part for claim in (*claims, *(p.claim for p in premises)) for part in claim.parts]
    spans = {node.symbol.span for node in walk(*parts) if isinstance(node, Ref)}
    if step.role == "by":  # its function may evaluate any definition
        spans |= {other.span for source in document.sources for other in source.definitions}
    return spans | {other.span for other in (*chain, *goals, *(p.step for p in premises))}
