"""Integration over the whole of up to three dimensions, in a frame fitted to the integrand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce
from itertools import combinations

import numpy as np

from stepcheck.evaluate.environment import Environment
from stepcheck.evaluate.numbers import Array, inverse, nodes_innermost, times
from stepcheck.evaluate.quadrature.estimates import (
    NEGLIGIBLE,
    ROUNDING,
    TOLERANCE,
    UNDERFLOW,
    Estimate,
    fringe,
    heaviest,
    largest_entry,
    packed,
    span,
)
from stepcheck.evaluate.quadrature.landmarks import Gaussian, Integrand, Probe, product

HERMITE_ORDERS = (8, 11)
TRAPEZOID_STEPS = (0.6, 0.45, 0.33, 0.24, 0.17, 0.12, 0.085)
# The grid begins to spread at NEAR widths, and spreads faster still beyond FAR steps.
NEAR, FAR, REACH = 3, 4, 15
MAX_NODES = 400_000
MAX_PAIRED = 8

# The nodes and weights along one axis.
Rule = tuple[Array, Array]


@cache
def hermite(order: int) -> Rule:
    """Gauss-Hermite for a standard Gaussian."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(order)
    return nodes, weights / weights.sum()


def _shifted_hermite(order: int) -> Rule:
    # Off centre, so that the two halves of an odd, divergent integrand do not cancel.
    nodes, weights = hermite(order)
    return nodes + 0.3 / order, weights * np.exp(nodes**2 / 2) * np.sqrt(2 * np.pi)


def _trapezoid(steps: Array) -> Rule:
    """Even near the centre, and spreading fast enough for tails that fall as a power."""
    inner = FAR * np.sinh(steps / FAR) / NEAR
    return NEAR * np.sinh(inner), np.cosh(inner) * np.cosh(steps / FAR) * (steps[1] - steps[0])


def _root(covariance: Array) -> Array:
    """The Cholesky factor, which is NaN where there is none."""
    factor = np.zeros_like(covariance)
    for j in range(covariance.shape[-1]):
        column = covariance[..., j] - (factor @ factor[..., j, :, None])[..., 0]
        factor[..., j:, j] = column[..., j:] / np.sqrt(column[..., j, None])
    return factor


@dataclass(frozen=True)
class _Frame:
    """The coordinates are `centre + root u`."""

    centre: Array
    root: Array

    @staticmethod
    def of(precision: Array, slope: Array) -> "_Frame":
        covariance = inverse(precision)
        return _Frame(covariance @ slope, _root(covariance))

    @property
    def volume(self) -> Array:
        volume: Array = self.root.diagonal(0, -2, -1).prod(-1)[..., None, None]
        return volume

    def coordinates(self, u: Sequence[Array]) -> list[Array]:
        # Leaving out zeros keeps each coordinate on few axes, where it is cheap.
        return [
            nodes_innermost(
                sum(
                    (row[..., j, None] * u[j] for j in range(i + 1) if row[..., j].any()),
                    start=self.centre[..., i, None, :],
                )
            )
            for i, row in enumerate(np.moveaxis(self.root[..., None, :], -3, 0))
        ]


