"""Show how a formula was read: grouping, shapes, free indices, definitions and values."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from stepcheck.results import exit_status
from stepcheck.source import Diagnostic, Span
from stepcheck.terminal import describe

if TYPE_CHECKING:
    from stepcheck.language.syntax.steps import Step
    from stepcheck.verify.judge import Judge


def _place(text: str) -> Span:
    path, _, line = text.rpartition(":")
    if line.isdecimal() and path.rpartition(":")[2].isdecimal():  # a pasted FILE:LINE:COLUMN
        path, _, line = path.rpartition(":")
    if not (path and line.isdecimal()):
        raise ArgumentTypeError("give the place as FILE:LINE")
    return Span(Path(path), int(line))


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("place", type=_place, metavar="FILE:LINE")


def run(arguments: Namespace) -> int:
    from stepcheck.workspace import Workspace

    place: Span = arguments.place
    examination = Workspace().page(place.path).examination
    document = examination.document
    numbers = [
        number
        for number, formula in enumerate(document.exercise.formulas)
        if -formula.display <= place.line - formula.source.line <= formula.source.text.count("\n")
    ]
    steps = [step for step in document.steps if step.formula in numbers]
    steps = [step for step in steps if step.span.line == place.line] or steps
    outcomes = [examination.of_step(step) for step in steps]
    outcomes = outcomes or [found for n in numbers for found in examination.of_formula(n)]
    if not outcomes:
        problems = document.file_problems()
        raise problems[0] if problems else Diagnostic(place, "there is no step on this line")
    for at, outcome in enumerate(outcomes):
        print(describe(outcome))
        with suppress(Diagnostic):  # the outcome has already said what cannot be read
            for line in _reading(examination.judge, steps[at]) if steps else ():
                print(f"  {line}")
        print()
    return exit_status(outcomes)


def _reading(judge: Judge, step: Step) -> Iterator[str]:
    import numpy as np

    from stepcheck.evaluate import Unevaluable
    from stepcheck.ir.show import shown
    from stepcheck.verify.comparison import compare
    from stepcheck.verify.explain.failures import definitions_used, values_at
    from stepcheck.verify.sampling.ordinary import ordinary_samples

    claim = judge.document.claim(step)
    for name, side in zip(("left ", "right"), claim.relation.children, strict=True):
        yield f"{name}: {shown(side)}"
        yield f"       is {side.shape}"
    if claim.indices:
        yield f"free indices: {', '.join(map(str, claim.indices))}"
    situation = judge.situation(claim, judge.premises([step]))
    for symbol in definitions_used(situation):
        arbitrary = not symbol.body or any(s.hidden for s in symbol.body.free)
        meaning = shown(symbol.body) if symbol.body and not arbitrary else "arbitrary"
        yield f"uses {symbol} := {meaning}  ({symbol.span})"
    for relation in (*(c.relation for c in situation.conditions), *situation.filters):
        yield f"given {shown(relation)}"
    with suppress(Unevaluable), np.errstate(all="ignore"):
        sample = ordinary_samples(situation)[:2][-1]
        comparison = compare(situation, sample)
        for place in np.argwhere(comparison.included)[:1]:
            yield "one of the points drawn:"
            yield from (f"  {line}" for line in values_at(comparison, tuple(place)))
