"""Joins a book to what the checker found."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from stepcheck.manuscript.model import Book, Erratum, Exercise
from stepcheck.publish.borrowed_labels import borrowed_labels
from stepcheck.publish.equations import safe
from stepcheck.publish.errata import anchor_of, flags, run_together, statement
from stepcheck.publish.figures import PictureSource
from stepcheck.publish.model import (
    Chapter,
    Content,
    Correction,
    Edition,
    Page,
    Passage,
    Place,
    Target,
)
from stepcheck.publish.references import Directory, References
from stepcheck.publish.source_page import BuildCache, SourcePage
from stepcheck.publish.wording import closed
from stepcheck.publish.words import read_words
from stepcheck.results import Outcome, Report
from stepcheck.source import Diagnostic
from stepcheck.store import digest

# The names of pages that the formats add.
RESERVED = ("index", "errata", "equations", "search")


def make_edition(
    book: Book,
    reports: Mapping[Path, Report],
    check: Callable[[list[Path]], Iterable[Report]],
    pictures: PictureSource,
    build_cache: BuildCache,
    draft: bool = False,
) -> Edition:
    """Prints the pages that have a report. The others can still be referred to."""
    taken = set(RESERVED)
    names = {page.path: safe(page.name, taken) for page in book.pages}
    corrected: dict[str, Target] = {}
    for one in reversed(book.pages):
        corrected |= flags(names[one.path], one.errata)
    borrowed = borrowed_labels(book, build_cache.why)
    lent = defaultdict(set)
    for labels in borrowed.values():
        for label, lender in labels.items():
            lent[lender].add(label)
    # Only a report tells which row a label belongs to.
    lenders = {lender for path in reports for lender in borrowed.get(path, {}).values()}
    known = {report.path: report for report in check(sorted(lenders - {*reports}))} | {**reports}
    make_source = partial(
        SourcePage,
        language=book.language,
        build_cache=build_cache,
        corrected_tags=corrected,
        shared=digest(corrected),
    )
    sources = [
        make_source(page, report, names[page.path], lent=lent[page.path])
        for page in book.pages
        for report in [known.get(page.path) or Report(page.path, ())]
    ]
    builder = _PageBuilder(book, sources, Directory(book, sources, pictures, borrowed))
    pages = {s.exercise.path: builder.page(s) for s in sources if s.exercise.path in reports}
    users = defaultdict(list)
    for page in pages.values():
        for name in page.uses:
            users[name].append(page.name)

    def printed(exercises: Iterable[Exercise]) -> tuple[Page, ...]:
        found = (pages[exercise.path] for exercise in exercises if exercise.path in pages)
        return tuple(replace(page, used_by=tuple(users[page.name])) for page in found)

    settings, homes = book.settings, builder.directory.homes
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
        excerpt=len(pages) < len(sources),
    )


class _PageBuilder:
    def __init__(self, book: Book, sources: list[SourcePage], directory: Directory) -> None:
        self.book, self.sources, self.directory = book, sources, directory
        self.places = {source.name: place for place, source in enumerate(sources)}

    def page(self, source: SourcePage) -> Page:
        exercise, homes = source.exercise, self.directory.homes
        references = [self.directory.references(source, text) for text in source.texts]
        problems = (*(p for found in references for p in found.problems), *source.problems)
        used = self.used(source, references[0])
        tags = tuple(tag for tag in source.summary["tags"] if homes[tag] is source)
        inputs: list[object] = [source.digest, problems, tags, [other.digest for other in used]]
        for found in references:
            inputs += [home and home.digest for home in found.citations.values()]
            inputs += [found.links, found.pictures]
        return Page(
            name=source.name,
            number=exercise.number,
            title=exercise.title or ("" if exercise.number else exercise.name),
            stars=exercise.stars,
            path=exercise.path,
            source=exercise.translation or exercise.path,
            make_content=partial(
                _content, source, references, tags, problems, read_words(self.book.language)
            ),
            digest=digest(*inputs),
            pictures=tuple(p for found in references for p in found.pictures.values()),
            problems=problems,
            untranslated=self.book.lacks_translation(exercise),
            errata=tuple(_place(source, erratum) for erratum in exercise.errata),
            uses=tuple(other.name for other in used),
        )

    def used(self, source: SourcePage, references: References) -> list[SourcePage]:
        names = {self.directory.name_of(path) for path in source.report.uses}
        names |= {home.name for home in references.citations.values() if home}
        linked = {target.page for target in references.links.values()}
        here, first = self.places[source.name], len(self.book.front)
        places = {self.places[name] for name in names if name}
        # A link to a later page only points ahead.
        places |= {self.places[name] for name in linked if name and self.places[name] < here}
        # Everything rests on the front matter, so that is not worth saying.
        return [self.sources[n] for n in sorted(places - {here}) if min(n, here) >= first]


def _content(
    source: SourcePage,
    references: list[References],
    tags: tuple[str, ...],
    problems: tuple[Diagnostic, ...],
    words: Mapping[str, str],
) -> Content:
    maths = source.maths
    body, *whys = (
        Passage(
            text.tokens, equations, _citations(source, found, words), found.links, found.pictures
        )
        for text, equations, found in zip(source.texts, maths.equations, references, strict=True)
    )
    placed = {step for one in body.equations for line in one.lines for step in line.steps}
    unplaced = (failure for failure in source.report.failures if failure not in placed)
    return Content(
        body=body,
        conditions=maths.conditions,
        corrections=tuple(_corrections(source, whys, words)),
        failures=(*unplaced, *map(Outcome.of, problems)),
        indexed={tag: maths.targets[tag] for tag in tags},
        read=maths.read,
    )


def _citations(
    source: SourcePage, references: References, words: Mapping[str, str]
) -> dict[str, Target]:
    def target(label: str, home: SourcePage) -> Target:
        """Our own numbers start again on each page, so those of another page name it."""
        found, exercise = home.maths.targets[label], home.exercise
        if home is source or found.number in home.maths.tags:
            return found
        page = exercise.title or exercise.name
        if exercise.number:
            page = words["exercise"].format(number=exercise.number)
        return replace(found, number=words["number_in"].format(number=found.number, page=page))

    return {
        label: target(label, home) if home else Target("", number="?")
        for label, home in references.citations.items()
    }


def _place(source: SourcePage, erratum: Erratum) -> Place:
    if erratum.at:
        return Place(*erratum.at)
    if erratum.tag in source.summary["tags"]:
        return Place("equation", erratum.tag)
    return Place("exercise" if source.exercise.number else "", source.exercise.number)


def _corrections(
    source: SourcePage, whys: list[Passage], words: Mapping[str, str]
) -> Iterator[Correction]:
    for erratum, why, wrong in zip(source.exercise.errata, whys, source.maths.wrong, strict=True):
        judged = (outcome for outcome in source.report.outcomes if outcome.erratum == erratum.id)
        kind, number = _place(source, erratum)
        target = source.maths.targets.get(erratum.tag)
        misprint = closed(run_together(wrong.lines), "") if wrong else ()
        yield Correction(
            erratum=erratum,
            anchor=anchor_of(erratum),
            heading=words[f"at_{kind}"].format(number=number)
            if kind
            else source.exercise.title or source.name,
            why=why,
            wrong=misprint,
            right=statement(target, misprint) if target else (),
            target=target,
            refuted=erratum.kind == "formula" and any(one.verdict.verified for one in judged),
        )
