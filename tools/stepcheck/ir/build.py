"""Constructors for expressions, which work out shapes and refuse those that clash."""

from collections.abc import Sequence
from fractions import Fraction
from functools import reduce

from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import (
    Apply,
    Blocks,
    Cases,
    Constant,
    Count,
    Derivative,
    Domain,
    Entry,
    Expr,
    Filled,
    Integral,
    Number,
    Reduce,
    Ref,
    Relation,
    Stack,
    Substitute,
    Symbol,
    Target,
    varied,
    walk,
)
from stepcheck.ir.shapes import ONE, SCALAR, Dim, Shape
from stepcheck.source import Span


class Misfit(Exception):
    """Operands that cannot be combined. The reader adds the place."""


class ShapeClash(Misfit):
    pass


def number(value: int | Fraction) -> Number:
    return Number(Fraction(value))


ZERO, UNIT, INFINITY = number(0), number(1), Constant("inf")


def ref(symbol: Symbol) -> Ref:
    """A symbol at its own indices and parameters."""
    indices, arguments = tuple(map(ref, symbol.slots)), tuple(map(ref, symbol.parameters))
    return Ref(symbol, indices, arguments, shape=symbol.shape)


def counter(name: str, span: Span, last: Dim, first: Dim = ONE) -> Symbol:
    """An index that no formula names."""
    return Symbol(name, span, domain=Domain(Kind.INDEX, Count(first), Count(last)), hidden=True)


def require(fits: bool, message: str, *subjects: object) -> None:
    """`subjects` fill the `{}`s, and only on failure: spelling out a shape is slow."""
    if not fits:
        raise ShapeClash(message.format(*subjects))


def square(matrix: Expr, what: str) -> None:
    fits = matrix.shape.rows.unify(matrix.shape.columns)
    require(fits, "{} needs a square matrix, not {}", what, matrix.shape)


def scalar(function: str, *operands: Expr) -> Apply:
    for operand in operands:
        require(operand.shape.unify(SCALAR), "{} needs a scalar, not {}", function, operand.shape)
    return Apply(function, operands)


def add(*terms: Expr) -> Expr:
    first = terms[0]
    for term in terms[1:]:
        require(first.shape.unify(term.shape), "cannot add {} and {}", first.shape, term.shape)
    return Apply("add", terms, shape=first.shape) if terms[1:] else first


def negate(term: Expr) -> Expr:
    if isinstance(term, Number):
        return Number(-term.value)
    return Apply("negate", (term,), shape=term.shape)


def subtract(left: Expr, right: Expr) -> Expr:
    return add(left, negate(right))


def _times(left: Expr, right: Expr) -> Expr:
    if left.shape.is_scalar or right.shape.is_scalar:
        shape = right.shape if left.shape.is_scalar else left.shape
        return Apply("multiply", (left, right), shape=shape)
    fits = left.shape.columns.unify(right.shape.rows)
    require(fits, "cannot multiply {} by {}", left.shape, right.shape)
    return Apply("matmul", (left, right), shape=Shape(left.shape.rows, right.shape.columns))


def multiply(*factors: Expr) -> Expr:
    """A run from a row to a column is a scalar, and so may stand anywhere in a product."""
    grouped: list[Expr] = []
    for factor in factors:
        grouped.append(factor)
        opening = (at for at, earlier in enumerate(grouped) if earlier.shape.is_row)
        if factor.shape.is_column and (rows := list(opening)):
            grouped[rows[-1] :] = [reduce(_times, grouped[rows[-1] :])]
    return reduce(_times, grouped)


def divide(numerator: Expr, denominator: Expr) -> Expr:
    require(denominator.shape.is_scalar, "cannot divide by {}", denominator.shape)
    return Apply("divide", (numerator, denominator), shape=numerator.shape)


def transpose(array: Expr) -> Expr:
    return Apply("transpose", (array,), shape=array.shape.transposed)


