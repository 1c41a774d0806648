"""Every relation sign that a formula prints, so that none can go by unaccounted for."""

from collections.abc import Iterable, Iterator

from stepcheck.language.syntax.tokens import Token, Tokens, deep, has_relation
from stepcheck.tex import table, tree

_GLYPHS = frozenset(s.glyph for s in table.SYMBOLS.values() if s.kind is tree.Kind.RELATION)


def nodes_of(layout: tree.Layout) -> Iterator[tree.Node]:
    pending: list[object] = [layout.rows]
    while pending:
        match part := pending.pop():
            case tuple():
                pending += reversed(part)
            case tree.Node():
                yield part
                pending += (value for value in vars(part).values() if not isinstance(value, int))


def printed_signs(nodes: Iterable[tree.Node]) -> Iterator[int]:
    """Their offsets. They are found in the layout, before anything has been dropped from it."""
    for node in nodes:
        match node:
            case tree.Atom(tree.Kind.RELATION):
                yield node.start
            case tree.Text(text) if _GLYPHS.intersection(text):
                yield node.start


def embedded_signs(tokens: Tokens) -> Iterator[int]:
    """Those that are part of an expression: in a script, an event, a set or the test of a case."""
    for before, token in zip((Token(""), *tokens), tokens, strict=False):
        if token.kind in ("sub", "sup") or (token.kind == "bracket" and _is_event(before, token)):
            yield from (inner.start for inner in deep(token.inner))
        elif token.kind == "table" and token.text == "cases":
            for value, *tests in token.parts:
                yield from embedded_signs(value.inner)
                for test in tests:
                    if not has_relation(test.inner[:1]):
                        yield from (inner.start for inner in deep(test.inner))
        else:
            for part in token.parts:
                yield from embedded_signs(part)


def _is_event(before: Token, bracket: Token) -> bool:
    """As in `p(t = 1)` and `\\{x : x > 0\\}`, where a relation asserts nothing."""
    is_set = bracket.text == r"\{" and any(t.text in (":", "|", r"\mid") for t in bracket.inner)
    return is_set or before.kind in ("letter", "function", "sub", "sup", "number")
