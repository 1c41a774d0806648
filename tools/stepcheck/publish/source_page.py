"""One page by itself. Reading its LaTeX is slow, and waits until something needs the result."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TypedDict

from stepcheck.manuscript import parse_exercise, walk
from stepcheck.manuscript.model import Erratum, Exercise
from stepcheck.publish.equations import EquationBuilder, Layouts
from stepcheck.publish.errata import flags
from stepcheck.publish.model import Equation, Target
from stepcheck.publish.words import read_words
from stepcheck.results import Report, Verdict
from stepcheck.source import Diagnostic, Span
from stepcheck.store import Stored, digest
from stepcheck.tex import collect_macros
from stepcheck.tex.tree import Items


@dataclass(frozen=True)
class BuildCache:
    """What the pages and editions of one build share."""

    # Where pages are kept from one build to the next, if they are.
    folder: Path | None
    layouts: Layouts = field(default_factory=dict)
    _reasons: dict[Erratum, Exercise] = field(default_factory=dict)

    def why(self, erratum: Erratum) -> Exercise:
        if erratum not in self._reasons:
            # The padding makes an error point at the erratum's block.
            text = "\n" * (erratum.span.line - 1) + erratum.why
            self._reasons[erratum] = parse_exercise(text, erratum.span.path)
        return self._reasons[erratum]


@dataclass(frozen=True)
class PageMaths:
    """All the maths of a page."""

    # For each of `SourcePage.texts`.
    equations: tuple[tuple[Equation, ...], ...]
    # For each erratum.
    wrong: tuple[Equation | None, ...]
    conditions: tuple[Items, ...]
    targets: Mapping[str, Target]
    tags: frozenset[str]
    problems: tuple[Diagnostic, ...]
    read: Callable[[str], Items]


class Summary(TypedDict):
    """As much of a `PageMaths` as it takes to settle the book's references."""

    labels: list[str]
    tags: list[str]
    readable: bool


class SourcePage:
    def __init__(
        self,
        exercise: Exercise,
        report: Report,
        name: str,
        language: str,
        build_cache: BuildCache,
        corrected_tags: Mapping[str, Target],
        lent: Collection[str],
        shared: str,
    ) -> None:
        """`lent` has its labels that other pages cite, and `shared` hashes `corrected_tags`."""
        self._corrected, self._lent = corrected_tags, lent
        self.exercise, self.report, self.name = exercise, report, name
        self._language, self._layouts = language, build_cache.layouts
        # The page, and then the reason for each erratum.
        self.texts = (exercise, *map(build_cache.why, exercise.errata))
        self.digest = digest(name, exercise.version, report, sorted(lent), shared)
        kept = Stored(build_cache.folder, f"{name}.{language}.labels", self.digest)
        self.summary: Summary = kept.load() or self._summary(kept)

    def _summary(self, kept: Stored) -> Summary:
        maths = self.maths
        summary = Summary(
            labels=list(maths.targets), tags=sorted(maths.tags), readable=not maths.problems
        )
        kept.store(summary)
        return summary

    @cached_property
    def maths(self) -> PageMaths:
        exercise, *whys = self.texts
        cited = {label for text in self.texts for label, _ in text.citations}
        cited |= {erratum.tag for erratum in exercise.errata if erratum.tag} | {*self._lent}
        macros = collect_macros(exercise.macro_sources)
        words = read_words(self._language)
        builder = EquationBuilder(
            self.name,
            macros,
            words,
            cited,
            self._layouts,
            dict(exercise.words),
            flags(self.name, exercise.errata),
            self._corrected,
        )
        steps = defaultdict(list)
        for outcome in self.report.outcomes:
            if not outcome.erratum:
                steps[outcome.formula].append(outcome)
        shown = {token.meta.get("formula") for token in walk(exercise.tokens)}
        body = tuple(
            builder.numbered(formula, steps[position])
            if position in shown
            else Equation(formula.source, formula.display, ())
            for position, formula in enumerate(exercise.formulas)
        )
        reasons = [
            tuple(builder.bare(one.source, one.display) for one in why.formulas) for why in whys
        ]
        wrong = tuple(
            builder.bare(e.wrong, display=True) if e.wrong else None for e in exercise.errata
        )
        read = partial(builder.maths, span=Span(exercise.path))
        conditions = tuple(map(read, self.report.conditions))
        tags, problems = frozenset(builder.tags), tuple(builder.problems)
        return PageMaths((body, *reasons), wrong, conditions, builder.targets, tags, problems, read)

    @property
    def problems(self) -> list[Diagnostic]:
        """What cannot be read, unless the checker has said so already."""
        known = {failure.span for failure in self.report.failures}
        found = [problem for text in self.texts for problem in text.problems]
        found += () if self.summary["readable"] else self.maths.problems
        return [problem for problem in found if problem.span not in known]

    def standing(self, tag: str) -> int:
        """How good a place this is to send someone who cites the tag. Lower is better."""
        steps = [step for step in self.report.outcomes if not step.erratum]
        if any(step.proves == tag for step in steps):
            return 0
        verdicts = {step.verdict for step in steps if tag in step.labels}
        if any(verdict.verified for verdict in verdicts):
            return 1
        return 2 if Verdict.DEFINITION in verdicts else 3
