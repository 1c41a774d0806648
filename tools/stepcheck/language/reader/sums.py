"""Reads sums, products and extremes, with whatever stands under the sign."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from stepcheck.ir import build
from stepcheck.ir.build import Misfit
from stepcheck.ir.nodes import Expr, Ref, Relation, Target, varied
from stepcheck.ir.runs import Run, axes_of, eliminated
from stepcheck.language.names.patterns import units
from stepcheck.language.reader import calls, dots, integrals, intervals, substitution, variables
from stepcheck.language.syntax.tokens import (
    DOTS,
    GROUPING,
    Token,
    Tokens,
    has_relation,
    listed,
    sides_of,
    split,
)

if TYPE_CHECKING:
    from stepcheck.language.reader.reader import Reader

OPERATIONS = {r"\sum": "add", r"\prod": "multiply", r"\max": "Max", r"\min": "Min"}


@dataclass
class _Range:
    target: Target
    limits: tuple[Expr, Expr] | None = None
    conditions: tuple[Relation, ...] = ()
    members: tuple[Expr, ...] = ()


def large(reader: Reader) -> Expr:
    sign = reader.peek()
    if sign.text in (r"\int", r"\iint", r"\iiint"):
        return integrals.integral(reader)
    if sign.text not in OPERATIONS:
        remedy = "A limit must be a whole side of a step." if sign.text == r"\lim" else ""
        raise reader.error(
            sign, f"`{sign}` cannot be checked here", remedy or "Note the step `skip`."
        )
    operation = OPERATIONS[reader.take().text]
    below, above = _scripts(reader, sign)
    if not below:
        bracket = reader.take()
        if operation in ("add", "multiply") or bracket.text not in GROUPING:
            raise reader.error(sign, f"`{sign}` has no index", f"Write it as `{sign}_n`.")
        members = listed(bracket.inner)
        if any(len(member) == 1 and dots.has_dots(member) for member in members):
            return dots.combined(reader, members, operation)
        return build.scalar(operation, *(reader.read(member, bracket) for member in members))
    if variables.names_several(reader, below):
        return _over_several(reader, sign, below, above)
    ranges = _ranges(reader, below, above)
    outer = reader.limited
    reader.limited |= {varied(span.target).symbol for span in ranges if span.limits}
    body = _body(reader, [Run.of(span.target) for span in ranges])
    reader.limited = outer
    for span in reversed(ranges):
        body = _over(span, body, operation)
    return body


def _scripts(reader: Reader, sign: Token) -> tuple[Tokens, Tokens]:
    """`\\sum_{x_1} \\cdots \\sum_{x_n}` is read as `\\sum_{x_1, \\ldots, x_n}`."""
    below, above = reader.script("sub"), reader.script("sup")
    if below and reader.peek().text in DOTS and reader.peek(1).text == sign.text:
        gap, comma = reader.take(), replace(reader.take(), kind="punctuation", text=",")
        below, above = (
            (*below, comma, gap, comma, *reader.script("sub")),
            above + reader.script("sup"),
        )
    return below, above


def _body(reader: Reader, bound: list[Run]) -> Expr:
    outer = reader.open_sums
    reader.open_sums |= {(run, reader.nesting) for run in bound}
    body = reader.signed(reader.term)
    reader.open_sums = outer
    return body


def binds_again(reader: Reader) -> bool:
    """Whether the next factor binds what an open sum or product does, and so ends its reach."""
    ahead = 1 if reader.peek().text in ("/", r"\div", r"\cdot", r"\times") else 0
    if not reader.open_sums or (sign := reader.peek(ahead)).text not in OPERATIONS:
        return False
    below, above = _scripts(replace(reader, at=reader.at + ahead + 1), sign)
    if variables.names_several(reader, below):
        bound = _several(reader, below)[0]
    else:
        bound = (
            tuple(Run.of(span.target) for span in _ranges(reader, below, above)) if below else ()
        )
    return any((run, reader.nesting) in reader.open_sums for run in bound)


def _several(reader: Reader, below: Tokens) -> tuple[tuple[Run, ...], tuple[Run, ...]]:
    """The variables under a sign, and those that `\\setminus` takes out."""
    named, *left_out = split(below, lambda token: token.text == variables.WITHOUT)
    kept = (run for names in left_out for run in variables.read(reader, listed(names), below[0]))
    return variables.read(reader, listed(named), below[0]), tuple(kept)


def _over_several(reader: Reader, sign: Token, below: Tokens, above: Tokens) -> Expr:
    if above or has_relation(below) or sign.text == r"\prod":
        remedy = r"Write \sum_{x_1, \ldots, x_n} over their declared values, or use an index."
        raise reader.error(sign, f"this `{sign}` over several variables cannot be read", remedy)
    over, kept = _several(reader, below)
    for symbol in (run.symbol for run in over):
        if not (symbol.domain and symbol.domain.is_discrete):
            raise Misfit(f"{symbol} has no list of values to run over")
    if strays := {run.symbol for run in kept} - {run.symbol for run in over}:
        raise Misfit(f"{strays.pop()} is not among the variables from which it is taken out")
    return eliminated(_body(reader, list(over)), over, kept, OPERATIONS[sign.text])


def _over(span: _Range, body: Expr, operation: str) -> Expr:
    if span.members:
        terms = [substitution.substituted(body, span.target, member) for member in span.members]
        combine = {"add": build.add, "multiply": build.multiply}.get(operation)
        return combine(*terms) if combine else build.scalar(operation, *terms)
    symbol = varied(span.target).symbol
    discrete = symbol.domain is not None and symbol.domain.is_discrete
    if not (discrete and (span.limits or symbol.kind not in ("size", "partition"))):
        raise Misfit(f"{symbol} has no list of values to run over: declare it as an index")
    if symbol.kind == "size" and any(symbol in limit.free for limit in span.limits or ()):
        raise Misfit(f"{symbol} is both the variable of this sum and its limit")
    for other in body.free if symbol.kind == "size" else ():
        if other.domain and any(symbol in last.sizes for _, last in axes_of(other)):
            raise Misfit(f"{symbol} is a size of a name under this sign, so it cannot run")
    return build.total(body, span.target, span.limits, operation, span.conditions)


def _ranges(reader: Reader, below: Tokens, above: Tokens) -> list[_Range]:
    names, *tests = split(below, lambda token: token.text in (":", r"\mid"))
    if names and len(tests) == 1 and tests[0]:  # as in n : t_n = 1
        *outer, last = _ranges(reader, names, above)
        if last.members:
            raise reader.error(below[0], "a listed set takes no condition", "Shorten the list.")
        return [*outer, replace(last, conditions=last.conditions + reader.relations(tests[0]))]
    if [token.text for token in below] == ["substack"]:
        clauses = [piece for row in below[0].parts for piece in listed(row[0].inner)]
    else:
        clauses = listed(below)
    ranges: list[_Range] = []
    upper = reader.read(above) if above else None
    for clause in clauses:
        if not has_relation(clause):
            ranges += [_Range(reader.target(name, below[0])) for name in units(clause) or [()]]
            continue
        name, *rest = sides_of(clause)
        sign = clause[len(name)]
        if len(rest) == 2 and not reader.scope.vocabulary.is_index(name):
            name = rest[0]  # as in 1 \le i < j
        elif len(rest) > 2:  # as in 1 \le i < j \le N
            ranges += [_Range(reader.target(inner, sign)) for inner in rest[:-2]]
            name = rest[-2]
        target = reader.target(name, sign)
        fresh = all(span.target != target for span in ranges)
        ranges += [_Range(target)] * fresh
        if sign.text == "=" and fresh and upper and len(rest) == 1:
            for span in ranges:
                span.limits = span.limits or (reader.read(rest[0], sign), upper)
        elif sign.text == r"\in" and [token.text for token in rest[0]] == [r"\{"]:
            ranges[-1].members = tuple(reader.read(m, sign) for m in listed(rest[0][0].inner))
        else:
            ranges[-1].conditions += reader.relations(clause)
    for span in ranges if upper else ():
        symbol = varied(span.target).symbol
        if not span.limits and upper and symbol.domain and symbol.domain.low:
            span.limits = (symbol.domain.low, upper)
        build.require(span.limits is not None, "{} has an upper limit but no lower one", symbol)
        build.require(
            all(limit.shape.is_scalar for limit in span.limits or ()), "a limit is a scalar"
        )
    return ranges


def membership(reader: Reader, member: Expr, sign: Token, collection: Tokens) -> list[Relation]:
    """The conditions that put a member in the reals, an interval, a listed set or a class."""
    if intervals.is_interval(collection):
        return intervals.conditions(reader, member, sign, collection[0])
    match collection:
        case [Token("bracket", r"\{", [members])] if member.shape.is_scalar and not dots.has_dots(
            members
        ):
            values = [reader.read(value, sign) for value in listed(members)]
            if sign.text != r"\in":
                return [reader.relation(replace(sign, text=r"\ne"), member, v) for v in values]
            gaps = (build.subtract(member, value) for value in values)
            return [reader.relation(replace(sign, text="="), build.multiply(*gaps), build.ZERO)]
    match collection if sign.text == r"\in" else ():
        case [Token(text=r"\mathbb{R}"), *_] if isinstance(member, Ref):
            if member.symbol.kind != "real":
                raise reader.error(sign, f"{member.symbol} is not declared to take all real values")
            return []
    indicator = reader.read(collection, sign)
    if not (isinstance(indicator, Ref) and indicator.symbol.kind == "partition"):
        raise reader.error(sign, "only a class of a `partition` can be tested for a member")
    with reader.located(sign):
        place = calls.place(reader, member, indicator.shape.rows)
    inside = build.entry(indicator, place, build.UNIT)
    return [Relation("=", inside, build.number(sign.text == r"\in"))]
