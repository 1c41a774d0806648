"""Writes a `check` block and notes into a file's text, and changes nothing that is printed."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path

from stepcheck.language.document import Document
from stepcheck.language.syntax.steps import Step
from stepcheck.manuscript.model import Heading
from stepcheck.source import CellLine, Span, markdown_cells

Insertion = tuple[Span, str]
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n.*?\n(\1|\.\.\.)[ \t]*\n", re.DOTALL)
# What belongs to the heading above it: the rest of an underlined one, and a label.
_UNDERLINE = re.compile(r"(.+\n)*? *(=+|-+) *\n")
_LABELS = re.compile(r"( *(\\label\{.*\}|:\w+:`.*`) *\n)*")
# A heading or a row of a table, in Markdown.
_ONE_LINE = re.compile(r"[>\s]*(#{1,6}\s|\|)")


def block_of(lines: Sequence[str], suffix: str, is_fenced: bool) -> str:
    if suffix == ".tex":
        return "".join(f"% {line}\n" for line in ("check", *lines))
    return "\n".join(
        ("```check", *lines, "```\n") if is_fenced else ("<!-- check", *lines, "-->\n")
    )


def place_of_block(document: Document, text: str, section: Heading | None) -> Span:
    """Under the heading of a section, or else above all that has a heading of its own."""
    page = document.exercise
    is_latex = page.path.suffix.lower() == ".tex"
    tops = [each for each in page.headings if each.level <= page.headings[0].level]
    first = page.position(document.steps[0].span)
    if not section and len(tops) == 1 and page.position(tops[0].span) < first:
        section = tops[0]
    if section and section.span.path == page.path:
        title, *below = _lines(text, section.span)[_row(section.span) :]
        is_whole = _ONE_LINE.match(title) or is_latex
        rest = "".join(f"{line}\n" for line in below)
        underline = None if is_whole else _UNDERLINE.match(rest)
        rest_of_heading = _LABELS.match(rest, underline.end() if underline else 0)
        end = rest_of_heading.end() if rest_of_heading else 0
        line = section.span.line + 1 + rest.count("\n", 0, end)
        for source in (each.source for each in page.formulas if each.source.path == page.path):
            if source.line < line <= (last := source.span(len(source.text)).line):
                line = last + 1
        return Span(page.path, line)
    if page.path.suffix.lower() == ".ipynb":
        return Span(page.path, CellLine.of(min(markdown_cells(text, page.path)), 1))
    start = re.search(r"(?m)^[^%\n]*\\begin\{document\}.*\n", text) if is_latex else None
    start = start or _FRONT_MATTER.match(text)
    return Span(page.path, 1 + text.count("\n", 0, start.end() if start else 0))


def block_at(place: Span, block: str, text: str) -> Insertion:
    """With blank lines round it, except in LaTeX, where they would end a paragraph."""
    lines, row = _lines(text, place), _row(place)
    if block.startswith("%"):
        return place, block + "\n" * "".join(lines[row : row + 1]).lstrip().startswith("%")
    before = "\n" * bool(row and lines[row - 1].strip())
    return place, before + block + "\n" * bool("".join(lines[row : row + 1]).strip())


def note_at(step: Step, notes: Sequence[str], document: Document, text: str) -> Insertion:
    """At the end of a line on which this step's sign is the last, which it makes if need be."""
    source, note = step.right.source, f" % {'; '.join(notes)}"
    signs = (other.sign.start for other in document.steps_by_formula[step.formula])
    last, end = len(source.text.rstrip()), step.extent[1]
    following = min((sign for sign in signs if sign > step.sign.start), default=last + 1)
    at = min(last, (source.text + "\n").index("\n", end))
    if at < following and "%" not in source.text[end:at].replace(r"\%", ""):
        is_closed = at == last and "\n" not in source.text[last:]
        suffix = source.path.suffix.lower()
        # LaTeX, and pandoc on its way there, would take the closing delimiter into the comment.
        closing = "" if not is_closed or suffix == ".md" else "\n" if suffix == ".tex" else "\n{}"
        return source.span(len(source.text[:at].rstrip())), note + closing
    span = source.span(end)
    margin = re.match(r"[>\s]*", _lines(text, span)[_row(span)])
    return span, f"{note}\n{margin[0] if margin else ''}"


def can_be_noted(step: Step, document: Document, text: str) -> bool:
    """Not if one macro prints several signs, nor if a line that must stay whole would break."""
    others = document.steps_by_formula[step.formula]
    if sum(other.sign.start == step.sign.start for other in others) > 1:
        return False
    span, note = note_at(step, ["say"], document, text)
    is_markdown = span.path.suffix.lower() != ".tex"
    return not ("\n" in note and is_markdown and _ONE_LINE.match(_lines(text, span)[_row(span)]))


def _row(span: Span) -> int:
    return (span.line.place[1] if isinstance(span.line, CellLine) else span.line) - 1


def _cell(span: Span) -> int:
    return span.line.place[0] if isinstance(span.line, CellLine) else 0


def _lines(text: str, span: Span) -> tuple[str, ...]:
    return _cells(text, span.path)[_cell(span)]


@lru_cache(maxsize=1)
def _cells(text: str, path: Path) -> dict[int, tuple[str, ...]]:
    cells = markdown_cells(text, path) if path.suffix.lower() == ".ipynb" else {0: text}
    return {number: tuple(body.split("\n")) for number, body in cells.items()}


def with_insertions(text: str, insertions: Iterable[Insertion]) -> str:
    bodies: dict[int, str] = {}
    ordered = sorted(insertions, key=lambda insertion: insertion[0], reverse=True)
    for cell, group in groupby(ordered, lambda insertion: _cell(insertion[0])):
        own = list(group)
        lines = list(_lines(text, own[0][0]))
        for span, new in own:
            lines += [""] * (_row(span) + 1 - len(lines))
            line = lines[_row(span)]
            lines[_row(span)] = line[: span.column - 1] + new + line[span.column - 1 :]
        bodies[cell] = "\n".join(lines)
    return bodies.get(0) or (_with_cells(text, bodies) if bodies else text)


def _with_cells(text: str, bodies: Mapping[int, str]) -> str:
    """Laid out as the notebook was, so that only these cells differ."""
    notebook = json.loads(text)
    for number, body in bodies.items():
        cell = notebook["cells"][number - 1]
        cell["source"] = body if isinstance(cell["source"], str) else re.findall(".*\n|.+", body)
    indent = re.match(r"\{\n([ \t]*)", text)
    written = json.dumps(notebook, indent=indent and indent[1], ensure_ascii=text.isascii())
    return written + text[len(text.rstrip()) :]
