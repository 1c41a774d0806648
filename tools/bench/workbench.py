"""Scratch copies of a book, and timed commands."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path

from stepcheck.manuscript import Exercise, sources


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    # The peak of the largest single process.
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.megabytes:.0f} MB"


# A process starts with its parent's peak memory, so a small parent does the measuring.
_STOPWATCH = """
import os, sys, time
started = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
child = os.posix_spawn(sys.executable, sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(os.waitstatus_to_exitcode(status), time.perf_counter() - started, usage.ru_maxrss / 1024)
"""


def timed(*command: str | Path, cache: Path | None = None, one_core: bool = False) -> Cost:
    """A Python module, in a new process."""
    env = {name: value for name, value in os.environ.items() if name != "STEPCHECK_CACHE"}
    core = {min(os.sched_getaffinity(0))}
    measured = subprocess.check_output(
        [sys.executable, "-c", _STOPWATCH, sys.executable, "-m", *map(str, command)],
        env=env | ({"STEPCHECK_CACHE": str(cache)} if cache else {}),
        preexec_fn=(lambda: os.sched_setaffinity(0, core)) if one_core else None,
    )
    status, seconds, megabytes = map(float, measured.split())
    if status not in ((0, 1) if "mutate" in command else (0,)):  # a survivor is no failure here
        sys.exit(f"`{' '.join(map(str, command))}` failed")
    return Cost(seconds, megabytes)


def touch_up(path: Path) -> None:
    path.write_text(path.read_text("utf-8") + "\nOne more sentence.\n", "utf-8")


class Workbench:
    def __init__(self, original: Path, patterns: Sequence[str], scratch: Path) -> None:
        self.original, self.scratch, self.cache = original, scratch, scratch / "cache"
        pages = sources(original)
        chosen = [
            p for p in pages if Exercise(p).number and any(fnmatch(p.stem, x) for x in patterns)
        ]
        shared = [p for p in pages if not Exercise(p).number]
        used = [p for p in shared if any(f"use {p.stem}" in c.read_text("utf-8") for c in chosen)]
        self._front = [page for page in shared if page.parent == original]
        self._pages = used + chosen
        self.book = self.copies(1)

    @cached_property
    def exercises(self) -> list[Path]:
        return [path for path in sources(self.book) if Exercise(path).number]

    def copies(self, count: int) -> Path:
        """The chosen pages `count` times over, each time under new chapter and equation numbers."""
        root = self.scratch / f"book-{count}"
        if root.exists():
            return root
        root.mkdir()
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


def _renumbered(text: str, prefix: str, names: set[str]) -> str:
    """Links and citations may lead to pages that are left out, so they become plain text."""
    text = re.sub(r"(?<!!)\[([^\]]*)\]\([^)]*\.md[^)]*\)", r"\1", text)
    text = re.sub(r"\\eqref\{([^}]*)\}", r"(\1)", text)
    text = re.sub(r"(?m)^(id: )", rf"\g<1>{prefix}", text)
    text = re.sub(r"(?m)^use (\S+)", lambda m: f"use {prefix * (m[1] in names)}{m[1]}", text)
    naming_tags = r"(?m)\\tag\{.*?\}|^tag: .*|\b(?:from|proves) [^;$\n]*"
    return re.sub(naming_tags, lambda m: re.sub(r"\d+\.\d+", rf"{prefix}\g<0>", m[0]), text)
