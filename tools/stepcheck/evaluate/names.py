"""Reading a name, giving it another value, and differentiating by it."""

from functools import lru_cache, partial, reduce
from operator import and_, itemgetter, mul

import numpy as np
from flint import arb

from stepcheck.evaluate.doubts import joints_so_far
from stepcheck.evaluate.duals import (
    Dual,
    Value,
    fresh_tag,
    jointly_linear,
    linear,
    plain,
    split,
    where,
    zeros_like,
)
from stepcheck.evaluate.environment import Edit, Environment, Members, Unevaluable
from stepcheck.evaluate.interpreter import compiled, compiler, evaluate, rule, undefined, whole
from stepcheck.evaluate.joints import by_quotients
from stepcheck.evaluate.numbers import Array, concatenated, is_exact, is_finite, lift
from stepcheck.evaluate.operations import delta, exp, multiply, pi_like, sqrt, transpose
from stepcheck.evaluate.reuse import Compute, recalled, shared
from stepcheck.ir.nodes import (
    WHOLE_KINDS,
    Derivative,
    Entry,
    Ref,
    Substitute,
    Symbol,
    Target,
    varied,
)
from stepcheck.plan.calls import calls_made_by
from stepcheck.plan.memo import once

MAX_CALLS = 5000
# A functional derivative pushes the function with a bump this narrow, and errs by its 6th power.
BUMP_WIDTH_INVERSE = 2**10
BUMP_REACH = 9  # widths, beyond which it is negligible


@compiler(Ref)
def _read(node: Ref) -> Compute:
    symbol = node.symbol

    def value(env: Environment) -> Value:
        indices = tuple([whole(index, env) for index in node.indices]) if node.indices else ()
        arguments = tuple([evaluate(a, env) for a in node.arguments]) if node.arguments else ()
        if (found := env.values.get(symbol)) is None:
            found = _defined(node, indices, arguments, env)
        elif type(found) is Members:
            found = _stand_in(found, node, indices, env)
        elif indices:
            found = _member(symbol, indices, env)
        else:
            found = linear(env.lift, found) if type(found) is Dual else lift(found, env.exact)
        for edit in env.edits.get(symbol, ()):
            found = _edited(found, edit, symbol, indices, arguments, env)
        return found

    if node.arguments:
        return shared(node, value)
    if not node.indices:
        return value
    kept = shared(node, value)
    return lambda env: (
        kept(env) if symbol in env.edits or symbol in env.scope.averaged else value(env)
    )


def called(
    node: Ref, indices: tuple[Array, ...], arguments: tuple[Value, ...], env: Environment
) -> Environment:
    """The environment in which the body of a definition is evaluated."""
    symbol = node.symbol
    values = {size: np.array([[env.length(dim)]]) for size, dim in node.sizes}
    values.update(zip(symbol.slots + symbol.parameters, indices + arguments, strict=True))
    # What is passed in its own place moves nothing.
    for own in _own_arguments(node):
        if own in env.values and own not in env.edits and own not in env.scope.averaged:
            del values[own]
    return env.bound(values) if values else env


@once
def _own_arguments(node: Ref) -> list[Symbol]:
    pairs = zip(node.symbol.parameters, node.arguments, strict=False)
    return [own for own, given in pairs if given == Ref(own) and not (own.body or own.slots)]


def _defined(
    node: Ref, indices: tuple[Array, ...], arguments: tuple[Value, ...], env: Environment
) -> Value:
    body = node.symbol.body
    assert body, f"{node.symbol} has no value"
    if arguments and calls_made_by(node.symbol) > MAX_CALLS:
        raise Unevaluable(
            f"one call of {node.symbol} makes more than {MAX_CALLS} calls of other functions\n"
            "Shorten the chain of definitions, or give a closed form."
        )
    inner = called(node, indices, arguments, env) if node.children or node.sizes else env
    free, free_indices = _read_by_body(node)
    return recalled(node.symbol, free_indices, compiled(body), inner.scope.home_of(free), inner)


