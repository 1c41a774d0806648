"""Finds a book's images, and runs the code that draws its figures."""

import hashlib
import random
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from unicodedata import east_asian_width

from stepcheck.manuscript import local_file
from stepcheck.manuscript.model import Book, Exercise
from stepcheck.manuscript.python_blocks import place_of, run_blocks
from stepcheck.publish.bold_greek import with_bold_greek
from stepcheck.publish.fonts import JAPANESE_SERIF, japanese_font_folders
from stepcheck.publish.model import Picture
from stepcheck.publish.outputs import replacing
from stepcheck.publish.svg import without_scripts
from stepcheck.publish.wording import translated
from stepcheck.source import Diagnostic, Span
from stepcheck.store import digest

SCHEME = "figure:"
SUFFIXES = (".svg", ".png", ".jpg", ".jpeg")
STYLE = Path(__file__).with_name("figures.mplstyle")
MISSING = Picture(Path(__file__).with_name("missing.svg"), "missing.svg", drawn=True)


@dataclass(frozen=True)
class PictureSource:
    """Where drawings are kept, and what they need from the checker."""

    cache: Path
    # Gives the `value(tex, at)` of the file at a path.
    probe: Callable[[Path], Callable[..., Any]]
    # Gives a hash of all that this `value` depends on.
    fingerprint: Callable[[Path], str]

    def picture(self, book: Book, page: Exercise, source: str, span: Span) -> Picture:
        if not source.startswith(SCHEME):
            return _image(local_file(book.root, page.path, source, span), span)
        if not book.settings.python:
            raise Diagnostic(
                span,
                "this figure is drawn by Python, which this book does not allow",
                "If you trust its code, put `python = true` in book.toml.",
            )
        name = source.removeprefix(SCHEME)
        inputs = [name, self.fingerprint(page.path), page.words, _drawing_tools()]
        inputs += [block.text for block in page.figure_blocks]
        file = self.cache / f"{digest(*inputs)}.svg"
        if not file.exists():
            with replacing(file) as scratch:
                self._draw(page, name, span, scratch)
        return _picture(file, drawn=True)

    def _draw(self, page: Exercise, name: str, span: Span, file: Path) -> None:
        import matplotlib.style
        import numpy
        from matplotlib.figure import Figure

        random.seed(0)
        numpy.random.seed(0)
        try:
            with (
                matplotlib.style.context(STYLE, after_reset=True),
                warnings.catch_warnings(),
                _in_words(dict(page.words)),
            ):
                warnings.filterwarnings("error", "Glyph .* missing")
                figure = Figure()
                _function(page, name, span)(figure, self.probe(page.path))
                figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
        except Diagnostic:
            raise
        except (Exception, SystemExit) as error:
            message = f"figure `{name}` raised {type(error).__name__}: {error}"
            raise Diagnostic(place_of(error, page.path) or span, message) from error


@contextmanager
def _in_words(words: Mapping[str, str]) -> Iterator[None]:
    """Translates each label as it is set, so that the layout allows for its size."""
    from unittest.mock import patch

    from matplotlib import font_manager, rcParams
    from matplotlib.text import Text

    if any(east_asian_width(letter) == "W" for letter in "".join(words.values())):
        for font in font_manager.findSystemFonts([*map(str, japanese_font_folders())]):
            font_manager.fontManager.addfont(font)
        # A label with maths in it takes all its words from the first font.
        rcParams["font.family"] = [JAPANESE_SERIF, *rcParams["font.family"]]
    set_text = Text.set_text

    def set_translated(text: Text, label: object) -> None:
        if isinstance(label, str):
            label = with_bold_greek(translated(label, words))
        set_text(text, label)

    with patch.object(Text, "set_text", set_translated):
        yield


@cache
def _drawing_tools() -> str:
    from importlib.metadata import version

    files = (STYLE, *map(STYLE.with_name, ("graphs.py", "bold_greek.py")))
    return digest(version("matplotlib"), *map(Path.read_bytes, files))


def _function(page: Exercise, name: str, span: Span) -> Callable[..., object]:
    names = run_blocks(page.figure_blocks, "figure")
    if not callable(function := names.get(name)):
        raise Diagnostic(
            span,
            f"nothing draws the figure `{name}`",
            f"Write `def {name}(figure, value):` in a `python figure` block of this file.",
        )
    return function  # type: ignore[no-any-return]


def _image(file: Path, span: Span) -> Picture:
    if file.suffix.lower() not in SUFFIXES or not file.is_file():
        raise Diagnostic(span, f"`{file.name}` cannot be printed", "Use an SVG, PNG or JPEG file.")
    if file.suffix.lower() == ".svg":
        without_scripts(file)  # An unreadable one is reported with the page's other problems.
    return _picture(file, drawn=False)


def _picture(file: Path, drawn: bool) -> Picture:
    name = hashlib.sha256(file.read_bytes()).hexdigest()[:16] + file.suffix.lower()
    return Picture(file, name, drawn)
