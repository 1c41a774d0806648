"""What the site adds to the book: its contents, errata and index of equations."""

from collections.abc import Iterable, Mapping
from itertools import groupby

from stepcheck.publish.errata import by_chapter
from stepcheck.publish.model import Edition, Page
from stepcheck.publish.site.frame import chapter_anchor, numbered
from stepcheck.publish.site.markup import Html, address, icon, join, tag
from stepcheck.publish.site.rendered_pages import RenderedPage


def contents(edition: Edition) -> Html:
    lines = (tag("p.subtitle", line) for line in (edition.subtitle, edition.author) if line)
    parts = [tag("header.cover", tag("h1", edition.title), *lines), _listing(edition.front)]
    for position, chapter in enumerate(edition.chapters):
        if chapter.title:
            title = numbered(chapter.number, chapter.title)
            parts.append(tag("h2.chapter", title, id=chapter_anchor(position, chapter)))
        parts.append(_listing(chapter.pages))
    return join([*parts, legend(edition)])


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
    entries = (tag("li", tag(f"span.{mark}", icon(mark)), words[mark]) for mark in edition.marks)
    hint = tag("p.source", words["legend_hint"])
    return tag("aside.legend", tag("h2", words["marks"]), tag("ul", *entries), hint)


def errata(edition: Edition, rendered: Mapping[str, RenderedPage]) -> Html:
    parts = []
    for chapter in by_chapter(edition):
        if heading := chapter.heading(edition.words):
            parts.append(tag("h2.chapter", heading))
        parts += (
            Html(rendered[one.page.name]["errata"][one.position]["entry"])
            for one in chapter.entries
        )
    entries = join(parts)
    return entries and join([tag("header", tag("h1", edition.words["errata"])), entries])


def equations(edition: Edition, rendered: Mapping[str, RenderedPage]) -> Html:
    words, index = edition.words, edition.index
    parts = [tag("header", tag("h1", words["index"])), tag("p", words["index_note"])]
    for _, tags in groupby(index, lambda number: number.rpartition(".")[0]):
        entries = (Html(rendered[index[number]]["tags"][number]["entry"]) for number in tags)
        parts.append(tag("ul.equations", *entries))
    return join(parts if index else [])
