"""How near each point comes to violating a step, in floats: where balls should look."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from stepcheck.evaluate import Environment, evaluate
from stepcheck.evaluate.duals import plain
from stepcheck.evaluate.environment import TooLarge
from stepcheck.evaluate.interpreter import ALLOWED_SIGNS, EVERYWHERE, all_hold, compared
from stepcheck.evaluate.numbers import Array
from stepcheck.ir.nodes import Apply, Expr, Number, Reduce, Ref
from stepcheck.plan.memo import once
from stepcheck.verify.sampling.constraints import DEFINITE_SIGNS, eigenvalues
from stepcheck.verify.situation import Situation, over_indices
from stepcheck.verify.spaces.space import Sample, by_point

# Two rows with a column for each point: the slack itself, and as a share of the terms' size. It is
# negative at a violation, NaN where floats give no value, and infinite where nothing is claimed.
Slack = Callable[[Sample], Array]

# Smaller shares may be rounding, or the error of quadrature or of the solver.
ROUNDING, APPROXIMATION = 1e-10, 1e-7


def noise_of(situation: Situation) -> float:
    return APPROXIMATION if situation.is_rough or situation.has_equations else ROUNDING


def worst(gap: Array, scale: Array, included: Array, env: Environment) -> Array:
    """The slack of each point, from that of its entries."""
    gap = np.where(np.isfinite(gap), gap, np.nan)
    slacks = [gap, np.where(gap == 0, 0, gap / scale)]
    if included is not EVERYWHERE:
        slacks = [np.where(included, slack, np.inf) for slack in slacks]
    return np.array([by_point(slack, env).min(1) for slack in slacks])


def relation_slack(situation: Situation, sample: Sample) -> Array:
    relation = situation.claim.relation
    env = over_indices(situation.claim, sample.environment(exact=False))
    included = all_hold(situation.filters, env)
    if relation.sign in DEFINITE_SIGNS:
        values = eigenvalues(relation, env)
        return worst(values, abs(values).max(-2, keepdims=True), included, env)
    left, right = compared(relation, env)
    gap = left - right
    if relation.sign == r"\ne":
        gap = abs(gap).sum((-2, -1), keepdims=True)
    else:
        gap = -abs(gap) if relation.sign == "=" else gap * sum(ALLOWED_SIGNS[relation.sign])
    if situation.is_rough or relation.sign == "=":
        slack = worst(gap, (abs(left) + abs(right)).max((-2, -1), keepdims=True), included, env)
        if situation.is_rough or not (slack[1] < -noise_of(situation)).any():
            return slack
    terms = sum(plain(evaluate(_gross(side), env)) for side in relation.children)
    return worst(gap, np.max(terms, (-2, -1), keepdims=True), included, env)


@once
def _gross(node: Expr) -> Expr:
    """What an expression would amount to if none of its terms cancelled."""
    match node:
        case Apply("negate", [operand]):
            return _gross(operand)
        case Apply(
            "add" | "multiply" | "matmul" | "transpose" | "trace" | "squared_norm", operands
        ):
            return replace(node, operands=tuple(map(_gross, operands)))
        case Apply("divide", [above, below]):
            return replace(node, operands=(_gross(above), Apply("Abs", (below,))))
        case Apply("power", [base, Number(value) as exponent]) if value > 0:
            return replace(node, operands=(_gross(base), exponent))
        case Reduce(body, operation="add"):
            return replace(node, body=_gross(body))
        case Ref(symbol, (), ()) if symbol.body and not symbol.parameters:
            return _gross(symbol.body)
    return Apply("Abs", (node,), shape=node.shape)


def surveyed(slack: Slack, sample: Sample, split: bool = True) -> Array:
    """The slack, in smaller batches if need be. A point that costs too much claims nothing."""
    try:
        return slack(sample)
    except TooLarge:
        if not split or len(sample) < 4 or sample.space.is_exhausted:
            return np.full((2, len(sample)), np.inf)
    half = len(sample) // 2
    return np.hstack([surveyed(slack, sample[:half]), surveyed(slack, sample[half:])])


def suspects(slack: Array, remoteness: Array, threshold: float) -> Array:
    """The points that balls should judge, the likeliest first, by several measures in turn."""
    violating, unknown = np.flatnonzero(slack[1] < threshold), np.flatnonzero(np.isnan(slack[1]))
    rankings = [violating[np.argsort(key[violating])] for key in (remoteness, slack[1], slack[0])]
    rankings.insert(1, unknown[np.argsort(remoteness[unknown])])
    turns = np.concatenate([np.arange(len(ranking)) for ranking in rankings])
    merged = np.concatenate(rankings)[np.argsort(turns, kind="stable")]
    return np.array(list(dict.fromkeys(merged)), dtype=int)
