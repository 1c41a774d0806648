"""`\\ne` with the note `in general`, which needs one point at which the sides differ."""

from collections.abc import Callable
from dataclasses import replace

from stepcheck.verify.checks.python import Rejected
from stepcheck.verify.comparison import Refuted, Undecided
from stepcheck.verify.sampling.coverage import Coverage
from stepcheck.verify.situation import Situation


def check_difference(situation: Situation, check: Callable[[Situation], object]) -> Coverage:
    """`check` decides an equation."""
    claim = situation.claim
    equation = replace(claim, relation=replace(claim.relation, sign="="), in_general=False)
    try:
        how = check(replace(situation, claim=equation))
    except Undecided:
        raise
    except Refuted:
        return Coverage(judged=1, differs=True)
    raise Rejected(f"the two sides never differ: they are equal {how}")
