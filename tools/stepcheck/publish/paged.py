"""The order and parts of a printed book. Typst and LaTeX each define the commands named here."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence

from stepcheck.publish.errata import by_chapter
from stepcheck.publish.model import (
    Correction,
    Edition,
    Equation,
    Line,
    Mark,
    Page,
    Picture,
    Remark,
    Target,
)
from stepcheck.publish.pandoc import Node, attributes, node, text
from stepcheck.publish.prose import Prose, Section
from stepcheck.tex.tree import Items

# A string is a key or a number, and a list is content.
Argument = str | list[Node]


def key(page: str, anchor: str = "") -> str:
    return f"{page}:{anchor}" if anchor else page


class Paged(Prose):
    def __init__(self, edition: Edition) -> None:
        self.edition = edition
        self.pages = {page.name: page for page in edition.pages}
        self.pictures: dict[str, Picture] = {}
        self.current = ""
        self.anchored: set[str] = set()

    @abstractmethod
    def call(self, command: str, *arguments: Argument) -> list[Node]: ...

    @abstractmethod
    def wrap(self, command: str, blocks: list[Node], *arguments: Argument) -> list[Node]: ...

    @abstractmethod
    def maths(self, items: Items) -> list[Node]: ...

    @abstractmethod
    def large_maths(self, items: Items) -> list[Node]: ...

    @abstractmethod
    def display(self, equation: Equation) -> list[Node]: ...

    def line(self, command: str, *arguments: Argument) -> list[Node]:
        return [node("Para", self.call(command, *arguments))]

    def word(self, name: str, **values: str) -> list[Node]:
        return self.literal(self.edition.words[name].format(**values))

    def document(self) -> list[Node]:
        edition = self.edition
        blocks = []
        if not edition.excerpt:
            lines = (edition.title, edition.subtitle, edition.author)
            draft = self.word("draft") if edition.draft else []
            blocks += self.line("cover", *map(self.literal, lines), draft)
            blocks += self.line("contents", self.word("contents"))
        for page in edition.front:
            blocks += self.division(page.name, "", page.title) + self.page(page)
            if page is edition.front[0]:
                blocks += self.legend()
        for chapter in edition.chapters:
            if chapter.pages:
                blocks += self.division("", chapter.number, chapter.title or edition.title)
            for page in chapter.pages:
                title = self.literal(page.title)
                blocks += self.line("exercise", page.name, page.number, title, str(page.stars))
                blocks += self.page(page)
        if not edition.front:
            blocks += self.legend()
        return blocks if edition.excerpt else blocks + self.errata() + self.index()

    def division(self, name: str, number: str, title: str) -> list[Node]:
        label = self.word("chapter", number=number) if number else []
        return self.line("division", name, number, label, self.literal(title))

    def legend(self) -> list[Node]:
        entries = [
            self.line("legendentry", mark, self.word(mark))[0] for mark in self.edition.marks
        ]
        return self.wrap("legend", entries, self.word("marks"))

    def page(self, page: Page) -> list[Node]:
        self.current = page.name
        blocks = self.line("notice", self.word("untranslated")) if page.untranslated else []
        for failure in page.content.failures:
            blocks += self.line("failure", text(failure.detail.partition("\n")[0]))
        small_print = self.small_print(page)
        sections = self.sections(page.content.body, leads_on=bool(small_print))
        body = [block for section in sections for block in self.section(section)]
        original = self.edition.languages[0]
        blocks += self.wrap("inlanguage", body, original) if page.untranslated else body
        blocks += small_print
        for correction in page.content.corrections:
            if not correction.erratum.minor:
                title = self.word(
                    "titled", label=self.edition.words["erratum"], title=correction.heading
                )
                place = key(page.name, correction.anchor)
                blocks += self.wrap("erratum", self.correction(correction), place, title)
        return blocks

    def section(self, section: Section) -> list[Node]:
        role, heading, blocks = section.role, section.heading, section.blocks
        if role == "problem":
            return self.wrap("problem", blocks, heading)
        if role == "solution":
            return self.line("solution", heading) + blocks
        if role == "remarks":
            return self.wrap("remarks", blocks, heading)
        return (heading and self.heading(2, heading)) + blocks

    def small_print(self, page: Page) -> list[Node]:
        lists = {
            "conditions": joined((self.maths(items) for items in page.content.conditions), "; "),
            "uses": joined(map(self.mention, self.printed(page.uses)), ", "),
            "used_by": joined(map(self.mention, self.printed(page.used_by)), ", "),
        }
        entries = [
            self.line("detail", self.word(name), content)[0]
            for name, content in lists.items()
            if content
        ]
        return self.wrap("smallprint", entries) if entries else []

    def printed(self, names: Iterable[str]) -> list[Page]:
        return [self.pages[name] for name in names if name in self.pages]

    def mention(self, page: Page) -> list[Node]:
        return self.reference(Target(page.name), self.literal(page.number or page.title))

    def correction(self, correction: Correction) -> list[Node]:
        """The forms are as large as a display, but free to break wherever the line ends."""
        blocks = []
        if correction.wrong:
            blocks += self.line("detail", self.word("wrong"), self.large_maths(correction.wrong))
        if target := correction.target:
            number = self.reference(target, text(f"({target.number})"))
            form = joined([self.large_maths(correction.right), number], " \u00a0")
            blocks += self.line("detail", self.word("right"), form)
        sources = map(self.literal, correction.sources(self.edition.words))
        forms = blocks and self.wrap("forms", blocks)
        return forms + self.blocks(correction.why) + self.line("source", joined(sources, " "))

    def errata(self) -> list[Node]:
        blocks = []
        for chapter in by_chapter(self.edition):
            if heading := chapter.heading(self.edition.words):
                blocks += self.heading(2, self.literal(heading))
            for entry in chapter.entries:
                page = entry.page
                correction = page.content.corrections[entry.position]
                home = self.reference(Target(page.name), self.word("see", page=page.label))
                blocks += self.wrap(
                    "listed", self.correction(correction), self.literal(correction.heading), home
                )
        return blocks and self.division("", "", self.edition.words["errata"]) + blocks

    def index(self) -> list[Node]:
        entries = []
        for tag, name in self.edition.index.items():
            target = self.pages[name].content.indexed[tag]
            exercise = text(self.pages[name].number)
            place = key(target.page, target.anchor)
            entries += self.line("indexentry", place, text(target.number), exercise)
        heading = self.division("", "", self.edition.words["index"])
        return entries and heading + self.wrap("equations", entries, self.word("index_note"))

    def heading(self, level: int, content: list[Node]) -> list[Node]:
        return self.line("subhead" if level <= 2 else "parthead", content)

    def remarks(self, remarks: Sequence[Remark]) -> list[Node]:
        return joined(map(self.remark, remarks), "; ")

    def remark(self, remark: Remark) -> list[Node]:
        words = self.literal(remark.text)
        if remark.erratum:
            return self.reference(remark.erratum, self.call("corrected", words))
        return joined([words, self.maths(remark.maths) if remark.maths else []], " ")

    def inline_maths(self, equation: Equation) -> list[Node]:
        if not equation.lines:
            return self.unreadable(equation)
        (line,) = equation.lines
        content = self.maths(line.items)
        if line.mark:
            content += self.call("inlinemark", line.mark)
        if line.remarks:
            content += self.call("inlineremark", self.remarks(line.remarks))
        if line.number:
            content += self.call("inlinetag", self.anchor(line), text(line.number))
        return content

    def anchor(self, line: Line) -> str:
        """The row's key, but only once: a translation may repeat an inline formula."""
        place = key(self.current, line.anchor)
        if not line.anchor or place in self.anchored:
            return ""
        self.anchored.add(place)
        return place

    def display_maths(self, equation: Equation) -> list[Node]:
        return self.display(equation) if equation.lines else self.unreadable(equation)

    def unreadable(self, equation: Equation) -> list[Node]:
        source = node("Code", attributes(), " ".join(equation.source.text.split()))
        return [source, *self.call("inlinemark", Mark.FAILED)]

    def reference(self, target: Target, content: list[Node]) -> list[Node]:
        if target.page not in self.pages:
            return content
        return self.call("xref", key(target.page, target.anchor), content)

    def figure(self, picture: Picture, caption: list[Node], alt: str) -> list[Node]:
        return self.line("illustration", self.image(picture, alt), caption)


def joined(parts: Iterable[list[Node]], separator: str) -> list[Node]:
    content: list[Node] = []
    for part in filter(None, parts):
        content += [*text(separator), *part] if content else part
    return content
