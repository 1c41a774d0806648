"""Complex numbers. A relation is split into its real and imaginary parts as it is read.

A complex name is defined as `Re z + i Im z` from two real ones, so nothing after the reader needs
to know about them. What has no rule here is refused.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from stepcheck.catalogue.functions import FUNCTIONS, Degree
from stepcheck.ir import build
from stepcheck.ir.build import UNIT, Misfit
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import (
    Apply,
    Average,
    Blocks,
    Cases,
    Derivative,
    Domain,
    Entry,
    Expr,
    Filled,
    Integral,
    Reduce,
    Ref,
    Relation,
    Stack,
    Substitute,
    Symbol,
    walk,
)
from stepcheck.ir.shapes import Shape
from stepcheck.language.names.patterns import Name
from stepcheck.language.syntax.tokens import Token, Tokens, fragment, word
from stepcheck.source import Diagnostic, Excerpt, Span

if TYPE_CHECKING:
    from stepcheck.language.reader.reader import Reader

# Each product writes its factors out twice, so a long one grows without bound.
MAX_NODES = 20_000
_IMAGINARY_UNIT = Symbol("i", Span(Path()), body=Apply("imaginary", (UNIT,)), hidden=True)
STARS, _DAGGERS = ("*", r"\star"), (r"\dagger", word("H"), r"\mathsf{H}")
_BILINEAR = ("multiply", "matmul", "hadamard", "kronecker")


class Parts(NamedTuple):
    """None is a part that is zero by its form."""

    real: Expr | None
    imaginary: Expr | None = None

    def changed(self, change: Callable[[Expr], Expr]) -> Parts:
        return Parts(*(part and change(part) for part in self))

    def filled(self, shape: Shape) -> tuple[Expr, Expr]:
        zero = build.ZERO if shape.is_scalar else Filled("zeros", shape=shape)
        return self.real or zero, self.imaginary or zero


_PARTS_OF_NAMES: WeakKeyDictionary[Symbol, list[Symbol | None]] = WeakKeyDictionary()


def is_complex(node: Expr) -> bool:
    return _IMAGINARY_UNIT in node.free


def declared(symbol: Symbol) -> Symbol:
    """A symbol of type `complex` or `imaginary`, as a formula. Any other stays as it is."""
    unit = build.ref(_IMAGINARY_UNIT)
    if symbol.kind == Kind.IMAGINARY:
        return replace(symbol, domain=None, body=unit)
    if symbol.kind != Kind.COMPLEX:
        return symbol
    real, imaginary = (
        build.ref(replace(symbol, name=f"{part} {symbol}", domain=Domain(Kind.REAL)))
        for part in (r"\operatorname{Re}", r"\operatorname{Im}")
    )
    return replace(symbol, domain=None, body=build.add(real, build.multiply(unit, imaginary)))


def conjugated(base: Expr, sup: Tokens) -> Expr | None:
    """A complex value under the star, dagger or H with which a superscript starts."""
    if not (sup and sup[0].text in STARS + _DAGGERS and is_complex(base)):
        return None
    conjugate = build.of_entries("conjugate", base)
    return conjugate if sup[0].text in STARS else build.transpose(conjugate)


def barred(reader: Reader) -> Expr | None:
    """A complex value under a bar."""
    use = Name.at(reader.tokens, reader.at)[0]
    if under := re.fullmatch(r"\\bar\{(.*)\}", use.head.text):
        sub = (Token("sub", "_", (use.sub,)),) if use.sub else ()
        with suppress(Diagnostic):  # then the whole is reported as an undeclared name
            tokens = fragment(Excerpt(under[1], Path()), {}) + sub
            if is_complex(value := replace(reader, memo={}).read(tokens)):
                reader.at += 1 + len(sub)
                return build.of_entries("conjugate", value)
    return None


def in_real_terms(relation: Relation) -> Relation:
    if not is_complex(relation):
        return relation
    sides = [_parts(side) for side in relation.children]
    if not any(side.imaginary for side in sides):
        left, right = (side.filled(relation.shape)[0] for side in sides)
    elif relation.sign in ("=", r"\ne", r"\to"):
        left, right = (_stacked(*side.filled(relation.shape)) for side in sides)
    else:
        raise Misfit(
            f"complex values cannot be compared with {relation.sign}: "
            r"take \operatorname{Re}, \operatorname{Im} or the modulus"
        )
    if any(islice(walk(left, right), MAX_NODES, None)):
        raise Misfit("this has too many complex factors: give a name to some of them")
    return replace(relation, left=left, right=right, shape=left.shape)


def comparable(a: Expr, b: Expr) -> tuple[Expr, Expr]:
    """Two sides of relations, with a zero imaginary part for a real one beside a complex one."""
    split = [isinstance(side, Apply) and side.operation == "both_parts" for side in (a, b)]
    if split == [True, False]:
        return a, _stacked(*Parts(b).filled(b.shape))
    if split == [False, True]:
        return _stacked(*Parts(a).filled(a.shape)), b
    return a, b


def _stacked(real: Expr, imaginary: Expr) -> Expr:
    rows, columns = real.shape
    return Apply("both_parts", (real, imaginary), shape=Shape(rows + rows, columns))


def _real(node: Expr, place: str) -> Expr:
    parts = _parts(node)
    if parts.imaginary:
        raise Misfit(f"{place} cannot be complex: write it in real and imaginary parts")
    return parts.filled(node.shape)[0]


def _parts(node: Expr) -> Parts:
    if not is_complex(node):
        return Parts(node)
    match node:
        case Ref():
            return _named(node)
        case Apply():
            return _applied(node, list(map(_parts, node.operands)))
        case Blocks(rows):
            cells = [[_parts(cell).filled(cell.shape) for cell in row] for row in rows]
            tables = (tuple(tuple(cell[k] for cell in row) for row in cells) for k in (0, 1))
            return Parts(*(replace(node, rows=table) for table in tables))
        case Cases(branches):
            split = [(tests, _parts(value).filled(node.shape)) for tests, value in branches]
            lists = (tuple((tests, value[k]) for tests, value in split) for k in (0, 1))
            return Parts(*(replace(node, branches=each) for each in lists))
    if not any(map(is_complex, node.children[1:])):
        match node:
            case Entry(base):
                return _parts(base).changed(lambda part: replace(node, base=part))
            case Reduce(body, operation="multiply"):
                matrix = _as_matrix(_parts(body), body.shape)
                return _from_matrix(replace(node, body=matrix, shape=matrix.shape), node.shape)
            case Reduce(body, operation="Max" | "Min"):
                return Parts(replace(node, body=_real(body, "what is under max or min")))
            case Reduce() | Stack() | Integral() | Derivative() | Substitute() | Average():
                return _parts(node.body).changed(lambda part: replace(node, body=part))
    raise Misfit("a variable, a limit, an index or a distribution cannot be complex")


def _named(node: Ref) -> Parts:
    symbol = node.symbol
    if symbol is _IMAGINARY_UNIT:
        return Parts(None, UNIT)
    indices = tuple(_real(index, "an index") for index in node.indices)
    arguments = tuple(_real(argument, f"an argument of {symbol}") for argument in node.arguments)
    node = replace(node, indices=indices, arguments=arguments)
    if not (symbol.body and is_complex(symbol.body)):
        return Parts(node)
    if symbol not in _PARTS_OF_NAMES:
        _PARTS_OF_NAMES[symbol] = [
            replace(symbol, name=f"{name}({symbol})", body=part) if part else None
            for name, part in zip(("Re", "Im"), _parts(symbol.body), strict=True)
        ]
    return Parts(
        *(replace(node, symbol=part) if part else None for part in _PARTS_OF_NAMES[symbol])
    )


def _applied(node: Apply, operands: list[Parts]) -> Parts:
    function, shape = FUNCTIONS[node.operation], node.operands[0].shape
    z, w = operands[0], operands[-1]
    match node.operation:
        case "re" | "im":
            return Parts(z.real if node.operation == "re" else z.imaginary)
        case "conjugate":
            return Parts(z.real, z.imaginary and build.negate(z.imaginary))
        case "add":
            return Parts(*(_sum(*terms) for terms in zip(*operands, strict=True)))
        case _ if not any(operand.imaginary for operand in operands):
            real = (a.filled(b.shape)[0] for a, b in zip(operands, node.operands, strict=True))
            return Parts(replace(node, operands=tuple(real)))
        case _ if function.degree is Degree.LINEAR and len(operands) == 1:
            return z.changed(lambda part: replace(node, operands=(part,)))
        case name if name in _BILINEAR:
            return _product(z, w, lambda a, b: replace(node, operands=(a, b)))
        case "divide" if not w.imaginary:
            return z.changed(lambda part: build.divide(part, *w.filled(UNIT.shape)[:1]))
        case "divide":
            top = _product(z, Parts(w.real, build.negate(w.imaginary or UNIT)), build.multiply)
            return top.changed(lambda part: build.divide(part, _squared_modulus(w, UNIT.shape)))
        case "squared_norm":
            return Parts(_squared_modulus(z, shape))
        case "Abs":
            return Parts(build.scalar("sqrt", _squared_modulus(z, shape)))
        case "inverse":
            return _from_matrix(build.power(_as_matrix(z, shape), build.number(-1)), shape)
        case "power" | "matrix_power" if not w.imaginary and _is_whole(node.operands[1]):
            return _from_matrix(build.power(_as_matrix(z, shape), node.operands[1]), shape)
        case "power" if z.real and not z.imaginary:
            exponent = build.multiply(node.operands[1], build.scalar("log", z.real))
            return _parts(build.scalar("exp", exponent))
        case _ if function.parts:
            return Parts(*function.parts(*z.filled(shape)))
    what = "a power that may not be whole" if node.operation == "power" else node.operation
    raise Misfit(f"{what} cannot be taken of a complex value: use its real and imaginary parts")


def _is_whole(exponent: Expr) -> bool:
    if (value := build.as_fraction(exponent)) is not None:
        return value.denominator == 1
    if isinstance(exponent, Apply):
        arithmetic = exponent.operation in ("add", "negate", "multiply")
        return arithmetic and all(map(_is_whole, exponent.operands))
    domain = exponent.symbol.domain if isinstance(exponent, Ref) else None
    return domain is not None and domain.is_discrete


def _sum(*terms: Expr | None) -> Expr | None:
    present = [term for term in terms if term]
    return build.add(*present) if present else None


def _product(z: Parts, w: Parts, times: Callable[[Expr, Expr], Expr]) -> Parts:
    (ac, ad), (bc, bd) = ([x and y and times(x, y) for y in w] for x in z)
    return Parts(_sum(ac, bd and build.negate(bd)), _sum(ad, bc))


def _squared_modulus(z: Parts, shape: Shape) -> Expr:
    return Apply("squared_norm", (_stacked(*z.filled(shape)),))


def _as_matrix(z: Parts, shape: Shape) -> Expr:
    """The real matrix that multiplies as a square complex one does."""
    a, b = z.filled(shape)
    return build.blocks([[a, build.negate(b)], [b, a]])


def _from_matrix(matrix: Expr, shape: Shape) -> Parts:
    one, zero = Filled("identity", shape=shape), Filled("zeros", shape=shape)
    first_column = build.multiply(matrix, build.blocks([[one], [zero]]))
    rows = (build.blocks([row]) for row in ([one, zero], [zero, one]))
    return Parts(*(build.multiply(row, first_column) for row in rows))
