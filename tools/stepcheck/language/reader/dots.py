"""Reads sums, products and lists with dots, by comparing the terms beside the dots."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING

from stepcheck.ir import build
from stepcheck.ir.build import Misfit
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import Apply, Count, Expr, Number, Ref, Symbol
from stepcheck.ir.shapes import ONE
from stepcheck.language.names.patterns import (
    Name,
    Pattern,
    index_units,
    shifted,
    split_shift,
    units,
)
from stepcheck.language.names.scope import Binding, Lazy
from stepcheck.language.reader.general_terms import general_term
from stepcheck.language.syntax.tokens import DOTS, Token, Tokens, listed, split, word

if TYPE_CHECKING:
    from stepcheck.language.reader.reader import Reader

_RUNNING = Token("letter", "(dots)")
_COMMA = Token("punctuation", ",")
_TIMES = (r"\cdot", r"\times")
_UNCLEAR = "the terms beside these dots must differ in one running index: use \\sum or \\prod"
# To tell which end of a run is the larger, a size is taken as large and an index as midway.
_TYPICAL_SIZE, _TYPICAL_INDEX = 1000, 500


@dataclass(frozen=True)
class _Progression:
    """The common form of two terms, and the values that its running index has in them."""

    template: Tokens
    first: Tokens
    last: Tokens

    @property
    def stride(self) -> int | None:
        (stem, first), (other, last) = split_shift(self.first), split_shift(self.last)
        return last - first if stem == other else None


def has_dots(tokens: Tokens) -> bool:
    return any(token.text in DOTS for token in tokens)


def descends(first: Expr, last: Expr) -> bool:
    """Whether a run goes downwards. Between unrelated ends it rises, and so may be empty."""
    if bool(first.free) != bool(last.free):
        return bool(first.free)
    ranges = frozenset[Symbol]().union(*(index.range[1].sizes for index in last.free_indices))
    if not (first.free <= last.free | ranges or last.free <= first.free):
        return False

    def typical(node: Expr) -> tuple[float, float]:
        """The part that grows with the symbols, and the rest."""
        match node:
            case Number(value):
                return 0, float(value)
            case Apply("add", terms):
                growing, rest = zip(*map(typical, terms), strict=True)
                return sum(growing), sum(rest)
            case Apply("negate", [inside]):
                return -typical(inside)[0], -typical(inside)[1]
            case Ref(symbol) if symbol.kind != Kind.SIZE:
                return _TYPICAL_INDEX, 0
            case Ref() | Count():
                return _TYPICAL_SIZE, 0
        return 2 * _TYPICAL_SIZE, 0  # a multiple or a power

    (start, shift), (end, other_shift) = typical(first), typical(last)
    return other_shift < shift if start == end and first.free == last.free else end < start


def elided_sum(reader: Reader) -> Expr:
    tokens = reader.tokens[reader.at :]
    dots = next(token for token in tokens if token.text in DOTS)
    with reader.located(dots):
        terms = split(tokens, lambda token: token.text == "+")
        before, run, after = _cut(reader, terms, signed=True)
        reader.at = len(reader.tokens)
        return build.add(*before, _reduced(reader, run, "add"), *after)


def row_of(reader: Reader, members: list[Tokens], bracket: Token) -> Expr:
    """A list in brackets is a row; that of column vectors is a matrix."""
    if not any(map(has_dots, members)):
        return build.blocks([[reader.read(member, bracket) for member in members]])
    before, run, after = _cut(reader, members, signed=False)
    body, index, limits = _opened(reader, run, in_order=True)
    if limits:
        raise Misfit("the length of this list must be given by sizes, and not by an index")
    build.require(body.shape.columns == ONE, "cannot list {}", body.shape)
    return build.blocks([[*before, build.stack(body, None, index), *after]])


def combined(reader: Reader, members: list[Tokens], operation: str) -> Expr:
    """The largest or smallest in a list with dots."""
    before, run, after = _cut(reader, members, signed=False)
    return build.scalar(operation, *before, _reduced(reader, run, operation), *after)


def is_sum(tokens: Tokens) -> bool:
    """Whether dots stand between terms, and not only between factors or summation signs."""
    return any(has_dots(pair) and {"+", "-"} & {t.text for t in pair} for pair in pairwise(tokens))


def with_bars_paired(reader: Reader) -> Tokens:
    """The reader's tokens, with plain bars round a run, as in `|a_1 + ... + a_N|`, as a bracket."""
    tokens = reader.tokens
    if reader.closing_bar:  # paired already, from outside
        return tokens
    for bar, opener in (("|", r"\lvert"), (r"\|", r"\lVert")):
        places = [at for at in range(reader.at, len(tokens)) if tokens[at].text == bar]
        for start, end in reversed(list(zip(places[::2], places[1::2], strict=False))):
            if has_dots(inside := tokens[start + 1 : end]):
                pair = Token("bracket", opener, (inside,), tokens[start].start, tokens[end].end)
                tokens = (*tokens[:start], pair, *tokens[end + 1 :])
    return tokens


