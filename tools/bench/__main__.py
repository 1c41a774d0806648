"""Times each interface beside its peer, and prints a Markdown table. Run by `make bench`."""

import os
import platform
import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.building import html, pdf, scale
from bench.checking import collection, cores, edit, exercise, mutation, slowest, step, watch
from bench.workbench import Workbench

ROWS = {
    row.__name__: row
    for row in (exercise, step, slowest, collection, cores, edit, html, pdf, mutation, watch, scale)
}


def main() -> None:
    parser = ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("book", type=Path)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--pages", nargs="+", default=["*"], help="patterns such as '4.*'")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        bench = Workbench(arguments.book, arguments.pages, Path(scratch))
        machine = (
            f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"
        )
        print(f"{len(bench.exercises)} exercises; {machine}\n")
        print("| Work | Ours | Beside | Theirs | Ratio |\n|---|---|---|---|---|")
        for name in arguments.rows:
            for row in ROWS[name](bench):
                print(f"| {' | '.join(row)} |")
                sys.stdout.flush()


main()
