"""An equation number means the same formula in every file of a book that prints it."""

from stepcheck.semantics.chains import Link, Side
from stepcheck.semantics.claims import read_claim, sign_of
from stepcheck.semantics.library import Library
from stepcheck.source import Diagnostic
from stepcheck.verify.judge import Judge


def require_consistent(judge: Judge, link: Link, library: Library) -> None:
    """Each printing is compared with the first in the book, in the names of the later file."""
    layout = judge.document.layouts[link.formula]
    here = judge.document.exercise.path.resolve()
    for tag in set(link.tags).intersection(row.tag for row in layout.rows):
        for path in library.printing(tag):
            if path.resolve() == here:
                break
            if first := library.document(path).labels.get(tag):
                if not _agree(judge, link, first):
                    raise Diagnostic(
                        link.span,
                        f"equation ({tag}) is another formula at {first.span}",
                        "Print the same formula in both places, or drop the tag from one.",
                    )
                break


def _members(link: Link) -> list[Side]:
    return [step.left for step in link.chain()]


def _agree(judge: Judge, link: Link, first: Link) -> bool:
    """The same last member, and some earlier member in common, as typed or in value."""
    if sign_of(link) != sign_of(first):
        return False

    def same(ours: Side, theirs: Side) -> bool:
        if ours.tokens == theirs.tokens:
            return True
        try:
            pair = read_claim(
                Link(link.sign, ours, theirs, link.formula, None), judge.document.scope
            )
        except Diagnostic:
            return False
        return judge.same(pair.relation.left, pair.relation.right)

    return same(link.right, first.right) and any(
        same(ours, theirs) for ours in _members(link) for theirs in _members(first)
    )