@dataclass(frozen=True)
class _Space:
    integrand: Integrand
    dimension: int
    nested: bool
    env: Environment

    @property
    def roughly(self) -> "_Space":
        return replace(self, env=self.env.watched(None, rough=True))

    def grid(self, rules: Sequence[Rule]) -> tuple[Environment, list[Array], Array]:
        inner, u, weights = self.env, [], np.ones(())
        for nodes, each in rules:
            inner = inner.opened(len(nodes))
            shape = (-1, *(1,) * (inner.ndim - 1))
            u.append(nodes.reshape(shape))
            weights = weights * each.reshape(shape)
        return inner, u, weights

    def sum(self, frame: _Frame, rules: Sequence[Rule], ends: bool) -> tuple[Estimate, Array]:
        """One rule, whose error so far is what lies beyond it, and the sizes of its terms."""
        inner, u, weights = self.grid(rules)
        coordinates = frame.coordinates(u)
        model = self.integrand(coordinates, inner)
        terms = times(packed(model, inner.ndim), weights * frame.volume)
        inner.charge(8 * terms.size)
        axes, finite = tuple(range(1, self.dimension + 1)), np.isfinite(terms)
        terms = np.where(finite, terms, 0)
        sizes = abs(terms)
        if ends:
            edge = reduce(np.logical_or, (fringe(finite, axis) for axis in axes))
            unknown = np.where(finite.any(axes), 10 * (sizes * edge).sum(axes), np.nan)
            if self.nested and not (finite.all() or inner.rough):
                # An inner integral that did not settle may be hiding a peak.
                roughly = inner.watched(None, rough=True)
                guess = abs(packed(self.integrand(coordinates, roughly), inner.ndim))
                guess = np.nan_to_num(guess * weights * frame.volume, posinf=0)
                unknown = unknown + (guess * ~finite).sum(axes)
        else:
            unknown = np.where(finite.all(axes), 0, np.nan)
        mass, peak = largest_entry(sizes.sum(axes)), heaviest(sizes[0], coordinates, len(axes))
        return Estimate(model, terms.sum(axes), largest_entry(unknown), mass, peak), sizes

    def height(self, frames: _Frame) -> Array:
        """The mass that each frame of a list would hold, were the integrand its Gaussian."""
        inner = self.env.opened(len(frames.centre))
        # Beside the centre, where a polynomial factor often vanishes.
        coordinates = frames.coordinates([np.array(u) for u in (0.37, -0.23, 0.29)])
        values = packed(self.integrand(coordinates, inner), inner.ndim)[0]
        heights: Array = largest_entry(abs(values)) * frames.volume
        return np.nan_to_num(heights, posinf=0)

    def fitted(self, frame: _Frame) -> _Frame:
        """Move to the moments of f², which exist for the heaviest tails that can be summed."""
        d, rule = self.dimension, _trapezoid(np.arange(-6.0, 6.5, 1.0))
        for _ in range(8):
            inner, u, weights = self.grid([rule] * d)
            values = packed(self.integrand(frame.coordinates(u), inner), inner.ndim)[0]
            values = np.nan_to_num(largest_entry(abs(values)), posinf=0)
            shares = (values / values.max(tuple(range(d)), keepdims=True)) ** 2 * weights
            shares = np.moveaxis(shares.reshape(-1, *shares.shape[d:-1]), 0, -1)
            shares = shares / shares.sum(-1, keepdims=True)
            nodes = np.stack(np.broadcast_arrays(*u)).reshape(d, -1)
            mean = (shares * nodes).sum(-1, keepdims=True)
            spread = 2 * (shares * (nodes - mean)) @ (nodes - mean).swapaxes(-1, -2)
            # A peak between two nodes is known only to within their distance.
            spread = spread + np.eye(d) * 0.05 * (1 + mean**2 / 4)
            mean, root = np.nan_to_num(mean), np.where(np.isnan(mean), np.eye(d), _root(spread))
            frame = _Frame(frame.centre + frame.root @ mean, frame.root @ root)
            if abs(mean).max() < 1 and abs(root - np.eye(d)).max() < 0.5:
                break
        widths = np.sqrt((frame.root**2).sum(-1, keepdims=True))
        if (frame.root.diagonal(0, -2, -1) > 0.75 * widths[..., 0]).all():
            return _Frame(frame.centre, frame.root * np.eye(d))
        return frame


def _compared(coarse: Estimate, fine: Estimate, missed: Array) -> Estimate:
    error = fine.error + largest_entry(abs(fine.total - coarse.total)) + missed
    return replace(
        fine, error=np.where(abs(fine.mass - coarse.mass) <= fine.scale / 2, error, np.inf)
    )


def _missed(peaks: _Frame, heights: Array, frame: _Frame, rules: Sequence[Rule]) -> Array:
    """The mass of the peaks that lie outside the grid, or could hide between its nodes."""
    whiten = inverse(frame.root)
    centres, widths = whiten @ (peaks.centre - frame.centre), inverse(whiten @ peaks.root)
    hidden = np.zeros((1, 1), dtype=bool)
    for axis, (nodes, _) in enumerate(rules):
        place = centres[..., axis, None, :]
        gap = np.interp(place, (nodes[1:] + nodes[:-1]) / 2, np.diff(nodes), np.inf, np.inf)
        hidden = hidden | (gap * np.linalg.norm(widths[..., axis], axis=-1)[..., None, None] > 2.5)
    missed: Array = (heights * hidden).sum(axis=0) * 2.5 ** len(rules)
    return missed


