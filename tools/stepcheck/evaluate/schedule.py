"""Which case gives each member of a recursion, and which members must be computed before it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from itertools import product
from typing import NamedTuple

import numpy as np

from stepcheck.evaluate.arrays import over
from stepcheck.evaluate.environment import Environment
from stepcheck.evaluate.interpreter import all_hold, whole
from stepcheck.evaluate.numbers import Array
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import Cases, Expr, Recursion, Reduce, Ref, Relation, Substitute, Symbol
from stepcheck.source import Diagnostic

Sizes = frozenset[tuple[Symbol, int]]
_EVERYWHERE = np.ones((1, 1), dtype=bool)


class Member(NamedTuple):
    symbol: Symbol
    place: tuple[int, ...]

    def at(self, env: Environment) -> Environment:
        indices = (np.array([[index]]) for index in self.place)
        return env.bound(dict(zip(self.symbol.slots, indices, strict=True)))

    def __str__(self) -> str:
        place = ", ".join(map("{} = {}".format, self.symbol.slots, self.place))
        return f"{self.symbol} at {place}" if place else str(self.symbol)


@dataclass(frozen=True)
class Task:
    formula: Expr
    needs: frozenset[Member]


@lru_cache(maxsize=256)
def schedule(symbol: Symbol, sizes: Sizes) -> dict[Member, Task]:
    """Every member that has a case, and those that they need, each after its needs."""
    env = Environment(False, 1, {size: np.array([[length]]) for size, length in sizes})
    tasks: dict[Member, Task] = {}
    # A base case may lie just outside the declared range, as `x_0` does.
    ends = (map(env.length, slot.range) for slot in symbol.slots)
    places = product(*(range(first - 1, last + 2) for first, last in ends))
    pending: list[tuple[Member, Member | None]] = [(Member(symbol, p), None) for p in places]
    while pending:
        member, user = pending.pop()
        if member in tasks:
            continue
        if formula := _case(member, env):
            needs = frozenset(_needs(formula, member.at(env), _EVERYWHERE))
            tasks[member] = Task(formula, needs)
            pending += ((need, member) for need in sorted(needs, key=str))
        elif user:
            message = f"{user} needs {member}, which no case defines"
            remedy = "Add a base case, or print the range of each case."
            raise Diagnostic(user.symbol.span, message, remedy)
    graph = {member: sorted(task.needs, key=str) for member, task in tasks.items()}
    try:
        return {member: tasks[member] for member in TopologicalSorter(graph).static_order()}
    except CycleError as error:
        member = error.args[1][0]
        message = f"{member} is defined in terms of itself"
        remedy = "Use only earlier members, or solve for it with `% def for`."
        raise Diagnostic(member.symbol.span, message, remedy) from None


def _case(member: Member, env: Environment) -> Expr | None:
    body = member.symbol.body
    assert isinstance(body, Recursion) and isinstance(body.knot.formula, Cases)
    here = member.at(env)
    found = [value for tests, value in body.knot.formula.branches if all_hold(tests, here).all()]
    if len(found) > 1:
        remedy = r"Print a range that leaves the other case out, such as `, \quad n \ge 2`."
        raise Diagnostic(member.symbol.span, f"two cases define {member}", remedy)
    return found[0] if found else None


def _is_known(env: Environment, *nodes: Expr) -> bool:
    return all(node.free.issubset(env.values) for node in nodes)


def _needs(node: Expr, env: Environment, counts: Array) -> Iterator[Member]:
    """The members that a formula reads. `counts` is false for the terms that it leaves out."""
    if not (counts.any() and any(isinstance(symbol.body, Recursion) for symbol in node.free)):
        return
    match node:
        case Ref():
            yield from _read(node, env, counts)
        case Cases(branches):
            for tests, value in branches:
                known = _known(tests, env)
                met = all_hold(known, env)
                for part in (*tests, value):
                    yield from _needs(part, env, counts & met)
                counts = counts & ~met if known == tests else counts
        case Reduce(target=Ref(index)) if index.kind == Kind.INDEX and _is_known(
            env, *node.outside
        ):
            low, high = (whole(limit, env) for limit in node.outside)
            inner = env.opened(max(int(high.max() - low.min()) + 1, 1))
            values = inner.counting(int(low.min()))
            inner = inner.bound({index: values})
            met = all_hold(_known(node.conditions, inner), inner)
            for part in (node.body, *node.conditions):
                yield from _needs(part, inner, counts & met & (low <= values) & (values <= high))
        case Substitute(body, Ref(index), value) if index.kind == Kind.INDEX and _is_known(
            env, value
        ):
            yield from _needs(body, env.bound({index: whole(value, env)}), counts)
        case _:
            for index in node.bound:
                # Under printed limits, the formula may not depend on the index's own size.
                if index.kind == Kind.INDEX and index.extent.sizes.issubset(env.values):
                    env = over(index, env)
            for child in node.children:
                yield from _needs(child, env, counts)


def _known(tests: tuple[Relation, ...], env: Environment) -> tuple[Relation, ...]:
    return tuple(test for test in tests if _is_known(env, test))


def _read(node: Ref, env: Environment, counts: Array) -> Iterator[Member]:
    symbol = node.symbol
    for argument in node.children:
        yield from _needs(argument, env, counts)
    if not symbol.body or not any(
        isinstance(s.body, Recursion) for s in {symbol, *symbol.body.free}
    ):
        return
    if not _is_known(env, *node.indices):
        message = f"inside a recursion, the index of {symbol} must follow from indices and sizes"
        raise Diagnostic(symbol.span, message, "Sum over its members instead.")
    indices = [whole(index, env) for index in node.indices]
    if not isinstance(symbol.body, Recursion):
        inner = env.bound(dict(zip(symbol.slots, indices, strict=True)))
        yield from _needs(symbol.body, inner, counts)
        return
    counts, *indices = np.broadcast_arrays(counts, *indices)
    places = zip(*(index[counts].tolist() for index in indices), strict=True) if indices else [()]
    yield from (Member(symbol, place) for place in places)
