"""Linear Gaussian models, from the joint mean and covariance of all their variables."""

from dataclasses import dataclass, replace
from functools import partial, reduce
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
from stepcheck.evaluate.quadrature.hoisting import hoisted, narrowed
from stepcheck.evaluate.quadrature.moments import cholesky
from stepcheck.ir import build
from stepcheck.ir.gaussian_models import GaussianModel, LogMarginal, Posterior, Selection
from stepcheck.ir.nodes import Expr, Law, Ref, Symbol
from stepcheck.plan.gaussians import polynomial

# The fixed cost of one pass over a member, in balls.
MEMBER_WORK = 600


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


def _rows(rows: list[int] | range, value: Value) -> Value:
    return linear(itemgetter((..., list(rows), slice(None))), value)


def _at(members: list[_Member], column: Value, env: Environment) -> Environment:
    """The environment in which these members have the values that stand in a column."""
    values, start = dict[Symbol, Value](), 0
    stand_ins = [replace(member.variable, slots=()) for member in members]
    for member, stand_in in zip(members, stand_ins, strict=True):
        values[stand_in] = _rows(range(start, start + len(member.rows)), column)
        start += len(member.rows)
    for variable in {member.variable for member in members}:
        own = [at for at, member in enumerate(members) if member.variable is variable]
        values[variable] = Members(
            [members[at].indices for at in own], [build.ref(stand_ins[at]) for at in own]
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


def _mean_and_root(joint: Value) -> tuple[Value, Value]:
    mean, root = (linear(itemgetter((..., part)), joint) for part in (slice(1), slice(1, None)))
    return mean, root


@dataclass(frozen=True)
class _Observation:
    """Rows that are selected in some cell of the batch. In the other cells they are zero."""

    residual: Value
    root: Value
    # With ones on the diagonal in place of the rows that are not selected.
    covariance: Value
    unselected: Array


def _observed(
    selections: tuple[Selection, ...], model: GaussianModel, env: Environment
) -> _Observation | None:
    rows, masks, values = list[int](), [], []
    for member in _members(model, env):
        mask = _times_selected(member, selections, env) > 0
        if mask.any():
            rows += member.rows
            masks += [mask] * len(member.rows)
            values.append(evaluate(member.name, env))
    if not rows:
        return None
    selected = stacked(masks)
    mean, root = _mean_and_root(_rows(rows, evaluate(model, env)))
    zero = env.lift(np.zeros((1, 1), dtype=int))
    root = where(selected, root, zero)
    env.charge(2 * plain(root).size * len(rows))
    padding = env.lift(np.where(selected, 0, np.eye(len(rows), dtype=int)))
    return _Observation(
        where(selected, stacked(values) - mean, zero),
        root,
        matmul(root, transpose(root)) + padding,
        (~selected).sum(-2, keepdims=True),
    )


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
def _log_marginal(node: LogMarginal, env: Environment) -> Value:
    value = env.lift(np.zeros((1, 1), dtype=int))
    if seen := _observed(node.variables, node.model, env):
        value = OPERATIONS["log_normal"](seen.residual, seen.covariance)
        value = value + env.lift(seen.unselected) * log(2 * pi_like(value)) / 2
    counts = (_times_selected(each, node.variables, env) for each in _members(node.model, env))
    meaningless = reduce(or_, (count > 1 for count in counts), _out_of_range(node.variables, env))
    return where(meaningless, undefined(env), value)


@rule(Posterior)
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
    env = narrowed(node, env)
    rows = [row for member in members for row in member.rows]
    mean, root = _mean_and_root(_rows(rows, evaluate(node.model, env)))
    if seen := _observed(node.given, node.model, env):
        # A draw from the prior, moved by the gain times its miss, is a draw from the posterior.
        env.charge(2 * plain(seen.root).size * len(rows))
        shared = matmul(root, transpose(seen.root))
        gain = matmul(shared, OPERATIONS["inverse"](seen.covariance))
        mean, root = mean + matmul(gain, seen.residual), root - matmul(gain, seen.root)
    value = expected(partial(_value, body.node, members), body.degree, mean, root, env)
    return where(_out_of_range(node.given, env), undefined(env), value)


def _value(body: Expr, members: list[_Member], column: Value, env: Environment) -> Value:
    return evaluate(body, _at(members, column, env))
