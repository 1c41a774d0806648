"""The names that need no declaration."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from stepcheck.catalogue.functions import FUNCTIONS, SPELLINGS, applied
from stepcheck.ir import build
from stepcheck.ir.build import Misfit
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import (
    Constant,
    Count,
    Domain,
    Expr,
    Filled,
    Symbol,
)
from stepcheck.ir.shapes import ONE, Dim, Shape
from stepcheck.language.names.patterns import Name, index_units
from stepcheck.language.reader import (
    calls,
    choices,
    complex_numbers,
    derivatives,
    expectations,
    gaussian_models,
)
from stepcheck.language.reader.differentials import at_differential
from stepcheck.language.reader.undeclared import undeclared
from stepcheck.language.syntax.tokens import (
    GROUPING,
    Token,
    arguments_of,
    listed,
    word,
)
from stepcheck.source import Span

if TYPE_CHECKING:
    from stepcheck.language.reader.reader import Reader

CONST, ORDER = "const", "O"
SIGN_CHOICE = Symbol("±", Span(Path()), domain=Domain(Kind.INDEX, Count(Dim.of(0)), Count(ONE)))
PLUS_MINUS = build.power(build.number(-1), build.ref(SIGN_CHOICE))

_CONSTANTS = {r"\pi": "pi", "e": "e", word("e"): "e"}
_PATTERNS = {"I": "identity", "0": "zeros", "O": "zeros", "1": "ones"}


def _bare(token: Token) -> str:
    """`exp` for `\\exp`, `\\mathrm{exp}` and `\\operatorname{exp}`."""
    match = re.fullmatch(r"\\mathrm\{(\w+)\}|\\(\w+)", token.text)
    return match[1] or match[2] if match else ""


def is_function(use: Name) -> bool:
    """A function that is spelt as a letter is one only with its operands, as in `\\Gamma(a)`."""
    spelling = _bare(use.head)
    if spelling not in SPELLINGS:
        return False
    if len(spelling) > 1 and spelling != "Gamma":
        return True
    return bool(use.bracket) and bool(use.sub) == FUNCTIONS[SPELLINGS[spelling]].form.startswith(
        "_"
    )


def named(reader: Reader) -> Expr:
    for special in (choices.extreme_place, choices.indicator, complex_numbers.barred, calls.dotted):
        if value := special(reader):
            return value
    use = Name.at(reader.tokens, reader.at)[0]
    head = reader.take()
    if is_function(use):
        return _function(reader, head)
    if head.text in _CONSTANTS and not use.sub:
        return Constant(_CONSTANTS[head.text])
    if _bare(head).lower() in ("const", "constant", "cst"):
        reader.at += reader.peek().text == "."
        return _arbitrary(reader, head, CONST)
    if head.text in (r"\delta", "I") and len(places := index_units(use.sub, 2)) == 2:
        reader.take()
        return build.scalar("KroneckerDelta", *(reader.read(place, head) for place in places))
    if bold := re.fullmatch(r"\\(?:mathbf|boldsymbol)\{([I0O1])\}|(I)", head.text):
        return _filled(reader, _PATTERNS[bold[1] or bold[2]], head)
    if use.bracket and head.text == "E" and reader.scope.distributions:
        head = replace(head, text=word("E"))
    if use.bracket and expectations.is_average(head):
        return expectations.read(reader, head)
    if expectations.is_average(head) and (average := expectations.unbracketed(reader, head)):
        return average
    if use.bracket and not use.sub and not use.sup:
        arguments, separators = arguments_of(use.bracket.inner)
        form = (head.text, *separators)
        if make := _CALLS.get(form):
            reader.take()
            return make(*(reader.read(argument, head) for argument in arguments))
        if form in (("O",), (r"\mathcal{O}",)):
            size = reader.read(reader.take().inner, head)
            return build.multiply(_arbitrary(reader, head, ORDER), size)
    if use.bracket and (density := gaussian_models.density(reader, use)):
        return density
    raise undeclared(reader, use)


_CALLS: dict[tuple[str, ...], Callable[..., Expr]] = {
    (r"\mathcal{N}", r"\mid", ","): build.normal,
    (r"\mathcal{N}", ";", ","): build.normal,
}


def _arbitrary(reader: Reader, token: Token, name: str) -> Expr:
    span = reader.source.span(token.start)
    return build.ref(Symbol(name, span, domain=Domain(Kind.POSITIVE), hidden=True))


def _filled(reader: Reader, pattern: str, head: Token) -> Expr:
    given = reader.script("sub")
    lengths = [build.as_dim(reader.read(given, head))] if given else [Dim()]
    if lengths[0] is None:
        raise Misfit(f"the subscript of {head} must be a size")
    if head.text == "I" and given:
        raise undeclared(reader, Name(head, given))
    columns = lengths[0] if pattern == "identity" else Dim()
    if pattern == "ones" or (pattern == "zeros" and given):
        columns = ONE
    return Filled(pattern, shape=Shape(lengths[0], columns))


def at_function(reader: Reader) -> bool:
    """Whether an unbracketed argument ends here."""
    token = reader.peek()
    if token.kind == "letter":
        if calls.at_call(reader):
            return True
        declared = calls.candidates(reader, Name.at(reader.tokens, reader.at)[0])
        known = _bare(token) in SPELLINGS or token.text == r"\mathcal{N}"
        return not declared and (known or expectations.is_average(token))
    operator = token.kind in ("function", "large", "binary") or token.text == r"\nabla"
    return operator or derivatives.at_derivative(reader)


def _function(reader: Reader, head: Token) -> Expr:
    name = SPELLINGS[_bare(head)]
    form = FUNCTIONS[name].form
    base = reader.script("sub") if _bare(head) == "log" else ()
    operands = [reader.read(reader.script("sub"), head)] if form.startswith("_") else []
    exponent = reader.script("sup")
    if [token.text for token in exponent] == ["-", "1"]:
        if not FUNCTIONS[name].inverse:
            raise Misfit(f"{head}^{{-1}} is ambiguous: write a fraction or the inverse function")
        name, exponent = FUNCTIONS[name].inverse, ()
    arguments = _arguments(reader, name)
    if len(arguments) != form.count(",") + 1:
        raise reader.error(head, f"`{head}` has the wrong arguments", f"Write `{head}{form}`.")
    value = applied(name, *operands, *arguments)
    if base:
        value = build.divide(value, build.scalar("log", reader.read(base)))
    return build.power(value, reader.read(exponent)) if exponent else value


def _arguments(reader: Reader, name: str) -> list[Expr]:
    if not (reader.peek().kind == "bracket" and reader.peek().text in GROUPING):

        def ends() -> bool:
            return at_function(reader) or at_differential(reader)

        return [reader.signed(lambda: reader.term(ends))]
    bracket = reader.take()
    members = listed(bracket.inner)
    if name == "diagonal" and len(members) > 1:
        return [build.transpose(reader.read((bracket,)))]
    if "," not in FUNCTIONS[name].form:
        members = [bracket.inner]
    return [reader.read(member, bracket) for member in members]
