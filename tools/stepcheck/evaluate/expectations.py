"""Expectations, one law at a time: by exact moments where they suffice, else by sum or integral."""

from dataclasses import dataclass, replace
from functools import reduce
from itertools import product

import numpy as np
from flint import ctx

from stepcheck.catalogue import resolve
from stepcheck.catalogue.laws import Moments, named_law
from stepcheck.evaluate.duals import Value, linear, parts, plain
from stepcheck.evaluate.environment import FLOATS_PER_BALL, Environment, Members, Unevaluable
from stepcheck.evaluate.gaussians import applies, assigned, block_diagonal, expected, stacked
from stepcheck.evaluate.interpreter import evaluate, rule, whole
from stepcheck.evaluate.names import called
from stepcheck.evaluate.numbers import Array
from stepcheck.evaluate.quadrature.estimates import Estimate, largest_entry, packed
from stepcheck.evaluate.quadrature.hoisting import hoisted
from stepcheck.evaluate.quadrature.landmarks import without_landmarks
from stepcheck.evaluate.quadrature.moments import Rule, cholesky
from stepcheck.ir import build
from stepcheck.ir.build import ref
from stepcheck.ir.kinds import LawName
from stepcheck.ir.nodes import (
    Apply,
    Average,
    Expr,
    Integral,
    Law,
    Reduce,
    Ref,
    Substitute,
    Symbol,
)
from stepcheck.plan.algebraic import Algebraic
from stepcheck.plan.gaussians import Planned, polynomial
from stepcheck.plan.linearity import average, known_to, moved_inside, needed, outermost
from stepcheck.plan.memo import once

# Up to this many cells, moments are summed in balls and so lose nothing to rounding.
FEW_CELLS = 400
# A caller that raises the precision past this has found floats too coarse, and pays for more.
USUAL_BITS, MORE_CELLS = 400, 20_000
# Making the stand-in for one member takes as long as this much of the evaluator's work.
WORK_PER_MEMBER = 1000


@rule(Average)
@hoisted
def _average(node: Average, env: Environment) -> Value:
    laws = needed(node.laws, node.body)
    if not laws:
        return evaluate(node.body, env)
    if laws[1:] or laws[0].bound:
        if inside := moved_inside(node):
            return evaluate(inside, env)
        if opened := _opened(node.body, laws, env):
            return evaluate(average(opened[0], laws), opened[1])
    law, rest = outermost(node)
    with np.errstate(all="ignore"):
        members, env = _members(law, rest, env)
        if members and law.name == LawName.NORMAL:
            planned = polynomial(rest, frozenset(law.variables))
            if planned and applies(planned, env):
                return _of_polynomial(planned, members, env)
        if members and (named := named_law(law.name)) and named.moments:
            smooth = Algebraic(frozenset(law.variables), named.moments.polynomial)
            if smooth.holds(rest):
                value = _by_moments(named.moments, members, rest, env)
                if value is not None:
                    return value
        return evaluate(_lowered(rest, law.name, *members), env)


def _opened(body: Expr, laws: tuple[Law, ...], env: Environment) -> tuple[Expr, Environment] | None:
    """The definition of a name, or its logarithm, unless its parameters would disturb the laws."""
    logged = isinstance(body, Apply) and body.operation == "log"
    name = body.children[0] if logged else body
    if not isinstance(name, Ref) or name.symbol in env.values or name.symbol in env.edits:
        return None
    symbol = name.symbol
    given = dict(zip(symbol.parameters, name.arguments, strict=True))
    given = {parameter: value for parameter, value in given.items() if value != ref(parameter)}
    random = any(needed(laws, each) for each in (*given.values(), *name.indices))
    if not symbol.body or random or known_to(laws).intersection([symbol, *given, *symbol.slots]):
        return None
    indices = tuple(whole(index, env) for index in name.indices)
    arguments = tuple(evaluate(value, env) for value in given.values())
    name = replace(name, symbol=replace(symbol, parameters=tuple(given)))
    inner = called(name, indices, arguments, env)
    return build.scalar("log", symbol.body) if logged else symbol.body, inner


@dataclass(frozen=True, eq=False)
class _Member:
    """One draw from a law: a stand-in for each of its variables, and its own parameters."""

    symbols: tuple[Symbol, ...]
    parameters: tuple[Expr, ...]
    indices: tuple[Symbol, ...] = ()


def _members(law: Law, body: Expr, env: Environment) -> tuple[list[_Member], Environment]:
    """The draws that the body needs, and the environment in which it reads their stand-ins."""
    if law.name == LawName.DENSITY and not law.bound:
        return [_member(law, None)], env
    if law.name != LawName.DENSITY and law.free.intersection(law.variables):
        raise Unevaluable(
            f"the distribution of {law.variables[0]} depends on {law.variables[0]} itself\n"
            "Only Gaussian members may depend on each other: define the joint density instead."
        )
    places = _places(law, body, env) if law.variables[0].slots else [()]
    members, values = [], dict[Symbol, Value]()
    for number, place in enumerate(places):
        env.charge(FLOATS_PER_BALL * WORK_PER_MEMBER if not env.exact else WORK_PER_MEMBER)
        members.append(_member(law, number))
        values.update(zip(members[-1].indices, place, strict=True))
    for at, variable in enumerate(law.variables):
        values[variable] = Members(places, [ref(member.symbols[at]) for member in members])
    return members, env.bound(values)


