"""Verifies files: the one entry point of the command line, pytest and the build."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from stepcheck.language.library import Library
from stepcheck.manuscript import Exercise
from stepcheck.results import Report
from stepcheck.store import digest_of_file
from stepcheck.workspace.cache import Slot, default_folder, key_of
from stepcheck.workspace.workers import LONG_TASKS_PER_WORKER, across_cores, with_helpers

if TYPE_CHECKING:  # a run that is served from the cache never needs NumPy
    from stepcheck.verify.checks.probing import Probe
    from stepcheck.verify.examination import Examination

# Below this, the cores share the formulas of each file, and not the files.
FEW_FILES = 2 * LONG_TASKS_PER_WORKER


@dataclass
class Verifier:
    """One run, in which each file is read once."""

    seed: int = 0
    prove: bool = False
    cache: Path | None = field(default_factory=default_folder)
    _libraries: dict[Path, Library] = field(default_factory=dict)
    # Like the documents, the digests stay as they were when a file was first met.
    _digest: Callable[[Path], str] = field(default_factory=lambda: lru_cache(None)(digest_of_file))

    def library(self, path: Path) -> Library:
        library = Library(path)
        return self._libraries.setdefault(library.root or path.parent, library)

    def examination(self, path: Path) -> "Examination":
        from stepcheck.verify.examination import Examination

        library = self.library(path)
        return Examination(library.document(path), library, self.seed, self.prove)

    def probe(self, exercise: Exercise) -> "Probe":
        from stepcheck.verify.checks.probing import Probe

        return Probe(self.library(exercise.path).document_of(exercise))

    def fingerprint(self, path: Path) -> str:
        """It changes with anything that the file's verdicts depend on."""
        return key_of(self.library(path), path, self._digest)

    def slot(self, path: Path) -> Slot | None:
        if self.cache is None:
            return None
        return Slot.of(self.cache, self.fingerprint(path), path, self.seed, self.prove)

    def keep(self, slot: Slot | None, report: Report) -> None:
        """A report has no entry if one of its inputs was saved during the run."""
        if slot and slot.kept.key == key_of(self.library(report.path), report.path):
            slot.store(report)


@lru_cache(maxsize=1)
def verifier_of(run: bytes, seed: int = 0, prove: bool = False) -> Verifier:
    """Each worker keeps the files that it has read, for this run and no other."""
    return Verifier(seed, prove)


def _report(run: bytes, seed: int, prove: bool, path: Path) -> Report:
    return verifier_of(run, seed, prove).examination(path).report()


def _report_with_helpers(examination: "Examination") -> Report:
    # The costliest formulas tend to come last, and are best begun first.
    formulas = range(len(examination.document.exercise.formulas))[::-1]
    return examination.report(chain(*reversed(with_helpers(examination.of_formula, formulas))))


def verify_files(
    paths: Iterable[Path], seed: int = 0, prove: bool = False, cache: Path | None = None
) -> Iterator[Report]:
    """One report for each path, in order."""
    verifier = Verifier(seed, prove, default_folder() or cache)
    slots = {path: verifier.slot(path) for path in paths}
    known = {path: report for path, slot in slots.items() if slot and (report := slot.load())}
    stale = [path for path in slots if path not in known]
    if len(stale) < FEW_FILES:
        fresh: Iterator[Report] = map(_report_with_helpers, map(verifier.examination, stale))
    else:
        fresh = across_cores(partial(_report, os.urandom(16), seed, prove), stale)
    for path, slot in slots.items():
        if path not in known:
            known[path] = next(fresh)
            verifier.keep(slot, known[path])
        yield known.pop(path)
