"""What surrounds every page: the bar, the sidebar, and the links at its foot."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import TypeVar
from urllib.parse import quote, urlencode

from stepcheck.publish.model import Chapter, Edition, Page
from stepcheck.publish.site.markup import Html, address, join, tag
from stepcheck.publish.words import read_words

# The sidebar lists this many pages, or chapters, on either side of the current one.
REACH = 75
T = TypeVar("T")


@dataclass(frozen=True)
class HtmlFile:
    """One HTML file: a page of the book, or one that the site adds."""

    name: str
    title: str
    body: Html
    page: Page | None = None

    @property
    def number(self) -> str:
        return self.page.number if self.page else ""

    @property
    def label(self) -> str:
        return f"{self.number} {self.title}".strip()


def numbered(number: str, title: str) -> Html:
    return join([tag("span.n", number) if number else "", tag("span", title)], " ")


def chapter_anchor(position: int, chapter: Chapter) -> str:
    return f"chapter-{chapter.number}" if chapter.number else f"part-{position + 1}"


class Frame:
    def __init__(self, edition: Edition, html_files: list[HtmlFile], pdf: str) -> None:
        self.pdf = tag("a.pdf", "PDF", href=pdf) if pdf else Html()
        self.edition, self.words, self.html_files = edition, edition.words, html_files
        self.template = Template(Path(__file__).with_name("page.html").read_text("utf-8"))
        self.twins = {
            language: _name_of(language)
            for language in edition.languages
            if language != edition.language
        }
        self.escaped = {key: join([word]) for key, word in self.words.items()}
        self.sidebar = _Sidebar(edition, html_files)

    def html(self, position: int) -> str:
        edition, html_file = self.edition, self.html_files[position]
        book = edition.title
        twins = (
            tag(
                "a.twin",
                name,
                href=f"../{code}/{address(html_file.name)}",
                lang=code,
                hreflang=code,
            )
            for code, name in self.twins.items()
        )
        values = {
            "lang": edition.language,
            "title": f"{html_file.label} · {book}" if position else book,
            "book": book,
            "draft": tag("span.draft", self.words["draft"]) if edition.draft else "",
            "pdf": self.pdf,
            "twins": join(twins),
            "sidebar": self.sidebar.html(html_file),
            "body": html_file.body,
            "turn": join([self.turn(position - 1, "previous"), self.turn(position + 1, "next")]),
            "contribute": self.contribute(html_file),
        }
        escaped = {key: join([value]) for key, value in values.items()}
        return self.template.substitute(self.escaped | escaped)

    def turn(self, position: int, word: str) -> Html:
        if not 0 <= position < len(self.html_files):
            return Html()
        html_file, relation = self.html_files[position], word[:4]
        content = tag("span.label", self.words[word]), html_file.label
        return tag("a", *content, href=address(html_file.name), rel=relation)

    def contribute(self, html_file: HtmlFile) -> Html:
        repository = self.edition.repository.removesuffix("/").removesuffix(".git")
        if not repository or html_file.page is None:
            return Html()
        file = html_file.page.source.relative_to(self.edition.root).as_posix()
        path = quote(f"{self.edition.edit_path.strip('/')}/{file}")
        issue = urlencode({"title": html_file.label})
        return join(
            [
                tag("a", self.words["edit"], href=f"{repository}/edit/{path}"),
                tag("a", self.words["report"], href=f"{repository}/issues/new?{issue}"),
            ]
        )


class _Sidebar:
    """Only the current chapter is spelt out, so that a page does not grow with the book."""

    def __init__(self, edition: Edition, html_files: list[HtmlFile]) -> None:
        self.front = [page.name for page in edition.front]
        self.back = [html_file.name for html_file in html_files[1:] if not html_file.page]
        self.chapters = [
            (_chapter_link(position, chapter), [page.name for page in chapter.pages])
            for position, chapter in enumerate(edition.chapters)
        ]
        self.places = {
            name: (chapter, page)
            for chapter, (_, names) in enumerate(self.chapters)
            for page, name in enumerate(names)
        }
        self.entries = {
            html_file.name: _entry(html_file, current=False) for html_file in html_files
        }

    def html(self, current: HtmlFile) -> Html:
        def entries(names: Sequence[str]) -> list[Html]:
            return [_entry(current, True) if n == current.name else self.entries[n] for n in names]

        chapter, page = self.places.get(current.name, (None, 0))
        items = entries(self.front)
        for position in _near(range(len(self.chapters)), chapter or 0):
            link, names = self.chapters[position]
            is_open = position == chapter
            pages = entries(_near(names, page if is_open else 0)) if is_open or not link else []
            items += (
                [tag("li.chapter", link, tag("ul", *pages) if pages else "")] if link else pages
            )
        return tag("ul", *items, *entries(self.back))


def _near(items: Sequence[T], position: int) -> Sequence[T]:
    return items[max(0, position - REACH) : position + REACH + 1]


def _entry(html_file: HtmlFile, current: bool) -> Html:
    content = numbered(html_file.number, html_file.title)
    return tag("li", tag("a", content, href=address(html_file.name), aria_current="page" * current))


def _chapter_link(position: int, chapter: Chapter) -> Html:
    href = address("index", chapter_anchor(position, chapter))
    return tag("a", numbered(chapter.number, chapter.title), href=href) if chapter.title else Html()


def _name_of(language: str) -> str:
    """A language that we have no words for goes by its code."""
    name = read_words(language)["language"]
    return language if name == read_words("en")["language"] and language != "en" else name
