"""Look for typos in notes that declare nothing, by guessing what their symbols are."""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from stepcheck.commands.check import files_in, record_of
from stepcheck.results import Outcome, Verdict
from stepcheck.source import Diagnostic, Span
from stepcheck.terminal import describe, describe_problem

if TYPE_CHECKING:
    from stepcheck.workspace import Workspace

BYTES_PER_SECOND = 10_000
FINDINGS = (Verdict.CONFIRMED, Verdict.SUSPECT, Verdict.UNKNOWN)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    parser.add_argument("--json", action="store_true", help="print every finding as JSON")


def _scan(workspace: Workspace, path: Path) -> list[Outcome] | Diagnostic:
    from dataclasses import replace

    from stepcheck.guess.scan.scanning import Scan
    from stepcheck.language.document import Document
    from stepcheck.manuscript.formats import with_macros

    library = workspace.library(path)
    if isinstance(problem := library.text(path), Diagnostic):
        return problem
    page = replace(library.exercise(path), check_blocks=())
    return Scan(Document(with_macros(page, library.notation_page))).outcomes()


def run(arguments: Namespace) -> int:
    from stepcheck.workspace import Workspace

    for path in arguments.paths:
        if not path.exists():
            raise Diagnostic(Span(path), "there is no such file or folder", "Check the path.")
    seconds = {path: path.stat().st_size / BYTES_PER_SECOND for path in files_in(arguments.paths)}
    outcomes, status = list[Outcome](), 0
    for found in Workspace(cached=False).map(_scan, seconds):
        if isinstance(found, Diagnostic):
            print(describe_problem(found), file=sys.stderr)
            status = 2
            continue
        outcomes += found
        for outcome in () if arguments.json else found:
            if outcome.verdict == Verdict.SUSPECT:
                print(describe(outcome), end="\n\n", flush=True)
    counts = Counter(outcome.verdict for outcome in outcomes)
    if arguments.json:
        print(json.dumps({"steps": list(map(record_of, outcomes))}))
    else:
        print(", ".join(f"{counts[finding]} {finding}" for finding in FINDINGS))
    return status
