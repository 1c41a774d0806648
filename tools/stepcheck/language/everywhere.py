"""`assume for all x`: a hypothesis that holds at every value of some symbols."""

from dataclasses import replace
from math import prod

from stepcheck.catalogue.functions import FUNCTIONS
from stepcheck.ir import build
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import (
    Apply,
    Blocks,
    Count,
    Derivative,
    Domain,
    Entry,
    Expr,
    Reduce,
    Ref,
    Relation,
    Stack,
    Substitute,
    Symbol,
    walk,
)
from stepcheck.ir.shapes import ONE, Dim
from stepcheck.language.declare.functions import into
from stepcheck.source import Diagnostic, Span

# A continuous symbol takes this many more values than the equation has unknown numbers.
SPARE_VALUES = 2


def at_every_value(
    relations: tuple[Relation, ...], symbol: Symbol, span: Span
) -> tuple[Relation, ...]:
    """The relations with a new free index in the symbol's place, which runs over its values."""
    if symbol.kind == Kind.INDEX:
        return relations
    is_discrete, target = symbol.domain and symbol.domain.is_discrete, build.ref(symbol)
    value = _every_value(symbol, span) if is_discrete else _enough_values(relations, symbol, span)

    def substituted(side: Expr) -> Expr:
        if symbol not in side.free:
            return side
        build.require_visible(side, symbol)
        return Substitute(side, target, value, shape=side.shape)

    return tuple(
        replace(relation, left=substituted(relation.left), right=substituted(relation.right))
        for relation in relations
    )


def _enough_values(relations: tuple[Relation, ...], symbol: Symbol, span: Span) -> Expr:
    """An analytic equation that holds at more values than it has unknowns holds at all."""
    equation, *cases = relations
    moving = (node for node in walk(equation) if symbol in node.free)
    domain = symbol.domain
    if (
        equation.sign != "="
        or not (domain and domain.kind in (Kind.REAL, Kind.POSITIVE, Kind.INTERVAL))
        or (symbol.slots or symbol.shape.columns != ONE or domain.where())
        or any(symbol in case.free for case in cases)
        or any(each.hidden and each.kind != Kind.INDEX for each in equation.free)
        or not all(map(_is_analytic, moving))
    ):
        message = f"{symbol} is continuous, so this hypothesis cannot be imposed at all its values"
        remedy = r"Define one side by the other with `\equiv`, or state an equation of formulas."
        raise Diagnostic(span, message, remedy)
    unknowns = (s for s in equation.free - {symbol} if s.domain and not s.domain.is_discrete)
    count = sum(map(_entries, unknowns), start=Dim.of(SPARE_VALUES))
    at = build.ref(build.counter(f"the value of {symbol}", span, count))
    row = build.counter("row", span, symbol.shape.rows)
    place = build.add(at, build.scalar("sqrt", build.add(build.ref(row), build.UNIT)))
    wave = build.scalar("sin", build.multiply(at, place))
    return build.stack(into(domain, wave), row, None)


def _is_analytic(node: Expr) -> bool:
    match node:
        case Apply("power", [_, exponent]):
            return not isinstance(exponent, Apply) or exponent.operation != "divide"
        case Apply(operation):
            return operation != "sqrt" and not FUNCTIONS[operation].piecewise
        case Reduce(operation=operation, conditions=conditions):
            return operation in ("add", "multiply") and not conditions
    return isinstance(node, Ref | Entry | Stack | Blocks | Derivative | Substitute | Relation)


def _entries(symbol: Symbol) -> Dim:
    return prod((*symbol.shape, *(slot.extent for slot in symbol.slots)), start=ONE)


def _every_value(symbol: Symbol, span: Span) -> Expr:
    def index(low: Dim, high: Dim) -> Symbol:
        domain = Domain(Kind.INDEX, Count(low), Count(high))
        return Symbol(f"the value of {symbol}", span, domain=domain, hidden=True)

    domain = symbol.domain
    assert domain
    if not symbol.slots and domain.kind == Kind.ONEHOT and symbol.shape.columns == ONE:
        hot, entry = index(ONE, symbol.shape.rows), index(ONE, symbol.shape.rows)
        is_hot = build.scalar("KroneckerDelta", build.ref(hot), build.ref(entry))
        return build.stack(is_hot, entry, None)
    ends = (build.ZERO, build.UNIT) if domain.kind == Kind.BINARY else (domain.low, domain.high)
    low, high = (build.as_dim(end) if end else None for end in ends)
    if symbol.slots or not symbol.shape.is_scalar or low is None or high is None:
        remedy = "Use one `binary`, `onehot` or `integer` symbol whose limits are sizes or numbers."
        raise Diagnostic(span, f"the values of {symbol} cannot be listed", remedy)
    return build.ref(index(low, high))
