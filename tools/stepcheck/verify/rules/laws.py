"""A `~` line that a step rests on must give a distribution: never negative, and of total 1."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from stepcheck.evaluate import Unevaluable
from stepcheck.ir import build
from stepcheck.ir.build import Misfit
from stepcheck.ir.kinds import LawName
from stepcheck.ir.nodes import Law, Relation
from stepcheck.ir.runs import Run, eliminated
from stepcheck.language.claims import Claim
from stepcheck.language.reader.expectations import summed_out
from stepcheck.language.reader.probabilities import density_of
from stepcheck.language.syntax.steps import Step
from stepcheck.source import Diagnostic
from stepcheck.verify.comparison import Refuted, Undecided
from stepcheck.verify.explain.failures import values_at
from stepcheck.verify.judge import Judge, Premise, check
from stepcheck.verify.situation import Situation

# A total that takes more work than this is left untried.
MOST_WORK = 300_000
_REMEDY = "Divide it by its total, narrow the declarations, or cite what makes it a distribution."


class LawChecks:
    """Each law is tried once, and under the hypotheses of a step only if it needs them."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._passed = set[Situation]()

    def require_distributions(self, step: Step) -> None:
        judge = self._judge
        if not (lines := judge.document.scope_of(step).distributions):
            return
        own = judge.situation_of(step)
        # By identity: the same formula may be printed in a step that takes it for no distribution.
        used = set(map(id, own.nodes))
        for law in (line.law.value for line in lines if line.variables.value):
            if id(law.parameters[0]) not in used:
                continue
            for fault, relation in _requirements(law):
                if not self._counter_example(Claim(relation, tested=own.claim.tested), ()):
                    continue
                in_this_case = Claim(relation, own.imposed_cases, tested=own.claim.tested)
                if point := self._counter_example(in_this_case, judge.premises([step])):
                    names = ", ".join(map(str, law.variables))
                    message = f"the distribution of {names} {fault}"
                    raise Diagnostic(step.span, message, "\n".join([*point, _REMEDY]))

    def _counter_example(self, claim: Claim, premises: Sequence[Premise]) -> list[str]:
        """A total that cannot be computed shows nothing, unless it has no value."""
        situation = self._judge.situation(claim, premises)
        situation = replace(situation, is_glance=True, most_work=MOST_WORK)
        if situation not in self._passed:
            try:
                with suppress(Unevaluable):
                    check(situation)
            except Refuted as found:
                if not isinstance(found, Undecided) or found.comparison.has_undefined:
                    return values_at(found.comparison, found.place)
            self._passed.add(situation)
        return []


def _requirements(law: Law) -> Iterator[tuple[str, Relation]]:
    """Each with the words for its failure."""
    if not (density := density_of(law)):
        return
    variables = list(law.variables)
    with suppress(Misfit):  # a law that cannot be summed as a whole
        if law.name == LawName.JOINT or not law.bound:
            total = eliminated(density, tuple(map(Run.whole, variables)))
        else:
            total = summed_out(density, variables)
        yield "does not add up to 1", Relation("=", total, build.UNIT)
    yield "is negative here", Relation(r"\ge", density, build.ZERO)
