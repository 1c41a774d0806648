"""`A \\Rightarrow B` claims the steps of B, given those of A."""

from dataclasses import dataclass, replace

from stepcheck.language.syntax.pieces import BACKWARD, FORWARD
from stepcheck.language.syntax.steps import Step
from stepcheck.language.syntax.tokens import Token
from stepcheck.source import Diagnostic

# The notes after `A \iff B` that also govern the way back.
SHARED_NOTES = ("from", "when", "tested", "say", "skip")


@dataclass(frozen=True)
class Arrow:
    sign: Token
    left: list[Step]
    right: list[Step]


def implied(steps: list[Step], arrows: list[Arrow], before: Step | None) -> list[Step]:
    """The steps that remain to be judged, once the arrows have said what each is given."""
    conclusions = {step for arrow in arrows for step in arrow.right}
    only_given: set[Step] = set()
    ways_back: list[Step] = []
    for arrow in (arrow for arrow in arrows if arrow.right):
        opens_formula = arrow.sign.start < steps[0].sign.start
        left = _statement_of(before) if before and opens_formula else arrow.left
        if not left or (opens_formula and arrow.sign.text != FORWARD):
            _object(arrow)
            continue
        if not any(step.notes or step.tags or step.role == "def" for step in left):
            only_given.update(set(left) - conclusions)
        if arrow.sign.text != FORWARD:
            ways_back += _way_back(arrow)
        if arrow.sign.text == BACKWARD:
            only_given.update(arrow.right)
        for step in arrow.right:
            step.given = left
    kept = [step for step in steps if step not in only_given]
    return sorted(ways_back + kept, key=lambda step: step.sign.start)


def _statement_of(last: Step) -> list[Step]:
    return [step for step in reversed(last.chain()) if step.formula == last.formula]


def _way_back(arrow: Arrow) -> list[Step]:
    last = arrow.right[-1]
    shared = [note for note in last.notes if note.keyword in SHARED_NOTES]
    steps = [
        replace(step, previous=None, notes=shared, tags=[], given=arrow.right)
        for step in arrow.left
    ]
    if arrow.sign.text == BACKWARD:
        steps[-1].notes, steps[-1].tags = last.notes, last.tags
    return steps


def _object(arrow: Arrow) -> None:
    span = arrow.right[0].right.source.span(arrow.sign.start)
    remedy = "Put a relation on each side of it, in one formula, or note the step `say`."
    for step in arrow.right:
        step.obstacle = Diagnostic(span, f"no relation stands before this `{arrow.sign}`", remedy)
