"""Check every step in Markdown files or folders."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from stepcheck.results import Outcome, exit_status
from stepcheck.source import Diagnostic, Span
from stepcheck.terminal import annotation, describe, distinct, progress, tally


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    style = parser.add_mutually_exclusive_group()
    style.add_argument("--json", action="store_true", help="print every verdict as JSON")
    style.add_argument("--github", action="store_true", help="print failures as annotations")
    parser.add_argument("--prove", action="store_true", help="also try SymPy proofs")
    parser.add_argument("--seed", type=int, default=0, help="draw other random points")


def files_in(paths: Sequence[Path]) -> list[Path]:
    from stepcheck.manuscript import is_source, sources

    def original(path: Path) -> Path:
        """A translation's formulas are those of its original."""
        twin = path.with_name(Path(path.stem).stem + ".md")
        return twin if twin.is_file() and not is_source(path) else path

    found = (
        file for path in paths for file in (sources(path) if path.is_dir() else [original(path)])
    )
    return list(dict.fromkeys(found))


def run(arguments: Namespace) -> int:
    from stepcheck.verify.rules.ceilings import above_ceilings
    from stepcheck.workspace import verify_files

    outcomes: list[Outcome] = []
    roles: dict[Path, tuple[str, ...]] = {}

    def record(found: Sequence[Outcome]) -> None:
        outcomes.extend(found)
        for failure in () if arguments.json else distinct(o for o in found if o.verdict.failed):
            print((annotation if arguments.github else describe)(failure), end="\n\n", flush=True)

    try:
        files = files_in(arguments.paths)
        for report in progress(verify_files(files, arguments.seed, arguments.prove), len(files)):
            record(report.outcomes)
            roles[report.path] = report.roles
        for root in (path for path in arguments.paths if (path / "book.toml").is_file()):
            noted = (role for path in files_in([root]) for role in roles[path])
            record(list(above_ceilings(root, noted)))
        if not outcomes:
            remedy = "Write a formula with a relation sign between `$` or `$$`, in a .md file."
            raise Diagnostic(Span(arguments.paths[0]), "no formula was found", remedy)
    except Diagnostic as problem:
        if not arguments.json:
            raise
        outcomes.append(Outcome.of(problem))
    print(
        json.dumps({"steps": list(map(_record, outcomes))}) if arguments.json else tally(outcomes)
    )
    return exit_status(outcomes)


def _record(outcome: Outcome) -> dict[str, object]:
    span = outcome.span
    return {
        "file": str(span.path),
        "line": span.line,
        "column": span.column,
        "tex": outcome.tex,
        "verdict": outcome.verdict,
        "detail": outcome.detail,
        "conditions": outcome.conditions,
        "tested": bool(outcome.tested),
    }
