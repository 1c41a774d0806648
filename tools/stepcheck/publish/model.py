"""An edition: a checked book with its numbers and references settled, ready for any format."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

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
    # The erratum to which the words lead, if they say that the formula is corrected.
    erratum: "Target | None" = None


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

    tokens: Sequence[Token]
    # By `token.meta["formula"]`.
    equations: tuple[Equation, ...]
    # By the label of an `\eqref`, by the `href` of a link within the book, and by `src`.
    citations: Mapping[str, Target] = field(default_factory=dict)
    links: Mapping[str, Target] = field(default_factory=dict)
    pictures: Mapping[str, Picture] = field(default_factory=dict)


class Place(NamedTuple):
    """Where in the book a mistake is. Both parts are empty for a page that is no exercise."""

    kind: str
    number: str


@dataclass(frozen=True)
class Correction:
    """An erratum as printed."""

    erratum: Erratum
    anchor: str
    # The place in the book, in the edition's words.
    heading: str
    why: Passage
    # The two forms, whole. Either may be empty.
    wrong: Items
    right: Items
    # Where the right form is printed.
    target: Target | None
    # Whether the checker refuted the wrong form.
    refuted: bool

    def sources(self, words: Mapping[str, str]) -> list[str]:
        """Sentences on how the error is known."""
        erratum = self.erratum
        return [
            words["refuted" if self.refuted else "not_refuted"],
            words["seen_in"].format(source=erratum.seen_in),
            *([words["credit"].format(credit=erratum.credit)] if erratum.credit else []),
        ]


@dataclass(frozen=True)
class Content:
    """What a page says."""

    body: Passage
    conditions: tuple[Items, ...]
    corrections: tuple[Correction, ...]
    # Failures that belong to no printed formula. Only a draft has them.
    failures: tuple[Outcome, ...]
    # The tags for which the index of equations leads here.
    indexed: Mapping[str, Target]
    # Reads LaTeX that the checker wrote, and puts its words into this language.
    read: Callable[[str], Items]


@dataclass(frozen=True)
class Page:
    """One file of the book."""

    # Unique in the book and safe in an address: 4.9, notation.
    name: str
    # The exercise's number, or "" for a page that is no exercise.
    number: str
    title: str
    stars: int
    # The original file, and the one whose prose is printed.
    path: Path
    source: Path
    make_content: Callable[[], Content]
    # It changes whenever the content does, or a formula of a page that this one uses.
    digest: str
    pictures: tuple[Picture, ...]
    # Dead references and the like. Nothing is published while there are any.
    problems: tuple[Diagnostic, ...]
    # Whether the original stands in for a translation that is missing or out of date.
    untranslated: bool
    # For each of `content.corrections`.
    errata: tuple[Place, ...]
    uses: tuple[str, ...]
    used_by: tuple[str, ...] = ()

    @cached_property
    def content(self) -> Content:
        """Slow to make, and not needed where the digest shows that nothing has changed."""
        return self.make_content()

    @property
    def label(self) -> str:
        return f"{self.number} {self.title}".strip()


@dataclass(frozen=True)
class Chapter:
    number: str
    title: str
    pages: tuple[Page, ...]


@dataclass(frozen=True)
class ListedErratum:
    page: Page
    # Among the page's errata.
    position: int


@dataclass(frozen=True)
class ErrataChapter:
    number: str
    title: str
    entries: tuple[ListedErratum, ...]

    def heading(self, words: Mapping[str, str]) -> str:
        if not self.number:
            return ""
        label = words["chapter" if self.number.isdigit() else "appendix"].format(number=self.number)
        return words["titled"].format(label=label, title=self.title) if self.title else label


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
    index: Mapping[str, str]
    draft: bool = False
    excerpt: bool = False

    @cached_property
    def pages(self) -> tuple[Page, ...]:
        return (*self.front, *(page for chapter in self.chapters for page in chapter.pages))

    @property
    def marks(self) -> list[Mark]:
        """Those that the key explains, strongest first."""
        return [mark for mark in reversed(Mark) if self.draft or mark is not Mark.FAILED]