def _peaks(factors: list[Gaussian], d: int, ndim: int) -> tuple[list[_Frame], _Frame]:
    """Frames in which the integrand may be Gaussian, and a list of those where it may peak."""
    unit = np.eye(d).reshape((1,) * (ndim - 2) + (d, d))
    whole = [product(factors)] if factors[1:] else []
    pairs = map(product, combinations(factors[:MAX_PAIRED], 2))
    bells = [_Frame.of(*each) for each in whole + factors[:3]]
    groups = [(unit, 0 * unit[..., :1]), *factors, *pairs, *whole]
    # A weak pull to the origin gives a centre to a factor that is flat in some direction.
    precisions, slopes = (
        np.stack(np.broadcast_arrays(*each)) for each in zip(*groups, strict=True)
    )
    centres = inverse(precisions + 1e-9 * unit) @ slopes
    peaks = _Frame(centres, _root(inverse(precisions + unit / 4)))
    return [frame for frame in bells if (frame.volume < 1e5).all()], peaks


def _ladder(space: _Space, frame: _Frame) -> Iterator[list[Rule]]:
    d, steps = space.dimension, np.arange(-REACH, REACH + 0.5, 1.0)
    survey, sizes = space.roughly.sum(frame, [_trapezoid(steps)] * d, ends=True)
    matters = sizes > NEGLIGIBLE * survey.scale[(slice(None), *(None,) * d)] + UNDERFLOW
    by_axis = (np.moveaxis(matters, d - axis, 0).reshape(len(steps), -1) for axis in range(d))
    spans = [span(each.any(axis=1) | (abs(steps) < 3), steps) for each in by_axis]
    for step in TRAPEZOID_STEPS[d == 1 :]:
        rules = [_trapezoid(np.arange(low - step / 3, high + step, step)) for low, high in spans]
        if np.prod([len(nodes) for nodes, _ in rules]) > MAX_NODES:
            return
        yield rules


def over_space(integrand: Integrand, seen: Probe, env: Environment) -> Estimate | None:
    """For a smooth integrand. None if no two rules could be compared."""
    d = seen.dimension
    bells, peaks = _peaks(seen.gaussians, d, env.ndim)
    space, best = _Space(integrand, d, seen.nested, env), None
    heights = space.roughly.height(peaks)
    for frame in bells[: 1 if d == 1 else None]:
        grids = [[_shifted_hermite(order)] * d for order in HERMITE_ORDERS]
        coarse, fine = (space.sum(frame, rules, ends=False)[0] for rules in grids)
        estimate = _compared(coarse, fine, _missed(peaks, heights, frame, grids[1]))
        # These rules serve where they are exact. Near misses hide small, narrow components.
        if (estimate.error <= ROUNDING / 10 * estimate.scale + UNDERFLOW).all():
            return estimate
    if d == 3 and seen.nested:
        return None
    highest = heights.argmax(axis=0, keepdims=True)
    start = (np.take_along_axis(each, highest, 0)[0] for each in (peaks.centre, peaks.root))
    frame = space.roughly.fitted(_Frame(*start))
    previous, forecast = None, np.ones(())
    for rules in _ladder(space, frame):
        fine = space.sum(frame, rules, ends=True)[0]
        if env.rough:
            return fine
        if previous:
            estimate = _compared(previous, fine, _missed(peaks, heights, frame, rules))
            # Two rules may agree by luck, so the rules before them must foretell the agreement.
            error = np.maximum(estimate.error, np.maximum(forecast, TOLERANCE / 5) * fine.scale)
            change = largest_entry(abs(fine.total - previous.total)) / fine.scale
            best, forecast = replace(estimate, error=error), np.nan_to_num(change) ** 1.3
            if best.is_final:
                break
        previous = fine
    return best
