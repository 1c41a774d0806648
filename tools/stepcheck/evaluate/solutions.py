"""The solution of an equation: found in floats, enclosed in balls, and differentiated."""

from dataclasses import dataclass, replace

import numpy as np
from flint import arb, ctx

from stepcheck.evaluate.doubts import record_lost
from stepcheck.evaluate.duals import Dual, Value, plain
from stepcheck.evaluate.environment import Environment
from stepcheck.evaluate.interpreter import evaluate, rule, undefined
from stepcheck.evaluate.numbers import (
    Array,
    each,
    inverse,
    is_exact,
    is_finite,
    lift,
    trimmed,
    with_radius,
)
from stepcheck.ir import build
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import Apply, Domain, Expr, Ref, Solution, Symbol
from stepcheck.source import Diagnostic

# Newton's method starts at these distances from the middle of the range, on both sides.
SCALAR_STARTS = np.geomspace(1e-3, 1e4, 29)
VECTOR_STARTS = np.array([0.1, 1, 3, 30])
MAX_ITERATIONS = 100
# The long ones serve starts far up an exponential, from which a plain step moves only by 1.
STEP_LENGTHS = 0.25 ** np.arange(-3, 7)
# Relative to the solution: a step that ends the search, and a gap that tells two solutions apart.
SETTLED, DISTINCT = 1e-10, 1e-5
SETTLED_BITS = 30
STEEP = 1e5


@dataclass(frozen=True)
class _Equation:
    node: Solution
    formula: Expr
    env: Environment

    @classmethod
    def posed(cls, node: Solution, env: Environment) -> "_Equation":
        """Defined names that are free of the unknown are computed once, and not at every step."""
        known: dict[Symbol, Value] = {}

        def simplified(part: Expr) -> Expr:
            if isinstance(part, Apply):
                return replace(part, operands=tuple(map(simplified, part.operands)))
            if isinstance(part, Ref) and part.symbol.body and node.knot.symbol not in part.free:
                name = Symbol(part.symbol.name, part.symbol.span, part.shape, Domain(Kind.REAL))
                known[name] = evaluate(part, env)
                return build.ref(name)
            return part

        formula = simplified(node.knot.formula)
        return cls(node, formula, env.bound(known))

    def residual(self, x: Value) -> Value:
        return evaluate(self.formula, self.env.bound({self.node.knot.symbol: x}))

    def jacobian(self, x: Array) -> Array:
        knot = self.node.knot
        slope = build.derivative(self.formula, build.ref(knot.symbol))
        return plain(evaluate(slope, self.env.bound({knot.symbol: x})))

    def step(self, x: Array) -> Array:
        slopes = self.jacobian(x)
        if not is_exact(slopes):  # a slope that overflows would make any point look settled
            slopes = np.where(np.isinf(slopes), np.nan, slopes)
        return np.asarray(inverse(slopes) @ plain(self.residual(x)))

    def ends(self) -> tuple[Array, Array]:
        domain = self.node.domain
        if domain.low and domain.high:
            return plain(evaluate(domain.low, self.env)), plain(evaluate(domain.high, self.env))
        return np.array([[0 if domain.kind == Kind.POSITIVE else -np.inf]]), np.array([[np.inf]])


@rule(Solution)
def _solution(node: Solution, env: Environment) -> Value:
    equation = _Equation.posed(node, env)
    x = _searched(replace(equation, env=equation.env.in_floats()))
    if env.exact:
        guess, x = x, _enclosed(equation, x)
        if (missing := ~is_finite(x)).any():
            record_lost(missing & (np.isfinite(guess) | _is_too_steep(equation)))
    # With the slope at the solution, each of Newton's steps gets one more derivative right.
    gap, value = equation.residual(x), x
    order = len(_tags(gap))
    flattening = inverse(equation.jacobian(x)) if order else None
    for _ in range(order):
        value = _with_plain(value - flattening @ equation.residual(value), x)
    return value


def _is_too_steep(equation: _Equation) -> Array:
    """Whether rounding alone keeps floats from settling, so that no solution need be missing."""
    equation = replace(equation, env=equation.env.in_floats())
    middle = _within(np.zeros((equation.env.length(equation.node.shape.rows), 1)), *equation.ends())
    slopes = abs(equation.jacobian(middle)).max((-2, -1), keepdims=True)
    return np.asarray(slopes > STEEP)


