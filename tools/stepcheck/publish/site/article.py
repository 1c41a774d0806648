"""The body of a page: its prose, its folded solution, its errata and its small print."""

from collections.abc import Iterator, Mapping
from itertools import count

from stepcheck.publish.model import Correction, Edition, Equation, Page, Picture, Target
from stepcheck.publish.pandoc import Node, attributes, node, text
from stepcheck.publish.prose import Prose, Section
from stepcheck.publish.site.formulas import Formulas, maths, preview
from stepcheck.publish.site.markup import (
    Html,
    address,
    around,
    block,
    inline,
    join,
    tag,
    without_ids,
)


class Article(Prose):
    def __init__(self, edition: Edition, pages: Mapping[str, Page], page: Page) -> None:
        self.edition, self.words, self.pages, self.page = edition, edition.words, pages, page
        self.formulas = Formulas(self.words, page, self.link)
        self._start_notes(scope="")

    def _start_notes(self, scope: str) -> None:
        """`scope` keeps the anchors apart from those of other pages in the appendix."""
        self._scope, self._serials, self._notes = scope, count(1), list[Node]()

    def printed(self, names: tuple[str, ...]) -> list[Page]:
        return [self.pages[name] for name in names if name in self.pages]

    def whole(self) -> list[Node]:
        content = self.page.content
        failures = (tag("pre.failure", f"{f.span.line}: {f.detail}") for f in content.failures)
        language = self.edition.languages[0] if self.page.untranslated else ""
        blocks = block(self.header(), *failures)
        blocks += around("div.text", self.body(self.sections(content.body)), lang=language)
        return blocks + block(
            self.small_print(
                uses=self.mentions(self.page.uses), used_by=self.mentions(self.page.used_by)
            )
        )

    def closing(self) -> list[Node]:
        """The errata and the ranges. They may give the answer away, so they are folded with it."""
        content, blocks = self.page.content, []
        for correction in content.corrections:
            if not correction.erratum.minor:
                blocks += self.erratum(correction, self.title_of(correction))
        blocks += block(self.small_print(conditions=join(map(maths, content.conditions), "; ")))
        return around("div", blocks, lang=self.edition.language if self.page.untranslated else "")

    def title_of(self, correction: Correction) -> str:
        return self.words["titled"].format(label=self.words["erratum"], title=correction.heading)

    def listed(self, correction: Correction) -> list[Node]:
        """An entry of the list of errata."""
        page = self.page
        self._start_notes(scope=f"{page.name}-{correction.anchor}-")
        home = self.link(Target(page.name), self.words["see"].format(page=page.label))
        return self.erratum(correction, join([correction.heading, home], " "))

    def header(self) -> Html:
        page = self.page
        exercise = self.words["exercise"].format(number=page.number) if page.number else ""
        difficulty = self.words["difficulty"].format(stars=page.stars)
        stars = tag("span.stars", "★" * page.stars, role="img", title=difficulty)
        return tag(
            "header",
            tag("p.kicker", exercise if page.title else "", stars if page.stars else ""),
            tag("h1", page.title or exercise),
            tag("p.notice", self.words["untranslated"]) if page.untranslated else "",
        )

    def body(self, sections: Iterator[Section]) -> list[Node]:
        """A solution is folded away, with all that follows it up to the next problem."""
        groups: list[tuple[Section, list[Node]]] = []
        for section in sections:
            content = section.blocks + self.notes()
            if groups and groups[-1][0].role == "solution" and section.role != "problem":
                groups[-1][1].extend(self.section(section, content))
            else:
                groups.append((section, content))
        folded = [content for section, content in groups if section.role == "solution"]
        after: list[Node] = []
        (folded[-1] if folded else after).extend(self.closing())
        printed = (
            self.solution(*group) if group[0].role == "solution" else self.section(*group)
            for group in groups
        )
        return [each for blocks in printed for each in blocks] + after

    def section(self, section: Section, content: list[Node]) -> list[Node]:
        heading = section.heading and self.heading(2, section.heading)
        return around(f"section.{section.role}", heading + content)

    def solution(self, section: Section, content: list[Node]) -> list[Node]:
        solution = self.fold("solution", section.heading, content, self.edition.draft)
        if not section.idea or section.idea == section.blocks:
            return solution
        return self.fold("hint", text(self.words["hint"]), without_ids(section.idea)) + solution

    def fold(
        self, role: str, heading: list[Node], content: list[Node], is_open: bool = False
    ) -> list[Node]:
        switch = block(*(tag(f"span.{word}", self.words[word]) for word in ("show", "hide")))
        summary = around("summary", self.heading(2, heading) + switch)
        return around(f"details.{role}", summary + content, open="open" if is_open else "")

    def erratum(self, correction: Correction, title: str) -> list[Node]:
        words, forms = self.words, []
        if correction.wrong:
            forms += [tag("dt", words["wrong"]), tag("dd", maths(correction.wrong, large=True))]
        if correction.target:
            right = maths(correction.right, large=True), " ", self.citation(correction.target)
            forms += [tag("dt", words["right"]), tag("dd", *right)]
        content = block(tag("h3", title), tag("dl", *forms) if forms else Html())
        content += self.blocks(correction.why) + self.notes()
        content += block(tag("p.source", join(correction.sources(words), " ")))
        return around("aside.erratum", content, id=correction.anchor)

    def small_print(self, **lists: Html) -> Html:
        entries = [
            tag(f"div.{name}", tag("dt", self.words[name]), tag("dd", content))
            for name, content in lists.items()
            if content
        ]
        return tag("dl.small-print", *entries) if entries else Html()

    def mentions(self, names: tuple[str, ...]) -> Html:
        pages = self.printed(names)
        return join((self.link(Target(p.name), p.number or p.title) for p in pages), ", ")

    def _link_ends(self, target: Target) -> tuple[Html, Html]:
        """What names a page that is not printed stays plain text."""
        if target.page not in self.pages:
            return Html(), Html()
        title, href = self.pages[target.page].label, address(target.page, target.anchor)
        if target.equation:
            link = tag("a.cites", href=href)
            remarks = (remark for line in target.equation.lines for remark in line.remarks)
            flag = next((remark.text for remark in remarks if remark.erratum), "")
            shown = tag(
                "template",
                preview(target.equation),
                tag("p.corrected", flag),
                tag("p.source", title),
            )
        else:
            link, shown = tag("a", href=href, title=title), Html()
        return Html(link.removesuffix("</a>")), Html(f"</a>{shown}")

    def link(self, target: Target, content: str) -> Html:
        opening, closing = self._link_ends(target)
        return join([opening, content, closing])

    def citation(self, target: Target) -> Html:
        return self.link(target, f"({target.number})")

    def reference(self, target: Target, content: list[Node]) -> list[Node]:
        opening, closing = map(inline, self._link_ends(target))
        return opening + content + closing

    def heading(self, level: int, content: list[Node]) -> list[Node]:
        return [node("Header", level, attributes(), content)]

    def inline_maths(self, equation: Equation) -> list[Node]:
        return inline(self.formulas.inline(equation))

    def display_maths(self, equation: Equation) -> list[Node]:
        return inline(self.formulas.display(equation))

    def image(self, picture: Picture, alt: str) -> list[Node]:
        return inline(tag("img" + ".drawn" * picture.drawn, src=f"figures/{picture.name}", alt=alt))

    def figure(self, picture: Picture, caption: list[Node], alt: str) -> list[Node]:
        image = node("Plain", self.image(picture, alt))
        return around("figure", [image, *around("figcaption", [node("Plain", caption)])])

    def footnote(self, content: list[Node]) -> list[Node]:
        """Pandoc would gather the notes of the whole book at its end."""
        number = str(next(self._serials))
        note, cites = (f"{kind}-{self._scope}{number}" for kind in ("note", "cites"))
        back = block(tag("a", number, href=f"#{cites}"))
        self._notes += around("aside.footnote", back + around("div", content), id=note)
        return inline(tag("sup", tag("a", number, href=f"#{note}", id=cites)))

    def notes(self) -> list[Node]:
        """Those cited since the last call."""
        notes, self._notes = self._notes, []
        return notes
