"""All that one page gives to the site. It is made again only if something that it shows changed."""

from pathlib import Path
from typing import TypedDict

from stepcheck.manuscript import walk
from stepcheck.publish.model import Edition, Passage
from stepcheck.publish.site.article import Article
from stepcheck.publish.site.markup import address, rendered, tag
from stepcheck.publish.spacing import nucleus
from stepcheck.store import Stored, digest
from stepcheck.tex.tree import Atom


class Indexed(TypedDict):
    href: str
    # Its item in the index of equations.
    entry: str


class RenderedErratum(TypedDict):
    anchor: str
    title: str
    # Its entry in the list of errata.
    entry: str
    words: str


class RenderedPage(TypedDict):
    article: str
    errata: list[RenderedErratum]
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
    html = iter(
        rendered(
            blocks
            for article in stale
            for blocks in (article.whole(), *map(article.listed, article.page.content.corrections))
        )
    )
    for article in stale:
        name, content, whole = article.page.name, article.page.content, next(html)
        errata = [
            RenderedErratum(
                anchor=one.anchor,
                title=article.title_of(one),
                entry=next(html),
                words=_words(one.why),
            )
            for one in content.corrections
        ]
        parts[name] = RenderedPage(
            article=whole, errata=errata, tags=_tags(article), words=_words(content.body)
        )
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


def _words(passage: Passage) -> str:
    """Of a formula, only its upright words such as KL are kept."""
    pieces = []
    for token in walk(passage.tokens):
        if token.type in ("text", "code_inline"):
            pieces.append(token.content)
        elif token.type == "eqref":
            pieces.append(f"({passage.citations[token.content].number})")
        elif token.tag == "math":
            lines = passage.equations[token.meta["formula"]].lines
            atoms = (nucleus(item) for line in lines for item in line.items)
            names = (a.text for a in atoms if isinstance(a, Atom) and a.font in ("rm", "op"))
            pieces.append(" ".join(dict.fromkeys(n for n in names if len(n) > 1)) + "⋯")
        elif token.block or token.type.endswith("break"):
            pieces.append(" ")
    return " ".join("".join(pieces).split())
