"""Whether an expression is algebraic in some symbols, so that nothing can hide between nodes.

Two small rules may agree on a step or a narrow peak by both missing it. They cannot miss a
polynomial of too high a degree, a quotient or a logarithm.
"""

from dataclasses import dataclass, replace

from stepcheck.catalogue.functions import FUNCTIONS, Degree
from stepcheck.catalogue.laws import named_law
from stepcheck.ir.nodes import (
    Apply,
    Average,
    Cases,
    Expr,
    Integral,
    Law,
    Number,
    Reduce,
    Ref,
    Substitute,
    Symbol,
    varied,
)

LINEAR = frozenset(name for name, each in FUNCTIONS.items() if each.degree is Degree.LINEAR)


@dataclass(frozen=True)
class Algebraic:
    moving: frozenset[Symbol]
    # If not, quotients, roots and logarithms count too.
    polynomial: bool

    def _moves(self, node: Expr) -> bool:
        return not self.moving.isdisjoint(node.free)

    def _also(self, *symbols: Symbol) -> "Algebraic":
        return replace(self, moving=self.moving.union(symbols))

    def after(self, laws: tuple[Law, ...], body: Expr) -> bool:
        """For the average of the body under these laws."""
        inner = self
        for law in laws:
            if inner._moves(law):
                if not all(map(inner.holds, law.parameters)):
                    return False
                named = named_law(law.name)
                if not (named and named.support.is_discrete):
                    inner = inner._also(*law.variables)
        return inner.holds(body)

    def holds(self, node: Expr, logged: bool = False) -> bool:
        """For the node or, if `logged`, for its logarithm."""
        if not self._moves(node):
            return True
        match node:
            case Ref(symbol, indices, arguments) if symbol.body and symbol not in self.moving:
                pairs = zip(symbol.parameters, arguments, strict=True)
                inner = self._also(*(name for name, given in pairs if self._moves(given)))
                fixed = not any(map(self._moves, indices))
                return (
                    fixed and all(map(self.holds, arguments)) and inner.holds(symbol.body, logged)
                )
            case Apply("exp", (exponent,)):
                return logged and self.holds(exponent)
            case Apply("multiply" | "divide", operands) if logged:
                return all(self.holds(operand, logged) for operand in operands)
            case Apply("power", (base, exponent)) if logged:
                return self.holds(base, logged) and self.holds(exponent)
            case Reduce(body, operation="multiply") if logged:
                return self.holds(body, logged)
        return not (logged and self.polynomial) and self._plainly(node)

    def _plainly(self, node: Expr) -> bool:
        match node:
            case Apply("log", (operand,)):
                return self.holds(operand, logged=True)
            case Apply("power", (Apply("sqrt", (square,)), Number(value))) if value == 2:
                return self.holds(square)
            case Apply("power" | "matrix_power", (_, exponent)) if self._moves(exponent):
                return False
            case Apply("power" | "matrix_power", (_, Number(value))) if value < 0 or value % 1:
                allowed = not self.polynomial
            case Apply(operation, (_, second)) if FUNCTIONS[operation].degree is Degree.RATIONAL:
                allowed = not (self.polynomial and self._moves(second))
            case Apply(operation):
                degree = FUNCTIONS[operation].degree
                rooted = degree is Degree.ALGEBRAIC and not self.polynomial
                allowed = rooted or degree in (Degree.LINEAR, Degree.POLYNOMIAL)
            case Average(body, laws):
                return self.after(laws, body)
            case Substitute(body, target, value) if self._moves(value):
                return self.holds(value) and self._also(varied(target).symbol).holds(body)
            case Cases(branches):
                allowed = not any(self._moves(test) for tests, _ in branches for test in tests)
            case Reduce(operation=operation, conditions=conditions):
                moved = any(map(self._moves, node.outside + conditions))
                allowed = operation in ("add", "multiply") and not moved
            case _:
                allowed = not isinstance(node, Integral)
        return allowed and all(map(self.holds, node.children))
