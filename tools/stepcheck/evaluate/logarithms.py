"""Logarithms in floats of products, powers and densities that underflow or overflow."""

from functools import reduce

import numpy as np

from stepcheck.evaluate.arrays import over
from stepcheck.evaluate.duals import Value, linear, plain
from stepcheck.evaluate.environment import Environment
from stepcheck.evaluate.interpreter import WideLogarithm, evaluate, rule, whole
from stepcheck.evaluate.names import called
from stepcheck.evaluate.operations import exp, log, power
from stepcheck.ir.nodes import Apply, Expr, Reduce, Ref, varied

_ZERO, _ONE = np.zeros((1, 1)), np.ones((1, 1))


@rule(WideLogarithm, is_shared=False)
def _logarithm(node: WideLogarithm, env: Environment) -> Value:
    factor, exponent = _scaled(node.operand, env)
    return log(factor) + exponent


def _scaled(node: Expr, env: Environment) -> tuple[Value, Value]:
    """A factor and an exponent, such that the scalar is factor × exp(exponent)."""
    match node:
        case Apply("exp", (exponent,)):
            value = evaluate(exponent, env)
            env.notice("exponent", value)
            return _ONE, value
        case Apply("multiply" | "divide" as operation, (left, right)):
            (a, s), (b, t) = _balanced(left, env), _balanced(right, env)
            return (a * b, s + t) if operation == "multiply" else (a / b, s - t)
        case Apply("power", (base, exponent)):
            (a, s), y = _balanced(base, env), evaluate(exponent, env)
            return power(a, y), s * y
        case Apply("add", terms):
            scaled = [_scaled(term, env) for term in terms]
            top = reduce(np.maximum, (plain(s) for _, s in scaled))
            return sum(a * exp(s - top) for a, s in scaled), top
        case Ref(symbol) if symbol.body and symbol not in env.values and symbol not in env.edits:
            indices = tuple(whole(index, env) for index in node.indices)
            arguments = tuple(evaluate(argument, env) for argument in node.arguments)
            return _scaled(symbol.body, called(node, indices, arguments, env))
        case Reduce(body, target, _, "add" | "multiply" as operation, ()) if _is_whole(node, env):
            inner = over(varied(target).symbol, env)
            a, s = _balanced(body, inner)
            if operation == "add":
                top = inner.spread(plain(s)).max(axis=0)
                return linear(lambda terms: inner.spread(terms).sum(axis=0), a * exp(s - top)), top
            signs = np.where(plain(a) < 0, -1.0, 1.0)
            logs = linear(lambda terms: inner.spread(terms).sum(axis=0), log(a * signs) + s)
            return inner.spread(signs).prod(axis=0), logs
    return evaluate(node, env), _ZERO


def _balanced(node: Expr, env: Environment) -> tuple[Value, Value]:
    """The same, with a factor of size one or zero."""
    factor, exponent = _scaled(node, env)
    size = abs(plain(factor))
    size = np.where((size > 0) & (size < np.inf), size, 1)
    return factor / size, exponent + np.log(size)


def _is_whole(node: Reduce, env: Environment) -> bool:
    """Whether this is a sum or product over the whole range of an index."""
    index = varied(node.target).symbol
    if index.kind != "index":
        return False
    limits = zip(node.outside, index.range, strict=True)
    return all((whole(limit, env) == env.length(end)).all() for limit, end in limits)
