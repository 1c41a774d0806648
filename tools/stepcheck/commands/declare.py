"""Draft a file's `check` block and notes from how its symbols are used and introduced."""

import re
import sys
from argparse import ArgumentParser, Namespace
from difflib import unified_diff
from pathlib import Path

from stepcheck.atomic import rewrite


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE[:LINE]", help="with a line, only its section")
    parser.add_argument("--write", action="store_true", help="save it, and print no diff")


def run(arguments: Namespace) -> int:
    from stepcheck.guess.declare.drafting import Drafting
    from stepcheck.workspace import Workspace

    place = re.fullmatch(r"(.+):(\d+)", arguments.file)
    path, line = (Path(place[1]), int(place[2])) if place else (Path(arguments.file), None)
    drafting = Drafting(Workspace(cached=False).library(path), path, line)
    drafted = drafting.drafted()
    if drafted.text == drafting.text:
        print(f"{path}: there is nothing to add", file=sys.stderr)
    elif arguments.write:
        rewrite(path, drafted.text)
        print(f"Wrote {path}")
    else:
        old, new = (text.splitlines() for text in (drafting.text, drafted.text))
        print(*unified_diff(old, new, str(path), str(path), lineterm=""), sep="\n")
    if count := len(drafted.failing):
        steps = "1 step does" if count == 1 else f"{count} steps do"
        print(f"{steps} not hold under this draft: `stepcheck check` says why", file=sys.stderr)
    return 0
