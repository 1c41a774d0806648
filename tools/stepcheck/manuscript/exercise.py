"""One Markdown file, read into an `Exercise`."""

import re
from itertools import pairwise
from pathlib import Path

from markdown_it.token import Token

from stepcheck.manuscript.errata import read_erratum
from stepcheck.manuscript.fences import read_fence
from stepcheck.manuscript.front_matter import read_front_matter, read_stars
from stepcheck.manuscript.markdown import tokenize, walk
from stepcheck.manuscript.model import Erratum, Exercise, Formula, Heading
from stepcheck.manuscript.places import Source
from stepcheck.source import Diagnostic, Excerpt, Span
from stepcheck.store import digest

_DEEPEST_HEADING = 6


def parse_markdown(text: str, path: Path) -> Exercise:
    source = source_of(text, path)
    try:
        return _exercise(source)
    except Diagnostic as refusal:
        return Exercise(path, problems=(*source.problems, refusal))


def source_of(text: str, path: Path) -> Source:
    return Source(path, [*re.split(r"\r\n?|\n", text.replace("\0", "\ufffd")), ""])


def _exercise(source: Source) -> Exercise:
    tokens = tokenize(source)
    values = read_front_matter(tokens, source)
    headings = [token for token in tokens if token.type == "heading_open"]
    title = values["title"].text if "title" in values else take_title(tokens)
    stars = read_stars(values, source)
    blocks: dict[str, list[Excerpt]] = {"check": [], "python check": [], "python figure": []}
    errata: dict[str, Erratum] = {}
    printed: list[Token] = []
    for token in tokens:
        name, body = read_fence(token, source) if token.type == "fence" else ("", None)
        if body is None or not name:
            printed.append(token)
        elif name == "math":
            printed += _display(body, token.meta.get("label", ""))
        elif name != "erratum":
            blocks[name].append(body)
        elif erratum := read_erratum(body, source.span(body.line - 2), source):
            if erratum.id in errata:
                source.complain(erratum.span, f"the id `{erratum.id}` is taken", "Choose another.")
            else:
                printed.append(Token("erratum", "", 0, meta={"erratum": len(errata)}, block=True))
                errata[erratum.id] = erratum
    _name_sections(printed)
    return Exercise(
        source.path,
        title,
        stars,
        tuple(printed),
        _number_formulas(printed),
        tuple(blocks["check"]),
        tuple(blocks["python check"]),
        tuple(blocks["python figure"]),
        tuple(errata.values()),
        citations=tuple((t.content, t.meta["span"]) for t in walk(printed) if t.type == "eqref"),
        problems=tuple(sorted(source.problems, key=lambda problem: problem.span)),
        headings=tuple(_heading(token, source.path) for token in headings),
        links=links_in(printed),
        origin=digest(source.path, source.lines),
    )


def links_in(tokens: list[Token]) -> tuple[Token, ...]:
    return tuple(token for token in walk(tokens) if token.type in ("link_open", "image"))


def _heading(token: Token, path: Path) -> Heading:
    assert token.map
    role = "title" if "title" in token.meta else token.meta.get("section", "")
    # The heading of a callout or a quotation does not end the section around it.
    level = int(token.tag[1:]) + _DEEPEST_HEADING * token.meta["is_nested"]
    return Heading(Span(path, token.map[0] + 1), level, role)


def take_title(tokens: list[Token]) -> str:
    """Takes a `#` heading of plain words off the top of the file, and returns them."""
    if not tokens or tokens[0].tag != "h1":
        return ""
    words = tokens[1].children or []
    if any(word.type != "text" for word in words):
        return ""
    tokens[0].meta["title"] = True
    del tokens[:3]
    return "".join(word.content for word in words)


def _display(body: Excerpt, label: str) -> list[Token]:
    meta = {"source": body, "span": body.span(), "label": label}
    formula = Token("math_display", "math", 0, content=body.text, meta=meta)
    return [
        Token("paragraph_open", "p", 1, block=True),
        Token("inline", "", 0, children=[formula], block=True),
        Token("paragraph_close", "p", -1, block=True),
    ]


def _name_sections(tokens: list[Token]) -> None:
    for heading, words in zip(tokens, tokens[1:], strict=False):
        if heading.type == "heading_open" and words.content.lower() in (
            "problem",
            "solution",
            "remarks",
        ):
            heading.meta["section"] = words.content.lower()


def _number_formulas(tokens: list[Token]) -> tuple[Formula, ...]:
    maths: list[Token] = []
    prose: list[list[str]] = [[]]
    for token in walk(tokens):
        if token.tag == "math":
            token.meta["formula"] = len(maths)
            maths.append(token)
            prose.append([])
        else:
            prose[-1].append(_as_prose(token))
    gaps = pairwise(map("".join, prose))
    return tuple(
        Formula(
            token.meta["source"], token.type == "math_display", *around, label=token.meta["label"]
        )
        for token, around in zip(maths, gaps, strict=True)
    )


def _as_prose(token: Token) -> str:
    if token.block or token.type == "hardbreak":
        return "\n"
    if token.type in ("code_inline", "eqref", "image"):
        return token.type
    return " " if token.type == "softbreak" else token.content
