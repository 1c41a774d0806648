"""Reads the `~` lines of a `check` block, which give declared symbols a distribution."""

from stepcheck.catalogue.laws import LAWS
from stepcheck.ir import build
from stepcheck.ir.kinds import Kind, LawName
from stepcheck.ir.nodes import Expr, Law, Symbol
from stepcheck.ir.shapes import Shape
from stepcheck.language.names.scope import Distribution, Lazy, Scope
from stepcheck.language.reader import expectations
from stepcheck.language.reader.reader import Reader
from stepcheck.language.syntax.check_block import Line, call_of
from stepcheck.language.syntax.tokens import Tokens, arguments_of, fragment, listed, spelled
from stepcheck.source import Diagnostic, Excerpt


def read_distribution(line: Line, scope: Scope) -> Distribution:
    span, text, names = line.names.span(), line.names.text, fragment(line.names, scope.macros)
    under = next((fragment(source, scope.macros) for _, source in line.clause("under")), ())
    if any(other.names == names and other.under == under for other in scope.distributions):
        raise Diagnostic(span, f"{text} already has a distribution", "Add `under q`.")
    reader = Reader(scope, line.names)
    variables = Lazy(lambda: tuple(_variable(reader, name) for name in listed(names)), span, text)
    law = Lazy(lambda: _law(variables.value, line.head, scope), span, f"the law of {text}")
    return Distribution(names, variables, law, under)


def printed(distribution: Distribution, line: Line, scope: Scope) -> str:
    word, inside = call_of(line.head)
    law = spelled(fragment(line.head, scope.macros))
    if word in LAWS and inside:
        law = rf"\operatorname{{{word}}}({spelled(fragment(inside, scope.macros))})"
    under = rf" \text{{ under }} {spelled(distribution.under)}" if distribution.under else ""
    return rf"{spelled(distribution.names)} \sim {law}{under}"


def _variable(reader: Reader, name: Tokens) -> Symbol:
    symbol = expectations.variable(reader, name, reader.peek())
    is_whole = len(name) == 1 or spelled(name) == symbol.name or not symbol.slots
    if not symbol.domain or symbol.kind == Kind.SIZE or not is_whole:
        remedy = "Name a declared symbol or a whole family, as it was declared."
        raise reader.error(name[0], f"{spelled(name)} cannot have a distribution", remedy)
    return symbol


def _law(variables: tuple[Symbol, ...], source: Excerpt, scope: Scope) -> Law:
    word, inside = call_of(source)
    word = "normal" if word == r"\mathcal{N}" else word
    if word in LAWS and inside:
        law = _named(word, variables, inside, scope)
    else:
        density = Reader(scope, source).read(fragment(source, scope.macros))
        if not (density.shape.is_scalar and density.free.issuperset(variables)):
            raise Diagnostic(source.span(), "a density is a scalar, written in its variables")
        law = Law(variables, LawName.DENSITY, (density,))
    if loose := set(law.free_indices) - set(variables):
        raise Diagnostic(source.span(), f"the index {loose.pop()} is not one of the variable's")
    return law


def _named(word: str, variables: tuple[Symbol, ...], source: Excerpt, scope: Scope) -> Law:
    kind, shapes = LAWS[word].support.kind, LAWS[word].parameters
    if [variable.kind for variable in variables] != [kind]:
        raise Diagnostic(source.span(), f"`{word}` is the law of one symbol of type {kind}")
    wanted = shapes(variables[0].shape)
    pieces, separators = arguments_of(fragment(source, scope.macros))
    pieces = pieces[separators[:1] == (r"\mid",) :]  # the variable itself may stand before a bar
    values = [
        build.like(Reader(scope, source).read(piece), Expr(shape=shape))
        for piece, shape in zip(pieces, wanted, strict=False)
    ]
    if len(pieces) != len(wanted) or not all(map(Shape.unify, wanted, (v.shape for v in values))):
        raise Diagnostic(source.span(), f"this law takes {' and '.join(map(str, wanted))}")
    return Law(variables, LawName(word), tuple(values))
