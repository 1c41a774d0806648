"""An equation number means the same formula in every file of a book that prints it."""

from stepcheck.language.claims import read_claim, sign_of
from stepcheck.language.syntax.steps import Side, Step
from stepcheck.source import Diagnostic
from stepcheck.verify.judge import Judge
from stepcheck.verify.surroundings import Surroundings


def require_consistent(judge: Judge, step: Step, library: Surroundings) -> None:
    """Each printing is compared with the first in the book, in the names of the later file."""
    layout = judge.document.layouts[step.formula]
    here = judge.document.exercise.path.resolve()
    for tag in set(step.tags).intersection(row.tag for row in layout.rows):
        for path in library.printing(tag):
            if path.resolve() == here:
                break
            if first := library.document(path).labels.get(tag):
                if not _agree(judge, step, first):
                    raise Diagnostic(
                        step.span,
                        f"equation ({tag}) is another formula at {first.span}",
                        "Print the same formula in both places, or drop the tag from one.",
                    )
                break


def _members(step: Step) -> list[Side]:
    return [other.left for other in step.chain()]


def _agree(judge: Judge, step: Step, first: Step) -> bool:
    """The same last member, and some earlier member in common, as typed or in value."""
    if sign_of(step) != sign_of(first):
        return False

    def same(ours: Side, theirs: Side) -> bool:
        if ours.tokens == theirs.tokens:
            return True
        try:
            pair = read_claim(
                Step(step.sign, ours, theirs, step.formula, None), judge.document.scope_of(step)
            )
        except Diagnostic:
            return False
        return judge.same(pair.relation.left, pair.relation.right)

    return same(step.right, first.right) and any(
        same(ours, theirs) for ours in _members(step) for theirs in _members(first)
    )
