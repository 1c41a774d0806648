"""Guesses which letters are indices, and how far each runs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, count

from stepcheck.guess.draft import Declared, letter
from stepcheck.guess.uses import Mark, Uses
from stepcheck.language.names.patterns import Name, split_shift
from stepcheck.language.names.scope import Scope
from stepcheck.language.syntax.tokens import Tokens, deep, spelled

INFINITY = r"\infty"
NATURALS = rf"integer(0..{INFINITY})"


@dataclass
class Ranges:
    """The sizes and indices of a draft."""

    taken: set[str]
    sizes: dict[Name, None] = field(default_factory=dict)
    # The first and the last value of each index, as they are typed.
    indices: dict[Name, tuple[str, str]] = field(default_factory=dict)
    others: dict[Name, str] = field(default_factory=dict)

    def new_size(self, preferred: str = "") -> str:
        spare = chain(preferred, "NMKDLJ", (f"N_{{{number}}}" for number in count(1)))
        text = next(text for text in spare if text not in self.taken and text not in "EIOT")
        self.taken.add(text)
        self.sizes[Name(letter(text).head)] = None
        return text

    @property
    def draft(self) -> Iterator[Declared]:
        yield from (Declared(name, "size") for name in self.sizes)
        for name, (low, high) in self.indices.items():
            yield Declared(name, f"index({high})" if low == "1" else f"index({low}..{high})")
        yield from (Declared(name, kind) for name, kind in self.others.items())


def subscripts(name: Name) -> list[Name]:
    """The letters in the scripts of a name and of its arguments."""
    inside = deep(name.bracket.inner) if name.bracket else ()
    scripts = (*name.sub, *name.sup, *(t for s in inside if s.kind == "sub" for t in s.inner))
    return [Name(token) for token in deep(scripts) if token.kind == "letter"]


def guess_ranges(uses: Uses, known: Scope, free: str = "", is_square: bool = False) -> Ranges:
    """`free` has the letters that count as indices even where no sum binds them.

    With `is_square`, all indices have one range.
    """
    names = [*uses.marks, *uses.bound]
    ranges = Ranges({name.head.text for name in names} | set(known.bindings))
    in_scripts = {index for name in uses.marks for index in subscripts(name)}
    ranges.taken |= {index.head.text for index in in_scripts}
    limits = {name for name, marks in uses.marks.items() if Mark.LIMIT in marks}
    bound = {name: found for name, found in uses.bound.items() if not uses.is_known(name)}
    for index in map(letter, free):
        if index in in_scripts and index not in limits and not uses.is_known(index):
            bound.setdefault(index, [])
    for name in (name for name in uses.marks if name in limits and name not in bound):
        if not bound.keys() & subscripts(name):
            ranges.sizes[name] = None
    groups = _sharing_a_family(list(bound), list(uses.marks))
    is_shared = (
        is_square and len({high for found in bound.values() for _, high in found if high}) < 2
    )
    for group in [list(bound)] if bound and is_shared else groups:
        printed = [pair for index in group for pair in bound[index]]
        highs = [high for _, high in printed if high]
        if any(spelled(high).endswith(INFINITY) for high in highs) and not in_scripts & {*group}:
            ranges.others.update(dict.fromkeys(group, NATURALS))
            continue
        ends = [end for high in highs if (end := _size_in(high, ranges, known, bound))]
        high = max(ends, key=lambda end: end[1])[0] if ends else ""
        high = high or ranges.new_size(group[0].head.text.upper()[:1].strip("\\"))
        low = "0" if any(spelled(low) == "0" for low, _ in printed) else "1"
        ranges.indices.update(dict.fromkeys(group, (low, high)))
        for name in filter(None, map(Name.of, highs)):
            if name in limits and name not in (*ranges.sizes, *bound):  # as the n_i of group i
                ranges.others[name] = f"integer(1..{high})"
    return ranges


def _size_in(
    high: Tokens, ranges: Ranges, known: Scope, bound: dict[Name, list[tuple[Tokens, Tokens]]]
) -> tuple[str, int] | None:
    """An upper limit as the end of an index's range, and how far it is shifted."""
    base, shift = split_shift(high)
    if not base:
        return str(shift), shift
    name = Name.of(base)
    if name and name in bound:
        outer = (_size_in(end, ranges, known, {}) for _, end in bound[name] if end)
        return next(filter(None, outer), None)
    is_known = (binding := known.plain(base)) and binding.kind == "size"
    if name in ranges.sizes or is_known:
        return spelled(high if shift > 0 else base), shift
    is_polynomial = all(
        Name(token) in ranges.sizes or token.kind == "number" or token.text == "+" for token in high
    )
    return (spelled(high), 0) if is_polynomial else None


def _sharing_a_family(indices: list[Name], names: list[Name]) -> list[list[Name]]:
    """Indices that fill the same place, as in `x_i` and `x_j`, have one range."""
    groups = {index: [index] for index in indices}
    fillers: dict[tuple[str, int, int], Name] = {}
    for name in names:
        places = subscripts(name)
        for at, index in enumerate(places):
            if index in groups:
                first = fillers.setdefault((name.head.text, len(places), at), index)
                if groups[first] is not groups[index]:
                    groups[first] += groups[index]
                    groups.update(dict.fromkeys(groups[index], groups[first]))
    return list({group[0]: group for group in groups.values()}.values())
