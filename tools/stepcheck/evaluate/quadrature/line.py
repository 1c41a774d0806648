"""Integration along a line: a double-exponential rule on each piece between two knots."""

from dataclasses import dataclass, replace
from operator import itemgetter

import numpy as np

from stepcheck.evaluate.duals import Value, bilinear, jointly_linear, linear, plain, where
from stepcheck.evaluate.environment import Environment
from stepcheck.evaluate.numbers import Array, nodes_innermost, times
from stepcheck.evaluate.operations import cosh, exp, sinh
from stepcheck.evaluate.quadrature.estimates import (
    NEGLIGIBLE,
    ROUNDING,
    UNDERFLOW,
    Estimate,
    fringe,
    heaviest,
    largest_entry,
    magnitudes,
    packed,
    span,
)
from stepcheck.evaluate.quadrature.knots import MAX_CROSSINGS, Knots, crossings, floats, rows_joined
from stepcheck.evaluate.quadrature.landmarks import SHARP, Integrand, Probe
from stepcheck.evaluate.quadrature.peaks import has_steep_factor, peaks, rounding_at_peaks

# Nodes lie at exp(sinh t) from a knot, for |t| up to this: nearly the whole range of the floats.
REACH = 7.0
SCANS = 4
MAX_TERMS = 2_000_000


@dataclass(frozen=True)
class _Line:
    integrand: Integrand
    knots: Knots
    env: Environment

    def everywhere(self, reach: float) -> Array:
        """The same first and last t for every piece."""
        knots = self.knots
        count = len(knots.points) - 1 + (knots.low is None) + (knots.high is None)
        return np.tile([-reach, reach], (count, 1))

    def nodes(self, steps: Array) -> tuple[Value, Value, Array]:
        """For each piece and each t: the node, its weight, and whether it rounds to a knot."""
        knots = self.knots.in_order(self.env)
        steps = steps.reshape(*steps.shape, *(1,) * self.env.ndim)
        far = exp(sinh(self.env.lift(steps)))
        speed = far * cosh(self.env.lift(steps))
        first, last, left, right = (
            linear(itemgetter((part, None)), knots)
            for part in (slice(1), slice(-1, None), slice(-1), slice(1, None))
        )
        middle = slice(self.knots.low is None, len(steps) - (self.knots.high is None))
        lower, length, ratio = steps[middle] < 0, right - left, 1 + far[middle]
        offset = length * (np.where(lower, far[middle], -1) / ratio)
        pieces = [(where(lower, left, right), offset, length * (speed[middle] / ratio / ratio))]
        if self.knots.low is None:
            pieces.insert(0, (first, -far[:1], speed[:1]))
        if self.knots.high is None:
            pieces.append((last, far[-1:], speed[-1:]))
        counts = [len(plain(piece[0])) for piece in pieces]

        def joined(*arrays: Array) -> Array:
            shape = np.broadcast_shapes(steps.shape[1:], *(array.shape[1:] for array in arrays))
            full = zip(arrays, counts, strict=True)
            return np.concatenate([np.broadcast_to(array, (n, *shape)) for array, n in full])

        knot, offset, weight = (jointly_linear(joined, each) for each in zip(*pieces, strict=True))
        blurred = np.False_ if self.env.exact else abs(plain(offset)) < 1e-15 * abs(plain(knot))
        return knot + offset, weight * (steps[:, 1:2] - steps[:, :1]), np.asarray(blurred)

    def estimate(self, step: float, ends: Array) -> tuple[Estimate, Array]:
        """The rule, checked against every other node of itself, and the t that mattered."""
        steps = _steps(step, ends)
        nodes, weights, blurred = self.nodes(steps)
        inner = self.env.opened(steps.size)
        flat, weights = (linear(rows_joined, each) for each in (nodes, weights))
        model = bilinear(times, self.integrand([linear(nodes_innermost, flat)], inner), weights)
        terms = packed(model, inner.ndim)
        inner.charge(8 * terms.size)
        terms = terms.reshape(len(terms), *steps.shape, *terms.shape[2:])
        sizes, unit = magnitudes(terms, (0, 1))
        finite = np.isfinite(sizes)
        if finite.all():
            unknown = sizes[:, :, [0, -1]].sum((1, 2))
        else:
            terms, sizes = np.where(finite, terms, 0), np.where(finite, sizes, 0)
            unknown = (sizes * fringe(finite, 2)).sum((1, 2))
            # Only the very ends of a piece, and the far part of a tail, may be undefined.
            inside = abs(steps) < 3.9
            for tail, limit in ((0, self.knots.low), (-1, self.knots.high)):
                inside[tail] &= limit is not None or steps[tail] < 0.5
            unknown = np.where(finite[:, inside].all(axis=1), unknown, np.nan)
        even, odd = (terms[:, :, start::2].sum(2) for start in (0, 1))
        # Piece by piece, for the errors of two divergent tails may cancel.
        error = abs(floats((even - odd) / unit)).sum(1) + unknown / step
        error = largest_entry(error + (sizes * blurred).sum((1, 2)))
        peak = () if self.env.exact else heaviest(sizes[0], [plain(nodes)], 2)
        mass = largest_entry(sizes.sum((1, 2)))
        estimate = Estimate(model, (even + odd).sum(1), error, mass, peak, unit)
        matters = sizes > NEGLIGIBLE * step * estimate.scale[:, None, None] + UNDERFLOW
        matters = matters.any((0, *range(3, sizes.ndim))) | (abs(steps) < 1)
        return estimate, np.array(list(map(span, matters, steps)))