@once
def _read_by_body(node: Ref) -> tuple[frozenset[Symbol], tuple[Symbol, ...]]:
    symbol = node.symbol
    assert symbol.body
    free = symbol.body.free.union([symbol], symbol.slots, symbol.parameters)
    return free, tuple(sorted((s for s in free if s.kind == "index"), key=lambda s: s.name))


def _member(symbol: Symbol, indices: tuple[Array, ...], env: Environment) -> Value:
    table = env.values[symbol]
    places = tuple([(index.shape, index.tobytes()) for index in indices])
    firsts = tuple([env.length(slot.range[0]) for slot in symbol.slots])
    if view := _view(places, firsts, table.shape[:-3]):
        return env.lift(table.transpose(view[0])[view[1]])
    rows, inside = [], np.True_
    for first, index, length in zip(firsts, indices, table.shape, strict=False):
        wanted = index - first
        row = wanted % length
        inside = inside & (row == wanted)
        rows.append(row[..., 0, 0])
    if all(row.shape[-1:] in ((), (1,)) for row in rows):  # the same at all points
        members = env.lift(table[tuple(row.reshape(row.shape[:-1]) for row in rows)])
    else:
        members = env.lift(table[(*rows, np.arange(table.shape[-3]))])
    return members if inside.all() else np.where(inside, members, undefined(env))


@lru_cache(maxsize=1024)
def _view(
    places: tuple[tuple[tuple[int, ...], bytes], ...],
    firsts: tuple[int, ...],
    lengths: tuple[int, ...],
) -> tuple[list[int], tuple[int | slice | None, ...]] | None:
    """How to turn and slice a table, if each index is fixed or counts along its own axis."""
    fixed, counting = dict[int, int](), dict[int, tuple[int, slice]]()
    for axis, ((shape, entries), first) in enumerate(zip(places, firsts, strict=True)):
        rows = np.frombuffer(entries, int) - first
        low = int(rows[0]) if len(rows) else -1
        high = low + len(rows)
        if low < 0 or high > lengths[axis] or (rows != np.arange(low, high)).any():
            return None
        if len(rows) == 1:
            fixed[axis] = low
        elif (
            len(rows) in shape[:-3]
            and (depth := len(shape) - shape.index(len(rows))) not in counting
        ):
            counting[depth] = axis, slice(low, high)
        else:
            return None
    depths = range(max(counting, default=3), 3, -1)
    order = [*fixed, *(counting[depth][0] for depth in depths if depth in counting), -3, -2, -1]
    return order, (*fixed.values(), *(counting[d][1] if d in counting else None for d in depths))


def _stand_in(members: Members, node: Ref, indices: tuple[Array, ...], env: Environment) -> Value:
    if members.seen is not None:
        members.seen.append(indices)
        return env.lift(np.eye(*env.lengths(node.shape)))
    if not indices:
        return evaluate(members.stand_ins[0], env)
    value = env.lift(np.full(env.lengths(node.shape), np.nan))
    for place, stand_in in zip(members.places, members.stand_ins, strict=True):
        hit = reduce(and_, map(np.equal, place, indices))
        if hit.any():
            value = where(hit, evaluate(stand_in, env), value)
    return value


def _edited(
    value: Value,
    edit: Edit,
    symbol: Symbol,
    indices: tuple[Array, ...],
    arguments: tuple[Value, ...],
    env: Environment,
) -> Value:
    hit = edit.entries
    for index, edited_index in zip(indices, edit.indices, strict=True):
        hit = hit & (index == edited_index)
    if not edit.tag:
        return _replaced(hit, edit.value, value)
    push = Dual(edit.tag, zeros_like(value), np.where(hit, edit.value, zeros_like(edit.value)))
    offsets = []
    for parameter, here, centre in zip(symbol.parameters, arguments, edit.arguments, strict=False):
        if parameter.kind in WHOLE_KINDS:
            push = push * delta(here, centre)
        else:
            offsets.append(linear(lambda a: a.reshape(*a.shape[:-2], -1, 1), here - centre))
    if offsets:
        push = push * _bump(jointly_linear(partial(concatenated, -2), offsets), env)
    return value + push


