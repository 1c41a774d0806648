"""Tries a step again with wilder arbitrary functions and densities."""

from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

from stepcheck.ir.nodes import Average, Circular, Expr, Integral, Ref, Symbol
from stepcheck.language.claims import Claim, Limit
from stepcheck.verify.situation import Situation, is_rough
from stepcheck.verify.spaces.space import Space

# The most work for quadrature under heavy tails, across which an integrand may swing many times.
HEAVY_WORK = 200_000
# The most numbers in a point for which equations are solved again, among tables with zeros.
SOLVED_WIDTH = 24


def with_extreme_functions(situation: Situation) -> Situation | None:
    """None if that would change nothing, or leave an integral or a series without a value."""
    nodes = situation.nodes
    if any(isinstance(node, Circular) for node in nodes):
        return None
    if not (situation.is_ordering or situation.claim.limit):
        # What follows from equations between positive probabilities may fail where some are zero.
        applies = situation.has_equations and not (
            situation.is_rough or situation.size_choices.sizes
        )
        twin = _with_bodies(situation, lambda symbol: symbol.heavy) if applies else None
        return twin if twin and Space(twin.symbols, {}).width <= SOLVED_WIDTH else None
    if not any(isinstance(node, Integral | Average) or is_rough(node) for node in nodes):
        return _with_bodies(situation, lambda symbol: symbol.extreme)
    if not situation.is_ordering:
        return None
    if situation.is_rough:  # ordinary points span the weights of these tails, and more are slow
        situation = replace(situation, is_glance=True, most_work=HEAVY_WORK)
    return _with_bodies(situation, lambda symbol: symbol.heavy)


def _with_bodies(situation: Situation, other: Callable[[Symbol], Expr | None]) -> Situation | None:
    if not any(isinstance(node, Ref) and other(node.symbol) for node in situation.nodes):
        return None
    twins: dict[Symbol, Symbol] = {}

    def swapped(part: Any) -> Any:
        if type(part) is tuple:
            return tuple(map(swapped, part))
        if isinstance(part, Expr | Claim | Limit):
            return replace(part, **{f.name: swapped(getattr(part, f.name)) for f in fields(part)})
        if isinstance(part, Symbol) and part.body:
            if part not in twins:
                body = other(part) or swapped(part.body)
                twins[part] = replace(part, body=body, extreme=None, heavy=None)
            return twins[part]
        return part

    return replace(
        situation,
        claim=swapped(situation.claim),
        hypotheses=swapped(situation.hypotheses),
        restrictions=swapped(situation.restrictions),
    )
