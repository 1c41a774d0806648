"""What the form of an expression says about how it will be computed."""

from __future__ import annotations

from stepcheck.ir.build import multiply, ref
from stepcheck.ir.gaussian_models import Posterior
from stepcheck.ir.kinds import LawName
from stepcheck.ir.nodes import (
    Average,
    Derivative,
    Expr,
    Integral,
    Law,
    Substitute,
    Symbol,
    varied,
    walk,
)
from stepcheck.plan.gaussians import closed_form, polynomial
from stepcheck.plan.linearity import needed, outermost


def needs_quadrature(node: Expr) -> bool:
    """Whether a node is, or makes, an integral or average that may be summed in floats.

    If not, it is exact in balls at any scale and any precision. What its body holds is not counted.
    """
    if isinstance(node, Substitute | Derivative):
        # A closed form rests on the definitions that it opens.
        symbol = varied(node.target).symbol
        return bool(symbol.body) and any(_opens(part, symbol) for part in walk(node.body))
    if isinstance(node, Integral):
        return closed_form(node, frozenset()) is None
    if isinstance(node, Posterior) or not isinstance(node, Average):
        return False
    if not needed(node.laws, node.body):
        return False
    law, rest = outermost(node)
    return not _is_exact(law, rest) or (rest is not node.body and needs_quadrature(rest))


def _opens(node: Expr, symbol: Symbol) -> bool:
    if isinstance(node, Integral):
        planned = closed_form(node, frozenset())
        return planned is not None and symbol in planned.opened
    if not isinstance(node, Average) or symbol not in node.free:
        return False
    return bool(symbol.parameters) or not node.bound.isdisjoint(ref(symbol).free)


def _is_exact(law: Law, body: Expr) -> bool:
    continuous = [v for v in law.variables if not (v.domain and v.domain.is_discrete)]
    if not continuous:
        return True
    if law.name == LawName.NORMAL:
        return polynomial(body, frozenset(continuous)) is not None
    if law.name != LawName.DENSITY or law.bound or len(continuous) < len(law.variables):
        return False
    integral = multiply(law.parameters[0], body)
    for variable in continuous:
        integral = Integral(integral, ref(variable), None, shape=body.shape)
    return all(variable.kind == "real" for variable in continuous) and not needs_quadrature(
        integral
    )
