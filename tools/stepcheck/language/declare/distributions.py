"""Reads the `~` lines of a `check` block, which give declared symbols a distribution."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

from stepcheck.catalogue.laws import LAWS
from stepcheck.ir import build
from stepcheck.ir.kinds import Kind, LawName
from stepcheck.ir.nodes import Cases, Law, Ref, Relation, Symbol
from stepcheck.ir.runs import axes_of
from stepcheck.language.names.scope import Distribution, Lazy, Scope
from stepcheck.language.reader import expectations
from stepcheck.language.reader import variables as lists
from stepcheck.language.reader.laws import named_law, restricted
from stepcheck.language.reader.reader import Reader
from stepcheck.language.syntax.check_block import Line, call_of
from stepcheck.language.syntax.tokens import Tokens, fragment, listed, spelled
from stepcheck.source import Diagnostic, Excerpt, Span


@dataclass(eq=False)
class _Stated(Distribution):
    """The lines about the members of one family make one law, which belongs to the first."""

    named: Lazy[tuple[Symbol, ...]]
    # Which members the line is about, and their law.
    conditions: Lazy[tuple[Relation, ...]]
    own_law: Lazy[Law]


def read_distribution(line: Line, scope: Scope) -> Distribution:
    span, text, names = line.names.span(), line.names.text, fragment(line.names, scope.macros)
    under = next((fragment(source, scope.macros) for _, source in line.clause("under")), ())
    same = [other for other in scope.distributions if (other.names, other.under) == (names, under)]
    if same and not line.clause("where"):
        raise Diagnostic(span, f"{text} already has a distribution", "Add `under q`.")
    reader = Reader(scope, line.names)
    named = Lazy(lambda: _variables(reader, names), span, text)

    def own_law() -> Law:
        with reader.located(names[0]):
            law = restricted(_law(named.value, line.head, scope))
        if law.name != LawName.DENSITY or not lists.names_several(reader, names):
            return law
        # A density in one member, such as p(x_n), is that of independent members.
        return law if law.parameters[0].free_indices else replace(law, name=LawName.JOINT)

    def lines() -> list[_Stated]:
        stated = (each for each in scope.distributions if isinstance(each, _Stated))
        return [each for each in stated if each.under == under and each.named.value == named.value]

    this: _Stated = _Stated(
        names,
        Lazy(lambda: named.value if lines()[0] is this else (), span, text),
        Lazy(lambda: _joined(lines(), span), span, f"the law of {text}"),
        under,
        named,
        Lazy(lambda: _conditions(line, names, named.value, reader), span, text),
        Lazy(own_law, span, f"the law of {text}"),
    )
    return this


def _conditions(
    line: Line, names: Tokens, variables: tuple[Symbol, ...], reader: Reader
) -> tuple[Relation, ...]:
    found: list[Relation] = []
    singly = [] if lists.names_several(reader, names) else listed(names)
    for name, variable in zip(singly, variables, strict=False):
        if variable.slots and len(name) > 1 and spelled(name) != variable.name:
            member = reader.read(name)
            if not isinstance(member, Ref) or member.free_indices:
                remedy = "Name a declared symbol, one member, or a family as it was declared."
                raise reader.error(name[0], f"{spelled(name)} cannot have a distribution", remedy)
            slots = map(build.ref, variable.slots)
            found += map(partial(build.relation, "="), slots, member.indices)
    for _, source in line.clause("where"):
        found += Reader(reader.scope, source).relations(fragment(source, reader.scope.macros))
        used = {
            symbol for relation in found for symbol in relation.free if symbol.kind != Kind.SIZE
        }
        if not used or not used.issubset(variables[0].slots):
            remedy = "Restrict other symbols where they are declared."
            raise Diagnostic(source.span(), "this `where` must pick members of a family", remedy)
    return tuple(found)


def _joined(lines: list[_Stated], span: Span) -> Law:
    """A member that no line covers, or that two do, has undefined parameters."""
    laws, ranges = [each.own_law.value for each in lines], [each.conditions.value for each in lines]
    if ranges == [()]:
        return laws[0]
    if not all(ranges):
        remedy = "Say which members each line is about, as in `where n > 1`."
        raise Diagnostic(span, f"{laws[0].variables[0]} already has a distribution", remedy)
    if {law.name for law in laws} != {laws[0].name} or laws[0].name == LawName.DENSITY:
        remedy = "Use one named law for them all, or define their joint density."
        raise Diagnostic(span, "these members cannot have separate distributions", remedy)
    parameters = []
    for values in zip(*(law.parameters for law in laws), strict=True):
        undefined = build.divide(values[0], build.ZERO)
        overlaps = [(first + second, undefined) for first, second in combinations(ranges, 2)]
        branches = (*overlaps, *zip(ranges, values, strict=True))
        parameters.append(Cases(branches, shape=values[0].shape))
    return replace(laws[0], parameters=tuple(parameters))


def printed(distribution: Distribution, line: Line, scope: Scope) -> str:
    word, inside = call_of(line.head)
    law = spelled(fragment(line.head, scope.macros))
    if word in LAWS and inside:
        law = rf"\operatorname{{{word}}}({spelled(fragment(inside, scope.macros))})"
    under = rf" \text{{ under }} {spelled(distribution.under)}" if distribution.under else ""
    ranges = (spelled(fragment(source, scope.macros)) for _, source in line.clause("where"))
    members = "".join(rf" \text{{ for }} {each}" for each in ranges)
    return rf"{spelled(distribution.names)} \sim {law}{members}{under}"


def _variables(reader: Reader, names: Tokens) -> tuple[Symbol, ...]:
    if not lists.names_several(reader, names):
        return tuple(_variable(reader, name) for name in listed(names))
    runs = lists.read(reader, listed(names), names[0])
    for run in runs:
        for ends, whole in zip(run.bounds, axes_of(run.symbol), strict=True):
            if ends and tuple(map(build.as_dim, ends)) != whole:
                remedy = r"Name the whole family, as in x_1, \ldots, x_N."
                raise reader.error(names[0], f"this is only a part of {run.symbol}", remedy)
    return tuple(dict.fromkeys(run.symbol for run in runs))


def _variable(reader: Reader, name: Tokens) -> Symbol:
    symbol = expectations.variable(reader, name, reader.peek())
    if not symbol.domain or symbol.kind == Kind.SIZE:
        remedy = "Name a declared symbol or a whole family, as it was declared."
        raise reader.error(name[0], f"{spelled(name)} cannot have a distribution", remedy)
    return symbol


def _law(variables: tuple[Symbol, ...], source: Excerpt, scope: Scope) -> Law:
    word, inside = call_of(source)
    word = "normal" if word == r"\mathcal{N}" else word
    if word in LAWS and inside:
        parameters = fragment(inside, scope.macros)
        law = named_law(word, variables, Reader(scope, inside), parameters, inside.span())
    else:
        density = Reader(scope, source).read(fragment(source, scope.macros))
        if not (density.shape.is_scalar and density.free.issuperset(variables)):
            raise Diagnostic(source.span(), "a density is a scalar, written in its variables")
        law = Law(variables, LawName.DENSITY, (density,))
    if loose := set(law.free_indices) - set(variables):
        raise Diagnostic(source.span(), f"the index {loose.pop()} is not one of the variable's")
    return law
