"""The evaluator's entry point, with the rules for constants, operations and conditions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any, TypeVar

import numpy as np
from flint import arb, ctx

from stepcheck.evaluate import numbers
from stepcheck.evaluate.doubts import current_doubts, record_float_operation, record_operation
from stepcheck.evaluate.duals import Value, bilinear, plain, top_tag, where
from stepcheck.evaluate.environment import Environment, Unevaluable, to_floats
from stepcheck.evaluate.joints import notice_joint
from stepcheck.evaluate.numbers import Array, lift, sign_of_difference
from stepcheck.evaluate.operations import OPERATIONS, breaks, direct, fractional_power, transpose
from stepcheck.evaluate.reuse import Compute, shared
from stepcheck.evaluate.work import cells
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
from stepcheck.plan.sharing import is_cheap, planned
from stepcheck.plan.simplify import zero_wins

Rule = TypeVar("Rule", bound=Callable[[Any, Environment], Value])
Compiler = TypeVar("Compiler", bound=Callable[[Any], Compute])
_COMPILERS: dict[type[Expr], Callable[[Any], Compute]] = {}

# These modules are slow to import, and many files need none of them.
_RARER_RULES = ("elimination", "expectations", "integrals", "gaussian_models")

# A higher power can make a peak so narrow that quadrature must look for it.
HIGH_POWER = 50
LARGEST_INDEX = 2**40
EVERYWHERE = np.ones((1, 1), dtype=bool)
_NAN = {exact: lift(np.full((1, 1), np.nan), exact) for exact in (False, True)}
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


def compiler(kind: type[Expr]) -> Callable[[Compiler], Compiler]:
    """Register what turns one kind of node, once, into a function of the environment."""

    def register(function: Compiler) -> Compiler:
        _COMPILERS[kind] = function
        return function

    return register


def rule(kind: type[Expr], is_shared: bool = True) -> Callable[[Rule], Rule]:
    """Register how one kind of node is evaluated, and whether equal ones share their value."""

    def register(function: Rule) -> Rule:
        def compile_node(node: Expr) -> Compute:
            return shared(node, partial(function, node)) if is_shared else partial(function, node)

        _COMPILERS[kind] = compile_node
        return function

    return register


def compiled(node: Expr) -> Compute:
    compute: Compute | None = node.__dict__.get("compiled")
    if compute is None:
        better = planned(node)
        for module in () if type(better) in _COMPILERS else _RARER_RULES:
            import_module(f"stepcheck.evaluate.{module}")
        compute = node.__dict__["compiled"] = _COMPILERS[type(better)](better)
    return compute


def evaluate(node: Expr, env: Environment) -> Value:
    return (node.__dict__.get("compiled") or compiled(node))(env)


def _ints(node: Expr, env: Environment) -> Array | None:
    """The value of a sum of indices, sizes and whole numbers, and None for anything else."""
    if type(node) is Ref:
        stored = env.values.get(node.symbol)
        is_ints = type(stored) is np.ndarray and stored.dtype.kind == "i" and not node.indices
        return stored if is_ints and node.symbol not in env.edits else None
    if type(node) is Count:
        return np.array([[env.length(node.dim)]])
    if type(node) is Number:
        top, bottom = node.value.as_integer_ratio()
        return np.array([[top]]) if bottom == 1 and abs(top) <= LARGEST_INDEX else None
    if type(node) is not Apply or node.operation not in ("add", "negate"):
        return None
    total = None
    for operand in node.operands:
        if (term := _ints(operand, env)) is None:
            return None
        total = term if total is None else total + term
    return -total if node.operation == "negate" and total is not None else total


def whole(node: Expr, env: Environment) -> Array:
    """The value of an index or a limit of summation, as ints."""
    if (ints := _ints(node, env)) is not None:
        return ints
    values = lift(plain(evaluate(node, env)), exact=False)
    rounded = np.rint(values)
    if not (abs(values - rounded) < 1e-9).all():
        raise Unevaluable("an index or a limit of summation here is not a whole number")
    return rounded.clip(-LARGEST_INDEX, LARGEST_INDEX).astype(int)


def undefined(env: Environment) -> Array:
    return _NAN[env.exact]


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


def _order_of_ints(relation: Relation, env: Environment) -> Array | None:
    if relation.sign in (r"\succ", r"\succeq") or (left := _ints(relation.left, env)) is None:
        return None
    return None if (right := _ints(relation.right, env)) is None else np.sign(left - right)


def is_known(condition: Relation, env: Environment) -> Array:
    """Where a condition has a value."""
    if _order_of_ints(condition, env) is not None:
        return EVERYWHERE
    signs = sign_of_difference(*compared(condition, env))
    return np.asarray(~np.isnan(signs).any((-2, -1), keepdims=True))


def holds(relation: Relation, env: Environment) -> Array:
    """Where a condition is met. Values that cannot be told apart count as equal."""
    if (signs := _order_of_ints(relation, env)) is None:
        signs = sign_of_difference(*compared(relation, env))
        if env.landmarks is not None or (env.exact and not signs.all()):
            difference = evaluate(relation.left, env) - evaluate(relation.right, env)
            env.notice("jump", difference)
            notice_joint("jump", difference)
    first, *other = ALLOWED_SIGNS[relation.sign]
    met: Array = (signs == first) | (signs == other[0]) if other else signs == first
    if met.shape[-2:] == (1, 1):
        return met
    return np.asarray((met.any if relation.sign == r"\ne" else met.all)((-2, -1), keepdims=True))


def where_known(condition: Relation, value: Value, env: Environment) -> Value:
    """The value, made undefined wherever the condition that selects it is."""
    known = is_known(condition, env)
    return value if known.all() else where(known, value, undefined(env))


def all_hold(relations: tuple[Relation, ...], env: Environment) -> Array:
    met = EVERYWHERE
    for relation in relations:
        met = met & holds(relation, env)
    return met


@compiler(Number)
def _number(node: Number) -> Compute:
    top, bottom = node.value.as_integer_ratio()
    number = numbers.rational(top, bottom, False, numbers.FLOAT_BITS)
    return lambda env: numbers.rational(top, bottom, True, ctx.prec) if env.exact else number


@rule(Constant, is_shared=False)
def _constant(node: Constant, env: Environment) -> Value:
    ball = {"pi": arb.pi, "e": arb.const_e, "inf": arb.pos_inf}[node.name]()
    return env.lift(np.full((1, 1), ball, dtype=object))


@rule(Count, is_shared=False)
def _count(node: Count, env: Environment) -> Value:
    return env.lift(whole(node, env))


@rule(Filled, is_shared=False)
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
        case "sin" | "cos" if seen := env.landmarks:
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


def _fraction_in_exponent(node: Apply) -> tuple[Expr, ...]:
    """Its numerator and denominator, if this is such a power."""
    match node.operation, node.operands:
        case "power", (_, Apply("divide", fraction)):
            return fraction
        case "power", (_, Apply("negate", (Apply("divide", (top, bottom)),))):
            return Apply("negate", (top,)), bottom
    return ()


@compiler(Apply)
def _apply(node: Apply) -> Compute:
    name, fraction, parts = node.operation, _fraction_in_exponent(node), []
    for operand in node.operands:
        parts.append(compiled(operand))
    operation = partial(bilinear, numbers.times) if zero_wins(node) else direct(name)
    wide = WideLogarithm(node.operands[0]) if name == "log" else None

    def value(env: Environment) -> Value:
        operands = []
        for part in parts:
            operands.append(part(env))
        if fraction and (plain(operands[0]) < 0).any():
            result = fractional_power(operands[0], *(evaluate(part, env) for part in fraction))
        else:
            result = operation(*operands)
        env.charge(cells(name, operands, result))
        doubts = current_doubts()
        if env.exact:
            _notice_joints(name, operands)
            if doubts and doubts.closely:
                record_operation(name, OPERATIONS[name], map(plain, operands), plain(result))
        elif doubts and doubts.in_floats:
            record_float_operation(map(plain, operands), plain(result))
        if env.landmarks is not None:
            _notice(name, operands, result, env)
        if wide and not env.exact:
            size = abs(plain(operands[0]))
            if not (size.min() > 1e-290 and size.max() < np.inf):
                return evaluate(wide, env)
        return result

    return shared(node, value, is_cheap(node))
