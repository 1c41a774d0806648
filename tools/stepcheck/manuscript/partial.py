"""`partial = true`: only sections with a `check` block, and their subsections, are checked."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace

from stepcheck.manuscript.definitions import ALIAS, DEFINITION, reached
from stepcheck.manuscript.delimiters import RELATION
from stepcheck.manuscript.model import Exercise, Heading
from stepcheck.manuscript.places import LostBlock
from stepcheck.source import Span


def count_unchecked(page: Exercise) -> int:
    formulas = (page.formulas[number] for number in page.unchecked)
    return sum(1 for one in formulas if one.display or re.search(RELATION, one.source.text))


def in_part(page: Exercise) -> Exercise:
    if not (page.formulas or page.tokens or page.headings):
        return page  # it may have been refused whole, so its blocks are unknown
    headings = list(_dividing(page.headings))
    starts = [page.position(heading.span) for heading in headings]

    def section(span: Span) -> int:
        return bisect_right(starts, page.position(span))

    # Section 0 stands above the first heading, and holds all the others.
    levels = [0, *(heading.level for heading in headings)]
    declared = {section(block.span()) for block in page.check_blocks}
    checked: set[int] = set()
    enclosing: list[int] = []
    for number, level in enumerate(levels):
        enclosing = [*(outer for outer in enclosing if levels[outer] < level), number]
        if declared.intersection(enclosing):
            checked.add(number)
    outside = {
        n for n, one in enumerate(page.formulas) if section(one.source.span()) not in checked
    }
    return replace(
        page,
        unchecked=frozenset(outside - _needed_definitions(page, outside)),
        problems=tuple(
            p for p in page.problems if isinstance(p, LostBlock) or section(p.span) in checked
        ),
    )


def _dividing(headings: Iterable[Heading]) -> Iterator[Heading]:
    """A problem, its solution and its remarks are one section."""
    roles: dict[int, str] = {}
    for heading in headings:
        if heading.role not in ("solution", "remarks") or roles.get(heading.level) != "problem":
            roles = {level: role for level, role in roles.items() if level < heading.level}
            roles[heading.level] = heading.role
            yield heading


def _needed_definitions(page: Exercise, outside: set[int]) -> set[int]:
    """Those of the macros that checked sections use: a second one must not go unnoticed."""
    texts = [formula.source.text for formula in page.formulas]
    defined = [
        (head["name"], number)
        for number in outside
        for pattern in (DEFINITION, ALIAS)
        for head in pattern.finditer(texts[number])
    ]
    inside = [text for number, text in enumerate(texts) if number not in outside]
    inside += [block.text for block in page.check_blocks]
    used = reached(inside, [(name, texts[number]) for name, number in defined])
    return {number for name, number in defined if name in used}
