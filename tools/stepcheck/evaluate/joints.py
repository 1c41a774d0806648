"""Derivatives where two pieces of a function meet, so that neither piece's slope need be right."""

from collections.abc import Callable

import numpy as np
from flint import arb, ctx

from stepcheck.evaluate.doubts import doubting, record_joint, record_lost
from stepcheck.evaluate.duals import Dual, Value, linear, parts, plain, where
from stepcheck.evaluate.numbers import NAN, Array, each, is_exact, with_radius

# The step is 2^-(precision / 3), which leaves room for a quotient inside the function too.
STEP_ROOT = 3
# The error is taken to be this many times the change from one step to another.
MARGIN = 4
# Quotients from the two sides that differ by more than this do not make a derivative.
AGREEMENT = 1e-20


def notice_joint(kind: str, zero: Value) -> None:
    """Records where a quantity vanishes whose zeros are kinks or jumps, if it is being varied."""
    if not (isinstance(zero, Dual) and is_exact(plain(zero))):
        return
    value, *tangents = parts(zero)
    met = each(lambda ball: ball.is_finite() and ball.contains(0))(value).astype(bool)
    if kind == "kink":  # which does no harm while it stays still
        met = met & np.any(np.broadcast_arrays(*(~(tangent == 0) for tangent in tangents)), axis=0)
    if met.any():
        record_joint(met)


def by_quotients(shifted: Callable[[arb], Value], wanted: Array) -> Value:
    """The slope at 0 of a function of one number, and NaN where the two sides disagree."""
    step = arb(2) ** -(ctx.prec // STEP_ROOT)
    with doubting(len(wanted), closely=False):  # the step is tiny, but saturates nothing
        here = shifted(arb(0))
        back, forth, further = (
            (shifted(count * step) - here) / np.full((1, 1), count * step) for count in (-1, 1, 2)
        )
    slope = forth + linear(_covering, forth - back) + linear(_covering, further - forth)
    agree = each(_is_narrow)(plain(slope)).astype(bool)
    record_lost(wanted & ~agree)
    return where(agree, slope, np.full((1, 1), NAN))


def _is_narrow(ball: arb) -> bool:
    return bool(ball.rad() < AGREEMENT * (1 + ball.abs_lower()))


def _covering(change: Array) -> Array:
    return with_radius(np.zeros((1, 1)), MARGIN * each(arb.abs_upper)(change))
