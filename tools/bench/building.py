"""The builds beside their peers, and every command on ten times the pages."""

import re
import shutil
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.rows import Row, compared, seconds_of
from bench.workbench import Cost, Workbench, timed, touch_up
from stepcheck.manuscript import sources


def _build(bench: Workbench, kind: str, book: Path) -> Cost:
    output = bench.scratch / f"output-{book.name}"
    return bench.timed("stepcheck", "build", kind, book, "--output", output, cache=bench.cache)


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
        yield compared(work, _build(bench, "html", bench.book), "Sphinx with MyST", theirs)
        touch_up(bench.exercises[0])
        touch_up(folder / bench.exercises[0].name)
        timed("stepcheck", "check", "--prove", bench.book, cache=bench.cache)


def pdf(bench: Workbench) -> Iterator[Row]:
    _warm(bench)
    ours, export = _build(bench, "pdf", bench.book), _build(bench, "tex", bench.book)
    _warm(bench.release)
    released = _build(bench.release, "pdf", bench.release.book)
    share = f"{ours.megabytes / released.megabytes:.2g} times the memory"
    yield "the PDF's peak memory", str(ours), "the release", str(released), share
    bench.edit_formula()
    _warm(bench)
    edited = _build(bench, "pdf", bench.book)

    run = partial(subprocess.run, capture_output=True, check=True)
    if shutil.which("xelatex"):
        command = ["xelatex", "-interaction=batchmode", "manual-en.tex"]
        xelatex = partial(run, command, cwd=bench.scratch / "output-book-1")
        theirs = export.seconds + seconds_of(xelatex) + seconds_of(xelatex)
        yield compared("PDF, cold", ours, "pandoc and XeLaTeX twice", theirs)
        yield compared("PDF after one edit", edited, "pandoc and XeLaTeX twice", theirs)
        if shutil.which("quarto"):
            source = bench.scratch / "quarto.qmd"
            source.write_text("".join(map(_for_quarto, sources(bench.book))), "utf-8")
            command = ["quarto", "render", str(source), "--to", "pdf", "--pdf-engine", "xelatex"]
            yield compared("PDF", ours, "Quarto", seconds_of(run, command))
    else:
        for work, cost in (("PDF, cold", ours), ("PDF after one edit", edited)):
            yield work, str(cost), "XeLaTeX is not installed", "", ""


def _for_quarto(path: Path) -> str:
    """Without front matter, fences, figures, tags and notes, which it cannot print."""
    ours_alone = r"\A---.*?\n---|^```.*?^```|^!\[[^\n]*|\\tag\{.*?\}|(?<!\\) *%[^$\n]*"
    text = re.sub(ours_alone, "", path.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)
    return f"\n\n# {path.stem}\n\n{text}"


def scale(bench: Workbench) -> Iterator[Row]:
    """The first command fills a cache, as `make test` does for those that follow it."""
    cache = bench.scratch / "scale-cache"
    output = ("--output", bench.scratch / "scale-output")
    commands: dict[str, tuple[str | Path, ...]] = {
        "check --prove": ("stepcheck", "check", "--prove"),
        "pytest": ("pytest", "-q", "--stepcheck-prove"),
        "status": ("stepcheck", "status"),
        "mutate --sample 1": ("stepcheck", "mutate", "--sample", "1", "--typos-only"),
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
