"""Verifies files: the one entry point of the command line, pytest and the build."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from stepcheck.manuscript import Exercise, find_root
from stepcheck.results import Report
from stepcheck.semantics.library import Library
from stepcheck.verify.cache import Slot, default_folder, fingerprint_in

if TYPE_CHECKING:  # a run that is served from the cache never needs NumPy
    from stepcheck.verify.examination import Examination
    from stepcheck.verify.probing import Probe

T = TypeVar("T")
# Fewer files than this are done sooner than workers can start.
FILES_PER_WORKER = 2


@dataclass
class Verifier:
    """One run, in which each file is read once."""

    seed: int = 0
    prove: bool = False
    cache: Path | None = field(default_factory=default_folder)
    _libraries: dict[Path, Library] = field(default_factory=dict)

    def library(self, path: Path) -> Library:
        return self._libraries.setdefault(find_root(path) or path.parent, Library(path))

    def examination(self, path: Path) -> "Examination":
        from stepcheck.verify.examination import Examination

        library = self.library(path)
        return Examination(library.document(path), library, self.seed, self.prove)

    def slot(self, path: Path) -> Slot | None:
        if self.cache is None:
            return None
        return Slot.of(self.cache, self.library(path), path, self.seed, self.prove)

    def keep(self, slot: Slot | None, report: Report) -> None:
        """A file that was saved while it was being checked has no entry."""
        if slot and slot == self.slot(report.path):
            slot.store(report)


def across_cores(job: Callable[[Path], T], paths: Sequence[Path]) -> Iterator[T]:
    """The results in order. `job` must be picklable."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    workers = min(cores or 1, len(paths) // FILES_PER_WORKER)
    if workers < 2:
        yield from map(job, paths)
        return
    from concurrent.futures import ProcessPoolExecutor

    pool = ProcessPoolExecutor(workers)
    try:
        yield from pool.map(job, paths)
    finally:
        pool.shutdown(cancel_futures=True)


@cache
def _verifier(run: bytes, seed: int, prove: bool) -> Verifier:
    _verifier.cache_clear()
    return Verifier(seed, prove)


def _report(run: bytes, seed: int, prove: bool, path: Path) -> Report:
    return _verifier(run, seed, prove).examination(path).report()


def verify_files(
    paths: Iterable[Path], seed: int = 0, prove: bool = False, cache: Path | None = None
) -> Iterator[Report]:
    """One report for each path, in order."""
    verifier = Verifier(seed, prove, default_folder() or cache)
    slots = {path: verifier.slot(path) for path in paths}
    known = {path: report for path, slot in slots.items() if slot and (report := slot.load())}
    # Each worker keeps the files that it has read, for this run and no other.
    job = partial(_report, os.urandom(16), seed, prove)
    fresh = across_cores(job, [path for path in slots if path not in known])
    for path, slot in slots.items():
        if path not in known:
            known[path] = next(fresh)
            verifier.keep(slot, known[path])
        yield known.pop(path)


def probe(exercise: Exercise) -> "Probe":
    from stepcheck.verify.probing import Probe

    return Probe(Library(exercise.path).document_of(exercise))


def fingerprint(path: Path) -> str:
    return fingerprint_in(Library(path), path)
