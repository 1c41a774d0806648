"""Start an exercise, or a book from a small example."""

import json
import re
from argparse import ArgumentParser, Namespace
from pathlib import Path

from stepcheck.commands import root_of
from stepcheck.source import Diagnostic, Span

TEMPLATES = Path(__file__).parents[1] / "templates"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("number", nargs="?", help="the exercise, such as 5.3")
    parser.add_argument(
        "--book", type=Path, metavar="DIR", help="the book to add it to; alone, the book to start"
    )


def run(arguments: Namespace) -> int:
    include = ""
    if arguments.number:
        path = _exercise_path(root_of(arguments.book or Path()), arguments.number)
        files = {path: TEMPLATES / "exercise.md"}
    elif arguments.book:
        files = {arguments.book / page.name: page for page in (TEMPLATES / "book").iterdir()}
        if kinds := _kinds_of_notes(arguments.book):  # existing notes need no example
            files = {arguments.book / "book.toml": TEMPLATES / "book.toml"}
            if globs := [f"**/*{kind}" for kind in sorted(kinds) if kind.lower() != ".md"]:
                include = f"include = {json.dumps(globs)}\n"
    else:
        remedy = "Give an exercise number such as 5.3, or --book DIR."
        raise Diagnostic(Span(Path()), "there is nothing to start", remedy)
    for path in filter(Path.exists, files):
        raise Diagnostic(Span(path), "this file is already there", "Nothing was written.")
    for path, template in sorted(files.items()):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(template.read_bytes() + include.encode())
        print(f"Wrote {path}")
    return 0


def _kinds_of_notes(folder: Path) -> set[str]:
    from stepcheck.manuscript import sources

    pages = [*sources(folder), *folder.glob("**/*.md")] if folder.is_dir() else []
    return {path.suffix for path in pages}


def _exercise_path(root: Path, number: str) -> Path:
    """Where the book already keeps that exercise or its chapter, or else a new chapter folder."""
    from stepcheck.manuscript import Exercise, read_settings, sources

    if Exercise(Path(f"{number}.md")).number != number:
        raise Diagnostic(Span(root), f"`{number}` is not an exercise number", "Write it like 5.3.")
    chapter = int(number.partition(".")[0])
    pages = [path for path in sources(root) if Exercise(path).number]
    folders = [path.parent for path in pages if path.stem == number]
    folders += [path.parent for path in pages if int(path.stem.partition(".")[0]) == chapter]
    named = [*read_settings(root).chapters, *sorted(p.name for p in root.iterdir() if p.is_dir())]
    folders += [
        root / name for name in named if re.fullmatch(rf"0*{chapter}([^0-9/\\][^/\\]*)?", name)
    ]
    is_flat = bool(pages) and all(path.parent == root for path in pages)
    return next(iter(folders), root if is_flat else root / f"{chapter:02}") / f"{number}.md"
