"""MathML Core printed from the layout tree. Browsers disagree on spaces, so these are TeX's.

It has no classes, which a rule for the rest of the page could match. `mathml.css` reads `data-tex`.
"""

import re
import unicodedata
from functools import cache

from stepcheck.publish.site.markup import Html, join, tag
from stepcheck.publish.spacing import SIZES, classified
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

# In eighteenths of an em.
_THIN, _MEDIUM, _THICK = 3, 4, 5
_SPACES = {r"\!": -3, r"\,": 3, r"\:": 4, r"\;": 5, "\\ ": 6, r"\quad": 18, r"\qquad": 36}
# Unicode's names for the alphabets of each font.
_ALPHABETS = {
    "bf": "BOLD",
    "bm": "BOLD ITALIC",
    "cal": "SCRIPT",
    "bb": "DOUBLE-STRUCK",
    "sf": "SANS-SERIF",
    "frak": "FRAKTUR",
    "tt": "MONOSPACE",
    "bmsf": "SANS-SERIF BOLD",
    "bmcal": "BOLD SCRIPT",
}
# Chromium misplaces a combining accent that does not stretch, so these have a width of their own.
_NARROW = dict(zip("\u0302\u0303\u0304\u0306\u0307\u0308\u030c\u20d7", "ˆ˜¯˘˙¨ˇ→", strict=True))
_STYLES = {"": "", "display": "true", "text": "false"}
_BRACES = {r"\underbrace": ("munder", "⏟"), r"\overbrace": ("mover", "⏞")}


def mathml(items: Items, display: bool = False) -> Html:
    """As in amsmath, put an empty `Group` beside a sign at either end, so that it is spaced."""
    return tag("math", *_spaced(items, script=False), displaystyle="true" if display else "")


def _row(items: Items, script: bool) -> Html:
    parts = _spaced(items, script)
    return parts[0] if len(parts) == 1 else tag("mrow", *parts)


def _spaced(items: Items, script: bool) -> list[Html]:
    parts = []
    for node, before, name in classified(items):
        if gap := _gap(before, name, script):
            parts.append(_space(gap))
        parts.append(_node(node, script))
    return parts


@cache
def _gap(left: str, right: str, script: bool) -> int:
    if not left or left == "opening":
        return 0
    if (left, right) in (("large", "normal"), ("large", "large")):
        return _THIN
    if right == "large" and left in ("normal", "closing", "inner"):
        return _THIN
    if script:
        return 0
    if left == "punctuation":
        return _THIN
    if right in ("closing", "punctuation") or left == right == "relation":
        return 0
    if "relation" in (left, right):
        return _THICK
    if "binary" in (left, right):
        return _MEDIUM
    return _THIN if "inner" in (left, right) else 0


@cache
def _space(width: int) -> Html:
    ems = f"{width / 18:.2f}em"
    return tag("mspace", width=ems) if width > 0 else tag("mspace", style=f"margin-left:{ems}")


def _node(node: Node, script: bool) -> Html:
    def row(items: Items) -> Html:
        return _row(items, script)

    match node:
        case Atom():
            return _atom(node)
        case Text(text):
            return tag("mtext", text.replace(" ", "\u00a0"))
        case Group(items):
            return tag("mrow", *_spaced(items, script))
        case Scripted():
            return _scripted(node, script)
        case Fraction(numerator, denominator, style):
            return tag("mfrac", row(numerator), row(denominator), displaystyle=_STYLES[style])
        case Binomial(top, bottom):
            return _fenced("(", tag("mfrac", row(top), row(bottom), linethickness="0"), ")")
        case Root(body, degree):
            return (
                tag("mroot", row(body), _row(degree, True)) if degree else tag("msqrt", row(body))
            )
        case Accent(r"\overline" | r"\underline" as command, body) | Annotated(
            r"\boxed" as command, body
        ):
            return tag("mrow", row(body), data_tex=command[1:])
        case Accent(command, body):
            stretches = command.startswith(r"\wide") and len(body) > 1
            sign = _operator(
                ACCENTS[command] if stretches else _NARROW[ACCENTS[command]], stretches
            )
            slanted = " slanted" if len(body) == 1 and _is_slanted(body[0]) else ""
            return tag("mover", row(body), sign, accent="true", data_tex=command[1:] + slanted)
        case Annotated(command, body, label) if command in _BRACES:
            element, brace = _BRACES[command]
            return tag(element, tag(element, row(body), _operator(brace, True)), _row(label, True))
        case Annotated(command, body, label):
            element = "munder" if command == r"\underset" else "mover"
            return tag(element, row(body), _row(label, True))
        case Delimited(left, body, right):
            return _fenced(left, join(_spaced(body, script)), right, any(map(_is_tall, body)))
        case Table(environment, rows):
            stack = environment == "substack"
            lines = (tag("mtr", *(tag("mtd", _row(cell, stack)) for cell in one)) for one in rows)
            table = tag("mtable", *lines, data_tex=environment)
            left, right = (".", ".") if stack else TABLES[environment]
            return _fenced(left, table, right)
    raise TypeError(node)