def with_products(reader: Reader) -> Tokens:
    """The reader's tokens, with each stretch such as `a_1 b_1 ... a_N b_N` as one `run`."""
    tokens, at = reader.tokens, reader.at
    while at < len(tokens):
        if tokens[at].text in DOTS and not _repeats_a_binder(tokens, at):
            with reader.located(tokens[at]):
                start, end, run = _factors_beside(reader, tokens, at)
            parts = (run.template, run.first, run.last)
            token = Token("run", "", parts, tokens[start].start, tokens[end - 1].end)
            tokens, at = (*tokens[:start], token, *tokens[end:]), start
        at += 1
    return tokens


def _repeats_a_binder(tokens: Tokens, at: int) -> bool:
    """Whether these dots stand between summation signs, integral signs or differentials."""
    before, after = tokens[:at], tokens[at + 1 :]
    if _kinds(before[-2:]) == _kinds(after[:2]) == ["large", "sub"]:
        return True
    following = after[0].text if after else ""
    is_open = any(token.text == r"\int" for token in before)
    return is_open and (following == r"\int" or at_dotted_differential(tokens, at))


def at_dotted_differential(tokens: Tokens, at: int) -> bool:
    """Whether the dots of `dx_1 \\cdots dx_N` stand at this place."""
    sides = (tokens[max(at - 3, 0) : at], tokens[at + 1 : at + 4])
    return has_dots(tokens[at : at + 1]) and all(
        _kinds(side) == ["letter", "letter", "sub"] and side[0].text in ("d", word("d"))
        for side in sides
    )


def _kinds(tokens: Tokens) -> list[str]:
    return [token.kind for token in tokens]


def product(reader: Reader) -> Expr:
    return _reduced(reader, _Progression(*reader.take().parts), "multiply")


def _factors_beside(reader: Reader, tokens: Tokens, at: int) -> tuple[int, int, _Progression]:
    """The fewest factors on each side of the dots that have one form."""
    left = at - 1 if at and tokens[at - 1].text in _TIMES else at
    right = at + 2 if any(t.text in _TIMES for t in tokens[at + 1 : at + 2]) else at + 1
    starts = list(_boundaries(tokens, left, -1))
    ends = _boundaries(tokens, right, 1)
    for count, (start, end) in enumerate(zip(starts, ends, strict=False), start=1):
        if run := _progression(reader, tokens[start:left], tokens[right:end]):
            stop = start - 1 if start and tokens[start - 1].text in _TIMES else start
            earlier = list(_boundaries(tokens, stop, -1))[count - 1 : count]
            if earlier and (
                longer := _extended(reader, run, tokens[earlier[0] : stop], tokens[start:left])
            ):
                run, start = longer, earlier[0]
            if start and tokens[start - 1].text in ("/", r"\div"):
                raise Misfit("a product with dots after `/` is ambiguous: put it in brackets")
            return start, end, run
    return _general_factors(reader, tokens, starts, left, right)


def _general_factors(
    reader: Reader, tokens: Tokens, starts: list[int], left: int, right: int
) -> tuple[int, int, _Progression]:
    """As in `1 \\cdot 3 \\cdots (2n - 1)`, whose last factor is the general one."""
    if starts and (end := next(_boundaries(tokens, right, 1), None)):
        leading = split(tokens[starts[-1] : left], lambda token: token.text in _TIMES)
        if general := general_term(reader, leading, tokens[right:end], _RUNNING):
            return starts[-1], end, _Progression(*general)
    raise Misfit(_UNCLEAR)


def _boundaries(tokens: Tokens, start: int, step: int) -> Iterator[int]:
    """The places between factors, going outwards from `start` as far as the term does."""
    at = start
    while 0 <= at + step <= len(tokens):
        passed = tokens[min(at, at + step)]
        if passed.text in ("+", "-", *DOTS) or passed.kind == "run":
            return
        at += step
        if at == len(tokens) or not (tokens[at].kind in ("sub", "sup") or tokens[at].text == "!"):
            yield at


def _cut(
    reader: Reader, terms: list[Tokens], signed: bool
) -> tuple[list[Expr], _Progression, list[Expr]]:
    """The terms before the run, the run, and the terms after it."""
    places = [at for at, term in enumerate(terms) if len(term) == 1 and has_dots(term)]
    if len(places) != 1 or not 0 < (at := places[0]) < len(terms) - 1:
        raise Misfit(_UNCLEAR)
    if signed and any(token.text == "-" for token in terms[at - 1] + terms[at + 1]):
        raise Misfit(_UNCLEAR)
    try:
        run, start = _run_beside(reader, terms, at)
    except Misfit:
        if not (general := general_term(reader, terms[:at], terms[at + 1], _RUNNING)):
            raise
        run, start = _Progression(*general), 0
    before, after = (
        [reader.read(term, terms[at][0]) for term in part]
        for part in (terms[:start], terms[at + 2 :])
    )
    return before, run, after


def _run_beside(reader: Reader, terms: list[Tokens], at: int) -> tuple[_Progression, int]:
    """The run whose dots are the term `at`, and the term at which it starts."""
    if not (run := _progression(reader, terms[at - 1], terms[at + 1])):
        raise Misfit(_UNCLEAR)
    longer = _extended(reader, run, terms[at - 2], terms[at - 1]) if at > 1 else None
    return (longer, at - 2) if longer else (run, at - 1)


