"""What one step asserts, with its notes given a meaning."""

import re
from dataclasses import dataclass, replace
from functools import partial

from stepcheck.ir import build
from stepcheck.ir.nodes import (
    Apply,
    Expr,
    Filled,
    Ref,
    Relation,
    Substitute,
    Symbol,
    Target,
    varied,
    walk,
)
from stepcheck.language import independence
from stepcheck.language.declare.definitions import read_side, settled
from stepcheck.language.declare.narrowing import Narrowing, read_narrowing
from stepcheck.language.everywhere import at_every_value
from stepcheck.language.names.scope import Scope
from stepcheck.language.reader import differentials, expectations, intervals, primes
from stepcheck.language.reader.builtins import CONST, ORDER, SIGN_CHOICE
from stepcheck.language.reader.reader import CONDITION_SIGNS, MIRRORED, Reader
from stepcheck.language.rounding import last_digit, within_half
from stepcheck.language.syntax.check_block import stripped
from stepcheck.language.syntax.independence import DEPENDENCE_SIGNS, PERPENDICULARS
from stepcheck.language.syntax.steps import DEFINING_SIGNS, Step
from stepcheck.language.syntax.tokens import Tokens, fragment, listed, spelled, split
from stepcheck.source import Diagnostic, Excerpt

SYNONYMS = {r"\approx": r"\simeq"} | dict.fromkeys(DEFINING_SIGNS, "=")
JUDGED_SIGNS = (*CONDITION_SIGNS, *MIRRORED, r"\propto", r"\simeq", r"\to")

# The arrows of a limit, each with the side that it comes from.
_APPROACHES = {r"\to": 0, r"\downarrow": 1, r"\searrow": 1, r"\uparrow": -1, r"\nearrow": -1}


@dataclass(frozen=True)
class Limit:
    variable: Target
    point: Expr
    # 1 from above, -1 from below, 0 from wherever the variable can come.
    side: int = 0
    rate: Expr | None = None


@dataclass(frozen=True)
class Claim:
    relation: Relation
    # From `when`, `const in`, `as` and `assume for`.
    cases: tuple[Relation, ...] = ()
    varying: tuple[Symbol, ...] = ()
    limit: Limit | None = None
    unknowns: tuple[Symbol, ...] = ()
    tested: tuple[Narrowing, ...] = ()
    in_general: bool = False
    # For a hypothesis that sets a derivative to zero, the variables of that derivative.
    stationary_in: frozenset[Symbol] = frozenset()

    @property
    def parts(self) -> tuple[Expr, ...]:
        limit = (self.limit.variable, self.limit.point, self.limit.rate) if self.limit else ()
        return (self.relation, *self.cases, *filter(None, limit))

    @property
    def indices(self) -> tuple[Symbol, ...]:
        return tuple(dict.fromkeys(index for part in self.parts for index in part.free_indices))


def sign_of(step: Step) -> str:
    return SYNONYMS.get(step.sign.text, step.sign.text)


def printed(side: Expr, name: str) -> list[Ref]:
    """The `const` or `O` terms that stand in a side itself."""
    nodes = walk(side, through_definitions=False)
    return [n for n in nodes if isinstance(n, Ref) and n.symbol.hidden and n.symbol.name == name]


def _stated(step: Step, scope: Scope) -> tuple[Relation, Limit | None]:
    if step.sign.text in PERPENDICULARS:
        return independence.factorisation(step, scope), None
    if step.sign.text == r"\in" and intervals.is_interval(step.right.tokens):
        reader, member = Reader(scope, step.right.source), read_side(step.left, scope, step)
        inside = intervals.claim(reader, member, step.sign, step.right.tokens[0])
        settled(inside, step.span)
        return inside, None
    if sign_of(step) not in JUDGED_SIGNS:
        message = f"a relation with `{step.sign}` cannot be checked"
        raise Diagnostic(
            step.span, message, "Note it `% say`, or `% skip: REASON` if it is a claim."
        )
    sign, sides, limit = replace(step.sign, text=sign_of(step)), list[Expr](), None
    for side in (step.left, step.right):
        if [token.text for token in side.tokens[:2]] == [r"\lim", "_"]:
            approach = _approach(Reader(scope, side.source), side.tokens[1].inner)
            if sign.text not in ("=", r"\to") or limit not in (None, approach):
                raise Diagnostic(step.span, "a limit can be equated to a value or to a like limit")
            limit, side = approach, replace(side, tokens=side.tokens[2:])
            sides.insert(0, read_side(side, scope, step))
            sign = replace(sign, text=r"\to")
        else:
            sides.append(read_side(side, scope, step))
    one_limit = limit and not all(s.tokens[0].text == r"\lim" for s in (step.left, step.right))
    if limit and one_limit and varied(limit.variable).symbol in sides[1].free:
        raise Diagnostic(step.span, "a limit cannot depend on its own variable")
    for source in step.noted("as"):
        limit = _limit(source, scope)
    reader = Reader(scope, step.right.source)
    relation = _either_sign(reader.relation(sign, *sides))
    settled(relation, step.span)
    return relation, limit


