"""Infinite sums: added up where the terms die out quickly, and extrapolated where they are slow."""

from contextlib import suppress
from functools import reduce
from math import comb, log

import numpy as np
from flint import arb

from stepcheck.evaluate.doubts import doubting, record_lost, record_mass
from stepcheck.evaluate.duals import Value
from stepcheck.evaluate.environment import Environment, TooLarge
from stepcheck.evaluate.far_terms import FAR, NEAR, RUN, along_terms, named_offsets, runs_at
from stepcheck.evaluate.interpreter import evaluate, undefined
from stepcheck.evaluate.names import assign
from stepcheck.evaluate.numbers import Array, each, is_exact, is_finite, lift, with_radius
from stepcheck.evaluate.quadrature.estimates import packed, unpacked
from stepcheck.ir import build
from stepcheck.ir.nodes import Apply, Cases, Reduce, walk

# The terms are added up to 2^j for the first of these j that is enough.
LENGTHS = (6, 8, 10, 12)
# The largest error that is accepted, as a share of the sum of the absolute values.
TOLERANCE = 1e-12
# An error is taken to be this many times its estimate.
MARGIN = 10
# Levin's transform is taken at these orders, each on the last terms of the first length.
ORDERS = (16, 24)
# In logarithms: how far a run may lie above an earlier one by oscillating alone.
WOBBLE = 7
# Exponents of k this close count as equal, and this far apart as plainly different.
SAME_POWER, OTHER_POWER = 1e-7, 0.2
_JOINTED = ("Abs", "sign", "floor", "ceiling", "Max", "Min", "KroneckerDelta")


def series(node: Reduce, low: Array, env: Environment) -> Value:
    """Where the sum is not finite, it is also recorded as lost unless it was seen to diverge."""
    tail = _Tail(node, low, env)
    model, terms = _terms(node, low, np.arange(2 ** LENGTHS[0]), env)
    total, error = terms.sum(0), tail.beyond(LENGTHS[0], terms)
    mass, gap = abs(terms).sum(0), ~is_finite(terms).all(0)
    if env.exact and not _within(error, total).all() and _is_smooth(node):
        rough, fine = (_levin(terms, order) for order in ORDERS)
        doubt = MARGIN * each(arb.abs_upper)(fine - rough)
        better = tail.converges & ~_within(error, total) & _within(doubt, fine)
        total, error = np.where(better, fine, total), np.where(better, doubt, error)
        mass = np.where(better, mass + abs(fine), mass)
    for done, length in zip(LENGTHS, LENGTHS[1:], strict=False):
        wanted = ~_within(error, total) & ~gap & tail.ends_by(LENGTHS[-1], mass)
        if not wanted.any():
            break
        try:
            terms = _terms(node, low, np.arange(2**done, 2**length), env)[1]
        except TooLarge:
            break
        total = np.where(wanted, total + terms.sum(0), total)
        mass = np.where(wanted, mass + abs(terms).sum(0), mass)
        error = np.where(wanted, tail.beyond(length, terms), error)
    settled = _within(error, mass) & ~tail.diverges
    if env.exact:
        total = total + with_radius(np.zeros((1, 1)), np.where(settled, error, 0))
        record_mass(lift(np.where(settled, mass, 0), exact=False))
        arbitrary = any(symbol.hidden and symbol.kind != "index" for symbol in node.free)
        absent = gap | tail.has_gap | (tail.diverges & (not arbitrary))
        record_lost(~settled & ~absent.any(0))
    return unpacked(iter(np.where(settled, total, undefined(env))), model)


def _terms(node: Reduce, low: Array, offsets: Array, env: Environment) -> tuple[Value, Array]:
    """A value to model the result on, and an array with an axis of terms and one of their parts."""
    inner, body = env.opened(len(offsets)), node.body
    if node.conditions:
        branches = ((node.conditions, body), ((), build.like(build.ZERO, body)))
        body = Cases(branches, shape=body.shape)
    places = low + along_terms(offsets, env)
    model = evaluate(body, assign(node.target, places, inner))
    terms = packed(model, inner.ndim).swapaxes(0, 1)
    return model, np.broadcast_to(terms, (len(offsets), *terms.shape[1:]))


def _within(error: Array, size: Array) -> Array:
    return np.asarray((error <= TOLERANCE * abs(size)) & is_finite(size), dtype=bool)


def _is_smooth(node: Reduce) -> bool:
    """If not, the terms may change their ways after those that were extrapolated."""
    return not node.conditions and not any(
        isinstance(each, Cases) or (isinstance(each, Apply) and each.operation in _JOINTED)
        for each in walk(node.body)
    )


def _levin(terms: Array, order: int) -> Array:
    """Levin's u-transform, which suits terms like k^-p z^k, for any p and z."""
    sums, first = terms.cumsum(0), len(terms) - order
    weights = [
        (-1) ** j * comb(order, j) * (first + j) ** (order - 2) / terms[first + j - 1]
        for j in range(order + 1)
    ]
    weighted = (
        weight * partial for weight, partial in zip(weights, sums[first - 1 :], strict=True)
    )
    return np.asarray(reduce(np.add, weighted) / reduce(np.add, weights))


