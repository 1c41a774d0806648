"""Follows a bound on a sequence far out, since it may fail only after many members."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import log

from stepcheck.evaluate.environment import TooLarge
from stepcheck.ir.gaussian_models import GaussianModel
from stepcheck.ir.nodes import Recursion, Symbol
from stepcheck.verify.comparison import compare, require
from stepcheck.verify.sampling import points
from stepcheck.verify.sampling.coverage import Coverage
from stepcheck.verify.sampling.screening import FEWEST_POINTS, SCREENING, Screen
from stepcheck.verify.sampling.slack import relation_slack
from stepcheck.verify.situation import Situation
from stepcheck.verify.spaces.space import Space

LENGTHS = (8, 16, 30, 60, 250, 990)
# The work allowed at one length. That of a Gaussian model is mostly in fast matrix products.
RECURSION_WORK, MODEL_WORK = 1_500_000, 6_000_000
IDENTITY_WORK = 400_000
# Far out, a sequence ties with its limit at any precision, so only a crossing counts.
_WEAKENED = {"<": r"\le", r"\le": r"\le", ">": r"\ge", r"\ge": r"\ge", "=": "="}
INSIDE_EDGE = 1e-5


def follow_chains(situation: Situation, coverage: Coverage) -> None:
    """For a step with a threshold, in a recursion or a Gaussian model. Raises `Refuted`."""
    claim, nodes = situation.claim, situation.nodes
    sign = _WEAKENED.get(claim.relation.sign)
    if not (sign and situation.has_thresholds):
        return
    if situation.is_glance or situation.is_rough or situation.has_equations:
        return
    members = [v for node in nodes if isinstance(node, GaussianModel) for v in node.variables]
    families = members + [node.knot.symbol for node in nodes if isinstance(node, Recursion)]
    lengths = {size for each in families for slot in each.slots for size in slot.extent.sizes}
    for size in filter(lengths.__contains__, situation.size_choices.variable):
        weak = replace(situation, claim=replace(claim, relation=replace(claim.relation, sign=sign)))
        allowed = MODEL_WORK if members else RECURSION_WORK
        _climb(weak, size, coverage, allowed if situation.is_ordering else IDENTITY_WORK)


def _climb(situation: Situation, size: Symbol, coverage: Coverage, allowed: float) -> None:
    """Two short lengths show how the work grows, and so how far it can go."""
    sign, choices = situation.claim.relation.sign, situation.size_choices
    screen = Screen(
        situation,
        lambda sample: require(compare(situation, sample), sign),
        partial(relation_slack, situation),
        coverage,
        patience=allowed / SCREENING,
    )

    def work_at(length: int) -> float:
        space = Space(situation.symbols, choices.nearest(choices.assignments()[-1], [size], length))
        with space.limited(allowed):
            found = points.plain_candidates(situation, space, situation.rng(length))
            screen(found[: FEWEST_POINTS if space.width else 1], SCREENING)
        work = max(space.spent, 1)
        with suppress(TooLarge), space.limited(allowed):
            screen(points.at_edges(found, INSIDE_EDGE), SCREENING)
        return work

    with suppress(TooLarge):
        length, work = LENGTHS[0], work_at(LENGTHS[0])
        ahead = [LENGTHS[1]] if work < allowed / 8 else []
        while ahead:
            shorter, less, length = length, work, ahead[-1]
            work = work_at(length)
            power = max(1, log(work / less) / log(length / shorter))
            ahead = [n for n in LENGTHS if n > length and work * (n / length) ** power <= allowed]