def read_claim(step: Step, scope: Scope) -> Claim:
    relation, limit = _stated(step, scope)
    cases = [Reader(scope, case.source).relations(case.tokens) for case in step.cases]
    cases += [Reader(scope, s).relations(fragment(s, scope.macros)) for s in step.noted("when")]
    cases += map(partial(_given, scope), step.given)
    _require_an_array(relation, step)
    if SIGN_CHOICE not in relation.free:
        cases = [_neither_sign(case) for found in cases for case in found]
    relations = (relation, *(case for found in cases for case in found if settled(case, step.span)))
    _require_one_variable(relations, step)
    everywhere, unknowns = _assumed_for(step)
    for symbol in _symbols(everywhere, scope):
        with Reader(scope, step.right.source).located(step.sign):
            relations = at_every_value(relations, symbol, step.span)
    if step.sign.text in PERPENDICULARS:
        relations = independence.asserted(relations, step, scope)
    return Claim(
        relations[0],
        relations[1:],
        _symbols(step.noted("const"), scope),
        limit,
        _symbols(unknowns, scope),
        tuple(read_narrowing(source, scope) for source in step.noted("tested")),
        in_general=bool(step.noted("in")) or step.sign.text in DEPENDENCE_SIGNS,
    )


def require_readable(step: Step, scope: Scope) -> None:
    """A remark needs only its symbols and shapes, so any differentials will do in it."""
    try:
        read_claim(step, scope)
    except Diagnostic:
        left, right = (
            replace(side, tokens=differentials.without_ds(Reader(scope, side.source, side.tokens)))
            for side in (step.left, step.right)
        )
        if (left.tokens, right.tokens) == (step.left.tokens, step.right.tokens):
            raise
        read_claim(replace(step, left=left, right=right), scope)


def _assumed_for(step: Step) -> tuple[list[Excerpt], list[Excerpt]]:
    """The names after `assume for all`, and those after a plain `assume for`."""
    everywhere, unknowns = [], []
    for source in step.noted("assume"):
        if word := re.match(r"all\b", source.text):
            everywhere.append(stripped(source, word.end()))
        elif source.text:
            unknowns.append(source)
    return everywhere, unknowns


def _require_an_array(relation: Relation, step: Step) -> None:
    """Among scalars, an undeclared `I` is more likely a forgotten name than the number 1."""
    nodes = list(walk(relation, through_definitions=False))
    has_identity = any(isinstance(node, Filled) and node.pattern == "identity" for node in nodes)
    if has_identity and all(node.shape.is_scalar for node in nodes):
        message = "`I` is not declared, and no array makes it an identity matrix here"
        raise Diagnostic(step.span, message, "Declare it, or write 1.")


def _require_one_variable(relations: tuple[Relation, ...], step: Step) -> None:
    """Where a second symbol is about, `(y^2)'` may well mean a derivative by that."""
    printed_sides = (step.left, step.right)
    if not any(primes.has_primed_bracket(side.tokens) for side in printed_sides):
        return
    is_clear = primes.only_variable(relations) and not step.noted("from")
    if primes.is_of_scalars(relations[0]) and not is_clear:
        raise Diagnostic(step.span, *primes.UNCLEAR)


def _given(scope: Scope, step: Step) -> tuple[Relation, ...]:
    """What stands on the other side of an arrow, with its own conditions."""
    if step.is_alternative:
        message = 'relations joined by "or" cannot be given by an arrow'
        raise Diagnostic(step.span, message, "Write an implication for each of them.")
    claim = read_claim(replace(step, given=[]), scope)
    is_plain = not (claim.in_general or printed(claim.relation, CONST))
    if claim.relation.sign not in CONDITION_SIGNS or not is_plain:
        message = "only an equation or an inequality can be given by an arrow"
        raise Diagnostic(step.span, message, "Write the constant or the limit out.")
    relations = (claim.relation, *claim.cases)
    if step.sign.text in PERPENDICULARS:
        return independence.imposed(relations, step, scope)
    return relations


def qualifiers(step: Step, scope: Scope) -> tuple[tuple[str, str], ...]:
    """The notes that narrow a step, as LaTeX for the page."""
    found = []
    for keyword, label in (("when", "when"), ("const", "const in"), ("as", "as")):
        for source in step.noted(keyword):
            pieces = (spelled(fragment(piece, scope.macros)) for piece in _limit_pieces(source))
            found.append((label, r", \text{ error } ".join(pieces)))
    for source in _assumed_for(step)[0]:
        found.append(("for all", spelled(fragment(source, scope.macros))))
    if step.noted("in"):
        found.append(("in general", ""))
    return tuple(found)


def _symbols(sources: list[Excerpt], scope: Scope) -> tuple[Symbol, ...]:
    found = []
    for source in sources:
        reader, tokens = Reader(scope, source), fragment(source, scope.macros)
        for name in listed(tokens):
            symbol = expectations.variable(reader, name, tokens[0] if tokens else reader.peek())
            if not symbol.domain or symbol.kind == "size":
                what = "a size" if symbol.domain else "defined by a formula"
                remedy = "Name the declared symbols that vary."
                raise reader.error(name[0], f"{symbol} is {what}, so it cannot vary here", remedy)
            found.append(symbol)
    return tuple(found)


