"""One file's verdicts, whole or in parts, from the cache where it has them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from threading import RLock
from time import process_time
from typing import TYPE_CHECKING, Any, NamedTuple

from stepcheck.manuscript.partial import count_unchecked
from stepcheck.results import Outcome, Report, Verdict
from stepcheck.workspace.library import Library

if TYPE_CHECKING:  # a run that is served from the cache never needs NumPy
    from stepcheck.verify.examination import Examination

# The precision of ball arithmetic is one setting for the whole process, so threads take turns.
EVALUATING = RLock()
# The manual's average, for a page that has never been timed.
SECONDS_PER_CHARACTER = 1e-4


class Part(NamedTuple):
    """A formula, an erratum or, with neither, what is wrong outside them."""

    name: str
    line: int
    formula: int | None = None
    erratum: str = ""


@dataclass(eq=False)
class Page:
    library: Library
    path: Path
    seed: int = 0
    prove: bool = False
    _has_unsaved: bool = False

    @cached_property
    def examination(self) -> Examination:
        from stepcheck.verify.examination import Examination

        return Examination(self.library.document(self.path), self.library, self.seed, self.prove)

    @contextmanager
    def _examining(self) -> Iterator[Examination]:
        from stepcheck.verify.memory import remembering

        cache = self.library.cache
        with EVALUATING, remembering(cache if cache.folder else None):
            yield self.examination

    @property
    def expected_seconds(self) -> float:
        timed = self.library.cache.seconds(self.library.name_of(self.path))
        return timed or SECONDS_PER_CHARACTER * len(str(self.library.text(self.path)))

    def cached_report(self) -> Report | None:
        report: Report | None = self._load("report")
        return report

    def report(self) -> Report:
        if report := self.cached_report():
            return report
        with self._examining() as examination:
            started = process_time()
            unchecked = count_unchecked(examination.document.exercise)
            report = replace(examination.report(), unchecked=unchecked)
        self._store("report", report, bool(report.failures))
        self.library.cache.record_seconds(self.library.name_of(self.path), process_time() - started)
        return report

    def counted(self) -> tuple[str, ...]:
        """What the book's ceilings count, found without checking anything."""
        if (roles := self._load("counted")) is None:
            if report := self.cached_report():
                roles = report.roles
            else:
                with self._examining() as examination:
                    roles = examination.counted()
            self._store("counted", roles)
        return tuple(roles)

    @cached_property
    def parts(self) -> list[Part]:
        cache = self.library.cache
        key = cache.folder and ("parts", self.library.key_of_reading(self.path))
        if (parts := cache.load(key)) is None:
            cache.store(key, parts := list(self._parts()))
        return list(parts)

    def _parts(self) -> Iterator[Part]:
        document = self.library.document(self.path)
        if problems := document.file_problems():
            yield Part("source", problems[0].span.line)
        broken = {formula for _, formula in document.problems}
        for number, formula in enumerate(document.exercise.formulas):
            steps = document.steps_by_formula.get(number, [])
            if steps or number in broken or (formula.display and document.layouts[number].rows):
                labels = [label for step in steps for label in step.labels]
                tags = [tag for step in steps for tag in step.tags]
                name = f"eq-{(tags + labels)[0]}" if labels else f"line-{formula.source.line}"
                yield Part(name, formula.source.line, number)
        for erratum in document.exercise.errata:
            if erratum.wrong:
                yield Part(f"erratum-{erratum.id}", erratum.span.line, erratum=erratum.id)

    @cached_property
    def _known(self) -> dict[Part, list[Outcome]]:
        known: dict[Part, list[Outcome]] = self._load("objections") or {}
        if len(known) < len(self.parts) and (report := self.cached_report()):
            found = defaultdict(list)
            for outcome in _objections(report.outcomes):
                found[outcome.formula, outcome.erratum].append(outcome)
            known = {part: found[part.formula, part.erratum] for part in self.parts}
            self._store_objections(known)
        return known

    def is_known_to_pass(self, part: Part) -> bool:
        return self._known.get(part) == []

    def objections(self, part: Part) -> list[Outcome]:
        """Its failures and skips."""
        if part not in self._known:
            with self._examining() as examination:
                self._known[part] = _objections(_outcomes(examination, part))
            self._has_unsaved = True
        return self._known[part]

    def save_objections(self) -> None:
        """Adds those found here to those that other processes have found."""
        if self._has_unsaved and self._key:
            known = (self._load("objections") or {}) | self._known
            self._has_unsaved = False
            self._store_objections(known)
            if len(known) == len(self.parts):
                self.report()

    def _store_objections(self, known: dict[Part, list[Outcome]]) -> None:
        failed = any(one.verdict.failed for found in known.values() for one in found)
        self._store("objections", known, failed)

    @cached_property
    def _key(self) -> tuple[object, ...] | None:
        library = self.library
        if library.cache.folder and library.outline(self.path).is_self_contained:
            return library.key_of(self.path), self.seed, self.prove
        return None

    @cached_property
    def _paths(self) -> dict[str, Path]:
        library = self.library
        named = (self.path, *library.used(self.path), *library.inputs(self.path))
        return {library.name_of(path): library.resolved(path) for path in named} | {"": self.path}

    def _load(self, what: str) -> Any:
        if not self._key:
            return None
        cache, key = self.library.cache, (what, self._key)
        found = cache.load(key, self._paths)
        return cache.load((key, str(self.path)), self._paths) if found is None else found

    def _store(self, what: str, value: object, has_failures: bool = False) -> None:
        """The words of a failure may name files, so they serve only runs that spell them alike."""
        if self._key:
            key = what, self._key
            spelled = key, str(self.path)
            self.library.cache.store(spelled if has_failures else key, value, self._paths)


def _objections(outcomes: Iterable[Outcome]) -> list[Outcome]:
    return [one for one in outcomes if one.verdict.failed or one.verdict == Verdict.SKIPPED]


def _outcomes(examination: Examination, part: Part) -> list[Outcome]:
    document = examination.document
    if part.formula is not None:
        return examination.of_formula(part.formula)
    if part.erratum:
        return [examination.of_erratum(e) for e in document.exercise.errata if e.id == part.erratum]
    return list(map(Outcome.of, document.file_problems()))
