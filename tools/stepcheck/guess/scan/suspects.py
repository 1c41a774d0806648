"""Decides which failing steps are worth a question, and words it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from stepcheck.guess.scan.agreement import Agreement
from stepcheck.guess.scan.lending import (
    MOST_STRAYS,
    Loan,
    Pair,
    Way,
    bare,
    is_quantity,
    standard_loans,
    ways,
    with_averages_opened,
)
from stepcheck.guess.scan.mends import Mend, mend_given, mend_of_shapes, mends
from stepcheck.guess.scan.readings import Context, Guess, guesses
from stepcheck.guess.spelling import is_transpose
from stepcheck.language.syntax.steps import Step
from stepcheck.language.syntax.tokens import deep, spelled

MOST_TRIED, MOST_MENDS = 3, 3
_MISCOPIED = ("sign", "name", "look-alike", "index")
# Between shorter sides, one edit can turn anything into anything.
FEWEST_TOKENS, FEWEST_IN_A_SIDE = 10, 3


@dataclass(frozen=True)
class Suspicion:
    guess: Guess
    mends: list[Mend]
    # The earlier step with which it was compared, if it takes up that step's chain.
    resumed: Step | None
    # The equation that it would then follow from.
    given: Step | None = None

    def question(self, mend: Mend) -> str:
        before, after = spelled(mend.typo.before), spelled(mend.typo.after)
        earlier = self.resumed.span.line_in_words if self.resumed else ""
        side = "on the right" if mend.place else f"at {earlier}" if earlier else "on the left"
        edit = f"be `{after}`" if after else "be left out"
        differs = f"This differs from {earlier}. " * bool(earlier)
        holds = f"follows from {self.given.span.line_in_words}" if self.given else "holds"
        return f"should `{before}` {side} {edit}?\n{differs}It then {holds}, guessing {self.guess}"


def suspicion_of(
    step: Step,
    sides: Pair,
    loans: Sequence[Loan],
    failed: Sequence[tuple[Way, Guess]],
    context: Context,
) -> Suspicion | None:
    """`failed` has the guesses that were tried in vain."""
    own = [loan for loan in loans if loan.name == sides[0] and not step.previous]
    found = ways(sides, [*own, *standard_loans()], context.spelling)
    plain = [with_averages_opened(way, context.spelling) for way in found]
    borrowing = (way for way, _ in failed if way not in plain and not way.strays)
    tried = [
        *islice(filter(_is_close, plain), MOST_TRIED),
        *islice(filter(_is_close, borrowing), 1),
    ]
    for way in tried:
        resumed = next((loan.step for loan in way.loans if loan in own), None)
        # A borrowed equation may be one of several cases, so only arithmetic is doubted under it.
        only_in = None if way in plain else tuple(deep(sides[0] + sides[1]))
        known = [guess for other, guess in failed if other.sides == way.sides]
        strongest = {
            guess.reading.words: guess
            for guess in known or guesses(step, way.sides, context)
            if not guess.reading.is_exact and guess.agreement is Agreement.FAILS
        }
        for guess in strongest.values():
            found_mends = mends(guess, way.sides, way.strays, only_in)
            slips = (each for each in found_mends if _is_likely(each, way, step, resumed))
            if edits := list(islice(slips, MOST_MENDS)):
                return Suspicion(guess, edits, resumed)
    tries = [guess for way, guess in failed if not way.loans]
    has_transposes = any(is_transpose(token.inner) for token in deep(sides[0] + sides[1]))
    is_whole = any(not (way.loans or way.strays) for way in plain)
    if tries and has_transposes and is_whole and not any(guess.fits for guess in tries):
        return _suspicion(mend_of_shapes(step, sides, context), None)
    return None


def _is_likely(mend: Mend, way: Way, step: Step, resumed: Step | None) -> bool:
    if resumed:
        # A name that is given a longer formula, or one in other letters, has been used anew.
        is_relettered = len(way.strays) > 1 and resumed.formula != step.formula
        return mend.typo.kind in _MISCOPIED and not is_relettered
    # Nobody starts a chain with x = x, or defines x by itself.
    mended, other = bare(mend.typo.side), bare(way.sides[1 - mend.place])
    is_circular = is_quantity(other) and bare(mend.typo.after) == other
    return bool(way.loans or step.previous) or not (mended == other or is_circular)


def suspicion_given(
    step: Step, sides: Pair, earlier: Step, given: Pair, context: Context
) -> Suspicion | None:
    """For a line in the solving of an equation."""
    return _suspicion(mend_given(step, sides, given, context), earlier)


def _suspicion(found: tuple[Guess, Mend] | None, given: Step | None) -> Suspicion | None:
    return Suspicion(found[0], [found[1]], None, given) if found else None


def _is_close(way: Way) -> bool:
    lengths = [sum(1 for _ in deep(side)) for side in way.sides]
    is_long = min(lengths) >= FEWEST_IN_A_SIDE and sum(lengths) >= FEWEST_TOKENS
    return is_long and len(way.strays) <= MOST_STRAYS and not all(map(is_quantity, way.sides))


def questions(suspicions: dict[Step, Suspicion]) -> Iterator[tuple[Step, str]]:
    """One slip in the middle of a chain spoils two signs, and is asked about once."""
    following = {step.previous: step for step in suspicions}
    answered: set[Step] = set()
    for step, suspicion in suspicions.items():
        if step in answered:
            continue
        mend = suspicion.mends[0]
        if later := following.get(step):
            shared = {each.typo.side for each in suspicions[later].mends if not each.place}
            mend = next((each for each in suspicion.mends if each.typo.side in shared), mend)
            answered.add(later)
        yield step, suspicion.question(mend)
