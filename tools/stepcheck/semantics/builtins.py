"""The names that need no declaration."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from stepcheck.semantics import algebra, averages, calculus, calls
from stepcheck.semantics.algebra import UNIT, ZERO, Misfit
from stepcheck.semantics.expressions import (
    Apply,
    Cases,
    Constant,
    Count,
    Domain,
    Expr,
    Filled,
    Relation,
    Symbol,
)
from stepcheck.semantics.names import Name, index_units
from stepcheck.semantics.shapes import ONE, Dim, Shape
from stepcheck.semantics.tokens import (
    GROUPING,
    Token,
    Tokens,
    arguments_of,
    listed,
    of_layout,
    word,
)
from stepcheck.source import Diagnostic, Span
from stepcheck.tex import parse

if TYPE_CHECKING:
    from stepcheck.semantics.reader import Reader

CONST, ORDER = "const", "O"
SIGN_CHOICE = Symbol("±", Span(Path()), domain=Domain("index", Count(Dim.of(0)), Count(ONE)))
PLUS_MINUS = algebra.power(algebra.number(-1), algebra.ref(SIGN_CHOICE))

_CIRCULAR = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
_SCALAR_FUNCTIONS = (
    {name: name for name in ("exp", "log", "erf", "erfc", "sign")}
    | {name: name for name in ("cot", "sec", "csc", "coth", "sech", "csch")}
    | {name: name for name in _CIRCULAR}
    | {prefix + name: "a" + name for name in _CIRCULAR for prefix in ("a", "ar", "arc")}
    | {"ln": "log", "sgn": "sign", "Gamma": "gamma"}
)
FUNCTIONS: dict[str, Callable[[Expr], Expr]] = {
    spelling: partial(algebra.scalar, name) for spelling, name in _SCALAR_FUNCTIONS.items()
} | {
    "det": partial(algebra.of_matrix, "determinant"),
    "Tr": partial(algebra.of_matrix, "trace"),
    "tr": partial(algebra.of_matrix, "trace"),
    "trace": partial(algebra.of_matrix, "trace"),
    "diag": algebra.diagonal,
}
_CONSTANTS = {r"\pi": "pi", "e": "e", word("e"): "e"}
_PATTERNS = {"I": "identity", "0": "zeros", "O": "zeros", "1": "ones"}


def _bare(token: Token) -> str:
    """`exp` for `\\exp`, `\\mathrm{exp}` and `\\operatorname{exp}`."""
    match = re.fullmatch(r"\\mathrm\{(\w+)\}|\\(\w+)", token.text)
    return match[1] or match[2] if match else ""


def named(reader: Reader) -> Expr:
    use = Name.at(reader.tokens, reader.at)[0]
    head = reader.take()
    if _bare(head) in FUNCTIONS and (use.bracket or _bare(head) != "Gamma"):
        return _function(reader, head)
    if head.text in _CONSTANTS and not use.sub:
        return Constant(_CONSTANTS[head.text])
    if _bare(head).lower() in ("const", "constant", "cst"):
        reader.at += reader.peek().text == "."
        return _arbitrary(reader, head, CONST)
    if head.text in (r"\delta", "I") and len(places := index_units(use.sub, 2)) == 2:
        reader.take()
        return algebra.scalar("KroneckerDelta", *(reader.read(place, head) for place in places))
    if bold := re.fullmatch(r"\\(?:mathbf|boldsymbol)\{([I0O1])\}|(I)", head.text):
        return _filled(reader, _PATTERNS[bold[1] or bold[2]], head)
    if use.bracket and averages.is_average(head):
        return averages.read(reader, head)
    if use.bracket and not use.sub and not use.sup:
        arguments, separators = arguments_of(use.bracket.inner)
        form = (head.text, *separators)
        if build := _CALLS.get(form):
            reader.take()
            return build(*(reader.read(argument, head) for argument in arguments))
        if form in (("O",), (r"\mathcal{O}",)):
            size = reader.read(reader.take().inner, head)
            return algebra.multiply(_arbitrary(reader, head, ORDER), size)
    raise _undeclared(reader, use)


_CALLS: dict[tuple[str, ...], Callable[..., Expr]] = {
    (r"\mathcal{N}", r"\mid", ","): algebra.normal,
    (r"\mathcal{N}", ";", ","): algebra.normal,
    (word("atan2"), ","): partial(algebra.scalar, "atan2"),
}


def _arbitrary(reader: Reader, token: Token, name: str) -> Expr:
    span = reader.source.span(token.start)
    return algebra.ref(Symbol(name, span, domain=Domain("positive"), hidden=True))


def _undeclared(reader: Reader, use: Name) -> Diagnostic:
    span, letter = reader.source.span(use.head.start), use.head.text
    if letter == r"\mathbb{E}":
        return Diagnostic(span, "an expectation needs brackets", r"Write \mathbb{E}[...].")
    transposed = bool(use.sup) and use.sup[-1].text in ("T", word("T"), r"\top")
    is_power = transposed or all(token.kind in ("number", "binary") for token in use.sup)
    called = use.bracket if letter in ("p", "q", "f", "g", "h") else None
    name = Name(use.head, use.sub, () if is_power else use.sup, called)
    kind = "positive" if called and use.is_density else "function(real)" if called else "real"
    if transposed or "mathbf" in letter or "boldsymbol" in letter:
        kind = "matrix(D, D)" if re.search(r"(^|\{)\\?[A-Z]", letter) else "vector(D)"
    elif str(name) in ("i", "j", "k", "l", "m", "n") or reader.peek(1).text == "=":
        kind = "index(N)"
    elif str(name) in ("N", "D", "K", "M"):
        kind = "size"
    remedy = f"Add `{name} : {kind}` or the like to a `check` block, or define it with \\equiv."
    if near := reader.scope.near(name):
        remedy = f"Did you mean {near}? {remedy}"
    if others := [other for other in _unknown_letters(reader) if other != letter]:
        remedy += f"\nAlso undeclared in this formula: {', '.join(others)}."
    return Diagnostic(span, f"{name} is not declared", remedy)


def _unknown_letters(reader: Reader) -> list[str]:
    """The letters on the formula's main line with which no name starts."""
    try:
        tokens = of_layout(parse(reader.source, reader.scope.macros))
    except Diagnostic:  # the source is a declaration or a note
        return []

    def letters(line: Tokens) -> Iterator[str]:
        for token in line:
            if token.kind == "letter" and not any(reader.scope.candidates(token.text)):
                yield token.text
            for part in token.parts if token.kind not in ("sub", "sup") else ():
                yield from letters(part)

    built_in = re.compile(r"\\(mathrm|mathbb|mathcal|pi|delta|Gamma)\b.*|[edIO]|.*\{[I01]\}")
    is_formula = any(token.kind == "relation" for token in tokens)
    return [
        text
        for text in dict.fromkeys(letters(tokens))
        if is_formula and not built_in.fullmatch(text)
    ]


