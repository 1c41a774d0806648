"""Publish a book as a PDF, a site or LaTeX."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from stepcheck.source import Diagnostic, Span

if TYPE_CHECKING:
    from collections.abc import Sequence

    from stepcheck.manuscript.model import Book
    from stepcheck.publish.model import Edition


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("format", choices=("pdf", "html", "tex"))
    parser.add_argument(
        "book", nargs="?", type=Path, default=Path(), help="its folder (default: the current one)"
    )
    parser.add_argument(
        "--output", type=Path, default=Path("build"), metavar="DIR", help="default: build"
    )
    parser.add_argument("--edition", metavar="LANGUAGE", help="default: the book's own language")
    parser.add_argument("--draft", action="store_true", help="mark failures instead of stopping")
    parser.add_argument("--paper", choices=("a4", "letter"), help="default: as in book.toml")
    parser.add_argument("--only", metavar="NUMBER", help="one chapter or exercise: 4 or 4.9")


def run(arguments: Namespace) -> int:
    from stepcheck import manuscript, verify
    from stepcheck.publish.edition import make_edition
    from stepcheck.publish.figures import Studio
    from stepcheck.results import Verdict
    from stepcheck.terminal import describe

    root = manuscript.find_root(arguments.book)
    if root is None:
        remedy = 'Name a folder with a book.toml, which needs only `title = "..."`.'
        raise Diagnostic(Span(arguments.book), "there is no book here", remedy)
    original = manuscript.read_book(root)
    book = manuscript.edition(original, arguments.edition or original.language)
    paths = _selection(book, arguments.only)
    reports = {report.path: report for report in verify.verify_files(paths, prove=True)}
    failures = [failure for report in reports.values() for failure in report.failures]
    for failure in failures:
        print(describe(failure), end="\n\n", file=sys.stderr)
    if failures and not arguments.draft:
        print("Nothing was built. With --draft, failures are marked instead.", file=sys.stderr)
        return 2 if any(failure.verdict == Verdict.ERROR for failure in failures) else 1

    pages = {page.path: page for page in original.pages}
    cache = arguments.output / ".stepcheck-figures"
    studio = Studio(cache, lambda path: verify.probe(pages[path]), verify.fingerprint)
    try:
        edition = make_edition(book, reports, studio, arguments.draft)
        return _publish(edition, arguments, arguments.paper or book.settings.paper)
    except OSError as error:
        raise Diagnostic(Span(arguments.output), f"cannot build here: {error}") from error


def _selection(book: Book, only: str | None) -> list[Path]:
    chapters = (one for one in book.chapters if only in (one.number, one.path.name))
    chosen = [page.path for chapter in chapters for page in chapter.exercises]
    chosen = chosen or [page.path for page in book.pages if only in (None, page.name)]
    if not chosen:
        missing = "Markdown files" if only is None else f"chapter or exercise `{only}`"
        raise Diagnostic(Span(book.root / "book.toml"), f"this book has no {missing}")
    return chosen


def _publish(edition: Edition, arguments: Namespace, paper: str) -> int:
    from stepcheck.publish.latex import write_latex
    from stepcheck.publish.outputs import replacing
    from stepcheck.publish.pdf import typeset

    target = arguments.output / f"manual-{edition.language}.{arguments.format}"
    pdf, misfits = typeset(edition, paper) if arguments.format == "pdf" else (b"", [])
    if _stopped_by([*edition.problems, *misfits], edition.draft):
        return 2
    if arguments.format == "pdf":
        with replacing(target) as file:
            file.write_bytes(pdf)
    elif arguments.format == "tex":
        write_latex(edition, target, paper)
    else:
        from stepcheck.publish.site import write_site

        target = arguments.output / "html" / edition.language / "index.html"
        with replacing(target.parent) as folder:
            write_site(edition, folder)
    print(f"Wrote {target}")
    return 0


def _stopped_by(problems: Sequence[Diagnostic], draft: bool) -> bool:
    for problem in sorted(problems, key=lambda problem: problem.span):
        print(problem, file=sys.stderr)
    return bool(problems) and not draft
