"""What the form of an expression says about how it will be computed."""

from __future__ import annotations

from stepcheck.ir.build import multiply, ref
from stepcheck.ir.gaussian_models import Posterior
from stepcheck.ir.kinds import LawName
from stepcheck.ir.nodes import Average, Expr, Integral, Law
from stepcheck.plan.gaussians import closed_form, polynomial
from stepcheck.plan.linearity import needed, outermost


def needs_quadrature(node: Expr) -> bool:
    """Whether an integral or average may be summed in floats, to a tolerance.

    If not, it is exact in balls at any scale and any precision. What its body holds is not counted.
    """
    if isinstance(node, Integral):
        return closed_form(node, frozenset()) is None
    if isinstance(node, Posterior) or not isinstance(node, Average):
        return False
    if not needed(node.laws, node.body):
        return False
    law, rest = outermost(node)
    return not _is_exact(law, rest) or (rest is not node.body and needs_quadrature(rest))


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
