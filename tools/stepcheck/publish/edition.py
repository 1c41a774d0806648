"""Joins a book to what the checker found."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from stepcheck.manuscript.model import Book, Exercise
from stepcheck.publish.equations import safe
from stepcheck.publish.figures import Studio
from stepcheck.publish.model import Chapter, Content, Correction, Edition, Page, Passage, Target
from stepcheck.publish.references import Directory, References
from stepcheck.publish.sheet import Press, Sheet
from stepcheck.publish.words import read_words
from stepcheck.results import Outcome, Report
from stepcheck.source import Diagnostic
from stepcheck.store import digest

# The names of pages that the formats add.
RESERVED = ("index", "errata", "equations", "search")


def make_edition(
    book: Book, reports: Mapping[Path, Report], studio: Studio, press: Press, draft: bool = False
) -> Edition:
    """Prints the pages that have a report. The others can still be referred to."""
    taken = set(RESERVED)
    sheets = [
        Sheet(page, report, safe(page.name, taken), book.language, press)
        for page in book.pages
        for report in [reports.get(page.path) or Report(page.path, ())]
    ]
    binder = _Binder(book, sheets, Directory(book, sheets, studio))
    pages = {s.exercise.path: binder.page(s) for s in sheets if s.exercise.path in reports}
    users = defaultdict(list)
    for page in pages.values():
        for name in page.uses:
            users[name].append(page.name)

    def printed(exercises: Iterable[Exercise]) -> tuple[Page, ...]:
        found = (pages[exercise.path] for exercise in exercises if exercise.path in pages)
        return tuple(replace(page, used_by=tuple(users[page.name])) for page in found)

    settings, homes = book.settings, binder.directory.homes
    chapters = (Chapter(one.number, one.title, printed(one.exercises)) for one in book.chapters)
    return Edition(
        root=book.root,
        title=settings.title,
        subtitle=settings.subtitle,
        author=settings.author,
        repository=settings.repository,
        edit_path=settings.edit_path,
        language=book.language,
        languages=(settings.language, *settings.editions),
        words=read_words(book.language),
        front=printed(book.front),
        chapters=tuple(chapter for chapter in chapters if chapter.pages),
        index={tag: home.name for tag, home in homes.items() if home.exercise.path in pages},
        draft=draft,
        excerpt=len(pages) < len(sheets),
    )


class _Binder:
    def __init__(self, book: Book, sheets: list[Sheet], directory: Directory) -> None:
        self.book, self.sheets, self.directory = book, sheets, directory
        self.places = {sheet.name: place for place, sheet in enumerate(sheets)}

    def page(self, sheet: Sheet) -> Page:
        exercise, homes = sheet.exercise, self.directory.homes
        references = [self.directory.references(sheet, text) for text in sheet.texts]
        problems = (*(p for found in references for p in found.problems), *sheet.problems)
        used = self.used(sheet, references[0])
        tags = tuple(tag for tag in sheet.summary["tags"] if homes[tag] is sheet)
        inputs: list[object] = [sheet.digest, problems, tags, [other.digest for other in used]]
        for found in references:
            inputs += [home and home.digest for home in found.citations.values()]
            inputs += [found.links, found.pictures]
        return Page(
            name=sheet.name,
            number=exercise.number,
            title=exercise.title or ("" if exercise.number else exercise.name),
            stars=exercise.stars,
            path=exercise.path,
            source=exercise.translation or exercise.path,
            make_content=partial(_content, sheet, references, tags, problems),
            digest=digest(*inputs),
            pictures=tuple(p for found in references for p in found.pictures.values()),
            problems=problems,
            untranslated=self.book.lacks_translation(exercise),
            uses=tuple(other.name for other in used),
        )

    def used(self, sheet: Sheet, references: References) -> list[Sheet]:
        names = {self.directory.name_of(path) for path in sheet.report.uses}
        names |= {home.name for home in references.citations.values() if home}
        linked = {target.page for target in references.links.values()}
        here, first = self.places[sheet.name], len(self.book.front)
        places = {self.places[name] for name in names if name}
        # A link to a later page only points ahead.
        places |= {self.places[name] for name in linked if name and self.places[name] < here}
        # Everything rests on the front matter, so that is not worth saying.
        return [self.sheets[n] for n in sorted(places - {here}) if min(n, here) >= first]


def _content(
    sheet: Sheet,
    references: list[References],
    tags: tuple[str, ...],
    problems: tuple[Diagnostic, ...],
) -> Content:
    setting = sheet.setting
    body, *whys = (
        Passage(text.tokens, equations, _citations(found), found.links, found.pictures)
        for text, equations, found in zip(sheet.texts, setting.equations, references, strict=True)
    )
    placed = {step for one in body.equations for line in one.lines for step in line.steps}
    unplaced = (failure for failure in sheet.report.failures if failure not in placed)
    return Content(
        body=body,
        conditions=setting.conditions,
        corrections=tuple(_corrections(sheet, whys)),
        failures=(*unplaced, *map(Outcome.of, problems)),
        indexed={tag: setting.targets[tag] for tag in tags},
    )


def _citations(references: References) -> dict[str, Target]:
    return {
        label: home.setting.targets[label] if home else Target("", number="?")
        for label, home in references.citations.items()
    }


def _corrections(sheet: Sheet, whys: list[Passage]) -> Iterator[Correction]:
    for erratum, why, wrong in zip(sheet.exercise.errata, whys, sheet.setting.wrong, strict=True):
        judged = (outcome for outcome in sheet.report.outcomes if outcome.erratum == erratum.id)
        yield Correction(
            erratum=erratum,
            anchor=safe(f"erratum-{erratum.id}", set()),
            why=why,
            wrong=wrong,
            right=sheet.setting.targets.get(erratum.tag),
            refuted=erratum.kind == "formula" and any(one.verdict.verified for one in judged),
        )
