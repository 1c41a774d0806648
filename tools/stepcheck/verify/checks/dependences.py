"""Refuses a step that holds a symbol fixed although an equation ties it to a moving variable."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from stepcheck.evaluate import Unevaluable
from stepcheck.ir import build
from stepcheck.ir.nodes import (
    Apply,
    Average,
    Derivative,
    Expr,
    Filled,
    Integral,
    Number,
    Ranging,
    Ref,
    Relation,
    Substitute,
    Symbol,
    Target,
    is_target,
    sources,
    varied,
    walk,
)
from stepcheck.language.claims import Claim
from stepcheck.language.document import Document
from stepcheck.language.reader.differentials import directions
from stepcheck.language.syntax.steps import Step
from stepcheck.source import Diagnostic
from stepcheck.verify.comparison import Refuted
from stepcheck.verify.situation import Situation

Binder = Derivative | Ranging | Average
# A defined quantity has no type to draw another value from, so it is scaled instead.
NUDGE = Fraction(17, 16)
_CALL = "call"
_VERBS = {Derivative: "derivative", Integral: "integral", Average: "average"}


def require_no_frozen_symbol(situation: Situation, check: Callable[[Situation], object]) -> None:
    """`check` decides whether an equation stays true as the variable moves."""
    equations = [c for c in situation.conditions if c.relation.sign == "="]
    _require_no_frozen_source(situation.claim)
    for equation in equations:
        _require_untied_differentials(situation.claim, equation)
        for kind, variable, fixed in _other_movers(situation.claim):
            frozen = _solved_for(equation) & fixed
            is_tied = frozen and varied(variable).symbol in equation.relation.free
            if kind == _CALL and varied(variable).symbol in _picked(equation):
                continue
            if is_tied and not _stays_true(equation, variable, situation, check):
                raise _refusal(kind, variable, min(frozen, key=str))
    for claim in (situation.claim, *situation.hypotheses) if equations else ():
        others = [equation for equation in equations if equation.relation != claim.relation]
        for binder, variable in _binders(claim):
            for first in others:
                if _picks_point(first, binder, variable, claim):
                    continue
                frozen = _frozen(binder, variable, first, others)
                if frozen and not _stays_true(first, variable, situation, check):
                    raise _refusal(_VERBS.get(type(binder), "sum"), variable, min(frozen, key=str))


def stationary_variables(document: Document, step: Step) -> frozenset[Symbol]:
    """The variables of the derivatives in a chain that ends in zero."""
    if not _has_zero(document.claim(step).relation):
        return frozenset()
    chain = []
    for other in step.chain():
        with suppress(Diagnostic):  # that step reports it
            chain.append(document.claim(other).relation)
    return frozenset(varied(n.target).symbol for n in walk(*chain) if isinstance(n, Derivative))


def _refusal(kind: str, variable: Target, frozen: Symbol) -> Unevaluable:
    moving = varied(variable).symbol
    return Unevaluable(
        f"an equation ties {frozen} to {moving}, but this {kind} would hold {frozen} fixed\n"
        f"Define it with \\equiv or `% def for {frozen}`, so that it moves with {moving}. "
        f"If the equation only picks a point, note it `assume for {moving}`."
    )


def _binders(claim: Claim) -> Iterator[tuple[Binder, Target]]:
    for node in walk(claim.relation):
        if isinstance(node, Average):
            yield from ((node, build.ref(s)) for s in sorted(node.bound | node.unreached, key=str))
        elif isinstance(node, Derivative | Ranging) and varied(node.target).symbol.kind != "index":
            yield node, node.target


def _other_movers(claim: Claim) -> Iterator[tuple[str, Target, frozenset[Symbol]]]:
    """What else moves a variable: its name, the variable, and the symbols that it holds fixed."""
    for symbol in claim.varying:
        if symbol.kind != "index":
            yield "`const in`", build.ref(symbol), claim.relation.free.difference(claim.varying)
    for node in walk(claim.relation):
        if isinstance(node, Substitute) and varied(node.target).symbol.kind != "index":
            yield "evaluation", node.target, node.body.free - node.bound - node.value.free
        elif isinstance(node, Ref) and (body := node.symbol.body):
            for parameter, argument in zip(node.symbol.parameters, node.arguments, strict=False):
                if not (isinstance(argument, Ref) and argument.symbol is parameter):
                    fixed = body.free.difference(node.symbol.parameters, argument.free)
                    yield _CALL, build.ref(parameter), fixed


def _picked(equation: Claim) -> set[Symbol]:
    """The symbols whose values an equation picks, so that nothing else moves with them."""
    return _solved_for(equation) | equation.stationary_in


def _picks_point(equation: Claim, binder: Binder, variable: Target, claim: Claim) -> bool:
    """Whether the equation says where a derivative is taken, and not how others move."""
    symbol = varied(variable).symbol
    if not isinstance(binder, Derivative) or symbol not in binder.body.free:
        return False
    if symbol in equation.stationary_in:
        return True
    if symbol not in _solved_for(equation) or _ties_members(equation.relation, variable):
        return False
    # `x = g(y)` may be a change of variable, unless the claim is a test for an optimum.
    slopes = (node for node in walk(claim.relation) if isinstance(node, Derivative))
    is_test = _has_zero(claim.relation) or any(isinstance(s.body, Derivative) for s in slopes)
    return is_test or all(map(is_target, equation.relation.children))


def _has_zero(relation: Relation) -> bool:
    return any(side == build.ZERO or isinstance(side, Filled) for side in relation.children)


def _frozen(
    binder: Binder, variable: Target, first: Claim, equations: Sequence[Claim]
) -> set[Symbol]:
    """What the body holds fixed, though it moves by this equation and those that follow on."""
    symbol = varied(variable).symbol
    if symbol not in first.relation.free:
        return set()
    moved = _given(first, binder, variable)
    for _ in equations:
        for equation in equations:
            given = _solved_for(equation)
            if equation is not first and moved & equation.relation.free:
                moved |= (given or _unknowns(equation)) - {symbol}
    return moved & (binder.body.free - (binder.bound - {symbol}))


def _given(equation: Claim, binder: Binder, variable: Target) -> set[Symbol]:
    """The symbols that an equation in the variable gives in terms of it."""
    symbol, relation = varied(variable).symbol, equation.relation
    if _ties_members(relation, variable):
        return {symbol}
    others = _unknowns(equation) - {symbol} - (symbol.body.free if symbol.body else set())
    if symbol not in binder.body.free and not isinstance(binder, Average):
        return others  # nothing else could have been meant to move
    solved = _solved_for(equation)
    if solved and symbol not in solved:
        return solved
    # A partial derivative under a constraint holds the other symbols fixed by its very sign.
    is_partial = isinstance(binder, Derivative) and not binder.is_total
    is_point = symbol in equation.unknowns or (symbol in solved and len(others) > 1)
    return set() if is_partial or is_point else others


def _unknowns(equation: Claim) -> set[Symbol]:
    free = equation.relation.free
    return {s for s in free if s.domain and not s.hidden and s.kind not in ("size", "index")}


def _solved_for(equation: Claim) -> set[Symbol]:
    """The symbols after `assume for`, and the one that stands alone on a side."""
    sides = map(_bare, equation.relation.children)
    alone = [varied(side).symbol for side in sides if is_target(side)]
    return {*equation.unknowns, *[symbol for symbol in alone if symbol.domain][:1]}


def _bare(side: Expr) -> Expr:
    """A name without a function or a number that is applied to it, as in `\\ln y` or `2 y^2`."""
    while isinstance(side, Apply):
        operands = [operand for operand in side.operands if not isinstance(operand, Number)]
        if len(operands) != 1:
            break
        side = operands[0]
    return side


def _ties_members(relation: Relation, variable: Target) -> bool:
    """Whether one member of the variable's own family is given in terms of others."""
    symbol = varied(variable).symbol
    return any(
        is_target(side)
        and side != variable
        and varied(side).symbol is symbol
        and side.children
        and not side.free_indices
        and symbol in other.free
        for side, other in (relation.children, relation.children[::-1])
    )


