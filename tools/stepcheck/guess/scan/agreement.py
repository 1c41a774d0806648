"""Compares the sides of a guessed equation at a few points, passing over undefined ones."""

from collections.abc import Callable, Iterator
from enum import Enum, auto

import numpy as np

from stepcheck.evaluate import Unevaluable, evaluate
from stepcheck.evaluate.duals import plain
from stepcheck.evaluate.numbers import Array, lift
from stepcheck.guess.scan.formal import OUTCOME
from stepcheck.ir import build
from stepcheck.ir.nodes import Derivative, Expr, Filled, Ref, walk
from stepcheck.language.claims import Claim
from stepcheck.verify.comparison import Refuted, compare
from stepcheck.verify.judge import check
from stepcheck.verify.sampling import draws
from stepcheck.verify.situation import Situation, over_indices
from stepcheck.verify.spaces.space import Sample, Space

POINTS, ENOUGH = 4, 3
# Sizes that differ from one another, both ways round, so that one makes a product invertible.
SIZES = ((4, 3, 2, 3, 2), (3, 4, 4, 2, 3))
MOST_WORK = 150_000
# Floats only screen: sides this close go on to be compared in balls.
CLOSE = 1e-6


class Agreement(Enum):
    HOLDS = auto()
    FAILS = auto()
    UNDEFINED = auto()
    UNKNOWN = auto()


def _samples(situation: Situation) -> Iterator[Sample]:
    sizes = situation.size_choices.sizes
    for number, values in enumerate(SIZES):
        chosen = {size: values[at % len(values)] for at, size in enumerate(sizes)}
        space = Space(situation.symbols, chosen)
        count = POINTS if sizes or situation.is_rough else 2 * POINTS
        yield Sample(space, draws.ordinary(space, situation.rng(number), count)[-count:])


def agreement(claim: Claim, given: Claim | None = None) -> Agreement:
    situation, held = Situation(claim, (given,) if given else (), (), is_glance=True), 0
    if given and given.limit:
        return Agreement.UNKNOWN
    try:
        with np.errstate(all="ignore"):
            if given or claim.relation.sign != "=":  # a limit, or a rounded number
                check(situation)
                return Agreement.HOLDS
            for sample in _samples(situation):
                with sample.space.limited(MOST_WORK):
                    if not situation.is_rough and _clearly_differ(situation, sample):
                        return Agreement.FAILS
                    found = compare(situation, sample[: POINTS // 2] if held >= ENOUGH else sample)
                if found.violations("=").any():
                    return Agreement.FAILS
                by_point = np.moveaxis(found.signs == 0, -3, 0)
                held += int(by_point.reshape(len(by_point), -1).all(1).sum())
                if held and _is_vacuous(claim, lift(found.left, exact=False)):
                    return Agreement.UNKNOWN
                if held >= ENOUGH and not situation.size_choices.sizes:
                    break
    except (Unevaluable, Refuted, build.Misfit):
        return Agreement.UNKNOWN
    return Agreement.HOLDS if held >= ENOUGH else Agreement.UNDEFINED


def _clearly_differ(situation: Situation, sample: Sample) -> bool:
    """At every point, with no inverse that might be of a singular matrix."""
    if any(
        getattr(node, "operation", "") in ("inverse", "determinant") for node in situation.nodes
    ):
        return False
    env = over_indices(situation.claim, sample.space.at(sample.raw, exact=False))
    left, right = (plain(evaluate(side, env)) for side in situation.claim.relation.children)
    return bool((abs(left - right) > CLOSE * (1 + abs(left) + abs(right))).all())


def _is_vacuous(claim: Claim, values: Array) -> bool:
    """A wrong guess at what varies makes every variance or derivative vanish."""
    if any(side == build.ZERO or isinstance(side, Filled) for side in claim.relation.children):
        return False
    varies = any(
        isinstance(node, Derivative) or (isinstance(node, Ref) and node.symbol.name == OUTCOME.text)
        for node in walk(claim.relation)
    )
    return varies and not (abs(values) > 1e-60).any()


def screen_for(claim: Claim) -> Callable[[Expr, int], bool]:
    """A quick test of whether an expression, in place of one side, might make the claim hold."""
    sample = next(_samples(Situation(claim, (), ())))
    env = over_indices(claim, sample.space.at(sample.raw[:POINTS], exact=False))
    values = [plain(evaluate(side, env)) for side in claim.relation.children]

    def might_hold(side: Expr, place: int) -> bool:
        other = values[1 - place]
        if not side.free <= claim.relation.free or side.shape != claim.relation.shape:
            return False
        gap = abs(plain(evaluate(side, env)) - other)
        close = gap <= CLOSE * (1 + abs(other))
        return bool((close & (other != 0)).any() and (close | np.isnan(gap)).all())

    return might_hold
