"""Publish a book as a PDF, a site or LaTeX."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from stepcheck.commands import add_book, add_no_cache, root_of
from stepcheck.results import Report, exit_status
from stepcheck.source import Diagnostic, Span
from stepcheck.terminal import describe, distinct

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from stepcheck.manuscript.model import Book
    from stepcheck.publish.model import Edition
    from stepcheck.workspace import Workspace

# A longer list of chapters and exercises is cut short in the name of an excerpt.
MAX_PARTS_NAMED = 4


@dataclass(frozen=True)
class Target:
    format: str
    output: Path
    draft: bool = False
    edition: str | None = None
    paper: str | None = None
    only: tuple[str, ...] = ()

    def path(self, language: str) -> Path:
        """An excerpt has a name of its own, so that it never replaces the whole book."""
        from stepcheck.publish.equations import safe

        named, rest = self.only[:MAX_PARTS_NAMED], self.only[MAX_PARTS_NAMED:]
        part = "".join(f"-{safe(name, set())}" for name in named) + ("-etc" if rest else "")
        if self.format == "html":
            return self.output / f"html{part}" / language / "index.html"
        return self.output / f"manual-{language}{part}.{self.format}"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("format", choices=("pdf", "html", "tex"))
    add_book(parser)
    parser.add_argument(
        "--output", type=Path, default=Path("build"), metavar="DIR", help="default: build"
    )
    parser.add_argument("--edition", metavar="LANGUAGE", help="default: the book's own language")
    parser.add_argument("--draft", action="store_true", help="mark failures instead of stopping")
    parser.add_argument("--paper", choices=("a4", "letter"), help="default: as in book.toml")
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="NUMBER",
        help="a chapter or exercise: 4 or 4.9; may be repeated",
    )
    add_no_cache(parser)


def run(arguments: Namespace) -> int:
    from stepcheck.atomic import sweep
    from stepcheck.workspace import Workspace

    workspace = Workspace(prove=True, cached=arguments.cached)
    book = workspace.texts(root_of(arguments.book)).book()
    only = tuple(dict.fromkeys(arguments.only))
    paths = _selection(book, only)
    for folder in (arguments.output, *arguments.output.glob("*/")):
        sweep(folder)
    reports = {report.path: report for report in workspace.reports(paths)}
    failures = distinct(failure for report in reports.values() for failure in report.failures)
    for failure in failures:
        print(describe(failure), end="\n\n", file=sys.stderr)
    if failures and not arguments.draft:
        print("Nothing was built. With --draft, failures are marked instead.", file=sys.stderr)
        return exit_status(failures)
    options = arguments.output, arguments.draft, arguments.edition, arguments.paper
    target = Target(arguments.format, *options, only)
    problems, written = publish(book, reports, target, workspace)
    for problem in dict.fromkeys(map(str, problems)):
        print(problem, file=sys.stderr)
    for path in written:
        print(f"Wrote {path}")
    return 0 if written else 2


def _selection(book: Book, only: Sequence[str]) -> list[Path]:
    chosen = {path for part in only for path in _pages_of(book, part)} or _pages_of(book, None)
    return [page.path for page in book.pages if page.path in chosen]


def _pages_of(book: Book, only: str | None) -> list[Path]:
    chapters = (one for one in book.chapters if only in (one.number, one.path.name))
    chosen = [page.path for chapter in chapters for page in chapter.exercises]
    chosen = chosen or [page.path for page in book.pages if only in (None, page.name)]
    if not chosen:
        missing = "Markdown files" if only is None else f"chapter or exercise `{only}`"
        raise Diagnostic(Span(book.root / "book.toml"), f"this book has no {missing}")
    return chosen


def publish(
    book: Book, reports: Mapping[Path, Report], target: Target, workspace: Workspace
) -> tuple[list[Diagnostic], list[Path]]:
    """What was found wrong, and what was written. Only a draft is written despite problems."""
    from stepcheck.publish.edition import make_edition
    from stepcheck.publish.figures import PictureSource
    from stepcheck.publish.source_page import BuildCache

    pages = {page.path: page for page in book.pages}
    cache = target.output / ".stepcheck-figures"
    pictures = PictureSource(
        cache, lambda path: workspace.probe(pages[path]), workspace.fingerprint
    )
    languages = [target.edition or book.language]
    if target.format == "html":  # every page links to its twins
        languages += [book.language, *book.settings.editions]
    problems: list[Diagnostic] = []
    noted = problems if target.draft else None
    texts = workspace.texts(book.root)
    books = [texts.edition(book, language, noted) for language in dict.fromkeys(languages)]
    # Pages run on from one another in print, so only the site can keep them.
    build_cache = BuildCache(
        target.output / ".stepcheck-pages" if target.format == "html" else None
    )
    try:
        editions = [
            make_edition(one, reports, workspace.reports, pictures, build_cache, target.draft)
            for one in books
        ]
        paper = target.paper or book.settings.paper
        misfits, written = _write(editions, target, paper, build_cache.folder)
        return sorted(problems + misfits, key=lambda problem: problem.span), written
    except OSError as error:
        raise Diagnostic(Span(target.output), f"cannot build here: {error}") from error


def _write(
    editions: list[Edition], target: Target, paper: str, kept_in: Path | None
) -> tuple[list[Diagnostic], list[Path]]:
    from stepcheck.publish.outputs import replacing

    problems = [problem for one in editions for page in one.pages for problem in page.problems]
    if target.format == "pdf":
        from stepcheck.publish.pdf import typeset

        pdf, misfits = typeset(editions[0], paper)
        problems += misfits
    if problems and not target.draft:
        return problems, []
    for edition in editions:
        path = target.path(edition.language)
        if target.format == "pdf":
            with replacing(path) as file:
                file.write_bytes(pdf)
        elif target.format == "tex":
            from stepcheck.publish.latex import write_latex

            write_latex(edition, path, paper)
        else:
            from stepcheck.publish.site import write_site

            with replacing(path.parent) as folder:
                write_site(
                    edition, folder, kept_in, replace(target, format="pdf").path(edition.language)
                )
    return problems, [target.path(edition.language) for edition in editions]
