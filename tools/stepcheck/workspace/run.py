"""One run over some files: the one entry point of the commands and of pytest."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from stepcheck.manuscript import Exercise, Settings, find_root
from stepcheck.results import Outcome, Report
from stepcheck.store import checker_version, digest
from stepcheck.terminal import progress
from stepcheck.verify.rules.ceilings import above_ceilings
from stepcheck.workspace.cache import Cache, folder_for
from stepcheck.workspace.library import Library
from stepcheck.workspace.page import EVALUATING, Page
from stepcheck.workspace.pool import across_cores
from stepcheck.workspace.texts import Texts

if TYPE_CHECKING:
    from stepcheck.verify.checks.probing import At

Result = TypeVar("Result")


class Workspace:
    """`settings`, if given, stand in for the `book.toml` of the one book that the run is about."""

    def __init__(
        self,
        seed: int = 0,
        prove: bool = False,
        cached: bool = True,
        settings: Settings | None = None,
    ) -> None:
        self.seed, self.prove, self._cached, self._settings = seed, prove, cached, settings
        self._libraries: dict[Path, Library] = {}

    def __reduce__(self) -> tuple[type[Workspace], tuple[object, ...]]:
        """A worker gets the options, and reads for itself."""
        return Workspace, (self.seed, self.prove, self._cached, self._settings)

    def library(self, path: Path) -> Library:
        """The one that holds a file."""
        folder, known = path.parent, self._libraries
        if folder not in known:
            root = find_root(path)
            store = Cache(folder_for(root) if self._cached else None)
            library = Library(folder, root, store, self._settings)
            known[folder] = known.setdefault(root or folder, library)
        return known[folder]

    def page(self, path: Path) -> Page:
        return Page(self.library(path), path, self.seed, self.prove)

    def texts(self, root: Path) -> Texts:
        return Texts(root, self.library(root / "book.toml"))

    def reports(self, paths: Iterable[Path]) -> Iterator[Report]:
        """One for each path, in order."""
        pages = {path: self.page(path) for path in paths}
        for page in pages.values():
            if page.library.cache.folder:  # all first, so that no key has to search the book
                page.library.outline(page.path)
        known = {path: report for path, page in pages.items() if (report := page.cached_report())}
        fresh = self.map(_report, {p: pages[p].expected_seconds for p in pages if p not in known})
        for path in pages:
            yield known.pop(path) if path in known else next(fresh)
        next(fresh, None)  # lets the pool end

    def map(
        self, job: Callable[[Workspace, Path], Result], seconds: Mapping[Path, float]
    ) -> Iterator[Result]:
        """A picklable job's result for each path, in order, given a guess at its time."""
        done: dict[Path, Result] = {}
        finishing = progress(across_cores(job, self, seconds), len(seconds))
        for path in seconds:
            while path not in done:
                done.update([next(finishing)])
            yield done.pop(path)
        next(finishing, None)

    def above_ceilings(self, counted: Mapping[Path, Iterable[str]]) -> Iterator[Outcome]:
        """For each book that has all its pages in `counted`, which holds their `Report.roles`."""
        books: dict[Path, dict[str, Iterable[str]]] = defaultdict(dict)
        libraries: dict[Path, Library] = {}
        for path, roles in counted.items():
            if (library := self.library(path)).root:
                root = library.resolved(library.root)
                libraries.setdefault(root, library)
                books[root][library.name_of(path)] = roles
        for root, library in libraries.items():
            names = list(map(library.name_of, library.paths))
            if library.root and books[root].keys() >= set(names):
                whole = chain.from_iterable(books[root][name] for name in names)
                yield from above_ceilings(library.root, library.settings, whole)

    def probe(self, exercise: Exercise) -> Callable[..., Any]:
        """The `value(tex, at)` that a figure's code gets."""
        from stepcheck.verify.checks.probing import Probe

        probe = Probe(self.library(exercise.path).document_of(exercise))

        def value(tex: str, at: At | None = None) -> Any:
            with EVALUATING:
                return probe(tex, at)

        return value

    def fingerprint(self, path: Path) -> str:
        """It changes with anything that this `value` depends on."""
        return digest(checker_version(), self.library(path).key_of_reading(path))


def _report(workspace: Workspace, path: Path) -> Report:
    return workspace.page(path).report()
