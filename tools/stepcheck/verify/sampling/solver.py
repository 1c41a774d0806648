"""Moves points onto their conditions, by Levenberg-Marquardt in floats."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from stepcheck.evaluate.numbers import Array
from stepcheck.verify.sampling.constraints import Constraints, Role, failures, satisfied
from stepcheck.verify.sampling.draws import ordinary

MAX_ITERATIONS = 80
# The evaluator's work that the starts get, unless a number of solutions is wanted.
PATIENCE = 25_000
# A point is given up after this many steps in a row that fail to shrink its error by this factor.
STALLS, PROGRESS = 7, 0.97
# Steps that are cut short count as progress at first, for the solution may be far away.
LONGEST_STEP, TRAVELLING = 1.5, 25
# As shares of what an equation's terms amount to: where to stop, and what will do at the end.
CONVERGED, ACCEPTED = 1e-13, 1e-7
NEGLIGIBLE = 1e-12
# Inequalities are first asked to hold with room to spare, and then only just.
MARGIN, STRICT_MARGIN = 0.05, 1e-7
DIFFERENCE_STEP = 1e-7
# Floating-point operations of linear algebra that take as long as one unit of the evaluator's work.
FLOPS_PER_WORK = 1000
REPAIRS, MOST_REPAIRED_CELLS = 8, 200_000


@dataclass(frozen=True)
class Starts:
    raw: Array
    movable: Array
    # For each point, a gap that it is to bring to `level` and hold there, or -1.
    pinned: Array | int = -1
    level: Array | float = 0.0


@dataclass
class _Targets:
    """For each point and gap: the value that it must reach, and whether it may exceed it."""

    levels: Array
    exact: Array

    def errors(self, gaps: Array, rows: Array) -> Array:
        levels = self.levels[rows]
        errors = np.where(self.exact[rows], gaps - levels, np.minimum(gaps - levels, 0))
        return np.where(levels == -np.inf, 0, errors)


def _levels(roles: Array, margin: float) -> Array:
    wanted = {Role.WEAK: margin, Role.STRICT: max(margin, STRICT_MARGIN), Role.LANDMARK: -np.inf}
    return np.select([roles == role for role in wanted], list(wanted.values()), 0.0)


def _targets(starts: Starts, roles: Array, margin: float) -> _Targets:
    pinned = np.arange(len(roles)) == np.broadcast_to(starts.pinned, len(starts.raw))[:, None]
    levels = np.where(pinned.any(1, keepdims=True), _levels(roles, 0), _levels(roles, margin))
    held = np.reshape(starts.level, (-1, 1)) + STRICT_MARGIN * (roles == Role.STRICT)
    pinned &= roles != Role.EQUATION
    return _Targets(np.where(pinned, held, levels), pinned | (roles == Role.EQUATION))


def jacobian(
    gaps: Callable[[Array], Array], raw: Array, columns: Array, here: Array | None = None
) -> Array:
    """By the listed columns: by forward differences from the gaps `here`, or by central ones."""
    step = DIFFERENCE_STEP if here is not None else 100 * DIFFERENCE_STEP
    lengths = step * np.clip(abs(raw[:, columns]), 1e-2, None)
    steps = np.eye(raw.shape[1])[columns] * lengths[:, :, None]

    def shifted(by: Array) -> Array:
        values = gaps((raw[:, None] + by).reshape(-1, raw.shape[1]))
        return values.reshape(len(raw), len(columns), -1)

    ahead = shifted(steps)
    rise = (ahead - shifted(-steps)) / 2 if here is None else ahead - here[:, None]
    slopes = rise.swapaxes(1, 2) / lengths[:, None]
    return np.where(abs(slopes) < 1e100, slopes, 0)


def _damped_step(slopes: Array, errors: Array, damping: Array) -> Array:
    """The least-squares step, from the normal equations on the smaller side."""
    flipped, wide = slopes.swapaxes(1, 2), slopes.shape[1] <= slopes.shape[2]
    gram = slopes @ flipped if wide else flipped @ slopes
    floor = damping[:, None] + 1e-13 * gram.diagonal(0, 1, 2) + 1e-290
    gram = gram + floor[:, None] * np.eye(gram.shape[1])
    if wide:
        return np.asarray(flipped @ np.linalg.solve(gram, errors[..., None]))[..., 0]
    return np.asarray(np.linalg.solve(gram, flipped @ errors[..., None]))[..., 0]


def solve(
    constraints: Constraints,
    starts: Starts,
    wanted: int | None = None,
    margin: float = MARGIN,
) -> tuple[Array, Array]:
    """The points after moving, and which of them seem to satisfy the conditions."""
    space, raw, everyone = constraints.space, starts.raw.copy(), np.arange(len(starts.raw))
    if not len(raw):
        return raw, np.zeros(0, dtype=bool)

    def gaps_at(rows: Array) -> Array:
        return constraints.gaps(rows, spectral=True)[0]

    gaps, roles = constraints.gaps(raw, spectral=True)
    targets, relaxed = _targets(starts, roles, margin), _targets(starts, roles, 0)
    errors, terms = targets.errors(gaps, everyone), np.zeros(gaps.shape)
    damping, stalls = np.full(len(raw), 0.1), np.zeros(len(raw))
    movable = starts.movable & constraints.involved
    columns, deadline = np.flatnonzero(movable.any(0)), space.spent + PATIENCE
    for iteration in range(MAX_ITERATIONS):
        stuck = (stalls >= STALLS - 2) & (targets.levels != relaxed.levels).any(1)
        if stuck.any():
            targets.levels[stuck], stalls[stuck], damping[stuck] = relaxed.levels[stuck], 0, 0.1
            errors = targets.errors(gaps, everyone)
        done = (abs(errors) <= CONVERGED * terms + NEGLIGIBLE / 100).all(1)
        cost = np.linalg.norm(errors, axis=1)
        live = np.flatnonzero((cost < 1e100) & ~done & (stalls < STALLS) & movable.any(1))
        enough = space.spent > deadline if wanted is None else done.sum() >= wanted
        if enough or not (len(live) and len(columns)):
            break
        slopes = jacobian(gaps_at, raw[live], columns, gaps[live])
        if not iteration:  # half of a symmetric matrix, say, moves nothing
            used = slopes.any((0, 1))
            columns, slopes = columns[used], slopes[:, :, used]
        here = raw[live][:, columns]
        terms[live] = (abs(slopes) @ abs(here)[..., None])[..., 0]
        active = targets.exact[live] | (errors[live] != 0)
        slopes = slopes * active[:, :, None] * movable[live][:, None, columns]
        space.charge(slopes.size * min(slopes.shape[1:]) / FLOPS_PER_WORK)
        step = _damped_step(slopes, errors[live], (damping * np.minimum(cost, 1))[live])
        excess = (abs(step) / (LONGEST_STEP + space.linear[columns] * abs(here))).max(1, initial=0)
        trial = raw[live]
        trial[:, columns] = here - np.nan_to_num(step / np.maximum(1, excess)[:, None])
        new_gaps = gaps_at(trial)
        new_errors = targets.errors(new_gaps, live)
        new_cost = np.linalg.norm(new_errors, axis=1)
        better = new_cost < cost[live]
        travelling = better & (excess > 1) & (iteration < TRAVELLING)
        stalls[live] = np.where(
            (new_cost < PROGRESS * cost[live]) | travelling, 0, stalls[live] + 1
        )
        damping[live] *= np.where(better, 0.3, 8)
        moved = live[better]
        raw[moved], gaps[moved], errors[moved] = trial[better], new_gaps[better], new_errors[better]
    near = (abs(relaxed.errors(gaps, everyone)) <= ACCEPTED * terms + NEGLIGIBLE).all(1)
    unmoved = [
        c for c in constraints.others if all(c is not claim for claim, _ in constraints.smooth)
    ]
    return raw, near & satisfied(unmoved, space.at(raw, exact=False))


def repaired(constraints: Constraints, raw: Array, rng: Generator) -> Array:
    """Discrete entries drawn again, one at a time, wherever that meets more conditions."""
    space, conditions = constraints.space, constraints.discrete
    columns = np.flatnonzero(~space.continuous)
    if not conditions or not 0 < raw.size * len(columns) < MOST_REPAIRED_CELLS:
        return raw
    raw, one_at_a_time = raw.copy(), np.eye(space.width, dtype=bool)[columns]
    for _ in range(REPAIRS):
        count = failures(conditions, space.at(raw, exact=False))
        if not len(rows := np.flatnonzero(count)):
            break
        fresh = rng.permutation(ordinary(space, rng, len(rows) + 8, enumerated=1))[: len(rows)]
        neighbours = np.where(one_at_a_time, fresh[:, None], raw[rows, None])
        after = failures(conditions, space.at(neighbours.reshape(-1, space.width), exact=False))
        helps = after.reshape(len(rows), -1) < count[rows, None]
        raw[rows] = np.where(helps @ one_at_a_time, fresh, raw[rows])
    return raw
