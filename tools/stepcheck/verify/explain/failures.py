"""Tells the story of a counter-example."""

from contextlib import suppress
from typing import Any

import numpy as np

from stepcheck.evaluate import Unevaluable
from stepcheck.evaluate.numbers import Array, is_finite, lift
from stepcheck.ir.nodes import Ref, Symbol
from stepcheck.ir.shapes import Shape
from stepcheck.verify.comparison import Comparison, Refuted, Undecided, compare
from stepcheck.verify.explain.slips import likely_slip
from stepcheck.verify.situation import Situation

Place = tuple[int, ...]


def _rounded(array: Array, digits: int = 4) -> str:
    formatter: Any = {"float_kind": lambda x: f"{x + 0:.{digits}g}"}
    values = lift(np.asarray(array), exact=False)
    return " ".join(
        np.array2string(values, separator=", ", threshold=40, formatter=formatter).split()
    )


def _without_unit_axes(array: Array, shape: Shape) -> Array:
    kept = [n for n, dim in zip(array.shape[-2:], shape, strict=True) if dim.constant != 1 or n > 1]
    return array.reshape((*array.shape[:-2], *kept))


def definitions_used(situation: Situation) -> list[Symbol]:
    symbols = (node.symbol for node in situation.nodes if isinstance(node, Ref))
    return list(dict.fromkeys(symbol for symbol in symbols if symbol.body))


def values_at(comparison: Comparison, place: Place) -> list[str]:
    """The sizes, indices, symbols and sides at one entry of a comparison."""
    situation, sample = comparison.situation, comparison.sample
    env = sample.space.at(lift(sample.raw[place[-3]][None], exact=False), exact=False)
    indices = zip(situation.claim.indices, reversed(place[:-3]), strict=True)
    whole: list[tuple[Symbol, int]] = [*sample.space.sizes.items()]
    whole += [(index, env.length(index.range[0]) + at) for index, at in indices]
    lines = [", ".join(f"{symbol} = {value}" for symbol, value in whole)] if whole else []
    for symbol in situation.symbols:
        if not symbol.hidden:
            value = _without_unit_axes(env.values[symbol][..., 0, :, :], symbol.shape)
            lines.append(f"{symbol} = {_rounded(value)}")
    shape = situation.claim.relation.shape
    left, right = (
        _without_unit_axes(s[place[:-2]], shape) for s in (comparison.left, comparison.right)
    )
    digits = next((n for n in (4, 8, 16) if _rounded(left, n) != _rounded(right, n)), 4)
    return [
        *lines,
        f"left side:  {_rounded(left, digits)}",
        f"right side: {_rounded(right, digits)}",
    ]


@np.errstate(all="ignore")
def explain_failure(found: Refuted) -> str:
    comparison, place, situation = found.comparison, found.place, found.comparison.situation
    headline, advice = found.reason or "this step does not hold", ""
    if isinstance(found, Undecided) and is_finite(comparison.left - comparison.right)[place]:
        headline = "the sides seem to agree, but could not be computed accurately enough"
        advice = "Give a closed form for an integral, an average or a long sum in it."
    elif isinstance(found, Undecided):
        headline = "a side is undefined here, or could not be computed accurately"
        advice = "Narrow the declarations to where both sides exist, or check the indices' range."
    elif not found.reason:
        with suppress(Unevaluable):
            advice = (slip := likely_slip(situation)) and f"likely slip: {slip}"
    if not situation.claim.limit and (
        situation.claim.varying or situation.claim.relation.sign == r"\propto"
    ):
        # What was compared is a difference or a product, but the reader wants the printed sides.
        comparison = compare(situation, comparison.sample)
    used = ", ".join(f"{s} ({s.span.path.name}:{s.span.line})" for s in definitions_used(situation))
    lines = [headline, used and f"using {used}", *values_at(comparison, place), advice]
    return "\n".join(filter(None, lines))
