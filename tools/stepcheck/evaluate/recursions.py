"""Computes the members of a recursion, each once, from the base cases on."""

from collections.abc import Hashable
from contextvars import ContextVar
from functools import partial
from itertools import product
from math import prod

import numpy as np

from stepcheck.evaluate.duals import Value, jointly_linear, linear, plain, where
from stepcheck.evaluate.environment import Batch, Environment, TooLarge
from stepcheck.evaluate.interpreter import evaluate, rule, whole
from stepcheck.evaluate.names import assign
from stepcheck.evaluate.numbers import Array, lift, trimmed
from stepcheck.evaluate.reuse import inputs, recalled, symbols_read
from stepcheck.evaluate.schedule import Member, Task, schedule
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import Recursion, Ref, Symbol
from stepcheck.plan.memo import once

MAX_MEMBERS = 1000
# What it costs to look up and select one member, in the units of `Environment.charge`.
MEMBER_WORK = 500
# What the member in hand needs. A sum reads the others too, but then leaves them out.
_needed: ContextVar[frozenset[Member] | None] = ContextVar("needed", default=None)
# The value of a member for each joint value of its discrete arguments.
Table = list[Value]


@rule(Recursion, is_shared=False)
def _recursion(node: Recursion, env: Environment) -> Value:
    symbol, needed = node.knot.symbol, _needed.get()
    sizes = frozenset((s, env.size(s)) for s in node.free if s.kind == Kind.SIZE)
    if needed is None:
        _charge(symbol, env)
    tasks = schedule(symbol, sizes)
    indices = [env.values[slot] for slot in symbol.slots] or [np.zeros((1, 1), int)]
    together = np.broadcast(*indices)
    places: dict[tuple[int, ...], int] = {}
    positions = [places.setdefault(tuple(map(int, place)), len(places)) for place in together]
    members = [Member(symbol, place[: len(symbol.slots)]) for place in places]
    wanted = {member for member in members if member in (tasks if needed is None else needed)}
    tables = _Tables(env, tasks)
    try:
        for member in _ancestors(wanted, tasks) if needed is None else ():
            if _parameters(member.symbol).issubset(symbol.parameters):
                tables.of(member)
        missing = env.lift(np.full(env.lengths(node.shape), np.nan))
        values = [_value(m, tables.of(m), env) if m in wanted else missing for m in members]
    except RecursionError:  # each member was called with new arguments, so none was ready
        raise TooLarge from None
    if not values[1:]:
        return values[0]
    return jointly_linear(partial(_chosen, np.reshape(positions, together.shape)), values)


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
    shape = np.broadcast_shapes(*{array.shape for array in arrays})
    stacked = np.empty((len(arrays), *shape), np.result_type(*{array.dtype for array in arrays}))
    for at, array in enumerate(arrays):
        stacked[at] = array
    if positions.shape[-len(shape) :] == (1,) * len(shape):  # on axes that no member has
        return np.asarray(stacked[positions.reshape(positions.shape[: -len(shape)])])
    ndim = max(positions.ndim, len(shape))
    stacked = stacked.reshape(len(arrays), *(1,) * (ndim - len(shape)), *shape)
    return np.asarray(np.take_along_axis(stacked, _padded(positions, ndim + 1), axis=0)[0])


def _padded(array: Array, ndim: int) -> Array:
    return array.reshape((1,) * (ndim - array.ndim) + array.shape)


def _value(member: Member, table: Table, env: Environment) -> Value:
    states = _body(member.symbol).states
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


class _Tables:
    """The members of recursions in one environment, each computed once for its inputs."""

    def __init__(self, env: Environment, tasks: dict[Member, Task]) -> None:
        self._env, self._tasks, self._keys = env, tasks, dict[Symbol, Hashable]()
        self._outermost = env.scope.home_of(frozenset())

    def of(self, member: Member) -> Table:
        env, compute = self._env, partial(_apart, member, self._tasks[member])
        if member.symbol not in self._keys:
            self._keys[member.symbol] = self._key(_inputs(_body(member.symbol))[1])
        if (given := self._keys[member.symbol]) is None:
            return list(recalled(member, (), compute, self._outermost, env))
        if (known := env.meter.results.get(key := (member, env.rough, given))) is None:
            known = env.meter.results[key] = compute(env)
        return list(known)

    def _key(self, symbols: frozenset[Symbol]) -> Hashable:
        """None if they are all as they were drawn."""
        env, batch = self._env, self._outermost
        if isinstance(batch, Batch):
            drawn = batch.values(env.exact)
            if not any(s in env.edits or env.values.get(s) is not drawn.get(s) for s in symbols):
                return None
        return inputs(symbols_read(symbols, env), env)


def _apart(member: Member, task: Task, env: Environment) -> Table:
    """What is read of a recursion depends on what is needed, and so has a scope of its own."""
    body, outer = _body(member.symbol), _needed.set(task.needs)
    try:
        return _computed(task, body.states, member.at(env.within(env.moving(_inputs(body)[0]))))
    finally:
        _needed.reset(outer)


@once
def _inputs(body: Recursion) -> tuple[frozenset[Symbol], frozenset[Symbol]]:
    """The recursive names that a member may read, and all that it depends on."""
    symbols = body.free | {body.knot.symbol}
    own = {*body.knot.symbol.slots, *(state.symbol for state in body.states)}
    return frozenset(s for s in symbols if isinstance(s.body, Recursion)), symbols - own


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
