"""The points at which an integral along a line is split."""

from dataclasses import dataclass
from functools import reduce
from operator import itemgetter

import numpy as np

from stepcheck.evaluate.duals import Value, jointly_linear, linear, parts, plain, where
from stepcheck.evaluate.environment import Environment, TooLarge, Unevaluable
from stepcheck.evaluate.numbers import Array, lift
from stepcheck.evaluate.quadrature.landmarks import (
    Integrand,
    Probe,
    probe,
    probing_nodes,
    product,
    quadratics,
)

MAX_KNOTS = 64
MAX_CROSSINGS = 16
COINCIDENT = 1e-9
PROBES = probing_nodes(1)


def floats(value: Value) -> Array:
    return lift(plain(value), exact=False)


def along(nodes: Array, env: Environment) -> Array:
    """Numbers laid along the newest axis."""
    return env.lift(nodes).reshape(-1, *(1,) * (env.ndim - 1))


@dataclass(frozen=True)
class Knots:
    """Points between two limits, the first of which may be minus infinity and the second plus."""

    low: Value | None
    high: Value | None
    points: tuple[Value, ...] = ()

    def including(self, candidates: list[Value]) -> "Knots":
        """Where two points coincide the earlier one is kept, with its derivatives."""
        points = list(self.points)
        low = -np.inf if self.low is None else floats(self.low)
        high = np.inf if self.high is None else floats(self.high)
        places = [floats(point) for point in points]
        for candidate in candidates:
            place = floats(candidate)
            inside = (low < place) & (place < high)
            twins = [abs(place - other) <= COINCIDENT * (1e-3 + abs(other)) for other in places]
            if not (inside & ~reduce(np.logical_or, twins)).any():
                continue
            for twin, point in ((~inside, points[0]), *zip(twins, points, strict=True)):
                candidate = where(twin, point, candidate) if twin.any() else candidate
            points.append(candidate)
            places.append(floats(candidate))
            if len(points) > MAX_KNOTS:
                raise TooLarge
        return Knots(self.low, self.high, tuple(points))

    def in_order(self, env: Environment) -> Value:
        """The points along a new first axis."""

        def stacked(*arrays: Array) -> Array:
            return np.stack(np.broadcast_arrays(*arrays, np.empty((1,) * env.ndim))[:-1])

        points = jointly_linear(stacked, self.points)
        order = floats(points).argsort(axis=0, kind="stable")
        return linear(lambda array: np.take_along_axis(array, order, 0), points)


def probe_line(
    integrand: Integrand, low: Value | None, high: Value | None, env: Environment
) -> Probe:
    inner = env.opened(len(PROBES))
    origin, width = _window(low, high, env)
    return probe(integrand, [origin + width * along(PROBES, inner)], inner)


def _window(low: Value | None, high: Value | None, env: Environment) -> tuple[Array, Array]:
    """The start and the width of the stretch that is probed: as near to zero as it can be."""
    start = -np.inf if low is None else floats(low)
    end = np.inf if high is None else floats(high)
    width = np.minimum(end - start, np.ones((1, 1)))
    return env.lift(np.clip(0, start, end - width)), env.lift(width)


def find_knots(seen: Probe, low: Value | None, high: Value | None, env: Environment) -> Knots:
    """The limits, zero, the zeros of what is affine in the variable, and Gaussian peaks."""
    zero = env.lift(np.zeros((1, 1)))
    ends = tuple(end for end in (low, high) if end is not None)
    origin, width = _window(low, high, env)
    nodes = origin + width * along(PROBES, env.opened(len(PROBES)))
    # A jump or a kink that moves adds a term to a derivative, so its knot must move with it.
    exact = [root for value in seen.of("jump", "kink") for root in _roots(value, nodes)]
    others = [root for value in seen.of("spike", "sum") for root in _roots(plain(value), nodes)]
    bells = list(seen.gaussians)
    if bells[1:] and not seen.is_costly:
        bells.append(product(bells))
    others += [origin + width * env.lift(slope / curvature) for curvature, slope in bells]
    knots = Knots(low, high, ends or (zero,))
    if not ends and exact:
        # The first knot stands in for missing ones, and must not hide one that moves.
        first = where(np.isfinite(floats(exact[0])), exact[0], zero)
        knots = Knots(low, high, (first,))
    return knots.including([*exact, *others, zero])


def _is_affine(value: Value) -> Array:
    curvature, slope = quadratics(value, 1)
    affine: Array = (curvature == 0) & (slope != 0)
    return affine


def _roots(value: Value, nodes: Array) -> list[Value]:
    affine = _is_affine(value)
    if not affine.any():
        return []
    first, second = (linear(itemgetter((slice(None), at)), value) for at in (0, 1))
    roots = nodes[0] - first * (nodes[1] - nodes[0]) / (second - first)
    roots = where(affine, roots, lift(np.full((1, 1), np.nan), nodes.dtype == object))
    return [linear(itemgetter(at), roots) for at in range(len(affine))]


def crossings(
    integrand: Integrand, kinds: tuple[str, ...], nodes: Array, env: Environment
) -> list[Value]:
    """The zeros of such landmarks between neighbours in the rows of `nodes`, the nearest first."""
    changes, moves = _sign_changes(integrand, kinds, nodes, env)
    count = min(int(changes.sum(axis=0).max()), MAX_CROSSINGS)
    if not count:
        return []
    if moves:
        raise Unevaluable(
            "cannot differentiate this integral, for a jump in it moves along a curve\n"
            "Split the integral there, and write the place in its limits."
        )
    order = np.where(changes, abs(rows_joined(nodes[:, 1:])), np.inf).argsort(axis=0)[:count]
    found = np.take_along_axis(changes, order, 0)
    for _ in range(14):
        ends = (nodes[:, :-1], nodes[:, 1:])
        left, right = (np.take_along_axis(rows_joined(end), order, 0)[:, None] for end in ends)
        nodes = left + (right - left) * np.linspace(0, 1, 17).reshape(-1, *(1,) * env.ndim)
        changes = _sign_changes(integrand, kinds, nodes, env)[0]
        changes = changes.reshape(count, 16, *order.shape[1:])
        order = changes.argmax(axis=1) + 16 * np.arange(count).reshape(-1, *(1,) * env.ndim)
    return list(np.where(found, nodes[:, 8], np.nan))


def rows_joined(array: Array) -> Array:
    return array.reshape(-1, *array.shape[2:])


def _sign_changes(
    integrand: Integrand, kinds: tuple[str, ...], nodes: Array, env: Environment
) -> tuple[Array, bool]:
    inner = env.opened(nodes.shape[0] * nodes.shape[1])
    seen = probe(integrand, [rows_joined(nodes)], inner)
    changes, moves = np.zeros_like(nodes[:, 1:], dtype=bool), False
    for kind, value in seen.moving:
        if kind in kinds:
            signs = np.sign(plain(value))
            signs = signs.reshape(len(signs), *nodes.shape[:2], *signs.shape[2:])
            signs = np.where(signs == 0, 1, signs)
            here = (signs[:, :, 1:] * signs[:, :, :-1] < 0).any(axis=0)
            changes = changes | here
            # A kink adds nothing to a first derivative.
            order = len(parts(value)) - (kind == "kink")
            moves |= kind in ("jump", "kink") and order > 1 and bool(here.any())
    return rows_joined(changes), moves
