"""What the site adds to the book: its contents, errata, index of equations and search index."""

import json
from collections.abc import Iterable
from itertools import groupby

from stepcheck.manuscript import walk
from stepcheck.publish.model import Edition, Mark, Page, Target
from stepcheck.publish.pandoc import Node
from stepcheck.publish.site.article import Article, address, full_title
from stepcheck.publish.site.frame import chapter_anchor, numbered
from stepcheck.publish.site.markup import Html, block, icon, tag


def contents(edition: Edition) -> list[Node]:
    lines = (tag("p.subtitle", line) for line in (edition.subtitle, edition.author) if line)
    parts = [tag("header.cover", tag("h1", edition.title), *lines), _listing(edition.front)]
    for chapter in edition.chapters:
        if chapter.title:
            title = numbered(chapter.number, chapter.title)
            parts.append(tag("h2.chapter", title, id=chapter_anchor(edition, chapter)))
        parts.append(_listing(chapter.pages))
    return block(*parts, legend(edition))


def _listing(pages: Iterable[Page]) -> Html:
    links = (
        tag(
            "a",
            numbered(page.number, page.title),
            tag("span.stars", "★" * page.stars),
            href=address(page.name),
        )
        for page in pages
    )
    return tag("ul.listing", *(tag("li", link) for link in links))


def legend(edition: Edition) -> Html:
    words = edition.words
    marks = [mark for mark in reversed(Mark) if edition.draft or mark is not Mark.FAILED]
    entries = (tag("li", tag(f"span.{mark}", icon(mark)), words[mark]) for mark in marks)
    hint = tag("p.source", words["legend_hint"])
    return tag("aside.legend", tag("h2", words["marks"]), tag("ul", *entries), hint)


def errata(article: Article) -> list[Node]:
    blocks = []
    for page in article.edition.pages:
        for correction in page.corrections:
            link = article.link(Target(page.name, correction.anchor), full_title(page))
            blocks += article.correction(correction, tag("h2", link))
    return blocks and block(tag("header", tag("h1", article.words["errata"]))) + blocks


def equations(article: Article) -> list[Node]:
    words, index = article.words, article.edition.index
    parts = [tag("header", tag("h1", words["index"])), tag("p", words["index_note"])]
    for _, targets in groupby(index, lambda target: target.number.rpartition(".")[0]):
        entries = (
            tag("li", article.link(target, f"({target.number})"), tag("span", _place(page)))
            for target in targets
            for page in [article.pages[target.page]]
        )
        parts.append(tag("ul.equations", *entries))
    return block(*parts) if index else []


def _place(page: Page) -> str:
    return page.number or page.title


def search_index(edition: Edition) -> str:
    """A script, because a page opened from a file may not fetch anything else."""
    words, titles = edition.words, {page.name: full_title(page) for page in edition.pages}
    pages = [
        {
            "href": address(page.name),
            "kind": words["exercise"].format(number="").strip(),
            "number": page.number,
            "title": full_title(page),
            "text": _words(page),
        }
        for page in edition.pages
    ]
    tags = [
        {
            "href": address(target.page, target.anchor),
            "kind": words["equation"],
            "number": target.number,
            "title": f"{words['equation']} ({target.number})",
            "place": titles[target.page],
        }
        for target in edition.index
    ]
    return f"window.searchIndex = {json.dumps(pages + tags, ensure_ascii=False)};\n"


def _words(page: Page) -> str:
    pieces = []
    for passage in (page.body, *(correction.why for correction in page.corrections)):
        for token in walk(passage.tokens):
            if token.type in ("text", "code_inline"):
                pieces.append(token.content)
            elif token.type == "eqref":
                pieces.append(f"({passage.citations[token.content].number})")
            elif token.tag == "math":
                pieces.append("⋯")
            elif token.block or token.type.endswith("break"):
                pieces.append(" ")
    return " ".join("".join(pieces).split())
