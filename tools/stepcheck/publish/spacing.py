"""TeX's classes of symbol, which decide the spaces in a formula. They have Typst's names."""

from collections.abc import Iterator

from stepcheck.tex.tree import Annotated, Atom, Delimited, Items, Kind, Node, Scripted, Table

# The heights of `\big` and its like, in ems.
SIZES = {"big": 1.2, "Big": 1.8, "bigg": 2.4, "Bigg": 3.0}
_CLASSES = {
    Kind.BINARY: "binary",
    Kind.RELATION: "relation",
    Kind.OPEN: "opening",
    Kind.CLOSE: "closing",
    Kind.PUNCTUATION: "punctuation",
    Kind.LARGE: "large",
    Kind.FUNCTION: "large",
    Kind.SPACE: "space",
}
_IRREGULAR = {"/": "normal", ":": "relation", r"\mid": "relation", "!": "closing", "?": "closing"}
_IRREGULAR |= dict.fromkeys([r"\ldots", r"\cdots", r"\ddots"], "inner")
_NO_LEFT_OPERAND = ("", "binary", "large", "relation", "opening", "punctuation")
_NO_RIGHT_OPERAND = ("", "relation", "closing", "punctuation")


def classified(items: Items) -> Iterator[tuple[Node, str, str]]:
    """Each node, with the class of the symbol before it and its own. A unary sign is `normal`."""
    classes = [_class(node) for node in items]
    upcoming = [name for name in reversed(classes) if name != "space"]
    before = ""
    for node, name in zip(items, classes, strict=True):
        if name == "space":
            yield node, "", name
            continue
        upcoming.pop()
        after = upcoming[-1] if upcoming else ""
        if name == "binary" and (before in _NO_LEFT_OPERAND or after in _NO_RIGHT_OPERAND):
            name = "normal"
        yield node, before, name
        before = name


def nucleus(node: Node) -> Node:
    return node.base if isinstance(node, Scripted) else node


def _class(node: Node) -> str:
    match nucleus(node):
        case Atom(font="op"):
            return "large"
        case Atom(size="middle"):
            return "normal"
        case Atom(kind, text):
            return _IRREGULAR.get(text) or _CLASSES.get(kind, "normal")
        case Annotated(r"\overset" | r"\underset", [Atom() as sign]):
            return _class(sign) if sign.kind in (Kind.RELATION, Kind.BINARY) else "normal"
        case Delimited():
            return "inner"
        case Table(environment) if environment not in ("matrix", "substack"):
            return "inner"
    return "normal"
