"""Turns points that nearly satisfy their conditions into balls round true solutions."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from flint import arb, arb_mat, ctx

from stepcheck.evaluate.numbers import Array, each, lift, with_radius
from stepcheck.ir.nodes import Average, walk
from stepcheck.verify.comparison import PRECISIONS
from stepcheck.verify.sampling.constraints import Constraints, Role, satisfied
from stepcheck.verify.sampling.solver import jacobian
from stepcheck.verify.spaces.space import Sample

NEWTON_STEPS = 9
# A solution is enclosed within RADIUS, or up to MAX_RADIUS where quadrature allows no better.
POLISHED, RADIUS, MAX_RADIUS = 1e-50, 1e-40, 1e-9
# An inequality whose gap is this small is tight, and is solved as an equation.
TIGHT = 1e-10
# A gap with less slope may be saturated. That is ruled out at points no more remote than this.
FLAT, MODERATE = 1e-9, 2.0
RANK_TOLERANCE = 1e-7
# A multiple root is sought within this distance, in so many columns, and for so many points.
NEAR_ROOT, ROOT_COLUMNS, ROOT_POINTS = 0.03, 12, 6
ROOT_STEPS, MULTIPLICITIES = 24, (1, 2, 3, 4, 5, 6)

_middle, _radius = each(arb.mid), each(arb.rad)


@dataclass(frozen=True)
class Candidates:
    """Points that satisfy the conditions as far as floats can tell."""

    constraints: Constraints
    raw: Array
    movable: Array

    def __len__(self) -> int:
        return len(self.raw)

    def __getitem__(self, rows: Array | slice) -> Candidates:
        return Candidates(self.constraints, self.raw[rows], self.movable[rows])


def certified(candidates: Candidates) -> list[tuple[Sample, Array]]:
    """Those that really do, with their rows: first as they are, then as balls round solutions."""
    constraints, raw = candidates.constraints, candidates.raw
    space, everyone = constraints.space, np.arange(len(raw))
    if not len(raw) or not (constraints.conditions or constraints.landmarks):
        return [(Sample(space, raw), everyone)]
    with ctx.workprec(PRECISIONS[0]):
        balls, roles = constraints.gaps(raw, exact=True)
        may_tie = np.isin(roles, (Role.WEAK, Role.LANDMARK))
        active = (roles == Role.EQUATION) | (may_tie & (abs(lift(balls, exact=False)) < TIGHT))
        inexact = (active & ~each(arb.is_zero)(balls).astype(bool)).any(1)
        found = [(raw[~inexact], everyone[~inexact])]
        if inexact.any():
            polished, good = _polished(candidates[inexact], active[inexact])
            if not good.all() and _has_averages(constraints):
                with ctx.workprec(PRECISIONS[1]):
                    polished, good = _polished(candidates[inexact], active[inexact])
            found.append((polished[good], everyone[inexact][good]))
        samples = []
        for points, rows in found:
            if len(rows):
                met = satisfied(constraints.others, space.at(points, exact=True))
                samples.append((Sample(space, points[met]), rows[met]))
    return samples


def _has_averages(constraints: Constraints) -> bool:
    """Unlike integrals, moments become exact at a higher precision."""
    nodes = walk(*(equation.relation for equation in constraints.equations))
    return constraints.is_rough and any(isinstance(node, Average) for node in nodes)


def _polished(candidates: Candidates, active: Array) -> tuple[Array, Array]:
    """Balls round the exact solutions, by Newton's method, and which of them converged."""
    constraints, rough = candidates.constraints, candidates.constraints.is_rough
    start = lift(candidates.raw, exact=False)
    columns = np.flatnonzero(constraints.involved)
    if not len(columns):
        return candidates.raw, np.zeros(len(start), dtype=bool)
    slopes = jacobian(lambda rows: constraints.gaps(rows)[0], start, columns) * active[:, :, None]
    # A gap that is tiny but flat may belong to a saturated fit, and never become zero.
    moderate = constraints.space.remoteness(start * constraints.involved) < MODERATE
    steep = (abs(slopes).max(2) > FLAT) | moderate[:, None]
    movable = candidates.movable[:, columns] & slopes.any(1)
    inverse = np.linalg.pinv(slopes * movable[:, None], rcond=RANK_TOLERANCE) * movable[:, :, None]
    raw, zero = lift(candidates.raw, exact=True).copy(), lift(np.zeros((1, 1)), exact=True)
    for attempt in range(NEWTON_STEPS):
        balls = np.where(active, constraints.gaps(raw, exact=True)[0], zero)
        errors, noise = lift(balls, exact=False), lift(_radius(balls), exact=False)
        step = np.einsum("pcr,pr->pc", inverse, np.nan_to_num(errors, nan=0, posinf=0, neginf=0))
        length = abs(step).max(1)
        small = abs(errors) <= POLISHED + rough * noise
        vanishes = np.where(steep, small, each(arb.is_zero)(balls).astype(bool)).all(1)
        converged = vanishes & (rough | (length < RADIUS / 100))
        if not attempt:
            first = length
        hopeless = ~vanishes & (attempt > 1) & ~(length < first * 10.0**-attempt)
        if (converged | hopeless).all():
            break
        raw[:, columns] = np.where(movable, _middle(raw[:, columns] - step), raw[:, columns])
    # Quadrature locates a solution only as well as it computes the gaps.
    radius = RADIUS * movable + rough * 2 * np.einsum("pcr,pr->pc", abs(inverse), noise)
    converged &= (radius < MAX_RADIUS).all(1)
    if not rough:
        free = candidates.movable & constraints.involved
        near = ~converged & (first < NEAR_ROOT) & free.any(1) & (free.sum(1) <= ROOT_COLUMNS)
        space, costliest = constraints.space, 0.0
        for rows in _alike(start, np.flatnonzero(near))[:ROOT_POINTS]:
            if space.work_left < 2 * costliest:  # an overrun would lose the roots already found
                break
            row, before = rows[0], space.spent
            where = (constraints, candidates.raw[row], np.flatnonzero(free[row]), active[row])
            root = _touching_root(*where)
            root = _multiple_root(*where) if root is None else root
            costliest = max(costliest, space.spent - before)
            if root is not None:
                raw[rows], radius[rows], converged[rows] = root, RADIUS * free[row, columns], True
    raw[:, columns] = raw[:, columns] + with_radius(0 * movable, np.nan_to_num(radius))
    if not rough and converged.any():
        meets = each(_is_met)(constraints.gaps(raw, exact=True)[0])
        converged &= (meets.astype(bool) | ~active).all(1)
    return raw, converged


