"""Computes a value once for as long as nothing that it reads is bound anew.

A value that reads only the drawn points outlives its evaluation, and serves the next step too.
That step is charged just what it would have spent, so no verdict depends on what went before.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from math import inf

import numpy as np
from flint import ctx

from stepcheck.evaluate.doubts import Doubts, current_doubts
from stepcheck.evaluate.duals import Dual, Value, linear, parts
from stepcheck.evaluate.environment import Batch, Environment, Known, Members, Meter, Scope
from stepcheck.evaluate.numbers import trimmed
from stepcheck.ir.nodes import Expr, Symbol
from stepcheck.plan.sharing import form_of

Compute = Callable[[Environment], Value]
# Larger results are not kept, as a grid of them would fill the memory.
MAX_KEPT_CELLS = 100_000
FLOATS_PER_KEPT_BALL = 20


def shared(node: Expr, compute: Compute, is_cheap: bool = False) -> Compute:
    """Equal nodes share one result. A cheap one is kept only where it would be repeated."""
    name, free, indices = form_of(node), node.free, node.free_indices

    def value(env: Environment) -> Value:
        scope = env.scope
        if scope.outer is None or not free.isdisjoint(scope.moved):
            if is_cheap:
                return compute(env)
        else:
            scope = scope.home_of(free)
        if scope.is_probed and env.landmarks is not None:
            return compute(env)  # a probe sees every occurrence
        return recalled(name, indices, compute, scope, env, MAX_KEPT_CELLS)

    return value


def recalled(
    name: Hashable,
    indices: tuple[Symbol, ...],
    compute: Compute,
    home: Scope,
    env: Environment,
    most_cells: float = inf,
) -> Value:
    """For a value that depends on these indices, and otherwise only on what `home` sees."""
    meter, doubts = env.meter, current_doubts()
    places = [_entries(env.values.get(index)) for index in indices]
    key = (name, env.exact and ctx.prec, doubts and doubts.manner, *places)
    if type(home) is Batch:
        known = meter.paid.get(key := (home, key)) or _paid_for(home.known.get(key), meter)
        if not known:
            return _lasting(key, compute, _apart(home, indices, env), doubts, most_cells)
        meter.consulted.append(known)
    else:
        is_watched = home.is_probed and env.landmarks is not None
        known = home.known.get(key := (key, env.rough, is_watched))
        if not known:
            is_same = home is env.scope and env.landmarks is None
            known = _computed(compute, env if is_same else env.within(home), doubts)
            if known.cells <= most_cells:
                home.known[key] = known
            return known.value
    if known.doubts and doubts:
        doubts.repeat(known.doubts)
    return known.value


def _entries(index: Value) -> Hashable:
    is_whole = type(index) is np.ndarray and index.dtype.kind == "i"
    return (index.shape, index.tobytes()) if is_whole else None  # any other has opened a scope


def _computed(compute: Compute, env: Environment, doubts: Doubts | None) -> Known:
    start = len(doubts.events) if doubts else 0
    value = compute(env)
    if type(value) is np.ndarray:
        value, cells = trimmed(value), value.size
    elif type(value) is Dual:
        value, cells = linear(trimmed, value), max([part.size for part in parts(value)])
    else:
        cells = sum(part.size for each in value for part in parts(each))
    return Known(value, cells, doubts.since(start) if doubts else ())


def _apart(batch: Batch, indices: tuple[Symbol, ...], env: Environment) -> Environment:
    """The points and these indices alone, so that nothing depends on who asks first."""
    values, axes = batch.values(env.exact), ()
    if given := {index: env.values[index] for index in indices if index in env.values}:
        values = {**values, **given}
        shapes = [index.shape[:-3] for index in given.values()]
        axes = (np.broadcast_shapes(*shapes) if shapes[1:] else shapes[0])[::-1]
    return Environment(env.exact, env.points, values, {}, axes, env.meter, batch)


def _lasting(
    key: Hashable, compute: Compute, env: Environment, doubts: Doubts | None, most_cells: float
) -> Value:
    meter, batch = env.meter, env.scope
    assert isinstance(batch, Batch)
    start, unowned = len(meter.consulted), meter.work - meter.owned
    outer, meter.results = meter.results, {}
    try:
        known = _computed(compute, env, doubts)
    finally:
        meter.results = outer
    if known.cells <= most_cells:  # otherwise the work is that of whatever asked for it
        known.key, known.work = key, meter.work - meter.owned - unowned
        known.needs, meter.consulted[start:] = set(meter.consulted[start:]), [known]
        known.widest = meter.widest if meter.work <= meter.limit else inf
        meter.owned += known.work
        meter.paid[key] = batch.known[key] = known
        batch.cells += known.cells * (FLOATS_PER_KEPT_BALL if env.exact else 1)
    return known.value


def _paid_for(known: Known | None, meter: Meter) -> Known | None:
    """What an earlier evaluation found, unless this one might run out of work on the way."""
    if known is None or known.widest > meter.limit:
        return None
    unpaid, pending = {}, [known]
    while pending:
        each = pending.pop()
        if each.key not in meter.paid and each.key not in unpaid:
            unpaid[each.key] = each
            pending += each.needs
    work = sum([each.work for each in unpaid.values()])
    if meter.work + work > meter.limit:
        return None
    meter.work, meter.owned = meter.work + work, meter.owned + work
    meter.widest = max(meter.widest, known.widest)
    meter.paid.update(unpaid)
    return known


def symbols_read(symbols: frozenset[Symbol], env: Environment) -> frozenset[Symbol]:
    """These, and what stands in for those of them that are being averaged."""
    averaged = (env.values.get(symbol) for symbol in symbols & env.scope.averaged)
    stand_ins = (
        s for members in averaged if isinstance(members, Members) for s in members.stand_ins
    )
    return symbols.union(*(stand_in.free for stand_in in stand_ins))


@dataclass(frozen=True, eq=False)
class _Same:
    """Equal only to another that holds the very same object."""

    held: object

    def __hash__(self) -> int:
        return object.__hash__(self.held)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.held is self.held


def inputs(symbols: frozenset[Symbol], env: Environment) -> Hashable:
    """A key for the present values of some symbols, in whichever scope they were bound."""

    def identities() -> Iterator[Hashable]:
        for symbol in symbols:
            if (value := env.values.get(symbol)) is not None:
                yield symbol, (symbol.kind == "index" and _entries(value)) or _identity(value)
            if edits := env.edits.get(symbol):
                yield symbol, "edits", _Same(edits)

    return env.exact and ctx.prec, frozenset(identities())


def _identity(value: Value) -> Hashable:
    """Reading a dual wraps the same arrays anew."""
    if type(value) is Dual:
        return value.tag, _identity(value.primal), _identity(value.tangent)
    return _Same(value)