def _log_size(terms: Array) -> Array:
    if not is_exact(terms):
        return np.where(np.isnan(terms), -np.inf, np.log(abs(terms)))  # 0 times an overflow
    logs = each(lambda ball: -np.inf if ball.is_zero() else float(ball.abs_upper().log()))(terms)
    return np.asarray(logs, dtype=float)


class _Tail:
    """What short runs of terms, ever further out, say about the rest of a series."""

    def __init__(self, node: Reduce, low: Array, env: Environment) -> None:
        self._env = env
        with doubting(env.points) as doubts:
            self._rungs, runs = self._runs(node, low)
            self._offsets, self._named = self._named_terms(node, low)
        missing = ~is_finite(runs).all((0, 1)) & env.exact
        self.has_gap = missing & ~(doubts.lost | (doubts.tie > 0))[:, None, None]
        logs = _log_size(runs)
        self._heights = logs.max(1)
        signs = (runs[-3:] > 0).astype(int) - (runs[-3:] < 0).astype(int)
        one_sign = abs(signs.sum((0, 1))) == 3 * RUN
        alternates = (signs[:, 1:] * signs[:, :-1] == -1).all((0, 1))
        # The terms fall as k to these powers, and must fall faster than k to the critical one.
        earlier, later = (
            np.diff(self._heights[-3:], axis=0).T / np.diff(self._rungs[-3:]) / log(2)
        ).T
        excess, is_far = later + one_sign, self._rungs == FAR
        is_power = abs(later - earlier) < SAME_POWER
        grows = (excess > OTHER_POWER) & (later > earlier - OTHER_POWER)
        # The terms of e^z grow up to k = z, but the ratio of neighbours falls all the while.
        rises = _log_size(runs[-2:, 1] / runs[-2:, 0])
        grows &= ~(rises[1] < rises[0] - 1)
        resolved = (signs != 0).all((0, 1)) & is_far
        self.diverges = resolved & ((is_power & (excess > -SAME_POWER / 100)) | grows)
        # A ratio of neighbours that keeps rising will pass 1 in the end.
        ratios = logs[-2:, -1] - logs[-2:, 0]
        self._regular = ~missing & (is_far | ~(ratios[1] > ratios[0] + 1)) & self._has_one_peak()
        self.converges = self._regular & (excess < -SAME_POWER) & (one_sign | alternates)
        self.converges |= self._regular & (later < -1 - OTHER_POWER)
        # No extrapolation foresees a term that stands out from those before it.
        for rung, height in zip(self._rungs, self._heights, strict=True):
            self.converges &= ~(self._highest_named(rung) > height + WOBBLE)

    def _runs(self, node: Reduce, low: Array) -> tuple[tuple[int, ...], Array]:
        for rungs in (FAR, NEAR):
            with suppress(TooLarge):
                terms = _terms(node, low, runs_at(rungs), self._env)[1]
                return rungs, terms.reshape(len(rungs), RUN, *terms.shape[1:])
        raise TooLarge

    def _named_terms(self, node: Reduce, low: Array) -> tuple[Array, Array]:
        """Their offsets, and the logarithms of their sizes."""
        offsets = np.minimum(named_offsets(node, low, self._env), 2 ** self._rungs[-1])
        if not len(offsets):
            return np.zeros(1), np.full(1, -np.inf)
        return offsets[:, None], _log_size(_terms(node, low, offsets, self._env)[1])

    def _highest_named(self, rung: int) -> Array:
        return np.asarray(np.where(self._offsets >= 2**rung, self._named, -np.inf).max(axis=0))

    def _has_one_peak(self) -> Array:
        """A second peak may lie between the runs, and be far higher than they show."""
        heights = np.maximum(self._heights, -1e9)  # a ball that underflows gives only a bound
        fallen = heights < np.maximum.accumulate(heights) - WOBBLE
        rises = heights[1:] > np.minimum.accumulate(np.where(fallen, heights, np.inf))[:-1] + WOBBLE
        return np.asarray(~rises.any(0))

    def _bound(self, rung: int) -> Array:
        """On the sum from 2^rung on, taking each run to last until the next."""
        ends = (*self._rungs[1:], self._rungs[-1] + 1)
        logs = [
            height + end * log(2)
            for start, end, height in zip(self._rungs, ends, self._heights, strict=True)
            if start >= min(rung, self._rungs[-1])
        ]
        highest = np.maximum(np.max(logs, axis=0), self._highest_named(rung))
        largest = self._env.lift(np.where(self._regular, highest + log(MARGIN), np.nan))
        return np.asarray(each(arb.exp)(largest) if self._env.exact else np.exp(largest))

    def beyond(self, rung: int, last_terms: Array) -> Array:
        """The error of stopping at 2^rung. The last terms count too, as runs may fall on zeros."""
        return np.asarray(self._bound(rung) + abs(last_terms[len(last_terms) * 3 // 4 :]).sum(0))

    def ends_by(self, rung: int, mass: Array) -> Array:
        bound = self._bound(rung)
        return np.asarray(_within(bound, mass + self._bound(0) / MARGIN) & ~self.diverges)
