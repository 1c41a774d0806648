"""Finding, in the file, the text that markdown-it cut out of it."""

from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

from stepcheck.manuscript.limits import MAX_PROBLEMS
from stepcheck.source import Diagnostic, Excerpt, Span


class LostBlock(Diagnostic):
    """A problem that may hide a `check` block, and so counts even where nothing is checked."""


class Passage:
    """An excerpt that finds any of its offsets quickly, however long it is."""

    def __init__(self, excerpt: Excerpt) -> None:
        self.excerpt = excerpt
        self.starts = [0, *accumulate(len(line) + 1 for line in excerpt.text.split("\n"))]

    def part(self, start: int, end: int) -> Excerpt:
        whole = self.excerpt
        first, last = (bisect_right(self.starts, offset) - 1 for offset in (start, end))
        column = whole.columns[first] + start - self.starts[first]
        columns = (column, *whole.columns[first + 1 : last + 1])
        return Excerpt(whole.text[start:end], whole.path, whole.line + first, columns)

    def span(self, offset: int) -> Span:
        return self.part(offset, offset).span()


@dataclass
class Source:
    """The lines of the file being read, and what has been found wrong with them."""

    path: Path
    lines: list[str]
    problems: list[Diagnostic] = field(default_factory=list)

    def excerpt(self, text: str, row: int) -> Excerpt:
        """Text that starts in `lines[row]` and has lost what its lists and quotes put before it."""
        columns = tuple(
            self.lines[row + n].rfind(piece.strip()) - (len(piece) - len(piece.lstrip())) + 1
            if piece.strip()
            else len(self.lines[row + n]) + 1
            for n, piece in enumerate(text.split("\n"))
        )
        return Excerpt(text, self.path, row + 1, columns)

    def span(self, row: int) -> Span:
        return self.excerpt(self.lines[row].strip(), row).span()

    def complain(
        self, span: Span, message: str, remedy: str = "", kind: type[Diagnostic] = Diagnostic
    ) -> None:
        if len(self.problems) == MAX_PROBLEMS:
            raise Diagnostic(span, f"gave up after {MAX_PROBLEMS} problems", "Mend those first.")
        self.problems.append(kind(span, message, remedy))