def _extended(
    reader: Reader, run: _Progression, earlier: Tokens, first: Tokens
) -> _Progression | None:
    """The run from the term before its first. That term shows the stride, which must be one."""
    start = _progression(reader, earlier, first)
    if not start or _without_commas(start.template) != _without_commas(run.template):
        return None
    if start.stride != (-1 if descends(reader.read(run.first), reader.read(run.last)) else 1):
        raise Misfit(_UNCLEAR)
    return replace(run, first=start.first)


def _without_commas(tokens: Tokens) -> Tokens:
    kept = (token for token in tokens if token != _COMMA)
    return tuple(replace(token, parts=tuple(map(_without_commas, token.parts))) for token in kept)


def _reduced(reader: Reader, run: _Progression, operation: str) -> Expr:
    body, index, limits = _opened(reader, run, in_order=False)
    if operation == "multiply" and not body.shape.is_scalar:
        body, index, limits = _opened(reader, run, in_order=True)
    return build.total(body, build.ref(index), limits, operation)


def _opened(
    reader: Reader, run: _Progression, in_order: bool
) -> tuple[Expr, Symbol, tuple[Expr, Expr] | None]:
    """The general term and its index, with limits unless the index's own range serves."""
    first, last = reader.read(run.first), reader.read(run.last)
    if descends(first, last):
        if in_order:
            raise Misfit("the order matters here, so the index must rise from left to right")
        first, last = last, first
    low, high = build.as_dim(first), build.as_dim(last)
    span = reader.source.span(run.first[0].start)
    index = build.counter("i", span, high, low) if low and high else build.counter("i", span, ONE)
    pattern = Pattern(Name(_RUNNING), reader.scope.vocabulary, is_function=False)
    scope = copy(reader.scope)
    del scope.vocabulary
    scope.bindings = copy(scope.bindings)
    meaning = Lazy(lambda: index, span, "i")
    scope.bindings[_RUNNING.text] = [Binding(pattern, span, Kind.INDEX, meaning)]
    body = replace(reader, scope=scope, memo={}).read(run.template)
    return body, index, None if low and high else (first, last)


def _progression(reader: Reader, first: Tokens, last: Tokens) -> _Progression | None:
    """None unless the terms differ only in whole numbers that move together."""

    def is_number(tokens: Tokens) -> bool:
        is_whole = reader.scope.vocabulary.is_whole
        return bool(tokens) and all(is_whole(token) and not token.parts for token in tokens)

    ends: list[tuple[Tokens, Tokens]] = []

    def hole(a: Tokens, b: Tokens) -> Tokens | None:
        if not (is_number(a) and is_number(b)):
            return None
        ends.append((a, b))
        offset = _Progression((), ends[0][0], a).stride
        if offset is None or offset != _Progression((), ends[0][1], b).stride:
            return None
        return shifted((replace(_RUNNING, start=a[0].start, end=a[-1].end),), offset)

    def common(a: Tokens, b: Tokens) -> Tokens | None:
        if a == b:
            return a
        if [(t.kind, t.text, len(t.parts)) for t in a] == [
            (t.kind, t.text, len(t.parts)) for t in b
        ]:
            return _joined([alike(*pair) for pair in zip(a, b, strict=True)])
        count = max(len(listed(a)), len(listed(b)))
        if count > 1:
            xs, ys = index_units(a, count), index_units(b, count)
            return _joined(list(map(common, xs, ys)), _COMMA) if len(xs) == len(ys) else None
        if is_number(a) and is_number(b) and any(token.kind == "binary" for token in a + b):
            return hole(a, b)
        if a[1:2] == b[1:2] == (Token("binary", "+"),) and a[0] == b[0]:  # as in (x + 1)...(x + n)
            return _joined([a[:2], common(a[2:], b[2:])])
        xs = units(a)
        ys = index_units(b, len(xs))
        if len(xs) == 1 and a[1:] and a[1:] == b[1:]:  # as in 1^2 + ... + N^2
            base = hole(a[:1], b[:1])
            return (*base, *a[1:]) if base == (_RUNNING,) else None
        if not 1 < len(xs) == len(ys):
            return hole(a, b)
        pieces = list(map(common, xs, ys))
        # A shifted index would run into its neighbours: `2 i + 1` is not twice `i + 1`.
        runs_on = any(piece and piece[0] == _RUNNING and split_shift(piece)[1] for piece in pieces)
        return None if runs_on else _joined(pieces)

    def alike(a: Token, b: Token) -> Tokens | None:
        parts = list(map(common, a.parts, b.parts))
        found = tuple(part for part in parts if part is not None)
        return (replace(a, parts=found),) if len(found) == len(parts) else None

    template = common(first, last)
    return _Progression(template, *ends[0]) if template and ends else None


def _joined(pieces: list[Tokens | None], *between: Token) -> Tokens | None:
    if None in pieces:
        return None
    return tuple(token for piece in pieces for token in (*between, *(piece or ())))[len(between) :]
