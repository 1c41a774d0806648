"""Computes the members of a recursion, each once, from the base cases on."""

from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from itertools import product
from math import prod

import numpy as np
from flint import ctx

from stepcheck.evaluate.duals import Dual, Value, jointly_linear, linear, plain, where
from stepcheck.evaluate.environment import Environment, Members, TooLarge
from stepcheck.evaluate.interpreter import evaluate, rule, whole
from stepcheck.evaluate.names import assign
from stepcheck.evaluate.numbers import Array, lift, trimmed
from stepcheck.evaluate.schedule import Member, Task, schedule
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import Recursion, Ref, Symbol

MAX_MEMBERS = 1000
# What it costs to look up and select one member, in the units of `Environment.charge`.
MEMBER_WORK = 500
# What the member in hand needs. A sum reads the others too, but then leaves them out.
_needed: ContextVar[frozenset[Member] | None] = ContextVar("needed", default=None)
# The value of a member for each joint value of its discrete arguments.
Table = list[Value]


@rule(Recursion)
def _recursion(node: Recursion, env: Environment) -> Value:
    symbol, needed = node.knot.symbol, _needed.get()
    sizes = frozenset((s, env.size(s)) for s in node.free if s.kind == Kind.SIZE)
    if needed is None:
        _charge(symbol, env)
    tasks = schedule(symbol, sizes)
    indices = np.broadcast_arrays(np.zeros((1, 1), int), *(env.values[s] for s in symbol.slots))
    rows = np.stack(indices, axis=-1).reshape(-1, len(indices)).astype(int)
    places, positions = np.unique(rows, axis=0, return_inverse=True)
    members = [Member(symbol, tuple(place[1:])) for place in places.tolist()]
    wanted = {member for member in members if member in (tasks if needed is None else needed)}
    try:
        for member in _ancestors(wanted, tasks) if needed is None else ():
            if _parameters(member.symbol).issubset(symbol.parameters):
                _table(member, tasks[member], env)
        missing = env.lift(np.full(env.lengths(node.shape), np.nan))
        values = [_value(m, tasks[m], env) if m in wanted else missing for m in members]
    except RecursionError:  # each member was called with new arguments, so none was ready
        raise TooLarge from None
    return jointly_linear(partial(_chosen, positions.reshape(indices[0].shape)), values)


def _charge(symbol: Symbol, env: Environment) -> None:
    """Ahead of the work, so that a length which is out of reach is refused at once."""
    count = prod(env.length(slot.extent) for slot in symbol.slots)
    if count > MAX_MEMBERS:
        raise TooLarge
    env.meter.work += count * MEMBER_WORK
    env.charge(count)


def _body(symbol: Symbol) -> Recursion:
    assert isinstance(symbol.body, Recursion)
    return symbol.body


def _parameters(symbol: Symbol) -> set[Symbol]:
    return set(symbol.parameters).difference(state.symbol for state in _body(symbol).states)


def _ancestors(wanted: set[Member], tasks: dict[Member, Task]) -> list[Member]:
    """In the order of the schedule, so that no call has to go deeper than one member."""
    reached = set(wanted)
    for member in reversed(tasks):
        if member in reached:
            reached |= tasks[member].needs
    return [member for member in tasks if member in reached]


def _chosen(positions: Array, *arrays: Array) -> Array:
    ndim = max(array.ndim for array in (positions, *arrays))
    stacked = np.stack(np.broadcast_arrays(*(_padded(array, ndim) for array in arrays)))
    return np.asarray(np.take_along_axis(stacked, _padded(positions, ndim + 1), axis=0)[0])


def _padded(array: Array, ndim: int) -> Array:
    return array.reshape((1,) * (ndim - array.ndim) + array.shape)


def _value(member: Member, task: Task, env: Environment) -> Value:
    table, states = _table(member, task, env), _body(member.symbol).states
    if not states:
        return table[0]
    given = [lift(plain(evaluate(state, member.at(env))), exact=False) for state in states]
    result = env.lift(np.full((1, 1), np.nan))
    for values, entry in zip(_joint_values(states, env), table, strict=True):
        hit = np.ones((1, 1), dtype=bool)
        for here, value in zip(given, values, strict=True):
            hit = hit & (here == value).all((-2, -1), keepdims=True)
        result = where(hit, entry, result)
    return result


def _joint_values(states: tuple[Ref, ...], env: Environment) -> list[tuple[Array, ...]]:
    def values(state: Ref) -> Array:
        domain = state.symbol.domain
        assert domain
        if domain.kind == Kind.ONEHOT:
            return np.eye(env.length(state.shape.rows), dtype=int)[..., None]
        assert domain.low and domain.high
        low, high = (whole(end, env).item() for end in (domain.low, domain.high))
        return np.arange(low, high + 1).reshape(-1, 1, 1)

    return list(product(*map(values, states)))


def _table(member: Member, task: Task, env: Environment) -> Table:
    body = _body(member.symbol)
    identities, inputs = _inputs(body, env)
    key = (member, env.exact and ctx.prec, env.meter.rough, *identities)
    if key not in env.meter.results:
        outer = _needed.set(task.needs)
        try:
            table = _computed(task, body.states, member.at(replace(env, cache={})))
        finally:
            _needed.reset(outer)
        env.meter.results[key] = table, inputs  # kept alive, so that their ids stay theirs
    known: Table = env.meter.results[key][0]
    return known


def _inputs(body: Recursion, env: Environment) -> tuple[list[object], list[object]]:
    """A key for all that a member depends on, and the objects whose ids it holds."""
    symbols = {body.knot.symbol, *body.free}
    for members in (env.values.get(symbol) for symbol in body.free):
        if isinstance(members, Members):
            symbols.update(*(stand_in.free for stand_in in members.stand_ins))
    symbols -= {*body.knot.symbol.slots, *(state.symbol for state in body.states)}
    found = [(s, env.values.get(s), env.edits.get(s)) for s in sorted(symbols, key=id)]
    return [(s, _identity(value), id(edits)) for s, value, edits in found], [found]


def _identity(value: Value) -> object:
    """Reading a dual wraps the same arrays anew."""
    if isinstance(value, Dual):
        return value.tag, _identity(value.primal), _identity(value.tangent)
    return id(value)


def _computed(task: Task, states: tuple[Ref, ...], env: Environment) -> Table:
    if not states:
        return [linear(trimmed, evaluate(task.formula, env))]
    joint = _joint_values(states, env)
    # The table serves for all values of the other members, so those are made undefined.
    inner = env.bound({state.symbol: _undefined(state.symbol, env) for state in states})
    inner = inner.opened(len(joint))
    for state, values in zip(states, zip(*joint, strict=True), strict=True):
        along_axis = np.array(values).reshape(-1, *(1,) * (inner.ndim - 3), *values[0].shape)
        inner = assign(state, along_axis, inner)
    value = evaluate(task.formula, inner)
    return [linear(partial(_entry, inner, at), value) for at in range(len(joint))]


def _entry(inner: Environment, at: int, array: Array) -> Array:
    return trimmed(inner.spread(array)[at])


def _undefined(symbol: Symbol, env: Environment) -> Array:
    family = (env.length(slot.extent) for slot in symbol.slots)
    return env.lift(np.full((*family, 1, *env.lengths(symbol.shape)), np.nan))