def _tags(value: Value) -> set[int]:
    is_dual = isinstance(value, Dual)
    return {value.tag, *_tags(value.primal), *_tags(value.tangent)} if is_dual else set()


def _with_plain(value: Value, x: Array) -> Value:
    return replace(value, primal=_with_plain(value.primal, x)) if isinstance(value, Dual) else x


def _length(vectors: Array) -> Array:
    return np.asarray(abs(vectors).max(-2, keepdims=True))


def _searched(equation: _Equation) -> Array:
    """The solution that all starts agree on. It is undefined where none of them finds one."""
    node, env = equation.node, equation.env
    rows = env.length(node.shape.rows)
    distances = SCALAR_STARTS if rows == 1 else VECTOR_STARTS
    directions = np.random.default_rng(0).standard_normal((len(distances), rows))
    offsets = distances[:, None] * directions / abs(directions).max(1, keepdims=True)
    raw = np.concatenate([np.zeros((1, rows)), offsets, -offsets])
    inner = env.opened(len(raw))
    equation = replace(equation, env=inner)
    x, solved = _newton(
        equation, _within(raw.reshape(-1, *(1,) * (inner.ndim - 3), rows, 1), *equation.ends())
    )
    best = np.take_along_axis(x, solved.argmax(0)[None], axis=0)
    if (solved & (_length(x - best) > DISTINCT * _length(best) + SETTLED)).any():
        symbol = node.knot.symbol
        remedy = f"Narrow the declared range of {symbol}, or note the equation `assume`."
        raise Diagnostic(symbol.span, f"this equation has several solutions for {symbol}", remedy)
    return trimmed(np.where(solved.any(0), best[0], np.nan))


def _within(raw: Array, low: Array, high: Array) -> Array:
    if np.isinf(low).all() and np.isinf(high).all():
        return raw
    odds = np.where(raw > 0, 1 + raw, 1 / (1 + abs(raw)))
    bounded = (low + high * odds) / (1 + odds)
    return np.where(np.isinf(high), low + odds, np.where(np.isinf(low), high - odds, bounded))


def _newton(equation: _Equation, x: Array) -> tuple[Array, Array]:
    """The points reached, and which are solutions. Each step has the length that does best."""
    trying = replace(equation, env=equation.env.opened(len(STEP_LENGTHS)))
    shares = STEP_LENGTHS.reshape(-1, *(1,) * (trying.env.ndim - 1))
    (low, high), error = equation.ends(), np.array(np.inf)
    for _ in range(MAX_ITERATIONS):
        step = equation.step(x)
        solved = _length(step) <= SETTLED * (_length(x) + SETTLED)
        trials = x - shares * step
        inside = ((low < trials) & (trials < high)).all(-2, keepdims=True)
        errors = np.linalg.norm(plain(trying.residual(trials)), axis=-2, keepdims=True)
        errors = np.where(inside & np.isfinite(errors), errors, np.inf)
        better = errors.min(0) < error
        x = np.where(better, np.take_along_axis(trials, errors.argmin(0)[None], axis=0)[0], x)
        error = np.minimum(error, errors.min(0))
        if not (better & ~solved).any():
            break
    return x, solved & inside[STEP_LENGTHS == 1][0]


def _enclosed(equation: _Equation, guess: Array) -> Array:
    """A ball that Krawczyk's test shows to hold exactly one solution, or else undefined."""
    x, middle = lift(guess, exact=True), each(arb.mid)
    for _ in range((ctx.prec // SETTLED_BITS).bit_length()):
        x = middle(x - equation.step(x))
    flattening = middle(inverse(equation.jacobian(x)))
    step = flattening @ plain(equation.residual(x))
    rounding = np.array(arb(2) ** -ctx.prec)
    radius = (4 * abs(step) + rounding * (abs(x) + rounding)).sum(-2, keepdims=True)
    box = with_radius(x, each(arb.abs_upper)(radius))
    identity = lift(np.eye(x.shape[-2], dtype=int), exact=True)
    image = x - step + (identity - flattening @ equation.jacobian(box)) @ (box - x)
    proved = each(arb.contains_interior, 2)(box, image).astype(bool).all(-2, keepdims=True)
    return np.where(proved, image, undefined(equation.env))
