"""Tries a step of any kind everywhere that its cost allows. Floats screen, and balls decide."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from math import log

import numpy as np

from stepcheck.evaluate.environment import TooLarge
from stepcheck.evaluate.numbers import Array
from stepcheck.ir.nodes import Symbol
from stepcheck.verify.sampling import points
from stepcheck.verify.sampling.constraints import satisfied
from stepcheck.verify.sampling.coverage import Coverage
from stepcheck.verify.sampling.draws import jittered
from stepcheck.verify.sampling.ordinary import Check, Passed, at_usual_sizes, decided
from stepcheck.verify.sampling.refinement import Candidates, certified
from stepcheck.verify.sampling.search import descended, lowest_first, opposite
from stepcheck.verify.sampling.slack import Slack, noise_of, surveyed, suspects
from stepcheck.verify.sampling.space import Sample, Sizes, Space
from stepcheck.verify.situation import Situation

# Budgets, in the evaluator's work, of which a millisecond does about 3,000.
SCREENING, JUDGING, SEARCHING, GROWING = 150_000, 20_000, 120_000, 100_000
# One evaluation is cut off at this many times what it was expected to need.
OVERRUN = 5
# However costly a step is, this many wide points are screened and this many suspects judged.
FEWEST_POINTS, FIRST_BATCH = 2, 8
# Balls cost at least this many times as much as floats, unless quadrature does the work.
BALL_COST = 30
# The sizes after the usual ones, and those to which an inequality goes on.
LARGER, LARGEST = (6, 11, 20), (100, 1000, 20_000)
# Until two sizes have been measured, work is taken to grow as this power of the size.
GROWTH_POWER = 3
LARGE_WIDE_POINTS = 24
# The most numbers in a point for which hypotheses are solved at larger sizes, or a walk is made.
SOLVED_WIDTH, WALKED_WIDTH = 150, 300
# The same for solving for a violation or for a landmark, and from how many starts.
OPPOSED_WIDTH, OPPOSED_STARTS = 40, 12
# Floats cannot tell a smaller gap from a tie, or from saturation.
RESOLVED, BESIDE_TIE = 1e-13, 1e-3
STRICT_SIGNS = ("<", ">", r"\succ", r"\ne")


def try_everywhere(situation: Situation, check: Check, slack: Slack | None = None) -> Coverage:
    """With no `slack` to screen them, as many points are judged as the budget allows."""
    return _Trial(situation, check, slack).run()


class _Trial:
    def __init__(self, situation: Situation, check: Check, slack: Slack | None) -> None:
        self.situation, self.check, self.slack = situation, check, slack
        self.coverage = Coverage()
        claim = situation.claim
        self.is_strict = claim.relation.sign in STRICT_SIGNS
        self.is_ordering = not claim.limit and claim.relation.sign not in ("=", r"\propto")
        # An identity of smooth functions cannot hold on one stretch and fail on the next.
        self.has_thresholds = self.is_ordering or situation.is_piecewise or bool(claim.limit)
        self._visited: set[tuple[int, ...]] = set()

    def run(self) -> Coverage:
        passed = at_usual_sizes(self.situation, self.check, edges=self.is_ordering)
        for each in passed:
            self.coverage.include(each.sample, judged=True)
            self._visited.add(tuple(each.sample.space.sizes.values()))
        by_space = list({each.sample.space: each for each in passed}.values())
        typical = next(
            (each for each in by_space if 1 not in each.sample.space.sizes.values()), by_space[-1]
        )
        if self.has_thresholds and not self.situation.is_rough:
            explored = by_space
        elif self.situation.has_equations or self.situation.is_rough:
            explored = [by_space[0], *([typical] if typical is not by_space[0] else [])]
        else:
            explored = [typical]
        for each in explored:
            self._explore(each, thoroughly=each is by_space[0] or each is typical)
        self._grow(typical)
        return self.coverage

    def _explore(self, passed: Passed, thoroughly: bool) -> None:
        situation, space, work = self.situation, passed.sample.space, passed.work
        if not space.width:
            return
        rng = situation.rng(space.width, *space.sizes.values())
        with suppress(TooLarge), space.limited(OVERRUN * SCREENING + 2 * FEWEST_POINTS * work):
            found = points.wide_candidates(situation, space, rng)
            slack = self._screen(found, work)
            found = found[: slack.shape[1]]
            small = thoroughly and space.width <= OPPOSED_WIDTH and work < JUDGING
            if small and self.has_thresholds and situation.landmarks and len(found):
                nearest = found[np.argsort(space.remoteness(found.raw), kind="stable")]
                self._screen(points.at_landmarks(situation, nearest, rng), work)
            if self.is_ordering:
                self._search(found, slack, work, solving=small)

    def _screen(self, found: Candidates, work: float) -> Array:
        """The slack of as many points as the budget allows. `work` is that of judging one."""
        situation, space = self.situation, found.constraints.space
        if not self.slack:
            self._judge(found, work, SCREENING)
            return np.zeros((2, 0))
        slack = self._survey(
            self.slack, found, work if situation.is_rough else max(1, work / BALL_COST)
        )
        found = found[: slack.shape[1]]
        unknown = np.flatnonzero(np.isnan(slack[1]))
        if len(unknown) and not (
            situation.has_equations or situation.is_rough or situation.is_piecewise
        ):
            # A pole is no suspect, but the point beside it is as good as any.
            beside = jittered(space, found.raw[unknown], situation.rng(len(unknown)))
            allowed = satisfied(situation.conditions, space.at(beside, exact=False))
            found = replace(found, raw=found.raw.copy())
            found.raw[unknown[allowed]] = beside[allowed]
            slack[:, unknown] = surveyed(self.slack, Sample(space, found.raw[unknown]))
        noise = noise_of(situation)
        rows = suspects(slack, space.remoteness(found.raw), noise if self.is_strict else -noise)
        cleared = np.setdiff1d(np.flatnonzero(np.isfinite(slack[1])), rows)
        self.coverage.include(Sample(space, found.raw[cleared]), judged=False)
        if situation.is_piecewise and not situation.is_rough:  # floats step over a switch
            rows = np.concatenate([rows, cleared])
        self._judge(found[rows], work, JUDGING)
        return slack

    def _survey(self, slack: Slack, found: Candidates, work: float) -> Array:
        space, parts, done = found.constraints.space, [np.zeros((2, 0))], 0
        start = space.spent
        while done < len(found) and space.spent - start < SCREENING:
            count = max(FEWEST_POINTS, int((SCREENING - (space.spent - start)) / work))
            if self.situation.is_rough:  # the hardest point sets the pace for its whole batch
                count = min(count, max(FIRST_BATCH, done))
            before, batch = space.spent, Sample(space, found.raw[done : done + count])
            with space.limited(2 * SCREENING + FEWEST_POINTS * work):
                parts.append(surveyed(slack, batch))
            done, work = done + len(batch), max(1, (space.spent - before) / len(batch))
        return np.hstack(parts)

    def _judge(self, found: Candidates, work: float, budget: float) -> None:
        space, done = found.constraints.space, 0
        start = space.spent
        while done < len(found) and space.spent - start < budget:
            count = max(FEWEST_POINTS, int((budget - (space.spent - start)) / max(work, 1)))
            before, batch = space.spent, found[done : done + count]
            with suppress(TooLarge), space.limited(2 * SCREENING + 2 * FEWEST_POINTS * work):
                for sample, _ in certified(batch):
                    if len(sample):
                        held = decided(self.situation, self.check, sample)[0]
                        self.coverage.include(held, judged=True)
            done, work = done + len(batch), (space.spent - before) / len(batch)

    def _search(self, found: Candidates, slack: Array, work: float, solving: bool) -> None:
        situation, space = self.situation, found.constraints.space
        starts = found[lowest_first(slack, space.remoteness(found.raw))]
        if not (self.slack and len(starts) and space.continuous.any()):
            return
        affordable = not situation.is_rough or work * space.width < SEARCHING / 10
        if not situation.has_equations and space.width <= WALKED_WIDTH and affordable:
            ends = descended(self.slack, starts[:4] if situation.is_rough else starts, SEARCHING)
            self._screen(ends, work)
            self.coverage.searched = True
            raw = np.concatenate([ends.raw[: OPPOSED_STARTS // 2], starts.raw])[:OPPOSED_STARTS]
        else:
            raw = starts.raw[:OPPOSED_STARTS]
        if solving and not situation.is_rough:
            self._solve_for_violations(self.slack, space, raw, work)

    def _solve_for_violations(self, slack: Slack, space: Space, raw: Array, work: float) -> None:
        """A walk stops at the edge of a condition, and never lands on a tie."""
        situation = self.situation
        if situation.conditions and (fails := opposite(situation.claim, "<")):
            self._screen(points.meeting(situation, fails, space, raw), work)
            self.coverage.searched = True
        if self.is_strict and (ties := opposite(situation.claim, "=")):
            raw = raw + BESIDE_TIE * situation.rng(0).standard_normal(raw.shape) * space.continuous
            raw = raw[surveyed(slack, Sample(space, raw))[0] > RESOLVED]
            self._judge(points.meeting(situation, ties, space, raw), work, SEARCHING)

    def _grow(self, typical: Passed) -> None:
        """Larger sizes: all together, each alone, and those beside the formula's own integers."""
        situation, base = self.situation, typical.sample.space.sizes
        sizes = [size for size in situation.size_choices.variable if size is not situation.limiting]
        if not sizes or (situation.is_rough and typical.work > GROWING / 2):
            return
        together = self._climb(base, sizes, LARGER)
        further = LARGER + LARGEST if self.is_ordering or situation.is_piecewise else LARGER
        budget = 2.0 * GROWING
        for size in sizes if further != LARGER or (together < LARGER[-1] and sizes[1:]) else ():
            if budget > 0:
                before = self._grown
                self._climb(base, [size], further)
                budget -= self._grown - before
        deadline = self._grown + GROWING
        for chosen, value in self._single_values(sizes, together):
            if self._grown < deadline:
                self._visit(situation.size_choices.nearest(base, chosen, value), search=False)

    def _single_values(
        self, sizes: list[Symbol], reached: int
    ) -> Iterator[tuple[list[Symbol], int]]:
        """Where one value of a size may differ from its neighbours."""
        if not (self.has_thresholds or self.situation.is_rough):
            return
        whole = sorted(
            {round(c) for c in self.situation.constants.values() if 3 <= c <= LARGEST[-1]}
        )
        beside = [value + step for value in whole for step in (0, 1, -1)]
        for value in [
            *beside,
            *range(2, LARGER[-1] if self.has_thresholds and not sizes[2:] else 0),
        ]:
            if value <= reached or reached == LARGER[-1]:
                yield from (([size], value) for size in sizes)

    _grown = 0.0

    def _climb(self, base: Sizes, chosen: list[Symbol], rungs: tuple[int, ...]) -> int:
        """The largest rung reached, going each time as far as the work so far allows."""
        reached, earlier, rung = 0, 0.0, rungs[0]
        while True:
            sizes = self.situation.size_choices.nearest(base, chosen, rung)
            work = self._visit(sizes, search=rung <= LARGER[-1])
            if work is None:
                return reached
            power = (
                max(1, log(work / earlier) / log(rung / reached))
                if earlier and work
                else GROWTH_POWER
            )
            ahead = [r for r in rungs if r > rung and work * (r / rung) ** power <= GROWING]
            if not ahead and not earlier and rung < rungs[-1] and work < GROWING / 2:
                ahead = [rungs[1]]
            if not ahead:
                return rung
            past = [r for r in ahead if r <= LARGER[-1]]
            reached, earlier, rung = rung, work, (past or ahead)[-1]

    def _visit(self, sizes: Sizes, search: bool) -> float | None:
        """The work of trying the step at these sizes, or None if it is too much."""
        situation, key = self.situation, tuple(sizes.values())
        if key in self._visited:
            return 0
        self._visited.add(key)
        try:
            space = Space(situation.symbols, sizes)
            if (
                situation.conditions
                and space.columns(situation.premises.symbols.__contains__).sum() > SOLVED_WIDTH
            ):
                return None
            rng = situation.rng(*key)
            with space.limited(OVERRUN * GROWING):
                found = points.plain_candidates(situation, space, rng)
                found = found[: FEWEST_POINTS if situation.is_rough or not self.slack else None]
                counted = self.coverage.judged + self.coverage.screened
                self._screen(found, JUDGING)
                work = space.spent
                self._grown += work
                if (
                    counted == self.coverage.judged + self.coverage.screened
                    and not situation.filters
                ):
                    return None
                if self.has_thresholds and self.slack and space.width and work < JUDGING:
                    self._widen(space, work, search)
        except (TooLarge, RecursionError):
            return None
        return work

    def _widen(self, space: Space, work: float, search: bool) -> None:
        situation = self.situation
        if situation.has_equations and not search:
            return
        found = points.wide_candidates(
            situation, space, situation.rng(space.width), LARGE_WIDE_POINTS
        )
        slack = self._screen(found, work)
        if search and self.is_ordering:
            self._search(found[: slack.shape[1]], slack, work, solving=False)
        self._grown += space.spent - work
