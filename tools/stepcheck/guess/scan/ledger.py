"""What a file has printed so far: the equations that a later step may borrow, or restate."""

from collections import defaultdict
from collections.abc import Mapping

from stepcheck.guess.scan.lending import Loan, Pair, bare, is_quantity, means, standard_loans
from stepcheck.language.claims import sign_of
from stepcheck.language.syntax.steps import Step
from stepcheck.language.syntax.tokens import Tokens, deep

# Only so many of the latest equations are lent.
MOST_LENT = 60


class Ledger:
    def __init__(self, sides: Mapping[Step, Pair]) -> None:
        self._sides = sides
        self._always = [*means(side for pair in sides.values() for side in pair), *standard_loans()]
        # Each loan with the first step of its chain, and the chains that print each expression.
        self._starts: dict[Step, Step] = {}
        self._loans: list[tuple[Step, Loan]] = []
        self._printed: dict[Tokens, set[Step]] = defaultdict(set)

    def enter(self, step: Step) -> None:
        """A chain that starts with a name offers each of its members as the value of that name."""
        if sign_of(step) != "=":
            return
        start = self._starts[step] = self._starts.get(step.previous or step, step)
        left, right = self._sides[step]
        for side in (left, right):
            self._printed[bare(side)].add(start)
        offers = [(self._sides[start][0], right), *[(right, left)] * (not is_quantity(left))]
        self._loans += [(start, Loan(*pair, step)) for pair in offers if _is_lendable(*pair)]

    def is_restated_by(self, step: Step) -> bool:
        sides = self._sides[step]
        left, right = map(bare, sides)
        shared = self._printed[left] & self._printed[right]
        return left == right or (bool(shared) and any(map(is_quantity, sides)))

    def loans_to(self, step: Step) -> list[Loan]:
        """The latest first, with each chain's end before its start. Its own chain lends nothing."""
        own = self._starts.get(step.previous or step)
        chains: dict[tuple[Step, Tokens], list[Loan]] = defaultdict(list)
        for start, loan in self._loans[: -MOST_LENT - 1 : -1]:
            if start is not own:
                chains[start, loan.name].append(loan)
        ends = (loan for chain in chains.values() for loan in (chain[0], chain[-1]))
        return [*{(loan.name, loan.value): loan for loan in ends}.values(), *self._always]


def _is_lendable(name: Tokens, value: Tokens) -> bool:
    """A bare number is a special case, under which a wrong formula may hold."""
    is_circular = any(value[at : at + len(name)] == name for at in range(len(value)))
    return is_quantity(name) and not is_circular and any(t.kind == "letter" for t in deep(value))
