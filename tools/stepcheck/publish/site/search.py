"""What the site's search looks through."""

import json
from collections.abc import Iterator, Mapping

from stepcheck.publish.errata import by_chapter
from stepcheck.publish.model import Edition
from stepcheck.publish.site.frame import chapter_anchor
from stepcheck.publish.site.markup import address
from stepcheck.publish.site.rendered_pages import RenderedPage
from stepcheck.publish.words import read_words

_KINDS = ("exercise", "equation", "erratum", "chapter")


def search_index(edition: Edition, parts: Mapping[str, RenderedPage]) -> str:
    """A script, because a page opened from a file may not fetch anything else."""
    tables = read_words("en"), edition.words
    kinds = {
        name: kind for kind in _KINDS for words in tables for name in words[f"find_{kind}"].split()
    }
    index = {"kinds": kinds, "entries": list(_entries(edition, parts))}
    return f"window.searchIndex = {json.dumps(index, ensure_ascii=False)};\n"


def _entries(edition: Edition, parts: Mapping[str, RenderedPage]) -> Iterator[dict[str, str]]:
    words, titles = edition.words, {page.name: page.label for page in edition.pages}
    for position, chapter in enumerate(edition.chapters):
        if chapter.title:
            href = address("index", chapter_anchor(position, chapter))
            yield _entry(
                "chapter", chapter.number, f"{chapter.number} {chapter.title}".strip(), href
            )
    for page in edition.pages:
        yield _entry(
            "exercise", page.number, page.label, address(page.name), parts[page.name]["words"]
        )
    for number, name in edition.index.items():
        title, href = (
            words["at_equation"].format(number=number),
            parts[name]["tags"][number]["href"],
        )
        yield _entry("equation", number, title, href) | {"place": titles[name]}
    for listed in (entry for chapter in by_chapter(edition) for entry in chapter.entries):
        erratum = parts[listed.page.name]["errata"][listed.position]
        number = listed.page.errata[listed.position].number
        href = address("errata", erratum["anchor"])
        yield _entry("erratum", number, erratum["title"], href, erratum["words"]) | {
            "place": listed.page.label
        }


def _entry(kind: str, number: str, title: str, href: str, text: str = "") -> dict[str, str]:
    return {"kind": kind, "number": number, "title": title, "href": href, "text": text}
