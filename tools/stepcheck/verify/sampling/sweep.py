"""Scans a step in one or two numbers densely, for a failure that draws and walks step over."""

import numpy as np

from stepcheck.evaluate.numbers import Array
from stepcheck.ir.nodes import Apply, Symbol
from stepcheck.verify.sampling.constraints import Constraints, satisfied
from stepcheck.verify.sampling.draws import DECADES, LARGEST_COUNT
from stepcheck.verify.sampling.refinement import Candidates
from stepcheck.verify.sampling.screening import SCREENING, Screen
from stepcheck.verify.sampling.slack import noise_of, surveyed, suspects
from stepcheck.verify.situation import Situation
from stepcheck.verify.spaces.space import Sample, Space

# The values on each side of zero, for one number and for each of two.
VALUES = {1: 2048, 2: 64}
# Half of a real number's values are evenly spaced up to this. Whole numbers end at the second.
EVENLY, FARTHEST_WHOLE = 100, 10**6
# The most work for a point in balls at which a scan is made, and the suspects that it hands on.
CHEAP, SUSPECTS = 1000, 8


def sweep(screen: Screen, space: Space, work: float) -> None:
    situation = screen.situation
    is_few = space.width in VALUES and space.width == len(space.layout)
    if not (screen.slack and is_few and work < CHEAP and _may_hide_a_failure(situation)):
        return
    axes = [_values(symbol, space, situation) for symbol in space.layout]
    raw = np.stack(np.meshgrid(*axes), -1).reshape(-1, space.width)
    with space.limited(SCREENING):
        if situation.conditions:
            raw = raw[satisfied(situation.conditions, space.at(raw, exact=False))]
        if not len(raw):
            return
        slack = surveyed(screen.slack, Sample(space, raw))
    noise = noise_of(situation)
    rows = suspects(slack, space.remoteness(raw), noise if situation.is_strict else -noise)
    if len(raw := raw[rows[:SUSPECTS]]):
        movable = np.tile(space.continuous, (len(raw), 1))
        screen(Candidates(Constraints(space, situation.conditions), raw, movable), work)


def _may_hide_a_failure(situation: Situation) -> bool:
    if situation.is_rough or situation.has_equations:
        return False
    if any(condition.relation.sign == "=" for condition in situation.conditions):
        return True  # one in whole numbers, whose solutions lie scattered
    return situation.has_thresholds or any(map(_may_leave_its_domain, situation.nodes))


def _may_leave_its_domain(node: object) -> bool:
    match node:
        case Apply("log", [Apply("add")]):
            return True
    return False


def _values(symbol: Symbol, space: Space, situation: Situation) -> Array:
    count, column = VALUES[space.width], space.layout[symbol][0].start
    if not space.continuous[column]:
        far = np.geomspace(count, FARTHEST_WHOLE, count // 8).round()
        sizes = np.concatenate([np.arange(1.0, count), far])
        sizes = sizes[sizes <= LARGEST_COUNT] if symbol in situation.counts else sizes
    else:
        count //= space.width
        scales = np.logspace(-DECADES, DECADES, count // 2)
        sizes = np.concatenate([np.linspace(0, EVENLY, count // 2 + 1)[1:], scales])
        if not space.linear[column]:
            return np.asarray(np.log(sizes))
    return np.concatenate([[0], sizes, -sizes])
