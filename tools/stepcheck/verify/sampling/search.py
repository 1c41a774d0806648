"""Looks for a violation that random points would miss. Floats search; only balls convict."""

from dataclasses import replace

import numpy as np
from flint import ctx

from stepcheck.evaluate import Environment
from stepcheck.evaluate.environment import TooLarge
from stepcheck.evaluate.interpreter import ALLOWED_SIGNS
from stepcheck.evaluate.numbers import Array, lift
from stepcheck.ir import build
from stepcheck.ir.nodes import Relation
from stepcheck.language.claims import Claim
from stepcheck.verify.comparison import PRECISIONS, Refuted, compare, printed_sides
from stepcheck.verify.sampling.points import find
from stepcheck.verify.sampling.solver import is_equation, satisfied
from stepcheck.verify.sampling.space import Sample, Space
from stepcheck.verify.situation import Situation, is_continuous, over_indices

STRICT_SIGNS = ("<", ">", r"\succ", r"\ne")
SUSPECTS = 6
MODERATE = 4
FAR = 30
# Up to this many numbers, a violation is also solved for; the walks serve beyond it.
SOLVED_WIDTH = 12
# The evaluator's work that the walks at one choice of sizes may use.
WORK = 60_000


def search(situation: Situation, sample: Sample) -> None:
    space, sign = sample.space, situation.claim.relation.sign
    if not space.width:
        return
    rng, stream = situation.rng(space.width, 2), (0, 2)
    on_edges = any(is_continuous(condition.relation) for condition in situation.conditions)
    if on_edges and (space.width <= SOLVED_WIDTH or any(map(is_equation, situation.conditions))):
        for opposite in _opposites(situation.claim):
            _convict(situation, find(situation, space, stream, [opposite], margin=1e-5), ties=False)
    if any(map(is_equation, situation.conditions)):
        if not situation.is_rough:  # other branches of solutions may lie far out
            _convict(situation, find(situation, space, stream, spread=FAR), ties=False)
    else:
        ends = _climb(situation, sample, rng)
        _convict(situation, _allowed(situation, space, ends), ties=False)
        if sign in STRICT_SIGNS:
            with ctx.workprec(PRECISIONS[-1]):
                tenths = lift(np.rint(10 * ends[(abs(ends) < MODERATE).all(1)]), exact=True) / 10
            _convict(situation, _allowed(situation, space, tenths), ties=True)
    if sign != "=" and not situation.is_rough:
        # An inequality is most often tight at zeros, at equal values, or on a condition's edge.
        lattice = rng.integers(-1, 2, (8, space.width)).astype(float)
        lattice[:3] = [[0], [1], [-1]]
        _convict(situation, _allowed(situation, space, lattice), ties=sign in STRICT_SIGNS)
    if sign in STRICT_SIGNS:
        for condition in situation.conditions:
            if condition.relation.sign in (r"\le", r"\ge"):
                edge = replace(condition, relation=replace(condition.relation, sign="="))
                _convict(situation, find(situation, space, stream, [edge], margin=0), ties=True)


def _allowed(situation: Situation, space: Space, raw: Array) -> Sample:
    """Far out, a condition may seem to tie when it fails, so there it must hold strictly."""
    conditions = situation.conditions
    if len(raw) and conditions:
        raw = raw[satisfied(conditions, space.at(raw, exact=False))]
    if len(raw) and conditions:
        with ctx.workprec(PRECISIONS[-1]):
            env = space.at(raw, exact=True)
            clearly = satisfied(list(map(_strict, conditions)), env)
            raw = raw[clearly | (satisfied(conditions, env) & (abs(raw) < MODERATE).all(1))]
    return Sample(space, raw)


def _strict(condition: Claim) -> Claim:
    sign = condition.relation.sign
    strict = {r"\le": "<", r"\ge": ">", r"\succeq": r"\succ"}.get(sign, sign)
    if not is_continuous(condition.relation):
        return condition
    return replace(condition, relation=replace(condition.relation, sign=strict))


def _convict(situation: Situation, sample: Sample, ties: bool) -> None:
    """Far out, sides that differ may seem to tie, so ties count only at moderate points."""
    if len(sample):
        ties = ties and not situation.is_rough
        comparison = compare(situation, sample, strict=ties)
        wrong = comparison.violations(situation.claim.relation.sign) & (
            ties | (comparison.signs != 0)
        )
        if wrong.any():
            raise Refuted(comparison, wrong)


