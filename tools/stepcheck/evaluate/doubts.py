"""What an evaluation in balls had to guess or give up on, point by point."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from flint import arb
from numpy.typing import NDArray

Array = NDArray[Any]

# A field of `Doubts`, and what it was raised to.
Event = tuple[str, Array]
# These come to within 1 of a centre, with no tiny or huge number in sight.
_LEVELLING = {"tanh": 0, "coth": 0, "erf": 0, "erfc": 1}
# Past 2 to this power, an operand may make even a ball overflow.
_OVERFLOW_BITS = 30
# A quantity saturates a point if this power of it is beyond the precision.
SATURATING_POWER = 6


@dataclass
class Doubts:
    """Each array has one entry for each point."""

    # The radius of the widest ball that straddled a tie or a pole and was taken to lie on it.
    # It is negative where there was none.
    tie: Array
    # Where a value that may well exist could not be computed.
    lost: Array
    # How far from 1, in bits, the largest or smallest quantity was. It is kept only if `closely`.
    extreme: Array
    # The largest integral of an absolute value: the scale of the quadrature's error.
    mass: Array
    # In floats, where an operation on ordinary numbers had no value, as ln(-1) has none.
    invalid: Array
    closely: bool
    in_floats: bool
    # For each time that a derivative was taken on a joint, the points at which it was.
    joints: list[Array] = field(default_factory=list)
    # All that was recorded, so that a value which is used again can raise its doubts again.
    events: list[Event] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.manner = self.closely, self.in_floats

    def saturated(self, bits: int) -> Array:
        """Where a tie at this precision may be a mere rounding away of something tiny."""
        return np.asarray(self.extreme * SATURATING_POWER > bits)

    def guessed(self, bits: int, radius: float) -> Array:
        """Where the value rests on a tie that is saturated, or wider than this radius."""
        return np.asarray((self.tie >= 0) & (self.saturated(bits) | (self.tie > radius)))

    def raise_to(self, name: str, values: Array) -> None:
        """Values have their points on axis -3, unless they are the same at all points."""
        if values.ndim > 2 and values.shape[-3] == len(self.tie):
            worst = np.fmax.reduce(values, (*range(values.ndim - 3), -2, -1))
        else:
            worst = np.fmax.reduce(values, None)
        self.repeat([(name, worst)])

    def repeat(self, events: Sequence[Event]) -> None:
        self.events += events
        for name, worst in events:
            if name == "joints":
                self.joints.append(np.zeros_like(self.lost) | worst)
            else:
                np.fmax(getattr(self, name), worst, out=getattr(self, name))

    def since(self, start: int) -> Sequence[Event]:
        """The events from this place on, merged into one for each field."""
        if len(self.events) > start + 1:
            merged: dict[str, Array] = {}
            for name, worst in self.events[start:]:
                merged[name] = np.fmax(merged[name], worst) if name in merged else worst
            self.events[start:] = merged.items()
        return self.events[start:]


_current: ContextVar[Doubts | None] = ContextVar("doubts", default=None)
current_doubts = _current.get


@contextmanager
def doubting(points: int, closely: bool = True, in_floats: bool = False) -> Iterator[Doubts]:
    """Collects the doubts of what is evaluated inside. `closely` looks at every operation."""
    zeros = np.zeros(points)
    doubts = Doubts(
        zeros - 1,
        zeros.astype(bool),
        zeros.copy(),
        zeros.copy(),
        zeros.astype(bool),
        closely,
        in_floats,
    )
    token = _current.set(doubts)
    try:
        yield doubts
    finally:
        _current.reset(token)


def record_ties(radii: Array) -> None:
    """A radius is negative where there is no tie."""
    if doubts := _current.get():
        doubts.raise_to("tie", radii)


def record_lost(mask: Array) -> None:
    if doubts := _current.get():
        doubts.raise_to("lost", mask)


def record_settling(members: Array) -> None:
    """A sequence, on the first axis, can tie with its limit with no tiny number in sight."""
    if (doubts := _current.get()) and len(members) > 1:
        doubts.raise_to("extreme", abs(_all_bits(members[1:] - members[:-1])))


def record_mass(mass: Array) -> None:
    if doubts := _current.get():
        doubts.raise_to("mass", mass)


def record_joint(mask: Array) -> None:
    if doubts := _current.get():
        doubts.raise_to("joints", mask)


def joints_so_far() -> list[Array]:
    return doubts.joints if (doubts := _current.get()) else []


def _mapped(function: Callable[[Any], Any], balls: Array) -> Array:
    return np.asarray(np.frompyfunc(function, 1, 1)(balls), dtype=float)


def _bits(ball: arb) -> float:
    """The base 2 logarithm of the size, roughly, and 0 for what may be zero or is undefined."""
    if not ball.is_finite() or ball.contains(0):
        return 0
    mantissa, exponent = ball.mid().man_exp()
    return max(min(int(exponent) + mantissa.bit_length(), 2**60), -(2**60))


def _all_bits(balls: Array) -> Array:
    """The same for an array. Floats serve where the sizes are within their range."""
    sizes = _mapped(arb.abs_lower, balls)
    bits: Array = np.frexp(sizes)[1].astype(float)
    beyond = ~((sizes > 0) & (sizes < np.inf))
    bits[beyond] = _mapped(_bits, balls[beyond])
    return bits


def _finite(balls: Array) -> Array:
    return _mapped(arb.is_finite, balls).astype(bool)


def record_float_operation(inputs: Iterable[Array], result: Array) -> None:
    """Tells overflow from a value that does not exist."""
    doubts = _current.get()
    if not (doubts and doubts.in_floats) or np.isfinite(result).all():
        return
    doubts.raise_to("lost", np.isinf(result))
    invalid = np.isnan(result).any((-2, -1), keepdims=True)
    for operand in inputs:
        invalid = invalid & (np.isfinite(operand) & (operand != 0)).all((-2, -1), keepdims=True)
    doubts.raise_to("invalid", np.asarray(invalid))


def record_operation(
    name: str, compute: Callable[..., Array], inputs: Iterable[Array], result: Array
) -> None:
    """Notes how extreme a result is and, if it is the first that is not finite, why."""
    doubts = _current.get()
    if not (doubts and doubts.closely):
        return
    doubts.raise_to("extreme", abs(_all_bits(result)))
    if name in _LEVELLING:
        rests = 1 - abs(result - _LEVELLING[name])
        gaps = _mapped(lambda rest: np.inf if rest.contains(0) else -_bits(rest), rests)
        doubts.raise_to("extreme", np.where(_finite(result), gaps, 0))
    operands = list(inputs)
    failed = ~_finite(result).all((-2, -1), keepdims=True)
    for operand in operands if failed.any() else ():
        failed = failed & _finite(operand).all((-2, -1), keepdims=True)
    if not failed.any():
        return

    def largest(measure: Callable[[arb], Any], arrays: Sequence[Array]) -> Array:
        each = (_mapped(measure, array).max((-2, -1), keepdims=True) for array in arrays)
        return np.asarray(np.max(np.broadcast_arrays(*each), axis=0))

    if name in ("exp", "sinh", "cosh", "sech", "csch", "coth", "gamma", "factorial", "power"):
        record_lost(failed & (largest(_bits, operands[-1:]) > _OVERFLOW_BITS))
    if name == "inverse":  # at a saturated point, a regular matrix may only look singular
        record_ties(np.where(failed, 0, -1))
    # Where an end of the operands' balls gives a value, they straddle the edge of the domain.
    for end in (arb.lower, arb.upper):
        there = compute(*map(np.frompyfunc(end, 1, 1), operands))
        straddles = failed & _finite(there).all((-2, -1), keepdims=True)
        record_ties(np.where(straddles, largest(arb.rad, operands), -1))
