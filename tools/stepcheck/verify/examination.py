"""Gives every step of a document its verdict."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import takewhile

from stepcheck.evaluate import Unevaluable
from stepcheck.manuscript import Erratum
from stepcheck.results import Outcome, Report, Verdict
from stepcheck.semantics.algebra import Misfit
from stepcheck.semantics.builtins import CONST
from stepcheck.semantics.chains import Link
from stepcheck.semantics.claims import JUDGED_SIGNS, Claim, printed, qualifiers, sign_of
from stepcheck.semantics.definitions import require_new
from stepcheck.semantics.document import Document
from stepcheck.semantics.expressions import Relation
from stepcheck.semantics.library import Library
from stepcheck.source import Diagnostic, Span
from stepcheck.verify.comparison import Refuted, Undecided
from stepcheck.verify.errata import refute
from stepcheck.verify.failures import explain_failure
from stepcheck.verify.goals import goal_of, require_delivered
from stepcheck.verify.judge import Judge, Premise, check
from stepcheck.verify.points import require_satisfiable
from stepcheck.verify.proofs import proves
from stepcheck.verify.python_checks import Rejected
from stepcheck.verify.tags import require_consistent

Finding = tuple[Verdict, str]
# The notes that would do nothing on a step of each kind.
_IDLE_NOTES = {
    "def": ("from", "when", "const", "as", "proves"),
    "assume": ("from", "proves"),
    "say": ("from", "proves"),
    "goal": ("proves",),
}


class Examination:
    def __init__(
        self, document: Document, library: Library, seed: int = 0, prove: bool = False
    ) -> None:
        self.document, self.library, self.prove = document, library, prove
        self.judge = Judge(document, seed, library.settings.python)
        self._outcomes: dict[Link, Outcome] = {}
        self._errata: dict[Span, Outcome] = {}

    def report(self, of_formulas: Iterable[Outcome] | None = None) -> Report:
        """`of_formulas` are the outcomes of every formula, if other processes have found them."""
        document = self.document
        if of_formulas is None:
            numbers = range(len(document.exercise.formulas))
            of_formulas = (outcome for number in numbers for outcome in self.of_formula(number))
        outcomes = [*map(Outcome.of, document.file_problems()), *of_formulas]
        outcomes += map(self.of_erratum, (e for e in document.exercise.errata if e.wrong))
        uses = tuple(used.exercise.path.resolve() for used in document.used)
        roles = tuple(link.role for link in document.links)
        ordered = sorted(outcomes, key=lambda outcome: outcome.span)
        return Report(document.exercise.path, tuple(ordered), document.conditions, uses, roles)

    def of_formula(self, number: int) -> list[Outcome]:
        document = self.document
        formula, links = (
            document.exercise.formulas[number],
            document.links_by_formula.get(number, []),
        )
        text = " ".join(formula.source.text.split())
        if problems := [problem for problem, at in document.problems if at == number]:
            return [Outcome.of(problem, number, text) for problem in problems]
        if not links and formula.display and document.layouts[number].rows:
            start = len(formula.source.text) - len(formula.source.text.lstrip())
            return [Outcome(formula.source.span(start), Verdict.SAID, text, formula=number)]
        return list(map(self._blamed, links))

    def _blamed(self, link: Link) -> Outcome:
        """One mistyped line of a chain breaks the steps on both its sides."""
        outcome = self.of_step(link)
        if outcome.verdict != Verdict.FALSE:
            return outcome
        if link.previous and self._is_lone_slip(link.previous, link):
            detail = f"this step fails only because of the slip at line {link.previous.span.line}"
            return replace(outcome, detail=detail)
        if any(
            self._is_lone_slip(link, step) for step in self.document.links if step.previous is link
        ):
            hint = "the slip is on the right of this sign: the members before and after it agree"
            return replace(outcome, detail=f"{outcome.detail}\n{hint}")
        return outcome

    def _is_lone_slip(self, first: Link, second: Link) -> bool:
        both_false = all(self.of_step(step).verdict == Verdict.FALSE for step in (first, second))
        if not both_false or {sign_of(first), sign_of(second)} != {"="}:
            return False
        notes = [note for note in first.notes + second.notes if note.keyword != "proves"]
        skipping = replace(second, left=first.left, previous=first.previous, notes=notes, tags=[])
        return _outcome(partial(self._claim, skipping), second.span).verdict.verified

    def of_step(self, link: Link) -> Outcome:
        if link not in self._outcomes:
            outcome = _outcome(partial(self.examine, link), link.span)
            with suppress(Diagnostic):  # a note that cannot be read has failed the step already
                outcome = replace(outcome, qualifiers=qualifiers(link, self.document.scope))
            self._outcomes[link] = replace(
                outcome,
                tex=link.tex,
                formula=link.formula,
                offset=link.sign.start,
                labels=link.labels,
                cites=tuple(link.named("from")),
                proves="".join(link.named("proves")[:1]),
            )
        return self._outcomes[link]

    def of_erratum(self, erratum: Erratum) -> Outcome:
        if erratum.span not in self._errata:
            outcome = _outcome(lambda: (Verdict.CHECKED, refute(self.judge, erratum)), erratum.span)
            tex = erratum.wrong.text if erratum.wrong else ""
            self._errata[erratum.span] = replace(outcome, tex=tex, erratum=erratum.id)
        return self._errata[erratum.span]

    def examine(self, link: Link) -> Finding:
        """The verdict of a step that passes. One that does not raises."""
        for keyword in _IDLE_NOTES.get(link.role, ()):
            if link.noted(keyword):
                raise Diagnostic(
                    link.span, f"`{keyword}` cannot go with `{link.role}`", "Remove one."
                )
        finding = {
            "def": self._definition,
            "assume": self._assumption,
            "goal": self._goal,
            "say": self._said,
            "skip": self._skipped,
        }.get(link.role, self._claim)(link)
        require_consistent(self.judge, link, self.library)
        return finding

    def _claim(self, link: Link) -> Finding:
        premises = self.judge.premises([link])
        if link.role == "by":
            claim = self.document.claim(link)
            if link.obstacle:
                raise link.obstacle
            finding = (
                Verdict.PYTHON,
                self.judge.python.check(link.noted("by")[0].text, claim, link.span),
            )
        else:
            finding = self._numerically(link)
            self._close_constant(link)
        for label in link.named("proves"):
            self._deliver(goal_of(self.judge, link, label), link)
        for premise in premises:
            if premise.link.role == "skip":
                return (
                    Verdict.SKIPPED,
                    f"it rests on the unverified step at line {premise.link.span.line}",
                )
        return finding

    def _numerically(self, link: Link) -> Finding:
        situation = self.judge.situation_of(link)
        try:
            how = check(situation)
        except Refuted as found:
            if self.prove and not isinstance(found, Undecided) and proves(situation.claim):
                message = "SymPy proves this step, but the numbers refute it: stepcheck is at fault"
                raise Diagnostic(link.span, message, explain_failure(found)) from None
            raise
        if self.prove and proves(situation.claim):
            return Verdict.PROVED, f"by SymPy, and checked {how}"
        return Verdict.CHECKED, how

    def _close_constant(self, link: Link) -> None:
        """`a = b + const = c` says that a and c are equal, which neither step shows alone."""
        chain = list(takewhile(lambda step: sign_of(step) == "=", link.chain()))
        sides = [self.document.claim(link).relation.right]
        for at, step in enumerate(chain):
            if step.role in ("say", "skip") or (at > 0) != bool(printed(sides[-1], CONST)):
                return
            sides.append(self.document.claim(step).relation.left)
            if at and not printed(sides[-1], CONST):
                ends = Claim(Relation("=", sides[-1], sides[0]), self.document.claim(link).cases)
                check(self.judge.situation(ends, self.judge.premises(chain[: at + 1]), link.tex))

    def _deliver(self, goal: Link, link: Link) -> None:
        try:
            require_delivered(self.judge, goal, link)
        except Refuted as found:
            reason = f"the goal at {goal.span} does not follow from this chain's hypotheses"
            found.reason = f"{reason}: {found.reason}" if found.reason else reason
            raise

    def _definition(self, link: Link) -> Finding:
        if link.obstacle:
            raise link.obstacle
        entry = self.document.defined_by(link)
        symbol = entry.meaning.value
        require_new(link, entry, self.document.scope)
        continued = any(
            other.previous is link and other.role in ("claim", "by")
            for other in self.document.links
        )
        required = self.library.settings.require_used_definitions and not continued
        if required and not any(symbol.span in d.relied_on for d in self._with_users()):
            message = f"no checked step depends on {symbol}, so a typo in it would go unseen"
            raise Diagnostic(link.span, message, "Use it in a step, or remove it.")
        return Verdict.DEFINITION, ""

    def _with_users(self) -> Iterator[Document]:
        yield self.document
        yield from map(self.library.document, self.library.users(self.document.exercise.path))

    def _assumption(self, link: Link) -> Finding:
        premise = Premise(self.document, link)
        require_satisfiable(self.judge.situation(premise.claim, [premise], link.tex))
        cited = (
            label for d in self._with_users() for step in d.links for label in step.named("from")
        )
        delivers = any(link in step.chain() for step in self.document.links if step.noted("proves"))
        if not (delivers or any(label in link.labels for label in cited)):
            remedy = "Label it with `#name` and cite it with `from name`, or note it `say`."
            raise Diagnostic(link.span, "no step cites this assumption", remedy)
        return Verdict.ASSUMPTION, ""

    def _goal(self, link: Link) -> Finding:
        self.document.claim(link)
        steps = [
            step for step in self.document.links if set(step.named("proves")) & set(link.labels)
        ]
        if not any(step.role in ("claim", "by") for step in steps):
            remedy = "Label it, and note the step that derives it with `proves LABEL`."
            raise Diagnostic(link.span, "no verified step delivers this goal", remedy)
        return Verdict.GOAL, ""

    def _skipped(self, link: Link) -> Finding:
        return Verdict.SKIPPED, link.noted("skip")[0].text

    def _said(self, link: Link) -> Finding:
        if sign_of(link) in JUDGED_SIGNS and link.left.tokens and link.right.tokens:
            self.document.claim(link)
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