def dot(left: Expr, right: Expr) -> Expr:
    both_columns = left.shape.is_column and right.shape.is_column
    return multiply(transpose(left) if both_columns else left, right)


def cross(left: Expr, right: Expr) -> Expr:
    if not left.shape == right.shape == Shape(Dim.of(3), ONE):
        return multiply(left, right)

    def term(i: int, j: int) -> Expr:
        return multiply(entry(left, number(i), UNIT), entry(right, number(j), UNIT))

    return blocks([[subtract(term(i, j), term(j, i))] for i, j in ((2, 3), (3, 1), (1, 2))])


def power(base: Expr, exponent: Expr) -> Expr:
    if base == Constant("e"):
        return scalar("exp", exponent)
    if base.shape.is_scalar:
        return scalar("power", base, exponent)
    square(base, "a power")
    require(exponent.shape.is_scalar, "an exponent is a scalar, not {}", exponent.shape)
    if (value := as_fraction(exponent)) is not None and value.denominator != 1:
        if value.denominator != 2:
            raise Misfit("a matrix has only whole powers and those of its square root")
        root = Apply("matrix_root", (base,), shape=base.shape)
        return root if value.numerator == 1 else power(root, number(value.numerator))
    if exponent == number(-1):
        return Apply("inverse", (base,), shape=base.shape)
    return Apply("matrix_power", (base, exponent), shape=base.shape)


def square_root(value: Expr) -> Expr:
    return scalar("sqrt", value) if value.shape.is_scalar else power(value, number(Fraction(1, 2)))


def hadamard(left: Expr, right: Expr) -> Expr:
    fits = left.shape.unify(right.shape)
    require(fits, "cannot multiply {} and {} entry by entry", left.shape, right.shape)
    operation = "multiply" if left.shape.is_scalar else "hadamard"
    return Apply(operation, (left, right), shape=left.shape)


def circle(left: Expr, right: Expr) -> Expr:
    if left.shape.is_scalar or right.shape.is_scalar:
        raise Misfit(r"\circ is read only between arrays: write a composition as f(g(x))")
    return hadamard(left, right)


def kronecker(left: Expr, right: Expr) -> Expr:
    _require_sized(left, right)
    shape = Shape(left.shape.rows * right.shape.rows, left.shape.columns * right.shape.columns)
    return Apply("kronecker", (left, right), shape=shape)


def vec(matrix: Expr) -> Expr:
    _require_sized(matrix)
    return Apply("vec", (matrix,), shape=Shape(matrix.shape.rows * matrix.shape.columns, ONE))


def _require_sized(*arrays: Expr) -> None:
    if any(length.is_open for array in arrays for length in array.shape):
        raise Misfit(r"the size of an array is unknown here: give it, as in \mathbf{I}_D")


def of_entries(operation: str, array: Expr) -> Expr:
    return Apply(operation, (array,), shape=array.shape)


def of_matrix(operation: str, matrix: Expr) -> Expr:
    square(matrix, f"the {operation}")
    return Apply(operation, (matrix,))


def bars(inside: Expr) -> Expr:
    if inside.shape.is_scalar:
        return scalar("Abs", inside)
    return norm(inside) if inside.shape.is_column else of_matrix("determinant", inside)


def squared_norm(vector: Expr) -> Expr:
    flat = ONE in vector.shape
    require(flat, "the norm of {} is ambiguous: write it with a trace", vector.shape)
    return Apply("squared_norm", (vector,))


def norm(vector: Expr) -> Expr:
    return scalar("sqrt", squared_norm(vector))


def diagonal(entries: Expr) -> Expr:
    if entries.shape.is_scalar and len(entries.free_indices) == 1:
        entries = stack(entries, entries.free_indices[0], None)
    elif entries.shape.rows == entries.shape.columns != ONE:
        return hadamard(entries, Filled("identity", shape=entries.shape))
    message = "diag needs a vector, a square matrix or one free index, not {}"
    require(entries.shape.is_column, message, entries.shape)
    return Apply("diagonal", (entries,), shape=Shape(entries.shape.rows, entries.shape.rows))


