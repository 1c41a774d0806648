"""Linear Gaussian models, from the joint mean and covariance of all their variables."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial, reduce
from itertools import compress
from operator import itemgetter, or_

import numpy as np

from stepcheck.evaluate.duals import Dual, Value, fresh_tag, linear, plain, split, where
from stepcheck.evaluate.environment import FLOATS_PER_BALL, Environment, Members, Unevaluable
from stepcheck.evaluate.gaussians import (
    applies,
    as_columns,
    block_diagonal,
    directions,
    expected,
    stacked,
)
from stepcheck.evaluate.interpreter import evaluate, rule, undefined, whole
from stepcheck.evaluate.numbers import Array, lift
from stepcheck.evaluate.operations import OPERATIONS, log, matmul, pi_like, transpose
from stepcheck.evaluate.quadrature.hoisting import hoisted
from stepcheck.evaluate.quadrature.moments import cholesky
from stepcheck.ir import build
from stepcheck.ir.gaussian_models import GaussianModel, LogMarginal, Posterior, Selection
from stepcheck.ir.nodes import Expr, Law, Ref, Symbol
from stepcheck.plan.gaussians import polynomial

# The fixed cost of one pass over a member, in balls.
MEMBER_WORK = 600

# Places in the joint column.
Rows = tuple[int, ...]


@dataclass(frozen=True)
class _Member:
    """A variable or one member of a family, and its rows in the joint column."""

    variable: Symbol
    place: tuple[int, ...]
    rows: range

    @property
    def indices(self) -> tuple[Array, ...]:
        return tuple(np.array([[index]]) for index in self.place)

    @property
    def name(self) -> Ref:
        return replace(build.ref(self.variable), indices=tuple(map(build.number, self.place)))


def _members(model: GaussianModel, env: Environment) -> list[_Member]:
    members, start = [], 0
    for variable in model.variables:
        if variable.slots[1:]:
            raise Unevaluable(
                f"{variable} has several indices, and a Gaussian model takes one\n"
                "Declare it as a family of vectors."
            )
        places: list[tuple[int, ...]] = [()]
        for slot in variable.slots:
            first, last = map(env.length, slot.range)
            places = [(index,) for index in range(first, last + 1)]
        length = env.length(variable.shape.rows)
        for place in places:
            members.append(_Member(variable, place, range(start, start + length)))
            start += length
    env.charge(MEMBER_WORK * len(members) * (1 if env.exact else FLOATS_PER_BALL))
    return members


def _rows(rows: Rows | range, value: Value) -> Value:
    return linear(itemgetter((..., list(rows), slice(None))), value)


@lru_cache(maxsize=1024)
def _stand_in(variable: Symbol, place: tuple[int, ...]) -> Ref:
    return build.ref(replace(variable, slots=()))


def _at(members: list[_Member], column: Value, env: Environment) -> Environment:
    """The environment in which these members have the values that stand in a column."""
    values, start = dict[Symbol, Value](), 0
    stand_ins = [_stand_in(member.variable, member.place) for member in members]
    for member, stand_in in zip(members, stand_ins, strict=True):
        values[stand_in.symbol] = _rows(range(start, start + len(member.rows)), column)
        start += len(member.rows)
    for variable in {member.variable for member in members}:
        own = [at for at, member in enumerate(members) if member.variable is variable]
        values[variable] = Members(
            [members[at].indices for at in own], [stand_ins[at] for at in own]
        )
    return env.bound(values)


def _require_linear(law: Law, model: GaussianModel, env: Environment) -> None:
    mean = polynomial(law.parameters[0], model.bound)
    if (
        not (mean and applies(mean, env) and mean.degree < 2)
        or law.parameters[1].free & model.bound
    ):
        raise Unevaluable(
            f"the distribution of {law.variables[0]} is not linear in the other variables\n"
            "Write the conditional distribution out, by Bayes' theorem."
        )


def _require_no_circle(weights: Array) -> None:
    sizes = abs(lift(weights, exact=False))
    links = np.asarray((sizes > 0).reshape(-1, *sizes.shape[-2:]).any(axis=0))
    for _ in range(len(links).bit_length()):
        links = links @ links
    if links.any():
        raise Unevaluable(
            "these distributions depend on each other in a circle\n"
            "Give the first member a distribution of its own, and the others `where n > 1`."
        )


@rule(GaussianModel)
@hoisted
def _joint(model: GaussianModel, env: Environment) -> Value:
    """The column of all variables is v = b + B v + noise, which is solved for v."""
    for law in model.laws:
        _require_linear(law, model, env)
    laws, members = dict(zip(model.variables, model.laws, strict=True)), _members(model, env)
    length, tag = members[-1].rows.stop, fresh_tag()
    env.charge(env.points * length**3)
    inner = env.opened(length)
    origin = Dual(tag, env.lift(np.zeros((length, 1), dtype=int)), directions(inner))
    moving, means, roots = _at(members, origin, inner), [], []
    for member in members:
        mean, covariance = laws[member.variable].parameters
        indices = dict(zip(member.variable.slots, member.indices, strict=True))
        means.append(evaluate(mean, moving.bound(indices)))
        roots.append(cholesky(evaluate(covariance, env.bound(indices))))
    offsets, slopes = split(stacked(means), tag)
    offsets = linear(lambda array: array[0] if array.ndim == inner.ndim else array, offsets)
    joint = stacked([offsets, block_diagonal(roots)], -1)
    if slopes is None:
        return joint
    weights = as_columns(inner, slopes)
    _require_no_circle(plain(weights))
    identity = env.lift(np.eye(length, dtype=int))
    return matmul(OPERATIONS["inverse"](identity - weights), joint)


def _cut_at(column: int, matrix: Value) -> tuple[Value, Value]:
    left, right = (itemgetter((..., part)) for part in (slice(column), slice(column, None)))
    return linear(left, matrix), linear(right, matrix)


_mean_and_root = partial(_cut_at, 1)


@dataclass(frozen=True)
class _OfRows(Expr):
    """A quantity that depends on which rows are observed, but not on their values."""

    model: GaussianModel
    seen: Rows

    @property
    def children(self) -> tuple[Expr, ...]:
        return (self.model,)


@dataclass(frozen=True)
class _Covariance(_OfRows):
    pass


@dataclass(frozen=True)
class _Precision(_OfRows):
    pass


@dataclass(frozen=True)
class _Update(_OfRows):
    """The gain for the wanted rows, and then a root of their posterior covariance."""

    wanted: Rows


def _root(model: GaussianModel, rows: Rows, env: Environment) -> Value:
    return _mean_and_root(_rows(rows, evaluate(model, env)))[1]


def _product(left: Value, right: Value, env: Environment) -> Value:
    env.charge(plain(left).size * plain(right).shape[-1])
    return matmul(left, right)


@rule(_Covariance)
@hoisted
def _covariance(node: _Covariance, env: Environment) -> Value:
    root = _root(node.model, node.seen, env)
    return _product(root, transpose(root), env)


@rule(_Precision)
@hoisted
def _precision(node: _Precision, env: Environment) -> Value:
    covariance = evaluate(_Covariance(node.model, node.seen), env)
    env.charge(plain(covariance).size * len(node.seen))
    return OPERATIONS["inverse"](covariance)


@rule(_Update)
@hoisted
def _update(node: _Update, env: Environment) -> Value:
    """A draw from the prior, moved by the gain times its miss, is a draw from the posterior."""
    root, seen = (_root(node.model, rows, env) for rows in (node.wanted, node.seen))
    precision = evaluate(_Precision(node.model, node.seen), env)
    gain = _product(_product(root, transpose(seen), env), precision, env)
    return stacked([gain, root - _product(gain, seen, env)], -1)


def _observations(
    selections: tuple[Selection, ...], model: GaussianModel, env: Environment
) -> Iterator[tuple[Array, Rows, Value]]:
    """For each set of rows that is selected: where in the batch, the rows, and their residual."""
    members = _members(model, env)
    masks = np.broadcast_arrays(*(_times_selected(each, selections, env) > 0 for each in members))
    choices, mean = np.stack(masks, -1), _mean_and_root(evaluate(model, env))[0]
    for choice in sorted(set(zip(*(mask.flat for mask in masks), strict=True))):
        if chosen := list(compress(members, choice)):
            rows = tuple(row for member in chosen for row in member.rows)
            values = stacked([evaluate(member.name, env) for member in chosen])
            yield np.asarray((choices == choice).all(-1)), rows, values - _rows(rows, mean)


def _times_selected(member: _Member, selections: tuple[Selection, ...], env: Environment) -> Array:
    count = np.zeros((1, 1), dtype=int)
    for selection in selections:
        if selection.first.symbol is member.variable:
            inside = np.ones((1, 1), dtype=bool)
            for index in member.place:
                first, last = _ends(selection, env)
                inside = (first <= index) & (index <= last)
            count = np.where(inside, count + 1, count)
    return count


def _ends(selection: Selection, env: Environment) -> tuple[Array, Array]:
    return whole(selection.first.indices[0], env), whole(selection.last.indices[0], env)


def _out_of_range(selections: tuple[Selection, ...], env: Environment) -> Array:
    outside = np.zeros((1, 1), dtype=bool)
    for selection in selections:
        for slot in selection.first.symbol.slots:
            (first, last), (low, high) = _ends(selection, env), map(env.length, slot.range)
            outside = outside | ((first <= last) & ((first < low) | (last > high)))
    return outside


@rule(LogMarginal)
@hoisted
def _log_marginal(node: LogMarginal, env: Environment) -> Value:
    value: Value = env.lift(np.zeros((1, 1), dtype=int))
    for here, seen, residual in _observations(node.variables, node.model, env):
        precision = evaluate(_Precision(node.model, seen), env)
        distance = matmul(transpose(residual), _product(precision, residual, env))
        volume = log(OPERATIONS["determinant"](evaluate(_Covariance(node.model, seen), env)))
        value = where(here, (distance + volume + len(seen) * log(2 * pi_like(value))) / -2, value)
    counts = (_times_selected(each, node.variables, env) for each in _members(node.model, env))
    meaningless = reduce(or_, (count > 1 for count in counts), _out_of_range(node.variables, env))
    return where(meaningless, undefined(env), value)


@rule(Posterior)
@hoisted
def _posterior(node: Posterior, env: Environment) -> Value:
    body = polynomial(node.body, node.model.bound)
    if not (body and applies(body, env)):
        raise Unevaluable(
            "under a linear Gaussian model, only polynomials and log densities can be averaged\n"
            "Write this expectation as an integral against its density."
        )
    members = [each for each in _members(node.model, env) if each.variable in node.body.free]
    if not members:
        return evaluate(node.body, env)
    rows = tuple(row for member in members for row in member.rows)
    prior, root = _mean_and_root(_rows(rows, evaluate(node.model, env)))
    mean = prior
    for here, seen, residual in _observations(node.given, node.model, env):
        gain, narrower = _cut_at(len(seen), evaluate(_Update(node.model, seen, rows), env))
        mean = where(here, prior + _product(gain, residual, env), mean)
        root = where(here, narrower, root)
    value = expected(partial(_value, body.node, members), body.degree, mean, root, env)
    return where(_out_of_range(node.given, env), undefined(env), value)


def _value(body: Expr, members: list[_Member], column: Value, env: Environment) -> Value:
    return evaluate(body, _at(members, column, env))
