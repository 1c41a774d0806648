"""Reads a distribution that is printed in a formula, as in `z \\sim q` or under an average."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from stepcheck.catalogue.laws import LAWS
from stepcheck.ir import build
from stepcheck.ir.kinds import Kind, LawName
from stepcheck.ir.nodes import Expr, Law, Ref, Symbol
from stepcheck.ir.shapes import Shape
from stepcheck.language.names.patterns import Name
from stepcheck.language.syntax.tokens import Token, Tokens, arguments_of, listed, spelled
from stepcheck.source import Diagnostic, Span

if TYPE_CHECKING:
    from stepcheck.language.reader.reader import Reader

SIM = r"\sim"
_BARS = (r"\mid", ";")
_SHORT = {"n": "normal", "gam": "gamma", "exp": "exponential", "bern": "bernoulli"} | {
    "ber": "bernoulli",
    "cat": "categorical",
    "dir": "dirichlet",
}


def named_law(
    word: str, variables: tuple[Symbol, ...], reader: Reader, inside: Tokens, at: Span
) -> Law:
    kind, shapes = LAWS[word].support.kind, LAWS[word].parameters
    if [variable.kind for variable in variables] != [kind]:
        raise Diagnostic(at, f"`{word}` is the law of one symbol of type {kind}")
    wanted = shapes(variables[0].shape)
    pieces, separators = arguments_of(inside)
    pieces = pieces[separators[:1] == (r"\mid",) :]  # the variable itself may stand before a bar
    values = [
        build.like(reader.read(piece), Expr(shape=shape))
        for piece, shape in zip(pieces, wanted, strict=False)
    ]
    if len(pieces) != len(wanted) or not all(map(Shape.unify, wanted, (v.shape for v in values))):
        raise Diagnostic(at, f"this law takes {' and '.join(map(str, wanted))}")
    return Law(variables, LawName(word), tuple(values))


def restricted(law: Law) -> Law:
    """The law without the values that a `where` excludes."""
    for variable in law.variables:
        if tests := build.allowed(build.ref(variable)):
            if law.name != LawName.DENSITY or not (variable.domain and variable.domain.is_discrete):
                raise build.Misfit(
                    f"this law would give {variable} values that its `where` excludes"
                )
            density = law.parameters[0]
            if not density.free_indices:
                tests = tuple(map(build.for_all_indices, tests))
            law = replace(law, parameters=(build.multiply(build.indicator(tests), density),))
    return law


def word_of(reader: Reader, law: Tokens) -> str:
    """`normal` for `\\mathcal{N}(m, v)`, unless the file has its own meaning for the name."""
    match law:
        case [Token("letter", head), Token("bracket", "(")]:
            spelling = re.fullmatch(r"\\math(?:rm|cal)\{(\w+)\}|(N)", head)
            if spelling and not reader.scope.bindings.get(head):
                word = (spelling[1] or spelling[2]).lower()
                return word if word in LAWS else _SHORT.get(word, "")
    return ""


def variables_in(call: Tokens) -> list[Tokens]:
    """What stands before the bar of `q(z \\mid x)`."""
    pieces, separators = arguments_of(call[-1].inner)
    bars = (at + 1 for at, separator in enumerate(separators) if separator in _BARS)
    return pieces[: next(bars, None)]


def density_of(names: Tokens, law: Tokens) -> Tokens:
    """`q(z)` for `z \\sim q`, and `q(z \\mid x)` for `z \\sim q(\\cdot \\mid x)`."""
    last = law[-1]
    if last.kind != "bracket":
        return (*law, Token("bracket", "(", (names,), last.start, last.end))
    if [token.text for token in last.inner[:1]] == [r"\cdot"]:
        return (*law[:-1], replace(last, parts=((*names, *last.inner[1:]),)))
    return law


def printed(reader: Reader, names: Tokens, law: Tokens) -> Law:
    """The law of `names \\sim law`."""
    variables = tuple(_variable(reader, name, law[0]) for name in listed(names))
    word, call = word_of(reader, law), density_of(names, law)
    if word and not any(separator in _BARS for separator in arguments_of(law[1].inner)[1]):
        found = named_law(word, variables, reader, law[1].inner, reader.source.span(law[0].start))
    elif variables_in(call) != listed(names):
        remedy = "Write it like `z \\sim q(z \\mid x)`, or note the step `say`."
        raise reader.error(law[0], f"this is no distribution of {spelled(names)}", remedy)
    elif word:
        parameters = call[1].inner[len(names) + 1 :]
        found = named_law(word, variables, reader, parameters, reader.source.span(law[0].start))
    else:
        found = Law(variables, LawName.DENSITY, (_density(reader, call, variables),))
    return restricted(found)


def _density(reader: Reader, call: Tokens, variables: tuple[Symbol, ...]) -> Expr:
    inner = reader.over(call)
    density = inner.factor()
    is_call = inner.at == len(inner.tokens)  # and no product of a name and a bracket
    if not (is_call and density.shape.is_scalar and density.free.issuperset(variables)):
        remedy = "Declare or define it as one, or note the step `say`."
        raise reader.error(call[0], f"`{spelled(call)}` is no density", remedy)
    return density


def _variable(reader: Reader, name: Tokens, near: Token) -> Symbol:
    value = reader.read(name, near)
    is_whole = isinstance(value, Ref) and value == build.ref(value.symbol)
    if isinstance(value, Ref) and is_whole and value.symbol.kind not in (Kind.DEFINED, Kind.SIZE):
        return value.symbol
    remedy = "Name a declared symbol. A claim about a distribution needs `% skip: REASON`."
    raise reader.error(name[0], f"{spelled(name)} cannot be given a distribution", remedy)


def under_average(reader: Reader, subscript: Tokens) -> list[Law]:
    """The laws that a subscript spells out, as `q(z)` and `x \\sim p, z \\sim q` do."""
    if not subscript or any(each.under == subscript for each in reader.scope.distributions):
        return []
    stated = _stated(reader, subscript)
    laws = [_labelled(reader, *pair) or printed(reader, *pair) for pair in stated]
    variables = [variable for law in laws for variable in law.variables]
    if len(set(variables)) < len(variables):
        raise build.Misfit("this subscript gives one variable two distributions")
    if any(variable.slots for variable in variables):
        raise build.Misfit("a family gets its distribution from a `~` line, not from a subscript")
    return laws


def _stated(reader: Reader, subscript: Tokens) -> list[tuple[Tokens, Tokens]]:
    signs = [at for at, token in enumerate(subscript) if token.text == SIM]
    if not signs:
        call = _as_call(reader, subscript)
        return [(_before_bar(call), call)] if call else []
    found, start = [], 0
    for at in signs:
        law = listed(subscript[at + 1 :])[0]
        if at <= start or not law:
            raise reader.error(subscript[at], "a side of this `\\sim` is missing")
        found.append((ungrouped(subscript[start:at]), law))
        start = at + len(law) + 2
    if start <= len(subscript):
        raise reader.error(subscript[-1], "this variable has no distribution", "Give each its own.")
    return found


def ungrouped(names: Tokens) -> Tokens:
    return names[0].inner if [token.text for token in names] == ["("] else names


def _before_bar(call: Tokens) -> Tokens:
    pieces = variables_in(call)
    return call[-1].inner[: sum(map(len, pieces)) + len(pieces) - 1]


def _as_call(reader: Reader, subscript: Tokens) -> Tokens:
    """The subscript as a density with its arguments, or nothing if it names variables."""
    if not (use := Name.of(subscript)):
        return ()
    namesakes = [
        binding
        for binding in reader.scope.bindings.get(use.head.text, ())
        if (binding.pattern.name.sub, binding.pattern.name.sup) == (use.sub, use.sup)
    ]
    if use.bracket:
        is_opaque = any(
            each.pattern.name == use and not each.pattern.is_function for each in namesakes
        )
        return () if is_opaque else subscript
    if [binding.kind for binding in namesakes] != [Kind.DENSITY]:
        return ()
    bracket = namesakes[0].pattern.name.bracket
    return (*subscript, _placed(bracket, use.head)) if bracket else ()


def _placed(token: Token, at: Token) -> Token:
    parts = tuple(tuple(_placed(inner, at) for inner in part) for part in token.parts)
    return replace(token, parts=parts, start=at.start, end=at.end)


def _labelled(reader: Reader, names: Tokens, law: Tokens) -> Law | None:
    """The one law `under q` of these names, where `q` is no more than that label."""
    call, everything = density_of(names, law), reader.scope.distributions
    if reader.scope.bindings.get(law[0].text) or call[-1].inner != names:
        return None
    laws = [d.law.value for d in everything if (d.names, d.under) == (names, call[:-1])]
    random = {variable for each in everything for variable in each.variables.value}
    if len(laws) != 1 or laws[0].free & random - set(laws[0].variables):
        return None
    return laws[0]
