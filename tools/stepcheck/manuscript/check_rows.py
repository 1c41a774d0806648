"""The lines of a file's `check` blocks, and which of them `use` another file."""

import re
from collections.abc import Iterator

from stepcheck.manuscript.model import Exercise
from stepcheck.source import Excerpt

# The file that every other file of its book uses without saying so.
NOTATION = "notation.md"
_USE = re.compile(r"use\s+(?![\s:])")


def stripped(source: Excerpt, start: int = 0, end: int | None = None) -> Excerpt:
    text = source.text[start:end]
    start += len(text) - len(text.lstrip())
    return source.part(start, start + len(text.strip()))


def rows_of(exercise: Exercise) -> Iterator[Excerpt]:
    """The lines that are not blank, without their comments."""
    for block in exercise.check_blocks:
        for number, text in enumerate(block.text.split("\n")):
            column = block.columns[number] if number < len(block.columns) else 1
            code = re.split(r"(?<!\\)#", text, maxsplit=1)[0]
            if code.strip():
                yield stripped(Excerpt(code, block.path, block.line + number, (column,)))


def used_by(row: Excerpt) -> Excerpt | None:
    """The name after `use`, if that is what the line says."""
    return stripped(row, use.end()) if (use := _USE.match(row.text)) else None


def uses_of(exercise: Exercise) -> Iterator[Excerpt]:
    return filter(None, map(used_by, rows_of(exercise)))


def page_name(used: Excerpt) -> str:
    return used.text.removesuffix(".md")
