"""The checker beside its peers."""

import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from statistics import fmean, median

import sympy

from bench.rows import Row, compared, seconds_of
from bench.spelled_out import spelled_out
from bench.workbench import Cost, Workbench, timed, touch_up
from stepcheck.ir.nodes import Count
from stepcheck.language.claims import Claim
from stepcheck.manuscript import read_exercise, sources
from stepcheck.mutation.trials import Trials
from stepcheck.source import Span
from stepcheck.verify.examination import Examination
from stepcheck.verify.judge import Judge, check
from stepcheck.verify.situation import Situation
from stepcheck.workspace import Workspace

SIMPLIFY_SECONDS = 10
MUTANTS_PER_PAGE = 20


def _middle(costs: Sequence[Cost]) -> Cost:
    return sorted(costs)[len(costs) // 2]


def exercise(bench: Workbench) -> Iterator[Row]:
    test = bench.scratch / "test_peer.py"
    test.write_text("def test_it(): import numpy, sympy\n")
    plain_pytest = (
        "pytest",
        "-q",
        "-p",
        "no:stepcheck",
        "-p",
        "no:xdist",
        "-p",
        "no:hypothesispytest",
    )
    pairs = []
    for path in bench.exercises:  # by turns, since a machine's speed drifts
        runs = [(timed("stepcheck", "check", path), timed(*plain_pytest, test)) for _ in range(3)]
        pairs.append([_middle(costs) for costs in zip(*runs, strict=True)])
    ours, theirs = map(_middle, zip(*pairs, strict=True))
    yield compared("`check`, median exercise", ours, "pytest importing NumPy and SymPy", theirs)


def _situations(bench: Workbench) -> Iterator[tuple[Span, Situation]]:
    library = Workspace(cached=False).library(bench.book)
    for path in bench.exercises:
        judge = Judge(library.document(path))
        for step in (step for step in judge.document.steps if step.role == "claim"):
            yield step.span, judge.situation_of(step)


def _simplify(situation: Situation) -> None:
    """At the checker's sizes, but for only the first value of each free index."""
    claim = situation.claim
    for sizes in situation.size_choices.assignments():
        values = {size: sympy.Matrix([length]) for size, length in sizes.items()}
        values |= {index: spelled_out(Count(index.range[0]), values) for index in claim.indices}
        left, right = (spelled_out(side, values) for side in claim.relation.children)
        sympy.simplify(left - right)


def step(bench: Workbench) -> Iterator[Row]:
    def give_up(*_: object) -> None:
        raise KeyboardInterrupt  # which nothing inside SymPy swallows

    signal.signal(signal.SIGALRM, give_up)
    ours, theirs = [], []
    for _, situation in _situations(bench):
        claim = situation.claim
        if claim.relation.sign != "=" or situation.conditions or claim != Claim(claim.relation):
            continue
        sympy.core.cache.clear_cache()
        signal.alarm(SIMPLIFY_SECONDS)
        try:
            theirs.append(seconds_of(_simplify, situation))
        except KeyboardInterrupt:
            theirs.append(SIMPLIFY_SECONDS)
        except NotImplementedError:
            continue
        finally:
            signal.alarm(0)
        ours.append(seconds_of(check, situation))
    yield compared(f"median of {len(ours)} identities", median(ours), "`simplify`", median(theirs))
    yield compared("mean of the same", fmean(ours), "`simplify`", fmean(theirs))


def slowest(bench: Workbench) -> Iterator[Row]:
    costs = [(seconds_of(check, situation), span) for span, situation in _situations(bench)]
    middle = median(seconds for seconds, _ in costs)
    yield f"median of all {len(costs)} steps", f"{1000 * middle:.1f} ms", "", "", ""
    for seconds, span in sorted(costs, reverse=True)[:10]:
        yield f"{span.path.name}:{span.line}", f"{seconds:.2g} s", "", "", ""


def collection(bench: Workbench) -> Iterator[Row]:
    folder = bench.scratch / "sybil"
    folder.mkdir()
    (folder / "conftest.py").write_text(
        "from sybil import Sybil\nfrom sybil.parsers.markdown import PythonCodeBlockParser\n"
        "pytest_collect_file = Sybil([PythonCodeBlockParser()], pattern='*.md').pytest()\n"
    )
    for path in sources(bench.book):
        block = "Some prose.\n\n```python\nassert 1 + 1 == 2\n```\n\n"
        (folder / path.name).write_text(block * len(read_exercise(path).formulas))
    ours, theirs = (timed("pytest", "--collect-only", "-q", path) for path in (bench.book, folder))
    yield compared("collecting every formula", ours, "Sybil, as many blocks", theirs)


def cores(bench: Workbench) -> Iterator[Row]:
    command = ("stepcheck", "check", bench.book)
    yield compared(
        "`check`, all pages", timed(*command), "one core", timed(*command, one_core=True)
    )


def edit(bench: Workbench) -> Iterator[Row]:
    command, cache = ("pytest", "-q", "--prove", bench.book), bench.scratch / "edit-cache"
    cold = timed(*command, cache=cache)
    touch_up(bench.exercises[len(bench.exercises) // 2])
    yield compared("pytest after one edit", timed(*command, cache=cache), "no cache", cold)


def mutation(bench: Workbench) -> Iterator[Row]:
    ours, theirs = [], []
    for path in bench.exercises:
        library = Workspace(cached=False).library(path)
        theirs.append(seconds_of(lambda: Examination(library.document(path), library).report()))  # noqa: B023
        started = time.perf_counter()
        count = len(list(Trials(path, library).run(MUTANTS_PER_PAGE)))
        ours.append((time.perf_counter() - started) / max(count, 1))
    yield compared("a mutant, median exercise", median(ours), "a fresh check of it", median(theirs))


def watch(bench: Workbench) -> Iterator[Row]:
    command = [sys.executable, "-m", "stepcheck", "watch", str(bench.book), "--port", "0"]
    waits = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        for path in bench.exercises:
            next(line for line in process.stdout if line.startswith("Preview updated"))
            started = time.perf_counter()
            touch_up(path)
            next(line for line in process.stdout if line.startswith(str(path)))
            waits.append(time.perf_counter() - started)
        process.terminate()
    yield (
        "`watch`, save to verdict",
        f"median {median(waits):.2g} s, worst {max(waits):.2g} s",
        "",
        "",
        "",
    )
