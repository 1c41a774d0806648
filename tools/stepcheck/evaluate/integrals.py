"""Integrals: summed in floats, and returned as balls that cover the error, or else undefined."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import and_

import numpy as np
from flint import arb, ctx

from stepcheck.evaluate.doubts import doubting, record_lost, record_mass
from stepcheck.evaluate.duals import Value, bilinear, linear, parts, plain, where
from stepcheck.evaluate.environment import Environment, TooLarge
from stepcheck.evaluate.gaussians import closed
from stepcheck.evaluate.interpreter import evaluate, rule, undefined
from stepcheck.evaluate.names import assign
from stepcheck.evaluate.numbers import Array, each, is_finite, times, with_radius
from stepcheck.evaluate.quadrature.cubature import over_space
from stepcheck.evaluate.quadrature.divergence import does_not_exist, stirs_far_out
from stepcheck.evaluate.quadrature.estimates import (
    ROUNDING,
    UNDERFLOW,
    Estimate,
    largest_entry,
    unpacked,
)
from stepcheck.evaluate.quadrature.hoisting import hoisted
from stepcheck.evaluate.quadrature.knots import along, find_knots, floats, probe_line
from stepcheck.evaluate.quadrature.landmarks import (
    SHARP,
    Integrand,
    probe,
    probing_nodes,
)
from stepcheck.evaluate.quadrature.line import along_line
from stepcheck.evaluate.quadrature.regions import Region, Side, region, unfolded
from stepcheck.ir.nodes import Average, Integral, varied, walk

MAX_DIMENSIONS = 3
# Enough to tell a node from the limit that it approaches.
BITS_NEAR_LIMITS = 900
_ZERO = np.zeros((1, 1))


@dataclass(frozen=True)
class _Multiple:
    """Directly nested integrals whose limits do not depend on one another, outermost first."""

    chain: tuple[Integral, ...]
    env: Environment

    @cached_property
    def regions(self) -> list[Region]:
        return [region(node, self.env) for node in self.chain]

    @property
    def sides(self) -> list[Side]:
        return [side for each in self.regions for side in each.sides]

    def __call__(self, coordinates: Sequence[Value], env: Environment) -> Value:
        jacobian, inner = env.lift(np.ones((1, 1))), env
        for node, part in zip(self.chain, self.regions, strict=True):
            value, slope = part.chart(coordinates[: len(part.sides)], env)
            coordinates, jacobian = coordinates[len(part.sides) :], jacobian * slope
            inner = assign(node.target, value, inner)
        body = evaluate(self.chain[-1].body, inner)
        return body if np.all(floats(jacobian) == 1) and not env.exact else body * jacobian


def _chain(node: Integral, env: Environment) -> tuple[Integral, ...]:
    chain = [node]
    while isinstance(inner := chain[-1].body, Integral):
        moving = {varied(outer.target).symbol for outer in chain}
        if any(moving & limit.free for limit in inner.outside) or closed(inner, env):
            break
        chain.append(inner)
    return tuple(chain)


@rule(Integral)
def _integral(node: Integral, env: Environment) -> Value:
    planned = closed(node, env)
    return evaluate(planned.node, env) if planned else _by_quadrature(node, env)


@hoisted
def _by_quadrature(node: Integral, env: Environment) -> Value:
    exact = _Multiple(_chain(node, env), env)
    if len(exact.sides) > MAX_DIMENSIONS:
        raise TooLarge
    if not exact.sides:
        return exact([], env)
    with np.errstate(all="ignore"):
        if not env.exact:
            return _over_box(exact, exact.sides, env).value(env)
        return _in_balls(node, exact)


def _in_balls(node: Integral, exact: _Multiple) -> Value:
    """Summed in floats, and again in balls where those fail though the integral may exist."""
    env, quick = exact.env, _Multiple(exact.chain, exact.env.in_floats())
    is_simple, absent = not (exact.sides[1:] or _is_nested(node)), np.zeros((1, 1), dtype=bool)
    with doubting(env.points, closely=False) as at_nodes:
        value, rounding = _confirmed(_over_box(quick, quick.sides, quick.env), exact, quick)
        known = _is_known(value) & (rounding < ROUNDING)
        if not known.all() or (is_simple and stirs_far_out(exact, exact.sides[0], env)):
            arbitrary = any(symbol.hidden and symbol.kind != "index" for symbol in node.free)
            absent = does_not_exist(exact, exact.sides, env, arbitrary)
        if is_simple and not (known | absent).all():
            with env.meter.attempt(), ctx.workprec(max(ctx.prec, BITS_NEAR_LIMITS)):
                value = where(known, value, _along(exact, exact.sides[0], env).value(env))
    # A tie or an overflow at one node says nothing about the integral, so only these are passed on.
    record_mass(at_nodes.mass[:, None, None])
    record_lost(~_is_known(value) & ~absent)
    return linear(lambda part: np.where(absent, undefined(env), part), value)


def _is_known(value: Value) -> Array:
    return reduce(and_, map(is_finite, parts(value)))


def _is_nested(outer: Integral) -> bool:
    inner = (node for node in walk(outer.body) if isinstance(node, Integral | Average))
    return any(varied(outer.target).symbol in node.free for node in inner)


def _along(integrand: Integrand, side: Side, env: Environment) -> Estimate:
    seen = probe_line(integrand, *side, env)
    env = env.watched(None)
    # A plain grid is far cheaper than pieces.
    if seen.is_costly and seen.is_gentle and not env.exact and all(end is None for end in side):
        estimate = over_space(integrand, seen, env)
        if estimate and (env.rough or estimate.is_final):
            return estimate
    return along_line(integrand, find_knots(seen, *side, env), seen, env)


def _over_box(integrand: Integrand, sides: list[Side], env: Environment) -> Estimate:
    if len(sides) == 1:
        return _along(integrand, sides[0], env)

    def over_all_space(u: Sequence[Value], inner: Environment) -> Value:
        coordinates, slopes = zip(*map(unfolded, sides, u), strict=True)
        value = integrand(coordinates, inner)
        for slope, side in zip(slopes, sides, strict=True):
            bounded = any(limit is not None for limit in side)
            value = bilinear(times, value, slope) if bounded else value
        return value

    def over_the_rest(first: Sequence[Value], inner: Environment) -> Value:
        def rest(others: Sequence[Value], innermost: Environment) -> Value:
            return integrand([*first, *others], innermost)

        value = _over_box(rest, sides[1:], inner).value(inner)
        inner.notice("costly", value)
        return value

    nodes = probing_nodes(len(sides))
    probing = env.opened(len(nodes))
    seen = probe(over_all_space, [along(z, probing) for z in nodes.T], probing)
    joint = None if seen.of(*SHARP) else over_space(over_all_space, seen, env.watched(None))
    if joint:
        peak = tuple(plain(unfolded(side, u)[0]) for side, u in zip(sides, joint.peak, strict=True))
        joint = replace(joint, peak=peak)
        if env.rough or joint.is_final:
            return joint
    if len(sides) == MAX_DIMENSIONS:
        raise TooLarge
    iterated = _along(over_the_rest, sides[0], env)

    def at_the_peak(others: Sequence[Value], inner: Environment) -> Value:
        return integrand([*iterated.peak, *others], inner)

    iterated = replace(iterated, peak=iterated.peak + _along(at_the_peak, sides[1], env).peak)
    return joint.or_else(iterated) if joint else iterated


def _confirmed(estimate: Estimate, exact: _Multiple, quick: _Multiple) -> tuple[Value, Array]:
    """Compute the largest term again in balls, to learn how much of the floats was rounding."""
    env, mass = exact.env, estimate.mass[0]
    ball = plain(exact([env.lift(place) for place in estimate.peak], env.watched(None)))
    number = plain(quick(estimate.peak, quick.env.watched(None)))
    height = largest_entry(abs(number))
    doubt = largest_entry(floats(each(arb.abs_upper)(ball - env.lift(number)))) / height
    rounding = largest_entry(abs(floats(ball) - number)) / height
    found = np.where((mass >= UNDERFLOW) & (doubt < 1e-3), estimate.mass, np.nan)
    value = replace(estimate, mass=found).value(env) + with_radius(_ZERO, 2 * doubt * mass)

    # An integrand that is zero but for rounding leaves only the width of its ball.
    zero = each(arb.contains, 2)(ball, 0).astype(bool) & is_finite(ball)
    vanishes = zero.all((-2, -1), keepdims=True) & ~np.isnan(estimate.error[0])
    if not vanishes.any():
        return value, rounding
    width = floats(each(arb.abs_upper)(ball)) * np.where(height > 0, mass / height, 1)
    _, *slopes = parts(estimate.value(env))
    nothing = unpacked(iter([with_radius(_ZERO, width), *slopes]), value)
    return where(vanishes, nothing, value), rounding
