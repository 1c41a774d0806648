"""Steps that hold up to a constant term or factor, and arrays that are parallel."""

from dataclasses import replace

import numpy as np

from stepcheck.evaluate import Environment, Unevaluable
from stepcheck.evaluate.interpreter import all_hold, compared
from stepcheck.evaluate.numbers import Array, lift, sign_of_difference
from stepcheck.evaluate.operations import transpose
from stepcheck.ir.nodes import Apply, Expr, Ref
from stepcheck.language.claims import printed
from stepcheck.language.reader.builtins import CONST
from stepcheck.verify.comparison import Refuted, compare, require
from stepcheck.verify.sampling.points import at_every_size, described
from stepcheck.verify.sampling.solver import solve
from stepcheck.verify.sampling.space import Sample
from stepcheck.verify.situation import Situation, over_indices, symbols_of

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


def moved(situation: Situation, sample: Sample) -> tuple[Sample, Sample]:
    """Pairs of points that differ only in the symbols that the constant is free of."""
    space, varying = sample.space, situation.claim.varying
    columns, rng = space.columns(varying.__contains__), situation.rng(space.width, 3)
    conditions = [c for c in situation.conditions if symbols_of(c).intersection(varying)]
    before = np.tile(sample.raw, (ATTEMPTS if conditions else 1, 1))
    fresh = lift(rng.standard_normal(before.shape), sample.is_solved)
    after = Sample(space, np.where(columns, fresh, before))
    if conditions:
        movable = np.tile(columns & space.continuous, (len(before), 1))
        after, kept = solve(after, conditions, movable, len(sample))
        before = before[kept]
    return Sample(space, lift(before, after.is_solved)), after


def other_place(situation: Situation, after: Sample, env: Environment) -> Environment:
    """The environment of the moved points, in which each listed index has moved on by one too."""
    other = over_indices(situation.claim, replace(after.space.at(after.raw, True), meter=env.meter))
    listed = (index for index in situation.claim.indices if index in situation.claim.varying)
    return other.bound({index: np.roll(other.values[index], 1, axis=0) for index in listed})


def _column(*arrays: Array) -> Array:
    whole = np.broadcast_arrays(*arrays)
    return np.concatenate([a.reshape(*a.shape[:-2], -1, 1) for a in whole], axis=-2)


def check_constant(situation: Situation) -> str:
    claim = situation.claim
    relation = claim.relation
    by_factor = relation.sign == r"\propto" or any(map(_has_const_factor, relation.children))
    names = ", ".join(map(str, claim.varying))
    is_constant = any(map(_is_const, relation.children))
    if claim.varying and not (is_constant or relation.free.intersection(claim.varying)):
        raise Unevaluable(f"neither side depends on {names}\nName what varies in `const in`.")
    telling = False

    def check(sample: Sample) -> None:
        nonlocal telling
        before, after = moved(situation, sample) if claim.varying else (sample, sample)
        if not len(before):
            return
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
        require(comparison, "=", reason)
        informative = comparison.included.any((-2, -1), keepdims=True)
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
        telling |= bool(informative.any()) and (apart or indexed or not claim.varying)

    samples = at_every_size(situation, check)
    if not telling:
        raise Unevaluable(
            "no point was found at which the sides can move and are not zero\n"
            "Check the `const in`, `when` and `from` notes."
        )
    return described(samples)
