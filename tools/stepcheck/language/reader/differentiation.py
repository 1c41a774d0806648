"""What it means to differentiate by a name, a function of one, an inverse or a tuple."""

from dataclasses import replace

from stepcheck.ir import build
from stepcheck.ir.build import Misfit
from stepcheck.ir.nodes import (
    Apply,
    Blocks,
    Derivative,
    Entry,
    Expr,
    Ref,
    Symbol,
    Target,
    is_target,
    sources,
    varied,
    walk,
)

PARTIAL, TOTAL, FUNCTIONAL = "partial", "total", "functional"


def differentiated(body: Expr, variables: list[Expr], kind: str = PARTIAL) -> Expr:
    """Taken from left to right, so that the first variable of a Hessian gives its rows."""
    for variable in variables:
        body = _by(body, variable, kind)
    return body


def outer_names(node: Expr) -> list[Target]:
    if is_target(node):
        return [node]
    return [name for child in node.children for name in outer_names(child)]


def _by(body: Expr, variable: Expr, kind: str) -> Expr:
    match variable:
        case Ref(arguments=[_, *_]) if kind == FUNCTIONAL:
            return build.derivative(body, variable)
        case Ref(arguments=[_, *_]):
            return _by_value(body, variable)
        case Ref() | Entry(base=Ref()):
            return _by_name(body, variable, kind)
        case Apply("transpose", [column]):
            result = _by(body, column, kind)
            return build.transpose(result) if body.shape.is_scalar else result
        case Apply("inverse", [matrix]) if body.shape.is_scalar:
            flipped = build.transpose(matrix)
            return build.negate(build.multiply(flipped, _by(body, matrix, kind), flipped))
        case Blocks([variables]) if isinstance(body, Blocks) and len(body.rows) == 1:
            return _jacobian(body.rows[0], variables)
    inner = {n for n in outer_names(variable) if varied(n).symbol.kind != "size"}
    if len(inner) != 1 or not variable.shape.is_scalar or not next(iter(inner)).shape.is_scalar:
        raise Misfit("differentiate by one name, or by a scalar function of one scalar name")
    target = inner.pop()
    return build.divide(_by_name(body, target, kind), build.derivative(variable, target))


def _by_name(body: Expr, variable: Target, kind: str) -> Expr:
    """A body that uses what the variable is defined from moves by the inverse function."""
    symbol = varied(variable).symbol
    shared = _shared(body, symbol)
    if not shared or (symbol in body.free and kind != TOTAL):
        slope = build.derivative(body, variable)
        return replace(slope, is_total=kind == TOTAL) if isinstance(slope, Derivative) else slope
    source = build.ref(min(shared, key=str))
    alone = len(shared) == 1 and (symbol not in body.free or len(sources(variable)) == 1)
    if not alone or source.indices or source.shape != variable.shape:
        raise Misfit(
            f"{symbol} is defined from {source.symbol}, which would stay fixed while it moves: "
            f"differentiate by {source.symbol}, or define {source.symbol} from {symbol}"
        )
    slope, stretch = _by_name(body, source, kind), build.derivative(variable, source)
    if variable.shape.is_scalar:
        return build.divide(slope, stretch)
    if body.shape.is_scalar:
        return build.multiply(_inverse(build.transpose(stretch)), slope)
    return build.multiply(slope, _inverse(stretch))


def _shared(body: Expr, defined: Symbol) -> frozenset[Symbol]:
    return sources(body, without=defined) & sources(defined.body) if defined.body else frozenset()


def _inverse(matrix: Expr) -> Expr:
    return build.power(matrix, build.number(-1))


def _jacobian(outputs: tuple[Expr, ...], inputs: tuple[Expr, ...]) -> Expr:
    """`\\partial(y_1, y_2) / \\partial(z_1, z_2)`, whichever pair is defined from the other."""
    scalars = all(part.shape.is_scalar for part in outputs + inputs)
    build.require(scalars, "the members of a tuple in a Jacobian are scalars")

    def table(tops: tuple[Expr, ...], bottoms: tuple[Expr, ...]) -> Expr:
        return build.blocks([[_by(top, bottom, PARTIAL) for bottom in bottoms] for top in tops])

    def reaches(users: tuple[Expr, ...], names: tuple[Expr, ...]) -> bool:
        used = {varied(name).symbol for part in names for name in outer_names(part)}
        return any(used & user.free for user in users if user not in names)

    if reaches(inputs, outputs) and not reaches(outputs, inputs):
        return _inverse(table(inputs, outputs))
    if any(_shared(y, varied(z).symbol) for y in outputs for z in inputs if is_target(z)):
        raise Misfit("one tuple of a Jacobian must be defined from the other alone")
    return table(outputs, inputs)


def _by_value(body: Expr, call: Ref) -> Expr:
    """By a function's value at one argument, which only a discrete argument can single out."""
    discrete = all(p.domain and p.domain.is_discrete for p in call.symbol.parameters)
    if discrete:
        return build.derivative(body, call)
    if call.symbol not in body.free and (shared := sources(body) & sources(call)):
        raise Misfit(
            f"{call.symbol} is a function of {min(shared, key=str)}, which would stay fixed "
            "while it moves: define a name for its value, and differentiate by that"
        )
    same_point = [
        node
        for node in walk(body)
        if isinstance(node, Ref) and node.symbol is call.symbol and node != call
    ]
    moved = any(set(call.symbol.parameters) & node.bound for node in walk(body))
    if same_point or moved:
        raise Misfit(f"{call.symbol} is used at other arguments too: write \\delta for \\partial")
    return build.derivative(body, replace(call, arguments=()))
