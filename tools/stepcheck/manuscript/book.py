"""Which files make up a book, and in what order."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, cached_property
from itertools import groupby
from pathlib import Path
from urllib.parse import unquote

from stepcheck.manuscript.check_rows import page_name, uses_of
from stepcheck.manuscript.formats import OTHER_KINDS, read_exercise, with_macros
from stepcheck.manuscript.model import Book, Chapter, Exercise, Settings
from stepcheck.manuscript.settings import is_book, read_settings
from stepcheck.source import Diagnostic, Span

_FRONT = ("preface", "notation")
_NUMBER = re.compile("[0-9]+")


def find_root(path: Path) -> Path | None:
    """The nearest folder with a `book.toml`, at or above `path`. It is relative if `path` is."""
    whole = path.resolve() if path.is_dir() else path.parent.resolve()
    root = next(filter(is_book, (whole, *whole.parents)), None)
    return next((f for f in (path, *path.parents) if f.resolve() == root), root)


class _Selection:
    """Which files are pages. `book.toml` is read only for a name that it has a say in."""

    def __init__(self, root: Path | None, settings: Settings | None) -> None:
        self.root, self._given = root, settings

    @cached_property
    def _settings(self) -> Settings:
        return self._given or (read_settings(self.root) if self.root else Settings(""))

    @cached_property
    def _included(self) -> set[Path]:
        root = self.root or Path()
        return {path.resolve() for glob in self._settings.include for path in root.glob(glob)}

    def takes(self, path: Path) -> bool:
        if path.name.lower().startswith((".", "readme.")):
            return False
        if path.suffix.lower() in OTHER_KINDS:
            return not self.root or path.resolve() in self._included
        language = Path(path.stem).suffix[1:]
        if path.suffix.lower() != ".md":
            return False
        return not (language[:1].isalpha() and language in self._settings.editions)


def is_source(path: Path, settings: Settings | None = None, root: Path | None = None) -> bool:
    """Whether a file is a page to check, and neither a README nor a translation."""
    return _Selection(root or find_root(path), settings).takes(path)


def sources(folder: Path, settings: Settings | None = None) -> list[Path]:
    """The pages under a folder, 4.2 before 4.10. A book does not include the books inside it."""
    pages = list(_pages(folder, find_root(folder), cache(lambda root: _Selection(root, settings))))
    inputs = inputs_of(pages)
    return [page for page in pages if not inputs or page.resolve() not in inputs]


def inputs_of(pages: Iterable[Path]) -> set[Path]:
    """The files that are checked as parts of these. Those that input each other are not."""
    latex = (page for page in pages if page.suffix.lower() == ".tex")
    parts = {p.resolve(): {part.resolve() for part, _ in read_exercise(p).inputs} for p in latex}
    return {part for page in parts for part in parts[page] if page not in parts.get(part, ())}


def is_under(folder: Path, path: Path) -> bool:
    """Whether `sources(folder)` looks where a file is."""
    between = [inner for inner in reversed(path.parents) if folder in inner.parents]
    in_book = bool(between and find_root(folder))
    for inner in between:
        if inner.is_symlink() or _is_left_out(inner, in_book):
            return False
        in_book = in_book or is_book(inner)
    return True


def _pages(
    folder: Path, root: Path | None, selection: Callable[[Path | None], _Selection]
) -> Iterator[Path]:
    with os.scandir(folder) as entries:
        is_folder = {entry.name: entry.is_dir(follow_symlinks=False) for entry in entries}
    files = (folder / name for name in sorted(is_folder) if not is_folder[name])
    yield from sorted(filter(selection(root).takes, files), key=lambda path: _order(path.stem))
    for name in sorted((name for name in is_folder if is_folder[name]), key=_order):
        inner = folder / name
        if not _is_left_out(inner, in_book=bool(root)):
            yield from _pages(inner, root or (inner if is_book(inner) else None), selection)


def _is_left_out(folder: Path, in_book: bool) -> bool:
    is_installed = folder.name == "node_modules" or (folder / "pyvenv.cfg").is_file()
    return folder.name.startswith(".") or is_installed or (in_book and is_book(folder))


def _order(name: str) -> tuple[str, str]:
    """Numbers compare as numbers."""
    return _NUMBER.sub(lambda number: number[0].zfill(20), name.lower()), name


def read_book(
    root: Path, settings: Settings | None = None, read: Callable[[Path], Exercise] = read_exercise
) -> Book:
    """The book in its own language. What is wrong with a page is in that page's `problems`."""
    settings = settings or read_settings(root)
    published = sources(root, replace(settings, include=()))
    pages = [read(inside(root, path, Span(path))) for path in published]
    for notation in [page for page in pages if page.path == root / "notation.md"]:
        pages = [with_macros(page, notation) for page in pages]
    pages = list(_with_unique_errata(pages))
    front = [page for name in _FRONT for page in pages if page.path == root / f"{name}.md"]
    rest = [page for page in pages if all(page is not other for other in front)]
    folders = groupby(rest, lambda page: page.path.parent.relative_to(root).parts[:1])
    chapters = tuple(
        _chapter(root, "".join(name), list(group), settings) for name, group in folders
    )
    return Book(root, settings, settings.language, tuple(front), chapters)


