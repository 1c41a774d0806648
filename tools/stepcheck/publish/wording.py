"""What a translation changes in a formula: the words in `\\text`, and its closing punctuation."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any, TypeVar, cast

from stepcheck.tex.nodes import text_of
from stepcheck.tex.tree import Atom, Delimited, Items, Kind, Node, Row, Table, Text

T = TypeVar("T")


def translated(text: str, words: Mapping[str, str]) -> str:
    """The spaces at its ends stay."""
    core = text.strip()
    return text.replace(core, words[core]) if core in words else text


def reworded(part: T, words: Mapping[str, str]) -> T:
    """A node, or tuples of nodes, with every `\\text` translated."""
    if not words:
        return part
    if isinstance(part, tuple):
        return cast(T, tuple(reworded(each, words) for each in part))
    if isinstance(part, Text):
        return replace(part, text=translated(part.text, words))
    if isinstance(part, Node):
        inside: dict[str, Any] = {field.name: getattr(part, field.name) for field in fields(part)}
        return replace(part, **{name: reworded(value, words) for name, value in inside.items()})
    return part


def rows_closed(rows: tuple[Row, ...], closing: str) -> tuple[Row, ...]:
    """The rows with other closing punctuation, which may be none."""
    if not rows or not rows[-1].cells:
        return rows
    *cells, last = rows[-1].cells
    return (*rows[:-1], replace(rows[-1], cells=(*cells, closed(last, closing))))


def closed(items: Items, closing: str) -> Items:
    match items:
        case [*rest, Atom() as last] if last.kind is Kind.SPACE or text_of(last) in (",", ".", ";"):
            return closed(tuple(rest), closing)
        case [*rest, Table("cases", [*rows, [*cells, cell]]) as table]:
            return (*rest, replace(table, rows=(*rows, (*cells, closed(cell, closing)))))
        case [*rest, Delimited(_, body, ".") as half_open]:
            return (*rest, replace(half_open, body=closed(body, closing)))
        case [*rest, Text(text)]:
            return (*rest, Text(text.rstrip(",.; 。、．，") + closing))
    return (*items, Text(closing)) if closing else items
