"""Rewritings that keep a value, but compute it where the printed form overflows or has a kink."""

from dataclasses import replace

from stepcheck.ir import build
from stepcheck.ir.nodes import Apply, Constant, Count, Expr, Number, Reduce, Ref, Substitute
from stepcheck.plan.memo import once


def simplified(node: Apply) -> Expr | None:
    """A better form of one operation, if it has one. Its operands are left as they are."""
    match node.operation, node.operands:
        case "log", (Apply("exp", (exponent,)),):
            return exponent
        case "log", (Apply("gamma") as gamma,):
            return replace(gamma, operation="loggamma")
        case "power", (Apply("sqrt", (Apply("squared_norm") as squares,)), Number(n)) if n % 2 == 0:
            return squares if n == 2 else build.power(squares, Number(n / 2))
        case "log_normal", (residual, Apply("inverse", (precision,))):
            return _log_normal_by_precision(residual, precision)
        case "multiply", (Apply("sqrt", (Apply("squared_norm") as squares,)) as norm, other):
            return squares if norm == other else None
    return None


def _log_normal_by_precision(residual: Expr, precision: Expr) -> Expr:
    """It saves inverting the matrix twice."""
    distance = build.multiply(build.transpose(residual), build.multiply(precision, residual))
    volume = build.scalar("log", build.of_matrix("determinant", precision))
    circle = build.scalar("log", build.multiply(build.number(2), Constant("pi")))
    constant = build.subtract(build.multiply(Count(residual.shape.rows), circle), volume)
    return build.divide(build.add(distance, constant), build.number(-2))


@once
def zero_wins(node: Apply) -> bool:
    """Whether this is a product in which a zero outweighs an infinite logarithm, as in 0 ln 0."""
    return node.operation == "multiply" and any(map(_is_logarithmic, node.operands))


def _is_logarithmic(node: Expr, through_definitions: bool = True) -> bool:
    match node:
        case Apply("log"):
            return True
        case Apply("add" | "negate" | "multiply", operands):
            return any(_is_logarithmic(operand, through_definitions) for operand in operands)
        case Apply("divide" | "power", (inner, _)) | Reduce(inner) | Substitute(inner):
            return _is_logarithmic(inner, through_definitions)
        case Ref(symbol) if symbol.body and through_definitions:
            return _is_logarithmic(symbol.body, through_definitions=False)
    return False
