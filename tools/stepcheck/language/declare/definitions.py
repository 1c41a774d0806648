"""Enters the printed definitions into a scope."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from stepcheck.ir import build
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import Expr, Filled, Recursion, Ref, Relation, Symbol, walk
from stepcheck.ir.shapes import ONE
from stepcheck.language.declare.declarations import Declarations, axes_of, parameters_of, slots_of
from stepcheck.language.declare.implicit import define_implicitly, unknown_of
from stepcheck.language.declare.recursions import Definition
from stepcheck.language.names import words
from stepcheck.language.names.patterns import PRIME, Name, Pattern
from stepcheck.language.names.scope import Binding, Lazy, Scope
from stepcheck.language.reader import antiderivatives, calls, differentials
from stepcheck.language.reader.reader import TRANSPOSES, Reader
from stepcheck.language.syntax.steps import DEFINING_SIGNS, Side, Step
from stepcheck.language.syntax.tokens import Token, Tokens
from stepcheck.source import Diagnostic, Span

Undo = Callable[[Expr], Expr]


def _reciprocal(body: Expr) -> Expr:
    return build.power(body, build.number(-1))


def _root(body: Expr) -> Expr:
    return build.scalar("sqrt", body)


def defined_name(step: Step) -> tuple[Name, Undo]:
    """The name on the left, and what turns the right side into its value."""
    tokens: Tokens = step.left.tokens
    undo: Undo = lambda body: body  # noqa: E731
    match tokens:
        case [Token(text=r"\ln" | r"\log"), *inside]:
            tokens, undo = tuple(inside), lambda body: build.scalar("exp", body)
        case [Token("fraction", _, [[Token(text="1")], inside])]:
            tokens, undo = inside, _reciprocal
        case [Token(text="1"), Token(text="/"), *inside]:
            tokens, undo = tuple(inside), _reciprocal
        case [*base, Token("sup", _, [[Token(text="-"), Token(text="1")]])]:
            tokens, undo = _unbracketed(tuple(base)), _reciprocal
        case [*base, Token("sup", _, [[Token(text="2")]])]:
            tokens, undo = _unbracketed(tuple(base)), _root
        case [*base, Token("sup", _, [[Token(text="2")]]), Token("bracket") as arguments]:
            tokens, undo = (*base, arguments), _root
    name = Name.of(words.with_first_joined(tokens))
    power = name and name.sup and (name.sup[0].kind == "number" or name.sup[0].text in TRANSPOSES)
    if name is None or power:
        raise _no_name(step)
    return name, undo


def _no_name(step: Step) -> Diagnostic:
    return Diagnostic(
        step.span,
        f"`{step.left.text}` is not a name, so it cannot be defined",
        "Put a new name on the left, or make this a claim with `=`.",
    )


def _unbracketed(tokens: Tokens) -> Tokens:
    return tokens[0].inner if [token.text for token in tokens] == ["("] else tokens


def settled(value: Expr, span: Span) -> Expr:
    """The value, once every `\\mathbf{I}` and `\\mathbf{0}` in it has a size."""
    for node in walk(value, through_definitions=False):
        if isinstance(node, Filled):
            for length in node.shape:
                if length.is_open and node.pattern != "zeros":
                    remedy = r"Give it as a subscript, as in \mathbf{I}_D."
                    raise Diagnostic(
                        span, f"the size of the {node.pattern} array is unknown", remedy
                    )
                length.unify(ONE if length.is_open else length)
    return value


def read_side(side: Side, scope: Scope, step: Step) -> Expr:
    if not side.tokens:
        remedy = "Only a display can continue the display before it."
        raise Diagnostic(step.span, f"a side of this `{step.sign}` is missing", remedy)
    value = _read(side, scope, step)
    if not differentials.directions(value):
        return value
    others = (other for other in (step.left, step.right) if other.tokens)
    return differentials.with_others_fixed(value, [_read(other, scope, step) for other in others])


def _read(side: Side, scope: Scope, step: Step) -> Expr:
    reader = Reader(scope, side.source)
    return reader.read(antiderivatives.with_variables(reader, side.tokens, step))


def define(step: Step, declarations: Declarations) -> Binding:
    """Returns the binding whose meaning the definition settles."""
    scope = declarations.scope
    if unknown := unknown_of(step):
        return define_implicitly(step, unknown, declarations, partial(_equation, step, scope))
    name = defined_name(step)[0]
    if words.is_also_product(name.head, scope):
        raise _no_name(step)
    span = step.left.source.span(name.head.start)

    def body_of(case: Step) -> Expr:
        with Reader(scope, case.right.source).located(case.sign):
            body = settled(defined_name(case)[1](read_side(case.right, scope, case)), case.span)
        if loose := [index for index in body.free_indices if index not in slots_of(binding, scope)]:
            message = f"the index {loose[0]} is free on the right but is not on the left"
            raise Diagnostic(case.span, message, f"Sum over it, or give {name} that index.")
        return body

    def make() -> Symbol:
        slots, parameters = slots_of(binding, scope), parameters_of(binding, scope)
        model = Symbol(str(name), span, slots=slots, parameters=parameters)
        return Definition(binding, scope, declarations.defining, body_of).symbol(model)

    pattern = Pattern(name, scope.vocabulary, is_function=True)
    binding = Binding(pattern, span, Kind.DEFINED, Lazy(make, span, str(name)))
    twin = scope.twin(binding)
    if twin in declarations.defining and twin.pattern.name == name:
        cases = declarations.defining[twin]
        if twin.own_match.indices and all(case.cases for case in (step, *cases)):
            cases.append(step)
            return twin
    declarations.defining[binding] = [step]
    whole = declarations.wholes.get(twin, twin) if twin else None
    has_parts = whole in declarations.wholes.values()
    if not (twin and whole and has_parts and whole.kind in ("vector", "matrix")):
        scope.add(binding)
        return binding
    scope.formulas.append(binding)
    whole.kind = Kind.DEFINED
    whole.meaning = Lazy(_array(whole.meaning, twin, binding, scope), span, str(whole.pattern.name))
    declarations.printed.pop(whole, None)
    return whole


def _equation(step: Step, scope: Scope) -> Relation:
    sign = replace(step.sign, text="=") if step.sign.text in DEFINING_SIGNS else step.sign
    sides = (read_side(side, scope, step) for side in (step.left, step.right))
    equation = Reader(scope, step.right.source).relation(sign, *sides)
    settled(equation, step.span)
    return equation


def _array(
    declared: Lazy[Symbol], twin: Binding, formula: Binding, scope: Scope
) -> Callable[[], Symbol]:
    """An array that was declared for its parts, and gets its value from a formula."""

    def make() -> Symbol:
        array, symbol = declared.value, formula.meaning.value
        indices = tuple(map(build.ref, slots_of(twin, scope)))
        body: Expr = replace(build.ref(symbol), indices=indices)
        wanted = array.shape
        if twin.kind == "part":
            row, column = axes_of(twin, array.slots, array.shape, scope)
            if twin.axes != "parts":
                wanted = array.shape if body.shape.columns == ONE else body.shape
            elif not body.shape.is_scalar:
                raise Diagnostic(symbol.span, f"{symbol} is an entry, but this is {body.shape}")
            body = build.stack(body, row, column)
        if not (wanted == array.shape and body.shape.unify(wanted)):
            message = f"{array} is declared as {array.shape}, but this makes it {body.shape}"
            raise Diagnostic(symbol.span, message)
        return replace(array, domain=None, body=body, span=symbol.span)

    return make


def require_new(step: Step, binding: Binding, scope: Scope) -> None:
    """`f(-x)`, `x_1` or `a(b + c)` would override what those tokens already mean."""
    if unknown_of(step):
        return
    name = defined_name(step)[0]
    if words.is_also_product(name.head, scope):  # its letters may have been defined since
        raise _no_name(step)
    reader = Reader(scope, step.left.source)
    computed = any(token.kind == "binary" for tokens in name.arguments for token in tokens)
    for other in calls.candidates(reader, name):
        primed = [token.text for token in other.match.exponent[:1]] == [PRIME]
        if primed and other.binding.meaning.value.parameters and other.binding is not binding:
            function = other.binding.pattern.name
            message = f"{name} is the derivative of {function}, so it cannot be defined"
            raise Diagnostic(step.span, message, "Choose another name, or claim it with `=`.")
        own_part = other.binding.kind == "part" and not other.match.distance
        if other.layer or other.binding is binding or own_part:
            continue
        members = [given for _, given in other.match.indices if given[0].kind == "number"]
        if name.bracket and not other.match.takes_bracket:
            taken = computed or other.binding.kind == "function"
        elif name.bracket:
            arguments = [given for own, given in other.match.arguments if own != given]
            literal = any(not Name.of(given) for given in arguments + members)
            taken = literal and not other.match.exponent
        else:
            exponent = other.match.exponent
            is_power = (
                bool(exponent)
                and all(token.kind != "letter" or scope.plain((token,)) for token in exponent)
                and exponent[0].kind in ("letter", "number")
            )
            taken = is_power or (not exponent and any(m[0].text != "0" for m in members))
        if taken and not _is_case_of(binding, other.binding):
            raise Diagnostic(
                step.span,
                f"{name} already has a meaning, from {other.binding.span}",
                "Choose another name, or make this a claim with `=`.",
            )


def _is_case_of(member: Binding, family: Binding) -> bool:
    body = family.meaning.value.body
    cases = body.knot.formula.children if isinstance(body, Recursion) else ()
    return any(isinstance(case, Ref) and case.symbol is member.meaning.value for case in cases)
