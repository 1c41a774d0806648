"""Which files make up a book, and in what order."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from urllib.parse import unquote

from stepcheck.manuscript.exercise import read_exercise
from stepcheck.manuscript.model import Book, Chapter, Exercise, Settings
from stepcheck.manuscript.settings import FILE_NAME, read_settings
from stepcheck.source import Diagnostic, Span

_FRONT = ("preface", "notation")


def find_root(path: Path) -> Path | None:
    """The nearest folder with a `book.toml`, at or above `path`. It is relative if `path` is."""
    whole = path.resolve() if path.is_dir() else path.parent.resolve()
    root = next((f for f in (whole, *whole.parents) if (f / FILE_NAME).is_file()), None)
    return next((f for f in (path, *path.parents) if f.resolve() == root), root)


def is_source(path: Path) -> bool:
    """Whether a file is a page to check: Markdown, and neither a README nor a translation."""
    if path.suffix.lower() != ".md" or path.name.lower().startswith((".", "readme.")):
        return False
    language = Path(path.stem).suffix.removeprefix(".")
    root = find_root(path) if language[:1].isalpha() else None
    return root is None or language not in read_settings(root).editions


def sources(folder: Path) -> list[Path]:
    """The pages under a folder, 4.2 before 4.10. A book does not include the books inside it."""
    paths = _files(folder, find_root(folder) is not None)
    return sorted(filter(is_source, paths), key=lambda path: _order(path.relative_to(folder)))


def _files(folder: Path, in_book: bool) -> Iterator[Path]:
    for entry in folder.iterdir():
        if not entry.is_dir():
            yield entry
        elif not (entry.name.startswith(".") or entry.is_symlink() or _is_installed(entry)):
            is_book = (entry / FILE_NAME).is_file()
            if not (in_book and is_book):
                yield from _files(entry, in_book or is_book)


def _is_installed(folder: Path) -> bool:
    return folder.name == "node_modules" or (folder / "pyvenv.cfg").is_file()


def _order(path: Path) -> list[tuple[str, str]]:
    """A folder's own files come before its folders, and numbers compare as numbers."""
    names = (*path.parent.parts, "", path.stem)
    return [(re.sub("[0-9]+", lambda n: n[0].zfill(20), name.lower()), name) for name in names]


def read_book(root: Path) -> Book:
    """The book in its own language. What is wrong with a page is in that page's `problems`."""
    settings = read_settings(root)
    pages = [read_exercise(inside(root, path, Span(path))) for path in sources(root)]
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
    exercises = [page for page in pages if page.number]

    def place(page: Exercise) -> tuple[int, bool]:
        """A shared model stands before the first exercise that uses it."""
        use = re.compile(rf"^\s*use\s+{re.escape(page.name)}(\.md)?\s*(#|$)", re.MULTILINE)
        for at, other in enumerate(exercises):
            if other is page or (
                not page.number and any(use.search(b.text) for b in other.check_blocks)
            ):
                return at, bool(page.number)
        return 0, False

    pages.sort(key=place)
    return Chapter(root / folder, named[1] or "", title, tuple(pages))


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
    name = unquote(address.partition("#")[0])
    if "\0" in name or not inside(root, page.parent / name, span).is_file():
        raise Diagnostic(span, f"there is no file `{name}`", "Give its path from this file.")
    return root / (page.parent / name).resolve().relative_to(root.resolve())


def inside(root: Path, path: Path, span: Span) -> Path:
    if not path.resolve().is_relative_to(root.resolve()):
        raise Diagnostic(span, f"`{path.name}` is outside the book", "Copy it into the book.")
    return path
