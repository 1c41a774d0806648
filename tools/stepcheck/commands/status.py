"""Count a book's exercises and verdicts, and list its skips and its stale translations."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from stepcheck.commands import add_book, add_no_cache, root_of
from stepcheck.results import Verdict, exit_status
from stepcheck.terminal import tally


def add_arguments(parser: ArgumentParser) -> None:
    add_book(parser)
    add_no_cache(parser)


def run(arguments: Namespace) -> int:
    from stepcheck.manuscript import State, read_book, translate
    from stepcheck.workspace import Workspace

    book = read_book(root_of(arguments.book))
    paths: list[Path] = [page.path for page in book.pages]
    reports = Workspace(prove=True, cached=arguments.cached).reports(paths)
    outcomes = [outcome for report in reports for outcome in report.outcomes]
    steps = [outcome for outcome in outcomes if not outcome.erratum]
    written, total = sum(bool(page.number) for page in book.pages), book.settings.total_exercises
    print(f"Exercises: {written}" + (f" of {total}" if total else ""))
    for chapter in book.chapters:
        if chapter.title and (count := sum(bool(page.number) for page in chapter.exercises)):
            print(f"  {' '.join(filter(None, (chapter.number, chapter.title)))}: {count}")
    print(f"Steps: {tally(steps) or 'none'}")
    verified = sum(step.verdict.verified for step in steps)
    claims = verified + sum(s.verdict.failed or s.verdict == Verdict.SKIPPED for s in steps)
    if claims:
        print(f"Claims verified: {verified} of {claims} ({verified / claims:.1%})")
    if tested := sum(bool(step.tested) for step in steps):
        print(f"Steps tested only in part: {tested}")
    errata = sum(len(page.errata) for page in book.pages)
    refuted = sum(outcome.verdict.verified for outcome in outcomes if outcome.erratum)
    print(f"Errata: {errata}, of which {refuted} are formulas that the checker refutes")
    for outcome in outcomes:
        if outcome.verdict.failed or outcome.verdict == Verdict.SKIPPED:
            print(f"{outcome.span}: {outcome.verdict}: {outcome.detail.splitlines()[0]}")
    for language in book.settings.editions:
        found = [translate(page, language) for page in book.pages]
        counts = (f"{sum(one.state is state for one in found)} {state}" for state in State)
        print(f"Translations ({language}): {', '.join(counts)}")
        for one in found:
            if one.state in (State.STALE, State.BROKEN):
                print(one.problems[0] if one.problems else f"{one.path}: stale")
    return exit_status(outcomes)
