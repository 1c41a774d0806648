"""Plants each typo in a file, in memory, and checks the steps that it could affect."""

import random
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from time import process_time

from stepcheck.evaluate import Unevaluable
from stepcheck.mutation.equivalence import why_equivalent
from stepcheck.mutation.reasons import read_reasons
from stepcheck.mutation.typos import REVERSED, Typo, typos
from stepcheck.records import record
from stepcheck.semantics.algebra import Misfit
from stepcheck.semantics.chains import Link, Side
from stepcheck.semantics.claims import read_claim
from stepcheck.semantics.document import Document
from stepcheck.semantics.expressions import Ref, walk
from stepcheck.semantics.library import Library
from stepcheck.source import Diagnostic, Span
from stepcheck.verify.comparison import Refuted
from stepcheck.verify.examination import Examination
from stepcheck.verify.judge import Judge
from stepcheck.verify.python_checks import Rejected

FAILURES = (Diagnostic, Refuted, Rejected, Unevaluable, Misfit)
CHECKED_ROLES = ("claim", "by")
# Any other typo in the left side of a definition only renames it.
_TYPOS_IN_NAMES = ("dropped inverse", "exponent", "dropped logarithm")


class Fate(StrEnum):
    CAUGHT = "caught"
    MALFORMED = "malformed"
    EQUIVALENT = "equivalent"
    SURVIVED = "survived"


@record
class Mutant:
    span: Span
    kind: str
    change: str
    fate: Fate
    reason: str = ""


# A step, as its document and its position among that document's links.
StepAt = tuple[Document, int]


def fails(examination: Examination, link: Link) -> bool:
    try:
        examination.examine(link)
    except FAILURES:
        return True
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
            for at, link in enumerate(document.links):
                with suppress(Diagnostic):
                    for span in _foundations(document, link):
                        self._resting.setdefault(span, []).append((document, at))

    def run(self, sample: int | None = None) -> Iterator[Mutant]:
        planted = list(self._typos())
        if sample is not None and sample < len(planted):
            chosen = random.Random(f"{self.seed} {self.document.exercise.name}")
            planted = [planted[at] for at in sorted(chosen.sample(range(len(planted)), sample))]
        for link, side, typo in planted:
            fate, reason = self._fate(link, side, typo)
            span = (side or link.right).source.span(typo.offset)
            yield Mutant(span, typo.kind, str(typo), fate, reason)

    def _typos(self) -> Iterator[tuple[Link, Side | None, Typo]]:
        done: set[Side] = set()
        for link in self.document.links:
            if link.role in ("say", "skip"):
                continue
            for side in (side for side in (link.left, link.right) if side not in done):
                done.add(side)
                distinct = {typo.side: typo for typo in typos(side.tokens, self.document.scope)}
                is_name = link.role == "def" and side is link.left
                for typo in distinct.values():
                    if not is_name or typo.kind in _TYPOS_IN_NAMES:
                        yield link, side, typo
            if link.sign.text in REVERSED:
                opposite = replace(link.sign, text=REVERSED[link.sign.text])
                yield (
                    link,
                    None,
                    Typo("reversed inequality", link.sign.start, (link.sign,), (opposite,)),
                )

    def _fate(self, link: Link, side: Side | None, typo: Typo) -> tuple[Fate, str]:
        original, new_side = self.document, side and replace(side, tokens=typo.side)

        def mutated(old: Link) -> Link:
            if side is None or new_side is None:
                return replace(old, sign=typo.after[0]) if old is link else old
            left, right = (new_side if own is side else own for own in (old.left, old.right))
            return replace(old, left=left, right=right) if side in (old.left, old.right) else old

        touched = [
            at
            for at, old in enumerate(original.links)
            if old is link or side in (old.left, old.right)
        ]
        revised = {original: original.revised(mutated)}
        try:
            for at in touched:
                _read(revised[original], revised[original].links[at])
        except Diagnostic:
            return Fate.MALFORMED, ""
        if self._is_caught(touched, revised):
            return Fate.CAUGHT, ""
        steps = [original.links[at] for at in touched]
        arguments = [
            why_equivalent(original.claim(step), read_claim(mutated(step), original.scope))
            for step in steps
        ]
        if all(arguments):
            return Fate.EQUIVALENT, arguments[0]
        for reason in self._reasons:
            if any(reason.covers(step.tex, str(typo)) for step in steps):
                return Fate.EQUIVALENT if reason.equivalent else Fate.SURVIVED, reason.why
        return Fate.SURVIVED, ""

    def _is_caught(self, touched: list[int], revised: dict[Document, Document]) -> bool:
        def revision(document: Document) -> Document:
            if document not in revised and self.document in document.sources:
                revised[document] = document.revised(used=list(map(revision, document.used)))
            return revised.get(document, document)

        own = [
            (self.document, at) for at in touched if self.document.links[at].role in CHECKED_ROLES
        ]
        spans = (
            span for at in touched for span in _offered(self.document, self.document.links[at])
        )
        others = dict.fromkeys(step for span in spans for step in self._resting.get(span, ()))
        # The order only saves time: a mutant is caught if any of these steps fails.
        for step in dict.fromkeys([*own, *sorted(others, key=lambda s: self._costs.get(s, 0))]):
            document, started = revision(step[0]), process_time()
            failed = fails(Examination(document, self.library, self.seed), document.links[step[1]])
            self._costs[step] = process_time() - started
            if failed:
                return True
        return False


def _read(document: Document, link: Link) -> None:
    if link.role != "def":
        document.claim(link)
    else:
        _ = document.defined_by(link).meaning.value


def _offered(document: Document, link: Link) -> Iterator[Span]:
    yield link.span
    if link in document.definitions:
        yield document.definitions[link].meaning.value.span


def _foundations(document: Document, link: Link) -> set[Span]:
    """The definitions, premises, goals and earlier chain members that a step's verdict uses."""
    if link.role not in (*CHECKED_ROLES, "assume"):
        return set()
    chain = link.chain() if link.noted("proves") else [link]
    premises = Judge(document).premises(chain)
    goals = [document.cited(label, link.span)[1] for label in link.named("proves")]
    claims = [document.claim(step) for step in (*chain, *goals) if step.role != "say"]
    parts = [part for claim in (*claims, *(p.claim for p in premises)) for part in claim.parts]
    spans = {node.symbol.span for node in walk(*parts) if isinstance(node, Ref)}
    if link.role == "by":  # its function may evaluate any definition
        spans |= {step.span for source in document.sources for step in source.definitions}
    return spans | {step.span for step in (*chain, *goals, *(p.link for p in premises))}
