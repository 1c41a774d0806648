"""The formulas that errata flag, their right forms, and their order in the list."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile

from stepcheck.manuscript.model import Erratum
from stepcheck.publish.equations import natural_order, safe
from stepcheck.publish.model import Edition, ErrataChapter, Line, ListedErratum, Target
from stepcheck.publish.spacing import nucleus
from stepcheck.publish.wording import closed
from stepcheck.tex.nodes import text_of
from stepcheck.tex.tree import Atom, Group, Items, Kind, Node

# Within a chapter, the list follows the book: its text, and then its exercises.
_ORDER = ("equation", "figure", "table", "section", "page", "exercise", "")


def anchor_of(erratum: Erratum) -> str:
    return safe(f"erratum-{erratum.id}", set())


def flags(page: str, errata: Iterable[Erratum]) -> dict[str, Target]:
    """For each label that these errata correct, the first erratum that does."""
    found: dict[str, Target] = {}
    for erratum in errata:
        kind, number = erratum.at or ("", "")
        misprinted = number if (erratum.kind, kind) == ("formula", "equation") else ""
        for label in () if erratum.minor else filter(None, (erratum.tag, misprinted)):
            found.setdefault(label, Target(page, anchor_of(erratum)))
    return found


def by_chapter(edition: Edition) -> Iterator[ErrataChapter]:
    """An erratum goes under the chapter that its number names, or else under that of its page."""
    titles = {chapter.number: chapter.title for chapter in edition.chapters}
    homes = {page.name: chapter.number for chapter in edition.chapters for page in chapter.pages}
    chapters = defaultdict(list)
    for page in edition.pages:
        for position, (kind, number) in enumerate(page.errata):
            chapter = number.partition(".")[0] if "." in number else homes.get(page.name, "")
            order = _ORDER.index(kind), natural_order(number)
            chapters[chapter].append((order, ListedErratum(page, position)))
    for number in sorted(chapters, key=natural_order):
        entries = tuple(entry for _, entry in sorted(chapters[number], key=lambda pair: pair[0]))
        yield ErrataChapter(number, titles.get(number, "") if number else "", entries)


def statement(target: Target) -> Items:
    """The whole formula that a label names. A chain of equalities gives only its two ends."""
    assert target.equation
    lines = target.equation.lines
    labelled = next(n for n, line in enumerate(lines) if line.anchor == target.anchor)
    first = max(n for n in range(labelled + 1) if _opens(lines, n))
    later = range(labelled + 1, len(lines))
    after = next((n for n in later if lines[n].steps or _opens(lines, n)), len(lines))
    last = max((n for n in range(first, labelled + 1) if lines[n].steps), default=first)
    chain, ending = run_together(lines[first:last]), run_together(lines[last:after])
    signs = [n for n in _outermost(chain) if _is(chain[n], Kind.RELATION, Kind.PUNCTUATION)]
    if signs and all(text_of(sign) == "=" for sign in (*ending[:1], *(chain[n] for n in signs))):
        chain = chain[: signs[0]]
    return closed((*chain, *ending), "")


def _opens(lines: Sequence[Line], position: int) -> bool:
    """Whether a row starts a statement, rather than going on with the one above."""
    if position == 0:
        return True
    items, above = run_together(lines[position : position + 1]), lines[position - 1].items
    if not items or _is(items[0], Kind.RELATION, Kind.BINARY):
        return False
    return bool(lines[position].steps) or closed(above, "") != above


def run_together(lines: Iterable[Line]) -> Items:
    rows = (dropwhile(_is_indent, line.items) for line in lines)
    return tuple(item for row in rows for item in row)


def _is_indent(node: Node) -> bool:
    return _is(node, Kind.SPACE) or node == Group(())


def _outermost(items: Items) -> Iterator[int]:
    depth = 0
    for position, item in enumerate(items):
        if _is(item, Kind.OPEN):
            depth += 1
        elif _is(nucleus(item), Kind.CLOSE):
            depth -= 1
        elif depth == 0:
            yield position


def _is(node: Node, *kinds: Kind) -> bool:
    return isinstance(node, Atom) and node.kind in kinds
