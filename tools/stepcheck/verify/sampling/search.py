"""Walks downhill towards a violation that no draw would hit."""

import numpy as np

from stepcheck.evaluate.interpreter import ALLOWED_SIGNS
from stepcheck.evaluate.numbers import Array
from stepcheck.ir import build
from stepcheck.ir.nodes import Apply, Expr, Relation
from stepcheck.language.claims import Claim
from stepcheck.verify.sampling import points
from stepcheck.verify.sampling.constraints import DEFINITE_SIGNS, satisfied
from stepcheck.verify.sampling.refinement import Candidates
from stepcheck.verify.sampling.screening import Screen
from stepcheck.verify.sampling.slack import ROUNDING, Slack, surveyed
from stepcheck.verify.sampling.solver import with_neighbours
from stepcheck.verify.spaces.space import Sample

ROUNDS = 24
# A round evaluates about this many points, for as many walkers as that allows.
BATCH, WALKERS = 240, (3, 24)
# With so many numbers to move, most walks reach a dead end, and three times as many are affordable.
CROWDED = range(20, 60)
FIRST_STEP, GROWTH, SHRINKAGE, LONGEST_STEP = 0.2, 1.6, 0.45, 12
PROBE = 1e-3
# A walker this far past the boundary needs to go no further.
CLEAR = -1e-3
# The work allowed for the walks at one choice of sizes, and the most numbers that they may move.
SEARCHING, WALKED_WIDTH = 30_000, 300
ROUGH_WALKERS, OPPOSED_STARTS = 4, 12
# Floats cannot tell a smaller gap from a tie, or from saturation.
RESOLVED, BESIDE_TIE = 1e-13, 1e-3


def search(screen: Screen, found: Candidates, slack: Array, work: float, solving: bool) -> None:
    """From screened points and their slack. With `solving`, also for edges and ties."""
    situation, space = screen.situation, found.constraints.space
    starts = found[_lowest_first(slack, space.remoteness(found.raw[: slack.shape[1]]))]
    if not (screen.slack and len(starts) and space.continuous.any()):
        return
    raw = starts.raw[:OPPOSED_STARTS]
    affordable = not situation.is_rough or work * space.width < SEARCHING / ROUGH_WALKERS
    if not situation.has_equations and space.width <= WALKED_WIDTH and affordable:
        ends = _descended(screen.slack, starts[: ROUGH_WALKERS if situation.is_rough else None])
        screen(ends, work)
        screen.coverage.searched = True
        raw = np.concatenate([ends.raw[: OPPOSED_STARTS // 2], raw])[:OPPOSED_STARTS]
    if not solving or situation.is_rough:
        return
    # A walk stops at the edge of a condition, and never lands on a tie.
    if situation.conditions and (fails := _opposite(situation.claim, "<")):
        screen(points.meeting(situation, fails, space, raw), work)
        screen.coverage.searched = True
    if situation.is_strict and (ties := _opposite(situation.claim, "=")):
        raw = raw + BESIDE_TIE * situation.rng(0).standard_normal(raw.shape) * space.continuous
        raw = raw[surveyed(screen.slack, Sample(space, raw))[0] > RESOLVED]
        # Refining a tie is slow, and a batch that overruns is lost whole, so the first is small.
        screen.judge(points.meeting(situation, ties, space, raw), SEARCHING, SEARCHING)


def _descended(slack: Slack, starts: Candidates) -> Candidates:
    """The best point of each walk. Only the signs of slopes are used, so any scale will do."""
    space, conditions = starts.constraints.space, starts.constraints.conditions
    columns = np.flatnonzero(space.continuous)
    usual = int(np.clip(BATCH // (len(columns) + 1), *WALKERS))
    starts = starts[: usual * (3 if len(columns) in CROWDED else 1)]
    raw, best, count = starts.raw.copy(), starts.raw.copy(), len(starts)
    # One walker in three lowers the slack itself, and the others its share of the terms.
    measures, walkers = np.resize([1, 1, 0], count), np.arange(count)
    lowest, deadline = np.full(count, np.inf), space.spent + SEARCHING * max(1, count / usual)
    steps = FIRST_STEP * np.where(space.linear, np.clip(abs(raw), 0.1, None), 1)[:, columns]
    heading = np.zeros(steps.shape)
    for number in range(ROUNDS):
        batch = with_neighbours(raw, columns, PROBE * steps)
        values = surveyed(slack, Sample(space, batch, is_passing=True)).reshape(2, count, -1)
        allowed = np.isfinite(values[1, :, 0])
        if conditions:
            allowed &= satisfied(conditions, space.at(raw, exact=False))
        heights = values[measures, walkers]
        better = allowed & (heights[:, 0] < lowest)
        best[better], lowest[better] = raw[better], heights[better, 0]
        clear = allowed & (values[1, :, 0] < CLEAR) & (values[0, :, 0] < -ROUNDING)
        if space.spent > deadline or clear.all():
            break
        downhill = 1.0 * (heights[:, :1] > heights[:, 1:]) - (heights[:, :1] < heights[:, 1:])
        downhill[~allowed | clear] = 0
        turned = downhill * heading
        steps *= np.where(
            turned > 0, GROWTH, np.where((turned < 0) | ~allowed[:, None], SHRINKAGE, 1)
        )
        steps = np.minimum(steps, LONGEST_STEP + (space.linear * abs(raw))[:, columns])
        heading = np.where(turned < 0, 0, downhill)
        raw[~allowed] = best[~allowed]
        raw[:, columns] += heading * steps
        if not number:
            used = downhill.any(0)
            columns, steps, heading = columns[used], steps[:, used], heading[:, used]
            if not len(columns):
                break
    return Candidates(starts.constraints, best, np.tile(space.continuous, (count, 1)))


def _least(gap: Expr, claim: Claim) -> Expr:
    for at, index in enumerate(claim.indices):
        gap = build.total(gap, build.ref(index), None, "Min", () if at else claim.cases)
    return gap


def _opposite(claim: Claim, sign: str) -> Claim | None:
    """That an ordering fails (`<`) or ties (`=`), for some value of its free indices."""
    relation = claim.relation
    gap = build.subtract(relation.left, relation.right)
    if relation.sign in DEFINITE_SIGNS:
        gap = build.of_matrix("determinant", gap)
    elif relation.sign == r"\ne":
        if sign == "=" and not claim.indices:
            return Claim(Relation("=", relation.left, relation.right, shape=relation.shape))
        gap = Apply("sqrt", (Apply("squared_norm", (gap,)),))
    elif relation.sign == "=":
        return None
    elif sum(ALLOWED_SIGNS[relation.sign]) < 0:
        gap = build.negate(gap)
    return Claim(Relation(sign, _least(gap, claim), build.ZERO))


def _lowest_first(slack: Array, remoteness: Array) -> Array:
    """Where to start: by turns the points of least slack, and the most ordinary ones."""
    known = np.flatnonzero(np.isfinite(slack[1]))
    rankings = [known[np.argsort(key[known], kind="stable")] for key in (slack[1], remoteness)]
    return np.array(list(dict.fromkeys(np.stack(rankings, 1).ravel())), dtype=int)
