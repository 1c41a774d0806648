"""Publish a book as a PDF, a site or LaTeX."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from stepcheck.commands import add_book, root_of
from stepcheck.results import Report, exit_status
from stepcheck.source import Diagnostic, Span
from stepcheck.terminal import describe, distinct, progress

if TYPE_CHECKING:
    from collections.abc import Mapping

    from stepcheck.manuscript.model import Book
    from stepcheck.publish.model import Edition


@dataclass(frozen=True)
class Target:
    format: str
    output: Path
    draft: bool = False
    edition: str | None = None
    paper: str | None = None
    only: str | None = None

    def path(self, language: str) -> Path:
        """An excerpt has a name of its own, so that it never replaces the whole book."""
        from stepcheck.publish.equations import safe

        part = f"-{safe(self.only, set())}" if self.only else ""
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
    parser.add_argument("--only", metavar="NUMBER", help="one chapter or exercise: 4 or 4.9")


def run(arguments: Namespace) -> int:
    from stepcheck.manuscript import read_book
    from stepcheck.workspace import verify_files

    book = read_book(root_of(arguments.book))
    paths = _selection(book, arguments.only)
    found = verify_files(paths, prove=True, cache=arguments.output / ".stepcheck-cache")
    reports = {report.path: report for report in progress(found, len(paths))}
    failures = distinct(failure for report in reports.values() for failure in report.failures)
    for failure in failures:
        print(describe(failure), end="\n\n", file=sys.stderr)
    if failures and not arguments.draft:
        print("Nothing was built. With --draft, failures are marked instead.", file=sys.stderr)
        return exit_status(failures)
    options = arguments.output, arguments.draft, arguments.edition, arguments.paper
    return publish(book, reports, Target(arguments.format, *options, arguments.only))


def _selection(book: Book, only: str | None) -> list[Path]:
    chapters = (one for one in book.chapters if only in (one.number, one.path.name))
    chosen = [page.path for chapter in chapters for page in chapter.exercises]
    chosen = chosen or [page.path for page in book.pages if only in (None, page.name)]
    if not chosen:
        missing = "Markdown files" if only is None else f"chapter or exercise `{only}`"
        raise Diagnostic(Span(book.root / "book.toml"), f"this book has no {missing}")
    return chosen


def publish(book: Book, reports: Mapping[Path, Report], target: Target) -> int:
    from stepcheck import manuscript, workspace
    from stepcheck.publish.edition import make_edition
    from stepcheck.publish.figures import PictureSource
    from stepcheck.publish.source_page import BuildCache

    pages = {page.path: page for page in book.pages}
    cache = target.output / ".stepcheck-figures"
    verifier = workspace.Verifier()
    pictures = PictureSource(cache, lambda path: verifier.probe(pages[path]), verifier.fingerprint)
    languages = [target.edition or book.language]
    if target.format == "html":  # every page links to its twins
        languages += [book.language, *book.settings.editions]
    books = [manuscript.edition(book, language) for language in dict.fromkeys(languages)]
    # Pages run on from one another in print, so only the site can keep them.
    build_cache = BuildCache(
        target.output / ".stepcheck-pages" if target.format == "html" else None
    )
    try:
        editions = [
            make_edition(one, reports, pictures, build_cache, target.draft) for one in books
        ]
        return _write(editions, target, target.paper or book.settings.paper, build_cache.folder)
    except OSError as error:
        raise Diagnostic(Span(target.output), f"cannot build here: {error}") from error


def _write(editions: list[Edition], target: Target, paper: str, kept_in: Path | None) -> int:
    from stepcheck.publish.outputs import replacing

    problems = [problem for one in editions for page in one.pages for problem in page.problems]
    if target.format == "pdf":
        from stepcheck.publish.pdf import typeset

        pdf, misfits = typeset(editions[0], paper)
        problems += misfits
    for problem in dict.fromkeys(map(str, sorted(problems, key=lambda problem: problem.span))):
        print(problem, file=sys.stderr)
    if problems and not target.draft:
        return 2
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
        print(f"Wrote {path}")
    return 0
