"""What surrounds every page: the bar, the sidebar, and the links at its foot."""

from dataclasses import dataclass
from importlib.resources import files
from string import Template
from urllib.parse import quote, urlencode

from stepcheck.publish.model import Chapter, Edition, Page
from stepcheck.publish.pandoc import Node
from stepcheck.publish.site.article import address
from stepcheck.publish.site.markup import Html, join, tag
from stepcheck.publish.words import read_words


@dataclass(frozen=True)
class Leaf:
    """One HTML file: a page of the book, or one that the site adds."""

    name: str
    title: str
    blocks: list[Node]
    page: Page | None = None

    @property
    def number(self) -> str:
        return self.page.number if self.page else ""

    @property
    def label(self) -> str:
        return f"{self.number} {self.title}".strip()


def numbered(number: str, title: str) -> Html:
    return join([tag("span.n", number) if number else "", tag("span", title)], " ")


def chapter_anchor(edition: Edition, chapter: Chapter) -> str:
    position = next(n for n, other in enumerate(edition.chapters, 1) if other is chapter)
    return f"chapter-{chapter.number}" if chapter.number else f"part-{position}"


class Frame:
    def __init__(self, edition: Edition, leaves: list[Leaf]) -> None:
        self.edition, self.words, self.leaves = edition, edition.words, leaves
        self.template = Template(files(__package__).joinpath("page.html").read_text("utf-8"))
        self.twins = {
            language: _name_of(language)
            for language in edition.languages
            if language != edition.language
        }

    def html(self, position: int, body: Html) -> str:
        edition, leaf = self.edition, self.leaves[position]
        book = edition.title
        twins = (
            tag("a.twin", name, href=f"../{code}/{address(leaf.name)}", lang=code, hreflang=code)
            for code, name in self.twins.items()
        )
        values = {
            **self.words,
            "lang": edition.language,
            "title": f"{leaf.label} · {book}" if position else book,
            "book": book,
            "draft": tag("span.draft", self.words["draft"]) if edition.draft else "",
            "twins": join(twins),
            "sidebar": self.sidebar(leaf),
            "body": body,
            "turn": join([self.turn(position - 1, "previous"), self.turn(position + 1, "next")]),
            "contribute": self.contribute(leaf),
        }
        return self.template.substitute({key: join([value]) for key, value in values.items()})

    def sidebar(self, current: Leaf) -> Html:
        """Only the current chapter is spelt out, so a page does not grow with the book."""

        def entry(name: str, number: str, title: str) -> Html:
            here = "page" if name == current.name else ""
            link = tag("a", numbered(number, title), href=address(name), aria_current=here)
            return tag("li", link)

        entries = [entry(page.name, "", page.title) for page in self.edition.front]
        for chapter in self.edition.chapters:
            is_open = any(page is current.page for page in chapter.pages) or not chapter.title
            pages = [entry(p.name, p.number, p.title) for p in chapter.pages if is_open]
            if chapter.title:
                href = address("index", chapter_anchor(self.edition, chapter))
                link = tag("a", numbered(chapter.number, chapter.title), href=href)
                pages = [tag("li.chapter", link, tag("ul", *pages) if pages else "")]
            entries += pages
        entries += (entry(leaf.name, "", leaf.title) for leaf in self.leaves[1:] if not leaf.page)
        return tag("ul", *entries)

    def turn(self, position: int, word: str) -> Html:
        if not 0 <= position < len(self.leaves):
            return Html()
        leaf, relation = self.leaves[position], word[:4]
        content = tag("span.label", self.words[word]), leaf.label
        return tag("a", *content, href=address(leaf.name), rel=relation)

    def contribute(self, leaf: Leaf) -> Html:
        repository = self.edition.repository.removesuffix("/").removesuffix(".git")
        if not repository or leaf.page is None:
            return Html()
        file = leaf.page.body.path.relative_to(self.edition.root).as_posix()
        path = quote(f"{self.edition.edit_path.strip('/')}/{file}")
        issue = urlencode({"title": leaf.label})
        return join(
            [
                tag("a", self.words["edit"], href=f"{repository}/edit/{path}"),
                tag("a", self.words["report"], href=f"{repository}/issues/new?{issue}"),
            ]
        )


def _name_of(language: str) -> str:
    """A language that we have no words for goes by its code."""
    name = read_words(language)["language"]
    return language if name == read_words("en")["language"] and language != "en" else name
