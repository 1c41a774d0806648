"""All that one page gives to the site. It is made again only if something that it shows changed."""

from pathlib import Path
from typing import TypedDict

from stepcheck.manuscript import walk
from stepcheck.publish.model import Content, Edition
from stepcheck.publish.site.article import Article
from stepcheck.publish.site.markup import address, rendered, tag
from stepcheck.store import Stored, digest


class Indexed(TypedDict):
    href: str
    # Its item in the index of equations.
    entry: str


class RenderedPage(TypedDict):
    article: str
    errata: str
    tags: dict[str, Indexed]
    # For searching.
    words: str


def render_pages(edition: Edition, kept_in: Path | None) -> dict[str, RenderedPage]:
    pages = {page.name: page for page in edition.pages}
    # A link shows the title of its page, and is left out with that page.
    titles = [(page.name, page.label) for page in edition.pages]
    common = digest(titles, edition.draft, edition.languages)
    kept = {
        name: Stored(
            kept_in,
            f"{name}.{edition.language}.rendered",
            digest(common, page.digest, page.used_by),
        )
        for name, page in pages.items()
    }
    parts = {name: one.load() for name, one in kept.items()}
    stale = [Article(edition, pages, pages[name]) for name, part in parts.items() if not part]
    html = rendered(part for article in stale for part in (article.whole(), article.errata()))
    for article, whole, errata in zip(stale, html[::2], html[1::2], strict=True):
        name, words = article.page.name, _words(article.page.content)
        parts[name] = RenderedPage(article=whole, errata=errata, tags=_tags(article), words=words)
        kept[name].store(parts[name])
    return parts


def _tags(article: Article) -> dict[str, Indexed]:
    page = article.page
    place = tag("span", page.number or page.title)
    return {
        number: Indexed(
            href=address(page.name, target.anchor), entry=tag("li", article.citation(target), place)
        )
        for number, target in page.content.indexed.items()
    }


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
