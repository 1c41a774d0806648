"""Times each interface beside its peer, and prints a Markdown table. Run by `make bench`."""

import os
import platform
import sys
import traceback
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.building import html, pdf, scale
from bench.checking import cold, collection, cores, edit, exercise, mutation, slowest, step, watch
from bench.workbench import Workbench

RELEASE = "55c3e7c"
TARGETS = (cold, edit, slowest, exercise, step, html, pdf, scale)
ROWS = {row.__name__: row for row in (*TARGETS, collection, cores, mutation, watch)}


def main() -> None:
    parser = ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("book", type=Path)
    parser.add_argument(
        "--rows", nargs="+", choices=ROWS, default=[row.__name__ for row in TARGETS]
    )
    parser.add_argument("--release", default=RELEASE, metavar="COMMIT", help="what to compare with")
    parser.add_argument("--pages", nargs="+", default=["*"], help="patterns such as '4.*'")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        bench = Workbench(arguments.book, arguments.pages, Path(scratch), arguments.release)
        machine = (
            f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"
        )
        print(f"{len(bench.exercises)} exercises; {machine}; processor times\n")
        print("| Work | Ours | Beside | Theirs | Ratio |\n|---|---|---|---|---|")
        failed = [name for name in arguments.rows if not _printed(name, bench)]
    sys.exit(f"these rows failed: {', '.join(failed)}" if failed else 0)


def _printed(name: str, bench: Workbench) -> bool:
    """A run is long, so one row's failure does not stop the others."""
    try:
        for row in ROWS[name](bench):
            print(f"| {' | '.join(row)} |", flush=True)
    except (Exception, SystemExit):
        traceback.print_exc()
        return False
    return True


if __name__ == "__main__":
    main()
