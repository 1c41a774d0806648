"""An erratum for a formula is a test: the wrong form must be refuted."""

from dataclasses import replace

from stepcheck.language.claims import assertable, read_claim
from stepcheck.language.names.scope import Scope
from stepcheck.language.reader.reader import ShapeError
from stepcheck.language.syntax.steps import Step
from stepcheck.manuscript import Erratum
from stepcheck.source import Diagnostic
from stepcheck.tex import parse
from stepcheck.verify.checks.python import Rejected
from stepcheck.verify.comparison import Refuted, Undecided
from stepcheck.verify.judge import Judge, check
from stepcheck.verify.memory import remembered
from stepcheck.verify.rules.goals import delivering_chain, inheriting
from stepcheck.verify.situation import Situation


def _derivation(judge: Judge, right: Step) -> list[Step]:
    """The steps whose notes say under which conditions the right form holds."""
    for step in judge.document.steps if right.role == "goal" else ():
        if set(step.named("proves")) & set(right.labels):
            return [right, *delivering_chain(judge, right, step)]
    return right.chain()


def refute(judge: Judge, erratum: Erratum) -> str:
    """How the wrong form fails. Raises a `Diagnostic` if it does not."""
    assert erratum.wrong
    document = judge.document
    right = document.cited(erratum.tag, erratum.span)[1]
    steps = document.cut(parse(erratum.wrong, document.scope.macros), -1)
    if not steps:
        raise Diagnostic(
            erratum.wrong.span(), "the wrong form has no relation sign", "Give all of it."
        )
    for wrong in steps:
        try:
            derivation = [wrong] if wrong.notes else _derivation(judge, right)
            if _is_refuted(judge, wrong, derivation, document.scope_of(right)):
                return "refuted by a counter-example"
        except ShapeError as clash:
            return f"refuted: {clash.message}"
    raise Diagnostic(
        erratum.wrong.span(),
        f"the wrong form of erratum {erratum.id} holds at every point tried",
        "Check that it is the misprint, or make the erratum `kind: text`.",
    )


def _is_refuted(judge: Judge, wrong: Step, derivation: list[Step], scope: Scope) -> bool:
    document = judge.document
    claim = read_claim(wrong, scope)
    for step in derivation:
        for name in step.noted("by"):
            try:
                judge.python.check(name.text, claim, wrong.span)
            except Rejected:
                return True
            return False
    steps = [document.claim(step) for step in derivation if step.role in ("claim", "goal")]
    cases = tuple(case for other in steps for case in other.cases if other is not claim)
    inherited = inheriting(replace(claim, cases=claim.cases + cases), steps)
    premises = judge.premises(derivation) + judge.assumed(
        s for s in derivation if s.role == "assume"
    )
    try:
        claim = assertable(inherited, wrong)
    except Diagnostic:  # the misprint may be an `=` where the right form has a limit or a constant
        claim = assertable(replace(inherited, varying=(), limit=None), wrong)
    return _has_counter_example(judge.situation(claim, premises))


@remembered
def _has_counter_example(situation: Situation) -> bool:
    try:
        check(situation)
    except Undecided:
        raise
    except Refuted:
        return True
    return False
