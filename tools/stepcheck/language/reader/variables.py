"""Reads lists of variables, with runs, whole families and all members but one."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from stepcheck.ir import build
from stepcheck.ir.build import Misfit
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import Apply, Count, Expr, Symbol, varied, walk
from stepcheck.ir.runs import Bounds, Run, axes_of
from stepcheck.language.names.patterns import Name
from stepcheck.language.reader import calls, dots
from stepcheck.language.syntax.tokens import DOTS, Token, Tokens, listed, spelled, split

if TYPE_CHECKING:
    from stepcheck.language.reader.reader import Reader

WITHOUT = r"\setminus"
_NOT_VARIABLES = (Kind.DEFINED, Kind.PART, Kind.FUNCTION, Kind.DENSITY)
_UNCLEAR = r"the variables beside these dots must differ in one index, as in x_1, \ldots, x_n"


def read(reader: Reader, pieces: list[Tokens], near: Token) -> tuple[Run, ...]:
    """`pieces` are what stands between the commas."""
    runs: list[Run] = []
    at = 0
    while at < len(pieces):
        if not _is_dots(pieces[at]):
            runs += _piece(reader, pieces[at], near)
        elif runs and at + 1 < len(pieces):
            at += 1
            with reader.located(pieces[at - 1][0]):
                runs.append(_between(runs.pop(), _variable(reader, pieces[at], near)))
        else:
            raise reader.error(pieces[at][0], _UNCLEAR)
        at += 1
    return tuple(runs)


def names_several(reader: Reader, tokens: Tokens) -> bool:
    """Whether a list has dots, leaves something out, or names a whole family."""
    inside = (each for token in tokens if token.kind == "sub" for each in token.inner)
    marked = any(token.text in (*DOTS, WITHOUT) for token in (*tokens, *inside))
    return marked or any(_family(reader, piece) for piece in listed(tokens))


def _is_dots(piece: Tokens) -> bool:
    return len(piece) == 1 and piece[0].text in DOTS


def _piece(reader: Reader, tokens: Tokens, near: Token) -> tuple[Run, ...]:
    match tokens:
        case [Token(text=r"\emptyset")]:
            return ()
        case [Token("bracket", r"\{", [inside])]:
            return read(reader, listed(inside), near)
        case [head, Token("sub", _, [[Token(text=r"\setminus"), *index]])]:
            whole = _variable(reader, (head,), near)
            place = reader.read(tuple(index), head)
            if not whole.symbol.slots:
                place = calls.place(reader, place, whole.symbol.shape.rows)
            return _all_but(whole, (place, place))
    names = split(tokens, lambda token: token.text == WITHOUT)
    whole, *left_out = (_variable(reader, name, near) for name in names)
    match left_out:
        case []:
            return (whole,)
        case [Run(whole.symbol, [ends, *_]) as part] if ends and whole.is_whole:
            others = zip(part.bounds[1:], axes_of(part.symbol)[1:], strict=True)
            if all(not cut or first == last for cut, (first, last) in others):
                return _all_but(whole, ends)
    raise reader.error(tokens[0], f"`{spelled(tokens)}` must be a whole without one of its members")


def _all_but(whole: Run, left_out: Bounds) -> tuple[Run, ...]:
    """Along the first axis."""
    first, last = map(Count, axes_of(whole.symbol)[0])
    before = (first, build.subtract(left_out[0], build.UNIT))
    after = (build.add(left_out[1], build.UNIT), last)
    return tuple(replace(whole, bounds=(ends, *whole.bounds[1:])) for ends in (before, after))


def _variable(reader: Reader, tokens: Tokens, near: Token) -> Run:
    if family := _family(reader, tokens):
        return Run.whole(family)
    target = reader.target(tokens, near)
    symbol = varied(target).symbol
    if not symbol.domain or symbol.kind == Kind.SIZE:
        raise reader.error(tokens[0], f"{symbol} is no variable", "Name a declared symbol.")
    return Run.of(target)


def _letter(text: str) -> str:
    return re.sub(r"^\\(?:mathbf|boldsymbol)\{(.*)\}$", r"\1", text).lower()


def _family(reader: Reader, tokens: Tokens) -> Symbol | None:
    """The family `x_n`, for a bold `x` or `X` that has no meaning of its own."""
    if len(tokens) != 1 or not tokens[0].text.startswith((r"\mathbf", r"\boldsymbol")):
        return None
    if calls.candidates(reader, Name(tokens[0])):
        return None
    families = [
        binding.meaning.value
        for letter in list(reader.scope.bindings)
        if _letter(letter) == _letter(tokens[0].text)
        for layer, binding in reader.scope.candidates(letter)
        if not (layer or binding.kind in _NOT_VARIABLES or binding.pattern.name.sup)
        and binding.own_match.indices
        and binding.kind != Kind.INDEX
    ]
    return families[0] if len(families) == 1 else None


def _between(first: Run, last: Run) -> Run:
    if first.symbol is not last.symbol:
        raise Misfit(_UNCLEAR)
    pairs = list(zip(first.bounds, last.bounds, strict=True))
    moving = [axis for axis, (start, end) in enumerate(pairs) if start != end]
    start, end = pairs[moving[0]] if len(moving) == 1 else (None, None)
    if not (start and end) or start[0] != start[1] or _has_stride(start[0], end[0]):
        raise Misfit(_UNCLEAR)
    bounds = list(first.bounds)
    bounds[moving[0]] = (
        (end[0], start[0]) if dots.descends(start[0], end[0]) else (start[0], end[0])
    )
    return replace(first, bounds=tuple(bounds))


def _has_stride(*ends: Expr) -> bool:
    """As in `x_2, x_4, ..., x_{2n}`."""
    return any(isinstance(node, Apply) and node.operation == "multiply" for node in walk(*ends))
