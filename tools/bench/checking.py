"""The checker beside its peers."""

import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from functools import partial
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
    library = Workspace(cached=False).library(bench.book / "book.toml")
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


def _slowest_of(release: Workbench) -> float:
    """By the release's own benchmark, whose table has the slowest step after the median."""
    command = [sys.executable, "-m", "bench", str(release.book), "--rows", "slowest"]
    env = os.environ | {"PYTHONPATH": str(release.code)}
    table = subprocess.check_output(command, env=env, text=True)
    return max(map(float, re.findall(r"\.md:\d+ \| (\S+) s \|", table)))


def slowest(bench: Workbench) -> Iterator[Row]:
    costs = [(seconds_of(check, situation), span) for span, situation in _situations(bench)]
    longest = max(seconds for seconds, _ in costs)
    yield compared("the slowest step", longest, "the release's", _slowest_of(bench.release))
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
    collect = partial(timed, "pytest", "--collect-only", "-q", cache=bench.cache)
    collect(bench.book)
    ours, theirs = collect(bench.book), collect(folder)
    yield compared("collecting every formula, cached", ours, "Sybil, as many blocks", theirs)


def cold(bench: Workbench) -> Iterator[Row]:
    ours, theirs = (one.timed("stepcheck", "check", one.book) for one in (bench, bench.release))
    yield compared("`check`, no cache", ours, "the release", theirs)


def cores(bench: Workbench) -> Iterator[Row]:
    command = ("stepcheck", "check", bench.book)
    yield compared(
        "`check`, all pages", timed(*command), "one core", timed(*command, one_core=True)
    )


def _after_edit(bench: Workbench, prove: str) -> Cost:
    command, cache = ("pytest", "-q", prove, bench.book), bench.cache
    bench.timed("stepcheck", "check", "--prove", bench.book, cache=cache)
    bench.timed(*command, cache=cache)
    bench.edit_formula()
    return bench.timed(*command, cache=cache)


def edit(bench: Workbench) -> Iterator[Row]:
    ours, theirs = _after_edit(bench, "--stepcheck-prove"), _after_edit(bench.release, "--prove")
    yield compared("pytest after editing one formula", ours, "the release", theirs)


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
