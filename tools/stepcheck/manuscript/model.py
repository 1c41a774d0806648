"""What a book and its files consist of."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from markdown_it.token import Token

from stepcheck.source import Diagnostic, Excerpt, Span
from stepcheck.store import digest


@dataclass(frozen=True)
class Formula:
    """The LaTeX between the delimiters, comments included."""

    source: Excerpt
    display: bool
    # The prose between it and its neighbours, with a line break wherever a block ends.
    before: str = field(default="", compare=False, repr=False)
    after: str = field(default="", compare=False, repr=False)
    # In a translation: the punctuation that closes a display in place of its own.
    closing: str | None = None
    # A label given outside the LaTeX, as MyST and Quarto do.
    label: str = ""


@dataclass(frozen=True)
class Heading:
    span: Span
    level: int
    # "title", "problem", "solution" or "remarks", unless it is a section of the author's own.
    role: str = ""


@dataclass(frozen=True)
class Erratum:
    span: Span
    id: str
    kind: str
    seen_in: str
    why: str
    tag: str = ""
    wrong: Excerpt | None = None
    credit: str = ""
    # Where the mistake is, as a kind of place and its number: ("equation", "4.110").
    at: tuple[str, str] | None = None
    # A slip that changes no mathematics.
    minor: bool = False


@dataclass(frozen=True)
class Exercise:
    """One file: an exercise, a shared model, the notation or a page of notes."""

    path: Path
    title: str = ""
    stars: int = 0
    # markdown-it's tokens, with `math_inline`, `math_display` and `eqref` among the children of
    # `inline` ones. A maths token carries its position in `formulas` as `meta["formula"]`, an
    # `eqref` its label as `content`, and these, links and images their place as `meta["span"]`.
    # A `python` or `check` fence leaves no token, and an erratum leaves an `erratum` token whose
    # `meta["erratum"]` is its position in `errata`.
    tokens: Sequence[Token] = field(default=(), compare=False, repr=False)
    formulas: tuple[Formula, ...] = ()
    check_blocks: tuple[Excerpt, ...] = ()
    python_blocks: tuple[Excerpt, ...] = ()
    figure_blocks: tuple[Excerpt, ...] = ()
    errata: tuple[Erratum, ...] = ()
    # Each `\eqref{label}` in the prose.
    citations: tuple[tuple[str, Span], ...] = ()
    problems: tuple[Diagnostic, ...] = ()
    # In another edition: the file that the prose came from, if there is a current one.
    translation: Path | None = None
    # The translation's words for those inside figures and inside `\text`.
    words: tuple[tuple[str, str], ...] = ()
    headings: tuple[Heading, ...] = ()
    # Each file that a LaTeX file reads, and the place that reads it.
    inputs: tuple[tuple[Path, Span], ...] = ()
    # The formulas of the book's notation that define macros.
    shared_macros: tuple[Excerpt, ...] = ()
    # Under `partial`: the positions in `formulas` of those that are not yet checked.
    unchecked: frozenset[int] = frozenset()
    # Those of `tokens` that open a link or are an image.
    links: tuple[Token, ...] = field(default=(), compare=False, repr=False)
    # For Markdown: a hash of the paths and the texts that it was read from.
    origin: str = field(default="", compare=False, repr=False)

    @property
    def version(self) -> str:
        """It changes with anything in a Markdown page, even what the rest of the book adds."""
        return digest(self.origin, self.shared_macros, self.problems)

    @property
    def pictures(self) -> set[str]:
        return {str(token.attrs["src"]) for token in self.links if token.type == "image"}

    def translation_path(self, language: str) -> Path:
        return self.path.with_suffix(f".{language}.md")

    @property
    def macro_sources(self) -> tuple[Excerpt, ...]:
        """Its own come first, and so prevail."""
        return (*(formula.source for formula in self.formulas), *self.shared_macros)

    def holds(self, span: Span) -> bool:
        return span.path == self.path or span.path in dict(self.inputs)

    def position(self, span: Span) -> tuple[int, ...]:
        """Sorts places in the order of reading, through the files that are input."""
        reader = dict(self.inputs).get(span.path)
        return (*(self.position(reader) if reader else ()), span.line, span.column)

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def number(self) -> str:
        """The exercise number, or "" for a page such as the preface or a shared model."""
        return self.name if re.fullmatch(r"[0-9]+(\.[0-9]+)+[a-z]?", self.name) else ""


@dataclass(frozen=True)
class Edition:
    """What another language's edition says in place of the book's own words."""

    title: str = ""
    subtitle: str = ""
    author: str = ""
    chapters: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Settings:
    """The contents of `book.toml`."""

    title: str
    subtitle: str = ""
    author: str = ""
    # The language that the book is written in.
    language: str = "en"
    repository: str = ""
    # The book's folder, as the repository's host puts it in an address after `edit/`.
    edit_path: str = "main"
    paper: str = "a4"
    python: bool = False
    partial: bool = False
    # Globs for the files to check that are not `.md`.
    include: Sequence[str] = ()
    require_used_definitions: bool = False
    max_skips: int | None = None
    max_says: int | None = None
    max_tested: int | None = None
    total_exercises: int | None = None
    # A title for each chapter's folder.
    chapters: Mapping[str, str] = field(default_factory=dict)
    editions: Mapping[str, Edition] = field(default_factory=dict)


@dataclass(frozen=True)
class Chapter:
    """A folder of pages. The pages beside `book.toml` form a chapter with no number or title."""

    path: Path
    number: str
    title: str
    # In the order of printing.
    exercises: tuple[Exercise, ...]


@dataclass(frozen=True)
class Book:
    root: Path
    settings: Settings
    # The language of this edition, in which `settings`, `front` and `chapters` are given.
    language: str
    # The preface and the notation.
    front: tuple[Exercise, ...]
    chapters: tuple[Chapter, ...]

    @property
    def pages(self) -> tuple[Exercise, ...]:
        return (*self.front, *(page for chapter in self.chapters for page in chapter.exercises))

    def lacks_translation(self, page: Exercise) -> bool:
        """Whether this edition shows the page in the original language, under a notice."""
        return self.language != self.settings.language and page.translation is None
