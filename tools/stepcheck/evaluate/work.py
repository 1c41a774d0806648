"""What an operation costs, in cells, and how equal subexpressions share one result."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from stepcheck.evaluate.duals import Value, linear, parts, plain
from stepcheck.evaluate.environment import Environment
from stepcheck.evaluate.numbers import trimmed
from stepcheck.ir.nodes import Expr
from stepcheck.plan.sharing import form_of

Node = TypeVar("Node", bound=Expr)

# These take time in proportion to the cells of their matrix, times its side.
_CUBIC = frozenset({"inverse", "determinant", "matrix_power", "log_normal"})
# Larger results are not kept, as a grid of them would fill the memory.
MAX_KEPT_CELLS = 100_000


def cells(operation: str, operands: Sequence[Value], result: Value) -> int:
    """The count is in sums or products of two numbers, and includes the derivatives."""
    size = max(part.size for value in (result, *operands) for part in parts(value))
    if operation == "matmul":
        products = max(part.size for part in parts(result)) * plain(operands[0]).shape[-1]
        return max(size, products // 2)
    if operation in _CUBIC:
        matrix = plain(operands[-1 if operation == "log_normal" else 0])
        return size + matrix.size * matrix.shape[-1]
    return size


def shared(compute: Callable[[Node, Environment], Value], node: Node, env: Environment) -> Value:
    """Quadrature's probes see every occurrence, and so share nothing."""
    if env.meter.landmarks is not None:
        return compute(node, env)
    indices = [env.values.get(index) for index in node.free_indices]
    key = (form_of(node), env.meter.rough, *map(id, indices))
    if known := env.cache.get(key):
        return known[0]
    value = compute(node, env)
    if all(part.size <= MAX_KEPT_CELLS for part in parts(value)):
        # The indices are kept alive, so that their ids stay theirs.
        env.cache[key] = linear(trimmed, value), indices
    return value