def _opposites(claim: Claim) -> list[Claim]:
    """Conditions which say that an ordering of scalars fails for some value of its indices."""
    relation = claim.relation
    if relation.sign not in ("<", ">", r"\le", r"\ge"):
        return []
    large, small = relation.children[:: sum(ALLOWED_SIGNS[relation.sign])]
    slack = build.subtract(large, small)
    for at, index in enumerate(claim.indices):
        slack = build.total(slack, build.ref(index), None, "Min", () if at else claim.cases)
    return [Claim(Relation("<", slack, build.ZERO))]


def _slack(situation: Situation, outer: Environment) -> Array:
    """How far each point is from a violation: absolutely in row 0 and relatively in row 1."""
    env = over_indices(situation.claim, outer)
    left, right, included = printed_sides(situation)(env)
    sign, gap, scale = situation.claim.relation.sign, left - right, abs(left) + abs(right)
    if sign == r"\ne":
        gap, scale = abs(gap).sum((-2, -1), keepdims=True), scale.sum((-2, -1), keepdims=True)
    else:
        gap = -abs(gap) if sign == "=" else gap * sum(ALLOWED_SIGNS[sign])
    gap = np.where(abs(gap) < 1e-12 * scale, 0, gap)  # rounding would lead the search astray
    shape = (2, *reversed(env.axes), env.points, *gap.shape[-2:])
    both = np.stack([np.broadcast_to(g, shape[1:]) for g in (gap, gap / (scale + 1e-9))])
    both = np.moveaxis(np.where(included & np.isfinite(both), both, np.inf), -3, 1)
    worst = both.reshape(2, env.points, -1).min(2)
    return np.where(satisfied(situation.conditions, outer), worst, np.inf)


def _surveyed(situation: Situation, space: Space, raw: Array) -> tuple[Array, float]:
    """The slack at each point, and the work that it took."""
    env = space.at(raw, exact=False)
    try:
        return _slack(situation, env), env.meter.work
    except TooLarge:
        if not situation.is_rough or len(raw) < 2:
            raise
    # Quadrature splits every point's line at the knots of all, so fewer points cost less each.
    halves = [_surveyed(situation, space, half) for half in np.array_split(raw, 2)]
    return np.hstack([slack for slack, _ in halves]), sum(work for _, work in halves)


def _climb(situation: Situation, sample: Sample, rng: np.random.Generator) -> Array:
    """The best ends of many independent random walks, each of which only ever goes downhill."""
    space = sample.space
    walkers, rounds, reach = (12, 4, 3.5) if situation.is_rough else (128, 24, 300)
    if situation.claim.relation.sign == "=":
        rounds //= 6
    spreads = np.resize([0.5, 1, 1, 2, 3, 10, 30, 100], walkers)[:, None]
    raw = np.clip(rng.standard_normal((walkers, space.width)) * spreads, -reach, reach)
    raw[: min(len(sample), walkers // 2)] = sample.raw[: walkers // 2]
    goal, everyone = rng.integers(0, 2, walkers), np.arange(walkers)
    steps = np.minimum(spreads / 2, reach)
    slack, work = _surveyed(situation, space, raw)
    for _ in range(min(rounds, max(3, int(WORK / max(work, 1))))):
        moving = rng.random(raw.shape) < rng.uniform(0.2, 1.4, (walkers, 1))
        trial = np.clip(raw + steps * moving * rng.standard_normal(raw.shape), -reach, reach)
        new = _surveyed(situation, space, trial)[0]
        better = new[goal, everyone] < slack[goal, everyone]
        raw[better], slack[:, better] = trial[better], new[:, better]
        steps *= np.where(better, 1.6, 0.8)[:, None]
    # Far points are the likeliest to be mere rounding, so the near ones get places of their own.
    near = np.where(abs(raw).max(1) < MODERATE, slack[0], np.inf)
    ranked = [np.argsort(row)[: SUSPECTS // 2] for row in (near, *slack)]
    suspects = np.array(list(dict.fromkeys(np.concatenate(ranked))))
    tight = situation.claim.relation.sign in STRICT_SIGNS
    return np.asarray(raw[suspects[slack[0, suspects] < (0.01 if tight else 0)]])
