"""The builds beside their peers, and every command on ten times the pages."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from bench.rows import REPEATS, Row, compared
from bench.workbench import PYTEST, Cost, Workbench, middle, timed, timed_program, touch_up
from stepcheck.manuscript import sources

# Only the quickest exercises are multiplied: they show best what grows with the number of pages.
SCALED_EXERCISES = 40


def _build(bench: Workbench, kind: str, book: Path | None = None) -> Cost:
    output = ("--output", bench.scratch / "output")
    return bench.timed("stepcheck", "build", kind, book or bench.book, *output, cache=bench.cache)


def _warm(bench: Workbench) -> None:
    """Verdicts and figures, which no peer has to make."""
    bench.prove()
    _build(bench, "tex")


def _cold(bench: Workbench, kind: str) -> Cost:
    """Verdicts and figures move with a book, but its pages are parsed and printed anew."""
    return _build(bench, kind, shutil.copytree(bench.book, bench.scratch / f"moved-for-{kind}"))


def html(bench: Workbench) -> Iterator[Row]:
    _warm(bench)
    folder, peer = bench.scratch / "sphinx", "Sphinx with MyST"
    folder.mkdir()
    (folder / "conf.py").write_text(
        "extensions = ['myst_parser']\nmyst_enable_extensions = ['dollarmath']\n"
    )
    (folder / "index.md").write_text("# Book\n\n```{toctree}\n:glob:\n*\n```\n")
    for path in sources(bench.book):
        (folder / path.name).write_text(f"# {path.stem}\n\n{path.read_text('utf-8')}", "utf-8")
    sphinx = ("sphinx", "-q", "-b", "html", folder, bench.scratch / "sphinx-output")
    yield compared("HTML, cold", _cold(bench, "html"), peer, timed(*sphinx))
    page, runs = bench.exercises[len(bench.exercises) // 2], []
    for _ in range(REPEATS):
        touch_up(page)
        with_check = _build(bench, "html")
        touch_up(page)
        bench.prove()
        touch_up(folder / page.name)
        runs.append((with_check, _build(bench, "html"), timed(*sphinx)))
    with_check, alone, theirs = map(middle, zip(*runs, strict=True))
    yield compared("HTML after one edit", with_check, peer, theirs)
    yield compared("the same, once the page is checked", alone, peer, theirs)


def pdf(bench: Workbench) -> Iterator[Row]:
    _warm(bench)
    export = _cold(bench, "tex")
    ours = _cold(bench, "pdf")
    bench.edit_formula()
    edited = _build(bench, "pdf")
    xelatex = ("xelatex", "-interaction=batchmode", "manual-en.tex")
    runs = 2 * bool(shutil.which("xelatex"))
    costs = [export, *(timed_program(*xelatex, cwd=bench.scratch / "output") for _ in range(runs))]
    for work, cost in (("PDF, cold", ours), ("PDF after one edit", edited)):
        if runs:
            theirs = sum(one.seconds for one in costs)
            yield compared(work, cost, "`build tex` and XeLaTeX twice", theirs)
        else:
            yield work, str(cost), "XeLaTeX is not installed", "", ""
    if runs and shutil.which("quarto"):
        source = bench.scratch / "quarto.qmd"
        source.write_text("".join(map(_for_quarto, sources(bench.book))), "utf-8")
        quarto = timed_program("quarto", "render", source, "--to", "pdf", "--pdf-engine", "xelatex")
        yield compared("PDF, cold", ours, "Quarto", quarto)
    _warm(bench.release)
    released = _build(bench.release, "pdf")
    share = f"{ours.megabytes / released.megabytes:.2f} times the memory"
    yield "the PDF's peak memory", str(ours), "the release", str(released), share


def _for_quarto(path: Path) -> str:
    """Without front matter, fences, figures, tags and notes, which it cannot print."""
    ours_alone = r"\A---.*?\n---|^```.*?^```|^!\[[^\n]*|\\tag\{.*?\}|(?<!\\) *%[^$\n]*"
    text = re.sub(ours_alone, "", path.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)
    return f"\n\n# {path.stem}\n\n{text}"


def scale(bench: Workbench) -> Iterator[Row]:
    """The first command fills a cache, as `make test` does for those that follow it."""
    names = [path.stem for path in bench.seconds][:SCALED_EXERCISES]
    small = Workbench(bench.original, names, bench.scratch / "scale", None)
    commands = {
        "check --prove": ("stepcheck", "check", "--prove"),
        "pytest": (*PYTEST, "--stepcheck-prove"),
        "status": ("stepcheck", "status"),
        **{f"build {kind}": ("stepcheck", "build", kind) for kind in ("tex", "html", "pdf")},
    }
    for name, command in commands.items():
        costs = []
        for book in map(small.copies, (1, 10)):
            output = ("--output", f"{book}-output") if "build" in command else ()
            costs.append(timed(*command, book, *output, cache=Path(f"{book}-cache")))
        one, ten = costs
        slower, larger = ten.seconds / one.seconds, ten.megabytes / one.megabytes
        growth = f"{slower:.1f} times the time, {larger:.1f} the memory"
        work = f"`{name}`, {len(small.exercises)} exercises ten times"
        yield work, str(ten), "once", str(one), growth
