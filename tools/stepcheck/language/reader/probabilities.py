"""Reads marginals, conditionals, events and independence, from a joint distribution."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from stepcheck.catalogue.laws import LAWS
from stepcheck.ir import build
from stepcheck.ir.build import Misfit
from stepcheck.ir.kinds import Kind, LawName
from stepcheck.ir.nodes import Cases, Entry, Expr, Law, Relation, Symbol, Target, is_target, varied
from stepcheck.ir.runs import Run, eliminated
from stepcheck.ir.shapes import ONE
from stepcheck.language.names.patterns import Name
from stepcheck.language.names.scope import Circle
from stepcheck.language.reader import calls, substitution, variables
from stepcheck.language.syntax.tokens import (
    Token,
    Tokens,
    arguments_of,
    has_relation,
    listed,
    sides_of,
    signs_of,
    spelled,
)
from stepcheck.source import Diagnostic

if TYPE_CHECKING:
    from stepcheck.language.reader.reader import Reader

Runs = tuple[Run, ...]


@dataclass(frozen=True)
class Joint:
    """The density of some random variables and of all those that they depend on."""

    variables: tuple[Symbol, ...]
    density: Expr
    laws: tuple[Law, ...]

    def needs_elimination(self, given: Runs) -> bool:
        """Whether there are families or parts, or a condition on an effect but not its causes."""
        fixed = {run.symbol for run in given}
        unfixed = set(self.variables) - fixed
        causes = (law.free - set(law.variables) for law in self.laws if fixed & set(law.variables))
        in_parts = any(not run.is_whole for run in given if run.symbol in self.variables)
        return in_parts or any(v.slots for v in self.variables) or any(unfixed & c for c in causes)

    def total(self, kept: Runs, weight: Expr | None = None) -> Expr:
        """The marginal of `kept`, or the sum of a quantity times the density."""
        body = build.multiply(self.density, weight) if weight else self.density
        return eliminated(body, tuple(map(Run.whole, self.variables)), kept)

    def conditioned(self, value: Expr, given: Runs) -> Expr:
        is_random = any(run.symbol in self.variables for run in given)
        return build.divide(value, self.total(given)) if is_random else value

    def admits(self, given: Runs) -> bool:
        """Whether each condition is one of the variables, or a parameter of the density."""
        return all(run.symbol in self.density.free for run in given)


def joint_of(reader: Reader, symbols: set[Symbol], letter: str = "p") -> Joint | None:
    """None unless the random ones among the symbols have densities, and there are some."""
    available = [d for d in reader.scope.distributions if (spelled(d.under) or "p") == letter]
    laws: list[Law] = []
    while found := [d for d in available if symbols.intersection(d.variables.value)]:
        available = [d for d in available if d not in found]
        laws += [distribution.law.value for distribution in found]
        symbols = symbols.union(*(law.free for law in laws))
    random = tuple(variable for law in laws for variable in law.variables)
    factors = [factor for law in laws if (factor := density_of(law))]
    in_members = any(law.bound and law.name != LawName.JOINT for law in laws)
    if not laws or len(factors) < len(laws) or in_members:
        return None
    if len(set(random)) < len(random):
        raise Misfit("two `~` lines give a distribution to the same variable: add `under q` to one")
    return Joint(random, build.multiply(*factors), tuple(laws))


def density_of(law: Law) -> Expr | None:
    """None for a named law of a continuous variable, which has better methods of its own."""
    if law.name in (LawName.DENSITY, LawName.JOINT):
        return law.parameters[0]
    named, variable = LAWS[law.name], build.ref(law.variables[0])
    is_listed = named.support.is_discrete and variable.shape.columns == ONE
    if not is_listed or (law.name == LawName.BERNOULLI and not variable.shape.is_scalar):
        return None
    return named.density(variable, *law.parameters)


def sides_of_bar(inside: Tokens) -> tuple[list[Tokens], list[Tokens]]:
    """The arguments before the bar, and those after it."""
    pieces, separators = arguments_of(inside)
    count = separators.index(r"\mid") + 1 if r"\mid" in separators else len(pieces)
    return pieces[:count], pieces[count:]


def read(reader: Reader) -> Expr | None:
    """A `p(...)` that has no meaning of its own, but is an event or comes from the joint."""
    use, end = Name.at(reader.tokens, reader.at)
    if not (use.is_density and use.bracket and use.bracket.text == "(") or use.sup:
        return None
    has_events = has_relation(use.bracket.inner)
    if not (has_events or reader.scope.distributions) or _is_named(reader, use):
        return None
    value = (
        _event(reader, use.head, use.bracket)
        if has_events
        else _derived(reader, use.head, use.bracket)
    )
    if value:
        reader.at = end
    return value


def _is_named(reader: Reader, use: Name) -> bool:
    return any(
        found.match.is_consistent and all(own == given for own, given in found.match.arguments)
        for found in calls.candidates(reader, use)
        if not found.layer
    )


def _derived(reader: Reader, head: Token, bracket: Token) -> Expr | None:
    try:
        asked, given = (
            variables.read(reader, side, bracket) for side in sides_of_bar(bracket.inner)
        )
    except Diagnostic:
        return None  # the arguments are values, so this can only be a call
    try:
        joint = joint_of(reader, {run.symbol for run in asked + given}, head.text)
    except Circle as circle:
        if any(circle.meaning is each.law for each in reader.scope.distributions):
            return None  # within the law itself, as in `x_n ~ p(x_n)`, this can only be a call
        raise
    if not (joint and joint.admits(given) and all(run.symbol in joint.variables for run in asked)):
        return None
    return joint.conditioned(joint.total(asked + given), given)


def average(reader: Reader, body: Expr, given: list[Tokens], near: Token) -> Expr | None:
    """An expectation under the joint, unless averaging one law after another serves as well."""
    events = [_assignment(reader, piece) for piece in given if has_relation(piece)]
    try:
        named = variables.read(reader, [piece for piece in given if not has_relation(piece)], near)
    except Diagnostic:
        return None
    runs = named + tuple(Run.of(target) for target, _ in events)
    joint = joint_of(reader, {*body.free, *(run.symbol for run in runs)})
    if not joint or not (events or joint.needs_elimination(runs)):
        return None
    return _at_events(joint.conditioned(joint.total(runs, body), runs), [], events, (), named)


def _random(reader: Reader) -> set[Symbol]:
    return {symbol for each in reader.scope.distributions for symbol in each.variables.value}


def is_general_event(reader: Reader, piece: Tokens) -> bool:
    """Whether it is an event that does more than give a variable a value."""
    return has_relation(piece) and any(
        test.sign != "=" or not is_target(test.left) or _random(reader) & test.right.free
        for test in reader.relations(piece)
    )


def indicator(reader: Reader, events: list[Tokens]) -> Expr:
    tests = tuple(test for event in events for test in reader.relations(event))
    for test in tests:
        domains = [symbol.domain for symbol in _random(reader) & test.free if symbol.domain]
        if not (domains and test.shape.is_scalar):
            raise Misfit("an event compares scalars, of which one is random")
        if test.sign == "=" and not all(domain.is_discrete for domain in domains):
            raise Misfit("an equation of continuous variables has no probability of its own")
    return build.indicator(tests)


def at_conditions(reader: Reader, value: Expr, given: list[Tokens], near: Token) -> Expr:
    """A quantity conditioned on variables, at the values that the events give them."""
    events = [_assignment(reader, piece) for piece in given if has_relation(piece)]
    if any(varied(target).symbol.kind == Kind.ONEHOT for target, _ in events):
        raise Misfit("condition on the whole 1-of-K vector here, and not on an event")
    _require_fixed_values(reader, events, ())
    return _at_events(value, [], events, (), _variables_among(reader, given, near))


Event = tuple[Target, Expr]


def _require_fixed_values(reader: Reader, events: list[Event], others: Runs) -> None:
    named = {varied(target).symbol for target, _ in events} | {run.symbol for run in others}
    if any((named | _random(reader)) & value.free for _, value in events):
        raise Misfit("an event gives a variable a value that is not random, as in p(a = 1)")


def _event(reader: Reader, head: Token, bracket: Token) -> Expr:
    """`p(a = 0 \\mid b)` is `p(a \\mid b)` at a = 0."""
    sides = sides_of_bar(bracket.inner)
    asked, given = ([_assignment(reader, e) for e in side if has_relation(e)] for side in sides)
    free_asked, free_given = (_variables_among(reader, side, bracket) for side in sides)
    _require_fixed_values(reader, asked + given, free_asked)
    inside = bracket.inner
    for piece in filter(has_relation, sides[0] + sides[1]):
        start = next(at for at, token in enumerate(inside) if token is piece[0])
        inside = (*inside[:start], *_variable_of(reader, piece), *inside[start + len(piece) :])
    # The call stands where the event does, so it must not be taken for something already read.
    call = replace(reader, memo={}).read((head, replace(bracket, parts=(inside,))))
    return _at_events(call, asked, given, free_asked, free_given)


def _variables_among(reader: Reader, side: list[Tokens], near: Token) -> Runs:
    """The variables that stand beside the events, leaving out any values and labels."""
    pieces = [piece for piece in side if not has_relation(piece)]
    found: Runs = ()
    for group in (pieces, *([piece] for piece in pieces)):
        try:
            found += variables.read(reader, group, near)
        except Diagnostic:
            continue
        if group is pieces:
            break
    return found


def _assignment(reader: Reader, event: Tokens) -> Event:
    signs = signs_of(event)
    if [sign.text for sign in signs] != ["="]:
        remedy = "Write it as a sum or an integral of the distribution."
        raise reader.error(signs[0], "only an event such as `a = 1` can be read", remedy)
    name, number = sides_of(event)
    target, value = reader.target(name, signs[0]), reader.read(number, signs[0])
    if not (
        isinstance(target, Entry) and varied(target).symbol.kind == Kind.ONEHOT and target.column
    ):
        return target, build.relation("=", target, value).right
    if value != build.UNIT:
        raise reader.error(signs[0], "an event on a 1-of-K variable names the entry that is 1")
    is_vector = target.base.shape.columns == ONE
    vector = varied(target) if is_vector else build.entry(target.base, target.row, None)
    place = target.row if is_vector else target.column
    assert place
    k = build.counter("class", varied(target).symbol.span, vector.shape.rows)
    return vector, build.stack(build.scalar("KroneckerDelta", build.ref(k), place), k, None)


def _variable_of(reader: Reader, event: Tokens) -> Tokens:
    """The variable of an event, as it is written: `\\mathbf{z}_n` for `z_{nk} = 1`."""
    name, target = sides_of(event)[0], _assignment(reader, event)[0]
    if reader.read(name) == target:
        return name
    for letter in list(reader.scope.bindings):
        for _, binding in reader.scope.candidates(letter):
            if binding.kind in (Kind.ONEHOT, Kind.PART) and (
                found := _respelled(reader, name, binding.pattern.name, target)
            ):
                return found
    raise reader.error(name[0], "this event's 1-of-K vector has no name", "Name its `rows`.")


def _respelled(reader: Reader, entry: Tokens, whole: Name, target: Target) -> Tokens:
    """`whole` with all the entry's indices but the last, if that is the target."""
    script = entry[-1]
    indices = listed(script.inner)
    kept = script.inner[: -len(indices[-1]) - 1] if indices[1:] else script.inner[:-1]
    head = replace(whole.head, start=entry[0].start, end=entry[0].end)
    name = (head, replace(script, parts=(kept,))) if kept else (head,)
    try:
        return name if replace(reader, memo={}).read(name) == target else ()
    except Diagnostic:
        return ()


