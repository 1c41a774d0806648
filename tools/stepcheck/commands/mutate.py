"""Plant typos in the printed formulas, one at a time, and list those that no step catches."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from collections import Counter
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from stepcheck.commands import add_no_cache
from stepcheck.commands.check import files_in
from stepcheck.results import exit_status
from stepcheck.terminal import describe, distinct

if TYPE_CHECKING:
    from stepcheck.mutation.restrictions import Idle
    from stepcheck.mutation.trials import Mutant
    from stepcheck.workspace import Workspace

# Trying a file's mutants takes about as long as checking it this many times.
CHECKS_PER_FILE = 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    parser.add_argument("--sample", type=int, metavar="N", help="at most N typos a file")
    parser.add_argument("--seed", type=int, default=0, help="draw other points and another sample")
    parser.add_argument("--typos-only", action="store_true", help="leave the restrictions alone")
    parser.add_argument("--json", action="store_true", help="print every mutant as JSON")
    add_no_cache(parser)


def _mutate(
    arguments: Namespace, workspace: Workspace, path: Path
) -> tuple[list[Mutant], list[Idle]]:
    from stepcheck.mutation.restrictions import idle_restrictions
    from stepcheck.mutation.trials import Trials

    library = workspace.library(path)
    mutants = list(Trials(path, library, arguments.seed).run(arguments.sample))
    idle = [] if arguments.typos_only else list(idle_restrictions(path, library, arguments.seed))
    return mutants, idle


def run(arguments: Namespace) -> int:
    from stepcheck.mutation.trials import Fate
    from stepcheck.workspace import Workspace

    paths = files_in(arguments.paths)
    workspace = Workspace(arguments.seed, cached=arguments.cached)
    reports = workspace.reports(paths)
    if failures := distinct(failure for report in reports for failure in report.failures):
        print(
            *map(describe, failures), "Every step must pass before typos are planted.", sep="\n\n"
        )
        return exit_status(failures)
    mutants: list[Mutant] = []
    idle: list[Idle] = []
    seconds = {path: CHECKS_PER_FILE * workspace.page(path).expected_seconds for path in paths}
    for found, unneeded in workspace.map(partial(_mutate, arguments), seconds):
        mutants += found
        idle += unneeded
        for mutant in () if arguments.json else found:
            if mutant.fate == Fate.SURVIVED:
                why = f"\n    {mutant.reason}" * bool(mutant.reason)
                print(f"{mutant.span}: survived: {mutant.kind}: {mutant.change}{why}", flush=True)
        for one in () if arguments.json else unneeded:
            print(f"{one.span}: every step holds without `{one.restriction}`", flush=True)
    fates = Counter(mutant.fate for mutant in mutants)
    if arguments.json:
        records = {"mutants": list(map(asdict, mutants)), "idle": list(map(asdict, idle))}
        print(json.dumps(records, default=str))
    else:
        counted = fates[Fate.CAUGHT] + fates[Fate.SURVIVED]
        score = (
            f"; {fates[Fate.CAUGHT] / counted:.2%} of the well-formed, non-equivalent"
            if counted
            else ""
        )
        print(", ".join(f"{fates[fate]} {fate}" for fate in Fate) + score)
    return int(any(mutant.fate == Fate.SURVIVED and not mutant.reason for mutant in mutants))