def _chapter(root: Path, folder: str, pages: list[Exercise], settings: Settings) -> Chapter:
    named = re.fullmatch(r"(?:0*([0-9]+)(?:[-_ .]+|$))?(.*)", folder, re.DOTALL)
    assert named
    words = re.sub("[-_]+", " ", named[2])
    title = settings.chapters.get(folder, words[:1].upper() + words[1:])
    return Chapter(root / folder, named[1] or "", title, _in_printing_order(pages))


def _in_printing_order(pages: list[Exercise]) -> tuple[Exercise, ...]:
    """A shared model stands before the first exercise that uses it or links to it."""
    exercises = [page for page in pages if page.number]
    first_use: dict[str, int] = {}
    for at, exercise in enumerate(exercises):
        for name in (*map(page_name, uses_of(exercise)), *_linked_neighbours(exercise)):
            first_use.setdefault(name, at)
    placed = [(first_use.get(page.name, 0), page) for page in pages if not page.number]
    placed += enumerate(exercises)
    return tuple(page for _, page in sorted(placed, key=lambda pair: pair[0]))


def _linked_neighbours(page: Exercise) -> Iterator[str]:
    """The names of the files in its own folder that a page links to."""
    for token in page.links:
        if token.type == "link_open":
            file = Path(os.path.normpath(page.path.parent / _file_of(str(token.attrs["href"]))))
            if file.parent == Path(os.path.normpath(page.path.parent)):
                yield file.stem


def _file_of(address: str) -> str:
    return unquote(address.partition("#")[0])


def _with_unique_errata(pages: list[Exercise]) -> Iterator[Exercise]:
    first: dict[str, Span] = {}
    for page in pages:
        repeats = [
            Diagnostic(e.span, f"the id `{e.id}` is taken by {first[e.id]}", "Choose another.")
            for e in page.errata
            if first.setdefault(e.id, e.span) != e.span
        ]
        yield replace(page, problems=(*page.problems, *repeats))


def local_file(root: Path, page: Path, address: str, span: Span) -> Path:
    """The file that a link or an image on a page names, which must be in the book."""
    name = _file_of(address)
    if "\0" in name or not inside(root, page.parent / name, span).is_file():
        raise Diagnostic(span, f"there is no file `{name}`", "Give its path from this file.")
    return root / (page.parent / name).resolve().relative_to(root.resolve())


def inside(root: Path, path: Path, span: Span) -> Path:
    if not path.resolve().is_relative_to(root.resolve()):
        raise Diagnostic(span, f"`{path.name}` is outside the book", "Copy it into the book.")
    return path