def _at_events(
    value: Expr, asked: list[Event], given: list[Event], free_asked: Runs, free_given: Runs
) -> Expr:
    """Impossible outcomes have probability zero, and impossible conditions leave it undefined."""

    def at(body: Expr) -> Expr:
        for target, outcome in given + asked:
            body = substitution.substituted(body, target, outcome)
        return body

    def possible(events: list[Event], others: Runs) -> tuple[Relation, ...]:
        # Two arguments may be one variable, as z_m and z_n are where m = n.
        set_here = [varied(target).symbol for target, _ in asked + given]
        tests = [test for event in events for test in _in_range(*event)]
        tests += [
            build.relation("=", at(target), outcome)
            for target, outcome in events
            if set_here.count(varied(target).symbol) > 1
        ]
        for run in (run for run in others if run.symbol in set_here):
            member, counters = run.members()
            change: Expr = build.squared_norm(build.subtract(at(member), member))
            for counter, limits in counters:
                change = build.total(change, counter, limits)
            tests.append(Relation("=", change, build.ZERO))
        return tuple(tests)

    result = at(value)
    if tests := possible(asked, free_asked):
        result = Cases(((tests, result), ((), build.ZERO)), shape=result.shape)
    if tests := possible(given, free_given):
        result = Cases(((tests, result),), shape=result.shape)
    return result


def _in_range(target: Target, outcome: Expr) -> list[Relation]:
    symbol = varied(target).symbol
    domain, tests = symbol.domain, list[Relation]()
    if not domain:
        raise Misfit(f"{symbol} is defined by a formula, so it cannot be set by an event")
    if domain.kind == Kind.ONEHOT:
        return [Relation("=", build.squared_norm(outcome), build.UNIT)]
    if outcome.shape.is_scalar:
        low = build.ZERO if domain.kind == Kind.POSITIVE else domain.low
        ends = ((low, r"\le"), (domain.high, r"\ge"))
        infinite = (build.INFINITY, build.negate(build.INFINITY))
        tests += [Relation(sign, end, outcome) for end, sign in ends if end and end not in infinite]
        if domain.is_discrete:
            tests.append(Relation("=", build.scalar("floor", outcome), outcome))
    if domain.is_discrete:
        for condition in build.allowed(target):
            sides = (substitution.substituted(side, target, outcome) for side in condition.children)
            tests.append(Relation(condition.sign, *sides))
    return tests
