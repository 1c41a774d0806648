"""Builds nodes in one normal form, so that what looks the same compares equal."""

from collections.abc import Iterator

from stepcheck.source import Diagnostic, Excerpt
from stepcheck.tex.table import INDEPENDENT, TABLES
from stepcheck.tex.tree import Atom, Delimited, Group, Items, Kind, Node, Scripted, Table

MAX_BACKSPACES = 3  # as in \int\!\!\!\int; more would print one symbol over another

# Braces change the spacing or the limits of these.
_SPACED = (Kind.BINARY, Kind.RELATION, Kind.PUNCTUATION, Kind.LARGE, Kind.SPACE)
_FENCED = {fences: name for name, fences in TABLES.items()}
_DOUBLED = {"<": r"\ll", ">": r"\gg"}
_BOLD = {"": "bm", "rm": "bf", "op": "bf", "bf": "bf", "sf": "bmsf", "cal": "bmcal"}


def text_of(node: Node) -> str:
    return node.text if isinstance(node, Atom) else ""


def is_arg_sign(items: Items) -> bool:
    """Whether these spell `arg min` or `arg max`."""
    letters = "".join(text_of(node).strip("\\,; ") for node in _visible(items))
    return letters in ("argmin", "argmax")


def group(items: Items) -> Node:
    match items:
        case [Atom(kind=kind)] if kind in _SPACED:
            return Group(items)
        case [only]:
            return only
    return Group(items)


def unbraced(items: Items) -> Items:
    while len(items) == 1 and isinstance(items[0], Group):
        items = items[0].items
    return items


def delimited(left: str, body: Items, right: str) -> Node:
    match body:
        case [Table("matrix", rows)] if (left, right) in _FENCED:
            return Table(_FENCED[left, right], rows)
    return Delimited(left, body, right)


def font_of(text: str, family: str, bold: bool) -> str | None:
    """The font in which a letter or number prints, or None if TeX has no such glyph."""
    if text.startswith("\\"):
        return "bm" if bold or family == "bf" else ""
    if family in ("cal", "bb") and not text.isupper() and (family, text) != ("bb", "1"):
        return None
    if not text[0].isalpha() and family in ("", "rm", "op"):
        return "bf" if bold else ""
    return _BOLD.get(family) if bold else family


def append(items: list[Node], node: Node) -> None:
    """Adds a node, joining `:=`, `<<`, `...` and two `\\perp` into the sign each looks like."""
    text = text_of(node)
    if text == "=" and items and text_of(items[-1]) == ":":
        node = Atom(Kind.RELATION, r"\coloneqq", start=items.pop().start, end=node.end)
    elif text in _DOUBLED and items and text_of(items[-1]) == text:
        node = Atom(Kind.RELATION, _DOUBLED[text], start=items.pop().start, end=node.end)
    elif text == "." and [text_of(item) for item in items[-2:]] == [".", "."]:
        items.pop()
        node = Atom(Kind.SYMBOL, r"\ldots", start=items.pop().start, end=node.end)
    elif text == r"\perp":
        at = len(items) - 1
        while at >= 0 and text_of(items[at]) == r"\!":
            at -= 1
        if at >= 0 and (first := text_of(items[at])) in (r"\perp", r"\not\perp"):
            sign = first.replace(r"\perp", INDEPENDENT)
            node = Atom(Kind.RELATION, sign, start=items[at].start, end=node.end)
            del items[at:]
    items.append(node)


def refuse_collisions(source: Excerpt, items: Items) -> None:
    """Refuses neighbours that are two things to the parser and one to the eye."""
    before, backspaces = ["", ""], 0
    for node in _visible(items):
        text = text_of(node)
        backspaces = backspaces + 1 if text == r"\!" else 0
        if backspaces > MAX_BACKSPACES:
            message = r"so many `\!` would print one symbol over another"
            raise Diagnostic(source.span(node.start), message, "Remove some.")
        if backspaces:
            continue
        number = isinstance(node, Atom) and node.kind is Kind.NUMBER and not node.font
        if number and (before[1] == "0" or (before[1] == "." and before[0] != ".")):
            raise Diagnostic(
                source.span(node.start),
                "these digits print as part of the number before them",
                r"Write one number without braces, or put `\times` between two.",
            )
        before = [before[1], "0" if number else text]


def _visible(items: Items) -> Iterator[Node]:
    for node in items:
        if isinstance(node, Group):
            yield from _visible(node.items)
            continue
        if isinstance(node, Scripted):
            yield from _visible((node.base,))
        yield node
