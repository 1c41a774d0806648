"""All that one page gives to the site. It is made again only if something that it shows changed."""

from functools import partial
from typing import TypedDict

from stepcheck.manuscript import walk
from stepcheck.publish.memo import Memo, digest
from stepcheck.publish.model import Content, Edition, Page
from stepcheck.publish.site.article import Article
from stepcheck.publish.site.markup import address, tag
from stepcheck.publish.site.text import Links


class Indexed(TypedDict):
    href: str
    # Its item in the index of equations.
    entry: str


class Share(TypedDict):
    article: str
    errata: str
    tags: dict[str, Indexed]
    # For searching.
    words: str


def shares_of(edition: Edition, memo: Memo) -> dict[str, Share]:
    links = Links({page.name: page for page in edition.pages})
    # A link shows the title of its page, and is left out with that page.
    titles = [(page.name, page.label) for page in edition.pages]
    common = digest(titles, edition.draft, edition.languages)
    return {
        page.name: memo.recall(
            f"{page.name}.{edition.language}.share",
            digest(common, page.digest, page.used_by),
            partial(_share, edition, links, page),
        )
        for page in edition.pages
    }


def _share(edition: Edition, links: Links, page: Page) -> Share:
    article, place = Article(edition, links, page), tag("span", page.number or page.title)
    tags = {
        number: Indexed(
            href=address(page.name, target.anchor), entry=tag("li", links.citation(target), place)
        )
        for number, target in page.content.indexed.items()
    }
    return Share(
        article=article.html(), errata=article.errata(), tags=tags, words=_words(page.content)
    )


def _words(content: Content) -> str:
    pieces = []
    for passage in (content.body, *(correction.why for correction in content.corrections)):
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