def _limit_pieces(source: Excerpt) -> list[Excerpt]:
    if error := re.search(r",\s*error\b", source.text):
        return [stripped(source, 0, error.start()), stripped(source, error.end())]
    return [source]


def _limit(source: Excerpt, scope: Scope) -> Limit:
    approach, *error = _limit_pieces(source)
    limit = _approach(Reader(scope, approach), fragment(approach, scope.macros))
    for order in error:
        tokens = fragment(order, scope.macros)
        if [token.text for token in tokens] not in (["O", "("], [r"\mathcal{O}", "("]):
            raise Diagnostic(order.span(), "this rate cannot be read", "Write it like `O(x^2)`.")
        limit = replace(limit, rate=Reader(scope, order).read(tokens[1].inner))
    return limit


def _approach(reader: Reader, tokens: Tokens) -> Limit:
    pieces = split(tokens, lambda token: token.text in _APPROACHES)
    if len(pieces) != 2 or not all(pieces):
        near = tokens[0] if tokens else reader.peek()
        raise reader.error(near, "this limit cannot be read", "Write it like `x -> 0`.")
    variable, point = reader.target(pieces[0], tokens[0]), pieces[1]
    side = {"^{+}": 1, "^{-}": -1}.get(str(point[-1]), 0)
    value = reader.read(point[:-1] if side else point, tokens[0])
    if value not in (build.INFINITY, build.negate(build.INFINITY)):
        side = side or _APPROACHES[tokens[len(pieces[0])].text]
        value = reader.relation(replace(tokens[0], text="="), variable, value).right
    return Limit(variable, settled(value, reader.source.span()), side)


def _either_sign(relation: Relation) -> Relation:
    """An equation with ± on its right alone holds for one sign, and any other for both."""
    if relation.sign != "=" or SIGN_CHOICE not in relation.right.free - relation.left.free:
        return relation
    gap = Apply("squared_norm", (build.subtract(relation.left, relation.right),))
    nearest = build.total(build.scalar("sqrt", gap), build.ref(SIGN_CHOICE), operation="Min")
    return Relation("=", nearest, build.ZERO)


def _neither_sign(case: Relation) -> tuple[Relation, ...]:
    """The condition `x \\ne \\pm 1` leaves out both values."""
    if case.sign != r"\ne" or SIGN_CHOICE not in case.free:
        return (case,)

    def chosen(side: Expr, choice: Expr) -> Expr:
        return Substitute(side, build.ref(SIGN_CHOICE), choice, shape=side.shape)

    return tuple(
        replace(case, left=chosen(case.left, choice), right=chosen(case.right, choice))
        for choice in (build.ZERO, build.UNIT)
    )


def assertable(claim: Claim, step: Step) -> Claim:
    """The claim, if its sign and its notes agree, with a printed O(...) turned into a rate."""
    relation, limit = claim.relation, claim.limit

    def refuse(message: str, remedy: str) -> Diagnostic:
        return Diagnostic(step.span, message, remedy)

    if step.obstacle:
        raise step.obstacle
    if claim.in_general and relation.sign != r"\ne":
        raise refuse("`in general` goes with \\ne", "Remove it.")
    is_rounded = relation.sign == r"\simeq" and relation.shape.is_scalar and not limit
    if is_rounded and (unit := last_digit(step.right.tokens) or last_digit(step.left.tokens)):
        relation = within_half(relation, unit)
        claim = replace(claim, relation=relation)
    orders = [printed(side, ORDER) for side in relation.children]
    approximate = relation.sign in (r"\to", r"\simeq") or any(orders)
    if approximate and not limit:
        raise refuse("this step needs its limit", "Add a note such as `% as x -> 0`, or `% say`.")
    if limit and (relation.sign not in ("=", r"\to", r"\simeq") or not approximate):
        raise refuse("an `as` note goes with \\to, \\simeq or a printed O(...)", "Remove it.")
    has_const = bool(printed(relation, CONST))
    scalars_proportional = relation.sign == r"\propto" and relation.shape.is_scalar
    if (has_const or scalars_proportional) and not claim.varying:
        raise refuse("this step does not say what the constant is free of", "Add `% const in x`.")
    if claim.varying and not (relation.sign == r"\propto" or has_const):
        raise refuse("`const in` goes with `+ \\mathrm{const}` or \\propto", "Remove it.")
    if claim.varying and relation.sign not in ("=", r"\propto") and not limit:
        raise refuse("a constant cannot be checked under this sign", "Write the constant out.")
    if not (limit and any(orders)):
        return claim
    at = 1 if orders[1] else 0
    sides = list(relation.children)
    whole = sides[at]
    for term in orders[at]:
        sides[at] = Substitute(sides[at], term, build.ZERO, shape=whole.shape)
    rate = build.subtract(whole, sides[at])
    relation = Relation(r"\simeq", *sides, shape=relation.shape)
    return replace(claim, relation=relation, limit=replace(limit, rate=rate))
