"""Enters the lines of `check` blocks into a scope."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from stepcheck.catalogue.types import type_of
from stepcheck.ir import build
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import Expr, Ref, Relation, Symbol
from stepcheck.ir.shapes import ONE, SCALAR, Shape
from stepcheck.language.declare import distributions, types
from stepcheck.language.declare.arbitrary import arbitrary_density, extreme_density, heavy_density
from stepcheck.language.declare.functions import (
    arbitrary_function,
    arbitrary_kernel,
    extreme_function,
)
from stepcheck.language.declare.narrowing import Narrowing, read_narrowing
from stepcheck.language.names import words
from stepcheck.language.names.patterns import Name, Pattern
from stepcheck.language.names.scope import Binding, Lazy, Scope
from stepcheck.language.reader import calls, complex_numbers, dots
from stepcheck.language.reader.gradients import NABLA
from stepcheck.language.reader.reader import Reader
from stepcheck.language.syntax.check_block import FLAGS, Line, call_of, stripped
from stepcheck.language.syntax.steps import Step
from stepcheck.language.syntax.tokens import Tokens, arguments_of, fragment, listed, spelled
from stepcheck.source import Diagnostic, Excerpt, Span


@dataclass
class Declarations:
    """What one file declares."""

    scope: Scope
    # Everything whose errors belong to a check block, even if no step uses it.
    meanings: list[Lazy[object]] = field(default_factory=list)
    restrictions: list[Lazy[tuple[Relation, ...]]] = field(default_factory=list)
    tested: list[Lazy[Narrowing]] = field(default_factory=list)
    printed: dict[Binding | Span, str] = field(default_factory=dict)
    # What the printed `~` lines and `where` clauses are about, by the same places.
    variables: dict[Span, Lazy[tuple[Symbol, ...]]] = field(default_factory=dict)
    restricting: dict[Span, Lazy[tuple[Relation, ...]]] = field(default_factory=dict)
    # Each named part, with its whole.
    wholes: dict[Binding, Binding] = field(default_factory=dict)
    # The printed definitions of each name: several, if each has a range of its own.
    defining: dict[Binding, list[Step]] = field(default_factory=dict)
    # The `where` on the line of each name, with all the names on that line.
    clauses: dict[Binding, tuple[Lazy[tuple[Relation, ...]], list[Binding]]] = field(
        default_factory=dict
    )

    def enter(self, line: Line) -> None:
        allowed = {
            "~": {"under", "where"},
            ":": {"of", "parts", "rows", "columns", *FLAGS, "where", "tested"},
        }
        for keyword, argument in line.clauses:
            if keyword not in allowed[line.kind]:
                raise Diagnostic(argument.span(), f"`{keyword}` has no meaning on this line")
        if line.kind == "~":
            distribution = distributions.read_distribution(line, self.scope)
            self.scope.distributions.append(distribution)
            self.meanings.append(distribution.law)
            self.printed[line.names.span()] = distributions.printed(distribution, line, self.scope)
            self.variables[line.names.span()] = distribution.variables
            return
        if line.names.text == NABLA:
            self._gradient(line)
            return
        self.declare(self._names(line.names), line)

    def declare(self, names: Iterable[tuple[Name, Span]], line: Line) -> list[Binding]:
        """Gives these names the type and the clauses of a line."""
        kind = types.written(line.head)
        bindings = [self._declare(name, span, kind, line) for name, span in names]
        for keyword, source in line.clause("parts", "rows", "columns"):
            parts = list(self._names(source))
            if len(parts) != len(bindings):
                raise Diagnostic(
                    source.span(), f"`{keyword}` needs one name for each declared name"
                )
            for whole, (name, span) in zip(bindings, parts, strict=True):
                self._name_part(whole, name, span, keyword)
        for _, source in line.clause("where"):
            tokens = fragment(source, self.scope.macros)
            read = partial(Reader(self.scope, source).relations, tokens)
            self.restrictions.append(Lazy(read, source.span(), "this condition"))
            self.clauses.update(dict.fromkeys(bindings, (self.restrictions[-1], bindings)))
            self.printed[source.span()] = spelled(tokens)
            self.restricting[source.span()] = self.restrictions[-1]
        for _, source in line.clause("tested"):
            narrowing = partial(read_narrowing, source, self.scope)
            self.tested.append(Lazy(narrowing, source.span(), "this condition"))
            self.meanings.append(self.tested[-1])
        return bindings

    def _gradient(self, line: Line) -> None:
        """`\\nabla : gradient(w)` names the variable of a bare `\\nabla`."""
        span, (word, inside) = line.names.span(), call_of(line.head)
        if word != "gradient" or not inside or not inside.text or line.clauses:
            raise Diagnostic(span, "this cannot be read", r"Write `\nabla : gradient(\mathbf{w})`.")

        def variable(_: Binding) -> Symbol:
            value = Reader(self.scope, inside).read(fragment(inside, self.scope.macros))
            if not (isinstance(value, Ref) and value == build.ref(value.symbol)):
                raise Diagnostic(inside.span(), "a gradient is taken by one whole name")
            return value.symbol

        self._add(Name(fragment(line.names, self.scope.macros)[0]), span, Kind.GRADIENT, variable)

    def _names(self, source: Excerpt) -> Iterator[tuple[Name, Span]]:
        for tokens in listed(fragment(source, self.scope.macros)):
            span = source.span(tokens[0].start if tokens else 0)
            if (name := Name.of(words.with_first_joined(tokens))) is None:
                remedy = "A name is one letter or \\mathrm{word}, with any scripts, as in S_W."
                raise Diagnostic(span, f"`{spelled(tokens)}` is not a name", remedy)
            yield name, span

    def _add(
        self, name: Name, span: Span, kind: Kind, make: Callable[[Binding], Symbol]
    ) -> Binding:
        pattern = Pattern(name, self.scope.vocabulary, kind in ("function", "density"))

        def meaning() -> Symbol:
            in_arguments = name.bracket and words.holds_a_word(name.bracket.inner, self.scope)
            if in_arguments or words.is_also_product(name.head, self.scope):
                remedy = r"Set a name of several letters upright, as in `\mathrm{rate}`."
                raise Diagnostic(span, f"letters in `{name}` could be a product", remedy)
            return make(binding)

        binding: Binding = Binding(pattern, span, kind, Lazy(meaning, span, str(name)))
        self.scope.add(binding)
        self.meanings.append(binding.meaning)
        return binding

    def _declare(self, name: Name, span: Span, kind: types.Written, line: Line) -> Binding:
        of = next((types.written(source) for _, source in line.clause("of")), None)
        flags = [flag for flag, _ in line.clause(*FLAGS)]
        nonempty, clauses = "nonempty" in flags, type_of(kind.word).clauses
        if (of and "of" not in clauses) or not set(flags).issubset(clauses):
            raise Diagnostic(line.head.span(), f"`{kind.word}` cannot take that clause")
        makers: dict[str, Callable[..., Symbol]] = {
            "function": partial(self._function, flags),
            "kernel": self._kernel,
            "density": self._density,
        }
        make = makers.get(kind.word, partial(self._quantity, of, nonempty))
        role = Kind.FUNCTION if kind.word == Kind.KERNEL else kind.word
        binding = self._add(name, span, role, partial(make, kind, line.names))
        if kind.word == "index":
            self.scope.ranges[name] = sum(kind.arguments(self.scope), ())
        conditions = [types.condition(str(name), kind, of, self.scope)]
        conditions += [rf"{name} \text{{ {flag}}}" for flag in flags if flag != "nonempty"]
        if printed := ", ".join(filter(None, conditions)):
            self.printed[binding] = printed + r"\text{, no class empty}" * nonempty
        return binding

    def _quantity(
        self,
        of: types.Written | None,
        nonempty: bool,
        kind: types.Written,
        source: Excerpt,
        binding: Binding,
    ) -> Symbol:
        shape, domain = types.resolve(kind, self.scope, of)
        slots = () if kind.word == "index" else slots_of(binding, self.scope)
        if (kind.word == "size" and slots) or (kind.word == "partition" and len(slots) != 1):
            remedy = "A size has no index (use `integer`), and a partition has one."
            raise Diagnostic(
                binding.span, f"{binding.pattern.name} cannot be a {kind.word}", remedy
            )
        reader = Reader(self.scope, source)
        inside = [
            s for tokens in binding.pattern.name.arguments for s in _mentioned(reader, tokens)
        ]
        symbol = Symbol(
            str(binding.pattern.name),
            binding.span,
            shape,
            replace(domain, nonempty=nonempty, where=partial(self._where, binding)),
            slots=slots,
            mentions=frozenset(inside),
        )
        return complex_numbers.declared(symbol)

    def _where(self, binding: Binding) -> tuple[Relation, ...]:
        """The conditions that a sum or an integral over this name must follow."""
        if binding not in self.clauses:
            return ()
        clause, on_line = self.clauses[binding]
        symbol = binding.meaning.value
        found = [relation for relation in clause.value if symbol in relation.free]
        if not (symbol.domain and symbol.domain.is_discrete):
            return tuple(relation for relation in found if relation.sign != r"\ne")  # a thin set
        for other in (each.meaning.value for each in on_line if each is not binding):
            if any(other in relation.free for relation in found):
                raise build.Misfit(
                    f"the `where` of {symbol} ties it to {other}: print the limits of this sum"
                )
        return tuple(found)

    def _function(
        self, properties: list[str], kind: types.Written, source: Excerpt, binding: Binding
    ) -> Symbol:
        name = binding.pattern.name
        arrow = types.arrow_of(kind)
        if not kind.inside or bool(arrow) == bool(name.bracket):
            remedy = "Write `f : function(real -> real)` or `f(x) : function(real)`."
            raise Diagnostic(kind.source.span(), "this `function` cannot be read", remedy)
        result = types.written(stripped(kind.inside, arrow.end() if arrow else 0))
        shape, domain = types.resolve(result, self.scope)
        parameters = parameters_of(binding, self.scope)
        typed = kind.inside.text[: arrow.start()] if arrow else ""
        for piece in re.finditer(r"(?:\([^()]*\)|[^,])+", typed):
            given = types.resolve(types.written(stripped(kind.inside, *piece.span())), self.scope)
            parameters += (Symbol("its argument", binding.span, *given, hidden=True),)
        slots = slots_of(binding, self.scope)
        members = [ref for _, ref in self._members(name, source) if ref.indices]
        inputs = (*map(build.ref, slots + parameters), *members)
        try:
            body = arbitrary_function(str(name), binding.span, inputs, domain, shape, {*properties})
        except build.Misfit as misfit:
            remedy = "Declare a real function, and define this one from it."
            raise Diagnostic(result.source.span(), str(misfit), remedy) from None
        extreme = extreme_function(str(name), binding.span, inputs, domain, shape, {*properties})
        return Symbol(
            str(name), binding.span, shape, None, body, slots, parameters, extreme=extreme
        )

    def _kernel(self, kind: types.Written, source: Excerpt, binding: Binding) -> Symbol:
        name, span = str(binding.pattern.name), binding.span
        slots, parameters = slots_of(binding, self.scope), parameters_of(binding, self.scope)
        if kind.inside or len(parameters) != 2 or parameters[0].shape != parameters[1].shape:
            remedy = "Write it like `k(x, x') : kernel`, and declare `x` and `x'` alike."
            raise Diagnostic(span, f"{name} is not a kernel of two declared symbols", remedy)
        body = arbitrary_kernel(name, span, slots, parameters)
        return Symbol(name, span, SCALAR, None, body, slots, parameters)

    def _members(self, name: Name, source: Excerpt) -> Iterator[tuple[int, Ref]]:
        """The arguments that are declared names, or else the indices inside them."""
        reader = Reader(self.scope, source)
        for at, tokens in enumerate(name.arguments):
            if dots.has_dots(tokens):
                remedy = r"Declare it for a vector with `parts`, as in `p(\mathbf{x}) : density`."
                raise reader.error(tokens[0], f"{name} cannot be arbitrary in a run", remedy)
            use = Name.of(tokens)
            if use and calls.candidates(reader, use):
                value = reader.read(tokens)
                if not isinstance(value, Ref):
                    raise reader.error(tokens[0], f"{use} must be a whole name or a member here")
                yield at, value
            elif use and self.scope.vocabulary.is_index(use.sub):
                index = reader.read(use.sub)
                assert isinstance(index, Ref)
                yield at, index

    def _density(self, kind: types.Written, source: Excerpt, binding: Binding) -> Symbol:
        name = binding.pattern.name
        separators = arguments_of(name.bracket.inner)[1] if name.bracket else ()
        count = separators.index(r"\mid") + 1 if r"\mid" in separators else len(name.arguments)
        members = list(self._members(name, source))
        variables = tuple(ref for at, ref in members if at < count)
        if not count or len(variables) < count or kind.inside:
            remedy = "Write it like `p(x) : density`, and declare `x`."
            raise Diagnostic(binding.span, f"{name} is not a density of declared symbols", remedy)
        slots = slots_of(binding, self.scope)
        given = [ref for at, ref in members if at >= count]
        given += [ref for ref in map(build.ref, slots) if ref not in (*variables, *given)]
        body = arbitrary_density(str(name), binding.span, variables, tuple(given))
        extreme = extreme_density(str(name), binding.span, variables, tuple(given))
        heavy = heavy_density(str(name), binding.span, variables, tuple(given))
        parameters = parameters_of(binding, self.scope)
        return Symbol(
            str(name),
            binding.span,
            SCALAR,
            None,
            body,
            slots,
            parameters,
            extreme=extreme,
            heavy=heavy,
        )

    def _name_part(self, whole: Binding, name: Name, span: Span, keyword: str) -> None:
        def make(binding: Binding) -> Symbol:
            array = whole.meaning.value
            row, column = axes_of(binding, array.slots, array.shape, self.scope)
            places: list[Expr | None] = [build.ref(i) if i else None for i in (row, column)]
            if keyword == "parts" and array.shape.columns == ONE:
                places[1] = build.UNIT
            view = build.entry(build.ref(array), *places)
            slots = slots_of(binding, self.scope)
            if (
                array.parameters
                and name.bracket
                and len(parameters_of(binding, self.scope)) != len(array.parameters)
            ):
                raise Diagnostic(span, f"{name} needs the parameters of {array}")
            return Symbol(str(name), span, view.shape, None, view, slots, array.parameters)

        part = self._add(
            name, span, Kind.FUNCTION if whole.kind == Kind.FUNCTION else Kind.PART, make
        )
        part.axes = keyword
        self.wholes[part] = whole


def _symbols(names: list[Tokens], scope: Scope) -> tuple[Symbol, ...]:
    return tuple(binding.meaning.value for name in names if (binding := scope.plain(name)))


def slots_of(binding: Binding, scope: Scope) -> tuple[Symbol, ...]:
    return _symbols(list(dict.fromkeys(slot for slot, _ in binding.own_match.indices)), scope)


def parameters_of(binding: Binding, scope: Scope) -> tuple[Symbol, ...]:
    parameters = _symbols([parameter for parameter, _ in binding.own_match.arguments], scope)
    if len(set(parameters)) < len(parameters):
        raise Diagnostic(binding.span, f"{binding.pattern.name} has the same parameter twice")
    if any(complex_numbers.is_complex(build.ref(parameter)) for parameter in parameters):
        message = f"{binding.pattern.name} cannot have a complex parameter"
        raise Diagnostic(binding.span, message, "Give it a real and an imaginary one.")
    return parameters


def axes_of(
    part: Binding, family: tuple[Symbol, ...], shape: Shape, scope: Scope
) -> tuple[Symbol | None, Symbol | None]:
    """The indices of a part that run down the rows and along the columns of its whole."""
    slots = slots_of(part, scope)
    extra = [slot for slot in slots if slot not in family]
    along = {"rows": [0], "columns": [1], "parts": [0] if shape.columns == ONE else [0, 1]}
    axes = dict(zip(along[part.axes], extra, strict=False))
    if [index.extent for index in extra] != [shape[axis] for axis in along[part.axes]] or not set(
        family
    ).issubset(slots):
        message = f"the indices of {part.pattern.name} do not fit {shape}"
        raise Diagnostic(part.span, message, "Keep the array's indices, and add one for each axis.")
    return axes.get(0), axes.get(1)


def _mentioned(reader: Reader, tokens: Tokens) -> Iterator[Symbol]:
    """The symbols printed inside an opaque name, and those that they are defined from."""
    for at, token in enumerate(tokens):
        if token.kind == "letter":
            use = Name.at(tokens, at)[0]
            known = [found.binding for found in calls.candidates(reader, use) if not found.layer]
            for binding in known or reader.scope.bindings.get(token.text, []):
                if binding.kind != "index" and not binding.pattern.name.bracket:
                    yield from build.ref(binding.meaning.value).free
        for part in token.parts if token.kind != "sub" else ():
            yield from _mentioned(reader, part)
