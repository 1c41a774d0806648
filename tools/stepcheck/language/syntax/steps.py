"""A step as it is printed: a relation sign with its two sides, notes and labels."""

from __future__ import annotations

from dataclasses import dataclass, field

from stepcheck.language.syntax.notes import ROLES, Note
from stepcheck.language.syntax.tokens import (
    Token,
    Tokens,
    deep,
    sides_of,
    signs_of,
    spelled,
)
from stepcheck.source import Diagnostic, Excerpt, Span

DEFINING_SIGNS = (r"\equiv", r"\coloneqq", r"\triangleq")


@dataclass(frozen=True, eq=False)
class Side:
    tokens: Tokens
    source: Excerpt

    @property
    def text(self) -> str:
        if not self.tokens:
            return ""
        start, end = self.tokens[0].start, max(token.end for token in self.tokens)
        lines = self.source.text[start:end].splitlines()
        return " ".join(" ".join(line.partition("%")[0] for line in lines).split())


@dataclass(eq=False)
class Step:
    """One relation sign, before its sides are given a meaning."""

    sign: Token
    left: Side
    right: Side
    formula: int
    previous: Step | None
    notes: list[Note] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    # Conditions printed after the claim, as in `, \quad j \ne k`.
    cases: list[Side] = field(default_factory=list)
    # The steps on the other side of an arrow, which this one follows from.
    given: list[Step] = field(default_factory=list)
    # Whether "or" joins it to others, whose opposites are then among its cases.
    is_alternative: bool = False
    # Whether it is a remark beside a chain, which a later row or display passes over.
    is_aside: bool = False
    # Something printed beside it that keeps it from being judged.
    obstacle: Diagnostic | None = None
    # Whether it is a printed declaration, such as `x \in \mathbb{R}^d`.
    declares: bool = False

    @property
    def span(self) -> Span:
        return self.right.source.span(self.sign.start)

    @property
    def tex(self) -> str:
        return f"{self.left.text} {self.sign.text} {self.right.text}".strip()

    @property
    def sides(self) -> tuple[Side, ...]:
        """Its own, and those that an arrow gives it."""
        return tuple(side for step in (self, *self.given) for side in (step.left, step.right))

    @property
    def extent(self) -> tuple[int, int]:
        """Where it starts and ends in its own formula."""
        sides = (side for side in (self.left, self.right) if side.source is self.right.source)
        tokens = [self.sign, *(token for side in sides for token in side.tokens)]
        return min(token.start for token in tokens), max(token.end for token in tokens)

    @property
    def conditions(self) -> tuple[str, ...]:
        """What is printed beside it to say where it holds, as LaTeX."""
        return (*(step.tex for step in self.given), *(spelled(case.tokens) for case in self.cases))

    @property
    def role(self) -> str:
        """One of `notes.ROLES`, or "claim"."""
        if self.declares:
            return "say"
        noted = [note.keyword for note in self.notes if note.keyword in ROLES]
        return noted[0] if noted else "def" if self.sign.text in DEFINING_SIGNS else "claim"

    @property
    def gives_a_number(self) -> bool:
        """As `\\beta_0 = 1/4` does."""
        name, value = self.left.tokens, self.right.tokens
        is_name = bool(name) and name[0].kind == "letter" and all(map(_is_script, name[1:]))
        is_number = all(token.kind != "letter" or token.text == r"\pi" for token in deep(value))
        return self.sign.text == "=" and is_name and is_number

    @property
    def labels(self) -> tuple[str, ...]:
        return (*self.tags, *self.named("#"))

    def noted(self, keyword: str) -> list[Excerpt]:
        return [note.argument for note in self.notes if note.keyword == keyword]

    def named(self, keyword: str) -> list[str]:
        return [label for note in self.notes if note.keyword == keyword for label in note.labels]

    def chain(self) -> list[Step]:
        """This step and those before it, the nearest first."""
        steps = [self]
        while earlier := steps[-1].previous:
            steps.append(earlier)
        return steps


def _is_script(token: Token) -> bool:
    """A subscript, or a superscript that is no power."""
    is_power = any(part.kind == "number" for part in token.inner)
    return token.kind == "sub" or (token.kind == "sup" and not is_power)


def last_in_line(steps: list[Step]) -> Step | None:
    """The step that a sign with no left side continues."""
    return next((step for step in reversed(steps) if not step.is_aside), None)


def chained(tokens: Tokens, source: Excerpt, formula: int, last: Step | None = None) -> list[Step]:
    """A step for each sign. A chain that opens with a sign continues the step `last`."""
    sides = [Side(side, source) for side in sides_of(tokens)]
    if not any(side.tokens for side in sides):
        return []
    previous = None if sides[0].tokens else last
    if previous:
        sides[0] = previous.right
    steps = []
    for sign, left, right in zip(signs_of(tokens), sides, sides[1:], strict=False):
        previous = Step(sign, left, right, formula, previous)
        steps.append(previous)
    return steps
