"""The body of a page: its prose, its folded solution, its errata and its small print."""

from collections.abc import Iterator
from itertools import count

from stepcheck.publish.model import Correction, Edition, Page, Target
from stepcheck.publish.passages import Section
from stepcheck.publish.site.formulas import Formulas, maths, preview
from stepcheck.publish.site.markup import Html, join, tag
from stepcheck.publish.site.text import Links, Text


class Article:
    def __init__(self, edition: Edition, links: Links, page: Page) -> None:
        self.edition, self.words, self.links, self.page = edition, edition.words, links, page
        self.formulas = Formulas(self.words, [page, *self.printed(page.uses)])

    def printed(self, names: tuple[str, ...]) -> list[Page]:
        return [self.links.pages[name] for name in names if name in self.links.pages]

    def html(self) -> Html:
        content, serials = self.page.content, count(1)
        failures = (tag("pre.failure", f"{f.span.line}: {f.detail}") for f in content.failures)
        body = self.body(Text(content.body, self.formulas, self.links, serials, scope=""))
        language = self.edition.languages[0] if self.page.untranslated else ""
        parts = [self.header(), *failures, tag("div.text", *body, lang=language)]
        parts += (self.erratum(one, self.words["erratum"], serials) for one in content.corrections)
        return join([*parts, self.small_print()], "\n")

    def errata(self) -> Html:
        """The page's share of the appendix."""
        page, serials, parts = self.page, count(1), []
        for correction in page.content.corrections:
            title = self.links.to(Target(page.name, correction.anchor), page.label)
            parts.append(self.erratum(correction, title, serials, scope=f"{page.name}-"))
        return join(parts)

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

    def body(self, text: Text) -> Iterator[Html]:
        """A solution is folded away, with all that follows it up to the next problem."""
        groups: list[list[Section]] = []
        for section in text.sections():
            if groups and groups[-1][0].role == "solution" and section.role != "problem":
                groups[-1].append(section)
            else:
                groups.append([section])
        for group in groups:
            parts = []
            for section in group:
                heading = tag("h2", text.html(section.heading)) if section.heading else Html()
                parts += [heading, text.html(section.blocks)]
            parts.append(text.footnotes())
            role = group[0].role
            yield self.folded(*parts) if role == "solution" else tag(f"section.{role}", *parts)

    def folded(self, heading: Html, *content: Html) -> Html:
        switch = (tag(f"span.{word}", self.words[word]) for word in ("show", "hide"))
        summary = tag("summary", heading, *switch)
        return tag("details.solution", summary, *content, open="open" * self.edition.draft)

    def erratum(
        self, correction: Correction, title: str, serials: Iterator[int], scope: str = ""
    ) -> Html:
        words, forms = self.words, []
        if correction.wrong:
            forms += [tag("dt", words["wrong"]), tag("dd", preview(correction.wrong))]
        if right := correction.right:
            # A whole derivation would bury the one line that matters.
            form = [preview(e) for e in [right.equation] if e and len(e.lines) == 1]
            forms += [tag("dt", words["right"]), tag("dd", *form, self.links.citation(right))]
        why = Text(correction.why, self.formulas, self.links, serials, scope)
        return tag(
            "aside.erratum",
            tag("h2", title),
            tag("dl", *forms) if forms else "",
            why.html(why.root.children),
            why.footnotes(),
            tag("p.source", join(correction.sources(words), " ")),
            id=correction.anchor,
        )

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
        return join((self.links.to(Target(p.name), p.number or p.title) for p in pages), ", ")
