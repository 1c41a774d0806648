"""Record that translations are up to date with their originals."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from stepcheck.source import Diagnostic, Span
from stepcheck.terminal import describe_problem


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("translations", nargs="+", type=Path, metavar="FILE", help="as 4.9.ja.md")


def run(arguments: Namespace) -> int:
    from stepcheck.manuscript import read_exercise, stamp

    status = 0
    for path in arguments.translations:
        original = path.with_name(Path(path.stem).stem + ".md")
        if original == path or not original.is_file():
            remedy = "A translation of `4.9.md` is called `4.9.ja.md`, and stands beside it."
            raise Diagnostic(Span(path), "this file has no original", remedy)
        problems = stamp(path, read_exercise(original)).problems
        print(*map(describe_problem, problems) if problems else [f"Stamped {path}"], sep="\n\n")
        status = 2 if problems else status
    return status
