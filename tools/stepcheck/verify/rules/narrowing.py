"""`tested` narrows the points that are drawn, and not the statement. The report says where."""

from collections.abc import Iterator
from dataclasses import replace

from stepcheck.language.declare.narrowing import Narrowing
from stepcheck.language.syntax.steps import Step
from stepcheck.verify.judge import Judge
from stepcheck.verify.rules.goals import delivering_chain, delivery, goal_of
from stepcheck.verify.situation import Situation


def narrowings_of(judge: Judge, step: Step) -> Iterator[Narrowing]:
    """The `tested` clauses and notes that took points away from the check of this step.

    A condition that several of them share is named only by the first."""
    named: set[str] = set()
    for narrowing in _narrowings(judge, step):
        if new := tuple(one for one in narrowing.conditions if one not in named):
            named.update(new)
            yield replace(narrowing, conditions=new)


def _narrowings(judge: Judge, step: Step) -> Iterator[Narrowing]:
    document = judge.document
    if not document.has_narrowings:
        return
    if step.role == "by":
        yield from document.claim(step).tested  # the function picks its own points
    elif step.role == "claim":
        yield from _felt(judge, judge.situation_of(step))
        for label in step.named("proves"):
            goal = goal_of(judge, step, label)
            wanted, premises = delivery(judge, goal, delivering_chain(judge, goal, step))
            yield from _felt(judge, judge.situation(wanted, premises))
    elif step.role == "goal":
        for other in document.steps:
            if set(other.named("proves")) & set(step.labels):
                yield from _narrowings(judge, other)


def _felt(judge: Judge, situation: Situation) -> Iterator[Narrowing]:
    yield from situation.claim.tested
    yield from judge.bearing_on(situation, judge.document.tested)
