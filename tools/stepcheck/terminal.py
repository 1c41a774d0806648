"""Shows failures as a compiler does: the place, the source line with a caret, and the story."""

import os
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from textwrap import indent
from typing import TypeVar
from unicodedata import east_asian_width

from stepcheck.results import Outcome, Verdict
from stepcheck.source import CellLine, Diagnostic, Span, markdown_cells

T = TypeVar("T")
MAX_QUOTED = 160
PROGRESS_SECONDS = 5


def _is_colourful() -> bool:
    terminal = sys.stdout.isatty() and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    return terminal and not os.environ.get("NO_COLOR")


def _painted(text: str, code: str) -> str:
    return f"\x1b[{code}m{text}\x1b[0m" if _is_colourful() else text


def progress(items: Iterable[T], total: int) -> Iterator[T]:
    """Passes the items on and counts them: in place on a terminal, and now and then in a log."""
    in_place, told = sys.stderr.isatty() and total > 1, time.monotonic()
    remaining = iter(items)
    for done in range(total):
        count = f"{done} of {total} files"
        if in_place:
            print(count, end="\r", file=sys.stderr, flush=True)
        elif done and time.monotonic() - told > PROGRESS_SECONDS:
            print(count, file=sys.stderr, flush=True)
            told = time.monotonic()
        item = next(remaining)
        if in_place:
            print(" " * len(count), end="\r", file=sys.stderr, flush=True)
        yield item
    next(remaining, None)  # lets a generator finish


def _line_at(span: Span) -> str:
    if isinstance(span.line, CellLine):
        cell, line = span.line.place
        text = markdown_cells(span.path.read_text("utf-8-sig", "replace"), span.path).get(cell, "")
        return next(islice(text.split("\n"), max(line - 1, 0), None), "")
    with span.path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = iter(lambda: file.readline(100_000), "")
        return next(islice(lines, span.line - 1, None), "")


def _quoted(span: Span) -> list[str]:
    try:
        line = _line_at(span).rstrip()
    except (OSError, Diagnostic):
        return []
    start = max(0, span.column - MAX_QUOTED * 3 // 4)
    shown = "".join(c if c.isprintable() else " " for c in line[start : start + MAX_QUOTED])
    width = sum(1 + (east_asian_width(c) in "WF") for c in shown[: span.column - 1 - start])
    return [shown, " " * width + "^"] if shown else []


def describe(outcome: Outcome) -> str:
    headline, *story = outcome.detail.split("\n")
    body = indent("\n".join([*_quoted(outcome.span), *story]), "    ")
    verdict = _painted(outcome.verdict, "1;31" if outcome.verdict.failed else "1;32")
    return f"{_painted(str(outcome.span), '1')}: {verdict}: {headline}\n{body}".rstrip()


def annotation(outcome: Outcome) -> str:
    """A failure as a GitHub workflow command, which marks its line in a pull request."""
    span = outcome.span
    escapes = {"%": "%25", "\r": "%0D", "\n": "%0A"}
    file = span.path.as_posix().translate(str.maketrans(escapes | {":": "%3A", ",": "%2C"}))
    message = outcome.detail.translate(str.maketrans(escapes))
    if isinstance(span.line, CellLine):
        return f"::error file={file}::{span.line}:{span.column}: {message}"
    return f"::error file={file},line={span.line},col={span.column}::{message}"


def describe_problem(problem: Diagnostic) -> str:
    return describe(Outcome.of(problem))


def distinct(failures: Iterable[Outcome]) -> list[Outcome]:
    """An error in a definition fails every step that uses it, but is worth telling once."""
    return list({(failure.span, failure.detail): failure for failure in failures}.values())


def tally(outcomes: Iterable[Outcome]) -> str:
    counts = Counter(outcome.verdict for outcome in outcomes)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
