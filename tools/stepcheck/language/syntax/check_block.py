"""The syntax of a `check` block: one `NAMES : TYPE CLAUSES`, `NAMES ~ LAW` or `use` a line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from stepcheck.manuscript import Exercise
from stepcheck.source import Diagnostic, Excerpt

CLAUSES = ("of", "parts", "rows", "columns", "nonempty", "where", "tested", "under")
_CLAUSE = re.compile(rf"(?<![\\\w{{])({'|'.join(CLAUSES)})\b")
_USE = re.compile(r"use\s+(?![\s:])")
_EXAMPLE = "Write `NAMES : TYPE`, as in `a, b : real`."


@dataclass(frozen=True)
class Line:
    # ":" for a declaration, "~" for a distribution, or "use".
    kind: str
    names: Excerpt
    # The type or the law.
    head: Excerpt
    clauses: tuple[tuple[str, Excerpt], ...] = ()

    def clause(self, *keywords: str) -> list[tuple[str, Excerpt]]:
        return [clause for clause in self.clauses if clause[0] in keywords]


def stripped(source: Excerpt, start: int = 0, end: int | None = None) -> Excerpt:
    text = source.text[start:end]
    start += len(text) - len(text.lstrip())
    return source.part(start, start + len(text.strip()))


def rows_of(exercise: Exercise) -> Iterator[Excerpt]:
    """The lines of its `check` blocks that are not blank, without their comments."""
    for block in exercise.check_blocks:
        for number, text in enumerate(block.text.split("\n")):
            column = block.columns[number] if number < len(block.columns) else 1
            code = re.split(r"(?<!\\)#", text, maxsplit=1)[0]
            if code.strip():
                yield stripped(Excerpt(code, block.path, block.line + number, (column,)))


def uses_of(exercise: Exercise) -> Iterator[Excerpt]:
    """The name after each `use`."""
    return (read_line(row).names for row in rows_of(exercise) if _USE.match(row.text))


def read_line(row: Excerpt) -> Line:
    if use := _USE.match(row.text):
        return Line("use", stripped(row, use.end()), row)
    sign = re.search(r"(?<!\\)[:~]|\\sim\b", row.text)
    if not sign or not sign.start():
        raise Diagnostic(row.span(), "this line declares nothing", _EXAMPLE)
    marks = list(_CLAUSE.finditer(row.text, sign.end()))
    ends = [mark.start() for mark in marks] + [len(row.text)]
    clauses = tuple(
        (mark[1], stripped(row, mark.end(), end)) for mark, end in zip(marks, ends[1:], strict=True)
    )
    for keyword, argument in clauses:
        if bool(argument.text) == (keyword == "nonempty"):
            needs = "takes nothing after it" if argument.text else "needs something after it"
            raise Diagnostic(argument.span(), f"`{keyword}` {needs}", _EXAMPLE)
    kind = ":" if sign[0] == ":" else "~"
    return Line(kind, stripped(row, 0, sign.start()), stripped(row, sign.end(), ends[0]), clauses)


def call_of(head: Excerpt) -> tuple[str, Excerpt | None]:
    """`vector` and `D`, for `vector(D)`."""
    match = re.fullmatch(r"([A-Za-z]+|\\mathcal\{N\})\s*(?:\((.*)\))?", head.text)
    if not match:
        return head.text, None
    return match[1], None if match[2] is None else stripped(head, *match.span(2))
