"""Reads expectations, variances and covariances."""

from __future__ import annotations

import re
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING

from stepcheck.ir import build
from stepcheck.ir.build import Misfit
from stepcheck.ir.kinds import LawName
from stepcheck.ir.nodes import Average, Expr, Law, Symbol, sources, varied
from stepcheck.language.names.patterns import Name
from stepcheck.language.reader import calls, gaussian_models, probabilities
from stepcheck.language.reader.laws import under_average
from stepcheck.language.syntax.tokens import Token, Tokens, has_relation, listed, sides_of

if TYPE_CHECKING:
    from stepcheck.language.reader.reader import Reader

_OPERATOR = re.compile(r"\\math(?:bb|rm)\{(E|[Vv]ar|[Cc]ov|V)\}")
_SIGNS = ("+", "-", r"\pm", r"\mp")


def is_average(token: Token) -> bool:
    return _OPERATOR.fullmatch(token.text) is not None


def read(reader: Reader, head: Token) -> Expr:
    subscript, exponent, bracket = reader.script("sub"), reader.script("sup"), reader.take()
    pieces, conditions = probabilities.sides_of_bar(bracket.inner)
    operands = [reader.read(piece, bracket) for piece in pieces]
    value = _moment(reader, head, operands, subscript, conditions)
    return build.power(value, reader.read(exponent)) if exponent else value


def unbracketed(reader: Reader, head: Token) -> Expr | None:
    """`\\mathbb{E} x y`, which reaches to the next operator or average."""
    inner = replace(reader)
    subscript, exponent = inner.script("sub"), inner.script("sup")
    if not inner.at_factor() or _initial(head) == "c":
        return None
    operand = inner.term(lambda: inner.peek().kind == "binary" or is_average(inner.peek()))
    value, reader.at = _moment(reader, head, [operand], subscript, []), inner.at
    random = {symbol for d in reader.scope.distributions for symbol in d.variables.value}
    if _rest_of_term(inner).free & random.union(operand.free - value.free):
        raise reader.error(head, f"it is unclear how far this {head} reaches", "Add brackets.")
    return build.power(value, reader.read(exponent)) if exponent else value


def _rest_of_term(reader: Reader) -> Expr:
    """Up to the next average without brackets, which looks ahead for itself."""

    def at_operator() -> bool:
        return reader.peek().kind == "binary" and reader.peek().text not in _SIGNS

    def at_unbracketed() -> bool:
        use = Name.at((*reader.tokens, Token("end")), reader.at + 1 if at_operator() else reader.at)
        return is_average(use[0].head) and not use[0].bracket

    if at_operator():
        reader.take()
    elif not reader.at_factor():
        return build.UNIT
    return reader.signed(lambda: reader.term(at_unbracketed))


def is_angled(reader: Reader, bracket: Token) -> bool:
    """Whether angle brackets are an average. With a bar inside they may be a bra and a ket."""
    has_bar = any(token.kind == "bar" for token in bracket.inner)
    is_random = bool(reader.scope.distributions) or reader.peek().kind == "sub"
    return is_random and not (has_bar and bracket.inner[0].kind != "bar")


def angled(reader: Reader, bracket: Token) -> Expr:
    head = Token("letter", r"\mathbb{E}", (), bracket.start, bracket.end)
    operand = reader.read(bracket.inner, bracket)
    return _moment(reader, head, [operand], reader.script("sub"), [])


def _initial(head: Token) -> str:
    return head.text.lower().partition("{")[2][0]


def _moment(
    reader: Reader,
    head: Token,
    operands: list[Expr],
    subscript: Tokens,
    conditions: list[Tokens],
) -> Expr:
    if len(operands) > (2 if _initial(head) == "c" else 1):
        raise Misfit(f"{head} has too many arguments")
    stated = list(map(_normalised, under_average(reader, subscript)))
    if stated and conditions:
        raise Misfit(f"put the condition of this {head} in the distribution under it")

    def averaged(body: Expr) -> Expr:
        if stated:
            return Average(body, _ordered(stated), shape=body.shape)
        return mean(reader, body, subscript, conditions, head)

    if _initial(head) == "e":
        return averaged(operands[0])
    centred = [build.subtract(operand, averaged(operand)) for operand in operands]
    return averaged(build.multiply(centred[0], build.transpose(centred[-1])))


def mean(
    reader: Reader, body: Expr, subscript: Tokens, conditions: list[Tokens], head: Token
) -> Expr:
    """Under the `~` lines that the subscript selects."""
    if events := [each for each in conditions if probabilities.is_general_event(reader, each)]:
        weight = probabilities.indicator(reader, events)
        others = [each for each in conditions if each not in events]
        parts = (build.multiply(weight, body), weight)
        return build.divide(*(mean(reader, part, subscript, others, head) for part in parts))
    if not subscript and (value := probabilities.average(reader, body, conditions, head)):
        return value
    if any(map(has_relation, conditions)):
        names = [sides_of(piece)[0] for piece in conditions]
        general = mean(reader, body, subscript, names, head)
        return probabilities.at_conditions(reader, general, conditions, head)
    if posterior := gaussian_models.posterior(reader, body, subscript, conditions):
        return posterior
    given = {variable(reader, piece, head) for piece in conditions}
    laws = _laws(reader, body, subscript, given, head)
    unreached = _random(reader, subscript, head) - given - body.free
    if not (laws or (unreached and sources(body))):
        return body
    return Average(body, laws, unreached=unreached, shape=body.shape)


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


def _normalised(law: Law) -> Law:
    """Any function can stand in a subscript, and it weighs the values only in proportion."""
    if law.name != LawName.DENSITY:
        return law
    mass = summed_out(law.parameters[0], list(law.variables))
    return replace(law, parameters=(build.divide(law.parameters[0], mass),))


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
