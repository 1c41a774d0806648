"""Guesses what was mistyped in a false equation, from how its sides are related at many points."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from stepcheck.evaluate import evaluate
from stepcheck.evaluate.duals import plain
from stepcheck.evaluate.interpreter import all_hold
from stepcheck.evaluate.numbers import Array, lift
from stepcheck.ir import build
from stepcheck.ir.nodes import Expr
from stepcheck.ir.show import shown
from stepcheck.verify.checks.relations import terms_of
from stepcheck.verify.sampling.ordinary import ordinary_samples
from stepcheck.verify.situation import Situation, over_indices
from stepcheck.verify.spaces.space import Sample

CLOSE = 1e-7


class _Values:
    """Expressions as floats: one flat array for each choice of sizes."""

    def __init__(self, situation: Situation) -> None:
        self.situation = situation
        self.samples = ordinary_samples(situation)

    def of(self, node: Expr) -> list[Array]:
        return [self._at(node, sample) for sample in self.samples]

    def _at(self, node: Expr, sample: Sample) -> Array:
        outer = Sample(sample.space, lift(sample.raw, exact=False)).environment(exact=False)
        env = over_indices(self.situation.claim, outer)
        value = plain(evaluate(node, env))
        shape = (*reversed(env.axes), env.points, *value.shape[-2:])
        included = np.broadcast_to(all_hold(self.situation.filters, env), shape)
        flat: Array = np.broadcast_to(value, shape)[included]
        return flat

    def agree(self, a: Expr, b: Expr) -> bool:
        return all(map(_close, self.of(a), self.of(b)))

    def factor(self, product: Expr, base: Expr) -> str | None:
        """The number or size by which `product` is a multiple of `base`."""
        ratios = []
        for above, below in zip(self.of(product), self.of(base), strict=True):
            ratio = float(above @ below / (below @ below)) if below.any() else np.nan
            if not _close(above, np.nan_to_num(ratio) * below):
                return None
            ratios.append(ratio)
        known = ~np.isnan(ratios)
        found = np.array(ratios)[known]
        if len(found) and _close(found, found[:1]):
            return _number(found[0])
        for size in self.samples[0].space.sizes if len(found) else ():
            lengths = np.array([sample.space.sizes[size] for sample in self.samples])[known]
            for name, values in ((f"{size}", lengths), (f"1/{size}", 1 / lengths)):
                for sign in (1, -1):
                    if _close(found, sign * values):
                        return "−" * (sign < 0) + name
        return None


def _close(a: Array, b: Array) -> bool:
    scale = abs(a) + abs(b)
    near = abs(a - b) <= CLOSE * scale + 1e-12 * scale.max(initial=0)
    return bool((near & np.isfinite(scale)).all())


def _number(value: float) -> str:
    near = Fraction(value).limit_denominator(64)
    return (str(near) if abs(near - value) <= CLOSE * abs(value) else f"{value:.10g}").replace(
        "-", "−"
    )


def likely_slip(situation: Situation) -> str:
    claim = situation.claim
    if claim.limit or claim.varying or claim.relation.sign not in ("=", "<", ">", r"\le", r"\ge"):
        return ""
    with np.errstate(all="ignore"):
        return next(_slips(_Values(situation)), "")


def _slips(values: _Values) -> Iterator[str]:
    relation = values.situation.claim.relation
    left, right = relation.children
    gap = build.subtract(right, left)
    if relation.sign != "=":
        gaps = np.concatenate(values.of(gap)) * (1 if relation.sign in (">", r"\ge") else -1)
        if (gaps >= 0).all() and gaps.any():
            yield "the inequality holds the other way round at the points tried"
        return
    if values.agree(left, right):
        return  # they differ by less than floats can show
    if (factor := values.factor(right, left)) not in (None, "0"):
        yield f"the right side is {factor} times the left"
    square = not relation.shape.is_scalar and relation.shape.rows == relation.shape.columns
    if square and values.agree(build.transpose(left), right):
        yield "the sides agree after a transpose"
    if (square or relation.shape.is_scalar) and values.agree(
        build.power(left, build.number(-1)), right
    ):
        yield "the right side is the inverse of the left"
    for side, other in ((right, left), (left, right)):
        for term in terms_of(side) if len(list(terms_of(side))) > 1 else ():
            needed = build.add(build.subtract(other, side), term)
            factor, text = values.factor(needed, term), shown(term)
            if values.agree(build.subtract(side, term), other):
                yield f"the sides agree without the term {text}"
            elif factor == "−1":
                yield f"the term {text} has the wrong sign"
            elif factor:
                yield f"the sides agree if the term {text} is multiplied by {factor}"
    if relation.shape.is_scalar and (offset := values.factor(gap, build.UNIT)):
        yield f"the right side minus the left is always {offset}"
