"""Scratch copies of a book, and timed commands."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from compileall import compile_dir
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property
from io import BytesIO
from pathlib import Path
from statistics import median_low
from typing import Any
from zipfile import ZipFile

from stepcheck.manuscript import Exercise, sources
from stepcheck.workspace import Workspace
from stepcheck.workspace.cache import OFF, VARIABLE, Cache

# Without anyio's plugin, as in `make test`.
PYTEST = ("pytest", "-q", "-p", "no:anyio")


@dataclass(frozen=True, order=True)
class Cost:
    # Processor time, summed over all processes, which other work on the machine hardly changes.
    seconds: float
    # The peak of the largest single process.
    megabytes: float
    wall_seconds: float

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.megabytes:.0f} MB"


def middle(costs: Iterable[Cost]) -> Cost:
    return median_low(costs)


# A process starts with its parent's peak memory, so a small parent does the measuring.
_STOPWATCH = """
import os, sys, time
started = time.perf_counter()
aside = [(os.POSIX_SPAWN_DUP2, 2, 1)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=aside)
_, status, usage = os.wait4(child, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, time.perf_counter() - started)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def timed_program(*command: str | Path, **options: Any) -> Cost:
    words = list(map(str, command))
    stopwatch = [sys.executable, "-c", _STOPWATCH, *words]
    done = subprocess.run(stopwatch, capture_output=True, text=True, errors="replace", **options)
    if done.returncode:
        sys.exit(f"`{' '.join(words)}` failed:\n{done.stderr[-3000:]}")
    return Cost(*map(float, done.stdout.split()))


def timed(
    *command: str | Path,
    cache: Path | None = None,
    one_core: bool = False,
    code: Path | None = None,
) -> Cost:
    """A Python module, in a new process. `code` is a folder with another version of stepcheck."""
    env = os.environ | {VARIABLE: str(cache or OFF), "PYTHONDONTWRITEBYTECODE": ""}
    if code:  # the release has a cache only if it is given a folder
        env |= {"PYTHONPATH": str(code), VARIABLE: str(cache or "")}
    core = {min(os.sched_getaffinity(0))}
    confine = (lambda: os.sched_setaffinity(0, core)) if one_core else None
    return timed_program(sys.executable, "-m", *command, env=env, preexec_fn=confine)


def touch_up(path: Path) -> None:
    path.write_text(path.read_text("utf-8") + "\nOne more sentence.\n", "utf-8")


def edit_formula(paths: Sequence[Path]) -> Path:
    """Multiplies the right side of one plain equation by 1, in the first file that has one."""
    for path in paths:
        for step in Workspace(cached=False).library(path).document(path).steps:
            is_plain = step.role == "claim" and step.sign.text == "=" and not step.notes
            if is_plain and step.right.tokens[0].kind in ("letter", "fraction", "bracket"):
                place = step.right.source.span(step.right.tokens[0].start)
                lines, at = path.read_text("utf-8").split("\n"), place.column - 1
                line = lines[place.line - 1]
                lines[place.line - 1] = rf"{line[:at]}1 \, {line[at:]}"
                path.write_text("\n".join(lines), "utf-8")
                return path
    sys.exit("these pages have no plain equation to edit")


