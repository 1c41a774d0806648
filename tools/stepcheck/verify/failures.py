"""Tells the story of a counter-example."""

import numpy as np

from stepcheck.evaluate.numbers import Array, lift
from stepcheck.semantics.expressions import Symbol
from stepcheck.semantics.shapes import Shape
from stepcheck.verify.comparison import Refuted, Undecided


def rounded(array: Array, digits: int = 4) -> str:
    values = lift(np.asarray(array), exact=False)
    formatter = {"float_kind": lambda x: f"{x:.{digits}g}"}
    text = np.array2string(values, separator=", ", threshold=40, formatter=formatter)  # type: ignore[arg-type]
    return " ".join(text.split())


def _without_unit_axes(array: Array, shape: Shape) -> Array:
    kept = [n for n, dim in zip(array.shape[-2:], shape, strict=True) if dim.constant != 1 or n > 1]
    return array.reshape((*array.shape[:-2], *kept))


def values_at(found: Refuted) -> list[str]:
    situation, sample = found.comparison.situation, found.comparison.sample
    env = sample.space.at(lift(sample.raw[found.place[-3]][None], exact=False), exact=False)
    indices = zip(situation.claim.indices, reversed(found.place[:-3]), strict=True)
    whole: list[tuple[Symbol, int]] = [*sample.space.sizes.items()]
    whole += [(index, env.length(index.range[0]) + at) for index, at in indices]
    lines = [", ".join(f"{symbol} = {value}" for symbol, value in whole)] if whole else []
    return lines + [
        f"{symbol} = {rounded(_without_unit_axes(env.values[symbol][..., 0, :, :], symbol.shape))}"
        for symbol in situation.symbols
        if not symbol.hidden
    ]


def explain_failure(found: Refuted) -> str:
    comparison = found.comparison
    relation = comparison.situation.claim.relation
    left, right = (
        _without_unit_axes(side[found.place[:-2]], relation.shape)
        for side in (comparison.left, comparison.right)
    )
    digits = next((n for n in (4, 8, 16) if rounded(left, n) != rounded(right, n)), 4)
    headline = found.reason or "this step does not hold"
    remedy = []
    if isinstance(found, Undecided):
        headline = "a side is undefined here, or could not be computed accurately"
        remedy = ["Narrow the declarations to where both sides exist, or check the indices' range."]
    sides = [f"left side:  {rounded(left, digits)}", f"right side: {rounded(right, digits)}"]
    return "\n".join([headline, *values_at(found), *sides, *remedy])
