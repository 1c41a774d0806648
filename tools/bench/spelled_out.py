"""A step as SymPy matrices at fixed sizes, so that `simplify` can be timed on it."""

from collections.abc import Callable, Mapping
from functools import reduce
from operator import add, mul
from typing import Any

import sympy
from sympy import Matrix

from stepcheck.ir import nodes
from stepcheck.ir.nodes import Expr, Ref, Symbol
from stepcheck.ir.shapes import Dim

Values = Mapping[Symbol, Any]


def _times(left: Any, right: Any) -> Any:
    return left[0] * right if len(left) == 1 else left * right[0]


def _log_normal(residual: Any, covariance: Any) -> Any:
    distance = (residual.T * covariance.inv() * residual)[0]
    return Matrix([-(distance + sympy.log((2 * sympy.pi * covariance).det())) / 2])


_ON_MATRICES: dict[str, Callable[..., Any]] = {
    "add": lambda *terms: reduce(add, terms),
    "negate": lambda a: -a,
    "multiply": _times,
    "divide": lambda a, b: a / b[0],
    "power": lambda a, b: Matrix([a[0] ** b[0]]),
    "matmul": mul,
    "transpose": lambda a: a.T,
    "inverse": lambda a: a.inv(),
    "trace": lambda a: Matrix([a.trace()]),
    "determinant": lambda a: Matrix([a.det()]),
    "squared_norm": lambda a: Matrix([sum(entry**2 for entry in a)]),
    "log_normal": _log_normal,
}


def spelled_out(node: Expr, values: Values) -> Any:
    """Raises `NotImplementedError` for integrals, averages and constrained types."""

    def length(dim: Dim) -> int:
        return dim.value(lambda size: int(values[size][0]))

    def whole(index: Expr) -> int:
        return int(spelled_out(index, values)[0])

    match node:
        case nodes.Number(value):
            return Matrix([sympy.Rational(value)])
        case nodes.Constant("pi" | "e" as name):
            return Matrix([sympy.pi if name == "pi" else sympy.E])
        case nodes.Count(dim):
            return Matrix([length(dim)])
        case nodes.Filled(pattern):
            return getattr(sympy, pattern.replace("identity", "eye"))(*map(length, node.shape))
        case Ref(symbol) if symbol in values and not symbol.slots:
            return values[symbol]
        case Ref(symbol) if symbol.body:
            given = (spelled_out(child, values) for child in node.children)
            bound = dict(zip(symbol.slots + symbol.parameters, given, strict=True))
            sizes = {size: Matrix([length(dim)]) for size, dim in node.sizes}
            return spelled_out(symbol.body, {**values, **sizes, **bound})
        case Ref(symbol, indices) if symbol.kind in ("real", "positive", "symmetric", "spd"):
            return _unknowns(symbol, list(map(whole, indices)), *map(length, node.shape))
        case nodes.Apply(name, operands) if name in _ON_MATRICES:
            return _ON_MATRICES[name](*(spelled_out(operand, values) for operand in operands))
        case nodes.Apply(name, operands) if hasattr(sympy, name) and node.shape.is_scalar:
            return Matrix([getattr(sympy, name)(*(spelled_out(x, values)[0] for x in operands))])
        case nodes.Entry(base, row, column):
            rows, columns = ([whole(at) - 1] if at else slice(None) for at in (row, column))
            entries = spelled_out(base, values)[rows, columns]
            return entries.reshape(len(entries), 1)
        case nodes.Reduce(body, Ref(index, ()), _, "add" | "multiply" as name, ()) if node.outside:
            low, high = map(whole, node.outside)
            at_each = ({**values, index: Matrix([at])} for at in range(low, high + 1))
            terms = (spelled_out(body, v) for v in at_each)
            if name == "add":
                return reduce(add, terms, sympy.zeros(*map(length, node.shape)))
            return reduce(mul, terms, sympy.eye(length(node.shape.rows)))
        case nodes.Substitute(body, Ref(symbol, (), ()), value):
            return spelled_out(body, {**values, symbol: spelled_out(value, values)})
        case nodes.Derivative(body, Ref(symbol) as target) if symbol.kind in ("real", "positive"):
            variables = spelled_out(target, values).vec()
            if all(variable.is_Symbol for variable in variables):
                slopes = spelled_out(body, values).vec().jacobian(variables)
                return slopes.reshape(*map(length, node.shape))
    raise NotImplementedError


def _unknowns(symbol: Symbol, member: list[int], rows: int, columns: int) -> Any:
    def entry(*place: int) -> Any:
        at = sorted(place) if symbol.kind in ("symmetric", "spd") else place
        sign = "positive" if symbol.kind == "positive" else "real"
        return sympy.Symbol(f"{symbol}{member}{at}", **{sign: True})

    return Matrix(rows, columns, entry)
