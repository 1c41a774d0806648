"""Verifies files: the one entry point of the command line, pytest and the build."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

from stepcheck.kept import digest_of_file
from stepcheck.manuscript import Exercise
from stepcheck.records import record
from stepcheck.results import Outcome, Report
from stepcheck.semantics.library import Library
from stepcheck.verify.cache import Slot, default_folder, key_of
from stepcheck.verify.workers import FORKS, TASKS_PER_WORKER, across_cores

if TYPE_CHECKING:  # a run that is served from the cache never needs NumPy
    from stepcheck.verify.examination import Examination
    from stepcheck.verify.probing import Probe

# Seconds. Most files are done before workers would have paid for their start.
PATIENCE = 0.2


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
        from stepcheck.verify.probing import Probe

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


@record
class _Run:
    """What is sent to a worker, which keeps the files that it reads for this run and no other."""

    seed: int
    prove: bool
    token: bytes = field(default_factory=partial(os.urandom, 16))

    def report(self, path: Path) -> Report:
        return _examination(self, path).report()

    def outcomes(self, path: Path, formula: int) -> list[Outcome]:
        return _examination(self, path).of_formula(formula)

    def report_together(self, path: Path) -> Report:
        """If a file proves slow, the other cores help with the rest of its formulas."""
        examination, found = _examination(self, path), []
        formulas = iter(range(len(examination.document.exercise.formulas)))
        deadline = monotonic() + PATIENCE
        for formula in formulas:
            found += examination.of_formula(formula)
            if monotonic() > deadline:
                break
        rest = across_cores(partial(self.outcomes, path), list(formulas))
        return examination.report(chain(found, *rest))


@lru_cache(maxsize=1)
def _verifier(run: _Run) -> Verifier:
    return Verifier(run.seed, run.prove)


@lru_cache(maxsize=1)
def _examination(run: _Run, path: Path) -> "Examination":
    return _verifier(run).examination(path)


def verify_files(
    paths: Iterable[Path], seed: int = 0, prove: bool = False, cache: Path | None = None
) -> Iterator[Report]:
    """One report for each path, in order."""
    verifier = Verifier(seed, prove, default_folder() or cache)
    slots = {path: verifier.slot(path) for path in paths}
    known = {path: report for path, slot in slots.items() if slot and (report := slot.load())}
    run, stale = _Run(seed, prove), [path for path in slots if path not in known]
    few = FORKS and len(stale) < 2 * TASKS_PER_WORKER
    fresh = map(run.report_together, stale) if few else across_cores(run.report, stale)
    for path, slot in slots.items():
        if path not in known:
            known[path] = next(fresh)
            verifier.keep(slot, known[path])
        yield known.pop(path)
