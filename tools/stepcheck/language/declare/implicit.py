"""Makes a declared name the solution of a printed equation: `% def for x`."""

from collections.abc import Callable
from dataclasses import replace

from stepcheck.ir import build
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import Expr, Knot, Relation, Solution, Symbol
from stepcheck.ir.shapes import ONE
from stepcheck.language.declare import circles
from stepcheck.language.declare.declarations import Declarations
from stepcheck.language.names.scope import Binding, Lazy
from stepcheck.language.syntax.steps import Step
from stepcheck.language.syntax.tokens import fragment
from stepcheck.source import Diagnostic, Excerpt

_SOLVABLE = (Kind.REAL, Kind.POSITIVE, Kind.INTERVAL)


def unknown_of(step: Step) -> Excerpt | None:
    return next((source for source in step.noted("def") if source.text), None)


def define_implicitly(
    step: Step, unknown: Excerpt, declarations: Declarations, read: Callable[[], Relation]
) -> Binding:
    scope = declarations.scope
    binding = scope.plain(fragment(unknown, scope.macros))
    if not binding or binding.kind == Kind.DEFINED or binding.meaning not in declarations.meanings:
        message = f"`{unknown.text}` is not a scalar or vector that this file declares"
        raise Diagnostic(unknown.span(), message, "Declare it, to give the range of the solution.")
    declared = binding.meaning

    def residual() -> Expr:
        equation, symbol = read(), binding.meaning.value
        gap = build.subtract(equation.left, equation.right)
        if equation.sign != "=" or gap.shape != symbol.shape or gap.free_indices:
            message = f"this is not one equation for each entry of {symbol}"
            raise Diagnostic(step.span, message, f"Give both sides the shape of {symbol}.")
        if symbol not in gap.free:
            raise Diagnostic(step.span, f"this equation does not depend on {symbol}")
        return gap

    def make() -> Symbol:
        model = declared.value
        if not (model.domain and model.domain.kind in _SOLVABLE and model.shape.columns == ONE):
            remedy = "Declare it as `real`, `positive`, an `interval` or a `vector` of those."
            raise Diagnostic(unknown.span(), f"{model} cannot be solved for", remedy)
        body = Solution(Knot(), model.domain, shape=model.shape)
        return circles.tied(binding, replace(model, span=step.span), body, residual, scope)

    binding.kind, binding.meaning = Kind.DEFINED, Lazy(make, step.span, unknown.text)
    return binding
