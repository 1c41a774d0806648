"""What a quadrature rule found, how far it can be trusted, and the value that says so."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from stepcheck.evaluate.doubts import record_lost, record_mass, record_ties
from stepcheck.evaluate.duals import Dual, Value, parts
from stepcheck.evaluate.environment import Environment
from stepcheck.evaluate.numbers import Array, each, is_exact, is_finite, lift, with_radius

# As shares of the integral of |f|: the largest error accepted, and the least that is admitted.
TOLERANCE = 1e-9
ROUNDING = 1e-11
NEGLIGIBLE = 1e-13
# A derivative that is zero but for rounding is judged on this share of the value's scale.
TANGENT_SHARE = 1e-4
# Below this, floats begin to lose digits, and a rule leaves out up to so many terms of its tails.
UNDERFLOW, DROPPED_TERMS = 1e-290, 100


def packed(value: Value, ndim: int) -> Array:
    """The parts of a value along a new first axis, each with `ndim` axes."""
    arrays = np.broadcast_arrays(*parts(value))
    stacked = np.stack(arrays) if arrays[1:] else arrays[0][None]
    return stacked.reshape(len(arrays), *(1,) * (ndim + 1 - stacked.ndim), *stacked.shape[1:])


def unpacked(arrays: Iterator[Array], model: Value) -> Value:
    if isinstance(model, Dual):
        return Dual(model.tag, unpacked(arrays, model.primal), unpacked(arrays, model.tangent))
    return next(arrays)


def largest_entry(array: Array) -> Array:
    return array if array.shape[-2:] == (1, 1) else array.max((-2, -1), keepdims=True)


@dataclass(frozen=True)
class Estimate:
    """Each array has the parts of `model` along its first axis, then one cell for each point."""

    model: Value
    total: Array
    # The error, and the integral of |f|, as floats in units of `unit`.
    error: Array
    mass: Array
    # The coordinates of the node that contributed most.
    peak: tuple[Array, ...] = ()
    unit: Array | float = 1.0

    @property
    def scale(self) -> Array:
        scale: Array = np.maximum(self.mass, TANGENT_SHARE * self.mass[0])
        return scale

    @property
    def settled(self) -> Array:
        settled = (self.error <= TOLERANCE * self.scale) | (self.scale < UNDERFLOW)
        result: Array = settled & np.isfinite(self.scale)
        return np.asarray(result & result[0])

    @property
    def is_final(self) -> bool:
        """Whether a finer rule has nothing to add, since every cell is settled or undefined."""
        return bool((self.settled | np.isnan(self.error) | np.isnan(self.error[0])).all())

    def or_else(self, other: Estimate) -> Estimate:
        """This estimate in the cells where it has settled, and the other one elsewhere."""
        keep = self.settled.all(axis=0)
        return replace(
            other,
            total=np.where(keep, self.total, other.total),
            error=np.where(keep, self.error, other.error),
            mass=np.where(keep, self.mass, other.mass),
            peak=tuple(np.where(keep, a, b) for a, b in zip(self.peak, other.peak, strict=True)),
        )

    def value(self, env: Environment) -> Value:
        settled = self.settled | env.rough
        total = self.total
        if env.exact:
            dropped = np.minimum(self.scale, DROPPED_TERMS * UNDERFLOW)
            radius = np.where(settled, 2 * self.error + ROUNDING * self.scale + dropped, 0)
            total = env.lift(total) + with_radius(np.zeros((1, 1)), radius) * self.unit
            record_mass(lift(np.where(settled, self.scale, 0) * self.unit, exact=False))
            # Terms that are not finite may have overflowed, but only at an extreme point.
            record_lost(~settled & ~np.isnan(self.error))
            record_ties(np.where(np.isnan(self.error), 0, -1))
        else:
            # What is lost in rounding is zero, lest an outer integral take it for a signal.
            total = np.where(abs(total) < NEGLIGIBLE * self.mass, 0.0, total)
        return unpacked(
            iter(np.where(settled, total, env.lift(np.full((1, 1), np.nan)))), self.model
        )


def magnitudes(terms: Array, axes: tuple[int, ...]) -> tuple[Array, Array | float]:
    """The sizes of terms as floats, and their unit, for balls may lie beyond the floats."""
    if not is_exact(terms):
        return abs(terms), 1.0
    sizes = each(lambda ball: abs(ball.mid()))(terms)
    unit = np.where(is_finite(terms), sizes, 0)[0].max((*axes, -2, -1), keepdims=True)
    unit = lift(np.where(unit == 0, 1, unit).astype(object), exact=True) + lift(np.zeros(1), True)
    sizes = np.where(is_finite(terms), lift(sizes / unit, exact=False), np.nan)
    return sizes, unit.squeeze(axes)


def fringe(finite: Array, axis: int) -> Array:
    """The nodes beyond which nothing is known: the ends, and the neighbours of undefined ones."""
    along = np.moveaxis(finite, axis, 0)
    inside = np.zeros_like(along)
    inside[1:-1] = along[:-2] & along[2:]
    return np.moveaxis(~inside, 0, axis)


def heaviest(sizes: Array, coordinates: list[Array], axes: int) -> tuple[Array, ...]:
    """Where the largest term lies, among the nodes on the first `axes` axes."""
    # Where all the terms are zero, a node of moderate size says most about why.
    weights = largest_entry(sizes) + UNDERFLOW / (1 + sum(abs(x - 0.3) for x in coordinates))
    shape = np.broadcast_shapes(weights.shape, *(array.shape for array in coordinates))

    def flat(array: Array) -> Array:
        return np.broadcast_to(array, shape).reshape(-1, *shape[axes:])

    best = flat(weights).argmax(axis=0, keepdims=True)
    return tuple(np.take_along_axis(flat(array), best, 0)[0] for array in coordinates)


def span(matters: Array, steps: Array) -> tuple[float, float]:
    """From the step before the first that matters to the one after the last."""
    first, last = np.flatnonzero(matters)[[0, -1]]
    return steps[max(first - 1, 0)], steps[min(last + 1, len(steps) - 1)]
