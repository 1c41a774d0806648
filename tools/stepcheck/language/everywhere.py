"""`assume for all x`: a hypothesis that holds at every value of some discrete symbols."""

from dataclasses import replace

from stepcheck.ir import build
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import Count, Domain, Expr, Relation, Substitute, Symbol
from stepcheck.ir.shapes import ONE, Dim
from stepcheck.source import Diagnostic, Span


def at_every_value(
    relations: tuple[Relation, ...], symbol: Symbol, span: Span
) -> tuple[Relation, ...]:
    """The relations with a new free index in the symbol's place, which runs over its values."""
    if symbol.kind == Kind.INDEX:
        return relations
    value, target = _every_value(symbol, span), build.ref(symbol)

    def substituted(side: Expr) -> Expr:
        if symbol not in side.free:
            return side
        build.require_visible(side, symbol)
        return Substitute(side, target, value, shape=side.shape)

    return tuple(
        replace(relation, left=substituted(relation.left), right=substituted(relation.right))
        for relation in relations
    )


def _every_value(symbol: Symbol, span: Span) -> Expr:
    def index(low: Dim, high: Dim) -> Symbol:
        domain = Domain(Kind.INDEX, Count(low), Count(high))
        return Symbol(f"the value of {symbol}", span, domain=domain, hidden=True)

    domain = symbol.domain
    if not (domain and domain.is_discrete):
        message = f"{symbol} is continuous, so a hypothesis cannot be imposed at all its values"
        raise Diagnostic(span, message, r"Define one side by the other with `\equiv` instead.")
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
