"""Where a formula may not be broken, between lines or between pages."""

from dataclasses import replace

from stepcheck.publish.spacing import nucleus
from stepcheck.tex.tree import Atom, Delimited, Group, Items, Kind, Node

# So many symbols stay on one line, or so many if they have a conditioning bar.
UNBROKEN, UNBROKEN_CONDITIONAL = 7, 24


def continues_a_side(row: Items) -> bool:
    """Whether a row of a display opens with `+` or its like."""
    first = next(
        (item for item in row if item != Group(()) and _kind(item) is not Kind.SPACE), None
    )
    return first is not None and _kind(first) is Kind.BINARY


def with_brackets_held(items: Items) -> Items:
    """Groups the inside of each short bracket, since no line ends inside a group."""
    held: list[Node] = []
    openings: list[int] = []
    for item in items:
        if _kind(item) is Kind.CLOSE and openings:
            start = openings.pop()
            held[start:] = _grouped_if_short(tuple(held[start:]))
        held.append(_fence_held(item))
        if _kind(item) is Kind.OPEN:
            openings.append(len(held))
    return tuple(held)


def _fence_held(item: Node) -> Node:
    if isinstance(item, Delimited):
        return replace(item, body=_grouped_if_short(with_brackets_held(item.body)))
    return item


def _grouped_if_short(inside: Items) -> Items:
    atoms = [item for item in inside if isinstance(item, Atom)]
    if any(atom.size == "middle" for atom in atoms):
        return inside  # in a group, it would not grow with its brackets
    is_conditional = any(atom.text == r"\mid" for atom in atoms)
    limit = UNBROKEN_CONDITIONAL if is_conditional else UNBROKEN
    return (Group(inside),) if len(inside) > 1 and _length(inside) <= limit else inside


def _length(items: Items) -> int:
    return sum(_length(item.items) if isinstance(item, Group) else 1 for item in items)


def _kind(item: Node) -> Kind | None:
    return atom.kind if isinstance(atom := nucleus(item), Atom) else None
