"""The steps of one formula. Each of its relation signs is a step, a condition or an error."""

from collections.abc import Iterable, Iterator

from stepcheck.language.syntax.alternatives import join_alternatives
from stepcheck.language.syntax.cutting import Cutter
from stepcheck.language.syntax.implications import implied
from stepcheck.language.syntax.independence import with_lists_grouped
from stepcheck.language.syntax.notes import Note, read_notes
from stepcheck.language.syntax.pieces import pieces_of
from stepcheck.language.syntax.ranges import Ranges
from stepcheck.language.syntax.signs import embedded_signs, nodes_of, printed_signs
from stepcheck.language.syntax.steps import DEFINING_SIGNS, Side, Step, chained
from stepcheck.language.syntax.tokens import (
    Token,
    deep,
    has_relation,
    of_items,
    of_layout,
    unmarked,
)
from stepcheck.source import Diagnostic, Excerpt
from stepcheck.tex import tree

_UNASSERTED = ("say", "skip")
Notes = list[tuple[int, Note]]


def steps_of(layout: tree.Layout, formula: int, before: Step | None, ranges: Ranges) -> list[Step]:
    """`before` is the last step of the previous display, which this formula may continue."""
    source, tokens = layout.source, with_lists_grouped(of_layout(layout), layout.source)
    notes = [
        (comment.start, note)
        for comment in layout.comments
        for note in read_notes(_comment(source, comment.start, comment.text))
    ]
    cutter = Cutter(source, formula, before, ranges, notes, list(pieces_of(tokens)))
    cutter.cut()
    nodes = list(nodes_of(layout))
    labels = list(_brace_labels(nodes, source, formula))
    hidden = set(printed_signs(nodes)).difference(_placed(cutter, labels))
    steps = cutter.steps
    if not steps:
        steps, labels = labels, []
    if hidden and not steps and any(note.keyword in _UNASSERTED for _, note in notes):
        whole, nothing = Side(unmarked(tokens), source), Side((), source)
        steps = [Step(Token("relation", start=min(hidden)), whole, nothing, formula, None)]
    _attach(steps, notes, layout)
    if unaccounted := [at for at in hidden if not _is_excused(at, steps, notes)]:
        raise Diagnostic(
            source.span(min(unaccounted)),
            "the relation in here is no step, so it cannot be checked",
            "Put it on the main line, using `aligned` for several, or note the formula `say`.",
        )
    join_alternatives(cutter.alternatives, cutter.steps, cutter.arrows)
    judged = implied(steps, cutter.arrows, before)
    return [*_under_their_hosts(labels, steps), *judged]


def _comment(source: Excerpt, start: int, text: str) -> Excerpt:
    at = source.text.find(text, start)
    return source.part(at, at + len(text))


def _placed(cutter: Cutter, labels: list[Step]) -> Iterator[int]:
    """The offsets of the signs that have their place."""
    for step in (*cutter.steps, *labels):
        yield step.sign.start
    for step in labels:
        yield from embedded_signs((*step.left.tokens, *step.right.tokens))
    for piece in cutter.conditions:
        yield from (token.start for token in deep(piece.tokens))
    for piece in cutter.pieces:
        yield from embedded_signs(piece.tokens)
    yield from (arrow.sign.start for arrow in cutter.arrows if arrow.right)
    if all(len(piece.tokens) == 1 and has_relation(piece.tokens) for piece in cutter.pieces):
        yield from (piece.start for piece in cutter.pieces)  # signs that the prose talks about


def _is_excused(offset: int, steps: list[Step], notes: Notes) -> bool:
    """A `say` or a `skip` covers its own step, and whatever stands between that and the note."""
    for place, note in notes:
        if note.keyword in _UNASSERTED and (step := _last_before(steps, place)):
            start, end = step.extent
            if start <= offset < max(end, place):
                return True
    return False


def _attach(steps: list[Step], notes: Notes, layout: tree.Layout) -> None:
    source = layout.source
    for offset, note in notes:
        if step := _last_before(steps, offset):
            step.notes.append(note)
        elif steps or note.keyword not in (*_UNASSERTED, "#"):
            message = f"there is no step before this `{note.keyword}` note"
            raise Diagnostic(source.span(offset), message, "Put it after a relation sign.")
    ends = [row.start for row in layout.rows[1:]] + [len(source.text)]
    for row, end in zip(layout.rows, ends, strict=False):
        if step := _last_before(steps, end) or next(iter(steps), None):
            step.tags += filter(None, (row.tag, row.label))


def _last_before(steps: list[Step], offset: int) -> Step | None:
    return next((step for step in reversed(steps) if step.sign.start < offset), None)


def _brace_labels(nodes: Iterable[tree.Node], source: Excerpt, formula: int) -> Iterator[Step]:
    """`\\underbrace{a}_{= b}` claims that a = b, and `\\underbrace{a}_{\\equiv b}` defines b."""
    for node in nodes:
        if isinstance(node, tree.Annotated) and node.command.endswith("brace"):
            body, label = of_items(node.body, source), of_items(node.label, source)
            if has_relation(label[:1]) and not has_relation(body):
                for step in chained((*body, *label), source, formula):
                    if step.sign.text in DEFINING_SIGNS:
                        step.left, step.right = step.right, step.left
                    yield step


def _under_their_hosts(labels: list[Step], steps: list[Step]) -> Iterator[Step]:
    """A label holds under the hypotheses and conditions of the step in whose side it stands."""
    for label in labels:
        place = label.extent[0]
        host = next((step for step in steps if step.extent[0] <= place < step.extent[1]), None)
        if host and label.role != "def":
            shared = ("from", "when", "tested", *_UNASSERTED)
            label.notes = [note for note in host.notes if note.keyword in shared]
            label.cases, label.given = host.cases, host.given
        yield label
