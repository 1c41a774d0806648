"""Places in an author's files, and the errors that point at them."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path


class CellLine(int):
    """A line of a notebook's cell. It sorts as the page reads, and prints as `cell 3:2`."""

    _PER_CELL = 10**8

    @classmethod
    def of(cls, cell: int, line: int) -> "CellLine":
        return cls(cell * cls._PER_CELL + line)

    @property
    def place(self) -> tuple[int, int]:
        """The cell, and the line in it."""
        return divmod(self, self._PER_CELL)

    def __add__(self, lines: int) -> "CellLine":
        return CellLine(int(self) + lines)

    def __str__(self) -> str:
        return "cell {}:{}".format(*self.place)


@dataclass(frozen=True, order=True)
class Span:
    """A place in a file. Lines and columns count characters from 1."""

    path: Path
    line: int = 1
    column: int = 1

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}"

    @property
    def line_in_words(self) -> str:
        return str(self.line) if isinstance(self.line, CellLine) else f"line {self.line}"


@dataclass(frozen=True)
class Excerpt:
    """Text lifted out of a file, which still knows where each character stood."""

    text: str
    path: Path
    line: int = 1
    # Where each line of the text starts: a list or a quote indents its lines.
    columns: tuple[int, ...] = (1,)

    def span(self, offset: int = 0) -> Span:
        row = self.text.count("\n", 0, offset)
        start = self.text.rfind("\n", 0, offset) + 1
        column = self.columns[row] if row < len(self.columns) else 1
        return Span(self.path, self.line + row, column + offset - start)

    def part(self, start: int, end: int | None = None) -> "Excerpt":
        first = self.span(start)
        later = self.columns[first.line - self.line + 1 :]
        return Excerpt(self.text[start:end], self.path, first.line, (first.column, *later))


class Diagnostic(Exception):
    """Input that cannot be used: where it is, what is wrong and what to do about it."""

    def __init__(self, span: Span, message: str, remedy: str = "") -> None:
        super().__init__(span, message, remedy)
        self.span = span
        self.message = message
        self.remedy = remedy

    @property
    def detail(self) -> str:
        return f"{self.message}\n{self.remedy}".rstrip()

    def __str__(self) -> str:
        return f"{self.span}: error: {self.detail}"


def blaming_spaces(problem: Diagnostic, lines: str) -> Diagnostic:
    """The problem, or one that names a non-breaking space in the lines that were refused."""
    if not re.search("[\u00a0\u2007\u202f]", lines):
        return problem
    message = f"{problem.message}; a non-breaking space may be the cause"
    return type(problem)(problem.span, message, "Retype the spaces here as plain ones.")


def markdown_cells(text: str, path: Path) -> dict[int, str]:
    """A notebook's, by their numbers, which count cells of every kind from 1."""
    remedy = "Save it again from Jupyter, in format 4."
    try:
        cells = enumerate(json.loads(text)["cells"], 1)
        typed = {n: (cell["cell_type"], "".join(cell.get("source", ""))) for n, cell in cells}
        return {
            n: text
            for n, (kind, text) in typed.items()
            if kind == "markdown" or text.startswith(("%%latex", "%%markdown"))
        }
    except json.JSONDecodeError as error:
        span = Span(path, error.lineno, error.colno)
        problem = Diagnostic(span, "this notebook is not valid JSON", remedy)
        raise blaming_spaces(problem, text[error.pos : error.pos + 1]) from None
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
        raise Diagnostic(Span(path), "this is not a notebook with cells", remedy) from None


def nearest(word: str, names: Iterable[str], cutoff: float = 0.75) -> str:
    """The name that `word` may be a slip for, or ""."""
    from difflib import get_close_matches

    return "".join(get_close_matches(word, list(names), 1, cutoff))