def _is_met(gap: arb) -> bool:
    """A gap that is merely tiny all round a ball shows no root, nor one that is anything there."""
    return bool(gap.contains(0) and gap.rad() < MAX_RADIUS)


def _alike(raw: Array, rows: Array) -> list[list[int]]:
    groups: dict[tuple[float, ...], list[int]] = {}
    for row in rows:
        groups.setdefault(tuple(raw[row].round(2)), []).append(row)
    return list(groups.values())


def _multiple_root(
    constraints: Constraints, start: Array, columns: Array, active: Array
) -> Array | None:
    """At a root of order m, m times Newton's step converges as the plain step does at a simple one.

    Ever shorter steps show that there is a root. A near miss wanders, and saturation walks away.
    """

    def gaps(rows: Array) -> Array:
        return constraints.gaps(rows, exact=True)[0][:, active]

    with ctx.workprec(PRECISIONS[-1]):
        point, tiny = lift(start, exact=True), arb(2) ** -(PRECISIONS[-1] // 3)
        basis = lift(np.eye(len(start), dtype=int)[columns], exact=True)
        length = np.inf
        for _ in range(ROOT_STEPS):
            values = gaps(np.concatenate([point[None], point + basis * tiny]))
            if all(ball.contains(0) for ball in values[0]):
                return point if length < NEAR_ROOT else None
            values = _middle(values)
            errors, slopes = values[0], arb_mat(((values[1:] - values[0]) / tiny).tolist())
            size = (errors * errors).sum()
            identity = arb_mat(np.eye(len(columns), dtype=int).tolist())
            gram = slopes * slopes.transpose() + identity * size
            pull = slopes * arb_mat(errors[:, None].tolist())
            step = _middle(np.array(gram.solve(pull, nonstop=True, algorithm="approx").entries()))
            length = abs(lift(step, exact=False)).max()
            if not length < NEAR_ROOT or not size.is_finite():
                return None
            if length < RADIUS / 1e6:
                return point if size < POLISHED**2 else None
            trials = _middle(point - np.array(MULTIPLICITIES)[:, None] * (step @ basis))
            after = _middle(gaps(trials))
            sizes = (after * after).sum(1)
            best = min(range(len(trials)), key=lambda at: sizes[at].mid())
            if not sizes[best] < size / 4:
                return None
            point = trials[best]
    return None


def _touching_root(
    constraints: Constraints, start: Array, columns: Array, active: Array
) -> Array | None:
    """One gap that touches zero, as a sum of squares does. Steps along its slope would zigzag, so
    Newton's method seeks where that slope vanishes."""
    if active.sum() != 1 or len(columns) < 2:
        return None

    def gap(rows: Array) -> Array:
        return _middle(constraints.gaps(rows, exact=True)[0][:, active])[:, 0]

    with ctx.workprec(PRECISIONS[-1]):
        point, tiny = lift(start, exact=True), arb(2) ** -(PRECISIONS[-1] // 4)
        basis = lift(np.eye(len(start), dtype=int)[columns], exact=True)
        identity = arb_mat(np.eye(len(columns), dtype=int).tolist())
        moves = np.concatenate([0 * basis[:1], basis * tiny])
        firsts, seconds = np.triu_indices(len(moves))
        values, size = np.empty((len(moves), len(moves)), dtype=object), abs(gap(point[None])[0])
        for _ in range(ROOT_STEPS):
            around = gap(point + moves[firsts] + moves[seconds])
            values[firsts, seconds] = values[seconds, firsts] = around
            rises = (values[1:] - values[:1]) / tiny
            bends = arb_mat(_middle((rises[:, 1:] - rises[:, :1]) / tiny).tolist())
            slopes = _middle(rises[:, :1])
            # The damping keeps the step out of a valley along which the gap stays zero.
            gram = bends * bends + identity * (slopes * slopes).sum()
            solved = gram.solve(bends * arb_mat(slopes.tolist()), nonstop=True, algorithm="approx")
            step = _middle(np.array(solved.entries()))
            length, point = abs(lift(step, exact=False)).max(), _middle(point - step @ basis)
            if not length < NEAR_ROOT:
                return None
            before, size = size, abs(gap(point[None])[0])
            if length < RADIUS / 1e6:
                return point if size < POLISHED**2 else None
            if not size < before / 4:
                return None
    return None
