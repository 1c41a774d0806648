"""A book as pytest items: one for each formula with a step, each erratum, and `book.toml`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from stepcheck.manuscript import is_source
from stepcheck.results import Outcome, Report, Verdict
from stepcheck.source import Diagnostic
from stepcheck.terminal import describe, distinct
from stepcheck.verify.rules.ceilings import above_ceilings
from stepcheck.workspace.files import Verifier

if TYPE_CHECKING:
    from stepcheck.verify.examination import Examination

_VERIFIER = pytest.StashKey[Verifier]()


def collector_for(path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    config = parent.config
    if _VERIFIER not in config.stash:
        options = config.getoption("--stepcheck-seed"), config.getoption("--prove")
        config.stash[_VERIFIER] = Verifier(*options)
    try:
        wanted = path.name == "book.toml" or is_source(path)
    except Diagnostic:
        wanted = True  # its items report what is wrong with book.toml
    kind = SettingsFile if path.name == "book.toml" else MarkdownFile
    return kind.from_parent(parent, path=path) if wanted else None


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
                raise pytest.skip.Exception(outcome.detail, _use_item_location=True)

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
        library = self.config.stash[_VERIFIER].library(self.path)
        steps = (step for path in library.paths for step in library.document(path).steps)
        return above_ceilings(self.path.parent, (step.role for step in steps))


class MarkdownFile(pytest.File):
    def collect(self) -> Iterator[StepItem]:
        self._verifier = self.config.stash[_VERIFIER]
        try:
            self._slot = self._verifier.slot(self.path)
            jobs = list(self._jobs())
        except Diagnostic as problem:
            jobs = [("source", 1, partial(list, [Outcome.of(problem)]))]
        self._waiting, seen = len(jobs), Counter[str]()
        for name, line, find in jobs:
            seen[name] += 1
            unique = name if seen[name] == 1 else f"{name}-{seen[name]}"
            yield StepItem.from_parent(self, name=unique, line=line, find=find)

    def _jobs(self) -> Iterator[tuple[str, int, Callable[[], list[Outcome]]]]:
        document = self._verifier.library(self.path).document(self.path)
        if problems := [*document.file_problems()]:
            yield "source", problems[0].span.line, partial(list, map(Outcome.of, problems))
        broken = {formula for _, formula in document.problems}
        for number, formula in enumerate(document.exercise.formulas):
            steps = document.steps_by_formula.get(number, [])
            if steps or number in broken or (formula.display and document.layouts[number].rows):
                labels = [label for step in steps for label in step.labels]
                tags = [tag for step in steps for tag in step.tags]
                name = f"eq-{(tags + labels)[0]}" if labels else f"line-{formula.source.line}"
                yield name, formula.source.line, partial(self._outcomes, number, "")
        for erratum in document.exercise.errata:
            if erratum.wrong:
                find = partial(self._outcomes, None, erratum.id)
                yield f"erratum-{erratum.id}", erratum.span.line, find

    @cached_property
    def _cached(self) -> Report | None:
        return self._slot.load() if self._slot else None

    @cached_property
    def _examination(self) -> Examination:
        return self._verifier.examination(self.path)

    def _outcomes(self, formula: int | None, erratum: str) -> list[Outcome]:
        if self._cached:
            return [
                o for o in self._cached.outcomes if (o.formula, o.erratum) == (formula, erratum)
            ]
        examination = self._examination
        if formula is None:
            errata = examination.document.exercise.errata
            outcomes = [examination.of_erratum(e) for e in errata if e.id == erratum and e.wrong]
        else:
            outcomes = examination.of_formula(formula)
        self._waiting -= 1
        if self._slot and not self._waiting:
            self._verifier.keep(self._slot, examination.report())
        return outcomes