def _scripted(node: Scripted, script: bool) -> Html:
    base = node.base
    if isinstance(base, Atom) and node.sup and all(text_of(one) == r"\prime" for one in node.sup):
        # The glyph of a prime is small and raised already.
        primes = ("′" * len(node.sup)).replace("′′′", "‴").replace("′′", "″")
        primed = Group((base, Atom(Kind.SYMBOL, primes)))
        return _node(Scripted(primed, node.sub, None) if node.sub else primed, script)
    limits = isinstance(base, Atom) and base.kind is Kind.LARGE and "int" not in base.text
    below, above = ("under", "over") if limits else ("sub", "sup")
    if node.sub is None or node.sup is None:
        element = above if node.sub is None else below
    else:
        element = "underover" if limits else "subsup"
    scripts = (_row(items, True) for items in (node.sub, node.sup) if items is not None)
    return tag(f"m{element}", _node(base, script), *scripts)


@cache
def _atom(atom: Atom) -> Html:
    if atom.kind is Kind.SPACE:
        return _space(_SPACES[atom.text])
    glyph = SYMBOLS[atom.text].glyph if atom.text in SYMBOLS else atom.text
    if atom.kind in (Kind.LETTER, Kind.NUMBER):
        return _letters(atom, glyph)
    if atom.kind is Kind.FUNCTION:
        return tag("mi", glyph)
    if atom.kind is Kind.LARGE and "int" not in atom.text:
        return _operator(glyph, movablelimits="true")
    if atom.size in SIZES:
        height = f"{SIZES[atom.size]}em"
        return tag("mrow", _operator(glyph, True, symmetric="true", minsize=height, maxsize=height))
    if atom.text == r"\setminus":
        return _operator("\\")  # The font's own is tiny.
    return _operator(glyph, stretchy=atom.size == "middle")


def _letters(atom: Atom, glyphs: str) -> Html:
    element = "mn" if atom.kind is Kind.NUMBER else "mi"
    upright = atom.font in ("rm", "op") or "Α" <= glyphs[0] <= "Ω"
    if atom.font not in _ALPHABETS:
        return tag(element, glyphs, mathvariant="normal" if upright and element == "mi" else "")
    alphabet = (
        "BOLD" if atom.font == "bm" and (upright or element == "mn") else _ALPHABETS[atom.font]
    )
    styled = "".join(_styled(glyph, alphabet) for glyph in glyphs)
    # Unicode has no bold ℓ, and the font's bold Greek is too like the plain to mark a vector.
    thickened = alphabet == "BOLD ITALIC" and not glyphs.isascii()
    return tag(element, styled, data_tex="bold" if thickened else "")


def _styled(glyph: str, alphabet: str) -> str:
    name = unicodedata.name(glyph, "")
    for word in ("MATHEMATICAL ITALIC ", "LATIN ", "GREEK ", "LETTER ", "LUNATE "):
        name = name.replace(word, "")
    older = alphabet.replace("FRAKTUR", "BLACK-LETTER")
    for candidate in (f"MATHEMATICAL {alphabet} {name}", f"{older} {name}"):
        try:
            return unicodedata.lookup(candidate)
        except KeyError:
            continue
    return glyph


def _operator(glyph: str, stretchy: bool = False, **attributes: str) -> Html:
    return tag("mo", glyph, lspace="0", rspace="0", stretchy=str(stretchy).lower(), **attributes)


def _fenced(left: str, body: Html, right: str, tall: bool = True) -> Html:
    """Chromium pads a delimiter that may stretch, so only those that must are let."""
    opening, closing = (
        "" if text == "." else _operator(SYMBOLS[text].glyph, tall, symmetric="true")
        for text in (left, right)
    )
    return tag("mrow", opening, body, closing)


def _is_slanted(node: Node) -> bool:
    return (
        isinstance(node, Atom)
        and node.font in ("", "bm", "cal")
        and not re.match(r"\\[A-Z]", node.text)
    )


def _is_tall(node: Node) -> bool:
    match node:
        case Atom():
            return node.kind is Kind.LARGE or bool(node.size)
        case Scripted(base, sub, sup):
            scripts = (*(sub or ()), *(sup or ()))
            return _is_tall(base) or not all(isinstance(one, Atom | Text) for one in scripts)
        case Group(body) | Accent(_, body):
            return any(map(_is_tall, body))
    return not isinstance(node, Text)
