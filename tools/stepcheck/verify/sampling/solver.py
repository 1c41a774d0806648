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
        errors = gaps - levels
        errors[(levels == -np.inf) | ((errors > 0) & ~self.exact[rows])] = 0
        return np.asarray(errors)


def _levels(roles: Array, margin: float) -> Array:
    wanted = {Role.WEAK: margin, Role.STRICT: max(margin, STRICT_MARGIN), Role.LANDMARK: -np.inf}
    return np.select([roles == role for role in wanted], list(wanted.values()), 0.0)


def _targets(starts: Starts, roles: Array, margin: float) -> _Targets:
    pinned = np.arange(len(roles)) == np.broadcast_to(starts.pinned, len(starts.raw))[:, None]
    levels = np.where(pinned.any(1, keepdims=True), _levels(roles, 0), _levels(roles, margin))
    held = np.reshape(starts.level, (-1, 1)) + STRICT_MARGIN * (roles == Role.STRICT)
    pinned &= roles != Role.EQUATION
    return _Targets(np.where(pinned, held, levels), pinned | (roles == Role.EQUATION))


def with_neighbours(raw: Array, columns: Array, lengths: Array) -> Array:
    """Each point, and then its copies that are moved by these lengths along one column each."""
    rows = raw[:, None].repeat(len(columns) + 1, axis=1)
    rows[:, np.arange(1, len(columns) + 1), columns] += lengths
    return rows.reshape(-1, raw.shape[1])


def _linearised(gaps: Callable[[Array], Array], raw: Array, columns: Array) -> tuple[Array, Array]:
    """The gaps and their slopes by the listed columns, from one batch of forward differences."""
    lengths = DIFFERENCE_STEP * np.maximum(abs(raw[:, columns]), 1e-2)
    values = gaps(with_neighbours(raw, columns, lengths)).reshape(len(raw), len(columns) + 1, -1)
    return values[:, 0], _tamed((values[:, 1:] - values[:, :1]).swapaxes(1, 2) / lengths[:, None])


def _tamed(slopes: Array) -> Array:
    return np.where(abs(slopes) < 1e100, slopes, 0)


def jacobian(gaps: Callable[[Array], Array], raw: Array, columns: Array) -> Array:
    """By the listed columns, from central differences."""
    lengths = 100 * DIFFERENCE_STEP * np.maximum(abs(raw[:, columns]), 1e-2)
    rows = with_neighbours(raw, np.tile(columns, 2), np.hstack([lengths, -lengths]))
    ahead, behind = np.split(gaps(rows).reshape(len(raw), 2 * len(columns) + 1, -1)[:, 1:], 2, 1)
    return _tamed((ahead - behind).swapaxes(1, 2) / (2 * lengths[:, None]))


def _lengths(errors: Array) -> Array:
    return np.asarray(np.sqrt((errors * errors).sum(1)))


def _damped_step(slopes: Array, errors: Array, damping: Array) -> Array:
    """The least-squares step, from the normal equations on the smaller side."""
    flipped, wide = slopes.swapaxes(1, 2), slopes.shape[1] <= slopes.shape[2]
    gram = np.ascontiguousarray(slopes @ flipped if wide else flipped @ slopes)
    diagonal = gram.reshape(len(gram), -1)[:, :: gram.shape[1] + 1]
    diagonal += damping[:, None] + 1e-13 * diagonal + 1e-290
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
    known, can_move = np.zeros((len(raw), 0, 0)), movable.any(1)
    relaxable = (targets.levels != relaxed.levels).any(1)
    for iteration in range(MAX_ITERATIONS):
        if np.count_nonzero(stuck := relaxable & (stalls >= STALLS - 2)):
            targets.levels[stuck], stalls[stuck], damping[stuck] = relaxed.levels[stuck], 0, 0.1
            errors, relaxable = targets.errors(gaps, everyone), relaxable & ~stuck
        done = (abs(errors) <= CONVERGED * terms + NEGLIGIBLE / 100).all(1)
        cost = _lengths(errors)
        live = ((cost < 1e100) & ~done & (stalls < STALLS) & can_move).nonzero()[0]
        enough = space.spent > deadline if wanted is None else done.sum() >= wanted
        if enough or not (len(live) and len(columns)):
            break
        if not iteration:  # half of a symmetric matrix, say, moves nothing
            before, first = space.spent, _linearised(gaps_at, raw[live], columns)[1]
            deadline += space.spent - before  # it is the steps that are rationed
            used = first.any((0, 1))
            columns = columns[used]
            known = np.zeros((*gaps.shape, len(columns)))
            known[live] = first[:, :, used]
            free, linear = movable[:, None, columns], space.linear[columns]
        trial, slopes, old_cost, error = raw[live], known[live], cost[live], errors[live]
        here = trial[:, columns]
        terms[live] = (abs(slopes) @ abs(here)[..., None])[..., 0]
        slopes *= (targets.exact[live] | (error != 0))[:, :, None] & free[live]
        space.charge(slopes.size * min(slopes.shape[1:]) / FLOPS_PER_WORK)
        step = _damped_step(slopes, error, damping[live] * np.minimum(old_cost, 1))
        excess = (abs(step) / (LONGEST_STEP + linear * abs(here))).max(1, initial=0)
        step /= np.maximum(1, excess)[:, None]
        trial[:, columns] = here - np.where(np.isnan(step), 0, step)
        # The slopes at a trial come in the same batch, for most trials are taken.
        new_gaps, new_slopes = _linearised(gaps_at, trial, columns)
        new_errors = targets.errors(new_gaps, live)
        new_cost = _lengths(new_errors)
        better = new_cost < old_cost
        travelling = better & (excess > 1) & (iteration < TRAVELLING)
        stalls[live] = (stalls[live] + 1) * ~((new_cost < PROGRESS * old_cost) | travelling)
        damping[live] *= np.where(better, 0.3, 8)
        moved = live[better]
        raw[moved], gaps[moved], errors[moved] = trial[better], new_gaps[better], new_errors[better]
        known[moved] = new_slopes[better]
    near = (abs(relaxed.errors(gaps, everyone)) <= ACCEPTED * terms + NEGLIGIBLE).all(1)
    unmoved = [
        c for c in constraints.others if all(c is not claim for claim, _ in constraints.smooth)
    ]
    if unmoved:
        near = near & satisfied(unmoved, space.at(raw, exact=False))
    return raw, np.asarray(near)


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
