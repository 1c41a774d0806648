"""The checker beside its peers."""

import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import takewhile
from pathlib import Path
from random import Random
from statistics import median

import sympy

from bench.rows import REPEATS, Row, compared, seconds_of
from bench.spelled_out import spelled_out
from bench.workbench import PYTEST, Cost, Workbench, middle, timed, touch_up
from stepcheck.ir.nodes import Count
from stepcheck.language.claims import Claim
from stepcheck.manuscript import read_exercise, sources
from stepcheck.mutation.trials import Trials
from stepcheck.source import Span
from stepcheck.verify.examination import Examination
from stepcheck.verify.judge import Judge, check
from stepcheck.verify.situation import Situation
from stepcheck.workspace import Workspace
from stepcheck.workspace.cache import VARIABLE

# It must be above SymPy's median, which it then does not change.
SIMPLIFY_SECONDS = 1
IDENTITIES = 101
# On either side of the median exercise of the whole run, this many are run alone.
AROUND_MEDIAN = 4
SLOWEST_RELEASED_PAGE = "10.5"
MUTANTS_PER_PAGE = 20


def exercise(bench: Workbench) -> Iterator[Row]:
    test = bench.scratch / "test_peer.py"
    test.write_text("def test_it(): import numpy, sympy\n")
    plain_pytest = (
        *PYTEST,
        *(f"-pno:{name}" for name in ("stepcheck", "xdist", "hypothesispytest")),
    )
    paths, half = list(bench.seconds), len(bench.seconds) // 2
    runs = [  # by turns, since a machine's speed drifts
        (timed("stepcheck", "check", path), timed(*plain_pytest, test))
        for path in paths[max(0, half - AROUND_MEDIAN) : half + AROUND_MEDIAN + 1]
    ]
    ours, theirs = map(middle, zip(*runs, strict=True))
    yield compared("`check`, median exercise", ours, "pytest importing NumPy and SymPy", theirs)


def _situations(paths: Iterable[Path]) -> Iterator[tuple[Span, Situation]]:
    workspace = Workspace(cached=False)
    for path in paths:
        judge = Judge(workspace.library(path).document(path))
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
    """On identities drawn at random from those that SymPy can be given."""

    def give_up(*_: object) -> None:
        raise KeyboardInterrupt  # which nothing inside SymPy swallows

    signal.signal(signal.SIGPROF, give_up)
    situations = [situation for _, situation in _situations(bench.exercises)]
    Random(0).shuffle(situations)
    ours: list[float] = []
    theirs: list[float] = []
    for situation in takewhile(lambda _: len(ours) < IDENTITIES, situations):
        claim = situation.claim
        if claim.relation.sign != "=" or situation.conditions or claim != Claim(claim.relation):
            continue
        sympy.core.cache.clear_cache()
        signal.setitimer(signal.ITIMER_PROF, SIMPLIFY_SECONDS)
        try:
            theirs.append(seconds_of(_simplify, situation))
        except KeyboardInterrupt:
            theirs.append(SIMPLIFY_SECONDS)
        except NotImplementedError:
            continue
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        ours.append(seconds_of(check, situation))
    work = f"a verdict, median of {len(ours)} identities"
    yield compared(work, median(ours), "`sympy.simplify`", median(theirs))


def _slowest_of(release: Workbench) -> float:
    """By the release's own benchmark, made to read the processor's clock."""
    names = [path.stem for path in release.exercises]
    pages = [SLOWEST_RELEASED_PAGE] if SLOWEST_RELEASED_PAGE in names else names
    start = "import time; time.perf_counter = time.process_time; import bench.__main__"
    command = [sys.executable, "-c", start, str(release.book), "--rows", "slowest", "--pages"]
    env = os.environ | {"PYTHONPATH": str(release.code)}
    table = subprocess.check_output([*command, *pages], env=env, text=True)
    return max(map(float, re.findall(r"\.md:\d+ \| (\S+) s \|", table)))


def slowest(bench: Workbench) -> Iterator[Row]:
    """No page that took less than the slowest step so far can hold a slower one."""
    longest, place = 0.0, ""
    for path, seconds in reversed(bench.seconds.items()):
        if seconds < longest:
            break
        for span, situation in _situations([path]):
            found = seconds_of(check, situation), f"{span.path.name}:{span.line}"
            longest, place = max((longest, place), found)
    work = f"the slowest step, at {place}"
    yield compared(work, longest, "the release's", _slowest_of(bench.release))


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
    collect = partial(timed, *PYTEST, "--collect-only", cache=bench.cache)
    collect(bench.book)
    ours, theirs = collect(bench.book), collect(folder)
    yield compared("collecting every formula, cached", ours, "Sybil, as many blocks", theirs)


def cold(bench: Workbench) -> Iterator[Row]:
    ours, theirs = bench.first_check, bench.release.first_check
    yield compared("`check`, empty cache", ours, "the release", theirs)


def cores(bench: Workbench) -> Iterator[Row]:
    command = ("stepcheck", "check", bench.book)
    every, one = (timed(*command, one_core=alone).wall_seconds for alone in (False, True))
    yield compared("`check`, all cores, wall time", every, "one core", one)


def _after_edit(bench: Workbench, prove: str) -> Cost:
    run = partial(bench.timed, *PYTEST, prove, bench.book, cache=bench.cache)
    bench.prove()
    run()
    costs = []
    for _ in range(REPEATS):
        bench.edit_formula()
        costs.append(run())
    return middle(costs)


def edit(bench: Workbench) -> Iterator[Row]:
    ours, theirs = _after_edit(bench, "--stepcheck-prove"), _after_edit(bench.release, "--prove")
    yield compared("pytest after editing one formula", ours, "the release", theirs)


def mutation(bench: Workbench) -> Iterator[Row]:
    ours, theirs = [], []
    for path in bench.exercises:
        library = Workspace(cached=False).library(path)
        theirs.append(seconds_of(lambda: Examination(library.document(path), library).report()))  # noqa: B023
        started = time.process_time()
        count = len(list(Trials(path, library).run(MUTANTS_PER_PAGE)))
        ours.append((time.process_time() - started) / max(count, 1))
    yield compared("a mutant, median exercise", median(ours), "a fresh check of it", median(theirs))


def watch(bench: Workbench) -> Iterator[Row]:
    command = [sys.executable, "-m", "stepcheck", "watch", str(bench.book), "--port", "0"]
    waits = []
    bench.prove()
    env = os.environ | {VARIABLE: str(bench.cache)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as process:
        assert process.stdout
        for path in bench.exercises:
            next(line for line in process.stdout if line.startswith("Preview updated"))
            started = time.perf_counter()
            touch_up(path)
            next(line for line in process.stdout if line.startswith(str(path)))
            waits.append(time.perf_counter() - started)
        process.terminate()
    yield (
        "`watch`, save to verdict, wall time",
        f"median {median(waits):.2g} s, worst {max(waits):.2g} s",
        "",
        "",
        "",
    )