def _steps(step: float, ends: Array) -> Array:
    """As many t for each piece, no more than a step apart, and all exact in binary."""
    lengths = ends[:, 1:] - ends[:, :1]
    count = int(np.ceil(lengths.max() / step))
    steps: Array = ends[:, :1] + np.arange(count + 1) * np.ceil(lengths / count * 2**20) / 2**20
    return steps


def along_line(integrand: Integrand, knots: Knots, seen: Probe, env: Environment) -> Estimate:
    line = _Line(integrand, knots, env)
    if env.rough:
        return line.estimate(1 / 4, line.everywhere(3.5))[0]
    # A narrow peak may sit where a curved sum is zero, and a window may open round a new knot.
    kinds = SHARP if seen.is_costly else (*SHARP, "sum")
    for _ in range(SCANS if seen.of(*kinds) and not seen.is_gentle else 0):
        grid = floats(line.nodes(_steps(1 / 8, line.everywhere(3.5)))[0])
        found = list(map(env.lift, crossings(integrand, kinds, grid, env.in_floats())))
        line = replace(line, knots=line.knots.including(found))
        if len(found) in (0, MAX_CROSSINGS):
            break
    rounding = np.zeros(())
    if has_steep_factor(seen):
        grid = floats(line.nodes(_steps(1 / 8, line.everywhere(3.5)))[0])
        found = list(map(env.lift, peaks(integrand, grid, env.in_floats())))
        line = replace(line, knots=line.knots.including(found))
        if found and not env.exact:
            rounding = np.where(np.isnan(found[0]), 0, rounding_at_peaks(seen))
    estimate = _refined(line, seen)
    if seen.of("radicand") and not (estimate.is_final or seen.nested):
        # A root has a kink where its operand only touches zero, as that of √(1 - cos² x) does.
        grid = floats(line.nodes(_steps(1 / 8, line.everywhere(3.5)))[0])
        if found := list(map(env.lift, peaks(integrand, grid, env.in_floats(), ("radicand",)))):
            estimate = _refined(replace(line, knots=line.knots.including(found)), seen)
    return replace(estimate, error=estimate.error + rounding * np.nan_to_num(estimate.mass))


def _refined(line: _Line, seen: Probe) -> Estimate:
    env = line.env
    step, ends = 1 / 32, line.everywhere(REACH)
    if env.exact or seen.is_costly:
        roughly = replace(line, env=env.watched(None, rough=True))
        step, ends = 1 / 16, roughly.estimate(1 / 4 if seen.nested else 1 / 2, ends)[1]
    estimate, ends = line.estimate(step, ends)
    finest = 1 / 64 if env.exact or seen.nested else 1 / 512
    while step > finest:
        # Where it is cheap, a narrow ball leaves room for the integrals that are built on it.
        loose = step > 1 / 128 and (estimate.error > ROUNDING / 10 * estimate.scale).any()
        if estimate.is_final and (env.exact or seen.is_costly or not loose):
            break
        step /= 2
        if seen.cells * _steps(step, ends).size > MAX_TERMS:
            break
        estimate, ends = line.estimate(step, ends)
    return estimate