def normal(x: Expr, mean: Expr, covariance: Expr) -> Expr:
    length = x.shape.rows
    require(x.shape.columns.unify(ONE), "a Gaussian is over a scalar or vector, not {}", x.shape)
    fits = covariance.shape.unify(Shape(length, length))
    require(fits, "a Gaussian over {} cannot have {} as its covariance", x.shape, covariance.shape)
    return scalar("exp", Apply("log_normal", (subtract(x, like(mean, x)), covariance)))


def like(value: Expr, model: Expr) -> Expr:
    """A plain 0 also stands for the zero array."""
    return Filled("zeros", shape=model.shape) if value == ZERO != model else value


def relation(sign: str, left: Expr, right: Expr) -> Relation:
    if not (left.shape.is_scalar and right.shape.is_scalar):
        left, right = like(left, right), like(right, left)
    fits = left.shape.unify(right.shape)
    require(fits, "the left side is {} and the right side is {}", left.shape, right.shape)
    if sign in (r"\succ", r"\succeq"):
        square(left, "definiteness")
    elif sign in ("<", ">", r"\le", r"\ge") and not left.shape.is_scalar:
        raise ShapeClash(f"cannot order {left.shape}: compare entries, or use \\succ")
    return Relation(sign, left, right, shape=left.shape)


def entry(base: Expr, row: Expr | None, column: Expr | None) -> Entry:
    length = base.shape.rows if row is None else base.shape.columns if column is None else ONE
    return Entry(base, row, column, shape=Shape(length, ONE))


def stack(body: Expr, row: Symbol | None, column: Symbol | None) -> Stack:
    length = body.shape.rows
    shape = Shape(row.extent if row else length, column.extent if column else length)
    return Stack(body, row, column, shape=shape)


def blocks(rows: Sequence[Sequence[Expr]]) -> Expr:
    require(len({len(row) for row in rows}) == 1, "the rows of this matrix differ in length")
    rows = [[_open_zero(block) for block in row] for row in rows]
    heights, widths = [Dim() for _ in rows], [Dim() for _ in rows[0]]
    for height, row in zip(heights, rows, strict=True):
        for width, block in zip(widths, row, strict=True):
            fits = block.shape.unify(Shape(height, width))
            require(fits, "{} does not fit its row and column of blocks", block.shape)
    for length in heights + widths:
        if length.is_open:
            length.unify(ONE)
    shape = Shape(sum(heights[1:], heights[0]), sum(widths[1:], widths[0]))
    return Blocks(tuple(map(tuple, rows)), shape=shape)


def _open_zero(block: Expr) -> Expr:
    return Filled("zeros", shape=Shape(Dim(), Dim())) if block == ZERO else block


def require_visible(body: Expr, variable: Symbol) -> None:
    """An opaque quantity would stay fixed while the symbol printed inside it moves."""
    moving = {variable} | (variable.body.free if variable.body else set())
    for symbol in body.free:
        if symbol not in moving and variable in symbol.mentions:
            raise Misfit(
                f"{symbol} is opaque, so it cannot move with {variable}: "
                "define it, or declare it as a function or a density"
            )


def indicator(conditions: tuple[Relation, ...]) -> Expr:
    return Cases(((conditions, UNIT), ((), ZERO)))


def for_all_indices(condition: Relation, but: Sequence[Symbol] = ()) -> Relation:
    holds = indicator((condition,))
    for index in (each for each in condition.free_indices if each not in but):
        holds = Reduce(holds, ref(index), None, "multiply")
    return Relation("=", holds, UNIT) if isinstance(holds, Reduce) else condition