def _stays_true(
    equation: Claim, variable: Target, situation: Situation, check: Callable[[Situation], object]
) -> bool:
    symbol, relation = varied(variable).symbol, equation.relation
    if symbol.parameters:
        return False
    target = build.ref(symbol)
    elsewhere = (
        build.ref(replace(symbol, name=f"another {symbol}"))
        if symbol.domain
        else build.multiply(build.number(NUDGE), target)
    )
    left, right = (Substitute(s, target, elsewhere, shape=s.shape) for s in relation.children)
    moved = Claim(replace(relation, left=left, right=right), equation.cases)
    hypotheses = (*situation.hypotheses, *map(Claim, situation.imposed_cases))
    try:
        check(replace(situation, claim=moved, hypotheses=hypotheses))
    except (Refuted, Unevaluable):
        return False
    return True


def _require_no_frozen_source(claim: Claim) -> None:
    """An integral over a defined name cannot hold fixed the symbol which that name replaces."""
    integrals = [node for node in walk(claim.relation) if isinstance(node, Integral)]
    integrated = {varied(node.target).symbol for node in integrals}
    for node in integrals:
        symbol = varied(node.target).symbol
        replaced = sources(symbol.body) if symbol.body else frozenset()
        frozen = replaced & sources(node.body, without=symbol)
        if frozen and (frozen == replaced or frozen & integrated):
            name = min(frozen & integrated or frozen, key=str)
            raise Unevaluable(
                f"{symbol} is defined from {name}, but this integral would hold {name} fixed\n"
                f"Write the integrand in {symbol} alone."
            )


def _require_untied_differentials(claim: Claim, equation: Claim) -> None:
    moving = {direction.of for direction in directions(claim.relation)} & equation.relation.free
    if (
        moving
        and len(tied := sorted(_unknowns(equation), key=str)) > 1
        and not directions(equation.relation)
    ):
        raise Unevaluable(
            f"an equation ties {tied[0]} to {tied[1]}, but their differentials would be free\n"
            "Define one from the other, with \\equiv or `% def for`."
        )
