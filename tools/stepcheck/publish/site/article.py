"""The body of a page: its prose, its folded solution, its errata and its small print."""

from collections.abc import Mapping
from typing import Any

from stepcheck.publish.model import Correction, Edition, Equation, Page, Picture, Target
from stepcheck.publish.pandoc import Node, node
from stepcheck.publish.prose import Prose, Section
from stepcheck.publish.site.formulas import Formulas, maths, picture
from stepcheck.publish.site.markup import Html, around, block, inline, join, tag


def address(page: str, anchor: str = "") -> str:
    return f"{page}.html#{anchor}" if anchor else f"{page}.html"


def full_title(page: Page) -> str:
    return f"{page.number} {page.title}".strip()


class Article(Prose):
    def __init__(self, edition: Edition, pages: Mapping[str, Page], page: Page | None) -> None:
        self.edition, self.words, self.pages = edition, edition.words, pages
        used = [pages[name] for name in page.uses if name in pages] if page else []
        self.formulas = Formulas(self.words, [page, *used] if page else [])
        self.pictures: set[Picture] = set()
        self.footnotes = 0

    def page(self, page: Page) -> list[Node]:
        failures = (tag("pre.failure", f"{f.span.line}: {f.detail}") for f in page.failures)
        blocks = block(self.header(page), *failures)
        body = self.body(self.sections(page.body))
        language = self.edition.languages[0] if page.untranslated else ""
        blocks += around("div.text", body, lang=language)
        for correction in page.corrections:
            blocks += self.correction(correction, tag("h2", self.words["erratum"]))
        return blocks + block(self.small_print(page))

    def header(self, page: Page) -> Html:
        exercise = self.words["exercise"].format(number=page.number) if page.number else ""
        difficulty = self.words["difficulty"].format(stars=page.stars)
        stars = tag("span.stars", "★" * page.stars, role="img", title=difficulty)
        return tag(
            "header",
            tag("p.kicker", exercise if page.title else "", stars if page.stars else ""),
            tag("h1", page.title or exercise),
            tag("p.notice", self.words["untranslated"]) if page.untranslated else "",
        )

    def body(self, sections: list[Section]) -> list[Node]:
        """A solution is folded away, with all that follows it up to the next problem."""
        groups: list[list[Section]] = []
        for section in sections:
            if groups and groups[-1][0].role == "solution" and section.role != "problem":
                groups[-1].append(section)
            else:
                groups.append([section])
        blocks = []
        for first, *rest in groups:
            content = first.blocks + [b for s in rest for b in self.titled(s) + s.blocks]
            content = self.with_footnotes(content)
            if first.role == "solution":
                blocks += self.folded(self.titled(first), content)
            else:
                blocks += around(f"section.{first.role}", self.titled(first) + content)
        return blocks

    def titled(self, section: Section) -> list[Node]:
        return self.with_footnotes(self.heading(2, section.heading)) if section.heading else []

    def folded(self, heading: list[Node], content: list[Node]) -> list[Node]:
        switch = block(*(tag(f"span.{word}", self.words[word]) for word in ("show", "hide")))
        summary = around("summary", heading + switch)
        return around("details.solution", summary + content, open="open" * self.edition.draft)

    def with_footnotes(self, blocks: list[Node]) -> list[Node]:
        """Pandoc would gather the notes of the whole book at its end."""
        notes: list[Node] = []

        def visit(tree: Any) -> None:
            for child in tree:
                if isinstance(child, list):
                    visit(child)
                elif isinstance(child, dict) and isinstance(content := child.get("c"), list):
                    if child["t"] == "Note":
                        self.footnotes += 1
                        n = str(self.footnotes)
                        link = tag("a", n, href=f"#note-{n}", id=f"cites-{n}")
                        child.update(inline(tag("sup", link))[0])
                        back = block(tag("a", n, href=f"#cites-{n}"))
                        note = back + around("div", content)
                        notes.extend(around("aside.footnote", note, id=f"note-{n}"))
                    visit(content)

        visit(blocks)
        return blocks + notes

    def correction(self, correction: Correction, title: Html) -> list[Node]:
        erratum, words, forms = correction.erratum, self.words, []
        if correction.wrong:
            forms += [tag("dt", words["wrong"]), tag("dd", picture(correction.wrong))]
        if right := correction.right:
            # A whole derivation would bury the one line that matters.
            form = [picture(e) for e in [right.equation] if e and len(e.lines) == 1]
            link = self.link(right, f"({right.number})")
            forms += [tag("dt", words["right"]), tag("dd", *form, link)]
        sources = [
            words["refuted" if correction.refuted else "not_refuted"],
            words["seen_in"].format(source=erratum.seen_in),
            words["credit"].format(credit=erratum.credit) if erratum.credit else "",
        ]
        content = block(title, tag("dl", *forms) if forms else Html())
        content += self.with_footnotes(self.blocks(correction.why))
        content += block(tag("p.source", join(sources, " ")))
        return around("aside.erratum", content, id=correction.anchor)

    def small_print(self, page: Page) -> Html:
        lists = {
            "conditions": join(map(maths, page.conditions), "; "),
            "uses": self.mentions(page.uses),
            "used_by": self.mentions(page.used_by),
        }
        entries = [
            tag(f"div.{name}", tag("dt", self.words[name]), tag("dd", content))
            for name, content in lists.items()
            if content
        ]
        return tag("dl.small-print", *entries) if entries else Html()

    def mentions(self, names: tuple[str, ...]) -> Html:
        pages = (self.pages[name] for name in names if name in self.pages)
        return join((self.link(Target(p.name), p.number or p.title) for p in pages), ", ")

    def link(self, target: Target, text: str) -> Html:
        return join(Html(part["c"][1]) for part in self.reference(target, inline(join([text]))))

    def reference(self, target: Target, content: list[Node]) -> list[Node]:
        if target.page not in self.pages:
            return content
        title = full_title(self.pages[target.page])
        href = address(target.page, target.anchor)
        if target.equation:
            opening = tag("a.cites", href=href)
            preview = tag("template", picture(target.equation), tag("p.source", title))
        else:
            opening, preview = tag("a", href=href, title=title), Html()
        closing = join([Html("</a>"), preview])
        return [*inline(Html(opening.removesuffix("</a>"))), *content, *inline(closing)]

    def inline_maths(self, equation: Equation) -> list[Node]:
        return inline(self.formulas.inline(equation))

    def display_maths(self, equation: Equation) -> list[Node]:
        return inline(self.formulas.display(equation))

    def image(self, picture: Picture, alt: str) -> list[Node]:
        self.pictures.add(picture)
        return inline(tag("img" + ".drawn" * picture.drawn, src=f"figures/{picture.name}", alt=alt))

    def figure(self, picture: Picture, caption: list[Node], alt: str) -> list[Node]:
        image = node("Plain", self.image(picture, alt))
        return around("figure", [image, *around("figcaption", [node("Plain", caption)])])
