"""Moves points onto their conditions: Levenberg-Marquardt in floats, then Newton in balls."""

from collections.abc import Callable, Sequence

import numpy as np
from flint import arb, ctx

from stepcheck.evaluate import Environment
from stepcheck.evaluate.interpreter import ALLOWED_SIGNS, all_hold, compared, holds
from stepcheck.evaluate.numbers import Array, each, lift, with_radius
from stepcheck.ir.nodes import Average, walk
from stepcheck.language.claims import Claim
from stepcheck.verify.comparison import PRECISIONS
from stepcheck.verify.sampling.space import Sample, Space
from stepcheck.verify.situation import is_continuous, is_rough, over_indices

MAX_ITERATIONS = 80
SOLVED = 1e-12
POLISHED = 1e-50
RADIUS = 1e-40
FLAT = 1e-9
MAX_RADIUS = 1e-9
# Solutions further out than this serve only when there are no others.
NEARBY = 40.0


def is_equation(condition: Claim) -> bool:
    return condition.relation.sign == "=" and is_continuous(condition.relation)


def _by_point(array: Array, env: Environment) -> Array:
    whole = np.broadcast_to(array, (*reversed(env.axes), env.points, *array.shape[-2:]))
    return np.rollaxis(whole, -3).reshape(env.points, -1)


def satisfied(conditions: Sequence[Claim], env: Environment) -> Array:
    """The points at which the conditions hold for all their free indices."""
    met = np.ones(env.points, dtype=bool)
    for condition in conditions:
        inner = over_indices(condition, env)
        entries = holds(condition.relation, inner) | ~all_hold(condition.cases, inner)
        met &= _by_point(entries, inner).all(1)
    return met


def _residuals(conditions: Sequence[Claim], env: Environment, margin: float = 0) -> Array:
    """Zero where the equations hold and the inequalities do so with room to spare."""
    found = [env.lift(np.zeros((env.points, 1)))]
    for condition in conditions:
        inner = over_indices(condition, env)
        left, right = compared(condition.relation, inner)
        gap = left - right
        if condition.relation.sign != "=":
            gap = np.minimum(gap * sum(ALLOWED_SIGNS[condition.relation.sign]) - margin, 0)
        found.append(_by_point(np.where(all_hold(condition.cases, inner), gap, 0), inner))
    return np.concatenate(found, axis=1)


def _jacobian(
    residuals: Callable[[Array], Array], raw: Array, movable: Array, here: Array | None = None
) -> Array:
    """By forward differences from the residuals `here`, or else by central ones."""
    columns = np.flatnonzero(movable.any(0))
    step = 1e-5 if here is None else 1e-7
    steps = np.eye(raw.shape[1])[columns] * step

    def shifted(by: Array) -> Array:
        values = residuals((raw[:, None] + by).reshape(-1, raw.shape[1]))
        return values.reshape(len(raw), len(columns), -1)

    rise = (
        (shifted(steps) - shifted(-steps)) / 2 if here is None else shifted(steps) - here[:, None]
    )
    slopes = np.zeros((len(raw), rise.shape[2], raw.shape[1]))
    slopes[:, :, columns] = np.nan_to_num(rise.swapaxes(1, 2) / step, nan=0, posinf=0, neginf=0)
    return np.asarray(np.clip(slopes * movable[:, None], -1e100, 1e100))


def _descend(
    residuals: Callable[[Array], Array], raw: Array, movable: Array, linear: Array
) -> Array:
    """Updates `raw`, and returns which points were solved. `linear` columns may take long steps."""
    errors = residuals(raw)
    cost = np.linalg.norm(errors, axis=1)
    damping, stalls = np.full(len(raw), 0.1), np.zeros(len(raw))
    for iteration in range(MAX_ITERATIONS):
        solved = cost < SOLVED
        live = np.flatnonzero(np.isfinite(cost) & ~solved & (stalls < 7) & movable.any(1))
        if not len(live) or (solved.mean() >= 0.5 and iteration > 20):
            break
        slopes = _jacobian(residuals, raw[live], movable[live], errors[live])
        u, singular, v = np.linalg.svd(slopes, full_matrices=False)
        floor = (damping * np.minimum(cost, 1))[live, None] + 1e-14 * singular[:, :1] ** 2 + 1e-300
        weights = np.einsum("pri,pr->pi", u, errors[live]) * singular / (singular**2 + floor)
        step = np.einsum("pi,pic->pc", weights, v) * movable[live]
        excess = (abs(step) / (1.5 + linear * abs(raw[live]))).max(1)
        trial = raw[live] - step / np.maximum(1, excess)[:, None]
        new_errors = residuals(trial)
        new_cost = np.linalg.norm(new_errors, axis=1)
        better = new_cost < cost[live]
        advancing = (new_cost < 0.97 * cost[live]) | (better & (excess > 1) & (iteration < 25))
        stalls[live] = np.where(advancing, 0, stalls[live] + 1)
        damping[live] *= np.where(better, 0.3, 8)
        moved = live[better]
        raw[moved], errors[moved], cost[moved] = trial[better], new_errors[better], new_cost[better]
    return np.asarray(cost < 1e3 * SOLVED * (1 + abs(raw).max(1, initial=0)))


