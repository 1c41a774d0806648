"""Tries a step at larger sizes, as far as their measured cost allows."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from math import log

from stepcheck.evaluate.environment import TooLarge
from stepcheck.ir.nodes import Average, Derivative, Integral, Symbol
from stepcheck.ir.shapes import Dim
from stepcheck.verify.sampling import draws, points
from stepcheck.verify.sampling.screening import FEWEST_POINTS, JUDGING, OVERRUN, Screen
from stepcheck.verify.sampling.search import search
from stepcheck.verify.spaces.space import Sizes, Space

# The work allowed at one choice of sizes, and after which no further kind of choice is begun.
AT_ONE_SIZE, IN_ALL = 30_000, 90_000
# The sizes after the usual ones, and those to which a step with a threshold goes on.
LARGER, LARGEST = (6, 11, 20), (100, 1000, 20_000)
# The size for a step with a threshold that can afford none of the largest.
MIDDLING = 45
# Until two sizes have been measured, work is taken to grow as this power of the size.
GROWTH_POWER = 3
# The most numbers in a point for which conditions are solved, and wide points drawn.
SOLVED_WIDTH, WIDE_WIDTH = 100, 2000
WIDE_POINTS = 24
# A matrix is never made longer: one operation on it could exceed any budget. Vectors go further.
LONGEST_SIDE, LONGEST_VECTOR = 48, 1024


@dataclass
class Growth:
    screen: Screen
    base: Sizes
    visited: set[tuple[int, ...]]
    spent: float = 0

    @cached_property
    def _sides(self) -> list[Dim]:
        arrays = (node for node in self.screen.situation.nodes if not node.shape.is_scalar)
        sides = {side for array in arrays for side in array.shape}
        return [side for side in sides if side.sizes and side.sizes.issubset(self.base)]

    @cached_property
    def _longest(self) -> int:
        """Calculus may build a matrix of its own from a vector."""
        has_matrices = any(
            isinstance(node, Average | Derivative | Integral) or all(s.sizes for s in node.shape)
            for node in self.screen.situation.nodes
        )
        return LONGEST_SIDE if has_matrices else LONGEST_VECTOR

    def run(self) -> None:
        """All sizes together, then each alone, then single values at which a step may differ."""
        situation = self.screen.situation
        sizes = [size for size in situation.size_choices.variable if size is not situation.limiting]
        if not sizes:
            return
        reached = self._climb(sizes, LARGER, searched=True)
        endless = situation.is_ordering or situation.is_piecewise
        # The searches do not count against what follows.
        self.spent = min(self.spent, IN_ALL - 2 * AT_ONE_SIZE)
        for size in sizes if endless else ():
            if self.spent < IN_ALL - AT_ONE_SIZE:
                alone = self._climb([size], LARGER + LARGEST, searched=False)
                if alone == LARGER[-1] and not situation.is_rough:
                    self._visit([size], MIDDLING, searched=False)
        self.spent = IN_ALL - AT_ONE_SIZE
        for size, value in self._single_values(sizes, reached):
            if self.spent < IN_ALL:
                self._visit([size], value, searched=False)

    def _single_values(self, sizes: list[Symbol], reached: int) -> Iterator[tuple[Symbol, int]]:
        """Those beside the formula's own integers, and then all the small ones."""
        situation = self.screen.situation
        if not (situation.has_thresholds or situation.is_rough):
            return
        whole = sorted({round(c) for c in situation.constants.values() if 3 <= c <= LARGEST[-1]})
        beside = [value + step for value in whole for step in (0, 1, -1)]
        small = range(2, LARGER[-1]) if situation.has_thresholds and not sizes[2:] else ()
        for value in (*beside, *small):
            if value <= reached or reached == LARGER[-1]:
                yield from ((size, value) for size in sizes)

    def _climb(self, chosen: list[Symbol], rungs: tuple[int, ...], searched: bool) -> int:
        """The largest rung reached, going each time as far as the work so far allows."""
        reached, earlier, rung = 0, 0.0, rungs[0]
        while (work := self._visit(chosen, rung, searched)) is not None:
            measured = earlier and work
            power = max(1, log(work / earlier) / log(rung / reached)) if measured else GROWTH_POWER
            ahead = [r for r in rungs if r > rung and work * (r / rung) ** power <= AT_ONE_SIZE]
            if rung == rungs[0] and work < AT_ONE_SIZE / 3:
                ahead = ahead or list(rungs[1:2])
            if not ahead:
                return rung
            near = [r for r in ahead if r <= LARGER[-1]]
            reached, earlier, rung = rung, work, (near or ahead)[-1]
        # A leap that went too far leaves the rungs before it to be tried.
        skipped = tuple(r for r in rungs if max(reached, LARGER[-1]) < r < rung)
        return max(reached, self._climb(chosen, skipped, searched)) if skipped else reached

    def _visit(self, chosen: list[Symbol], value: int, searched: bool) -> float | None:
        """The work of trying the step at ordinary points there, or None if it cannot be tried."""
        screen, situation = self.screen, self.screen.situation
        sizes = situation.size_choices.nearest(self.base, chosen, value)
        if (key := tuple(sizes.values())) in self.visited:
            return 0
        self.visited.add(key)
        if any(side.value(sizes.__getitem__) > self._longest for side in self._sides):
            return None
        try:
            space = Space(situation.symbols, sizes)
        except TooLarge:
            return None
        if (
            situation.conditions
            and space.columns(situation.premises.symbols.__contains__).sum() > SOLVED_WIDTH
        ):
            return None
        rng, covered = situation.rng(*key), screen.coverage.points
        try:
            with space.limited(OVERRUN * AT_ONE_SIZE):
                found = points.plain_candidates(situation, space, rng)
                screen(found[: FEWEST_POINTS if space.width else 1], JUDGING)
            work = space.spent
            if screen.coverage.points == covered and not situation.filters:
                return None
            if situation.is_ordering and space.width and not situation.is_rough:
                with suppress(TooLarge), space.limited(OVERRUN * AT_ONE_SIZE):
                    shapes = draws.flat_and_spiked(space, situation.rng(*key, 0, 1))
                    screen(points.allowed_among(situation, space, shapes), JUDGING)
            cheap = work < JUDGING and 0 < space.width <= WIDE_WIDTH and not situation.is_rough
            if (
                cheap
                and screen.slack
                and situation.has_thresholds
                and (searched or not situation.conditions)
            ):
                found = points.wide_candidates(situation, space, rng, WIDE_POINTS)
                slack = screen(found, work)
                if searched and situation.is_ordering:
                    search(screen, found, slack, work, solving=False)
        except TooLarge:
            return None
        finally:
            self.spent += space.spent
        return work