class Workbench:
    """The exercises that match the patterns and that the release has too, and what they use."""

    def __init__(
        self, original: Path, patterns: Sequence[str], scratch: Path, commit: str | None
    ) -> None:
        self.original, self.scratch, self.cache = original, scratch, scratch / "cache"
        self.code: Path | None = None
        library = Workspace(cached=False).library(original / "book.toml")
        pages = library.paths
        numbered = [page for page in pages if Exercise(page).number]
        chosen = [page for page in numbered if any(fnmatch(page.stem, x) for x in patterns)]
        if commit:
            self.release: Workbench = _release(original, patterns, scratch / "release", commit)
            released = {page.stem for page in self.release.exercises}
            chosen = [page for page in chosen if page.stem in released]
        if not chosen:
            sys.exit("no exercise that the release has too matches these patterns")
        for page in chosen:
            chosen += [used for used in library.used(page) if used not in chosen]
        self._front = [p for p in pages if p.parent == original and p not in numbered]
        self._pages = [page for page in chosen if page not in self._front]
        self.book = self.copies(1)

    def timed(self, *command: str | Path, cache: Path | None = None) -> Cost:
        return timed(*command, cache=cache, code=self.code)

    @cached_property
    def first_check(self) -> Cost:
        """It fills the cache, so that the other rows need not check every page again."""
        return self.timed("stepcheck", "check", self.book, cache=self.cache)

    def prove(self) -> None:
        """Brings the cache up to date, with the proofs that a build asks for."""
        if not self.code:  # the release shares nothing between runs with and without proofs
            _ = self.first_check
        self.timed("stepcheck", "check", "--prove", self.book, cache=self.cache)

    @cached_property
    def seconds(self) -> dict[Path, float]:
        """How long each exercise took to check, from the quickest to the slowest."""
        _, cache = self.first_check, Cache(self.cache)
        names = {path: path.relative_to(self.book).as_posix() for path in self.exercises}
        found = {path: cache.seconds(name) or 0 for path, name in names.items()}
        return dict(sorted(found.items(), key=lambda pair: pair[1]))

    def edit_formula(self) -> Path:
        """In the middle exercise, or in the next that allows it."""
        half = len(self.exercises) // 2
        return edit_formula(self.exercises[half:] + self.exercises[:half])

    @cached_property
    def exercises(self) -> list[Path]:
        return [path for path in sources(self.book) if Exercise(path).number]

    def copies(self, count: int) -> Path:
        """The chosen pages `count` times over, each time under new chapter and equation numbers."""
        root = self.scratch / f"book-{count}"
        if root.exists():
            return root
        root.mkdir(parents=True)
        (root / "book.toml").write_text('title = "Benchmark"\npython = true\n')
        for page in self._front:
            shutil.copy(page, root)
        names = {page.stem for page in self._pages}
        for copy in range(count):
            prefix = f"{copy}0" * bool(copy)
            for page in self._pages:
                target = root / f"{prefix}{page.parent.name}" / f"{prefix}{page.name}"
                target.parent.mkdir(exist_ok=True)
                target.write_text(_renumbered(page.read_text("utf-8"), prefix, names), "utf-8")
        return root


def _release(book: Path, patterns: Sequence[str], scratch: Path, commit: str) -> Workbench:
    """A commit's own code, on its own text of the book."""
    git = ["git", "archive", "--format=zip", commit, "tools", book.name]
    archive = subprocess.check_output(git, cwd=book.resolve().parent)
    ZipFile(BytesIO(archive)).extractall(scratch)
    compile_dir(scratch / "tools", quiet=1)
    bench = Workbench(scratch / book.name, patterns, scratch, None)
    bench.code = scratch / "tools"
    return bench


def _renumbered(text: str, prefix: str, names: set[str]) -> str:
    """Links and citations may lead to pages that are left out, so they become plain text."""
    text = re.sub(r"(?<!!)\[([^\]]*)\]\([^)]*\.md[^)]*\)", r"\1", text)
    text = re.sub(r"\\eqref\{([^}]*)\}", r"(\1)", text)
    text = re.sub(r"(?m)^(id: )", rf"\g<1>{prefix}", text)
    text = re.sub(r"(?m)^use (\S+)", lambda m: f"use {prefix * (m[1] in names)}{m[1]}", text)
    naming_tags = r"(?m)\\tag\{.*?\}|^tag: .*|\b(?:from|proves) [^;$\n]*"
    return re.sub(naming_tags, lambda m: re.sub(r"\d+\.\d+", rf"{prefix}\g<0>", m[0]), text)
