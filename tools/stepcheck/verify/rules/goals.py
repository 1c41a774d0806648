"""Whether a step delivers the formula that the problem asks to show."""

from dataclasses import replace

from stepcheck.ir import build
from stepcheck.ir.nodes import Expr, Relation, Substitute
from stepcheck.language.claims import Claim, assertable, printed
from stepcheck.language.reader.builtins import ORDER
from stepcheck.language.reader.complex_numbers import comparable
from stepcheck.language.syntax.steps import Step
from stepcheck.source import Diagnostic
from stepcheck.verify.judge import Judge, Premise, check


def goal_of(judge: Judge, step: Step, label: str) -> Step:
    home, goal = judge.document.cited(label, step.span)
    if goal.role != "goal" or home is not judge.document:
        raise Diagnostic(step.span, f"{label} is not a goal of this file", "Note it `% goal`.")
    return goal


def inheriting(claim: Claim, chain: list[Claim]) -> Claim:
    """A formula with no `const in` or `as` of its own is read under those of its derivation."""
    varying = claim.varying or next((step.varying for step in chain if step.varying), ())
    limit = claim.limit or next((step.limit for step in chain if step.limit), None)
    tested = claim.tested + tuple(narrowing for step in chain for narrowing in step.tested)
    return replace(claim, varying=varying, limit=limit, tested=tuple(dict.fromkeys(tested)))


def delivering_chain(judge: Judge, goal: Step, last: Step) -> list[Step]:
    """A chain that ends with `last` and has the goal's sides as its ends, on fewest hypotheses."""
    if spelt_out := _spelt_out(judge, goal, last):
        return spelt_out
    document = judge.document
    wanted, chain = document.claim(goal), []
    like = replace(inheriting(wanted, [document.claim(last)]), limit=None)
    left, right = map(_without_remainder, wanted.relation.children)
    ends = _without_remainder(document.claim(last).relation.right)
    starts = [
        other
        for one, other in ((right, left), (left, right))
        if judge.same(*comparable(one, ends), like)
    ]
    for step in last.chain() if starts else ():
        if step.role in ("say", "goal"):
            break
        chain.append(step)
        members = [_without_remainder(document.claim(step).relation.left)]
        if any(
            judge.same(*comparable(start, member), like) for start in starts for member in members
        ):
            return chain
    raise Diagnostic(
        last.span,
        f"this step does not say the same as the goal at {goal.span}",
        "End a chain whose first and last members are the two sides of the goal.",
    )


def _spelt_out(judge: Judge, goal: Step, last: Step) -> list[Step]:
    """The chain that prints the goal's own sides, unless a shorter one might assume less."""
    document, chain = judge.document, []
    wanted, end = document.claim(goal).relation.children, document.claim(last).relation.right
    for step in last.chain():
        claim = document.claim(step)
        has_notes = step.named("from") or claim.tested or claim.varying or claim.limit
        if step.role != "claim" or (step is not last and has_notes):
            break
        chain.append(step)
        if (claim.relation.left, end) == wanted:
            return chain
    return []


def delivery(judge: Judge, goal: Step, chain: list[Step]) -> tuple[Claim, tuple[Premise, ...]]:
    """The goal as its chain delivers it, and the premises of that chain."""
    document = judge.document
    wanted = inheriting(document.claim(goal), [document.claim(step) for step in chain])
    premises = judge.premises(chain)
    premises += judge.assumed(step for step in chain if step.role in ("assume", "skip"))
    return wanted, premises


def require_delivered(judge: Judge, goal: Step, last: Step) -> None:
    """Raises as `check` does if the goal itself fails under the premises of its derivation."""
    document, chain = judge.document, delivering_chain(judge, goal, last)
    wanted, premises = delivery(judge, goal, chain)
    for premise in premises:
        if premise.step.role == "skip":
            raise Diagnostic(
                last.span, f"the goal rests on the skipped step at {premise.step.span}"
            )
        if premise.step.role == "goal":
            if premise.step is goal:
                raise Diagnostic(
                    last.span, "this step rests on assuming its own goal", "Derive it."
                )
            raise Diagnostic(
                last.span, "this step rests on another goal", "Cite the step that proves it."
            )
        if _restates(judge, premise.claim.relation, wanted.relation):
            message = f"this step rests on {premise.step.span}, which assumes the goal"
            raise Diagnostic(last.span, message, "Derive it from what the problem gives.")
    if any(step.role == "by" for step in chain):
        if len(chain) > 1 or wanted.relation.sign != document.claim(last).relation.sign:
            remedy = "Print the goal's own relation as the step that Python checks."
            raise Diagnostic(last.span, "a chain with a Python step cannot deliver a goal", remedy)
    elif len(chain) > 1 or wanted != document.claim(last):
        check(judge.situation(assertable(wanted, goal), premises))


def _without_remainder(side: Expr) -> Expr:
    """No two O(...) are equal. The goal's own rate is tested when the goal is checked."""
    for term in printed(side, ORDER):
        side = Substitute(side, term, build.ZERO, shape=side.shape)
    return side


def _restates(judge: Judge, premise: Relation, goal: Relation) -> bool:
    if (premise.sign == "=") != (goal.sign == "="):
        return False
    orders = [goal.children] * (premise.sign == goal.sign) + [goal.children[::-1]] * (
        premise.sign == "=" or premise.sign != goal.sign
    )
    return any(all(map(judge.same, premise.children, sides)) for sides in orders)
