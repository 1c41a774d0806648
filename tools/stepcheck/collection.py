"""A book as pytest items: one for each formula with a step, each erratum, and `book.toml`."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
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
_BYPASSED_HOOKS = ("protocol", "setup", "call", "teardown", "makereport")
# The modules whose implementations of those hooks do nothing to an unmarked item that passes.
_INDIFFERENT = ("_pytest.", "_hypothesis_pytestplugin", __name__)


def collector_for(path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    config, session = parent.config, parent.session
    if _WORKSPACE not in config.stash:
        seed, prove, no_cache = (
            config.getoption(f"--stepcheck-{name}") for name in ("seed", "prove", "no-cache")
        )
        config.stash[_WORKSPACE] = Workspace(seed, prove, cached=not no_cache)
        config.pluginmanager.register(_Shortcut(config))
    # The same files as `stepcheck check` takes, given the same arguments.
    workspace, reached = config.stash[_WORKSPACE], config.stash.setdefault(_REACHED, {})
    if path.parent not in reached:
        named = next(filter(session.isinitpath, path.parents), None)
        reached[path.parent] = bool(named and is_under(named, path))
    if not (reached[path.parent] or session.isinitpath(path)):
        return None
    if not (library := workspace.library(path)).root:
        return None
    if path.name == "book.toml":
        is_ours = is_book(path.parent)
        return SettingsFile.from_parent(parent, path=path) if is_ours else None
    try:
        wanted = is_source(path, library.settings, library.root)
    except Diagnostic:
        wanted = is_source(path, Settings(""))  # its items report what is wrong with book.toml
    return MarkdownFile.from_parent(parent, path=path) if wanted else None


class Failed(Exception):
    pass


class StepItem(pytest.Item):
    def __init__(
        self,
        *,
        line: int,
        find: Callable[[], Iterable[Outcome]],
        is_known_to_pass: Callable[[], bool] = lambda: False,
        **node: Any,
    ) -> None:
        super().__init__(**node)
        self._line, self._find, self.is_known_to_pass = line, find, is_known_to_pass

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
        try:
            parts = page.parts
        except Diagnostic as problem:
            unreadable = [Outcome.of(problem)]
            yield StepItem.from_parent(self, name="source", line=1, find=lambda: unreadable)
            return
        seen = Counter[str]()
        for part in parts:
            seen[part.name] += 1
            yield StepItem.from_parent(
                self,
                name=part.name if seen[part.name] == 1 else f"{part.name}-{seen[part.name]}",
                line=part.line,
                find=partial(page.objections, part),
                is_known_to_pass=partial(page.is_known_to_pass, part),
            )

    def teardown(self) -> None:
        self._page.save_objections()


class _Shortcut:
    """Reports a cached pass without running it, as pytest's hooks would take most of the time."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    @cached_property
    def _is_unobserved(self) -> bool:
        """Whether no option, conftest or plugin could tell that an item was not run."""
        config = self._config
        hooks = (getattr(config.hook, f"pytest_runtest_{name}") for name in _BYPASSED_HOOKS)
        modules = {one.function.__module__ for hook in hooks for one in hook.get_hookimpls()}
        is_showing = config.getoption("setupshow", False)
        return not is_showing and all(module.startswith(_INDIFFERENT) for module in modules)

    def pytest_runtest_protocol(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> bool | None:
        # A file's last item always runs, and so tears down what the others set up.
        is_inner = nextitem is not None and nextitem.parent is item.parent
        if not (is_inner and isinstance(item, StepItem) and self._is_unobserved):
            return None
        if any(item.iter_markers()) or not item.is_known_to_pass():
            return None
        hook = item.ihook
        hook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        for when in ("setup", "call", "teardown"):
            call = pytest.CallInfo.from_call(lambda: None, when)
            hook.pytest_runtest_logreport(report=pytest.TestReport.from_item_and_call(item, call))
        hook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True
