"""Plants typos in the text of the displays, knowing nothing of how the checker reads them."""

import random
import re
import shutil
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from stepcheck.commands.check import files_in
from stepcheck.manuscript import parse_exercise
from stepcheck.verify.examination import Examination
from stepcheck.workspace import Workspace

TYPOS = {" + ": " - ", " - ": " + ", "2": "3", "^{-1}": ""}
_DISPLAY = re.compile(r"\$\$.*?\$\$", re.DOTALL)
# Comments and equation numbers are matched first, so that they are passed over.
_PLACE = re.compile(r"%.*|\\tag\{.*?\}|(" + "|".join(map(re.escape, TYPOS)) + ")")


def places(path: Path) -> Iterator[tuple[Path, int, str]]:
    text = path.read_text(encoding="utf-8")
    for display in _DISPLAY.finditer(text):
        for found in _PLACE.finditer(text, *display.span()):
            if found[1]:
                yield path, found.start(), found[1]


def is_caught(path: Path, text: str, line: int) -> bool:
    library = Workspace(cached=False).library(path)
    document = library.document_of(parse_exercise(text, path))
    examination, formulas = Examination(document, library), document.exercise.formulas
    nearest_first = sorted(range(len(formulas)), key=lambda n: abs(formulas[n].source.line - line))
    return any(found.verdict.failed for n in nearest_first for found in examination.of_formula(n))


def is_caught_by_a_user(path: Path, text: str) -> bool:
    """A shared definition may be tested only on the pages that use it."""
    library = Workspace(cached=False).library(path)
    if not (library.root and library.users(path)):
        return False
    with TemporaryDirectory() as scratch:
        root = shutil.copytree(library.root, Path(scratch, "book"))
        copy = root / path.resolve().relative_to(library.root.resolve())
        copy.write_text(text, encoding="utf-8")
        workspace = Workspace(cached=False)
        reports = (workspace.page(user).report() for user in workspace.library(copy).users(copy))
        return any(found.verdict.failed for report in reports for found in report.outcomes)


def main() -> None:
    parser = ArgumentParser(prog="bench.blind", description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="files that pass")
    parser.add_argument("--count", type=int, default=300)
    arguments = parser.parse_args()
    found = [place for path in files_in(arguments.paths) for place in places(path)]
    chosen, caught = random.Random(0).sample(found, min(arguments.count, len(found))), 0
    for path, at, old in chosen:
        text = path.read_text(encoding="utf-8")
        line = text.count("\n", 0, at) + 1
        mistyped = text[:at] + TYPOS[old] + text[at + len(old) :]
        if is_caught(path, mistyped, line) or is_caught_by_a_user(path, mistyped):
            caught += 1
        else:
            print(f"{path}:{line}: survived: {old!r} -> {TYPOS[old]!r}", flush=True)
    print(f"{caught} of {len(chosen)} caught")


main()
