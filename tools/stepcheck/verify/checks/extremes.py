"""Tries a limit or an inequality again with arbitrary functions too wild to be integrated."""

from dataclasses import fields, replace
from typing import Any

from stepcheck.ir.nodes import Average, Circular, Expr, Integral, Ref, Symbol
from stepcheck.language.claims import Claim, Limit
from stepcheck.verify.situation import Situation, is_rough


def with_extreme_functions(situation: Situation) -> Situation | None:
    """None if that would change nothing, or leave an integral or a series without a value."""
    nodes = situation.nodes
    applies = (situation.is_ordering or situation.claim.limit) and any(
        isinstance(node, Ref) and node.symbol.extreme for node in nodes
    )
    if not applies or any(
        isinstance(n, Integral | Average | Circular) or is_rough(n) for n in nodes
    ):
        return None
    twins: dict[Symbol, Symbol] = {}

    def swapped(part: Any) -> Any:
        if type(part) is tuple:
            return tuple(map(swapped, part))
        if isinstance(part, Expr | Claim | Limit):
            return replace(part, **{f.name: swapped(getattr(part, f.name)) for f in fields(part)})
        if isinstance(part, Symbol) and part.body:
            if part not in twins:
                twins[part] = replace(part, body=part.extreme or swapped(part.body), extreme=None)
            return twins[part]
        return part

    return replace(
        situation,
        claim=swapped(situation.claim),
        hypotheses=swapped(situation.hypotheses),
        restrictions=swapped(situation.restrictions),
    )