def _polish(
    space: Space, equations: Sequence[Claim], raw: Array, movable: Array
) -> tuple[Array, Array]:
    """Balls round the exact solutions, and which of them converged."""
    rough = any(map(is_rough, walk(*(equation.relation for equation in equations))))
    slopes = _jacobian(
        lambda rows: _residuals(equations, space.at(rows, False)), lift(raw, False), movable
    )
    inverse = np.linalg.pinv(slopes, rcond=1e-7) * movable[:, :, None]
    raw = lift(raw, exact=True)
    # A residual that is tiny but flat belongs to a saturated fit, and never becomes zero.
    steep = (abs(slopes).max(2) > FLAT) | (abs(lift(raw, False)).max(1) < NEARBY / 8)[:, None]
    for _ in range(9):
        balls = _residuals(equations, space.at(raw, exact=True))
        errors, noise = lift(balls, exact=False), lift(each(arb.rad)(balls), exact=False)
        step = np.einsum("pcr,pr->pc", inverse, np.nan_to_num(errors, nan=0, posinf=0, neginf=0))
        converged = (abs(errors) <= np.where(steep, POLISHED + rough * noise, noise)).all(1)
        converged &= rough | (abs(step).max(1) < RADIUS / 100)
        if converged.all():
            break
        raw = np.where(movable, each(arb.mid)(raw - step), raw)
    # Quadrature locates a solution only as well as it computes the residuals.
    radius = RADIUS * movable + rough * 2 * np.einsum("pcr,pr->pc", abs(inverse), noise)
    converged &= (radius < MAX_RADIUS).all(1)
    return raw + with_radius(0 * movable, np.nan_to_num(radius)), converged


def _has_averages(equations: Sequence[Claim]) -> bool:
    """Unlike integrals, moments become exact at a higher precision."""
    return any(isinstance(node, Average) for node in walk(*(c.relation for c in equations)))


def solve(
    start: Sample, conditions: Sequence[Claim], movable: Array, most: int, margin: float = 0.05
) -> tuple[Sample, Array]:
    """Up to `most` points, moved so that they satisfy the conditions, and which they were."""
    space, raw = start.space, lift(start.raw, exact=False).copy()
    smooth = [c for c in conditions if is_continuous(c.relation) and c.relation.sign != r"\ne"]
    equations = list(filter(is_equation, conditions))
    others = [condition for condition in conditions if not is_equation(condition)]
    linear = space.columns(lambda symbol: symbol.kind in ("real", "symmetric"))

    def residuals(rows: Array) -> Array:
        return _residuals(smooth, space.at(rows, exact=False), margin)

    reach = NEARBY * np.maximum(1, abs(raw).max(1, initial=0) / 4)
    solved = _descend(residuals, raw, movable, linear) | (not equations)
    solved &= satisfied(others, space.at(raw, exact=False))
    solved &= abs(raw * ~linear).max(1, initial=0) < 2 * NEARBY
    nearby = solved & (abs(raw) < np.where(linear, reach[:, None], NEARBY / 2)).all(1)
    kept = np.flatnonzero(nearby if nearby.any() else solved)[:most]
    raw = np.where(movable, lift(raw, start.is_solved), start.raw)[kept]
    if not len(kept):
        return Sample(space, raw), kept
    with ctx.workprec(PRECISIONS[0]):
        good = np.ones(len(kept), dtype=bool)
        if equations and movable[kept].any():
            polished, good = _polish(space, equations, raw, movable[kept])
            if not good.all() and _has_averages(equations):
                with ctx.workprec(PRECISIONS[1]):
                    polished, good = _polish(space, equations, raw, movable[kept])
            raw = polished
        good &= satisfied(others, space.at(raw, exact=True))
    return Sample(space, raw[good]), kept[good]
