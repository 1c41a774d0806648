"""What an operation costs, in cells, and how equal subexpressions share one result."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from stepcheck.evaluate.duals import Dual, Value, linear, parts, plain
from stepcheck.evaluate.environment import Environment
from stepcheck.evaluate.numbers import trimmed
from stepcheck.ir.nodes import Expr
from stepcheck.plan.sharing import form_of

Node = TypeVar("Node", bound=Expr)

_ARITHMETIC = frozenset({"add", "negate", "multiply", "divide"})
# A sine or a logarithm takes about as long as this many sums.
FUNCTION_COST = 6
# Larger results are not kept, as a grid of them would fill the memory.
MAX_KEPT_CELLS = 100_000


def cells(operation: str, operands: Sequence[Value], result: Value) -> int:
    """The count is in sums or products of two numbers, and includes the derivatives."""
    size: int = (
        sum(part.size for part in parts(result)) if isinstance(result, Dual) else result.size
    )
    if operation in _ARITHMETIC:
        return size * max(len(operands) - 1, 1)
    first = plain(operands[0])
    rows: int = first.shape[-2]
    columns: int = first.shape[-1]
    match operation:
        case "transpose":
            return 0
        case "matmul":
            return size * columns
        case "squared_norm" | "trace":
            return 2 * size * rows
        case "inverse" | "determinant" | "matrix_power":
            return size + first.size * columns
        case "log_normal":
            return size * rows * (rows + 1) + 2 * plain(operands[1]).size * (rows + FUNCTION_COST)
    return FUNCTION_COST * size


def shared(compute: Callable[[Node, Environment], Value], node: Node, env: Environment) -> Value:
    """Quadrature's probes see every occurrence, and so share nothing."""
    if env.meter.landmarks is not None:
        return compute(node, env)
    indices = [env.values.get(index) for index in node.free_indices]
    key = (form_of(node), env.meter.rough, *map(id, indices))
    if known := env.cache.get(key):
        return known[0]
    value = compute(node, env)
    if max([part.size for part in parts(value)]) <= MAX_KEPT_CELLS:
        # The indices are kept alive, so that their ids stay theirs.
        env.cache[key] = linear(trimmed, value), indices
    return value
