"""Joins a book to what the checker found, and settles where every reference leads."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from stepcheck.manuscript import local_file, parse_exercise, walk
from stepcheck.manuscript.model import Book, Erratum, Exercise
from stepcheck.publish.equations import Compositor, safe
from stepcheck.publish.figures import MISSING, Studio
from stepcheck.publish.model import (
    Chapter,
    Correction,
    Edition,
    Equation,
    Page,
    Passage,
    Picture,
    Target,
)
from stepcheck.publish.words import read_words
from stepcheck.results import Outcome, Report, Verdict
from stepcheck.source import Diagnostic, Span
from stepcheck.tex import collect_macros

# The names of pages that the formats add.
RESERVED = ("index", "errata", "equations", "search")


def make_edition(
    book: Book, reports: Mapping[Path, Report], studio: Studio, draft: bool = False
) -> Edition:
    """Prints the pages that have a report. The others can still be referred to."""
    binder = _Binder(book, reports, studio)
    pages = {sheet.path: binder.page(sheet) for sheet in binder.sheets if sheet.path in reports}
    users = defaultdict(list)
    for page in pages.values():
        for name in page.uses:
            users[name].append(page.name)

    def printed(exercises: Iterable[Exercise]) -> tuple[Page, ...]:
        found = (pages[exercise.path] for exercise in exercises if exercise.path in pages)
        return tuple(replace(page, used_by=tuple(users[page.name])) for page in found)

    settings, names = book.settings, {page.name for page in pages.values()}
    chapters = (Chapter(one.number, one.title, printed(one.exercises)) for one in book.chapters)
    index = (binder.tags[tag] for tag in sorted(binder.tags, key=_natural))
    return Edition(
        root=book.root,
        title=settings.title,
        subtitle=settings.subtitle,
        author=settings.author,
        repository=settings.repository,
        edit_path=settings.edit_path,
        language=book.language,
        languages=(settings.language, *settings.editions),
        words=binder.words,
        front=printed(book.front),
        chapters=tuple(chapter for chapter in chapters if chapter.pages),
        index=tuple(target for target in index if target.page in names),
        draft=draft,
        excerpt=len(pages) < len(book.pages),
        problems=tuple(problem for sheet in binder.sheets for problem in sheet.problems),
    )


class _Sheet:
    """A page whose formulas are set and numbered, but whose references are still open."""

    def __init__(self, exercise: Exercise, report: Report, compositor: Compositor) -> None:
        self.exercise, self.report, self.compositor = exercise, report, compositor
        self.path, self.name = exercise.path, compositor.page
        steps = defaultdict(list)
        for outcome in report.outcomes:
            if not outcome.erratum:
                steps[outcome.formula].append(outcome)
        shown = {token.meta.get("formula") for token in walk(exercise.tokens)}
        self.equations = tuple(
            compositor.numbered(formula, steps[position])
            if position in shown
            else Equation(formula.source, formula.display, ())
            for position, formula in enumerate(exercise.formulas)
        )
        self.problems: list[Diagnostic] = []

    def standing(self, tag: str) -> int:
        """How good a place this is to send someone who cites the tag. Lower is better."""
        steps = [step for step in self.report.outcomes if not step.erratum]
        if any(step.proves == tag for step in steps):
            return 0
        verdicts = {step.verdict for step in steps if tag in step.labels}
        if any(verdict.verified for verdict in verdicts):
            return 1
        return 2 if Verdict.DEFINITION in verdicts else 3


class _Binder:
    def __init__(self, book: Book, reports: Mapping[Path, Report], studio: Studio) -> None:
        self.book, self.studio = book, studio
        self.words = read_words(book.language)
        self.whys = {
            # The padding makes an error point at the erratum's block.
            erratum: parse_exercise("\n" * (erratum.span.line - 1) + erratum.why, erratum.span.path)
            for page in book.pages
            for erratum in page.errata
        }
        taken = set(RESERVED)
        self.sheets = [
            self.sheet(page, safe(page.name, taken), reports.get(page.path)) for page in book.pages
        ]
        self.names = {sheet.path.resolve(): sheet.name for sheet in self.sheets}
        printers = defaultdict(list)
        for sheet in self.sheets:
            for tag in sheet.compositor.tags:
                printers[tag].append(sheet)
        self.tags = {
            tag: min(sheets, key=lambda sheet: sheet.standing(tag)).compositor.targets[tag][0]
            for tag, sheets in printers.items()
        }

    def sheet(self, page: Exercise, name: str, report: Report | None) -> _Sheet:
        passages = (page, *(self.whys[erratum] for erratum in page.errata))
        tokens = (token for passage in passages for token in walk(passage.tokens))
        cited = {token.content for token in tokens if token.type == "eqref"}
        cited |= {erratum.tag for erratum in page.errata if erratum.tag}
        macros = collect_macros(formula.source for formula in page.formulas)
        compositor = Compositor(name, macros, self.words, cited)
        return _Sheet(page, report or Report(page.path, ()), compositor)

    def page(self, sheet: _Sheet) -> Page:
        exercise, report = sheet.exercise, sheet.report
        body = self.passage(sheet, exercise, sheet.equations)
        corrections = tuple(self.correction(sheet, erratum) for erratum in exercise.errata)
        start = Span(sheet.path)
        conditions = tuple(sheet.compositor.maths(latex, start) for latex in report.conditions)
        known = {failure.span for failure in report.failures}
        found = (*exercise.problems, *sheet.compositor.problems)
        sheet.problems += (problem for problem in found if problem.span not in known)
        placed = {step for one in sheet.equations for line in one.lines for step in line.steps}
        uses = {self.names.get(path.resolve()) for path in report.uses}
        uses |= {target.page for target in body.citations.values()}
        # A link to a later page only points ahead.
        earlier = {other.name for other in self.sheets[: self.sheets.index(sheet)]}
        uses |= {target.page for target in body.links.values()} & earlier
        return Page(
            name=sheet.name,
            number=exercise.number,
            title=exercise.title or ("" if exercise.number else exercise.name),
            stars=exercise.stars,
            path=sheet.path,
            body=body,
            conditions=conditions,
            corrections=corrections,
            failures=(
                *(failure for failure in report.failures if failure not in placed),
                *map(Outcome.of, sheet.problems),
            ),
            untranslated=self.book.lacks_translation(exercise),
            uses=self.dependencies(sheet, uses),
        )

    def dependencies(self, sheet: _Sheet, names: set[str | None]) -> tuple[str, ...]:
        """Everything rests on the front matter, so that is not worth saying."""
        pages = self.sheets[len(self.book.front) :]
        if sheet not in pages:
            return ()
        return tuple(other.name for other in pages if other.name in names and other is not sheet)

    def correction(self, sheet: _Sheet, erratum: Erratum) -> Correction:
        compositor, why = sheet.compositor, self.whys[erratum]
        equations = tuple(compositor.bare(one.source, one.display) for one in why.formulas)
        sheet.problems += why.problems
        judged = (outcome for outcome in sheet.report.outcomes if outcome.erratum == erratum.id)
        return Correction(
            erratum=erratum,
            anchor=safe(f"erratum-{erratum.id}", set()),
            why=self.passage(sheet, why, equations),
            wrong=compositor.bare(erratum.wrong) if erratum.wrong else None,
            right=compositor.targets.get(erratum.tag, [None])[0],
            refuted=erratum.kind == "formula" and any(one.verdict.verified for one in judged),
        )

    def passage(self, sheet: _Sheet, text: Exercise, equations: tuple[Equation, ...]) -> Passage:
        citations: dict[str, Target] = {}
        links: dict[str, Target] = {}
        pictures: dict[str, Picture] = {}
        # What a dead reference leaves in place is for a draft to print.
        for token in walk(text.tokens):
            address = str(token.attrs.get("href", token.attrs.get("src", "")))
            try:
                if token.type == "eqref":
                    citations.setdefault(token.content, Target("", number="?"))
                    citations[token.content] = self.cite(sheet, token.content, token.meta["span"])
                elif token.type == "link_open" and not re.match(r"(https?|mailto):", address, re.I):
                    links.setdefault(address, Target(""))
                    links[address] = self.link(sheet, address, token.meta["span"])
                elif token.type == "image":
                    pictures.setdefault(address, MISSING)
                    span = token.meta["span"]
                    pictures[address] = self.studio.picture(
                        self.book, sheet.exercise, address, span
                    )
            except Diagnostic as problem:
                sheet.problems.append(problem)
        path = text.translation or text.path
        return Passage(path, text.tokens, equations, citations, links, pictures)

    def cite(self, sheet: _Sheet, label: str, span: Span) -> Target:
        if local := sheet.compositor.targets.get(label):
            return local[0]
        if label in self.tags:
            return self.tags[label]
        raise Diagnostic(
            span,
            f"`\\eqref{{{label}}}` leads nowhere",
            "Cite a label of this file, or a tag that is printed somewhere in the book.",
        )

    def link(self, sheet: _Sheet, address: str, span: Span) -> Target:
        file = local_file(self.book.root, sheet.path, address, span)
        if name := self.names.get(file.resolve()):
            return Target(name)
        raise Diagnostic(
            span,
            f"`{unquote(address)}` is not a page of this book",
            "Link to a page's Markdown file, or give a full web address.",
        )


def _natural(tag: str) -> list[tuple[str, int, str]]:
    parts = re.findall(r"([^0-9]*)([0-9]*)", tag)
    return [(letters, len(digits), digits) for letters, digits in parts]
