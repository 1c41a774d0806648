"""Where two rows of a `cases` both apply, they must agree, since only the first is evaluated."""

from collections.abc import Iterator
from contextlib import suppress

from stepcheck.evaluate import Unevaluable
from stepcheck.ir import build
from stepcheck.ir.nodes import Cases, Expr, Relation, walk
from stepcheck.language.claims import Claim
from stepcheck.language.syntax.steps import Step
from stepcheck.language.syntax.tokens import deep
from stepcheck.verify.comparison import Refuted, Undecided
from stepcheck.verify.judge import Judge, check


def require_agreeing_cases(judge: Judge, step: Step, formula: Expr, claim: Claim | None) -> None:
    """`formula` is what the step prints. Only the points that `claim` speaks of count."""
    tokens = deep((*step.left.tokens, *step.right.tokens))
    if not any(token.kind == "table" and token.text == "cases" for token in tokens):
        return
    conditions, tested = (claim.cases, claim.tested) if claim else ((), ())
    for node in walk(formula, through_definitions=False):
        for agreement in _agreements(node) if isinstance(node, Cases) else ():
            wanted = Claim(agreement, conditions, tested=tested)
            try:
                # Most rows never overlap, which shows nothing: only a counter-example counts.
                with suppress(Unevaluable, Undecided):
                    check(judge.situation(wanted, judge.premises([step])))
            except Refuted as found:
                found.reason = "two rows of `cases` apply here, and these are their values"
                raise


def _agreements(node: Cases) -> Iterator[Relation]:
    """For each row, that it equals the earlier ones wherever they apply too."""
    rows = [(tests, value) for tests, value in node.branches if tests]
    for at, (tests, value) in enumerate(rows[1:], 1):
        elsewhere = ((), build.like(build.ZERO, value))
        earlier = [(others + tests, other) for others, other in rows[:at]]
        own = [(both, value) for both, _ in earlier]
        sides = (Cases((*each, elsewhere), shape=node.shape) for each in (earlier, own))
        yield Relation("=", *sides, shape=node.shape)
