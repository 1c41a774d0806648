"""The comparisons. Each yields rows: the work, our cost, the peer, its cost and the ratio."""

import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from statistics import fmean, median
from typing import Any

import sympy

from bench.spelled_out import spelled_out
from bench.workbench import Cost, Workbench, timed
from stepcheck.manuscript import read_exercise, sources
from stepcheck.mutation.trials import Trials
from stepcheck.semantics.claims import Claim
from stepcheck.semantics.expressions import Count
from stepcheck.semantics.library import Library
from stepcheck.source import Span
from stepcheck.verify.examination import Examination
from stepcheck.verify.judge import Judge, check
from stepcheck.verify.situation import Situation

Row = tuple[str, str, str, str, str]
SIMPLIFY_SECONDS = 10
MUTANTS_PER_PAGE = 20


def _row(work: str, ours: Cost | float, beside: str, theirs: Cost | float) -> Row:
    seconds = [cost.seconds if isinstance(cost, Cost) else cost for cost in (ours, theirs)]
    shown = [str(c) if isinstance(c, Cost) else f"{1000 * c:,.1f} ms" for c in (ours, theirs)]
    return work, shown[0], beside, shown[1], f"{seconds[1] / seconds[0]:.3g} times as fast"


def _seconds(work: Callable[..., Any], *arguments: Any) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def _middle(costs: list[Cost]) -> Cost:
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
    pairs = [(timed("stepcheck", "check", p), timed(*plain_pytest, test)) for p in bench.exercises]
    ours, theirs = (_middle(list(costs)) for costs in zip(*pairs, strict=True))
    yield _row("`check`, median exercise", ours, "pytest importing NumPy and SymPy", theirs)


def _situations(bench: Workbench) -> Iterator[tuple[Span, Situation]]:
    library = Library(bench.book)
    for path in bench.exercises:
        judge = Judge(library.document(path))
        for link in (link for link in judge.document.links if link.role == "claim"):
            yield link.span, judge.situation_of(link)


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
            theirs.append(_seconds(_simplify, situation))
        except KeyboardInterrupt:
            theirs.append(SIMPLIFY_SECONDS)
        except NotImplementedError:
            continue
        finally:
            signal.alarm(0)
        ours.append(_seconds(check, situation))
    yield _row(f"median of {len(ours)} identities", median(ours), "`simplify`", median(theirs))
    yield _row("mean of the same", fmean(ours), "`simplify`", fmean(theirs))


def slowest(bench: Workbench) -> Iterator[Row]:
    costs = [(_seconds(check, situation), span) for span, situation in _situations(bench)]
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
    yield _row("collecting every formula", ours, "Sybil, as many blocks", theirs)


def cores(bench: Workbench) -> Iterator[Row]:
    command = ("stepcheck", "check", bench.book)
    yield _row("`check`, all pages", timed(*command), "one core", timed(*command, one_core=True))


def _edit(path: Path) -> None:
    path.write_text(path.read_text("utf-8") + "\nOne more sentence.\n", "utf-8")


def edit(bench: Workbench) -> Iterator[Row]:
    command, cache = ("pytest", "-q", "--prove", bench.book), bench.scratch / "edit-cache"
    cold = timed(*command, cache=cache)
    _edit(bench.exercises[len(bench.exercises) // 2])
    yield _row("pytest after one edit", timed(*command, cache=cache), "no cache", cold)


def _build(bench: Workbench, kind: str, book: Path) -> Cost:
    output = bench.scratch / f"output-{book.name}"
    return timed("stepcheck", "build", kind, book, "--output", output, cache=bench.cache)


def _warm(bench: Workbench) -> None:
    """Verdicts and figures, which no peer has to make."""
    _build(bench, "tex", bench.book)


def html(bench: Workbench) -> Iterator[Row]:
    _warm(bench)
    folder = bench.scratch / "sphinx"
    folder.mkdir()
    (folder / "conf.py").write_text(
        "extensions = ['myst_parser']\nmyst_enable_extensions = ['dollarmath']\n"
    )
    (folder / "index.md").write_text("# Book\n\n```{toctree}\n:glob:\n*\n```\n")
    for path in sources(bench.book):
        (folder / path.name).write_text(f"# {path.stem}\n\n{path.read_text('utf-8')}", "utf-8")
    for work in ("HTML, cold", "HTML after one edit"):
        theirs = timed("sphinx", "-q", "-b", "html", folder, bench.scratch / "sphinx-output")
        yield _row(work, _build(bench, "html", bench.book), "Sphinx with MyST", theirs)
        _edit(bench.exercises[0])
        _edit(folder / bench.exercises[0].name)
        timed("stepcheck", "check", "--prove", bench.book, cache=bench.cache)


def pdf(bench: Workbench) -> Iterator[Row]:
    _warm(bench)
    ours, export = _build(bench, "pdf", bench.book), _build(bench, "tex", bench.book)

    def xelatex() -> None:
        command = ["xelatex", "-interaction=batchmode", "manual-en.tex"]
        subprocess.run(
            command, cwd=bench.scratch / "output-book-1", capture_output=True, check=True
        )

    with suppress(FileNotFoundError):  # TeX is not installed
        theirs = export.seconds + _seconds(xelatex) + _seconds(xelatex)
        yield _row("PDF", ours, "pandoc and XeLaTeX twice", theirs)


def mutation(bench: Workbench) -> Iterator[Row]:
    ours, theirs = [], []
    for path in bench.exercises:
        library = Library(path)
        theirs.append(_seconds(lambda: Examination(library.document(path), library).report()))  # noqa: B023
        started = time.perf_counter()
        count = len(list(Trials(path, library).run(MUTANTS_PER_PAGE)))
        ours.append((time.perf_counter() - started) / max(count, 1))
    yield _row("a mutant, median exercise", median(ours), "a fresh check of it", median(theirs))


def watch(bench: Workbench) -> Iterator[Row]:
    command = [sys.executable, "-m", "stepcheck", "watch", str(bench.book), "--port", "0"]
    waits = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        for path in bench.exercises:
            next(line for line in process.stdout if line.startswith("Preview updated"))
            started = time.perf_counter()
            _edit(path)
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


def scale(bench: Workbench) -> Iterator[Row]:
    """The first command fills a cache, as `make test` does for those that follow it."""
    cache = bench.scratch / "scale-cache"
    output = ("--output", bench.scratch / "scale-output")
    commands: dict[str, tuple[str | Path, ...]] = {
        "check --prove": ("stepcheck", "check", "--prove"),
        "pytest": ("pytest", "-q", "--prove"),
        "status": ("stepcheck", "status"),
        **{
            f"build {kind}": ("stepcheck", "build", *output, kind)
            for kind in ("tex", "html", "pdf")
        },
    }
    for name, command in commands.items():
        one, ten = (timed(*command, bench.copies(count), cache=cache) for count in (1, 10))
        slower, larger = ten.seconds / one.seconds, ten.megabytes / one.megabytes
        growth = f"{slower:.2g} times the time, {larger:.2g} the memory"
        yield f"`{name}`, ten times the pages", str(ten), "the pages once", str(one), growth


ROWS: dict[str, Callable[[Workbench], Iterator[Row]]] = {
    row.__name__: row
    for row in (exercise, step, slowest, collection, cores, edit, html, pdf, mutation, watch, scale)
}
