"""What checking found. The command line, pytest and the printed book all read this."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from stepcheck.source import Diagnostic, Span


class Verdict(StrEnum):
    PROVED = "proved"
    CHECKED = "checked"
    PYTHON = "python"
    DEFINITION = "definition"
    ASSUMPTION = "assumption"
    GOAL = "goal"
    SAID = "said"
    SKIPPED = "skipped"
    FALSE = "false"
    ERROR = "error"
    # What `scan` finds under a guess. None of these is a pass or a failure.
    CONFIRMED = "confirmed"
    SUSPECT = "suspect"
    UNKNOWN = "unknown"

    @property
    def verified(self) -> bool:
        return self in (Verdict.PROVED, Verdict.CHECKED, Verdict.PYTHON)

    @property
    def failed(self) -> bool:
        return self in (Verdict.FALSE, Verdict.ERROR)


@dataclass(frozen=True)
class Account:
    """What the check of a step covered. Its strings are LaTeX."""

    # What it was checked under: the steps taken as given, and the declarations that bear on it.
    hypotheses: tuple[str, ...] = ()
    ranges: tuple[str, ...] = ()
    points: int = 0
    # Each size, with the least and the greatest value tried.
    sizes: tuple[tuple[str, int, int], ...] = ()
    # The powers of ten of the least and the greatest magnitude tried.
    scales: tuple[int, int] | None = None
    searched: bool = False


@dataclass(frozen=True)
class Outcome:
    """The verdict on one step, on one erratum, or on input that could not be read."""

    span: Span
    verdict: Verdict
    tex: str = ""
    # For a pass, how it was checked; for a skip, the reason; for a failure, the whole story.
    detail: str = ""
    # The position in `Exercise.formulas`, and the offset of the relation sign in that formula.
    formula: int | None = None
    offset: int = 0
    # The step's `\tag`, `\label` and `#name` labels.
    labels: tuple[str, ...] = ()
    # The labels that it cites with `from`.
    cites: tuple[str, ...] = ()
    # The label of the goal that it delivers.
    proves: str = ""
    # Its `when`, `const in` and `as` notes, for printing: a keyword and LaTeX.
    qualifiers: tuple[tuple[str, str], ...] = ()
    # The id of the erratum whose wrong form was judged.
    erratum: str = ""
    # The `tested` clauses and notes that narrowed its check, as LaTeX.
    tested: tuple[str, ...] = ()
    # The conditions printed after it, as LaTeX.
    conditions: tuple[str, ...] = ()
    # For a step that passed its check, even if it rests on one that is skipped.
    account: Account | None = None

    @staticmethod
    def of(problem: Diagnostic, formula: int | None = None, tex: str = "") -> "Outcome":
        return Outcome(problem.span, Verdict.ERROR, tex, problem.detail, formula)


@dataclass(frozen=True)
class Report:
    """Everything found in one file, in the order of the file."""

    path: Path
    outcomes: tuple[Outcome, ...]
    # The declared ranges, `where` clauses and distributions as LaTeX, for printing in small type.
    conditions: tuple[str, ...] = ()
    # The files named by `use`.
    uses: tuple[Path, ...] = ()
    # For the book's ceilings: the role of each step, and "tested" for each that is narrowed.
    roles: tuple[str, ...] = ()
    # Under `partial`: how many displays, and formulas with a relation sign, are not yet checked.
    unchecked: int = 0

    @property
    def failures(self) -> tuple[Outcome, ...]:
        return tuple(outcome for outcome in self.outcomes if outcome.verdict.failed)


def exit_status(outcomes: Iterable[Outcome]) -> int:
    verdicts = {outcome.verdict for outcome in outcomes}
    return 2 if Verdict.ERROR in verdicts else 1 if Verdict.FALSE in verdicts else 0