def _replaced(hit: Array, new: Value, old: Value) -> Value:
    """A value that is taken nowhere lends no axes, lest all that follows be repeated along them."""
    if not hit.any():
        return old
    is_whole = plain(new).shape[-2:] == hit.shape[-2:] and is_exact(plain(new)) == is_exact(
        plain(old)
    )
    return new if is_whole and hit.all() else where(hit, new, old)


def _bump(offset: Value, env: Environment) -> Value:
    u = offset * BUMP_WIDTH_INVERSE
    for edge in (-BUMP_REACH, BUMP_REACH):
        env.notice("spike", u - edge)
    bumps = multiply(15 + (u * u - 10) * u * u, exp(u * u / -2))
    bumps = bumps * BUMP_WIDTH_INVERSE / sqrt(128 * pi_like(u))
    rows = (slice(row, row + 1) for row in range(plain(offset).shape[-2]))
    return reduce(mul, (linear(itemgetter((..., row, slice(None))), bumps) for row in rows))


def _edit(target: Target, value: Value, env: Environment, tag: int = 0) -> Environment:
    name = varied(target)
    rows, columns = env.lengths(name.shape)
    entries = np.ones((rows, columns), dtype=bool)
    if isinstance(target, Entry):
        if target.row:
            entries = entries & (np.arange(1, rows + 1)[:, None] == whole(target.row, env))
        if target.column:
            entries = entries & (np.arange(1, columns + 1) == whole(target.column, env))
        else:
            value = transpose(value)
    indices = tuple(whole(index, env) for index in name.indices)
    arguments = tuple(evaluate(argument, env) for argument in name.arguments)
    return env.edited(name.symbol, Edit(indices, entries, value, tag, arguments))


def assign(target: Target, value: Value, env: Environment) -> Environment:
    """The environment in which a name, a member or an entry has another value."""
    if isinstance(target, Ref) and not target.indices:
        return env.bound({target.symbol: value})
    return _edit(target, linear(env.lift, value), env)


@rule(Substitute)
def _substitute(node: Substitute, env: Environment) -> Value:
    is_index = varied(node.target).symbol.kind == "index"
    value = whole(node.value, env) if is_index else evaluate(node.value, env)
    return evaluate(node.body, assign(node.target, value, env))


@rule(Derivative)
def _derivative(node: Derivative, env: Environment) -> Value:
    rows, columns = env.lengths(node.target.shape)
    inner, tag = env.opened(rows * columns), fresh_tag()
    directions = np.eye(rows * columns, dtype=int).reshape(
        -1, *(1,) * (inner.ndim - 3), rows, columns
    )
    earlier = len(joints_so_far())
    value = evaluate(node.body, _edit(node.target, env.lift(directions), inner, tag))
    slopes = split(value, tag)[1]
    if joints := joints_so_far()[earlier:]:

        def shifted(step: arb) -> Value:
            place = evaluate(node.target, env) + env.lift(directions) * step
            return evaluate(node.body, assign(node.target, place, inner))

        on_joint = np.any(joints, axis=0)[:, None, None]
        is_functional = bool(varied(node.target).arguments)
        quotients = undefined(env) if is_functional else by_quotients(shifted, on_joint)
        slopes = where(on_joint, quotients, zeros_like(value) if slopes is None else slopes)
    if slopes is not None and not (defined := is_finite(plain(value))).all():
        slopes = where(defined, slopes, undefined(env))  # 1/x is no slope of ln x where x < 0
    return linear(
        partial(_gathered, inner, env.lengths(node.shape)),
        zeros_like(value) if slopes is None else slopes,
    )


def _gathered(inner: Environment, shape: tuple[int, int], slopes: Array) -> Array:
    by_direction = np.moveaxis(inner.spread(slopes), 0, -1)
    return by_direction.reshape(*by_direction.shape[:-3], *shape)
