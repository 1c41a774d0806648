"""Guesses which names are arrays. The reader settles their lengths, which start open."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from stepcheck.guess.draft import Declared, declare, scope_of
from stepcheck.guess.hints import ARRAYS, SQUARES, Hint
from stepcheck.guess.indices import Ranges, subscripts
from stepcheck.guess.spelling import is_bold, is_capital, is_word
from stepcheck.guess.uses import Mark, Uses
from stepcheck.ir import build
from stepcheck.ir.nodes import Symbol
from stepcheck.ir.shapes import ONE, Dim, Shape
from stepcheck.language.declare.definitions import read_side
from stepcheck.language.names.patterns import Name
from stepcheck.language.names.scope import Lazy, Scope
from stepcheck.language.reader.expectations import is_average
from stepcheck.language.reader.reader import ShapeError
from stepcheck.language.syntax.steps import Step
from stepcheck.source import Diagnostic

SCALAR, VECTOR, MATRIX = range(3)
# How many other ranks are tried, where the first guess makes shapes clash.
MOST_TRIALS = 10
Ranks = dict[Name, int]


@dataclass(frozen=True)
class Probe:
    """The shapes that reading gave the names, and how many steps had none that fit."""

    shapes: dict[Name, Shape]
    clashes: int


def is_entry(name: Name, ranges: Ranges) -> bool:
    """Whether a name in plain type has two indices, as `A_{ij}` has."""
    indices = [token for token in name.sub if Name(token) in ranges.indices]
    return len(indices) > 1 and not (is_bold(name.head) or name.bracket)


def first_ranks(uses: Uses, hints: Mapping[Name, Hint], ranges: Ranges) -> tuple[Ranks, set[Name]]:
    """The likeliest rank of each name that may be an array, and those that are sure to be one."""
    ranks, sure = Ranks(), set[Name]()
    has_bold = any(is_bold(name.head) for name in uses.marks)
    numbers = {*ranges.sizes, *ranges.indices, *ranges.others}
    for name, marks in uses.marks.items():
        hinted = hints.get(name, Hint()).type
        rank = MATRIX if is_capital(name.head) else VECTOR
        if name in numbers or is_word(name.head) and not name.bracket:
            continue
        if is_bold(name.head) or Mark.TRANSPOSED in marks or hinted in ARRAYS:
            rank = VECTOR if hinted in ("vector", "simplex") else rank
            ranks[name] = MATRIX if hinted in (*SQUARES, "matrix") else rank
            sure.add(name)
        elif name.bracket:
            ranks.update({name: rank} if is_average(name.head) else {})
        elif has_bold or hinted or Mark.SCALAR in marks or is_entry(name, ranges):
            continue
        elif rank == MATRIX or marks.isdisjoint({Mark.LEADING, Mark.INVERTED}):
            ranks[name] = rank
    has_hint = any(hints.get(name, Hint()).type in ARRAYS for name in sure)
    return (ranks, sure) if uses.has_arrays or has_hint else ({}, sure)


def guess_shapes(
    steps: Sequence[Step], uses: Uses, hints: Mapping[Name, Hint], ranges: Ranges, known: Scope
) -> dict[Name, Shape]:
    """The shape of each array. A length that nothing settles stays open."""
    ranks, sure = first_ranks(uses, hints, ranges)
    if not ranks:
        return {}
    probe = partial(_probe, steps, list(uses.marks), hints, ranges, known)

    def faults(found: Probe) -> int:
        return found.clashes + sum(found.shapes[name].is_scalar for name in sure)

    best, trials = probe(ranks), 0
    for name, rank in _other_ranks(ranks, sure, uses):
        if not faults(best) or (trials := trials + 1) > MOST_TRIALS:
            break
        if faults(found := probe({**ranks, name: rank})) < faults(best):
            best, ranks = found, {**ranks, name: rank}
    return {name: shape for name, shape in best.shapes.items() if not shape.is_scalar}


def _other_ranks(ranks: Ranks, sure: set[Name], uses: Uses) -> Iterator[tuple[Name, int]]:
    yield from ((name, SCALAR) for name in ranks if name not in sure)
    yield from ((name, VECTOR) for name, rank in ranks.items() if rank == MATRIX)
    for name, marks in uses.marks.items():
        if name not in ranks and Mark.SCALAR not in marks:
            yield name, MATRIX if is_capital(name.head) else VECTOR
    yield from ((name, MATRIX) for name, rank in ranks.items() if rank == VECTOR)


def _probe(
    steps: Sequence[Step],
    names: Iterable[Name],
    hints: Mapping[Name, Hint],
    ranges: Ranges,
    known: Scope,
    ranks: Ranks,
) -> Probe:
    scope, shapes = scope_of(ranges.draft, known), dict[Name, Shape]()
    families: dict[object, Shape] = {}
    for name in in_order(names, ranges):
        rank, rows = ranks.get(name, SCALAR), Dim()
        columns = rows if hints.get(name, Hint()).type in SQUARES else Dim()
        shape = Shape(rows if rank else ONE, columns if rank == MATRIX else ONE)
        shapes[name] = shape = families.setdefault(_family(name, ranges), shape)
        if is_new(name, scope) and (binding := declare(scope, Declared(name, "real"))):
            make = partial(_reshaped, binding.meaning, shape)
            binding.meaning = Lazy(make, binding.span, str(name))
    clashes = 0
    for step in steps:
        with suppress(Diagnostic):
            try:
                left, right = (read_side(side, scope, step) for side in (step.left, step.right))
                build.relation("=", left, right)
            except (ShapeError, build.ShapeClash):
                clashes += 1
    clashes += sum(shape.is_row for shape in shapes.values())
    return Probe(shapes, clashes)


def _reshaped(meaning: Lazy[Symbol], shape: Shape) -> Symbol:
    return replace(meaning.value, shape=shape, mentions=frozenset())


def _family(name: Name, ranges: Ranges) -> object:
    """The same for all members of a family, and for all values of a function."""
    is_member = any(index in ranges.indices for index in subscripts(replace(name, bracket=None)))
    is_function = name.bracket and not is_average(name.head)
    if is_member or is_function:
        return (
            name.head.text,
            len(name.sub) if is_member else name.sub,
            name.sup,
            bool(name.bracket),
        )
    return name


def in_order(names: Iterable[Name], ranges: Ranges) -> list[Name]:
    """Families before their members, and names before the calls that hold them."""

    def order(name: Name) -> tuple[bool, int, int]:
        indices = {index for index in subscripts(name) if index in ranges.indices}
        return bool(name.bracket), -len(indices), len(name.sub)

    return sorted(names, key=order)


def is_new(name: Name, scope: Scope) -> bool:
    """Whether the scope has no meaning for it. `x_0` is no member of a family that starts at 1."""
    for layer, binding in scope.candidates_for(name):
        match = binding.pattern.match(name, scope.vocabulary)
        if match and not match.exponent and (name.bracket or not layer):
            is_called = match.takes_bracket or binding.kind == "function"
            outside = any(
                given[0].text == "0" and len(scope.ranges[Name(slot[0])]) < 2
                for slot, given in match.indices
                if Name(slot[0]) in scope.ranges
            )
            if is_called == bool(name.bracket) and not outside:
                return False
    return True
