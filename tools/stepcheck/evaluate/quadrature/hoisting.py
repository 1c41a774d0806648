"""Computes a costly node once for each set of inputs, and only along the axes that those have."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import wraps
from typing import TypeVar

import numpy as np

from stepcheck.evaluate.duals import Value, linear, parts
from stepcheck.evaluate.environment import Environment, Members
from stepcheck.evaluate.numbers import Array, trimmed
from stepcheck.evaluate.reuse import inputs, symbols_read
from stepcheck.ir.nodes import Expr, Symbol
from stepcheck.plan.sharing import form_of

Node = TypeVar("Node", bound=Expr)
Rule = Callable[[Node, Environment], Value]


def hoisted(compute: Rule[Node]) -> Rule[Node]:
    """A normalising constant inside an integrand then costs one integral, not one for each node."""

    @wraps(compute)
    def rule(node: Node, env: Environment) -> Value:
        inner = _relevant(node, env)
        key, meter = (
            (form_of(node), inputs(frozenset([*inner.values, *inner.edits]), inner)),
            env.meter,
        )
        known = meter.results.get((False, key), meter.results.get((env.rough, key)))
        if known is None:
            known = linear(trimmed, compute(node, _with_own_axes(inner)))
            meter.results[env.rough, key] = known
        env.notice("costly", known)
        return known

    return rule


def narrowed(node: Expr, env: Environment) -> Environment:
    """Only the values that a node reads, and the axes along which those vary."""
    return _with_own_axes(_relevant(node, env))


def _relevant(node: Expr, env: Environment) -> Environment:
    symbols = symbols_read(node.free, env)
    values = {s: value for s, value in env.values.items() if s in symbols or s.kind == "size"}
    edits = {symbol: edits for symbol, edits in env.edits.items() if symbol in symbols}
    return replace(env, values=values, edits=edits)


def _with_own_axes(env: Environment) -> Environment:
    shapes = (array.shape[:-3] for s in {*env.values, *env.edits} for array in _batched(s, env))
    lengths = np.broadcast_shapes(*shapes)[::-1]
    return replace(env, axes=lengths + (1,) * (len(env.axes) - len(lengths)))


def _batched(symbol: Symbol, env: Environment) -> Iterator[Array]:
    value = env.values.get(symbol)
    if isinstance(value, Members):
        yield from (index for place in value.places for index in place)
    elif value is not None and not symbol.slots:
        yield from parts(value)
    for edit in env.edits.get(symbol, ()):
        for each in (*edit.indices, edit.entries, edit.value, *edit.arguments):
            yield from parts(each)
