"""Check every step in files or folders: Markdown, notebooks or LaTeX."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from stepcheck.commands import add_no_cache
from stepcheck.results import Outcome, exit_status
from stepcheck.source import CellLine, Diagnostic, Span
from stepcheck.terminal import annotation, describe, distinct, tally


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    style = parser.add_mutually_exclusive_group()
    style.add_argument("--json", action="store_true", help="print every verdict as JSON")
    style.add_argument("--github", action="store_true", help="print failures as annotations")
    parser.add_argument("--prove", action="store_true", help="also try SymPy proofs")
    parser.add_argument("--seed", type=int, default=0, help="draw other random points")
    parser.add_argument("--books", action="store_true", help="leave out files that are in no book")
    add_no_cache(parser)


def original(path: Path) -> Path:
    """A translation's formulas are those of its original."""
    from stepcheck.manuscript import is_source

    twin = path.with_name(Path(path.stem).stem + ".md")
    is_markdown = path.suffix.lower() == ".md"
    return twin if is_markdown and twin.is_file() and not is_source(path) else path


def _faults_of_translations(paths: Sequence[Path]) -> Iterator[Outcome]:
    from stepcheck.manuscript import read_exercise, translate

    for path in filter(Path.is_file, paths):
        if (twin := original(path)) != path:
            translation = translate(read_exercise(twin), Path(path.stem).suffix[1:])
            yield from map(Outcome.of, translation.problems)


def files_in(paths: Sequence[Path]) -> list[Path]:
    from stepcheck.manuscript import sources

    found = (
        file for path in paths for file in (sources(path) if path.is_dir() else [original(path)])
    )
    return list(dict.fromkeys(found))


def run(arguments: Namespace) -> int:
    from stepcheck.manuscript.unread import unread_files
    from stepcheck.workspace import Workspace

    workspace = Workspace(arguments.seed, arguments.prove, arguments.cached)
    outcomes: list[Outcome] = []
    roles: dict[Path, tuple[str, ...]] = {}
    unchecked = 0

    def record(found: Sequence[Outcome]) -> None:
        outcomes.extend(found)
        for failure in () if arguments.json else distinct(o for o in found if o.verdict.failed):
            print((annotation if arguments.github else describe)(failure), end="\n\n", flush=True)

    def is_page(path: Path) -> bool:
        """A page of a book may be all words. Elsewhere, finding nothing suggests a wrong path."""
        library = workspace.library(path)
        return library.resolved(path) in map(library.resolved, library.paths)

    try:
        files = files_in(arguments.paths)
        if arguments.books:
            files = [path for path in files if workspace.library(path).root]
        for report, path in zip(workspace.reports(files), files, strict=True):
            record(report.outcomes)
            roles[path] = report.roles
            unchecked += report.unchecked
        record([*workspace.above_ceilings(roles), *_faults_of_translations(arguments.paths)])
        for folder in filter(Path.is_dir, () if arguments.books else arguments.paths):
            for unread, is_error in unread_files(folder, files):
                if is_error:
                    record([Outcome.of(unread)])
                else:
                    print(f"{unread.span}: {unread.message}", file=sys.stderr)
        if not (outcomes or unchecked) and not (files and all(map(is_page, files))):
            remedy = "Write a formula with a relation sign between `$` or `$$`."
            raise Diagnostic(Span(arguments.paths[0]), "no formula was found", remedy)
    except Diagnostic as problem:
        if not arguments.json:
            raise
        outcomes.append(Outcome.of(problem))
    if arguments.json:
        rest = {"not_yet_checked": unchecked} if unchecked else {}
        print(json.dumps({"steps": list(map(record_of, outcomes)), **rest}))
    else:
        counts = tally(outcomes), f"{unchecked} not yet checked" if unchecked else ""
        print(", ".join(filter(None, counts)) or "no steps to check")
    return exit_status(outcomes)


def record_of(outcome: Outcome) -> dict[str, object]:
    span = outcome.span
    line = {"line": span.line}
    if isinstance(span.line, CellLine):
        line["cell"], line["line"] = span.line.place
    return {
        "file": str(span.path),
        **line,
        "column": span.column,
        "tex": outcome.tex,
        "verdict": outcome.verdict,
        "detail": outcome.detail,
        "conditions": outcome.conditions,
        "tested": bool(outcome.tested),
    }
