"""The kinds of file that are read. All but `.md` are checked and not published."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from stepcheck.manuscript.definitions import DEFINITION
from stepcheck.manuscript.exercise import parse_markdown
from stepcheck.manuscript.limits import read_text
from stepcheck.manuscript.model import Exercise
from stepcheck.manuscript.notebook import parse_notebook
from stepcheck.source import Diagnostic

OTHER_KINDS = (".markdown", ".qmd", ".rmd", ".ipynb", ".tex")


def with_macros(page: Exercise, notation: Exercise) -> Exercise:
    """The macros of `notation.md` hold for the book."""
    sources = (formula.source for formula in notation.formulas)
    return replace(page, shared_macros=tuple(s for s in sources if DEFINITION.search(s.text)))


def read_exercise(path: Path) -> Exercise:
    """Never raises: whatever is wrong with the file is in `problems`."""
    try:
        return parse_exercise(read_text(path), path)
    except Diagnostic as problem:
        return Exercise(path, problems=(problem,))


def parse_exercise(text: str, path: Path, read: Callable[[Path], str] = read_text) -> Exercise:
    """`read` gives the text of a file that this one inputs."""
    try:
        if path.suffix.lower() == ".ipynb":
            return parse_notebook(text, path)
        if path.suffix.lower() == ".tex":
            from stepcheck.manuscript.latex import parse_latex

            return parse_latex(text, path, read)
    except Diagnostic as refusal:
        return Exercise(path, problems=(refusal,))
    return parse_markdown(text, path)
