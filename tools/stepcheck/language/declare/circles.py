"""Makes the symbol of a name whose formula uses that name, directly or through others."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain

from stepcheck.ir.nodes import Circular, Expr, Knot, Recursion, Ref, Symbol, walk
from stepcheck.language.names.scope import Binding, Scope


def is_unfinished(formula: Expr) -> bool:
    """Whether a formula reaches a recursion whose own formula is still being read."""
    return any(isinstance(n, Recursion) and not hasattr(n.knot, "formula") for n in walk(formula))


def tied(
    binding: Binding, model: Symbol, body: Circular, read: Callable[[], Expr], scope: Scope
) -> Symbol:
    """`model` with this body. While `read` gives the formula, the name already means the result."""
    symbol = body.knot.symbol = replace(model, body=body, domain=None)
    binding.meaning.anticipate(symbol)
    try:
        formula = read()
    except Exception:
        _forget(symbol, scope)
        binding.meaning.forget()
        raise
    tie(body.knot, formula)
    return symbol


def tie(knot: Knot, formula: Expr) -> None:
    """Every name of a circle depends on all that any of them does, so that is worked out anew."""
    knot.formula = formula
    nodes = list(walk(formula))
    knots = {knot} | {node.knot for node in nodes if isinstance(node, Circular)}
    growing = True
    while growing:
        for node in nodes:
            vars(node).pop("free", None)
            vars(node).pop("free_indices", None)
        found = {each: each.formula.free for each in knots if hasattr(each, "formula")}
        growing = any(each.free != free for each, free in found.items())
        for each, free in found.items():
            each.free = free


def _forget(symbol: Symbol, scope: Scope) -> None:
    """Drops every meaning that rests on a symbol which came to nothing."""
    bindings = chain(scope.formulas, *scope.bindings.values())
    for binding in [each for each in bindings if each.meaning.is_known]:
        meaning = binding.meaning.value
        reached = (n.symbol for n in walk(Ref(meaning)) if isinstance(n, Ref))
        if symbol in reached:
            binding.meaning.forget()
