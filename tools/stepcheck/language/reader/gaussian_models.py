"""Reads the conditional expectations and the densities of a linear Gaussian model."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from stepcheck.ir import build
from stepcheck.ir.build import Misfit
from stepcheck.ir.gaussian_models import GaussianModel, LogMarginal, Posterior, Selection
from stepcheck.ir.kinds import LawName
from stepcheck.ir.nodes import Count, Expr, Law, Reduce, Ref, Relation, Symbol, walk
from stepcheck.language.names.patterns import Name
from stepcheck.language.names.scope import Lazy
from stepcheck.language.reader import calls
from stepcheck.language.syntax.tokens import DOTS, Token, Tokens, arguments_of, spelled

if TYPE_CHECKING:
    from stepcheck.language.reader.reader import Reader

# Only those that are reached are read, for a law may hold an expectation itself.
Laws = dict[Symbol, Lazy[Law]]


def posterior(reader: Reader, body: Expr, under: Tokens, given: list[Tokens]) -> Expr | None:
    """The expectation, unless its laws can be taken one at a time with `given` held fixed."""
    laws = _declared(reader, under)
    observed = _selections(reader, given, laws)
    if observed is None:
        return None
    reached = body.free.union(*(selection.free for selection in observed))
    random = _unobserved(reached, observed, laws)
    if not random or any(laws[variable].value.name != LawName.NORMAL for variable in random):
        return None
    observed = [selection for selection in observed if selection.first.symbol in random]
    is_chain = any(variable in laws[variable].value.free for variable in random)
    if not is_chain and all(_holds_fixed(each, body, laws) for each in observed):
        return None
    model = GaussianModel(tuple(laws[variable].value for variable in random))
    return Posterior(body, model.laws, model, tuple(observed), shape=body.shape)


def density(reader: Reader, use: Name) -> Expr | None:
    """An undeclared `p(S \\mid T)`, or `q(S \\mid T)` for the laws `under q`."""
    assert use.bracket
    laws = _declared(reader, () if use.head.text == "p" else (use.head,))
    pieces, separators = arguments_of(use.bracket.inner)
    count = separators.index(r"\mid") + 1 if r"\mid" in separators else len(pieces)
    if use.sub or use.sup or not laws:
        return None
    own, given = (_selections(reader, part, laws) for part in (pieces[:count], pieces[count:]))
    if not own or given is None:
        return None
    random = _unobserved(frozenset(s.first.symbol for s in own + given), given, laws)
    if any(laws[variable].value.name != LawName.NORMAL for variable in random):
        return None
    if any(selection.first.symbol not in random for selection in own):
        raise Misfit(f"{use} needs random variables before its bar, and none that is given")
    model = GaussianModel(tuple(laws[variable].value for variable in random))
    given = [selection for selection in given if selection.first.symbol in random]
    joint: Expr = LogMarginal(model, (*own, *given))
    reader.take()
    if given:
        joint = build.subtract(joint, LogMarginal(model, tuple(given)))
    return build.scalar("exp", joint)


def independence(lists: list[tuple[Reader, list[Tokens]]]) -> Relation | None:
    """That the first two lists are independent given the third, in logarithms of densities."""
    laws = _declared(lists[0][0], ())
    first, second, given = (_selections(reader, pieces, laws) for reader, pieces in lists)
    if not first or not second or given is None:
        return None
    random = _unobserved(frozenset(s.first.symbol for s in first + second + given), given, laws)
    if any(laws[variable].value.name != LawName.NORMAL for variable in random):
        return None
    if any(selection.first.symbol not in random for selection in first + second):
        return None
    model = GaussianModel(tuple(laws[variable].value for variable in random))
    observed = [selection for selection in given if selection.first.symbol in random]

    def marginal(own: list[Selection]) -> Expr:
        return LogMarginal(model, (*own, *observed)) if own or observed else build.ZERO

    together = build.add(marginal(first + second), marginal([]))
    return Relation("=", together, build.add(marginal(first), marginal(second)))


def _declared(reader: Reader, under: Tokens) -> Laws:
    chosen = [each for each in reader.scope.distributions if each.under == under]
    return {variable: each.law for each in chosen for variable in each.variables.value}


def _ancestors(symbols: frozenset[Symbol], laws: Laws) -> list[Symbol]:
    """These and all that they depend on, where they have laws, in the order of declaration."""
    found = symbols.intersection(laws)
    while (
        more := found.union(*(laws[each].value.free for each in found)).intersection(laws)
    ) != found:
        found = more
    return [symbol for symbol in laws if symbol in found]


def _unobserved(reached: frozenset[Symbol], given: list[Selection], laws: Laws) -> list[Symbol]:
    """The variables of the model. One that is given with all its ancestors is a parameter."""
    whole = {each.first.symbol for each in given if each == _everything(each.first.symbol)}
    return [
        variable
        for variable in _ancestors(reached, laws)
        if not whole.issuperset(_ancestors(frozenset([variable]), laws))
    ]


def _holds_fixed(given: Selection, body: Expr, laws: Laws) -> bool:
    """Whether a member with no random parent is given, and the body is about that member alone."""
    family = given.first.symbol
    own = build.ref(family)
    if given != Selection(own, own) or laws[family].value.free.intersection(laws):
        return False
    parts = list(walk(body, *(laws[each].value for each in _ancestors(body.free, laws))))
    members = (part for part in parts if isinstance(part, Ref) and part.symbol in laws)
    return not any(isinstance(part, Reduce) and part.bound & own.free for part in parts) and all(
        member.indices in ((), own.indices) for member in members
    )


def _everything(symbol: Symbol) -> Selection:
    ends = (tuple(Count(slot.range[end]) for slot in symbol.slots) for end in (0, 1))
    return Selection(*(replace(build.ref(symbol), indices=indices) for indices in ends))


def _selections(reader: Reader, pieces: list[Tokens], laws: Laws) -> list[Selection] | None:
    """None if a piece is no variable, member, family or run with dots."""
    if not laws and pieces:
        return None
    found: list[Selection] = []
    remaining = iter(pieces)
    for piece in remaining:
        is_run = len(piece) == 1 and piece[0].text in DOTS
        selection = _selection(reader, next(remaining, ()) if is_run else piece, laws)
        if selection is None:
            return None
        if is_run:
            selection = Selection(_start_of_run(found, selection.last), selection.last)
        found.append(selection)
    return found


def _start_of_run(before: list[Selection], last: Ref) -> Ref:
    """Takes the member before the dots off the list."""
    start = before.pop() if before else None
    is_member = start and start.first is start.last and last.indices
    if not (start and is_member and start.first.symbol is last.symbol):
        raise Misfit("these dots must stand between two members of one family")
    if before and before[-1].first is before[-1].last and before[-1].last.symbol is last.symbol:
        stride = build.as_dim(build.subtract(start.first.indices[0], before[-1].last.indices[0]))
        if stride and stride.constant not in (None, 1):
            raise Misfit("a run with dots must go through a family in steps of one")
    return start.first


def _selection(reader: Reader, tokens: Tokens, laws: Laws) -> Selection | None:
    name = Name.of(tokens)
    if name is None:
        return None
    if not name.sub and not calls.candidates(reader, name):
        families = [each for each in laws if each.slots and _is_family(name.head, each)]
        return _everything(families[0]) if len(families) == 1 and not name.sup else None
    value = reader.read(tokens)
    if not isinstance(value, Ref) or (value.symbol.body and value.free.intersection(laws)):
        return None
    return Selection(value, value)


def _is_family(head: Token, family: Symbol) -> bool:
    """`x` or `X` names all the `x_n`."""
    letter = family.name.partition("_")[0]
    return spelled([head]) == letter or spelled([head]).lower() == letter
