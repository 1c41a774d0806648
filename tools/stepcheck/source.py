"""Places in an author's files, and the errors that point at them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(cls: type[T]) -> type[T]:
    """A frozen dataclass, except that mypy does the freezing.

    `frozen=True` compiles six methods for each class at every start, and this compiles one.
    """
    cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` would work out a signature
    base = getattr(cls, "__dataclass_params__", None)  # a frozen base passes that on
    made: Any = dataclass(eq=False, repr=False, frozen=bool(base and base.frozen))(cls)
    compared = [part.name for part in fields(made) if part.compare]
    key = attrgetter(*compared or ["__class__"])

    def equals(self: T, other: Any) -> Any:
        return key(self) == key(other) if type(other) is type(self) else NotImplemented

    def shown(self: T) -> str:
        parts = (f"{part.name}={getattr(self, part.name)!r}" for part in fields(made) if part.repr)
        return f"{cls.__name__}({', '.join(parts)})"

    made.__eq__, made.__hash__, made.__repr__ = equals, lambda self: hash(key(self)), shown
    return cls


@dataclass(frozen=True, order=True)
class Span:
    """A place in a file. Lines and columns count characters from 1."""

    path: Path
    line: int = 1
    column: int = 1

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}"


@record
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


def nearest(word: str, names: Iterable[str], cutoff: float = 0.75) -> str:
    """The name that `word` may be a slip for, or ""."""
    from difflib import get_close_matches

    return "".join(get_close_matches(word, list(names), 1, cutoff))
