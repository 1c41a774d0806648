"""A `where` clause with a shifted index holds wherever its members exist."""

from collections.abc import Iterator
from dataclasses import replace

from stepcheck.ir import build
from stepcheck.ir.nodes import Cases, Count, Entry, Expr, Ref, Relation, walk
from stepcheck.ir.shapes import ONE


def where_members_exist(relation: Relation) -> Relation:
    """`x_i \\ge x_{i+1}` says nothing at the last i, so there it compares numbers that fit."""
    tests = tuple(dict.fromkeys(_bounds_of_shifted(relation)))
    if not tests or not relation.shape.is_scalar:
        return relation
    gap = {"=": 0, "<": -1, r"\le": -1}.get(relation.sign, 1)
    left, right = (
        Cases(((tests, side), ((), build.number(instead))))
        for side, instead in ((relation.left, gap), (relation.right, 0))
    )
    return replace(relation, left=left, right=right)


def _bounds_of_shifted(relation: Relation) -> Iterator[Relation]:
    for index, first, last in _places(relation):
        is_free = index.free_indices and set(index.free_indices) <= set(relation.free_indices)
        if is_free and not isinstance(index, Ref):
            yield Relation(r"\le", first, index)
            yield Relation(r"\le", index, last)


def _places(relation: Relation) -> Iterator[tuple[Expr, Count, Count]]:
    """Each index of a member or an entry, with the ends of its range."""
    for node in walk(relation, through_definitions=False):
        if isinstance(node, Ref):
            for index, slot in zip(node.indices, node.symbol.slots, strict=False):
                yield index, Count(slot.range[0]), Count(slot.range[1])
        elif isinstance(node, Entry):
            for place, length in zip((node.row, node.column), node.base.shape, strict=True):
                if place:
                    yield place, Count(ONE), Count(length)
