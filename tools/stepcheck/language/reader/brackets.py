"""Reads what stands between delimiters: brackets, bars, norms, matrices and cases."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from stepcheck.ir import build
from stepcheck.ir.build import UNIT, ZERO, Misfit
from stepcheck.ir.nodes import (
    Apply,
    Cases,
    Expr,
    Ref,
    Relation,
)
from stepcheck.ir.shapes import ONE
from stepcheck.language.names.patterns import index_units
from stepcheck.language.reader import calls, dots, expectations, substitution
from stepcheck.language.syntax.tokens import (
    GROUPING,
    Token,
    Tokens,
    has_relation,
    listed,
    word,
)

if TYPE_CHECKING:
    from stepcheck.language.reader.reader import Reader


def bars(reader: Reader) -> Expr:
    bar = reader.take()
    inner = replace(reader, closing_bar=bar.text, integrals=0)
    value = inner.expression()
    reader.at = inner.at
    if reader.take().text != bar.text:
        raise reader.error(bar, f"`{bar}` has no partner", r"Pair the bars, or use `\lvert`.")
    return _enclosed(reader, r"\lvert" if bar.text == "|" else r"\lVert", value)


def bracket(reader: Reader) -> Expr:
    token = reader.take()
    members = listed(token.inner)
    if len(members) > 1 and token.text in ("(", "["):
        return dots.row_of(reader, members, token)
    if len(members) == 2 and token.text == r"\langle":
        left, right = (reader.read(member, token) for member in members)
        return build.multiply(build.transpose(left), right)
    if len(members) == 1 and token.text == r"\langle" and expectations.is_angled(reader, token):
        return expectations.angled(reader, token)
    value = reader.read(token.inner, token)
    if token.text == r"\left." or substitution.at_evaluation_point(reader):
        return substitution.evaluated(reader, value)
    if token.text not in GROUPING:
        return _enclosed(reader, token.text, value)
    return _entry(reader, value) if reader.peek().kind == "sub" else value


def entry_of_call(reader: Reader, value: Expr) -> Expr:
    """`f(\\mathbf{a})_k`, if a subscript follows the call of a function with array values."""
    sub, is_call = reader.peek(), reader.peek(-1).kind == "bracket"
    if not is_call or sub.kind != "sub" or value.shape.is_scalar or has_relation(sub.inner):
        return value
    if ONE not in value.shape and reader.peek(1).kind == "sup":
        remedy = "Use brackets to show which is meant."
        raise reader.error(sub, "this superscript may be the matrix's or the entry's", remedy)
    return _entry(reader, value)


def _entry(reader: Reader, array: Expr) -> Expr:
    sub = reader.take()
    lengths = [length for length in array.shape if length != ONE]
    places = [reader.read(place, sub) for place in index_units(sub.inner, len(lengths))]
    build.require(len(places) == len(lengths), "these indices do not fit {}", array.shape)
    counted = map(partial(calls.place, reader), places, lengths)
    row, column = (build.UNIT if length == ONE else next(counted) for length in array.shape)
    return build.entry(array, row, column)


def _enclosed(reader: Reader, opener: str, inside: Expr) -> Expr:
    """Bars, a norm, a floor or a ceiling."""
    if opener == r"\lvert" and reader.peek().kind == "sub" and reader.peek(-2).text == "|":
        opener = r"\lVert"  # two pairs of single bars
    if opener == r"\lvert" and isinstance(inside, Ref) and inside.symbol.kind == "partition":
        return build.squared_norm(inside)  # a class is held as ones and zeros
    if opener == r"\lvert":
        return build.bars(inside)
    if opener in (r"\lfloor", r"\lceil"):
        return build.scalar("floor" if opener == r"\lfloor" else "ceiling", inside)
    if opener != r"\lVert":
        raise Misfit("angle brackets hold the two vectors of an inner product")
    which = [token.text for token in reader.script("sub")]
    if which in (["F"], [word("F")]):
        return build.scalar("sqrt", Apply("squared_norm", (inside,)))
    if which not in ([], ["2"]):
        raise Misfit("only the Euclidean and Frobenius norms are built in: write this as a sum")
    return build.norm(inside)


def table(reader: Reader) -> Expr:
    token = reader.take()
    if token.text == "cases":
        return _cases(reader, token)
    matrix = build.blocks([[reader.read(c.inner, token) for c in row] for row in token.parts])
    opener = {"vmatrix": r"\lvert", "Vmatrix": r"\lVert"}.get(token.text)
    return _enclosed(reader, opener, matrix) if opener else matrix


def _cases(reader: Reader, token: Token) -> Expr:
    def trimmed(tokens: Tokens) -> Tokens:
        return tokens[:-1] if tokens and tokens[-1].text in (",", ";", ".") else tokens

    branches: list[tuple[tuple[Relation, ...], Expr]] = []
    for row in token.parts:
        test = trimmed(tuple(part for cell in row[1:] for part in cell.inner))
        test = test[1:] if test and test[0].text in ("if", "for", "when") else test
        otherwise = [part.text for part in test] in (["otherwise"], ["else"])
        if not test:
            raise reader.error(token, "each case needs a condition", "Put it after an `&`.")
        value = reader.read(trimmed(row[0].inner), token)
        branches.append((() if otherwise else reader.relations(test), value))
    model = next((value for _, value in branches if value != ZERO), UNIT)
    branches = [(tests, build.like(value, model)) for tests, value in branches]
    build.add(*(value for _, value in branches))
    return Cases(tuple(branches), shape=model.shape)
