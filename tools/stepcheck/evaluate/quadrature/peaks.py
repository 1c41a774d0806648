"""Narrow peaks that are not Gaussian, which a rule could step over beside a broad one."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial, reduce
from itertools import combinations

import numpy as np

from stepcheck.evaluate.duals import Dual, Value, fresh_tag, plain, split
from stepcheck.evaluate.environment import Environment
from stepcheck.evaluate.numbers import Array
from stepcheck.evaluate.quadrature.knots import crossings
from stepcheck.evaluate.quadrature.landmarks import MILD_EXPONENT, Integrand, Probe, observed

# Two steep factors are taken to be in one product if they were met this near to each other.
NEIGHBOURS = 2
# A few roundings of a float.
EPSILON = 1e-15
STEEP = ("exponent", "power")


def has_steep_factor(seen: Probe) -> bool:
    """A high power, or an exponential that is neither mild nor Gaussian."""
    heights = (each for value in seen.of("exponent") for each in plain(value))
    return bool(seen.of("power")) or any(
        ((abs(height) > MILD_EXPONENT).any(0) & np.isnan(precision)).any()
        for height, (precision, _) in zip(heights, seen.exponents, strict=True)
    )


def rounding_at_peaks(seen: Probe) -> Array:
    """As a share of the height. Large terms cancel there, and take the floats' digits with them."""
    sizes = (np.nan_to_num(abs(plain(value)), posinf=0) for value in seen.of(*STEEP))
    return np.asarray(EPSILON * reduce(np.maximum, (size.max((0, 1)) for size in sizes)))


def peaks(
    integrand: Integrand, grid: Array, env: Environment, kinds: tuple[str, ...] = STEEP
) -> list[Value]:
    """Where such a landmark, or the logarithm of a high power times a neighbour, is stationary."""

    def noticing_slopes(x: Sequence[Value], inner: Environment) -> Value:
        tag = fresh_tag()
        moving = Dual(tag, x[0], np.ones((1, 1)))
        value, seen = observed(partial(integrand, [moving]), inner)
        tangents = ((kind, split(each, tag)[1]) for kind, each in seen)
        slopes = [
            (kind, plain(tangent))
            for kind, tangent in tangents
            if kind in kinds and tangent is not None
        ]
        for _, slope in slopes:
            inner.notice("peak", slope)
        for (i, first), (j, second) in combinations(enumerate(slopes), 2):
            if j - i <= NEIGHBOURS and "power" in (first[0], second[0]):
                with suppress(ValueError):  # factors on clashing axes are in no one product
                    inner.notice("peak", first[1] + second[1])
        return plain(value)

    return crossings(noticing_slopes, ("peak",), grid, env)
