"""Steps that hold up to a constant term or factor, and arrays that are parallel."""

from dataclasses import replace
from functools import partial

import numpy as np

from stepcheck.evaluate import Environment, Unevaluable
from stepcheck.evaluate.interpreter import all_hold, compared
from stepcheck.evaluate.numbers import Array, lift, sign_of_difference
from stepcheck.evaluate.operations import transpose
from stepcheck.ir.nodes import Apply, Expr, Ref
from stepcheck.language.claims import printed
from stepcheck.language.reader.builtins import CONST
from stepcheck.verify.comparison import Refuted, compare, require
from stepcheck.verify.sampling.constraints import Constraints, satisfied
from stepcheck.verify.sampling.coverage import Coverage
from stepcheck.verify.sampling.draws import ordinary
from stepcheck.verify.sampling.refinement import Candidates, certified
from stepcheck.verify.sampling.slack import worst
from stepcheck.verify.sampling.solver import Starts, solve
from stepcheck.verify.sampling.trial import try_everywhere
from stepcheck.verify.situation import Situation, over_indices, symbols_of
from stepcheck.verify.spaces.space import Sample

ATTEMPTS = 4


def _is_const(node: Expr) -> bool:
    return isinstance(node, Ref) and bool(printed(node, CONST))


def _has_const_factor(side: Expr) -> bool:
    match side:
        case Apply("multiply" | "divide", operands):
            return any(_is_const(factor) or _has_const_factor(factor) for factor in operands)
        case Apply("exp", [exponent]):
            return bool(printed(exponent, CONST))
    return False


def _redrawn(situation: Situation, sample: Sample, attempt: int) -> tuple[Array, Array]:
    """The points with fresh values in the columns that the constant is free of, and those."""
    space = sample.space
    columns = space.columns(situation.claim.varying.__contains__)
    rng = situation.rng(space.width, attempt)
    fresh = rng.permutation(ordinary(space, rng, len(sample)))[: len(sample)]
    return np.where(columns, lift(fresh, sample.is_solved), sample.raw), columns


def moved(situation: Situation, sample: Sample) -> tuple[Sample, Sample]:
    """Pairs of points that differ only in those symbols. A point with no partner is its own."""
    space, varying = sample.space, situation.claim.varying
    conditions = tuple(c for c in situation.conditions if symbols_of(c).intersection(varying))
    if not conditions:
        return sample, Sample(space, _redrawn(situation, sample, 0)[0])
    constraints, after = Constraints(space, conditions), sample.raw.copy()
    lonely = np.arange(len(sample))
    for attempt in range(ATTEMPTS):
        raw, columns = _redrawn(situation, sample[lonely], attempt)
        movable = np.tile(columns & space.continuous, (len(raw), 1))
        solved, met = solve(constraints, Starts(lift(raw, exact=False), movable), len(raw))
        raw = np.where(movable, lift(solved, sample.is_solved), raw)
        paired = []
        for partners, rows in certified(Candidates(constraints, raw, movable)[met]):
            exact = partners.is_solved or after.dtype == object
            after, places = lift(after, exact), lonely[met][rows]
            after[places] = lift(partners.raw, exact)
            paired += list(places)
        if not len(lonely := np.setdiff1d(lonely, paired)):
            break
    return Sample(space, lift(sample.raw, after.dtype == object)), Sample(space, after)


def other_place(situation: Situation, after: Sample, env: Environment) -> Environment:
    """The environment of the moved points, in which each listed index has moved on by one too."""
    other = over_indices(situation.claim, replace(after.environment(env.exact), meter=env.meter))
    listed = (index for index in situation.claim.indices if index in situation.claim.varying)
    return other.bound({index: np.roll(other.values[index], 1, axis=0) for index in listed})


def _column(*arrays: Array) -> Array:
    whole = np.broadcast_arrays(*arrays)
    return np.concatenate([a.reshape(*a.shape[:-2], -1, 1) for a in whole], axis=-2)


def _slack(situation: Situation, by_factor: bool, sample: Sample) -> Array:
    space, claim = sample.space, situation.claim
    after = Sample(space, _redrawn(situation, sample, 0)[0])
    allowed = np.ones(len(sample), dtype=bool)
    if situation.conditions and claim.varying:
        allowed = satisfied(situation.conditions, after.environment(exact=False))
    env = over_indices(claim, sample.environment(exact=False))
    places = [env, other_place(situation, after, env)] if claim.varying else [env]
    lefts, rights = zip(*(compared(claim.relation, place) for place in places), strict=True)
    included = all_hold(situation.filters, env) & all_hold(situation.filters, places[-1])
    if by_factor:
        u, v = np.broadcast_arrays(_column(*lefts), _column(*rights))
        left, right = u @ transpose(v), v @ transpose(u)
    else:
        left, right = lefts[0] + rights[1], lefts[1] + rights[0]
    slack = worst(-abs(left - right), abs(left) + abs(right), included, env)
    return np.where(allowed, slack, np.nan)


def check_constant(situation: Situation) -> Coverage:
    claim = situation.claim
    relation = claim.relation
    by_factor = relation.sign == r"\propto" or any(map(_has_const_factor, relation.children))
    names = ", ".join(map(str, claim.varying))
    is_constant = any(map(_is_const, relation.children))
    if claim.varying and not (is_constant or relation.free.intersection(claim.varying)):
        raise Unevaluable(f"neither side depends on {names}\nName what varies in `const in`.")
    is_shown = False

    def check(sample: Sample) -> None:
        nonlocal is_shown
        before, after = moved(situation, sample) if claim.varying else (sample, sample)
        apart = abs(lift(after.raw - before.raw, exact=False)).max(initial=0) > 1e-3
        seen: list[Array] = []

        def sides(env: Environment) -> tuple[Array, Array, Array]:
            places = [env, other_place(situation, after, env)] if claim.varying else [env]
            lefts, rights = zip(*(compared(relation, place) for place in places), strict=True)
            included = all_hold(situation.filters, env) & all_hold(situation.filters, places[-1])
            if not by_factor:
                return lefts[0] - lefts[1], rights[0] - rights[1], included
            u, v = seen[:] = np.broadcast_arrays(_column(*lefts), _column(*rights))
            return u @ transpose(v), v @ transpose(u), included

        comparison = compare(situation, before, sides)
        what = "ratio" if by_factor else "difference"
        reason = (
            f"the {what} of the sides changes with {names}" if names else "they are not parallel"
        )
        if (wrong := comparison.violations("=")).any():
            raise Refuted(comparison, wrong, reason)
        informative = (comparison.included & ~comparison.undecided).any((-2, -1), keepdims=True)
        if by_factor:
            left, right = (
                abs(sign_of_difference(a, 0 * a)).max(-2, keepdims=True) > 0 for a in seen
            )
            if (lopsided := informative & left & ~right).any():
                raise Refuted(
                    comparison,
                    np.broadcast_to(lopsided, comparison.signs.shape),
                    "only the right side is zero",
                )
            informative = informative & left & right
        indexed = any(symbol.kind == "index" for symbol in claim.varying)
        is_shown |= bool(informative.any()) and (apart or indexed or not claim.varying)
        require(comparison, "=", reason)

    coverage = try_everywhere(situation, check, partial(_slack, situation, by_factor))
    if not is_shown:
        raise Unevaluable(
            "no point was found at which the sides can move and are not zero\n"
            "Check the `const in`, `when` and `from` notes."
        )
    return coverage
