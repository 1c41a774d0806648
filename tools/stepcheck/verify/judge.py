"""Decides single steps of one document: what each rests on, and whether it holds there."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np

from stepcheck.evaluate import Unevaluable
from stepcheck.ir.nodes import Expr, Relation
from stepcheck.language.claims import Claim, assertable
from stepcheck.language.declare.narrowing import Narrowing
from stepcheck.language.document import Document
from stepcheck.language.reader.reader import CONDITION_SIGNS
from stepcheck.language.syntax.steps import Step
from stepcheck.source import Diagnostic
from stepcheck.verify.checks import dependences
from stepcheck.verify.checks.constants import check_constant
from stepcheck.verify.checks.differences import check_difference
from stepcheck.verify.checks.extremes import with_extreme_functions
from stepcheck.verify.checks.limits import check_limit
from stepcheck.verify.checks.python import PythonChecks
from stepcheck.verify.checks.relations import check_relation, require_symmetric
from stepcheck.verify.comparison import Refuted, Undecided
from stepcheck.verify.memory import remembered
from stepcheck.verify.sampling.coverage import Coverage
from stepcheck.verify.situation import Situation


@dataclass(frozen=True)
class Premise:
    """A step that is taken as given: an assumption, a goal, or one skipped or left to Python."""

    document: Document
    step: Step

    @property
    def claim(self) -> Claim:
        claim = self.document.claim(self.step)
        if claim.relation.sign not in CONDITION_SIGNS or claim.varying or claim.limit:
            message = "only an equation or an inequality can serve as a hypothesis"
            raise Diagnostic(self.step.span, message, "Write the constant or the limit out.")
        if claim.in_general:
            message = "what holds only in general cannot serve as a hypothesis"
            raise Diagnostic(self.step.span, message, "Remove `in general`.")
        stationary = dependences.stationary_variables(self.document, self.step)
        return replace(assertable(claim, self.step), stationary_in=stationary)


@remembered
def check(situation: Situation) -> Coverage:
    """How the claim was checked. Raises `Refuted`, `Undecided` or `Unevaluable`."""
    claim = situation.claim
    with np.errstate(all="ignore"):
        dependences.require_no_frozen_symbol(situation, check_relation)
        if claim.in_general:
            return check_difference(situation, check)
        coverage = _by_kind(situation)
        if extreme := with_extreme_functions(situation):
            # Such functions may meet no hypothesis, or overflow: only a counter-example counts.
            with suppress(Unevaluable, Undecided):
                _by_kind(extreme)
        return coverage


def _by_kind(situation: Situation) -> Coverage:
    claim = situation.claim
    if claim.limit:
        return check_limit(situation)
    if claim.varying or claim.relation.sign == r"\propto":
        return check_constant(situation)
    if claim.relation.sign in (r"\succ", r"\succeq"):
        require_symmetric(situation)
    return check_relation(situation)


def _is_computed(document: Document, step: Step) -> bool:
    """Python shows a relation only for the values that it means, so a later step needs it given."""
    if step.role != "by":
        return False
    claim = document.claim(step)
    is_plain = not (claim.varying or claim.limit or claim.in_general)
    return is_plain and claim.relation.sign in CONDITION_SIGNS


class Judge:
    def __init__(self, document: Document, seed: int = 0, python: bool = False) -> None:
        self.document, self.seed = document, seed
        self.python = PythonChecks(document, python)

    def premises(self, steps: Iterable[Step]) -> tuple[Premise, ...]:
        """What the steps rest on. A cited claim holds wherever its own premises do."""
        found: dict[Step, Premise] = {}
        done: set[Step] = set()

        def follow(document: Document, step: Step, path: tuple[Step, ...]) -> None:
            for label in step.named("from"):
                home, cited = document.cited(label, step.span)
                if cited in (*path, step):
                    raise Diagnostic(
                        step.span, f"{label} rests on this very step", "Break the circle."
                    )
                if cited.role == "say":
                    message = f"{label} is only said, so nothing can follow from it"
                    raise Diagnostic(step.span, message, "Note it `assume`.")
                if cited.role in ("assume", "goal", "skip") or _is_computed(home, cited):
                    found[cited] = Premise(home, cited)
                if cited not in done:
                    done.add(cited)
                    follow(home, cited, (*path, step))

        for step in steps:
            follow(self.document, step, ())
        return tuple(found.values())

    def assumed(self, steps: Iterable[Step]) -> tuple[Premise, ...]:
        return tuple(Premise(self.document, step) for step in steps)

    def situation(self, claim: Claim, premises: Sequence[Premise]) -> Situation:
        hypotheses = tuple(premise.claim for premise in premises)
        seed = crc32(f"{self.seed} {self.document.exercise.name}".encode())
        whole = Situation(claim, hypotheses, self.document.restrictions, seed)
        return self._narrowed(whole) if self.document.has_narrowings else whole

    def _narrowed(self, whole: Situation) -> Situation:
        """A `tested` note acts as a `when`, and a `tested` clause as a `where`."""
        claims = (whole.claim, *whole.hypotheses)
        noted = [narrowing for claim in claims for narrowing in claim.tested]
        noted += self.document.tested_by_definitions([p for claim in claims for p in claim.parts])
        notes = self.bearing_on(whole, noted)
        cases = tuple(relation for note in notes for relation in note.relations)
        clauses = tuple(r for clause in self.document.tested for r in clause.relations)
        return replace(
            whole,
            claim=replace(whole.claim, cases=whole.claim.cases + cases, tested=notes),
            restrictions=whole.restrictions + clauses,
        )

    def bearing_on(
        self, situation: Situation, narrowings: Iterable[Narrowing]
    ) -> tuple[Narrowing, ...]:
        """Those that restrict something which the situation draws."""
        varied = {*situation.symbols, *situation.claim.indices}
        sizes = set(situation.size_choices.sizes)

        def bears(relation: Relation) -> bool:
            on_sizes = all(symbol.kind == "size" for symbol in relation.free)
            return bool(relation.free & (sizes if on_sizes else varied))

        return tuple(dict.fromkeys(n for n in narrowings if any(map(bears, n.relations))))

    def situation_of(self, step: Step) -> Situation:
        claim = assertable(self.document.claim(step), step)
        return self.situation(claim, self.premises([step]))

    def same(self, a: Expr, b: Expr, like: Claim | None = None) -> bool:
        """Whether two expressions are equal with no hypothesis; up to a constant if `like` is."""
        if a == b:
            return True
        if a.shape != b.shape:
            return False
        claim = Claim(Relation("=", a, b, shape=a.shape))
        if like:
            claim = replace(claim, varying=like.varying, cases=like.cases, tested=like.tested)
        return _holds(replace(self.situation(claim, ()), is_glance=True))


@remembered
def _holds(situation: Situation) -> bool:
    try:
        check(situation)
    except (Refuted, Unevaluable):
        return False
    return True
