"""Identities and inequalities, with or without hypotheses."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from stepcheck.evaluate import Environment, Unevaluable, evaluate
from stepcheck.evaluate.duals import plain
from stepcheck.evaluate.interpreter import all_hold
from stepcheck.evaluate.numbers import Array
from stepcheck.evaluate.operations import transpose
from stepcheck.ir import build
from stepcheck.ir.nodes import Apply, Expr, Filled
from stepcheck.verify.checks.chains import follow_chains
from stepcheck.verify.comparison import Comparison, compare, require, without_rounding
from stepcheck.verify.sampling.coverage import Coverage
from stepcheck.verify.sampling.ordinary import at_usual_sizes
from stepcheck.verify.sampling.slack import relation_slack
from stepcheck.verify.sampling.trial import try_everywhere
from stepcheck.verify.situation import Situation, is_continuous
from stepcheck.verify.spaces.space import Sample


def check_relation(situation: Situation) -> Coverage:
    sign = situation.claim.relation.sign
    comparisons: list[Comparison] = []

    def check(sample: Sample) -> None:
        comparisons.append(without_rounding(compare(situation, sample, strict=situation.is_strict)))
        require(comparisons[-1], sign)

    coverage = try_everywhere(situation, check, partial(relation_slack, situation))
    if not any(comparison.included.any() for comparison in comparisons):
        raise Unevaluable(
            "the case that this step is restricted to never occurs\nCheck its `when`."
        )
    if situation.hypotheses and not any(map(_informative, comparisons[1:] + comparisons[:1])):
        raise Unevaluable(
            "the hypotheses were met only where both sides vanish or tie, which shows nothing\n"
            "Cite a condition that rules those solutions out, or state what they are."
        )
    if sign == r"\ne":
        _require_one_order(situation, comparisons)
    follow_chains(situation, coverage)
    return coverage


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


def _require_one_order(situation: Situation, comparisons: list[Comparison]) -> None:
    """No tie was found, but a scalar that changes sign as a real number moves must cross one."""
    relation = situation.claim.relation
    signs = {float(sign) for c in comparisons for sign in np.unique(c.signs[c.included])}
    excluded = any(c.relation.sign == r"\ne" for c in situation.conditions) or situation.filters
    if signs >= {-1, 1} and relation.shape.is_scalar and is_continuous(relation) and not excluded:
        raise Unevaluable(
            "each side is the larger one somewhere, so they may well meet\n"
            "Cite what keeps them apart, or note the step `say`."
        )


def require_symmetric(situation: Situation) -> None:
    """Definiteness is a property of symmetric matrices."""
    relation = situation.claim.relation
    difference = build.subtract(relation.left, relation.right)

    def sides(env: Environment) -> tuple[Array, Array, Array]:
        matrix = plain(evaluate(difference, env))
        return matrix, transpose(matrix), all_hold(situation.filters, env)

    reason = "the matrix is not symmetric: here it is on the left, with its transpose on the right"
    at_usual_sizes(
        situation, lambda sample: require(compare(situation, sample, sides), "=", reason)
    )
