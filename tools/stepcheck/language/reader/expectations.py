"""Reads expectations, variances and covariances."""

from __future__ import annotations

import re
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING

from stepcheck.ir import build
from stepcheck.ir.build import Misfit
from stepcheck.ir.kinds import LawName
from stepcheck.ir.nodes import Average, Expr, Law, Symbol, sources, varied
from stepcheck.language.names.patterns import Name
from stepcheck.language.reader import calls, gaussian_models, probabilities
from stepcheck.language.syntax.tokens import Token, Tokens, listed

if TYPE_CHECKING:
    from stepcheck.language.reader.reader import Reader

_OPERATOR = re.compile(r"\\math(?:bb|rm)\{(E|[Vv]ar|[Cc]ov|V)\}")


def is_average(token: Token) -> bool:
    return _OPERATOR.fullmatch(token.text) is not None


def read(reader: Reader, head: Token) -> Expr:
    subscript, exponent, bracket = reader.script("sub"), reader.script("sup"), reader.take()
    pieces, conditions = probabilities.sides_of_bar(bracket.inner)
    operands = [reader.read(piece, bracket) for piece in pieces]
    name = head.text.lower().partition("{")[2][0]
    if len(pieces) > (2 if name == "c" else 1):
        raise Misfit(f"{head} has too many arguments")

    def mean(body: Expr) -> Expr:
        if not subscript and (value := probabilities.average(reader, body, conditions, bracket)):
            return value
        if posterior := gaussian_models.posterior(reader, body, subscript, conditions):
            return posterior
        given = {variable(reader, piece, bracket) for piece in conditions}
        laws = _laws(reader, body, subscript, given, head)
        unreached = _random(reader, subscript, head) - given - body.free
        if not (laws or (unreached and sources(body))):
            return body
        return Average(body, laws, unreached=unreached, shape=body.shape)

    if name == "e":
        value = mean(operands[0])
    else:
        centred = [build.subtract(operand, mean(operand)) for operand in operands]
        value = mean(build.multiply(centred[0], build.transpose(centred[-1])))
    return build.power(value, reader.read(exponent)) if exponent else value


def variable(reader: Reader, tokens: Tokens, near: Token) -> Symbol:
    """The symbol that these tokens name. A family may be named without its indices."""
    if (name := Name.of(tokens)) and not name.sub and not calls.candidates(reader, name):
        families = [
            binding
            for binding in reader.scope.bindings.get(name.head.text, ())
            if binding.kind not in ("defined", "part") and binding.pattern.name.sup == name.sup
        ]
        if len(families) == 1:
            return families[0].meaning.value
    return varied(reader.target(tokens, near)).symbol


def _random(reader: Reader, subscript: Tokens, head: Token) -> frozenset[Symbol]:
    """The variables that an average with this subscript is over, if it reaches them."""
    chosen = [d for d in reader.scope.distributions if d.under == subscript]
    if subscript and not chosen:
        return frozenset(variable(reader, piece, head) for piece in listed(subscript))
    return frozenset(symbol for d in chosen for symbol in d.variables.value)


def _laws(
    reader: Reader, body: Expr, subscript: Tokens, given: set[Symbol], head: Token
) -> tuple[Law, ...]:
    everything = reader.scope.distributions
    named = [d for d in everything if d.under and d.under == subscript]
    chosen = set[Symbol]()
    if subscript and not named:
        chosen = {variable(reader, piece, head) for piece in listed(subscript)}
    available = named or [d for d in everything if not d.under]
    for symbol in chosen.difference(*(d.variables.value for d in available)):
        under = [d for d in everything if symbol in d.variables.value]
        if len(under) != 1:
            raise Misfit(f"{symbol} has no single distribution: declare one with `~`")
        available += under
    laws: list[Law] = []
    reached = set(body.free) - given
    while pending := [
        d for d in available if reached.intersection(chosen or reached, d.variables.value)
    ]:
        for distribution in pending:
            available.remove(distribution)
            law = distribution.law.value
            if law.name == LawName.JOINT:
                raise Misfit(
                    f"{head} cannot average over {law.variables[0]} in this form: use a sum"
                )
            free_part = [v for v in law.variables if v not in given]
            kept = [v for v in free_part if (v in chosen if chosen else v in reached)]
            laws.append(_restricted(law, kept or free_part, given))
            reached |= law.free - given - set(law.variables)
    others = [d for d in everything if reached.intersection(d.variables.value)]
    if not everything or (not laws and others and not subscript):
        raise Misfit(f"{head} finds no random variable: declare one with `~`, or name its `under`")
    _require_upstream(reader, laws, given)
    return _ordered(laws)


def summed_out(body: Expr, variables: list[Symbol]) -> Expr:
    for symbol in variables:
        assert symbol.domain
        over = build.total if symbol.domain.is_discrete else build.integral
        body = over(body, build.ref(symbol))
    return body


def _restricted(law: Law, kept: list[Symbol], given: set[Symbol]) -> Law:
    """The marginal or conditional law of some variables of a joint density."""
    if len(kept) == len(law.variables):
        return law
    dropped = [v for v in law.variables if v not in kept and v not in given]
    density = summed_out(law.parameters[0], dropped)
    if given.intersection(law.variables):
        density = build.divide(density, summed_out(density, kept))
    return Law(tuple(kept), law.name, (density,))


def _require_upstream(reader: Reader, laws: list[Law], given: set[Symbol]) -> None:
    """Holding a variable fixed conditions on it only if it does not depend on those averaged."""
    averaged = {symbol for law in laws for symbol in law.variables}
    pending = list(given)
    seen = set(given)
    while pending:
        symbol = pending.pop()
        if symbol.body:
            parents = set(symbol.body.free)
        else:
            own = [d.law.value for d in reader.scope.distributions if symbol in d.variables.value]
            parents = {parent for law in own for parent in law.free - set(law.variables)}
        if parents & averaged:
            raise Misfit(f"conditioning on {symbol} needs Bayes' theorem: write out the posterior")
        pending += [parent for parent in parents - seen if parent.domain]
        seen |= parents


def _ordered(laws: list[Law]) -> tuple[Law, ...]:
    parents = {
        at: [
            k for k, other in enumerate(laws) if k != at and law.free.intersection(other.variables)
        ]
        for at, law in enumerate(laws)
    }
    try:
        return tuple(laws[at] for at in TopologicalSorter(parents).static_order())
    except CycleError:
        raise Misfit("these distributions depend on each other in a circle") from None
