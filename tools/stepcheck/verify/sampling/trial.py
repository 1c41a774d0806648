"""Tries a step of any kind everywhere that its cost allows. Floats screen, and balls decide."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from stepcheck.evaluate.environment import TooLarge
from stepcheck.evaluate.numbers import Array
from stepcheck.verify.sampling import points
from stepcheck.verify.sampling.coverage import Coverage
from stepcheck.verify.sampling.growth import Growth
from stepcheck.verify.sampling.long_sums import lengthen_sums
from stepcheck.verify.sampling.ordinary import Check, Passed, at_usual_sizes
from stepcheck.verify.sampling.refinement import Candidates
from stepcheck.verify.sampling.screening import JUDGING, Screen
from stepcheck.verify.sampling.search import search
from stepcheck.verify.sampling.slack import Slack
from stepcheck.verify.sampling.sweep import sweep
from stepcheck.verify.situation import Situation

# The most numbers in a point for which a landmark, an edge or a tie is solved for.
SOLVED_WIDTH = 40
# The remoteness of a typical draw.
ORDINARY = 0.7
# Quadrature that takes more work for each point is tried widely at one size, and at no larger ones.
COSTLY = 10_000
# If the wide points of an inequality are too much work together, they are cut into so many shares,
# each of which may take this many times the usual work.
SHARES, PATIENCE = 4, 12
# Nearer than this to the edge of its condition, an integral that converges is often too hard.
INSIDE_EDGE = 0.01


def try_everywhere(situation: Situation, check: Check, slack: Slack | None = None) -> Coverage:
    screen = Screen(situation, check, slack)
    passed = at_usual_sizes(situation, check, edges=situation.is_ordering)
    for each in passed:
        screen.coverage.include(each.sample, judged=True)
    if situation.is_glance:
        return screen.coverage
    usual = list({each.sample.space: each for each in passed}.values())
    typical = next((each for each in usual if 1 not in each.sample.space.sizes.values()), usual[-1])
    costly = situation.is_rough and typical.work > COSTLY
    # What is special about the smallest sizes is a branch, or a point that a search can reach.
    if (situation.has_thresholds or situation.has_equations or costly) and usual[0] is not typical:
        _explore(screen, usual[0])
    if not costly or usual[0] is typical:
        _explore(screen, typical)
    if not costly:
        visited = {tuple(each.sample.space.sizes.values()) for each in usual}
        Growth(screen, typical.sample.space.sizes, visited).run()
    return screen.coverage


def _in_shares(screen: Screen, found: Candidates, work: float) -> tuple[Candidates, Array]:
    """The points that were screened, and their slack."""
    patient = replace(screen, patience=PATIENCE)
    done, slacks = [], []
    for first in range(SHARES):
        rows = np.arange(first, len(found), SHARES)
        slacks.append(patient(found[rows], work))
        done.append(rows[: slacks[-1].shape[1]])
        if screen.situation.is_rough:  # with quadrature, one share takes long enough
            break
    return found[np.concatenate(done)], np.hstack(slacks)


def _explore(screen: Screen, passed: Passed) -> None:
    situation, space, work = screen.situation, passed.sample.space, passed.work
    if not space.width:
        return
    rng = situation.rng(space.width, *space.sizes.values())
    with suppress(TooLarge):
        found = points.wide_candidates(situation, space, rng)
        slack = screen(found, work)
        if situation.is_ordering and slack.size and np.isinf(slack).all() and not situation.filters:
            # All were too much work, and ordinary points alone say little about an inequality.
            found, slack = _in_shares(screen, found, work)
        small = space.width <= SOLVED_WIDTH and work < JUDGING
        if small and situation.has_thresholds and situation.landmarks and len(found):
            # At zeros and ties many slopes vanish, so the starts are the most ordinary points.
            nearest = found[np.argsort(abs(space.remoteness(found.raw) - ORDINARY), kind="stable")]
            screen(points.at_landmarks(situation, nearest, rng), work)
        if situation.is_ordering:
            search(screen, found, slack, work, solving=small)
        sweep(screen, space, work)
        lengthen_sums(screen, space)
        if situation.is_rough and situation.conditions and not situation.has_equations:
            # Quadrature affords few wide points, and none of them need be near an edge.
            plain = points.plain_candidates(situation, space, rng)
            screen(points.at_edges(plain, INSIDE_EDGE), work)
