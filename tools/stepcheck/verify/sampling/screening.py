"""Screens many points in floats, and has balls judge the suspects, each within a budget."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from stepcheck.evaluate.doubts import doubting
from stepcheck.evaluate.environment import TooLarge
from stepcheck.evaluate.numbers import Array
from stepcheck.verify.sampling.constraints import satisfied
from stepcheck.verify.sampling.coverage import Coverage
from stepcheck.verify.sampling.draws import jittered
from stepcheck.verify.sampling.ordinary import Check, decided
from stepcheck.verify.sampling.refinement import Candidates, certified
from stepcheck.verify.sampling.slack import Slack, noise_of, surveyed, suspects
from stepcheck.verify.situation import Situation
from stepcheck.verify.spaces.space import Sample

# Budgets, in the evaluator's work, of which a millisecond does about 1,000.
SCREENING, JUDGING = 30_000, 8_000
# A batch is cut off at this many times its budget.
OVERRUN = 2
# However costly a step is, this many points are screened and this many suspects judged.
FEWEST_POINTS = 2
# Balls cost at least this many times as much as floats, unless quadrature does the work.
BALL_COST = 30
# A smooth identity that held at ordinary points can only fail on another piece of its domain.
SMOOTH_SUSPECTS = 4
# A violation by this share of the terms is seldom rounding, so it gets this much more patience.
CLEAR, CLEAR_PATIENCE = -1e-3, 50


@dataclass
class Screen:
    """In its methods, `work` is what judging one point takes."""

    situation: Situation
    check: Check
    # With none, as many points are judged as the budget allows.
    slack: Slack | None
    coverage: Coverage = field(default_factory=Coverage)
    # The factor by which a batch may exceed the usual budget before it is cut off.
    patience: float = 1

    def __call__(self, found: Candidates, work: float) -> Array:
        """The slack of the first points, which are all of them if the budget allows."""
        situation, space = self.situation, found.constraints.space
        if not self.slack:
            self.judge(found, work, SCREENING)
            return np.zeros((2, 0))
        slack = self._survey(self.slack, found, work if situation.is_rough else work / BALL_COST)
        found = found[: slack.shape[1]]
        is_smooth = not (situation.has_thresholds or situation.has_equations)
        if not (situation.has_equations or situation.is_rough or situation.is_piecewise):
            found = self._beside_poles(self.slack, found, slack, ignore_overflow=is_smooth)
        noise = noise_of(situation)
        rows = suspects(
            slack, space.remoteness(found.raw), noise if situation.is_strict else -noise
        )
        cleared = np.setdiff1d(np.flatnonzero(np.isfinite(slack[1])), rows)
        self.coverage.include(Sample(space, found.raw[cleared]), judged=False)
        if situation.is_piecewise and not situation.is_rough:  # floats step over a switch
            rows = np.concatenate([rows, cleared])
        elif is_smooth and not situation.is_rough:
            rows = rows[:SMOOTH_SUSPECTS]
        if situation.is_rough:
            self._judge_apart(found, rows, slack, work)
        else:
            if situation.has_thresholds and not situation.has_equations:
                self._judge_clearest(found, slack, work)
            self.judge(found[rows], work, JUDGING)
        return slack

    def _judge_clearest(self, found: Candidates, slack: Array, work: float) -> None:
        """What floats plainly see must not pass only because balls are slow at that size."""
        if len(clear := np.flatnonzero(slack[1] < CLEAR)):
            patient = replace(self, patience=CLEAR_PATIENCE, coverage=Coverage())
            patient.judge(found[clear[[slack[1, clear].argmin()]]], work, JUDGING)

    def _cut_off(self, work: float) -> float:
        return OVERRUN * max(self.patience * SCREENING, FEWEST_POINTS * work)

    def _judge_apart(self, found: Candidates, rows: Array, slack: Array, work: float) -> None:
        """One hard integral can use up a batch's budget, so the two likeliest suspects go alone."""
        space, start = found.constraints.space, found.constraints.space.spent
        # At the edge of convergence a point is hard, and far beyond it the divergence is plain.
        unknown = rows[np.isnan(slack[1, rows])]
        farthest = unknown[np.argsort(-space.remoteness(found.raw[unknown]))[:1]]
        rows = np.array(list(dict.fromkeys([*rows[:1], *farthest, *rows])), dtype=int)
        for row in rows[:FEWEST_POINTS]:
            self.judge(found[row : row + 1], work, JUDGING)
        self.judge(found[rows[FEWEST_POINTS:]], work, JUDGING - (space.spent - start))

    def _beside_poles(
        self, measure: Slack, found: Candidates, slack: Array, ignore_overflow: bool
    ) -> Candidates:
        """A pole is no suspect, but the point beside it is as good as any. Updates `slack`."""
        situation, space = self.situation, found.constraints.space
        unknown = np.flatnonzero(np.isnan(slack[1]))
        if not len(unknown):
            return found
        raw = found.raw.copy()
        beside = jittered(space, raw[unknown], situation.rng(len(unknown)))
        if situation.conditions:
            allowed = satisfied(situation.conditions, space.at(beside, exact=False))
            beside[~allowed] = raw[unknown[~allowed]]
        raw[unknown] = beside
        with doubting(len(unknown), in_floats=True) as doubts:
            again = surveyed(measure, Sample(space, beside))
        overflowed = np.isnan(again[1]) & doubts.lost & ~doubts.invalid
        slack[:, unknown] = np.where(overflowed & ignore_overflow, np.inf, again)
        return replace(found, raw=raw)

    def _survey(self, slack: Slack, found: Candidates, work: float) -> Array:
        space, parts, done = found.constraints.space, [np.zeros((2, 0))], 0
        end = space.spent + SCREENING
        while done < len(found) and space.spent < end:
            count = max(FEWEST_POINTS, int((end - space.spent) / max(work, 1)))
            if self.situation.is_rough:  # the hardest point sets the pace for its whole batch
                count = min(count, max(FEWEST_POINTS, 3 * done))
            before, batch = space.spent, Sample(space, found.raw[done : done + count])
            with space.limited(self._cut_off(work)):
                parts.append(surveyed(slack, batch, split=not self.situation.is_rough))
            done, work = done + len(batch), (space.spent - before) / len(batch)
            if np.isinf(parts[-1]).all():  # a batch that was too much work charges little
                space.charge(SCREENING / 2)
        return np.hstack(parts)

    def judge(self, found: Candidates, work: float, budget: float) -> None:
        space, done = found.constraints.space, 0
        end = space.spent + budget
        while done < len(found) and space.spent < end:
            count = max(FEWEST_POINTS, int((end - space.spent) / max(work, 1)))
            before, batch = space.spent, found[done : done + count]
            with (
                suppress(TooLarge),
                space.limited(min(len(batch), 2) * self._cut_off(work)),
            ):
                for sample, _ in certified(batch):
                    if len(sample):
                        held = decided(self.situation, self.check, sample)[0]
                        self.coverage.include(held, judged=True)
            done, work = done + len(batch), (space.spent - before) / len(batch)
