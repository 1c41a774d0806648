"""Markdown to tokens, with a complaint wherever a formula could be lost."""

import re
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import takewhile
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.front_matter import front_matter_plugin

from stepcheck.manuscript import dialects, rules
from stepcheck.manuscript.delimiters import FORMULA
from stepcheck.manuscript.limits import MAX_NESTING
from stepcheck.manuscript.places import LostBlock, Passage, Source
from stepcheck.source import Diagnostic, Excerpt, Span

_BAR_REMEDY = r"In a table, write a bar as `\mid`, `\lvert x \rvert` or `\lVert x \rVert`."
_ADDRESS = re.compile(r"\w{1,10}://\S*")


@cache
def _parser() -> MarkdownIt:
    # markdown-it drops what lies deeper than `maxNesting`, so our own limit comes before it.
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": MAX_NESTING + 3})
    return parser.enable("table").use(front_matter_plugin).use(rules.install).use(dialects.install)


def tokenize(source: Source) -> list[Token]:
    divs = [(-1, 0)]  # each row of colons, and how many divs are open after it
    env: dict[str, Any] = {"source": source, "is_jekyll": _is_jekyll(source), "divs": divs}
    tokens: list[Token] = []
    _parser().block.parse("\n".join(source.lines), _parser(), env, tokens)
    row = column = 0
    in_table = False
    for token in tokens:
        row = token.map[0] if token.map else row
        _limit_nesting(token, source.span, row)
        if token.type == "heading_open":
            token.meta["is_nested"] = bool(token.level or divs[bisect(divs, (row, 0)) - 1][1])
        elif token.type == "tr_open":
            in_table, column = True, 0
        elif token.type == "tr_close":
            in_table = False
            _guard_row_end(source, row, column)
        elif token.type == "inline" and in_table:
            column = _read_cell(token, row, column, env)
        elif token.type == "inline":
            _read_inline(token, source.excerpt(token.content, row), env)
        elif token.type == "code_block" and "verbatim" not in token.meta:
            _guard_code(token, source, row)
    for reference in (*env.get("references", {}).values(), *env.get("duplicate_refs", ())):
        first, last = reference["map"]
        _guard_link("\n".join(source.lines[first:last]), source.span(first), source)
    return _without_empty_paragraphs(tokens)


def _is_jekyll(source: Source) -> bool:
    """Jekyll's pages name a `layout` in their front matter."""
    head = takewhile(lambda line: line.rstrip() != "---", source.lines[1:])
    return source.lines[0].rstrip() == "---" and any(line.startswith("layout:") for line in head)


def walk(tokens: Iterable[Token]) -> Iterator[Token]:
    """Every token, with those inside it, in the order of the file."""
    for token in tokens:
        yield token
        yield from walk(token.children or ())


def _limit_nesting(token: Token, place: Callable[[int], Span], at: int) -> None:
    if token.level > MAX_NESTING:
        message = f"the Markdown is nested more than {MAX_NESTING} deep"
        raise Diagnostic(place(at), message, "Flatten it.")


def _read_inline(inline: Token, excerpt: Excerpt, env: dict[str, Any]) -> None:
    env["passage"] = Passage(excerpt)
    inline.children = _parser().inline.parse(excerpt.text, _parser(), env, [])
    for token in walk([inline]):
        _limit_nesting(token, excerpt.span, 0)
        if token.children:
            token.children = _tidied(token.children)
        if token.type in ("link_open", "image"):
            hidden = " ".join(unquote(str(value)) for value in token.attrs.values())
            _guard_link(hidden, token.meta.setdefault("span", excerpt.span()), env["source"])


def _tidied(tokens: list[Token]) -> list[Token]:
    """Escapes become plain text, and a line break inside Japanese becomes nothing."""
    for token in tokens:
        if token.type == "text_special":
            token.type = "text"
    tokens = [token for token in tokens if token.type != "text" or token.content]
    return [
        token
        for n, token in enumerate(tokens)
        if token.type != "softbreak" or not _unspaced(tokens[n - 1 : n], tokens[n + 1 : n + 2])
    ]


def _unspaced(before: list[Token], after: list[Token]) -> bool:
    edges = [token.content[-1] for token in before if token.type == "text"]
    edges += [token.content[0] for token in after if token.type == "text"]
    return bool(edges) and all(map(rules.has_unspaced, edges))


def _read_cell(cell: Token, row: int, column: int, env: dict[str, Any]) -> int:
    """Reads a table cell that starts after `column`, and returns where it ends."""
    source: Source = env["source"]
    typed = cell.content.replace("|", r"\|")
    column = source.lines[row].index(typed, column)
    _read_inline(cell, Excerpt(typed, source.path, row + 1, (column + 1,)), env)
    for token in walk(cell.children or ()):
        if token.type == "code_inline":
            token.content = token.content.replace(r"\|", "|")
        elif token.tag == "math" and r"\|" in token.content:
            message = r"in a table, `\|` could be one bar or two"
            source.complain(token.meta["span"], message, _BAR_REMEDY)
    return column + len(typed)


def _guard_row_end(source: Source, row: int, column: int) -> None:
    if lost := re.compile(r"[^\s|]").search(source.lines[row], column):
        span = Span(source.path, row + 1, lost.start() + 1)
        source.complain(span, "this row has more cells than the table's heading", _BAR_REMEDY)


def _guard_code(code: Token, source: Source, row: int) -> None:
    ours = r"(?m)^\s*(?:```|~~~)+\s*(?:check|erratum|math|python check|python figure)"
    block = re.search(ours, code.content) or dialects.CHECK_COMMENT.search(code.content)
    if found := FORMULA.search(code.content) or block:
        source.complain(
            source.excerpt(code.content.rstrip("\n"), row).span(found.start()),
            "this is indented so far that it is code, and would not be checked",
            "Indent it less or, if it is code, put it between fences.",
            LostBlock if block else Diagnostic,
        )


def _guard_link(text: str, span: Span, source: Source) -> None:
    if FORMULA.search(_ADDRESS.sub("", text)):
        source.complain(
            span,
            "a formula in a link's address, title or definition would not be checked",
            "Move it into the text. If no link was meant, put a space after the `]`.",
        )


def _without_empty_paragraphs(tokens: list[Token]) -> list[Token]:
    """Drops the paragraphs that held only a comment."""
    kept: list[Token] = []
    for token in tokens:
        if token.type == "paragraph_close" and all(
            child.type in ("text", "softbreak") and not child.content.strip()
            for child in kept[-1].children or ()
        ):
            del kept[-2:]
        else:
            kept.append(token)
    return kept
