"""Finds restrictions that no step needs: each is an over-claimed condition or a vacuous check."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from stepcheck.language.document import Document
from stepcheck.language.syntax.steps import Step
from stepcheck.mutation.trials import CHECKED_ROLES, fails
from stepcheck.source import Span
from stepcheck.verify.examination import Examination
from stepcheck.workspace.library import Library

_RESTRICTION = re.compile(r"#.*|\bpositive\b|\bwhere\b[^#\n]*")


@dataclass(frozen=True)
class Idle:
    span: Span
    restriction: str


def idle_restrictions(path: Path, library: Library, seed: int = 0) -> Iterator[Idle]:
    document = library.document(path)
    if library.users(path):
        return  # a shared model's restrictions serve the files that use it

    def holds(loosened: Document) -> bool:
        examination = Examination(loosened, library, seed)
        steps = (step for step in loosened.steps if step.role in CHECKED_ROLES)
        return not loosened.file_problems() and not any(fails(examination, s) for s in steps)

    blocks = document.exercise.check_blocks
    for at, block in enumerate(blocks):
        for found in _RESTRICTION.finditer(block.text):
            if not found[0].startswith("#"):
                wider = ("real" if found[0] == "positive" else "").ljust(len(found[0]))
                text = block.text[: found.start()] + wider + block.text[found.end() :]
                changed = (*blocks[:at], replace(block, text=text), *blocks[at + 1 :])
                if holds(library.document_of(replace(document.exercise, check_blocks=changed))):
                    yield Idle(block.span(found.start()), found[0].strip())
    examination = Examination(document, library, seed)
    for step in document.steps:
        for label in step.named("from") if step.role == "claim" else ():
            fewer = _without(step, label)
            # Citing a plain identity adds no hypothesis; it only tells the reader where to look.
            premises = (set(examination.judge.premises([other])) for other in (step, fewer))
            if next(premises) != next(premises) and not fails(examination, fewer):
                yield Idle(step.span, f"from {label}")


def _without(step: Step, label: str) -> Step:
    notes = [note for note in step.notes if note.keyword != "from"]
    for note in (note for note in step.notes if note.keyword == "from"):
        if rest := [other for other in note.labels if other != label]:
            notes.append(replace(note, argument=replace(note.argument, text=", ".join(rest))))
    return replace(step, notes=notes)
