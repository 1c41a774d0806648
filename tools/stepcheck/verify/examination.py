"""Gives every step of a document its verdict."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import takewhile

from stepcheck.evaluate import Unevaluable
from stepcheck.ir.build import Misfit
from stepcheck.ir.nodes import Relation
from stepcheck.language.claims import (
    JUDGED_SIGNS,
    Claim,
    printed,
    qualifiers,
    require_readable,
    sign_of,
)
from stepcheck.language.declare.definitions import require_new
from stepcheck.language.document import Document
from stepcheck.language.reader.builtins import CONST
from stepcheck.language.syntax.steps import Step
from stepcheck.manuscript import Erratum
from stepcheck.results import Outcome, Report, Verdict
from stepcheck.source import Diagnostic, Span
from stepcheck.verify.checks.proofs import proves
from stepcheck.verify.checks.python import Rejected
from stepcheck.verify.comparison import Refuted, Undecided
from stepcheck.verify.explain.account import account_of
from stepcheck.verify.explain.failures import explain_failure
from stepcheck.verify.judge import Judge, Premise, check
from stepcheck.verify.memory import remembered
from stepcheck.verify.rules.errata import refute
from stepcheck.verify.rules.goals import goal_of, require_delivered
from stepcheck.verify.rules.laws import LawChecks
from stepcheck.verify.rules.narrowing import narrowings_of
from stepcheck.verify.rules.overlaps import require_agreeing_cases
from stepcheck.verify.rules.tags import require_consistent
from stepcheck.verify.sampling.coverage import Coverage
from stepcheck.verify.sampling.ordinary import require_satisfiable
from stepcheck.verify.surroundings import Surroundings

Finding = tuple[Verdict, str]
# The notes that would do nothing on a step of each kind.
_IDLE_NOTES = {
    "def": ("from", "when", "const", "as", "proves", "in"),
    "assume": ("from", "proves"),
    "say": ("from", "proves", "tested"),
    "skip": ("tested",),
    "goal": ("proves",),
}


class Examination:
    def __init__(
        self, document: Document, library: Surroundings, seed: int = 0, prove: bool = False
    ) -> None:
        self.document, self.library, self.prove = document, library, prove
        self.judge = Judge(document, seed, library.settings.python)
        self._laws = LawChecks(self.judge)
        self._outcomes: dict[Step, Outcome] = {}
        self._coverages: dict[Step, Coverage] = {}
        self._errata: dict[Span, Outcome] = {}

    def report(self) -> Report:
        document = self.document
        outcomes = list(map(Outcome.of, document.file_problems()))
        for number in range(len(document.exercise.formulas)):
            outcomes += self.of_formula(number)
        outcomes += map(self.of_erratum, (e for e in document.exercise.errata if e.wrong))
        uses = tuple(used.exercise.path.resolve() for used in document.used)
        roles = self.counted()
        ordered = sorted(outcomes, key=lambda outcome: outcome.span)
        return Report(document.exercise.path, tuple(ordered), document.conditions, uses, roles)

    def counted(self) -> tuple[str, ...]:
        """What the book's ceilings count."""
        steps = self.document.steps
        narrowed = map(self._tested, steps)
        roles = (step.role for step in steps if not (step.role == "say" and step.gives_a_number))
        return (*roles, *("tested" for found in narrowed if found))

    def _tested(self, step: Step) -> tuple[str, ...]:
        with suppress(Diagnostic, Unevaluable, Misfit):  # such a step has failed already
            return tuple(narrowing.latex for narrowing in narrowings_of(self.judge, step))
        return ()

    def of_formula(self, number: int) -> list[Outcome]:
        document = self.document
        formula, steps = (
            document.exercise.formulas[number],
            document.steps_by_formula.get(number, []),
        )
        text = " ".join(formula.source.text.split())
        if problems := [problem for problem, at in document.problems if at == number]:
            return [Outcome.of(problem, number, text) for problem in problems]
        if not steps and formula.display and document.layouts[number].rows:
            start = len(formula.source.text) - len(formula.source.text.lstrip())
            return [Outcome(formula.source.span(start), Verdict.SAID, text, formula=number)]
        return list(map(self._blamed, steps))

    def _blamed(self, step: Step) -> Outcome:
        """One mistyped line of a chain breaks the steps on both its sides."""
        outcome = self.of_step(step)
        if outcome.verdict != Verdict.FALSE:
            return outcome
        if step.previous and self._is_lone_slip(step.previous, step):
            detail = (
                f"this step fails only because of the slip at {step.previous.span.line_in_words}"
            )
            return replace(outcome, detail=detail)
        if any(
            self._is_lone_slip(step, other)
            for other in self.document.steps
            if other.previous is step
        ):
            hint = "the slip is on the right of this sign: the members before and after it agree"
            return replace(outcome, detail=f"{outcome.detail}\n{hint}")
        return outcome

    def _is_lone_slip(self, first: Step, second: Step) -> bool:
        both_false = all(self.of_step(step).verdict == Verdict.FALSE for step in (first, second))
        if not both_false or {sign_of(first), sign_of(second)} != {"="}:
            return False
        notes = [note for note in first.notes + second.notes if note.keyword != "proves"]
        skipping = replace(second, left=first.left, previous=first.previous, notes=notes, tags=[])
        return _outcome(partial(self._claim, skipping), second.span).verdict.verified

    def of_step(self, step: Step) -> Outcome:
        if step not in self._outcomes:
            outcome = _outcome(partial(self.examine, step), step.span)
            with suppress(Diagnostic):  # a note that cannot be read has failed the step already
                outcome = replace(
                    outcome, qualifiers=qualifiers(step, self.document.scope_of(step))
                )
            if step.role in ("claim", "by") and not outcome.verdict.failed:
                account = account_of(self.judge, step, self._coverages.get(step))
                outcome = replace(outcome, account=account)
            self._outcomes[step] = replace(
                outcome,
                tex=step.tex,
                conditions=step.conditions,
                tested=self._tested(step),
                formula=step.formula,
                offset=step.sign.start,
                labels=step.labels,
                cites=tuple(step.named("from")),
                proves="".join(step.named("proves")[:1]),
            )
        return self._outcomes[step]

    def of_erratum(self, erratum: Erratum) -> Outcome:
        if erratum.span not in self._errata:
            outcome = _outcome(lambda: (Verdict.CHECKED, refute(self.judge, erratum)), erratum.span)
            tex = erratum.wrong.text if erratum.wrong else ""
            self._errata[erratum.span] = replace(outcome, tex=tex, erratum=erratum.id)
        return self._errata[erratum.span]

    def examine(self, step: Step) -> Finding:
        """The verdict of a step that passes. One that does not raises."""
        for keyword in _IDLE_NOTES.get(step.role, ()):
            if step.noted(keyword):
                raise Diagnostic(
                    step.span, f"`{keyword}` cannot go with `{step.role}`", "Remove one."
                )
        finding = {
            "def": self._definition,
            "assume": self._assumption,
            "goal": self._goal,
            "say": self._said,
            "skip": self._skipped,
        }.get(step.role, self._claim)(step)
        require_consistent(self.judge, step, self.library)
        return finding

    def _claim(self, step: Step) -> Finding:
        premises = self.judge.premises([step])
        if step.role == "by":
            claim = self.document.claim(step)
            if step.obstacle:
                raise step.obstacle
            finding = (
                Verdict.PYTHON,
                self.judge.python.check(step.noted("by")[0].text, claim, step.span),
            )
        else:
            self._laws.require_distributions(step)
            finding = self._numerically(step)
            self._close_constant(step)
        stated = self.document.claim(step)
        require_agreeing_cases(self.judge, step, stated.relation, stated)
        for label in step.named("proves"):
            self._deliver(goal_of(self.judge, step, label), step)
        for premise in premises:
            if premise.step.role == "skip":
                return (
                    Verdict.SKIPPED,
                    f"it rests on the unverified step at {premise.step.span.line_in_words}",
                )
        return finding

    def _numerically(self, step: Step) -> Finding:
        situation = self.judge.situation_of(step)
        try:
            coverage = check(situation)
            if isinstance(coverage, Coverage):
                self._coverages[step] = coverage
            how = str(coverage)
        except Refuted as found:
            if self.prove and not isinstance(found, Undecided) and proves(situation.claim):
                message = "SymPy proves this step, but the numbers refute it: stepcheck is at fault"
                raise Diagnostic(step.span, message, explain_failure(found)) from None
            raise
        if self.prove and proves(self.document.claim(step)):
            return Verdict.PROVED, f"by SymPy, and checked {how}"
        return Verdict.CHECKED, how

    def _close_constant(self, step: Step) -> None:
        """`a = b + const = c` says that a and c are equal, which neither step shows alone."""
        chain = list(takewhile(lambda other: sign_of(other) == "=", step.chain()))
        sides = [self.document.claim(step).relation.right]
        for at, other in enumerate(chain):
            if other.role in ("say", "skip") or (at > 0) != bool(printed(sides[-1], CONST)):
                return
            sides.append(self.document.claim(other).relation.left)
            if at and not printed(sides[-1], CONST):
                own = self.document.claim(step)
                ends = Claim(Relation("=", sides[-1], sides[0]), own.cases, tested=own.tested)
                check(self.judge.situation(ends, self.judge.premises(chain[: at + 1])))

    def _deliver(self, goal: Step, step: Step) -> None:
        try:
            require_delivered(self.judge, goal, step)
        except Refuted as found:
            reason = f"the goal at {goal.span} does not follow from this chain's hypotheses"
            found.reason = f"{reason}: {found.reason}" if found.reason else reason
            raise

    def _definition(self, step: Step) -> Finding:
        if step.obstacle:
            raise step.obstacle
        entry = self.document.defined_by(step)
        symbol = entry.meaning.value
        require_new(step, entry, self.document.scope_of(step))
        if symbol.body:
            require_agreeing_cases(self.judge, step, symbol.body, None)
        continued = any(
            other.previous is step and other.role in ("claim", "by")
            for other in self.document.steps
        )
        required = self.library.settings.require_used_definitions and not continued
        if required and not any(symbol.span in d.relied_on for d in self._with_users()):
            message = f"no checked step depends on {symbol}, so a typo in it would go unseen"
            raise Diagnostic(step.span, message, "Use it in a step, or remove it.")
        return Verdict.DEFINITION, ""

    def _with_users(self) -> Iterator[Document]:
        yield self.document
        yield from map(self.library.document, self.library.users(self.document.exercise.path))

    def _assumption(self, step: Step) -> Finding:
        premise = Premise(self.document, step)
        remembered(require_satisfiable)(self.judge.situation(premise.claim, [premise]))
        cited = (
            label for d in self._with_users() for other in d.steps for label in other.named("from")
        )
        delivers = any(
            step in other.chain() for other in self.document.steps if other.noted("proves")
        )
        is_given = any(step in other.given for other in self.document.steps)
        if not (delivers or is_given or any(label in step.labels for label in cited)):
            remedy = "Label it with `#name` and cite it with `from name`, or note it `say`."
            raise Diagnostic(step.span, "no step cites this assumption", remedy)
        return Verdict.ASSUMPTION, ""

    def _goal(self, step: Step) -> Finding:
        self.document.claim(step)
        if step.obstacle:
            raise step.obstacle
        steps = [
            other for other in self.document.steps if set(other.named("proves")) & set(step.labels)
        ]
        if not any(other.role in ("claim", "by") for other in steps):
            remedy = "Label it, and note the step that derives it with `proves LABEL`."
            raise Diagnostic(step.span, "no verified step delivers this goal", remedy)
        return Verdict.GOAL, ""

    def _skipped(self, step: Step) -> Finding:
        return Verdict.SKIPPED, step.noted("skip")[0].text

    def _said(self, step: Step) -> Finding:
        if sign_of(step) in JUDGED_SIGNS and step.left.tokens and step.right.tokens:
            require_readable(step, self.document.scope_of(step))
        return Verdict.SAID, ""


def _outcome(find: Callable[[], Finding], span: Span) -> Outcome:
    try:
        verdict, detail = find()
    except Diagnostic as problem:
        if problem.span.path == span.path:
            return Outcome.of(problem)
        verdict, detail = Verdict.ERROR, f"{problem.span}: {problem.detail}"
    except Refuted as found:
        verdict = Verdict.ERROR if isinstance(found, Undecided) else Verdict.FALSE
        detail = explain_failure(found)
    except Rejected as rejection:
        verdict, detail = Verdict.FALSE, str(rejection)
    except (Unevaluable, Misfit) as obstacle:
        verdict, detail = Verdict.ERROR, str(obstacle)
    except RecursionError:
        verdict, detail = (
            Verdict.ERROR,
            "this step is nested too deeply\nSplit it into smaller ones.",
        )
    return Outcome(span, verdict, detail=detail)
