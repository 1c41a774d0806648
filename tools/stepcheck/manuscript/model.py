"""What a book and its files consist of."""

from dataclasses import dataclass, field
from pathlib import Path

from markdown_it.token import Token

from stepcheck.source import Diagnostic, Excerpt, Span


@dataclass(frozen=True)
class Formula:
    """The LaTeX between the delimiters, comments included."""

    source: Excerpt
    display: bool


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


@dataclass(frozen=True)
class Exercise:
    """One Markdown file: an exercise, a shared model, the notation or a page of notes."""

    path: Path
    title: str = ""
    stars: int = 0
    # A maths token carries its position in `formulas` as `meta["formula"]`.
    tokens: tuple[Token, ...] = field(default=(), compare=False, repr=False)
    formulas: tuple[Formula, ...] = ()
    check_blocks: tuple[Excerpt, ...] = ()
    python_blocks: tuple[Excerpt, ...] = ()
    figure_blocks: tuple[Excerpt, ...] = ()
    errata: tuple[Erratum, ...] = ()
    # Each `\eqref{label}` in the prose.
    citations: tuple[tuple[str, Span], ...] = ()
    problems: tuple[Diagnostic, ...] = ()

    @property
    def name(self) -> str:
        return self.path.stem
