"""The evaluator's entry point, with the rules for constants, operations and conditions."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, TypeVar

import numpy as np
from flint import arb

from stepcheck.evaluate import numbers
from stepcheck.evaluate.doubts import record_float_operation, record_operation
from stepcheck.evaluate.duals import Value, bilinear, plain, top_tag, where
from stepcheck.evaluate.environment import Environment, Unevaluable, to_floats
from stepcheck.evaluate.joints import notice_joint
from stepcheck.evaluate.numbers import Array, lift, sign_of_difference
from stepcheck.evaluate.operations import OPERATIONS, breaks, fractional_power, transpose
from stepcheck.evaluate.work import cells, shared
from stepcheck.ir.nodes import (
    Apply,
    Cases,
    Constant,
    Count,
    Expr,
    Filled,
    Number,
    Ref,
    Relation,
)
from stepcheck.plan.sharing import scheduled
from stepcheck.plan.simplify import zero_wins

Rule = TypeVar("Rule", bound=Callable[[Any, Environment], Value])
_RULES: dict[type[Expr], Callable[[Any, Environment], Value]] = {}

# These modules are slow to import, and many files need none of them.
_RARER_RULES = ("elimination", "quadrature.expectations", "quadrature.integrals", "gaussian_models")

# A higher power can make a peak so narrow that quadrature must look for it.
HIGH_POWER = 50
# For each relation, the signs of left minus right that satisfy it.
ALLOWED_SIGNS = {
    "=": (0,),
    r"\ne": (-1, 1),
    "<": (-1,),
    r"\le": (-1, 0),
    ">": (1,),
    r"\ge": (0, 1),
    r"\succ": (1,),
    r"\succeq": (0, 1),
}


@dataclass(frozen=True)
class WideLogarithm(Expr):
    """The logarithm of a scalar that lies beyond the range of the floats."""

    operand: Expr


def rule(kind: type[Expr]) -> Callable[[Rule], Rule]:
    """Register how one kind of node is evaluated."""

    def register(function: Rule) -> Rule:
        _RULES[kind] = function
        return function

    return register


def evaluate(node: Expr, env: Environment) -> Value:
    node, is_shared = scheduled(node)
    if type(node) not in _RULES:
        for module in _RARER_RULES:
            import_module(f"stepcheck.evaluate.{module}")
    compute = _RULES[type(node)]
    return shared(compute, node, env) if is_shared else compute(node, env)


def whole(node: Expr, env: Environment) -> Array:
    """The value of an index or a limit of summation, as ints."""
    if isinstance(node, Ref) and not node.indices:
        stored = env.values.get(node.symbol)
        if isinstance(stored, np.ndarray) and stored.dtype.kind == "i":
            return stored
    if isinstance(node, Number) and node.value.denominator == 1 and abs(node.value) < 2**62:
        return np.array([[node.value.numerator]])
    if isinstance(node, Count):
        return np.array([[env.length(node.dim)]])
    values = lift(plain(evaluate(node, env)), exact=False)
    rounded = np.rint(values)
    if not (abs(values - rounded) < 1e-9).all():
        raise Unevaluable("an index or a limit of summation here is not a whole number")
    return np.clip(rounded, -(2**40), 2**40).astype(int)


def undefined(env: Environment) -> Array:
    return env.lift(np.full((1, 1), np.nan))


def compared(relation: Relation, env: Environment) -> tuple[Array, Array]:
    """The two arrays whose entries a relation compares."""
    left, right = plain(evaluate(relation.left, env)), plain(evaluate(relation.right, env))
    if relation.sign not in (r"\succ", r"\succeq"):
        return left, right
    # A symmetric matrix is (semi)definite exactly when the elementary symmetric polynomials of
    # its eigenvalues are positive (or zero), and Faddeev-LeVerrier finds those without a root.
    matrix = (left - right + transpose(left - right)) / 2
    env.charge(matrix.size * matrix.shape[-1] ** 2)
    identity = env.lift(np.eye(matrix.shape[-1], dtype=int))
    polynomials, adjugate = [], identity
    for degree in range(1, matrix.shape[-1] + 1):
        product = matrix @ adjugate
        polynomials.append(OPERATIONS["trace"](product) / degree)
        adjugate = polynomials[-1] * identity - product
    return np.concatenate(polynomials, axis=-2), env.lift(np.zeros((1, 1), dtype=int))


def holds(relation: Relation, env: Environment) -> Array:
    """Where a condition is met. Values that cannot be told apart count as equal."""
    signs = sign_of_difference(*compared(relation, env))
    if env.meter.landmarks is not None or (env.exact and not signs.all()):
        difference = evaluate(relation.left, env) - evaluate(relation.right, env)
        env.notice("jump", difference)
        notice_joint("jump", difference)
    met = np.logical_or.reduce([signs == sign for sign in ALLOWED_SIGNS[relation.sign]])
    result: Array = (np.any if relation.sign == r"\ne" else np.all)(met, (-2, -1), keepdims=True)
    return result


def where_known(condition: Relation, value: Value, env: Environment) -> Value:
    """The value, made undefined wherever the condition that selects it is."""
    signs = sign_of_difference(*compared(condition, env))
    unknown = np.asarray(np.isnan(signs).any((-2, -1), keepdims=True))
    return where(unknown, undefined(env), value) if unknown.any() else value


def all_hold(relations: tuple[Relation, ...], env: Environment) -> Array:
    met = np.ones((1, 1), dtype=bool)
    for relation in relations:
        met = met & holds(relation, env)
    return met


@rule(Number)
def _number(node: Number, env: Environment) -> Value:
    return numbers.rational(node.value, env.exact)


@rule(Constant)
def _constant(node: Constant, env: Environment) -> Value:
    ball = {"pi": arb.pi, "e": arb.const_e, "inf": arb.pos_inf}[node.name]()
    return env.lift(np.full((1, 1), ball, dtype=object))


@rule(Count)
def _count(node: Count, env: Environment) -> Value:
    return env.lift(whole(node, env))


@rule(Filled)
def _filled(node: Filled, env: Environment) -> Value:
    rows, columns = env.lengths(node.shape)
    if node.pattern == "identity":
        return env.lift(np.eye(rows, dtype=int))
    return env.lift(np.full((rows, columns), int(node.pattern == "ones")))


@rule(Cases)
def _cases(node: Cases, env: Environment) -> Value:
    result = undefined(env)
    for conditions, value in reversed(node.branches):
        result = where(all_hold(conditions, env), evaluate(value, env), result)
        for condition in conditions:
            result = where_known(condition, result, env)
    return result


def _notice(operation: str, operands: list[Value], result: Value, env: Environment) -> None:
    match operation:
        case "add":
            env.notice("sum", result)
        case "exp":
            env.notice("exponent", operands[0])
        case "power" if (abs(to_floats(plain(operands[1]))) > HIGH_POWER).any():
            env.notice("power", operands[1] * OPERATIONS["log"](OPERATIONS["Abs"](operands[0])))
        case "sqrt" | "asin" | "acos":
            env.notice("radicand", operands[0])
        case "power" if (to_floats(plain(operands[1])) % 1).any():
            env.notice("radicand", operands[0])
        case "sin" | "cos" if seen := env.meter.landmarks:
            # A zero of the phase is no landmark of a sine or a cosine.
            seen[:] = [(kind, value) for kind, value in seen if value is not operands[0]]
    for kind, zero in breaks(operation, operands):
        env.notice(kind, zero)


def _notice_joints(operation: str, operands: list[Value]) -> None:
    if not top_tag(*operands):
        return
    for kind, zero in breaks(operation, operands):
        notice_joint(kind, zero)
    # A root is infinitely steep at zero, so the chain rule says nothing there.
    if operation == "sqrt" or (operation == "power" and (to_floats(plain(operands[1])) % 1).any()):
        notice_joint("jump", operands[0])


def _root_of_negative(node: Apply, base: Value) -> tuple[Expr, ...]:
    """The numerator and denominator of the exponent, if this is such a power."""
    match node.operation, node.operands:
        case "power", (_, Apply("divide", (top, bottom))):
            fraction = top, bottom
        case "power", (_, Apply("negate", (Apply("divide", (top, bottom)),))):
            fraction = Apply("negate", (top,)), bottom
        case _:
            return ()
    return fraction if (plain(base) < 0).any() else ()


@rule(Apply)
def _apply(node: Apply, env: Environment) -> Value:
    operands = [evaluate(operand, env) for operand in node.operands]
    if zero_wins(node):
        result = bilinear(numbers.times, *operands)
    elif fraction := _root_of_negative(node, operands[0]):
        result = fractional_power(operands[0], *(evaluate(part, env) for part in fraction))
    else:
        result = OPERATIONS[node.operation](*operands)
    env.charge(cells(node.operation, operands, result))
    if env.exact:
        _notice_joints(node.operation, operands)
        record_operation(
            node.operation, OPERATIONS[node.operation], map(plain, operands), plain(result)
        )
    else:
        record_float_operation(map(plain, operands), plain(result))
    if env.meter.landmarks is not None:
        _notice(node.operation, operands, result, env)
    if node.operation == "log" and not env.exact:
        size = abs(plain(operands[0]))
        if not (size.min() > 1e-290 and size.max() < np.inf):
            return evaluate(WideLogarithm(node.operands[0]), env)
    return result
