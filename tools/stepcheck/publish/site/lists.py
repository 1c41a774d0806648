"""What the site adds to the book: its contents, errata, index of equations and search index."""

import json
from collections.abc import Iterable, Mapping
from itertools import groupby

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


def errata(edition: Edition, parts: Mapping[str, RenderedPage]) -> Html:
    entries = join(Html(part["errata"]) for part in parts.values())
    return entries and join([tag("header", tag("h1", edition.words["errata"])), entries])


def equations(edition: Edition, parts: Mapping[str, RenderedPage]) -> Html:
    words, index = edition.words, edition.index
    parts = [tag("header", tag("h1", words["index"])), tag("p", words["index_note"])]
    for _, tags in groupby(index, lambda number: number.rpartition(".")[0]):
        entries = (Html(parts[index[number]]["tags"][number]["entry"]) for number in tags)
        parts.append(tag("ul.equations", *entries))
    return join(parts if index else [])


def search_index(edition: Edition, parts: Mapping[str, RenderedPage]) -> str:
    """A script, because a page opened from a file may not fetch anything else."""
    words, titles = edition.words, {page.name: page.label for page in edition.pages}
    pages = [
        {
            "href": address(page.name),
            "kind": words["exercise"].format(number="").strip(),
            "number": page.number,
            "title": page.label,
            "text": parts[page.name]["words"],
        }
        for page in edition.pages
    ]
    tags = [
        {
            "href": parts[name]["tags"][number]["href"],
            "kind": words["equation"],
            "number": number,
            "title": f"{words['equation']} ({number})",
            "place": titles[name],
        }
        for number, name in edition.index.items()
    ]
    return f"window.searchIndex = {json.dumps(pages + tags, ensure_ascii=False)};\n"
