"""An edition: a checked book with its numbers and references settled, ready for any format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from markdown_it.token import Token

from stepcheck.manuscript.model import Erratum
from stepcheck.results import Outcome, Verdict
from stepcheck.source import Diagnostic, Excerpt
from stepcheck.tex.tree import Items


class Mark(StrEnum):
    """What the reader is told about a claim, weakest first."""

    FAILED = "failed"
    UNCHECKED = "unchecked"
    PYTHON = "python"
    CHECKED = "checked"
    PROVED = "proved"


# Definitions, assumptions, goals and things said in passing claim nothing, so they have no mark.
MARKS = {
    Verdict.FALSE: Mark.FAILED,
    Verdict.ERROR: Mark.FAILED,
    Verdict.SKIPPED: Mark.UNCHECKED,
    Verdict.PYTHON: Mark.PYTHON,
    Verdict.CHECKED: Mark.CHECKED,
    Verdict.PROVED: Mark.PROVED,
}


@dataclass(frozen=True)
class Remark:
    """Small print: words in the edition's language, then maths. Either may be empty."""

    text: str
    maths: Items = ()


@dataclass(frozen=True)
class Line:
    """One row of a formula, with the steps whose signs stand on it."""

    cells: tuple[Items, ...]
    steps: tuple[Outcome, ...] = ()
    # For the steps that end here: qualifiers, and the reasons for skips and failures.
    remarks: tuple[Remark, ...] = ()
    # Printed in round brackets: a tag such as 4.91, or S1 for a name that the prose cites.
    number: str = ""
    # Unique on the page, and present whenever there is a number.
    anchor: str = ""

    @property
    def items(self) -> Items:
        return tuple(item for cell in self.cells for item in cell)

    @property
    def mark(self) -> Mark | None:
        """The weakest of the steps' marks, so that a row never looks better than it is."""
        marks = {MARKS.get(step.verdict) for step in self.steps}
        return next((mark for mark in Mark if mark in marks), None)


@dataclass(frozen=True)
class Equation:
    """A formula as printed. An inline one has a single line."""

    source: Excerpt
    display: bool
    # Empty if the LaTeX could not be read: a draft then prints the source.
    lines: tuple[Line, ...]


@dataclass(frozen=True)
class Target:
    """Where a reference leads. The page may be missing from an excerpt of the book."""

    page: str
    anchor: str = ""
    number: str = ""
    equation: Equation | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Picture:
    """An image file. A drawn one is dark ink on nothing, so a dark theme can invert it."""

    file: Path
    # A file name that is unique in the edition and safe in any format.
    name: str
    drawn: bool


@dataclass(frozen=True)
class Passage:
    """Markdown tokens and all that they point at."""

    path: Path
    tokens: tuple[Token, ...]
    # By `token.meta["formula"]`.
    equations: tuple[Equation, ...]
    # By the label of an `\eqref`, by the `href` of a link within the book, and by `src`.
    citations: Mapping[str, Target] = field(default_factory=dict)
    links: Mapping[str, Target] = field(default_factory=dict)
    pictures: Mapping[str, Picture] = field(default_factory=dict)


@dataclass(frozen=True)
class Correction:
    """An erratum as printed."""

    erratum: Erratum
    anchor: str
    why: Passage
    wrong: Equation | None
    right: Target | None
    # Whether the checker refuted the wrong form.
    refuted: bool


@dataclass(frozen=True)
class Page:
    """One file of the book."""

    # Unique in the book and safe in an address: 4.9, notation.
    name: str
    # The exercise's number, or "" for a page that is no exercise.
    number: str
    title: str
    stars: int
    # The original file. `body.path` is the translation, where one is printed.
    path: Path
    body: Passage
    conditions: tuple[Items, ...] = ()
    corrections: tuple[Correction, ...] = ()
    # Failures that belong to no printed formula. Only a draft has them.
    failures: tuple[Outcome, ...] = ()
    # Whether the original stands in for a translation that is missing or out of date.
    untranslated: bool = False
    uses: tuple[str, ...] = ()
    used_by: tuple[str, ...] = ()


@dataclass(frozen=True)
class Chapter:
    number: str
    title: str
    pages: tuple[Page, ...]


@dataclass(frozen=True)
class Edition:
    root: Path
    title: str
    subtitle: str
    author: str
    repository: str
    edit_path: str
    language: str
    # The languages that the book has, its own first.
    languages: tuple[str, ...]
    words: Mapping[str, str]
    # The pages outside any chapter, such as the preface and the notation.
    front: tuple[Page, ...]
    chapters: tuple[Chapter, ...]
    # For each tag in order, the page that derives it or, failing that, first prints it.
    index: tuple[Target, ...]
    draft: bool = False
    excerpt: bool = False
    # Dead references and the like. Nothing is published while there are any.
    problems: tuple[Diagnostic, ...] = ()

    @property
    def pages(self) -> tuple[Page, ...]:
        return (*self.front, *(page for chapter in self.chapters for page in chapter.pages))