@once
def _member(law: Law, number: int | None) -> _Member:
    """With no number, the variables stand for themselves."""
    if number is None:
        return _Member(law.variables, law.parameters)
    slots, named = law.variables[0].slots, named_law(law.name)
    indices = tuple(replace(slot) for slot in slots)
    symbols = tuple(
        replace(each, slots=(), body=None, domain=named.support if named else each.domain)
        for each in law.variables
    )
    own = zip(law.variables, symbols, strict=True) if law.name == LawName.DENSITY else ()
    renamed = [*own, *zip(slots, indices, strict=True)]
    return _Member(symbols, tuple(reduce(_renamed, renamed, p) for p in law.parameters), indices)


def _renamed(body: Expr, pair: tuple[Symbol, Symbol]) -> Expr:
    return Substitute(body, ref(pair[0]), ref(pair[1]), shape=body.shape)


def _places(law: Law, body: Expr, env: Environment) -> list[tuple[Array, ...]]:
    """The indices of the members that the body reads, found by letting it read them."""
    seen: list[tuple[Array, ...]] = []
    roughly = env.in_floats().watched(None, rough=True)
    evaluate(body, roughly.bound(dict.fromkeys(law.variables, Members(seen=seen))))
    ranges = [[env.length(end) for end in slot.range] for slot in law.variables[0].slots]
    found: dict[object, tuple[Array, ...]] = {}
    for indices in seen:
        within = [index.clip(a, b) for index, (a, b) in zip(indices, ranges, strict=True)]
        table = np.stack(np.broadcast_arrays(*within, np.empty((1,) * env.ndim))[:-1], axis=-1)
        for each_read in table.reshape(-1, *table.shape[-env.ndim - 1 :]):
            found[each_read.shape, each_read.tobytes()] = tuple(np.moveaxis(each_read, -1, 0))
    if len(found) < np.prod([last - first + 1 for first, last in ranges]):
        return list(found.values())
    everyone = product(*(range(first, last + 1) for first, last in ranges))
    return [tuple(np.array([[index]]) for index in place) for place in everyone]


@once
def _lowered(body: Expr, law: LawName, *members: _Member) -> Expr:
    for member in members:
        weight = member.parameters[0]
        if named := named_law(law):
            weight = named.density(ref(member.symbols[0]), *member.parameters)
        body = build.multiply(weight, body)
    symbols = [symbol for member in members for symbol in member.symbols]
    for symbol in symbols:
        if symbol.domain and symbol.domain.is_discrete:
            body = Reduce(body, ref(symbol), None, "add", shape=body.shape)
    for symbol in reversed(symbols):
        if not (symbol.domain and symbol.domain.is_discrete):
            body = Integral(body, ref(symbol), None, shape=body.shape)
    return body


def _of_polynomial(body: Planned, members: list[_Member], env: Environment) -> Value:
    """Under independent Gaussians."""
    means = [evaluate(member.parameters[0], env) for member in members]
    roots = [cholesky(evaluate(member.parameters[1], env)) for member in members]
    targets = [ref(member.symbols[0]) for member in members]

    def value(column: Value, inner: Environment) -> Value:
        return evaluate(body.node, assigned(targets, column, inner))

    return expected(value, body.degree, stacked(means), block_diagonal(roots), env)


def _by_moments(
    moments: Moments, members: list[_Member], body: Expr, env: Environment
) -> Value | None:
    make, levels = resolve(moments.make), moments.levels

    def rules(level: int, env: Environment) -> list[Rule]:
        parameters = [[evaluate(each, env) for each in member.parameters] for member in members]
        return [made for v in (0, 1) if (made := make(parameters, level, v, env.ndim))]

    def values(rule: Rule, env: Environment) -> Value:
        inner = env.opened(len(plain(rule.weights)))
        drawn = {m.symbols[0]: x for m, x in zip(members, rule.nodes, strict=True)}
        return without_landmarks(lambda inner: evaluate(body, inner.bound(drawn)), inner)

    quick = env.in_floats()
    for level in range(1, levels + 1):
        pair = rules(level, quick)
        if len(pair) < 2:
            break
        estimate = _compared([(values(each, quick), each.weights) for each in pair], env.ndim)
        cells = estimate.mass[0].size * len(plain(pair[0].weights))
        if env.exact and cells <= (MORE_CELLS if ctx.prec > USUAL_BITS else FEW_CELLS):
            terms = (values(each, env) * each.weights for each in rules(level, env))
            first, second = (linear(lambda array: array.sum(axis=0), each) for each in terms)
            if _agree(first, second):
                return first + (second - first)
        if estimate.is_final:
            return estimate.value(env)
    return None


def _compared(pair: list[tuple[Value, Value]], ndim: int) -> Estimate:
    """From the values and the weights of two rules."""
    models = [values * weights for values, weights in pair]
    first, second = (packed(model, ndim + 1) for model in models)
    total, gross = first.sum(axis=1), np.maximum(abs(first).sum(axis=1), abs(second).sum(axis=1))
    # Large weights of both signs must not pass for a large integrand, which would excuse errors.
    typical = abs(packed(pair[1][0], ndim + 1)).mean(axis=1).max(axis=0) + abs(total)
    error = abs(total - second.sum(axis=1)) + 1e-15 * gross
    return Estimate(
        models[0], total, largest_entry(error), largest_entry(np.minimum(gross, typical))
    )


def _agree(first: Value, second: Value) -> bool:
    gaps = (gap for part in parts(first - second) for gap in part.flat)
    return all(gap.is_finite() and gap.contains(0) for gap in gaps)
