"""A book may cap the number of steps that are only said or skipped."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from stepcheck.manuscript import read_settings
from stepcheck.results import Outcome
from stepcheck.source import Diagnostic, Span


def above_ceilings(root: Path, roles: Iterable[str]) -> Iterator[Outcome]:
    """`roles` has the role of every step in the book."""
    settings, notes = read_settings(root), list(roles)
    for note, ceiling in (("skip", settings.max_skips), ("say", settings.max_says)):
        if ceiling is not None and notes.count(note) > ceiling:
            message = (
                f"the book has {notes.count(note)} `{note}` notes, but max_{note}s is {ceiling}"
            )
            remedy = "Make those steps checkable, or raise the ceiling and say why."
            yield Outcome.of(Diagnostic(Span(root / "book.toml"), message, remedy))
