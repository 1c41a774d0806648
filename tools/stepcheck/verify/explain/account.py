"""What the check of one step covered, for a page to put into its reader's words."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from stepcheck.ir.nodes import Average, Ref
from stepcheck.language.claims import qualifiers
from stepcheck.language.document import Document
from stepcheck.language.syntax.steps import Step
from stepcheck.language.syntax.tokens import spelled
from stepcheck.results import Account
from stepcheck.source import Diagnostic, Span
from stepcheck.verify.judge import Judge, Premise
from stepcheck.verify.sampling.coverage import Coverage
from stepcheck.verify.situation import Situation


def account_of(judge: Judge, step: Step, coverage: Coverage | None) -> Account:
    """A Python function picks its own points, so that its step has no coverage."""
    account = Account(hypotheses=tuple(map(_stated, judge.premises([step]))))
    if coverage is None:
        return account
    return replace(
        account,
        ranges=tuple(dict.fromkeys(_ranges(judge.document, judge.situation_of(step)))),
        points=coverage.judged + coverage.screened,
        sizes=tuple((name, *ends) for name, ends in coverage.sizes.items()),
        scales=coverage.scales if coverage.scales and any(coverage.scales) else None,
        searched=coverage.searched,
    )


def _stated(premise: Premise) -> str:
    step = premise.step
    cases = [latex for note, latex in qualifiers(step, premise.document.scope) if note == "when"]
    relation = spelled((*step.left.tokens, step.sign, *step.right.tokens))
    return r", \quad ".join([relation, *(spelled(case.tokens) for case in step.cases), *cases])


def _ranges(document: Document, situation: Situation) -> Iterator[str]:
    """The declared ranges, `where` clauses and distributions that bear on the step."""
    named = {node.symbol for node in situation.nodes if isinstance(node, Ref)}
    reached = {*named, *situation.symbols, *situation.size_choices.sizes}
    averaged = {one for node in situation.nodes if isinstance(node, Average) for one in node.bound}
    places = {symbol.span for symbol in reached}
    for declarations in (source.declarations for source in document.sources):
        for key, latex in declarations.printed.items():
            with suppress(Diagnostic):  # a line that cannot be read is reported by itself
                if not isinstance(key, Span):
                    bears = key.span in places
                elif key in declarations.restricting:
                    bears = any(one.free & reached for one in declarations.restricting[key].value)
                else:
                    variables = declarations.variables.get(key)
                    bears = not variables or not averaged.isdisjoint(variables.value)
                if bears:
                    yield latex
