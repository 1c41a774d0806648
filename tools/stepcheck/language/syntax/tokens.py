"""A layout tree as the eye takes it in: invisible braces gone, and brackets matched."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from stepcheck.source import Diagnostic, Excerpt
from stepcheck.tex import Macros, parse, tree

MAX_BRACKET_DEPTH = 40

CLOSERS = {"(": ")", "[": "]", r"\{": r"\}", r"\lvert": r"\rvert", r"\lVert": r"\rVert"} | {
    r"\lfloor": r"\rfloor",
    r"\lceil": r"\rceil",
    r"\langle": r"\rangle",
    r"\left.": r"\right|",
}
# The text of the bracket that an interval such as [0, 1) makes.
HALF_OPEN = ("[)", "(]")
DOTS = (r"\ldots", r"\cdots")
GROUPING = ("(", "[", r"\{")
CONDITION_WORDS = ("if", "for", "when", "whenever", "provided", "provided that", "for all")
_THEREFORE = ("so", "hence", "thus", "therefore")
CONCLUDING_WORDS = (*_THEREFORE, "so that", *(f"and {each}" for each in _THEREFORE))
LINKING_WORDS = (*CONCLUDING_WORDS, "and", "where", "with", "while")
REASON_WORDS = ("since", "because", "using")
_OTHER_WORDS = ("or", "as", "otherwise", "else", "iff", "unless")
_PROSE_WORDS = (*CONDITION_WORDS, *LINKING_WORDS, *REASON_WORDS, *_OTHER_WORDS)
_ACCENTS = {r"\widehat": r"\hat", r"\widetilde": r"\tilde", r"\overline": r"\bar"}
_FONTS = {"bm": r"\boldsymbol", "bmsf": r"\boldsymbol\mathsf", "bmcal": r"\boldsymbol\mathcal"}
_LOGICAL = {r"\therefore": "therefore", r"\because": "because"}
_PARTS = (r"\Re", r"\Im")
_SIDES = {"|": (r"\lvert", r"\rvert"), r"\|": (r"\lVert", r"\rVert")}
# Typed forms that a check block or a note accepts. Each keeps its length, and so every column.
_PLAIN = {">=": "≥ ", "<=": "≤ ", "!=": "≠ ", "==": "= ", "->": "→ ", "inf": "∞  ", "and": ",  "}
_PLAIN_PATTERN = re.compile(r">=|<=|!=|==|->|(?<![\\\w{])(?:inf|and)\b")


@dataclass(frozen=True)
class Token:
    # The kind of an atom, or: text, sub, sup, bracket, fraction, binomial, root, table, row, cell.
    kind: str
    text: str = ""
    parts: tuple[Tokens, ...] = ()
    start: int = field(default=0, compare=False)
    end: int = field(default=0, compare=False)

    @property
    def inner(self) -> Tokens:
        return self.parts[0] if self.parts else ()

    def __str__(self) -> str:
        arguments = "".join(f"{{{spelled(part)}}}" for part in self.parts)
        if self.text in HALF_OPEN:
            return f"{self.text[0]} {spelled(self.inner)} {self.text[1]}"
        if self.kind == "bracket":
            return f"{self.text} {spelled(self.inner)} {CLOSERS.get(self.text, '')}"
        return self.text + arguments


Tokens = tuple[Token, ...]


def spelled(tokens: Iterable[Token]) -> str:
    """Compact LaTeX for a name or a short condition."""
    text = " ".join(map(str, tokens))
    text = re.sub(r" (?=[_^(\[)\],])|(?<=[(\[]) ", "", text)
    return re.sub(r"(?<=[_^])\{(\w)\}", r"\1", text)


def deep(tokens: Tokens) -> Iterator[Token]:
    """These tokens and all that are inside them."""
    for token in tokens:
        yield token
        for part in token.parts:
            yield from deep(part)


def word(text: str) -> str:
    return rf"\mathrm{{{text}}}"


def split(tokens: Tokens, is_separator: Callable[[Token], bool]) -> list[Tokens]:
    pieces: list[list[Token]] = [[]]
    for token in tokens:
        if is_separator(token):
            pieces.append([])
        else:
            pieces[-1].append(token)
    return list(map(tuple, pieces))


def listed(tokens: Tokens) -> list[Tokens]:
    return split(tokens, lambda token: token.text == ",")


def sides_of(tokens: Tokens) -> list[Tokens]:
    """What stands before, between and after the relation signs."""
    return split(tokens, lambda token: token.kind == "relation")


def signs_of(tokens: Tokens) -> list[Token]:
    return [token for token in tokens if token.kind == "relation"]


def has_relation(tokens: Tokens) -> bool:
    return any(token.kind == "relation" for token in tokens)


def arguments_of(inside: Tokens) -> tuple[list[Tokens], tuple[str, ...]]:
    """The arguments between a function's brackets, and the separators between them."""
    tokens = list(inside)
    for bar, separator in (("|", r"\mid"), (r"\|", r"\|")):
        # Bars that pair up are absolute values; the odd one out stands between arguments.
        bars = [at for at, token in enumerate(tokens) if token.kind == "bar" and token.text == bar]
        if len(bars) % 2:
            tokens[bars[0]] = replace(tokens[bars[0]], kind="punctuation", text=separator)

    def separates(token: Token) -> bool:
        return token.kind == "punctuation" or token.text == r"\mid"

    return split(tuple(tokens), separates), tuple(t.text for t in tokens if separates(t))


def fragment(source: Excerpt, macros: Macros) -> Tokens:
    """The tokens of a piece of a declaration or of a note."""
    if not macros:
        with suppress(Diagnostic):  # raised again below, at its real place
            return _placeless_fragment(source.text)
    return _fragment(source, macros)


