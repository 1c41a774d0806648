"""The body of a page: its prose, its folded solution, its errata and its small print."""

from collections.abc import Iterator, Mapping
from itertools import count

from stepcheck.publish.model import Correction, Edition, Equation, Page, Picture, Target
from stepcheck.publish.pandoc import Node, attributes, node
from stepcheck.publish.prose import Prose, Section
from stepcheck.publish.site.formulas import Formulas, maths, preview
from stepcheck.publish.site.markup import Html, address, around, block, inline, join, tag


class Article(Prose):
    def __init__(self, edition: Edition, pages: Mapping[str, Page], page: Page) -> None:
        self.edition, self.words, self.pages, self.page = edition, edition.words, pages, page
        self.formulas = Formulas(self.words, [page, *self.printed(page.uses)])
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
        for correction in content.corrections:
            blocks += self.erratum(correction, self.words["erratum"])
        return blocks + block(self.small_print())

    def errata(self) -> list[Node]:
        """The page's share of the appendix."""
        page, blocks = self.page, []
        self._start_notes(scope=f"{page.name}-")
        for correction in page.content.corrections:
            title = self.link(Target(page.name, correction.anchor), page.label)
            blocks += self.erratum(correction, title)
        return blocks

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
        groups: list[tuple[str, list[Node], list[Node]]] = []
        for section in sections:
            heading = section.heading and self.heading(2, section.heading)
            content = section.blocks + self.notes()
            if groups and groups[-1][0] == "solution" and section.role != "problem":
                groups[-1][2].extend(heading + content)
            else:
                groups.append((section.role, heading, content))
        return [each for group in groups for each in self.group(*group)]

    def group(self, role: str, heading: list[Node], content: list[Node]) -> list[Node]:
        if role != "solution":
            return around(f"section.{role}", heading + content)
        switch = block(*(tag(f"span.{word}", self.words[word]) for word in ("show", "hide")))
        summary = around("summary", heading + switch)
        return around("details.solution", summary + content, open="open" * self.edition.draft)

    def erratum(self, correction: Correction, title: str) -> list[Node]:
        words, forms = self.words, []
        if correction.wrong:
            forms += [tag("dt", words["wrong"]), tag("dd", preview(correction.wrong))]
        if right := correction.right:
            # A whole derivation would bury the one line that matters.
            form = [preview(e) for e in [right.equation] if e and len(e.lines) == 1]
            forms += [tag("dt", words["right"]), tag("dd", *form, self.citation(right))]
        content = block(tag("h2", title), tag("dl", *forms) if forms else Html())
        content += self.blocks(correction.why) + self.notes()
        content += block(tag("p.source", join(correction.sources(words), " ")))
        return around("aside.erratum", content, id=correction.anchor)

    def small_print(self) -> Html:
        lists = {
            "conditions": join(map(maths, self.page.content.conditions), "; "),
            "uses": self.mentions(self.page.uses),
            "used_by": self.mentions(self.page.used_by),
        }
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
            shown = tag("template", preview(target.equation), tag("p.source", title))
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
