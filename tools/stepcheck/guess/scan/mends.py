"""Looks for one small edit that makes a failing step hold."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, pairwise

import numpy as np

from stepcheck.evaluate import Unevaluable
from stepcheck.guess.draft import Declared
from stepcheck.guess.scan.agreement import Agreement, agreement, screen_for
from stepcheck.guess.scan.lending import Pair, bare
from stepcheck.guess.scan.readings import Context, Guess, guesses, guesses_given
from stepcheck.guess.scan.rewriting import MINUS, ONE, sup
from stepcheck.guess.spelling import is_capital, is_plain, is_transpose, split_sup, stem
from stepcheck.ir.build import Misfit
from stepcheck.ir.nodes import WHOLE_KINDS
from stepcheck.language.claims import Claim
from stepcheck.language.names.patterns import Name
from stepcheck.language.names.scope import Scope
from stepcheck.language.reader.reader import Reader
from stepcheck.language.syntax.steps import Step
from stepcheck.language.syntax.tokens import Token, Tokens, deep, has_relation, word
from stepcheck.mutation.typos import RULES, Change, Place, Rule, Typo, typos
from stepcheck.source import Diagnostic

# A longer deletion is more likely a hypothesis at work than a slip.
MOST_DELETED = 4
MOST_EDITS = 400
# An edit after which all is guessed or solved again costs more, so only short steps get those.
MOST_COSTLY_EDITS, MOST_SOLVED_TOKENS = 24, 30
_TWO = Token("number", "2")
_RESTORED = {"square": (_TWO,), "inverse": (MINUS, ONE)}
_TRANSPOSE = (Token("letter", word("T")),)
_PAIRS = {r"\sin": r"\cos", r"\sinh": r"\cosh", r"\log": r"\exp", r"\sum": r"\prod"}
_SWAPPED = _PAIRS | {b: a for a, b in _PAIRS.items()} | {r"\ln": r"\exp"}
_RENAMINGS = ("name", "look-alike", "index")
_ARITHMETIC = ("sign", "coefficient", "number", "exponent")
_LEADING = ("letter", "number", "fraction")
_FACTORS = ("letter", "bracket")


@dataclass(frozen=True)
class Mend:
    # 0 for the left side and 1 for the right.
    place: int
    typo: Typo


def _restored(has_arrays: bool, place: Place) -> Iterator[Change]:
    """What the typos of `mutate` take away."""
    tokens = place.tokens
    if place.script in ("", "sup") and tokens and tokens[0].kind != "binary":
        yield "sign", 0, 1, (MINUS, tokens[0])
    for at, token in enumerate(tokens):
        end = place.unit_end(at)
        is_unraised = place.script == "" and tokens[end - 1].kind != "sup"
        if token.kind == "number" and token.text.isdigit() and int(token.text) > 1:
            yield "number", at, at + 1, (replace(token, text=str(int(token.text) - 1)),)
        elif token.text in _SWAPPED:
            yield "function", at, at + 1, (replace(token, text=_SWAPPED[token.text]),)
        elif token.kind == "fraction":
            yield "fraction", at, at + 1, (replace(token, parts=token.parts[::-1]),)
        elif token.kind == "root":
            yield "root", at, at + 1, (Token("bracket", "(", token.parts[:1]),)
        elif token.kind in _FACTORS and not is_plain(token.inner) and is_unraised:
            for kind, power in _powers(has_arrays).items():
                yield kind, at, end, (*tokens[at:end], sup(*power))


def _factors(sizes: list[Name], place: Place) -> Iterator[Change]:
    """A term lacks a 2, or the count of a sum; or its coefficient is another."""
    tokens = place.tokens if place.script == "" else ()
    for at, token in enumerate(tokens):
        if token.kind == "number" and token.text.isdigit() and 1 < int(token.text) < 10:
            for number in {2 * int(token.text), int(token.text) - 2, int(token.text) + 2} - {0}:
                yield "number", at, at + 1, (replace(token, text=str(number)),)
        elif token.kind in _FACTORS and (not at or tokens[at - 1].text in ("+", "-")):
            end = place.unit_end(at)
            for factor in (_TWO, *(size.head for size in sizes)):
                yield "coefficient", at, end, (factor, *tokens[at:end])


def _swapped(place: Place) -> Iterator[Change]:
    """Two neighbouring matrices in plain type."""
    for at, token in enumerate(place.tokens):
        middle = place.unit_end(at)
        pair = (token, *place.tokens[middle : middle + 1])
        if pair[1:] and all(each.kind == "letter" and is_capital(each) for each in pair):
            end = place.unit_end(middle)
            yield "swapped factors", at, end, place.tokens[middle:end] + place.tokens[at:middle]


def _transposes(place: Place) -> Iterator[Change]:
    for at, token in enumerate(place.tokens if place.script == "" else ()):
        end = place.unit_end(at)
        unit = place.tokens[at:end]
        if token.kind in _FACTORS and unit[-1].kind != "sup":
            yield "transpose", at, end, (*unit, sup(*_TRANSPOSE))
        elif token.kind in _FACTORS and len(unit[-1].inner) == 1 and is_transpose(unit[-1].inner):
            yield "transpose", at, end, unit[:-1]


def _powers(has_arrays: bool) -> dict[str, Tokens]:
    return ({"transpose": _TRANSPOSE} if has_arrays else {}) | _RESTORED


def _other_names(names: list[Name], strays: frozenset[Name], place: Place) -> Iterator[Change]:
    """A name that stands on one side only may be a slip for any; others, for one like them."""
    for at, token in enumerate(place.tokens if place.script in ("", "sup") else ()):
        if token.kind == "letter":
            use = Name.at(place.tokens, at)[0]
            own = Name(token, use.sub)
            for name in (name for name in names if name != own and not split_sup(use.sup)[0]):
                if strays & {own, name} or not strays:
                    new = (name.head, *[Token("sub", "_", (name.sub,))] * bool(name.sub))
                    yield "name", at, at + 1 + bool(use.sub), new


def _lost_factors(factors: list[Tokens], place: Place) -> Iterator[Change]:
    """A factor that did not reach every term, when a bracket was multiplied out."""
    tokens = place.tokens
    for at in range(1, len(tokens)) if place.script == "" else ():
        if tokens[at - 1].text in ("+", "-"):
            end = place.unit_end(at)
            yield from (("factor", at, end, (*each, *tokens[at:end])) for each in factors)


def _leading_factors(side: Tokens) -> list[Tokens]:
    """Those that stand directly before a bracket."""
    brackets = (at for at, token in enumerate(side) if token.kind == "bracket")
    starts = [at for at, token in enumerate(side) if token.kind not in ("sub", "sup")]
    units = (side[max((s for s in starts if s < at), default=at) : at] for at in brackets)
    return [unit for unit in dict.fromkeys(units) if unit and unit[0].kind in _LEADING]


def _is_slip(typo: Typo, has_arrays: bool) -> bool:
    before, after = (list(deep(tokens)) for tokens in (typo.before, typo.after))
    if typo.kind in _RENAMINGS:
        # A bar or a hat that goes is a mean or an estimate at work, and so is another array.
        is_accent = stem(before[0]) == stem(after[0]) and before[0] != after[0]
        return not (is_accent or has_arrays and before[0] != after[0])
    return len(before) - len(after) <= MOST_DELETED


def _events(side: Tokens) -> list[Token]:
    """`p(t = 0)` may well equal `p(t = 1)`, and `E(x)` may equal `E(y)`."""
    return [
        token
        for before, token in pairwise((ONE, *deep(side)))
        if token.kind == "bracket"
        and (has_relation(token.inner) or before.text == word("E") and is_plain(token.inner))
    ]


def _is_identity(claim: Claim) -> bool:
    """Where names cancel, an edit has more likely made both sides trivial."""
    left, right = (
        {s for s in side.free if s.kind not in WHOLE_KINDS} for side in claim.relation.children
    )
    printed = {symbol for symbol in left ^ right if not (symbol.hidden or symbol.body)}
    return not printed and agreement(claim) is Agreement.HOLDS


def _counts(each: Declared, sides: Pair) -> bool:
    return each.type == "size" and any(each.name.head in deep(side) for side in sides)


def _few_edits(sides: Pair, rules: tuple[Rule, ...]) -> list[tuple[Mend, Pair]]:
    found = [
        (Mend(place, typo), (sides[0], typo.side) if place else (typo.side, sides[1]))
        for place in (1, 0)
        for typo in typos(sides[place], Scope({}), rules)
        if typo.kind in (*_ARITHMETIC, "fraction", "transpose")
    ]
    return found if len(found) <= MOST_COSTLY_EDITS else []


def mend_of_shapes(step: Step, sides: Pair, context: Context) -> tuple[Guess, Mend] | None:
    """One transpose more or less, for a step whose shapes clash."""
    edits = _few_edits(sides, (_transposes,))
    # Dropping one may turn a vector into a scalar, which fits anywhere, so that comes last.
    for mend, mended in sorted(edits, key=lambda edit: edit[0].typo.after[-1].kind != "sup"):
        guess = next(guesses(step, mended, context))
        if guess.has_arrays and guess.agreement is Agreement.HOLDS:
            return guess, mend
    return None


def mend_given(step: Step, sides: Pair, given: Pair, context: Context) -> tuple[Guess, Mend] | None:
    """An edit of its arithmetic, after which a step follows from an earlier equation."""
    tokens = [token for side in (*sides, *given) for token in deep(side)]
    is_plain_algebra = not any(token.kind in ("large", "function", "sub") for token in tokens)
    # `c1` and `c2` are names from a program.
    pairs = (pair for side in sides for pair in pairwise(side))
    is_code = any((a.kind, b.kind) == ("letter", "number") for a, b in pairs)
    if len(tokens) > MOST_SOLVED_TOKENS or is_code or not is_plain_algebra:
        return None
    for mend, mended in _few_edits(sides, (*RULES, partial(_restored, False))):
        if {*map(bare, mended)} != {*map(bare, given)}:
            guess = next(guesses_given(step, mended, given, context))
            if guess.agreement is Agreement.HOLDS:
                return guess, mend
    return None


def mends(
    guess: Guess, sides: Pair, strays: frozenset[Name], only_in: Tokens | None = None
) -> Iterator[Mend]:
    """Edits of the right side first. `only_in` keeps them to the arithmetic of those tokens."""
    assert guess.claim
    names = [each.name for each in guess.draft if not (each.name.bracket or each.name.sup)]
    names = [name for name in names if not name.head.text.startswith(r"\binom")]
    names = [name for name in names if any(name.head in deep(side) for side in sides)]
    rules: tuple[Rule, ...] = (
        *RULES,
        partial(_restored, guess.has_arrays),
        partial(_other_names, names, strays),
        partial(_factors, [each.name for each in guess.draft if _counts(each, sides)]),
        *[_swapped] * guess.has_arrays,
        partial(_lost_factors, _leading_factors(sides[0]) + _leading_factors(sides[1])),
    )
    heads = {name.head for name in strays}

    def is_apt(typo: Typo) -> bool:
        """A name on one side only may be a slip for another, but one that just goes is 0 or 1."""
        if only_in is not None:
            return typo.kind in _ARITHMETIC and any(typo.before[0] is token for token in only_in)
        is_stray = not heads.isdisjoint(deep(typo.before + typo.after))
        return is_stray == (typo.kind in _RENAMINGS) or not heads

    with np.errstate(all="ignore"), suppress(Unevaluable):
        might_hold = screen_for(guess.claim)
        for place in (1, 0):
            reader = Reader(guess.scope, guess.step.right.source)
            edits = {typo.side: typo for typo in typos(sides[place], guess.scope, rules)}.values()
            slips = (
                typo
                for typo in edits
                if _is_slip(typo, guess.has_arrays)
                and _events(typo.side) == _events(sides[place])
                and is_apt(typo)
            )
            for typo in islice(slips, MOST_EDITS):
                with suppress(Diagnostic, Misfit, Unevaluable):
                    if might_hold(reader.read(guess.reading.changes[place](typo.side)), place):
                        mended = (sides[0], typo.side) if place else (typo.side, sides[1])
                        if _is_identity(guess.claim_with(mended)):
                            yield Mend(place, typo)
