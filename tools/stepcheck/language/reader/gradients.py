"""Reads `\\nabla`: how far it reaches, and what a bare one differentiates by."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from stepcheck.ir import build
from stepcheck.ir.build import Misfit
from stepcheck.ir.nodes import Apply, Expr, Ref, Substitute, varied
from stepcheck.language.names.patterns import Name
from stepcheck.language.reader import calls
from stepcheck.language.reader.differentiation import differentiated, outer_names
from stepcheck.language.syntax.tokens import Tokens

if TYPE_CHECKING:
    from stepcheck.language.reader.reader import Reader

NABLA = r"\nabla"


def gradient(reader: Reader) -> Expr:
    subscripts: list[Tokens] = []
    while reader.peek().text == NABLA:
        nabla = reader.take()
        subscripts.append(reader.script("sub"))
        if reader.peek().kind == "sup":
            remedy = r"Write \nabla\nabla for the Hessian, or its trace for the Laplacian."
            raise reader.error(nabla, r"a power of \nabla is ambiguous", remedy)
    if not _at_function_or_definition(reader):
        return _of(reader, reader.term(lambda: reader.peek().text == NABLA), subscripts)
    body = reader.factor()
    variables = [name for sub in subscripts if sub for name in outer_names(reader.read(sub))]
    unmoved = any(varied(name).symbol not in body.free for name in variables)
    if unmoved and reader.at_factor() and reader.peek().kind != "bar":
        raise Misfit(r"\nabla takes only the next factor, which is constant: add brackets")
    match body:
        case Apply("transpose", [scalar]) if scalar.shape.is_scalar:
            return build.transpose(_of(reader, scalar, subscripts))
    return _of(reader, body, subscripts)


def _at_function_or_definition(reader: Reader) -> bool:
    if reader.peek().kind != "letter":
        return reader.peek().kind == "function"
    use = Name.at(reader.tokens, reader.at)[0]
    if not (found := calls.candidates(reader, use)):
        return use.bracket is not None and use.head.text not in ("e", r"\pi")
    symbol = found[0].binding.meaning.value
    if symbol.body and found[0].binding.kind == "part":
        symbol = varied(outer_names(symbol.body)[0]).symbol
    return symbol.body is not None


def _of(reader: Reader, body: Expr, subscripts: list[Tokens]) -> Expr:
    declared = next((build.ref(b.meaning.value) for _, b in reader.scope.candidates(NABLA)), None)
    if not (declared or all(subscripts)):
        _refuse_squared_parameter(body)
    if isinstance(body, Ref) and not any(subscripts):
        parameters = list(map(build.ref, body.symbol.parameters))
        if declared and declared in parameters:
            return _at_argument(body, parameters.index(declared), len(subscripts))
        if len(parameters) == 1 and not (declared and declared.symbol in body.free):
            return _at_argument(body, 0, len(subscripts))
    variables = [
        reader.read(sub) if sub else declared or _only_parameter(body) for sub in subscripts
    ]
    return differentiated(body, variables)


def _refuse_squared_parameter(body: Expr) -> None:
    for call in outer_names(body):
        function = call.symbol if isinstance(call, Ref) else None
        if function and any(f"{own}^2" in function.name for own in function.parameters):
            raise Misfit(rf"a bare \nabla of {function} is ambiguous: name its variable")


def _at_argument(call: Ref, place: int, order: int) -> Expr:
    """The gradient of a function in one of its parameters, at the argument of this call."""
    parameter, given = build.ref(call.symbol.parameters[place]), call.arguments
    others = given[:place] + given[place + 1 :]
    if given[place] != parameter and any(parameter.symbol in other.free for other in others):
        raise Misfit(f"{parameter.symbol} stands in another argument too: name the variable")
    at_own = replace(call, arguments=(*given[:place], parameter, *given[place + 1 :]))
    slope = differentiated(at_own, [parameter] * order)
    return Substitute(slope, parameter, given[place], shape=slope.shape)


def _only_parameter(body: Expr) -> Expr:
    calls_made = [name for name in outer_names(body) if isinstance(name, Ref) and name.arguments]
    arguments = {call.arguments for call in calls_made}
    if len(arguments) == 1 and build.ref(calls_made[0].symbol).arguments in arguments:
        parameters = arguments.pop()
        if len(parameters) == 1:
            return parameters[0]
    raise Misfit(
        r"a bare \nabla needs a function of one parameter: "
        r"write \nabla_{x}, or declare `\nabla : gradient(x)`"
    )
