"""Sums and extremes over many variables at once, by variable elimination.

Each factor becomes a table over the variables that it reads. opt_einsum chooses the order in which
tables are joined, and a variable is eliminated once a single table holds it. The joins are done
here, because they must also serve derivatives and maxima, which `einsum` cannot.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from importlib import import_module
from itertools import product
from operator import and_, itemgetter, or_

import numpy as np

from stepcheck.evaluate.duals import Value, linear, plain, where
from stepcheck.evaluate.environment import (
    FLOATS_PER_BALL,
    MAX_CELLS,
    Environment,
    TooLarge,
    Unevaluable,
)
from stepcheck.evaluate.interpreter import EVERYWHERE, all_hold, evaluate, rule, undefined, whole
from stepcheck.evaluate.names import assign
from stepcheck.evaluate.numbers import Array, lift
from stepcheck.evaluate.operations import OPERATIONS
from stepcheck.evaluate.reuse import recalled
from stepcheck.evaluate.sums import states_of
from stepcheck.ir import build
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import Cases, Domain, Expr, Ranging, Reduce, Relation, Symbol, varied
from stepcheck.ir.runs import Elimination, Run, axes_of, place_of, target_at
from stepcheck.plan.factors import Factoriser, Known, Part, overlap, parts_read
from stepcheck.plan.sharing import form_of


@dataclass(frozen=True, eq=False)
class _Variable:
    """One member, row or entry."""

    part: Part
    model: Ranging
    # Where in the batch it is eliminated. Elsewhere it keeps its value.
    eliminated: Array


@dataclass(frozen=True)
class _Table:
    """A value with one more axis in front for each variable."""

    variables: tuple[_Variable, ...]
    value: Value


@rule(Elimination)
def _elimination(node: Elimination, env: Environment) -> Value:
    """An index in the body decides which members are read, so it takes one value at a time."""
    indices = node.body.free_indices
    arrays = [whole(build.ref(index), env) for index in indices]
    result = undefined(env)
    for values in sorted(set(np.broadcast(*arrays, 0, 0))):
        given = {index: np.array([[value]]) for index, value in zip(indices, values, strict=False)}
        here = reduce(and_, map(np.equal, arrays, values), EVERYWHERE)
        result = where(here, _at_fixed_indices(node, env.bound(given)), result)
    return result


def _at_fixed_indices(node: Elimination, env: Environment) -> Value:
    known = {
        symbol: env.size(symbol)
        for symbol in node.body.free
        if symbol.kind in (Kind.SIZE, Kind.INDEX) and plain(env.values[symbol]).size == 1
    }
    variables, is_sound = [], reduce(and_, (_exists(run, env) for run in node.over + node.kept))
    for model in node.models:
        for part in _parts(model, env):
            over, kept = (
                [_holds(run, part, env) for run in runs] for runs in (node.over, node.kept)
            )
            is_sound = is_sound & (np.sum(np.broadcast_arrays(*over), axis=0) <= 1)
            eliminated = reduce(or_, over) & ~reduce(or_, kept, ~EVERYWHERE)
            if eliminated.any():
                variables.append(_Variable(part, _moved(model, part), eliminated))
    return where(
        is_sound, _Eliminator(node.operation, env, known).run(node.body, variables), undefined(env)
    )


def _moved(model: Ranging, part: Part) -> Ranging:
    """The same sum or integral, over this member, row or entry."""
    symbol, place = part
    target = target_at(symbol, tuple(None if at is None else build.number(at) for at in place))
    if isinstance(model, Reduce):
        return replace(model, target=target, conditions=build.allowed(target))
    return replace(model, target=target)


def _parts(model: Ranging, env: Environment) -> Iterator[Part]:
    symbol = varied(model.target).symbol
    axes = [
        range(env.length(first), env.length(last) + 1) if is_cut else [None]
        for is_cut, (first, last) in zip(place_of(model.target), axes_of(symbol), strict=True)
    ]
    return ((symbol, place) for place in product(*axes))


def _holds(run: Run, part: Part, env: Environment) -> Array:
    if run.symbol is not part[0]:
        return ~EVERYWHERE
    inside = EVERYWHERE
    for ends, at in zip(run.bounds, part[1], strict=True):
        if ends:
            inside = inside & (whole(ends[0], env) <= at) & (at <= whole(ends[1], env))
    return inside


def _exists(run: Run, env: Environment) -> Array:
    """Where a run is empty, or stays within its symbol."""
    fits = EVERYWHERE
    for ends, (first, last) in zip(run.bounds, axes_of(run.symbol), strict=True):
        if ends:
            low, high = (whole(end, env) for end in ends)
            fits = fits & ((low > high) | ((env.length(first) <= low) & (high <= env.length(last))))
    return fits


class _Eliminator:
    def __init__(self, operation: str, env: Environment, known: Known) -> None:
        self.operation, self.env, self.known = operation, env, known
        self.states: dict[_Variable, Array] = {}

    def run(self, body: Expr, variables: list[_Variable]) -> Value:
        env, symbols = self.env, frozenset(variable.part[0] for variable in variables)
        factoriser = Factoriser(symbols, lambda name: not (name in env.values or name in env.edits))
        # A sum distributes over a product. So does an extreme, if no factor is negative.
        ways = ["multiply"] if self.operation == "add" else ["add", "multiply"]
        cuts = {way: list(factoriser.pieces(body, way, self.known)) for way in ways}
        join = max(ways, key=lambda way: len(cuts[way]))
        factors = cuts[join]
        for variable in variables:
            if isinstance(variable.model, Reduce):
                self.states[variable] = self._allowed_states(variable.model)
            else:
                factors = self._integrated(factors, variable)
        tables = [self._table(factor) for factor in factors]
        if self.operation != "add" and not all(map(partial(_is_safe, join), tables)):
            tables = [self._table(body)]
        return self._contracted(tables, join)

    def _allowed_states(self, model: Reduce) -> Array:
        states = states_of(model, self.env)
        if not model.conditions:
            return states
        inner = _at_states(model, states, self.env)
        allowed = inner.spread(all_hold(model.conditions, inner)).reshape(len(states), -1)
        if (allowed != allowed[:, :1]).any() or not allowed.any():
            raise Unevaluable(
                f"the `where` of {varied(model.target).symbol} ties it to other values\n"
                "Sum over one variable at a time, or put the condition in the summand."
            )
        kept: Array = states[allowed[:, 0]]
        return kept

    def _read_by(self, factor: Expr, variables: list[_Variable]) -> tuple[_Variable, ...]:
        parts = parts_read(factor, frozenset(each.part[0] for each in variables), self.known)
        return tuple(
            each
            for each in variables
            if any(overlap(each.part, part) for part in parts if part[0] is each.part[0])
        )

    def _integrated(self, factors: list[Expr], variable: _Variable) -> list[Expr]:
        """The factors, with those that read a continuous variable put under its integral."""
        reading = [bool(self._read_by(factor, [variable])) for factor in factors]
        inside = [factor for factor, reads in zip(factors, reading, strict=True) if reads]
        body = build.multiply(*inside or [build.UNIT])
        integral: Expr = replace(variable.model, body=body, shape=body.shape)
        if not variable.eliminated.all():
            flag = Symbol(
                "integrated", variable.part[0].span, domain=Domain(Kind.BINARY), hidden=True
            )
            self.env = self.env.bound({flag: variable.eliminated.astype(int)})
            chosen = Relation("=", build.ref(flag), build.UNIT)
            integral = Cases((((chosen,), integral), ((), body)), shape=body.shape)
        return [*(f for f, reads in zip(factors, reading, strict=True) if not reads), integral]

    def _table(self, factor: Expr) -> _Table:
        variables = self._read_by(factor, list(self.states))

        def compute(inner: Environment) -> list[Value]:
            for variable in reversed(variables):
                inner = _at_states(variable.model, self.states[variable], inner)
            return [linear(partial(_padded, inner.ndim), evaluate(factor, inner))]

        # The marginals of one joint distribution share most of their tables.
        name = (form_of(factor), *(variable.part for variable in variables))
        home = self.env.scope.home_of(factor.free.union(*(each.model.free for each in variables)))
        [value] = recalled(name, factor.free_indices, compute, home, self.env)
        return _Table(variables, linear(partial(_at_depth, len(variables), self.env.ndim), value))

    def _contracted(self, tables: list[_Table], join: str) -> Value:
        neutral = evaluate(build.UNIT if join == "multiply" else build.ZERO, self.env)
        for unread in (v for v in self.states if not any(v in t.variables for t in tables)):
            tables.append(_Table((unread,), _padded(self.env.ndim + 1, neutral)))
        for at, table in enumerate(tables):
            tables[at] = self._reduced(table, tables[:at] + tables[at + 1 :])
        for places in self._order(tables):
            chosen = [tables.pop(at) for at in sorted(places, reverse=True)]
            tables.append(self._reduced(reduce(partial(self._joined, join), chosen), tables))
        return tables[0].value

    def _order(self, tables: list[_Table]) -> list[tuple[int, ...]]:
        if len(tables) == 1:
            return []
        labels = {variable: str(at) for at, variable in enumerate(self.states)}
        inputs = [frozenset(labels[each] for each in table.variables) for table in tables]
        lengths = {labels[variable]: len(states) for variable, states in self.states.items()}
        return list(import_module("opt_einsum.paths").greedy(inputs, frozenset(), lengths))

    def _joined(self, join: str, first: _Table, second: _Table) -> _Table:
        variables = tuple(dict.fromkeys(first.variables + second.variables))
        values = [
            linear(partial(_aligned, t.variables, variables), t.value) for t in (first, second)
        ]
        cells = np.broadcast(*map(plain, values)).size
        if cells > MAX_CELLS * (1 if self.env.exact else FLOATS_PER_BALL):
            raise TooLarge
        self.env.charge(cells)
        return _Table(variables, OPERATIONS[join](*values))

    def _reduced(self, table: _Table, others: list[_Table]) -> _Table:
        """Without the variables that no other table holds."""
        needed = {variable for other in others for variable in other.variables}
        for variable in [each for each in table.variables if each not in needed]:
            rest = tuple(each for each in table.variables if each is not variable)
            value = linear(partial(_aligned, table.variables, (variable, *rest)), table.value)
            states, length = self.states[variable], len(plain(value))
            terms = [linear(itemgetter(at % length), value) for at in range(len(states))]
            self.env.charge(plain(value).size)
            result = OPERATIONS[self.operation](*terms)
            if not variable.eliminated.all():
                result = where(variable.eliminated, result, self._chosen(variable, terms))
            table = _Table(rest, result)
        return table

    def _chosen(self, variable: _Variable, terms: list[Value]) -> Value:
        """The term for the value that the variable has."""
        value = lift(plain(evaluate(variable.model.target, self.env)), exact=False)
        result = undefined(self.env)
        for state, term in zip(self.states[variable], terms, strict=True):
            result = where((value == state).all((-2, -1), keepdims=True), term, result)
        return result


def _at_states(model: Ranging, states: Array, env: Environment) -> Environment:
    inner = env.opened(len(states))
    return assign(
        model.target, states.reshape(-1, *(1,) * (inner.ndim - 3), *states.shape[1:]), inner
    )


def _is_safe(join: str, table: _Table) -> bool:
    """Whether an extreme may be taken through this table."""
    values = lift(plain(table.value), exact=False)
    return bool((values >= 0).all() if join == "multiply" else np.isfinite(values).all())


def _padded(ndim: int, array: Array) -> Array:
    return array.reshape((1,) * (ndim - array.ndim) + array.shape)


def _at_depth(variables: int, ndim: int, table: Array) -> Array:
    """A table from any depth, with so many axes after those of its variables."""
    rest = (1,) * ndim + table.shape[variables:]
    return table.reshape(table.shape[:variables] + rest[-ndim:])


def _aligned(own: tuple[_Variable, ...], wanted: tuple[_Variable, ...], array: Array) -> Array:
    """The array with an axis for each wanted variable, in their order."""
    missing = tuple(variable for variable in wanted if variable not in own)
    array = _padded(array.ndim + len(missing), array)
    return np.moveaxis(array, range(len(wanted)), [wanted.index(each) for each in missing + own])
