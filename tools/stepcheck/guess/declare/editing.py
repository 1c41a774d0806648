"""Writes a `check` block and notes into a file's text, and changes nothing that is printed."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from stepcheck.language.document import Document
from stepcheck.language.syntax.steps import Step
from stepcheck.manuscript.model import Heading
from stepcheck.source import CellLine, Span, markdown_cells

Insertion = tuple[Span, str]
_FRONT_MATTER = re.compile(r"---[ \t]*\n.*?\n(---|\.\.\.)[ \t]*\n", re.DOTALL)


def block_of(lines: Sequence[str], suffix: str, is_fenced: bool) -> str:
    if suffix == ".tex":
        return "".join(f"% {line}\n" for line in ("check", *lines))
    return "\n".join(
        ("```check", *lines, "```\n") if is_fenced else ("<!-- check", *lines, "-->\n")
    )


def place_of_block(document: Document, text: str, section: Heading | None) -> Span:
    """Under the heading of a section, or else above all that has a heading of its own."""
    page = document.exercise
    tops = [each for each in page.headings if each.level <= page.headings[0].level]
    first = page.position(document.steps[0].span)
    if not section and len(tops) == 1 and page.position(tops[0].span) < first:
        section = tops[0]
    if section and section.span.path == page.path:
        after = "".join(_lines(text, section.span)[_row(section.span) + 1 :][:1])
        is_underlined = re.fullmatch(r" *(=+|-+) *|\\label\{.*\}", after)
        return Span(page.path, section.span.line + 1 + bool(is_underlined))
    if page.path.suffix.lower() == ".ipynb":
        return Span(page.path, CellLine.of(min(markdown_cells(text, page.path)), 1))
    start = re.search(r"\\begin\{document\}.*\n", text) if page.path.suffix == ".tex" else None
    start = start or _FRONT_MATTER.match(text)
    return Span(page.path, 1 + text.count("\n", 0, start.end() if start else 0))


def block_at(place: Span, block: str, text: str) -> Insertion:
    """With blank lines round it."""
    lines, row = _lines(text, place), _row(place)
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


def _row(span: Span) -> int:
    return (span.line.place[1] if isinstance(span.line, CellLine) else span.line) - 1


def _cell(span: Span) -> int:
    return span.line.place[0] if isinstance(span.line, CellLine) else 0


def _lines(text: str, span: Span) -> list[str]:
    return (markdown_cells(text, span.path)[_cell(span)] if _cell(span) else text).split("\n")


def with_insertions(text: str, insertions: Iterable[Insertion]) -> str:
    bodies: dict[int, str] = {}
    ordered = sorted(insertions, key=lambda insertion: insertion[0], reverse=True)
    for cell, group in groupby(ordered, lambda insertion: _cell(insertion[0])):
        own = list(group)
        lines = _lines(text, own[0][0])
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