@lru_cache(maxsize=1024)
def _placeless_fragment(text: str) -> Tokens:
    return _fragment(Excerpt(text, Path()), {})


def _fragment(source: Excerpt, macros: Macros) -> Tokens:
    text = _PLAIN_PATTERN.sub(lambda match: _PLAIN[match[0]], source.text)
    layout = parse(replace(source, text=text), macros)
    if layout.comments:
        raise Diagnostic(source.span(layout.comments[0].start), "a `%` cannot stand here")
    items = tuple(node for row in layout.rows for cell in row.cells for node in cell)
    return of_items(items, source)


def of_layout(layout: tree.Layout) -> Tokens:
    """The tokens of a whole formula, with `row`, `cell` and wide `space` marks at the top level."""

    def stream() -> Iterator[Token]:
        for row in (row for row in layout.rows if not row.is_prose):
            yield Token("row", start=row.start, end=row.start)
            for column, cell in enumerate(row.cells):
                if column:
                    yield Token("cell", "&" * (2 - column % 2))
                yield from _flat(cell, layout.source)

    return _matched(stream(), layout.source)


def unmarked(tokens: Iterable[Token]) -> Tokens:
    return tuple(token for token in tokens if token.kind not in ("row", "cell", "space"))


def of_items(items: tree.Items, source: Excerpt) -> Tokens:
    return unmarked(_matched(_flat(items, source), source))


def _matched(stream: Iterable[Token], source: Excerpt) -> Tokens:
    """Brackets that do not pair up stay as `open` and `close` tokens, which no reader accepts."""
    done: list[Token] = []
    opened: list[int] = []
    for token in stream:
        if token.kind == "close" and opened and (text := _pair(done, opened[-1], token)):
            at = opened.pop()
            opener, inside = done[at], unmarked(done[at + 1 :])
            done[at:] = [Token("bracket", text, (inside,), opener.start, token.end)]
            continue
        if token.text in _PARTS:
            is_set = token.text == r"\Re" and done and done[-1].text in (r"\in", r"\notin")
            token = replace(token, text=r"\mathbb{R}" if is_set else word(token.text[1:]))
        if token.kind == "open":
            opened.append(len(done))
            if len(opened) > MAX_BRACKET_DEPTH:
                message = f"brackets are nested more than {MAX_BRACKET_DEPTH} deep"
                raise Diagnostic(source.span(token.start), message, "Name some inner part.")
        done.append(token)
    return tuple(done)


def _pair(done: list[Token], at: int, closer: Token) -> str:
    """The text of the bracket that opens at `at` and ends here, or "" if there is none."""
    opener = done[at].text
    if CLOSERS[opener] == closer.text:
        return opener
    is_set = at and done[at - 1].text in (r"\in", r"\notin")
    is_interval = is_set and opener + closer.text in HALF_OPEN
    return opener + closer.text if is_interval else ""


def _flat(items: tree.Items, source: Excerpt) -> Iterator[Token]:
    for node in items:
        if not isinstance(node, tree.Atom):
            yield from _structure(node, source)
        elif node.text in _LOGICAL:
            yield Token("text", _LOGICAL[node.text], (), node.start, node.end)
        elif node.font:
            command = _FONTS.get(node.font) or r"\math" + node.font.replace("op", "rm")
            yield Token("letter", f"{command}{{{node.text}}}", (), node.start, node.end)
        elif node.kind is not tree.Kind.SPACE or node.text.endswith("quad"):
            yield Token(str(node.kind), node.text, (), node.start, node.end)


def _structure(node: tree.Node, source: Excerpt) -> Iterator[Token]:
    def token(kind: str, text: str, *parts: tree.Items) -> Token:
        read = tuple(of_items(part, source) for part in parts)
        return Token(kind, text, read, node.start, node.end)

    match node:
        case tree.Text(text):
            bare = text.strip().rstrip(".")
            if re.fullmatch("[A-Za-z][A-Za-z0-9]*", bare) and bare.lower() not in _PROSE_WORDS:
                yield token("letter", word(bare))
            elif bare:
                yield token("text", bare.strip(",: "))
        case tree.Group(items) | tree.Annotated(_, items):
            yield from _flat(items, source)
        case tree.Scripted(base, sub, sup):
            yield from _flat((base,), source)
            for place, mark, script in (("sub", "_", sub), ("sup", "^", sup)):
                if script is not None:
                    yield token(place, mark, script)
        case tree.Fraction(numerator, denominator):
            yield token("fraction", r"\frac", numerator, denominator)
        case tree.Binomial(top, bottom):
            yield token("binomial", r"\binom", top, bottom)
        case tree.Root(body, degree):
            yield token("root", r"\sqrt", body, *([degree] if degree else []))
        case tree.Accent(command, body):
            under = of_items(body, source)
            split_off = [part.kind for part in under] == ["letter", "sub"]
            letter = spelled(under[:1] if split_off else under)
            yield token("letter", f"{_ACCENTS.get(command, command)}{{{letter}}}")
            yield from under[1:] if split_off else ()
        case tree.Delimited(left, body, right):
            if (left, right) == (".", "|") or (left, right) == (".", r"\rvert"):
                left, right = r"\left.", r"\right|"
            left, right = _SIDES.get(left, (left,))[0], _SIDES.get(right, (right,))[-1]
            if left != ".":
                yield Token(
                    "open" if left in CLOSERS else "close", left, (), node.start, node.start
                )
            yield from _flat(body, source)
            if right != ".":
                yield Token("close", right, (), node.end - 1, node.end)
        case tree.Table(environment, rows):
            cells = tuple(tuple(token("cell", "", cell) for cell in row) for row in rows)
            yield Token("table", environment, cells, node.start, node.end)
