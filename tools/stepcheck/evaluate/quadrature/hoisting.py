"""Computes a costly node once for each set of inputs, and only along the axes that those have."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import wraps
from typing import TypeVar

import numpy as np
from flint import ctx

from stepcheck.evaluate.duals import Value, linear, parts
from stepcheck.evaluate.environment import Environment, Members
from stepcheck.evaluate.numbers import Array, trimmed
from stepcheck.ir.nodes import Expr, Symbol
from stepcheck.plan.sharing import form_of

Node = TypeVar("Node", bound=Expr)
Rule = Callable[[Node, Environment], Value]


def hoisted(compute: Rule[Node]) -> Rule[Node]:
    """A normalising constant inside an integrand then costs one integral, not one for each node."""

    @wraps(compute)
    def rule(node: Node, env: Environment) -> Value:
        inner = _relevant(node, env)
        values, edits = inner.values, inner.edits
        inputs = (*values.values(), *edits.values())
        identities = (*map(_identity, values, values.values()), *map(id, edits.values()))
        key = (form_of(node), env.exact and ctx.prec, *values, *edits, *identities)
        meter = env.meter
        known = meter.results.get((False, *key)) or meter.results.get((meter.rough, *key))
        if not known:
            value = linear(trimmed, compute(node, _with_own_axes(inner)))
            # The inputs are kept alive, so that their ids stay theirs.
            known = meter.results[meter.rough, *key] = value, inputs
        env.notice("costly", known[0])
        return known[0]

    return rule


def _identity(symbol: Symbol, value: Value) -> Hashable:
    """A shifted index is a new array at each use, and so is known by its entries."""
    if symbol.kind == "index" and isinstance(value, np.ndarray) and value.dtype.kind == "i":
        return value.shape, value.tobytes()
    return id(value)


def narrowed(node: Expr, env: Environment) -> Environment:
    """Only the values that a node reads, and the axes along which those vary."""
    return _with_own_axes(_relevant(node, env))


def _relevant(node: Expr, env: Environment) -> Environment:
    symbols = set(node.free)
    for members in (env.values.get(symbol) for symbol in node.free):
        if isinstance(members, Members):
            symbols.update(*(stand_in.free for stand_in in members.stand_ins))
    values = {s: value for s, value in env.values.items() if s in symbols or s.kind == "size"}
    edits = {symbol: edits for symbol, edits in env.edits.items() if symbol in symbols}
    return replace(env, values=values, edits=edits, cache={})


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
