"""Reads `x_1 + \\cdots + x_N` and `(x_1, \\ldots, x_N)` by comparing the terms beside the dots."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from stepcheck.ir import build
from stepcheck.ir.build import Misfit
from stepcheck.ir.nodes import Expr, Symbol
from stepcheck.ir.shapes import ONE
from stepcheck.language.names.patterns import Name, Pattern, index_units, units
from stepcheck.language.names.scope import Binding, Lazy, Scope
from stepcheck.language.syntax.tokens import DOTS, Token, Tokens, split

if TYPE_CHECKING:
    from stepcheck.language.reader.reader import Reader

_RUNNING = Token("letter", "(dots)")
_UNCLEAR = "the terms beside these dots must differ in one running index: write a \\sum instead"


def elided_sum(reader: Reader) -> Expr:
    tokens = reader.tokens[reader.at :]
    dots = next(token for token in tokens if token.text in DOTS)
    with reader.located(dots):
        terms = split(tokens, lambda token: token.text == "+")
        before, (body, index), after = _expanded(reader, terms, signed=True)
        reader.at = len(reader.tokens)
        return build.add(*before, build.total(body, build.ref(index)), *after)


def row_of(reader: Reader, members: list[Tokens], bracket: Token) -> Expr:
    """A list in brackets is a row; that of column vectors is a matrix."""
    if not any(token.text in DOTS for member in members for token in member):
        return build.blocks([[reader.read(member, bracket) for member in members]])
    before, (body, index), after = _expanded(reader, members, signed=False)
    build.require(body.shape.columns == ONE, "cannot list {}", body.shape)
    return build.blocks([[*before, build.stack(body, None, index), *after]])


def _expanded(
    reader: Reader, terms: list[Tokens], signed: bool
) -> tuple[list[Expr], tuple[Expr, Symbol], list[Expr]]:
    places = [at for at, term in enumerate(terms) if any(token.text in DOTS for token in term)]
    at = places[0]
    if len(places) > 1 or len(terms[at]) > 1 or not 0 < at < len(terms) - 1:
        raise Misfit(_UNCLEAR)
    if signed and any(token.text == "-" for token in terms[at - 1] + terms[at + 1]):
        raise Misfit(_UNCLEAR)
    template, ends = _generalised(terms[at - 1], terms[at + 1])
    first, last = (build.as_dim(reader.read(end)) for end in next(iter(ends), ((), ())))
    if len(ends) != 1 or first is None or last is None:
        raise Misfit(_UNCLEAR)
    if at > 1:  # the term before shows the stride, which must be one
        earlier, strides = _generalised(terms[at - 2], terms[at - 1])
        start = build.as_dim(reader.read(next(iter(strides))[0])) if len(strides) == 1 else None
        if earlier == template and start is not None:
            if start + ONE != first:
                raise Misfit(_UNCLEAR)
            terms, first, at = [*terms[: at - 1], *terms[at:]], start, at - 1
    span = reader.source.span(terms[at][0].start)
    index = build.counter("i", span, last, first)
    scope = Scope(reader.scope.macros, reader.scope.notation)
    scope.include(reader.scope)
    pattern = Pattern(Name(_RUNNING), reader.scope.vocabulary, is_function=False)
    scope.bindings[_RUNNING.text] = [
        Binding(pattern, span, "index", Lazy(lambda: index, span, "i"))
    ]
    body = replace(reader, scope=scope, memo={}).read(template)
    before, after = (
        [reader.read(t, terms[at][0]) for t in part] for part in (terms[: at - 1], terms[at + 2 :])
    )
    return before, (body, index), after


def _generalised(first: Tokens, last: Tokens) -> tuple[Tokens, set[tuple[Tokens, Tokens]]]:
    """The common form of two terms, and the pairs in which they differ."""
    if [(t.kind, len(t.parts)) for t in first] != [(t.kind, len(t.parts)) for t in last] or any(
        a.text != b.text for a, b in zip(first, last, strict=True)
    ):
        return _differing(first, last)
    template, ends = [], set[tuple[Tokens, Tokens]]()
    for a, b in zip(first, last, strict=True):
        parts = [_generalised(*pair) for pair in zip(a.parts, b.parts, strict=True)]
        template.append(replace(a, parts=tuple(part for part, _ in parts)))
        ends.update(*(found for _, found in parts))
    return tuple(template), ends


def _differing(first: Tokens, last: Tokens) -> tuple[Tokens, set[tuple[Tokens, Tokens]]]:
    a = units(first)
    b = index_units(last, len(a))
    if len(a) == 1 and len(first) > 1 and first[1:] == last[1:]:
        return (_RUNNING, *first[1:]), {(first[:1], last[:1])}  # as in 1^2 + ... + N^2
    if len(a) == 1 or len(a) != len(b):
        return (_RUNNING,), {(first, last)}
    pieces = [_generalised(*pair) for pair in zip(a, b, strict=True)]
    return sum((piece for piece, _ in pieces), ()), set().union(*(ends for _, ends in pieces))
