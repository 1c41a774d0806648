"""Identities and inequalities, with or without hypotheses."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from stepcheck.evaluate import Environment, Unevaluable, evaluate
from stepcheck.evaluate.duals import plain
from stepcheck.evaluate.environment import TooLarge
from stepcheck.evaluate.interpreter import all_hold
from stepcheck.evaluate.numbers import Array
from stepcheck.evaluate.operations import transpose
from stepcheck.ir import build
from stepcheck.ir.nodes import Apply, Expr, Filled
from stepcheck.verify.comparison import Comparison, compare, require
from stepcheck.verify.sampling.points import at_every_size, described
from stepcheck.verify.sampling.search import STRICT_SIGNS, search
from stepcheck.verify.sampling.solver import is_equation
from stepcheck.verify.sampling.space import Sample
from stepcheck.verify.situation import Situation

SEARCHED_SIZES = 8


def check_relation(situation: Situation) -> str:
    sign = situation.claim.relation.sign
    comparisons: list[Comparison] = []

    def check(sample: Sample) -> None:
        comparison = compare(situation, sample, strict=sign in STRICT_SIGNS)
        require(comparison, sign)
        comparisons.append(comparison)

    samples = at_every_size(situation, check, edges=sign != "=")
    if not any(comparison.included.any() for comparison in comparisons):
        raise Unevaluable(
            "the case that this step is restricted to never occurs\nCheck its `when`."
        )
    if situation.hypotheses and not any(map(_informative, reversed(comparisons))):
        raise Unevaluable(
            "the hypotheses were met only where both sides vanish or tie, which shows nothing\n"
            "Cite a condition that rules those solutions out, or state what they are."
        )
    if sign == r"\ne":
        situation = _ordering(situation, comparisons)
    searched = sign != "=" or situation.is_piecewise
    count = SEARCHED_SIZES if searched else any(map(is_equation, situation.conditions))
    if situation.is_rough:
        count = min(count, 1 + (sign != "="))
    for at, sample in enumerate(samples[:count]):
        with suppress(*[TooLarge] * bool(at)):  # beyond the smallest sizes, a search is a bonus
            search(situation, sample)
    return described(samples) + ", and a search found no violation" * searched


def terms_of(side: Expr) -> Iterator[Expr]:
    """The terms of a sum, each with its sign."""
    match side:
        case Apply("add", terms):
            for term in terms:
                yield from terms_of(term)
        case Apply("negate", [inside]):
            yield from map(build.negate, terms_of(inside))
        case _:
            yield side


def _informative(comparison: Comparison) -> bool:
    """Whether the conclusion would fail here with one term scaled, or with its sign reversed."""
    situation, relation = comparison.situation, comparison.situation.claim.relation
    if relation.sign != "=":
        return bool((comparison.included & (abs(comparison.signs) == 1)).any())
    for side in relation.children:
        if side == build.ZERO or (isinstance(side, Filled) and side.pattern == "zeros"):
            return True  # any other value in its place would fail
    for term in (term for side in relation.children for term in terms_of(side)):

        def against_zero(env: Environment, term: Expr = term) -> tuple[Array, Array, Array]:
            zero = env.lift(np.zeros((1, 1)))
            return plain(evaluate(term, env)), zero, all_hold(situation.filters, env)

        found = compare(situation, comparison.sample, against_zero)
        if (found.included & (abs(found.signs) == 1)).any():
            return True
    return False


def _ordering(situation: Situation, comparisons: list[Comparison]) -> Situation:
    """Random points never hit an equality, but a scalar that changes sign must cross one."""
    relation = situation.claim.relation
    signs = {float(sign) for c in comparisons for sign in np.unique(c.signs[c.included])}
    excluded = any(c.relation.sign == r"\ne" for c in situation.conditions) or situation.filters
    if not relation.shape.is_scalar or excluded:
        return situation
    if len(signs) > 1:
        raise Unevaluable(
            "each side is the larger one somewhere, so they may well meet\n"
            "Cite what keeps them apart, or note the step `say`."
        )
    ordering = replace(relation, sign=">" if 1 in signs else "<")
    return replace(situation, claim=replace(situation.claim, relation=ordering))


def require_symmetric(situation: Situation) -> None:
    """Definiteness is a property of symmetric matrices."""
    relation = situation.claim.relation
    difference = build.subtract(relation.left, relation.right)

    def sides(env: Environment) -> tuple[Array, Array, Array]:
        matrix = plain(evaluate(difference, env))
        return matrix, transpose(matrix), all_hold(situation.filters, env)

    reason = "the matrix is not symmetric: here it is on the left, with its transpose on the right"
    at_every_size(situation, lambda sample: require(compare(situation, sample, sides), "=", reason))
