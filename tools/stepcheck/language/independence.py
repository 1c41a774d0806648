"""What a step with `\\perp` or its negation asserts."""

from dataclasses import replace

from stepcheck.ir import build
from stepcheck.ir.nodes import Expr, Relation, Symbol
from stepcheck.ir.runs import Run
from stepcheck.language.everywhere import at_every_value
from stepcheck.language.names.scope import Scope
from stepcheck.language.reader import gaussian_models, variables
from stepcheck.language.reader.probabilities import joint_of, sides_of_bar
from stepcheck.language.reader.reader import Reader
from stepcheck.language.syntax.independence import DEPENDENCE_SIGNS
from stepcheck.language.syntax.steps import Step
from stepcheck.language.syntax.tokens import Tokens, listed
from stepcheck.source import Diagnostic


def factorisation(step: Step, scope: Scope) -> Relation:
    """p(A, B, C) p(C) = p(A, C) p(B, C), which holds even where p(C) is zero."""
    reader = Reader(scope, step.right.source)
    first, second, given = _lists(step, scope)
    with reader.located(step.sign):
        joint = joint_of(reader, {run.symbol for run in first + second + given})
        random = joint.variables if joint and joint.admits(given) else ()
        if not joint or any(run.symbol not in random for run in first + second):
            if gaussian := gaussian_models.independence(_printed(step, scope)):
                return gaussian
            remedy = "Give them one in a `check` block, as in `a, b, c ~ p(a, b, c)`."
            raise Diagnostic(step.span, "these variables have no joint distribution", remedy)
        together = build.multiply(joint.total(first + second + given), joint.total(given))
        apart = build.multiply(joint.total(first + given), joint.total(second + given))
    return Relation("=", together, apart)


def asserted(relations: tuple[Relation, ...], step: Step, scope: Scope) -> tuple[Relation, ...]:
    """What the step says of its factorisation, which comes first, before its conditions."""
    if step.sign.text not in DEPENDENCE_SIGNS:
        return imposed(relations, step, scope) if step.role == "assume" else relations
    if step.role == "assume":
        remedy = "Assume the inequality that is needed."
        raise Diagnostic(step.span, "a dependence cannot be assumed", remedy)
    equation, *cases = relations
    return _failing(equation, tuple(cases)), *(case for case in cases if not case.free_indices)


def imposed(relations: tuple[Relation, ...], step: Step, scope: Scope) -> tuple[Relation, ...]:
    """As a hypothesis, an independence is about every value of its variables."""
    named = dict.fromkeys(run.symbol for runs in _lists(step, scope) for run in runs)
    for symbol in named:
        if any(symbol in each.variables.value for each in scope.distributions):
            relations = at_every_value(relations, symbol, step.span)
    return relations


def _failing(equation: Relation, cases: tuple[Relation, ...]) -> Relation:
    """Holds at a point where the equation fails at all the free indices that the cases admit."""
    indices: dict[Symbol, None] = dict.fromkeys(
        index for part in (equation, *cases) for index in part.free_indices
    )
    differs = replace(equation, sign=r"\ne")
    if not indices:
        return differs
    everywhere = build.indicator((differs,))
    count: Expr = build.UNIT
    tests = tuple(case for case in cases if case.free_indices)
    for index in indices:
        everywhere = build.total(everywhere, build.ref(index), None, "multiply", tests)
        count, tests = build.total(count, build.ref(index), None, "add", tests), ()
    return Relation(r"\ne", build.multiply(count, everywhere), build.ZERO)


def _lists(step: Step, scope: Scope) -> list[tuple[Run, ...]]:
    return [variables.read(reader, names, step.sign) for reader, names in _printed(step, scope)]


def _printed(step: Step, scope: Scope) -> list[tuple[Reader, list[Tokens]]]:
    second, given = sides_of_bar(_unbraced(step.right.tokens))
    sides = [(step.left, listed(step.left.tokens)), (step.right, second), (step.right, given)]
    return [(Reader(scope, side.source), names) for side, names in sides]


def _unbraced(tokens: Tokens) -> Tokens:
    return tokens[0].inner if [token.text for token in tokens] == [r"\{"] else tokens
