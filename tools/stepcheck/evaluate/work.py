"""What an operation costs, in cells."""

from collections.abc import Sequence

from stepcheck.evaluate.duals import Value, all_cells, plain

_ARITHMETIC = frozenset({"add", "negate", "multiply", "divide"})
# A sine or a logarithm takes about as long as this many sums.
FUNCTION_COST = 6


def cells(operation: str, operands: Sequence[Value], result: Value) -> int:
    """The count is in sums or products of two numbers, and includes the derivatives."""
    size = all_cells(result)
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