def _filled(reader: Reader, pattern: str, head: Token) -> Expr:
    given = reader.script("sub")
    lengths = [algebra.as_dim(reader.read(given, head))] if given else [Dim()]
    if lengths[0] is None:
        raise Misfit(f"the subscript of {head} must be a size")
    if head.text == "I" and given:
        raise _undeclared(reader, Name(head, given))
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
        known = _bare(token) in FUNCTIONS or token.text == r"\mathcal{N}"
        return not declared and (known or averages.is_average(token))
    operator = token.kind in ("function", "large", "binary") or token.text == r"\nabla"
    return operator or calculus.at_derivative(reader)


def _function(reader: Reader, head: Token) -> Expr:
    name = _bare(head)
    base, exponent = reader.script("sub") if name == "log" else (), reader.script("sup")
    if [token.text for token in exponent] == ["-", "1"]:
        if name not in _CIRCULAR:
            raise Misfit(f"{head}^{{-1}} is ambiguous: write a fraction or the inverse function")
        name, exponent = "a" + name, ()
    if reader.peek().kind == "bracket" and reader.peek().text in GROUPING:
        bracket = reader.take()
        members = listed(bracket.inner)
        if name == "diag" and len(members) > 1:
            argument = algebra.transpose(reader.read((bracket,)))
        else:
            argument = reader.read(bracket.inner, bracket)
    else:
        argument = reader.signed(lambda: reader.term(lambda: at_function(reader)))
    value = FUNCTIONS[name](argument)
    if base:
        value = algebra.divide(value, algebra.scalar("log", reader.read(base)))
    return algebra.power(value, reader.read(exponent)) if exponent else value


def enclosed(reader: Reader, opener: str, inside: Expr) -> Expr:
    """Bars, a norm, a floor or a ceiling."""
    if opener == r"\lvert" and reader.peek().kind == "sub" and reader.peek(-2).text == "|":
        opener = r"\lVert"  # two pairs of single bars
    if opener == r"\lvert":
        return algebra.bars(inside)
    if opener in (r"\lfloor", r"\lceil"):
        return algebra.scalar("floor" if opener == r"\lfloor" else "ceiling", inside)
    if opener != r"\lVert":
        raise Misfit("angle brackets hold the two vectors of an inner product")
    which = [token.text for token in reader.script("sub")]
    if which in (["F"], [word("F")]):
        return algebra.scalar("sqrt", Apply("squared_norm", (inside,)))
    if which not in ([], ["2"]):
        raise Misfit("only the Euclidean and Frobenius norms are built in: write this as a sum")
    return algebra.norm(inside)


def table(reader: Reader) -> Expr:
    token = reader.take()
    if token.text == "cases":
        return _cases(reader, token)
    matrix = algebra.blocks([[reader.read(c.inner, token) for c in row] for row in token.parts])
    opener = {"vmatrix": r"\lvert", "Vmatrix": r"\lVert"}.get(token.text)
    return enclosed(reader, opener, matrix) if opener else matrix


def _cases(reader: Reader, token: Token) -> Expr:
    def trimmed(tokens: Tokens) -> Tokens:
        return tokens[:-1] if tokens and tokens[-1].text in (",", ";", ".") else tokens

    branches: list[tuple[tuple[Relation, ...], Expr]] = []
    for row in token.parts:
        test = trimmed(tuple(part for cell in row[1:] for part in cell.inner))
        test = test[1:] if test and test[0].text in ("if", "for", "when") else test
        otherwise = [part.text for part in test] in (["otherwise"], ["else"])
        if not test:
            raise reader.error(token, "each case needs a condition", "Put it after an `&`.")
        value = reader.read(trimmed(row[0].inner), token)
        branches.append((() if otherwise else reader.relations(test), value))
    model = next((value for _, value in branches if value != ZERO), UNIT)
    branches = [(tests, algebra.like(value, model)) for tests, value in branches]
    algebra.add(*(value for _, value in branches))
    return Cases(tuple(branches), shape=model.shape)
