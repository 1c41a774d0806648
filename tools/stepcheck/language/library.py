"""Finds and reads the files that a file depends on: the notation, and those that it uses."""

import re
from collections import defaultdict
from functools import cache, cached_property
from pathlib import Path

from stepcheck.language.document import Document
from stepcheck.language.syntax.check_block import uses_of
from stepcheck.manuscript import (
    Exercise,
    Settings,
    find_root,
    read_exercise,
    read_settings,
    sources,
)
from stepcheck.manuscript.book import used_names
from stepcheck.manuscript.limits import MAX_FILE_BYTES
from stepcheck.source import Diagnostic, Excerpt

NOTATION = "notation.md"
MAX_USE_DEPTH = 20
# Enough to find the files worth reading in full; `Document` decides what they really say.
_TAG = re.compile(r"\\tag\*?\s*\{\s*([^}]*?)\s*\}")


class Library:
    """The files of one book, or of the folder of a lone file, each read at most once."""

    def __init__(self, path: Path) -> None:
        self.root = find_root(path)
        self._folder = self.root or path.parent
        self._documents: dict[Path, Document] = {}
        self._reading: list[Path] = []
        self._resolved = cache(Path.resolve)

    @cached_property
    def settings(self) -> Settings:
        return read_settings(self.root) if self.root else Settings("")

    @cached_property
    def paths(self) -> list[Path]:
        return sources(self.root) if self.root else []

    @cached_property
    def notation(self) -> Path | None:
        path = self._folder / NOTATION
        return path if self.root and path.is_file() else None

    def document(self, path: Path) -> Document:
        key = self._resolved(path)
        if key not in self._documents:
            self._documents[key] = self.document_of(read_exercise(path))
        return self._documents[key]

    def document_of(self, exercise: Exercise) -> Document:
        """The document for an exercise, which need not be what its file now holds."""
        used, problems = [], []
        self._reading.append(self._resolved(exercise.path))
        for name in uses_of(exercise):
            try:
                used.append(self.document(self._used_path(name)))
            except Diagnostic as problem:
                problems.append(problem)
        shared = self.notation and self._resolved(self.notation) not in self._reading
        notation = self.document(self.notation) if self.notation and shared else None
        self._reading.pop()
        return Document(exercise, used, notation, problems)

    def named(self, name: str) -> list[Path]:
        return self._by_name.get(name.removesuffix(".md"), [])

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        by_name = defaultdict(list)
        for path in self.paths if self.root else self._folder.glob("*.md"):
            by_name[path.stem].append(path)
        return by_name

    def _used_path(self, name: Excerpt) -> Path:
        found = self.named(name.text)
        if len(found) != 1:
            count = "more than one file" if found else "no file"
            remedy = "Name one Markdown file of this book, without its folder."
            raise Diagnostic(name.span(), f"there is {count} called `{name.text}` to use", remedy)
        resolved = self._resolved(found[0])
        if not resolved.is_relative_to(self._resolved(self._folder)):
            raise Diagnostic(name.span(), f"`{name.text}` is outside the book", "Copy it in.")
        if resolved in self._reading or len(self._reading) > MAX_USE_DEPTH:
            message = f"`use {name.text}` goes in a circle, or more than {MAX_USE_DEPTH} files deep"
            raise Diagnostic(name.span(), message, "Move what they share into a file of its own.")
        return found[0]

    @cached_property
    def _index(self) -> dict[tuple[str, str], list[Path]]:
        index = defaultdict(list)
        for path in self.paths:
            for kind, name in self.mentions(path):
                index[kind, name].append(path)
        return index

    def mentions(self, path: Path) -> list[tuple[str, str]]:
        """The files that a file seems to use and the tags that it seems to print."""
        try:
            with path.open("rb", buffering=0) as file:
                text = file.read(MAX_FILE_BYTES).decode(errors="replace")
        except OSError:
            return []  # reported when the file itself is checked
        found = [("use", name) for name in used_names(text)]
        found += [("tag", tag) for tag in _TAG.findall(text)]
        return list(dict.fromkeys(found))

    def users(self, path: Path) -> list[Path]:
        """The files that use this one, directly or not."""
        found, seen = [path], {path}
        for used in found:
            users = [user for user in self._index.get(("use", used.stem), ()) if user not in seen]
            found += users
            seen.update(users)
        return found[1:]

    def printing(self, tag: str) -> list[Path]:
        return self._index.get(("tag", tag), [])
