"""What the form of an expression says about how it will be computed."""

from __future__ import annotations

from stepcheck.ir.nodes import Average, Expr, Integral


def needs_quadrature(node: Expr) -> bool:
    """Whether an integral or average may be summed in floats, to a tolerance.

    If not, it is exact in balls at any scale and any precision. What its body holds is not counted.
    """
    return isinstance(node, Integral | Average)
