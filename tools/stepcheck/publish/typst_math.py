"""Typst maths printed from the layout tree, spaced by TeX's rules. It needs no preamble."""

import re
import unicodedata

from stepcheck.publish.spacing import SIZES, classified, nucleus
from stepcheck.tex.nodes import text_of
from stepcheck.tex.table import ACCENTS, SYMBOLS, TABLES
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
    Node,
    Root,
    Scripted,
    Table,
    Text,
)

# Typst prints a space that stands beside a word or a bar, so a comment parts the pieces instead.
_JOINT = "/**/"
_NOTHING = 'class("normal",zws)'
_FONTS = {
    "": "{}",
    "rm": "upright({})",
    "bf": "upright(bold({}))",
    "bm": "bold({})",
    "cal": "cal({})",
    "bb": "bb({})",
    "sf": "upright(sans({}))",
    "frak": "frak({})",
    "tt": "mono({})",
    "bmsf": "upright(bold(sans({})))",
    "bmcal": "bold(cal({}))",
}
_NO_BOLD = ("ℓ", "ℏ")  # Unicode has none, so their outlines are thickened
_SPACES = {
    r"\!": "#h(-1em/6)",
    r"\,": "thin",
    r"\:": "med",
    r"\;": "thick",
    "\\ ": "#h(1em/3)",
    r"\quad": "quad",
    r"\qquad": "wide",
}
_STYLES = {"": "{}", "display": "display({})", "text": "inline({})"}
# Typst has no class "inner", so its spaces are added here.
_THIN = {("inner", other) for other in ("normal", "opening", "inner", "punctuation")}
_THIN |= {(other, "inner") for other in ("normal", "closing")}


def typst_math(items: Items) -> str:
    """What stands between the dollars. As in amsmath, put an empty `Group` before a cell that
    continues another, so that its opening sign is spaced."""
    return _row(items, script=False)


def _row(items: Items, script: bool) -> str:
    pieces = []
    for node, before, name in classified(items):
        fenced = not isinstance(nucleus(node), Atom)
        spaced = (before, name) in _THIN or (fenced and (before, name) == ("large", "inner"))
        if spaced and not script:
            pieces.append("thin")
        pieces.append(_node(node, "normal" if name == "inner" else name, script))
    return _JOINT.join(pieces) or _NOTHING


def _node(node: Node, name: str, script: bool) -> str:
    def row(items: Items) -> str:
        return _row(items, script)

    match node:
        case Atom():
            return _atom(node, name)
        case Text(text):
            return quoted(text)
        case Group(items):
            return f'class("normal",{row(items)})' if items else _NOTHING
        case Scripted(base, sub, sup):
            body = _node(base, name, script)
            if isinstance(base, Scripted):
                body = f"{body}{_JOINT}{_NOTHING}"  # or Typst would merge the two sets of scripts
            if not (isinstance(base, Atom) and base.kind is Kind.LARGE):
                body = f"scripts({body})"
            return _attach(body, sub, sup)
        case Fraction(numerator, denominator, style):
            return _STYLES[style].format(f"frac({row(numerator)},{row(denominator)})")
        case Binomial(top, bottom):
            return f"binom({row(top)},{row(bottom)})"
        case Root(body, degree):
            return f"root({_row(degree, True)},{row(body)})" if degree else f"sqrt({row(body)})"
        case Accent(r"\overline" | r"\underline" as command, body):
            return f"{command[1:]}({row(body)})"
        case Accent(command, body):
            size = "100%+0.25em" if command.startswith(r"\wide") else "0%"
            return f"accent({row(body)},#{quoted(ACCENTS[command])},size:#({size}))"
        case Annotated(r"\boxed", body):
            # With leading, an inline formula would stick out of its box.
            return f"#box(stroke:0.4pt,inset:3pt,{{set par(leading:0pt);$display({row(body)})$}})"
        case Annotated(r"\underbrace" | r"\overbrace" as command, body, label):
            return f"{command[1:]}({row(body)},{_row(label, True)})"
        case Annotated(command, body, label):
            below, above = (label, None) if command == r"\underset" else (None, label)
            return f'class("{name}",{_attach(f"limits({row(body)})", below, above)})'
        case Delimited(left, body, right):
            return _fenced(left, row(body), right)
        case Table():
            return _table(node)
    raise TypeError(node)


def _atom(atom: Atom, name: str) -> str:
    if atom.kind is Kind.SPACE:
        return _SPACES[atom.text]
    glyph = SYMBOLS[atom.text].glyph if atom.text in SYMBOLS else atom.text
    if name == "large":
        limits = ",limits:#true" if atom.kind is Kind.LARGE else ""
        return f"op({quoted(glyph)}{limits})" if glyph.isascii() else glyph
    if atom.kind in (Kind.LETTER, Kind.NUMBER):
        if atom.font and glyph in _NO_BOLD:
            return f"#text(stroke:0.04em,${glyph}$)"
        if len(glyph) > 1:
            glyph = quoted(glyph)
        elif ord(glyph) > 0xFFFF:  # \varGamma: Typst makes only plain letters bold
            glyph = f"italic({unicodedata.normalize('NFKC', glyph)})"
        return _FONTS[atom.font].format(glyph)
    glyph = quoted(glyph) if len(glyph) > 1 else _escaped(glyph)
    if atom.size == "middle":
        glyph = f"mid({glyph})"
    elif atom.size:
        glyph = f'lr(class("opening",{glyph}),size:#{SIZES[atom.size]}em)'
    return f'class("{name}",{glyph})'


def _attach(base: str, sub: Items | None, sup: Items | None) -> str:
    scripts = [
        f",{place}:{_row(items, True)}" for place, items in (("b", sub), ("t", sup)) if items
    ]
    if sup and all(text_of(item) == r"\prime" for item in sup):
        scripts[-1] = f",tr:primes(#{len(sup)})"
    return f"attach({base}{''.join(scripts)})"


def _fenced(left: str, body: str, right: str) -> str:
    def fence(text: str, name: str) -> str:
        return _NOTHING if text == "." else f'class("{name}",{_escaped(SYMBOLS[text].glyph)})'

    return f"lr({_JOINT.join([fence(left, 'opening'), body, fence(right, 'closing')])})"


def _table(table: Table) -> str:
    stack = table.environment == "substack"
    style = "script" if stack else "inline"
    rows = ";".join(
        ",".join(f"{style}({_row(cell, stack)})" for cell in row) for row in table.rows or [((),)]
    )
    if stack:
        return f"mat(delim:#none,row-gap:#0.1em,{rows})"
    align = "left" if table.environment == "cases" else "center"
    left, right = (
        "none" if fence == "." else quoted(SYMBOLS[fence].glyph)
        for fence in TABLES[table.environment]
    )
    return f"mat(delim:#({left},{right}),align:#{align},column-gap:#1em,row-gap:#0.3em,{rows})"


def _escaped(glyph: str) -> str:
    return "\\" + glyph


def quoted(text: str) -> str:
    """A Typst string."""
    return '"' + re.sub(r'["\\\x00-\x1f]', lambda c: f"\\u{{{ord(c[0]):x}}}", text) + '"'
