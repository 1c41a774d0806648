"""The formulas that errata flag, their right forms, and their order in the list."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, pairwise

from stepcheck.manuscript.model import Erratum
from stepcheck.publish.equations import natural_order, safe
from stepcheck.publish.model import Edition, ErrataChapter, Line, ListedErratum, Target
from stepcheck.publish.spacing import nucleus
from stepcheck.publish.wording import closed
from stepcheck.tex.nodes import text_of
from stepcheck.tex.tree import Annotated, Atom, Group, Items, Kind, Node, Text

# Within a chapter, the list follows the book: its text, and then its exercises.
_ORDER = ("equation", "figure", "table", "section", "page", "exercise", "")
_EQUALITIES = {"=", r"\equiv"}
# The other signs that hold between the ends of a chain, in families with the strongest first.
_TRANSITIVE = (
    ("<", r"\le"),
    (">", r"\ge"),
    (r"\prec", r"\preceq"),
    (r"\succ", r"\succeq"),
    (r"\propto",),
    (r"\simeq", r"\approx"),
)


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


def statement(target: Target, wrong: Items) -> Items:
    """The formula that a label names, with a chain cut down to answer the wrong form."""
    assert target.equation
    lines = target.equation.lines
    labelled = next(n for n, line in enumerate(lines) if line.anchor == target.anchor)
    first = max(n for n in range(labelled + 1) if _opens(lines, n))
    later = range(labelled + 1, len(lines))
    after = next((n for n in later if lines[n].steps or _opens(lines, n)), len(lines))
    last = max((n for n in range(first, labelled + 1) if lines[n].steps), default=first)
    items = closed(run_together(lines[first:after]), "")
    signs = _signs(items)
    # A condition on an earlier row interrupts the chain, and must not be lost.
    is_unbroken = bool(signs) and signs[-1] >= len(run_together(lines[first:last]))
    return _shortened(items, signs, wrong) if is_unbroken else items


def _shortened(items: Items, signs: list[int], wrong: Items) -> Items:
    """The ends of a chain. It starts from the left side of the wrong form, if it has that."""
    sides = [items[start + 1 : end] for start, end in pairwise([-1, *signs])]
    wrong_signs = _signs(wrong)
    if len(wrong_signs) >= max(len(signs), 2):
        return items  # the book's formula is itself a chain
    left = _unspaced(wrong[: wrong_signs[0]]) if wrong_signs else None
    start = next((n for n, side in enumerate(sides) if _unspaced(side) == left), 0)
    between = [_bare(items[n]) for n in signs[start:]]
    unequal = {text_of(sign): sign for sign in between if text_of(sign) not in _EQUALITIES}
    family = next((one for one in _TRANSITIVE if unequal.keys() <= {*one}), None)
    if len(between) == 1:
        sign = between[0]
    elif not unequal:
        sign = Atom(Kind.RELATION, "=")
    elif family and len(wrong_signs) == 1:
        sign = next(unequal[text] for text in family if text in unequal)
    else:
        return items
    return (*sides[start], sign, *items[signs[-1] + 1 :])


def _signs(items: Items) -> list[int]:
    """Where the signs of a chain stand, up to any condition or second statement."""
    found = []
    for n in _outermost(items):
        item = items[n]
        is_gap = isinstance(item, Text) or text_of(item) in (r"\quad", r"\qquad")
        is_in_term = n > 0 and _is(items[n - 1], Kind.BINARY, Kind.RELATION)
        if _is(item, Kind.PUNCTUATION) or (is_gap and not is_in_term):
            break
        if _is(_bare(item), Kind.RELATION):
            found.append(n)
    return found


def _bare(node: Node) -> Node:
    """A sign without the label above it."""
    return node.body[0] if isinstance(node, Annotated) and len(node.body) == 1 else node


def _unspaced(items: Items) -> Items:
    return tuple(item for item in items if not _is_indent(item))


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
