"""Canonical LaTeX, printed from the tree. It needs only amsmath and amssymb."""

import re

from stepcheck.tex.literals import ESCAPED
from stepcheck.tex.nodes import text_of
from stepcheck.tex.table import FONTS, FRACTIONS
from stepcheck.tex.tree import (
    Accent,
    Annotated,
    Atom,
    Binomial,
    Delimited,
    Fraction,
    Group,
    Items,
    Kind,
    Layout,
    Node,
    Root,
    Scripted,
    Table,
    Text,
)

_FONT_COMMANDS = {font: command for command, font in FONTS.items()}
_FRACTION_COMMANDS = {style: command for command, style in FRACTIONS.items()}
_SIDES = {Kind.OPEN: "l", Kind.CLOSE: "r"}
_ESCAPES = str.maketrans({character: "\\" + character for character in ESCAPED})


def latex_of(layout: Layout) -> str:
    """A whole formula, without its comments, tags and labels."""
    lines = [_cells(row.cells) for row in layout.rows]
    aligned = any(len(row.cells) > 1 for row in layout.rows)
    if len(lines) < 2 and not aligned:
        return "".join(lines)
    name = "aligned" if aligned else "gathered"
    # Without a position of its own, the environment would take an opening bracket for one.
    position = "[c]" if lines[0].startswith("[") else ""
    body = " \\\\\n".join(lines)
    return f"\\begin{{{name}}}{position}\n{body}\n\\end{{{name}}}"


def latex(items: Items) -> str:
    pieces, tight = [], True
    for node in items:
        kind = node.kind if isinstance(node, Atom) else None
        text = _node(node)
        closes = kind in (Kind.CLOSE, Kind.PUNCTUATION)
        pieces.append(text if tight or closes else " " + text)
        tight = kind is Kind.OPEN and not text[-1].isalpha()
    return "".join(pieces)


def _cells(cells: tuple[Items, ...]) -> str:
    return " & ".join(map(latex, cells))


def _braced(*arguments: Items) -> str:
    return "".join(f"{{{latex(items)}}}" for items in arguments)


def _node(node: Node) -> str:
    match node:
        case Atom():
            return _atom(node)
        case Text(text):
            return rf"\text{{{text.translate(_ESCAPES)}}}"
        case Group(items):
            return _braced(items)
        case Scripted():
            return _scripted(node)
        case Fraction(numerator, denominator, style):
            return _FRACTION_COMMANDS[style] + _braced(numerator, denominator)
        case Binomial(top, bottom):
            return r"\binom" + _braced(top, bottom)
        case Root(body, None):
            return r"\sqrt" + _braced(body)
        case Root(body, tuple(degree)):
            index = _braced(degree) if "]" in (plain := latex(degree)) else plain
            return rf"\sqrt[{index}]{_braced(body)}"
        case Accent(command, body) | Annotated(r"\boxed" as command, body):
            return command + _braced(body)
        case Annotated(r"\underbrace" | r"\overbrace" as command, body, label):
            place = "_" if command == r"\underbrace" else "^"
            return command + _braced(body) + (place + _braced(label) if label else "")
        case Annotated(command, body, label):
            return command + _braced(label, body)
        case Delimited(left, body, right):
            return rf"\left{left} {latex(body)} \right{right}"
        case Table(environment, rows):
            lines = r" \\ ".join(map(_cells, rows))
            if environment == "substack":
                return rf"\substack{{{lines}}}"
            return rf"\begin{{{environment}}} {lines} \end{{{environment}}}"
    raise TypeError(node)


def _atom(atom: Atom) -> str:
    if atom.size:
        side = "" if atom.size == "middle" else _SIDES.get(atom.kind, "")
        return f"\\{atom.size}{side}{atom.text}"
    if atom.text == r"\coloneqq":
        return ":="
    if (atom.font, atom.text) == ("bb", "1"):
        return r"\mathbf{1}"  # amssymb has no such digit
    if bold := re.fullmatch("bm(.+)", atom.font):
        return rf"\boldsymbol{{{_FONT_COMMANDS[bold[1]]}{{{atom.text}}}}}"
    return f"{_FONT_COMMANDS[atom.font]}{{{atom.text}}}" if atom.font else atom.text


def _scripted(node: Scripted) -> str:
    text = _node(node.base)
    if isinstance(node.base, Scripted) or text.startswith((r"\underbrace", r"\overbrace")):
        text = f"{{{text}}}"
    if node.sub is not None:
        text += "_" + _braced(node.sub)
    if node.sup and all(text_of(item) == r"\prime" for item in node.sup):
        return text + "'" * len(node.sup)
    return text if node.sup is None else f"{text}^{_braced(node.sup)}"