def allowed(target: Target) -> tuple[Relation, ...]:
    """The conditions that a symbol's `where` puts on this value of it."""
    name = varied(target)
    symbol, found = name.symbol, []
    for condition in symbol.domain.where() if symbol.domain else ():
        uses = {n for n in walk(condition) if isinstance(n, Ref) and n.symbol is symbol}
        own = symbol.slots if uses == {ref(symbol)} else ()
        condition = for_all_indices(condition, but=(symbol, *own))
        sides = condition.children
        for slot, index in zip(own, name.indices, strict=False):
            sides = tuple(Substitute(side, ref(slot), index, shape=side.shape) for side in sides)
        found.append(Relation(condition.sign, *sides, shape=condition.shape))
    return tuple(found)


def total(
    body: Expr,
    target: Target,
    limits: tuple[Expr, Expr] | None = None,
    operation: str = "add",
    conditions: tuple[Relation, ...] = (),
) -> Expr:
    symbol = varied(target).symbol
    if symbol.kind != "index":
        require_visible(body, symbol)
    if operation == "multiply":
        square(body, "a product")
    elif operation != "add":
        require(body.shape.is_scalar, "cannot take the extreme of {}", body.shape)
    if not limits:
        conditions += allowed(target)
    return Reduce(body, target, limits, operation, conditions, shape=body.shape)


def _gaussian_mass(end: Expr, shift: Expr, variance: Expr) -> Expr:
    if end in (INFINITY, negate(INFINITY)):
        return UNIT if end == INFINITY else ZERO
    width = scalar("sqrt", multiply(number(2), variance))
    return divide(scalar("erfc", negate(divide(add(end, shift), width))), number(2))


def integral(body: Expr, target: Target, limits: tuple[Expr, Expr] | None = None) -> Expr:
    require_visible(body, varied(target).symbol)
    if not limits and allowed(target):
        raise Misfit(
            f"an integral cannot follow the `where` of {varied(target).symbol}: "
            "print its limits, or declare an `interval`"
        )
    match body, limits:
        # The Gaussian distribution function is exact in erfc, where quadrature would lose 1 - Φ.
        case Apply("exp", [Apply("log_normal", [Apply("add", [x, shift]), variance])]), [low, high]:
            fixed = varied(target).symbol not in shift.free | variance.free
            if fixed and x == target and {low, high} - {INFINITY, negate(INFINITY)}:
                return subtract(*(_gaussian_mass(end, shift, variance) for end in (high, low)))
    return Integral(body, target, limits, shape=body.shape)


def derivative(body: Expr, target: Target) -> Expr:
    require_visible(body, varied(target).symbol)
    if target.shape.is_scalar or body.shape.is_scalar:
        shape = body.shape if target.shape.is_scalar else target.shape
        return Derivative(body, target, shape=shape)
    if body.shape.is_row:
        return transpose(derivative(transpose(body), target))
    vectors = body.shape.is_column and target.shape.is_column
    require(vectors, "the derivative of {} by {} is not a matrix", body.shape, target.shape)
    return Derivative(body, target, shape=Shape(body.shape.rows, target.shape.rows))


def as_fraction(node: Expr) -> Fraction | None:
    """The value of a number, or of a signed quotient of numbers."""
    match node:
        case Number(value):
            return value
        case Apply("negate", [operand]) if size := as_fraction(operand):
            return -size
        case Apply("divide", [top, Number(bottom)]) if bottom and (size := as_fraction(top)):
            return size / bottom
    return None


def as_dim(length: Expr) -> Dim | None:
    """The expression as a polynomial in sizes, if it is one."""
    match length:
        case Number(value) if value.denominator == 1:
            return Dim.of(int(value))
        case Count(dim):
            return dim
        case Ref(symbol) if symbol.kind == "size":
            return Dim.of(symbol)
        case Apply("add" | "multiply" | "negate" as operation, operands):
            dims = list(filter(None, map(as_dim, operands)))
            if len(dims) == len(operands):
                if operation == "negate":
                    return Dim.of(-1) * dims[0]
                return reduce(Dim.__add__ if operation == "add" else Dim.__mul__, dims)
    return None
