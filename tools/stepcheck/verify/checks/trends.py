"""Where a sequence of errors is heading, judged from a few balls that lie ever nearer a limit."""

from enum import IntEnum

from flint import arb

from stepcheck.verify.comparison import QUADRATURE_TOLERANCE

# A ball is resolved if its radius is this share of its size.
RESOLVED = 0.01
# An error that falls to this share in one step has vanished.
COLLAPSE = 1e-12
# A quantity falls steadily if each is at most this share of the last: a little more than a half.
FALLING = 0.62
# Estimates of a limit that are within the first share have settled. Past the second they move.
SETTLED, MOVING = 0.1, 0.5
# A slow error is taken to vanish if it heads for less than this share of itself.
NEARLY_ZERO = 1e-3
# Steps of at least this share of the last one add up without bound.
UNSLACKENED = 0.99
# A ratio grows if it gains the first factor steadily, or the second at once.
CREEP, LEAP = 1.08, 1000


class Trend(IntEnum):
    HOLDS = 0
    FAILS = 1
    # The balls are narrow, but the errors move too slowly to tell.
    SLOW = 2
    # The balls are too wide, or not finite.
    BLURRED = 3


def _is_resolved(ball: arb) -> bool:
    return ball.is_finite() and bool(ball.rad() < RESOLVED * ball.abs_lower())


def _heading_for(a: arb, b: arb, c: arb) -> arb:
    """Aitken's estimate of the limit of a sequence."""
    return (a * c - b * b) / (a - 2 * b + c)


def _falls(*values: arb) -> bool:
    return all(abs(b) < FALLING * abs(a) for a, b in zip(values, values[1:], strict=False))


def vanishes(*errors: arb) -> Trend:
    first, a, b, c = errors[-4:]
    if c.is_finite() and c.contains(0):
        return Trend.HOLDS if c.rad() < QUADRATURE_TOLERANCE else Trend.BLURRED
    if not all(ball.is_finite() for ball in (a, b, c)):
        return Trend.BLURRED
    if abs(c) < COLLAPSE * abs(b):
        return Trend.HOLDS
    # Errors that fall but head for another value than zero give themselves away here.
    earlier, later = _heading_for(first, a, b), _heading_for(a, b, c)
    settled = abs(later - earlier) < SETTLED * abs(later)
    if _falls(a, b, c):
        if abs(later - earlier) < MOVING * abs(later):
            return Trend.FAILS if settled else Trend.SLOW
        return Trend.HOLDS
    if not _is_resolved(c):
        return Trend.BLURRED
    steps = a - first, b - a, c - b
    if steps[-1].contains(0) or (_falls(*steps) and settled):
        return Trend.FAILS
    if abs(c) < abs(b) < abs(a):
        nears_zero = later.contains(0) or _falls(earlier, later)
        return Trend.HOLDS if nears_zero and abs(later) < NEARLY_ZERO * abs(c) else Trend.SLOW
    if abs(first) < abs(a) < abs(b) < abs(c):
        return Trend.FAILS if abs(steps[2]) > UNSLACKENED * abs(steps[1]) else Trend.SLOW
    dying = max(abs(b), abs(c)) < FALLING**2 * max(abs(first), abs(a))
    return Trend.SLOW if dying else Trend.FAILS


def stays_bounded(*ratios: arb) -> Trend:
    tiny = all(r.is_finite() and r.abs_upper() < QUADRATURE_TOLERANCE for r in ratios[-2:])
    if tiny and (ratios[-1].contains(0) or abs(ratios[-1]) <= abs(ratios[-2])):
        return Trend.HOLDS
    if not all(map(_is_resolved, ratios[-3:])):
        settled = ratios[-1].is_finite() and ratios[-1].abs_upper() < ratios[0].abs_lower()
        return Trend.HOLDS if settled and ratios[-1].contains(0) else Trend.BLURRED
    a, b, c = map(abs, ratios[-3:])
    growing = c > CREEP * b and b > a and c - b > (1 - SETTLED) * (b - a)
    leaps = c > LEAP * max(abs(ratio.mid()) for ratio in ratios[:-1])
    return Trend.FAILS if growing or leaps else Trend.HOLDS
