"""A book as pytest items: one for each formula with a step, each erratum, and `book.toml`."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from stepcheck.manuscript import Settings, is_book, is_source, is_under
from stepcheck.results import Outcome, Verdict
from stepcheck.source import Diagnostic
from stepcheck.terminal import describe, distinct
from stepcheck.workspace import Workspace

_WORKSPACE = pytest.StashKey[Workspace]()
# For each folder, whether the arguments take it in.
_REACHED = pytest.StashKey[dict[Path, bool]]()


def collector_for(path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    config, session = parent.config, parent.session
    if _WORKSPACE not in config.stash:
        seed, prove, no_cache = (
            config.getoption(f"--stepcheck-{name}") for name in ("seed", "prove", "no-cache")
        )
        config.stash[_WORKSPACE] = Workspace(seed, prove, cached=not no_cache)
    # The same files as `stepcheck check` takes, given the same arguments.
    workspace, reached = config.stash[_WORKSPACE], config.stash.setdefault(_REACHED, {})
    if path.parent not in reached:
        named = next(filter(session.isinitpath, path.parents), None)
        reached[path.parent] = bool(named and is_under(named, path))
    if not ((reached[path.parent] or session.isinitpath(path)) and workspace.library(path).root):
        return None
    if path.name == "book.toml":
        is_ours = is_book(path.parent)
        return SettingsFile.from_parent(parent, path=path) if is_ours else None
    try:
        wanted = is_source(path, workspace.library(path).settings)
    except Diagnostic:
        wanted = is_source(path, Settings(""))  # its items report what is wrong with book.toml
    return MarkdownFile.from_parent(parent, path=path) if wanted else None


class Failed(Exception):
    pass


class StepItem(pytest.Item):
    def __init__(self, *, line: int, find: Callable[[], Iterable[Outcome]], **node: Any) -> None:
        super().__init__(**node)
        self._line, self._find = line, find

    def runtest(self) -> None:
        try:
            outcomes = list(self._find())
        except Diagnostic as problem:
            outcomes = [Outcome.of(problem)]
        if failures := distinct(outcome for outcome in outcomes if outcome.verdict.failed):
            raise Failed("\n\n".join(map(describe, failures)))
        for outcome in outcomes:
            if outcome.verdict == Verdict.SKIPPED:
                # pytest reports a skip where it was raised, so the formula's place goes in words.
                pytest.skip(f"{self.path.name}:{self._line}: {outcome.detail}")

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, Failed):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._line - 1, f"{self.name} in {self.path.name}"


class SettingsFile(pytest.File):
    def collect(self) -> Iterator[StepItem]:
        yield StepItem.from_parent(self, name="settings", line=1, find=self._above_ceilings)

    def _above_ceilings(self) -> Iterator[Outcome]:
        workspace = self.config.stash[_WORKSPACE]
        library = workspace.library(self.path)
        _ = library.settings
        return workspace.above_ceilings({p: workspace.page(p).counted() for p in library.paths})


class MarkdownFile(pytest.File):
    def collect(self) -> Iterator[StepItem]:
        page = self._page = self.config.stash[_WORKSPACE].page(self.path)
        jobs: list[tuple[str, int, Callable[[], list[Outcome]]]]
        try:
            jobs = [(part.name, part.line, partial(page.outcomes, part)) for part in page.parts]
        except Diagnostic as problem:
            jobs = [("source", 1, partial(list, [Outcome.of(problem)]))]
        seen = Counter[str]()
        for name, line, find in jobs:
            seen[name] += 1
            unique = name if seen[name] == 1 else f"{name}-{seen[name]}"
            yield StepItem.from_parent(self, name=unique, line=line, find=find)

    def teardown(self) -> None:
        self._page.save_outcomes()
