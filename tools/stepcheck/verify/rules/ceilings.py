"""A book may cap the number of steps that are only said, skipped or tested in part."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from stepcheck.manuscript import Settings
from stepcheck.results import Outcome
from stepcheck.source import Diagnostic, Span

_CEILINGS = (
    ("skip", "max_skips", "notes"),
    ("say", "max_says", "notes"),
    ("tested", "max_tested", "steps"),
)


def above_ceilings(root: Path, settings: Settings, roles: Iterable[str]) -> Iterator[Outcome]:
    """`roles` has what `Report.roles` has, for the whole book."""
    notes = list(roles)
    for note, key, what in _CEILINGS:
        ceiling = getattr(settings, key)
        if ceiling is not None and notes.count(note) > ceiling:
            message = f"the book has {notes.count(note)} `{note}` {what}, but {key} is {ceiling}"
            remedy = "Make those steps checkable, or raise the ceiling and say why."
            yield Outcome.of(Diagnostic(Span(root / "book.toml"), message, remedy))
