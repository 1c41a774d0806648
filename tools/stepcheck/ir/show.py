"""An expression as plain text with every grouping spelt out, to show how it was read."""

from collections.abc import Iterable

from stepcheck.ir.gaussian_models import LogMarginal, Posterior, Selection
from stepcheck.ir.nodes import (
    Apply,
    Average,
    Blocks,
    Cases,
    Constant,
    Count,
    Derivative,
    Entry,
    Expr,
    Filled,
    Integral,
    Number,
    Recursion,
    Reduce,
    Ref,
    Relation,
    Solution,
    Stack,
    Substitute,
)
from stepcheck.ir.runs import Elimination, Run

_INFIX = {"add": " + ", "multiply": " * ", "matmul": " @ ", "divide": " / ", "power": " ^ "}
_REDUCTIONS = {"add": "sum", "multiply": "product", "Max": "max", "Min": "min"}


def _listed(nodes: Iterable[Expr | None]) -> str:
    return ", ".join(shown(node) if node else ":" for node in nodes)


def shown(node: Expr) -> str:
    match node:
        case Number(value):
            return str(value) if value.denominator == 1 else f"{float(value):g}"
        case Constant(text) | Filled(text):
            return text
        case Count(dim):
            return f"({dim})"
        case Ref(symbol):
            given = zip(symbol.slots + symbol.parameters, map(shown, node.children), strict=False)
            changes = ", ".join(f"{own} := {text}" for own, text in given if own.name != text)
            return f"{symbol}[{changes}]" if changes else symbol.name
        case Apply("negate", [operand]):
            return f"-{shown(operand)}"
        case Apply(operation, operands) if operation in _INFIX:
            return f"({_INFIX[operation].join(map(shown, operands)).replace('+ -', '- ')})"
        case Apply(operation, operands):
            return f"{operation}({_listed(operands)})"
        case Relation(sign, left, right):
            return f"{shown(left)} {sign} {shown(right)}"
        case Entry(base, row, column):
            return f"{shown(base)}[{_listed((row, column))}]"
        case Stack(body):
            return f"array({shown(body)} over {', '.join(sorted(map(str, node.bound)))})"
        case Blocks(rows):
            return f"[{'; '.join(map(_listed, rows))}]"
        case Cases(branches):
            texts = (
                f"{shown(value)} if {_listed(tests) or 'no other'}" for tests, value in branches
            )
            return f"cases({'; '.join(texts)})"
        case Substitute(body, target, value):
            return f"({shown(body)} at {shown(target)} = {shown(value)})"
        case Reduce(body, target) | Integral(body, target):
            name = _REDUCTIONS[node.operation] if isinstance(node, Reduce) else "integral"
            tests = (
                f" where {_listed(node.conditions)}"
                if isinstance(node, Reduce) and node.conditions
                else ""
            )
            limits = " from {} to {}".format(*map(shown, node.limits)) if node.limits else ""
            return f"{name}({shown(body)} over {shown(target)}{limits}{tests})"
        case Derivative(body, target):
            return f"derivative({shown(body)} by {shown(target)})"
        case Selection(first, last):
            return shown(first) if first == last else f"{shown(first)} to {shown(last)}"
        case Posterior(body, _, _, given) if given:
            return f"mean({shown(body)} given {_listed(given)})"
        case LogMarginal(_, variables):
            return f"log_density({_listed(variables)})"
        case Average(body):
            return f"mean({shown(body)} over {', '.join(sorted(map(str, node.bound)))})"
        case Run(symbol, bounds):
            places = (
                "..".join(dict.fromkeys(map(shown, ends))) if ends else ":" for ends in bounds
            )
            return symbol.name if node.is_whole else f"{symbol}[{', '.join(places)}]"
        case Elimination(body, operation, over, kept):
            but = f" except {_listed(kept)}" if kept else ""
            return f"{_REDUCTIONS[operation]}({shown(body)} over {_listed(over)}{but})"
        case Recursion(knot):
            return shown(knot.formula)
        case Solution(knot):
            return f"the solution of {shown(knot.formula)} = 0"
    raise TypeError(node)
