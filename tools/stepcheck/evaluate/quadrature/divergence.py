"""Why an integral has no value: it diverges, or the rule was too coarse. Balls look far out."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np
from flint import arb, ctx

from stepcheck.evaluate.doubts import doubting
from stepcheck.evaluate.duals import Value, plain
from stepcheck.evaluate.environment import Environment, Meter, Scope, Unevaluable
from stepcheck.evaluate.numbers import Array, each, is_finite
from stepcheck.evaluate.quadrature.estimates import packed
from stepcheck.evaluate.quadrature.knots import along, find_knots, floats, probe_line
from stepcheck.evaluate.quadrature.landmarks import Integrand
from stepcheck.evaluate.quadrature.regions import Side, unfolded

# The integrand is followed to within 2^-k of a knot, and out to 2^k. Each k doubles the last.
RUNGS = (50, 100, 200)
BITS = 900
# In logarithms: how nearly a tail must be a pure power, and how little it may fall.
POWER_FIT, LEVEL = 1e-5, 1e-12
# A ball this narrow that contains a pole lies on it.
ON_POLE = 1e-100
# Where the other coordinates stay while one moves, before they are mapped to their ranges.
ELSEWHERE = (0.37, -0.23, 0.29)
# Shares of a piece, or distances along a tail, at which the integrand must be defined.
INSIDE, OUTWARDS = (1e-6, 0.013, 0.29, 0.71, 0.987, 1 - 1e-6), (1e-6, 0.013, 0.71, 13, 1e3, 1e6)
# These close in on a pole to well within the last rung. Round a bounded spike, the area fades.
ZOOM_NODES, ZOOMS, FADED = 30, 66, 1e-3


def does_not_exist(
    integrand: Integrand, sides: Sequence[Side], env: Environment, arbitrary: bool
) -> Array:
    """Where there is evidence that the integral diverges, or that its integrand is undefined.

    An `arbitrary` function is to be one for which it converges, so then only the latter counts.
    """
    scope, found = Scope(averaged=env.scope.averaged), np.zeros((1, 1), dtype=bool)
    env = replace(env, meter=Meter(), scope=scope, landmarks=None, rough=False)
    with suppress(Unevaluable), ctx.workprec(BITS), doubting(env.points, closely=False):
        for line, side in _lines(integrand, sides, env):
            knots = find_knots(probe_line(line, *side, env), *side, env)
            points = list(plain(knots.in_order(env)))
            found = found | _has_gap(line, points, side, env)
            if not arbitrary:
                found = found | _diverges(line, points, side, env)
            if not (arbitrary or sides[1:] or found.all()) and all(end is not None for end in side):
                poles = _pole_between(line, points[0], points[-1], env)
                found = found | (_diverges(line, poles, side, env) if poles else False)
    return found


def stirs_far_out(line: Integrand, side: Side, env: Environment) -> bool:
    """Whether a tail that has died out in floats may grow again, or be undefined."""
    places = [way * 2.0 ** RUNGS[0] for end, way in zip(side, (-1, 1), strict=True) if end is None]
    if not places:
        return False
    return not (abs(floats(_values(line, _laid(places, env), env))) < 1 / abs(places[0])).all()


def _lines(
    integrand: Integrand, sides: Sequence[Side], env: Environment
) -> Iterator[tuple[Integrand, Side]]:
    """Along each axis, and along the diagonals of all space, where a saddle would rise."""
    fixed = [
        unfolded(side, env.lift(np.array([[u]])))[0]
        for side, u in zip(sides, ELSEWHERE, strict=False)
    ]
    for axis, side in enumerate(sides):

        def along_axis(x: Sequence[Value], inner: Environment, axis: int = axis) -> Value:
            return integrand([*fixed[:axis], x[0], *fixed[axis + 1 :]], inner)

        yield along_axis, side
    if sides[1:] and all(end is None for side in sides for end in side):
        for slopes in product((1.003, -0.997), repeat=len(sides) - 1):

            def slanted(x: Sequence[Value], inner: Environment, slopes: Value = slopes) -> Value:
                return integrand([x[0] * slope for slope in (1, *slopes)], inner)

            yield slanted, (None, None)


def _values(line: Integrand, nodes: Array, env: Environment) -> Array:
    """The parts of the integrand, with the nodes on the first axis and the parts on the second."""
    inner = env.opened(len(nodes))
    values = packed(line([nodes], inner), inner.ndim).swapaxes(0, 1)
    return np.broadcast_to(values, (len(nodes), *values.shape[1:]))


def _laid(numbers: Sequence[float], env: Environment) -> Array:
    return along(np.array(numbers), env.opened(len(numbers)))


def _has_gap(line: Integrand, points: list[Array], side: Side, env: Environment) -> Array:
    stretches = [(a, b - a, INSIDE) for a, b in zip(points, points[1:], strict=False)]
    for end, point, heading in ((side[0], points[0], -1), (side[1], points[-1], 1)):
        if end is None:
            stretches.append((point, env.lift(np.array([[heading]])), OUTWARDS))
    gap = np.zeros((1, 1), dtype=bool)
    for start, length, shares in stretches:
        with doubting(env.points) as doubts:
            values = _values(line, start + length * _laid(shares, env), env)[:, 0]
        unsure = doubts.lost | doubts.guessed(BITS, ON_POLE)
        missing = ~np.all(is_finite(values).all(0), (-2, -1), keepdims=True)
        gap = gap | (missing & (floats(length) != 0) & ~unsure[:, None, None])
    return gap


def _pole_between(line: Integrand, low: Array, high: Array, env: Environment) -> list[Array]:
    """A pole that is at no knot, as that of tan x is: zooms in for as long as the spike grows."""
    start, width, first = low, high - low, None
    shares = _laid(list(np.linspace(0, 1, ZOOM_NODES + 2)[1:-1]), env)
    for zoom in range(ZOOMS):
        values = _values(line, start + width * shares, env)[:, 0]
        sizes = np.nan_to_num(abs(floats(values * width)), nan=np.inf).max((-2, -1), keepdims=True)
        top, area = sizes.argmax(0), np.median(sizes, 0)
        first = area if first is None else first
        if not zoom:  # a spike at a limit has been looked into
            inside = (top > 0) & (top < ZOOM_NODES - 1)
        if not (inside & (area > FADED * first)).any():
            return []
        start = start + width * env.lift(top) / (ZOOM_NODES + 1)
        width = width * 2 / (ZOOM_NODES + 1)
    return [each(arb.mid)(start)]


def _diverges(line: Integrand, points: list[Array], side: Side, env: Environment) -> Array:
    far = _laid([2.0**k for k in RUNGS], env)
    low = -np.inf if side[0] is None else floats(side[0])
    high = np.inf if side[1] is None else floats(side[1])
    approaches = [(point, -1 / far, floats(point) > low) for point in points]
    approaches += [(point, 1 / far, floats(point) < high) for point in points]
    tails = zip(side, (-far, far), strict=True)
    approaches += [
        (points[0], offsets, np.ones((), dtype=bool)) for end, offsets in tails if end is None
    ]
    found = np.zeros((1, 1), dtype=bool)
    for point, offsets, inside in approaches:
        terms = _values(line, point + offsets, env) * offsets[:, None]
        lasting = each(persists, len(RUNGS))(*terms).astype(bool)
        found = found | (inside & np.any(lasting.any(0), (-2, -1), keepdims=True))
    return found


def persists(*terms: arb) -> bool:
    """Whether the integrand times the distance, at each of the `RUNGS`, fails to die out."""
    if not all(term.is_finite() and not term.contains(0) for term in terms):
        return False
    first, second, third = (abs(term).log() for term in terms)
    earlier, later = second - first, third - second
    # A factor of ln x adds the same to both, and so cannot pass for growth.
    is_power = abs(later - 2 * earlier) < POWER_FIT and later > -LEVEL
    return bool(is_power or (later > 0 and later - earlier > 1))
