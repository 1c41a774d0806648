"""The files of one book, and which of them depend on which."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from stepcheck.manuscript import Exercise, Settings, parse_exercise, read_settings, sources
from stepcheck.manuscript.check_rows import NOTATION, page_name, uses_of
from stepcheck.manuscript.formats import with_macros
from stepcheck.manuscript.limits import read_text
from stepcheck.manuscript.partial import in_part
from stepcheck.source import Diagnostic, Excerpt, Span
from stepcheck.store import digest
from stepcheck.workspace.cache import Cache
from stepcheck.workspace.outline import Outline, outline_of

if TYPE_CHECKING:
    from stepcheck.language.document import Document

MAX_USE_DEPTH = 20


class Library:
    """A book, or the folder of a lone file.

    Each file is read once, so its key and its verdicts come from the same text even if it is
    saved during the run.
    """

    def __init__(
        self, folder: Path, root: Path | None, store: Cache, settings: Settings | None = None
    ) -> None:
        self.root, self.cache, self._settings = root, store, settings
        self._folder = root or folder
        self.resolved: Callable[[Path], Path] = cache(Path.resolve)
        self._texts: dict[str, str | Diagnostic] = {}
        self._documents: dict[str, Document] = {}
        self._reading: list[Path] = []
        self._outlines: dict[Path, Outline] = {}
        self._mentions: dict[tuple[str, str], list[Path]] = defaultdict(list)
        self.inputs = cache(self._find_inputs)
        self.name_of = cache(self._make_name)
        self._signature = cache(self._make_signature)

    @cached_property
    def settings(self) -> Settings:
        return self._settings or (read_settings(self.root) if self.root else Settings(""))

    @cached_property
    def paths(self) -> list[Path]:
        return sources(self.root, self._settings) if self.root else []

    @cached_property
    def notation(self) -> Path | None:
        path = self._folder / NOTATION
        return path if self.root and path.is_file() else None

    def text(self, path: Path) -> str | Diagnostic:
        if (name := self.name_of(path)) not in self._texts:
            try:
                self._texts[name] = read_text(path)
            except Diagnostic as problem:
                self._texts[name] = problem
        return self._texts[name]

    def required_text(self, path: Path) -> str:
        if isinstance(text := self.text(path), Diagnostic):
            raise text
        return text

    def exercise(self, path: Path) -> Exercise:
        text = self.text(path)
        return (
            parse_exercise(text, path, self._input)
            if isinstance(text, str)
            else Exercise(path, problems=(text,))
        )

    def _input(self, path: Path) -> str:
        if self.root and not self._is_inside(path):
            raise Diagnostic(Span(path), f"`{path.name}` is outside the book", "Copy it in.")
        return self.required_text(path)

    def _find_inputs(self, path: Path) -> list[Path]:
        is_latex = path.suffix.lower() == ".tex"
        return [part for part, _ in self.exercise(path).inputs] if is_latex else []

    def _whole_text(self, path: Path) -> str:
        parts = (f"\0{self.name_of(part)}\0{self.text(part)}" for part in self.inputs(path))
        return f"{self.text(path)}{''.join(parts)}"

    @cached_property
    def notation_page(self) -> Exercise:
        return self.exercise(self.notation) if self.notation else Exercise(self._folder)

    def _in_book(self, exercise: Exercise) -> Exercise:
        """A page as its book's notation and settings make it."""
        exercise = with_macros(exercise, self.notation_page)
        return in_part(exercise) if self.settings.partial else exercise

    def document(self, path: Path) -> Document:
        if (name := self.name_of(path)) not in self._documents:
            self._documents[name] = self.document_of(self.exercise(path))
        return self._documents[name]

    def document_of(self, exercise: Exercise) -> Document:
        """The document for an exercise, which need not be what its file now holds."""
        from stepcheck.language.document import Document

        used, problems = [], []
        self._reading.append(self.resolved(exercise.path))
        for name in uses_of(exercise):
            try:
                used.append(self.document(self._used_path(name)))
            except Diagnostic as problem:
                problems.append(problem)
        shared = self.notation and self.resolved(self.notation) not in self._reading
        notation = self.document(self.notation) if self.notation and shared else None
        self._reading.pop()
        return Document(self._in_book(exercise), used, notation, problems)

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        by_name = defaultdict(list)
        for path in self.paths if self.root else self._folder.glob("*.md"):
            by_name[path.stem].append(path)
        return by_name

    def _used_path(self, name: Excerpt) -> Path:
        found = self._by_name[page_name(name)]
        if len(found) != 1:
            count = "more than one file" if found else "no file"
            remedy = "Name one Markdown file of this book, without its folder."
            raise Diagnostic(name.span(), f"there is {count} called `{name.text}` to use", remedy)
        if not self._is_inside(found[0]):
            raise Diagnostic(name.span(), f"`{name.text}` is outside the book", "Copy it in.")
        if self.resolved(found[0]) in self._reading or len(self._reading) > MAX_USE_DEPTH:
            message = f"`use {name.text}` goes in a circle, or more than {MAX_USE_DEPTH} files deep"
            raise Diagnostic(name.span(), message, "Move what they share into a file of its own.")
        return found[0]

    def _is_inside(self, path: Path) -> bool:
        return self.resolved(path).is_relative_to(self.resolved(self._folder))

    def used(self, path: Path) -> list[Path]:
        """The files that this one names after `use`."""
        return [used for name in self.outline(path).uses for used in self._by_name[name]]

    def users(self, path: Path) -> list[Path]:
        """The files that use this one, directly or not."""
        found, seen = [path], {path}
        for used in found:
            users = [user for user in self._mentioning("use", used.stem) if user not in seen]
            found += users
            seen.update(users)
        return found[1:]

    def printing(self, tag: str) -> list[Path]:
        return self._mentioning("tag", tag)

    def outline(self, path: Path) -> Outline:
        if path not in self._outlines:
            notation = self.notation and self._digest(self.notation)
            key = "outline", path.suffix, self._digest(path), notation, self.settings.partial
            if not (outline := self.cache.load(key)):
                known = self._documents.get(self.name_of(path))
                outline = outline_of(
                    known.exercise if known else self._in_book(self.exercise(path))
                )
                self.cache.store(key, outline)
            self._outlines[path] = outline
            if self._not_outlined.pop(path, None) is not None:
                for kind, names in (("use", outline.uses), ("tag", outline.tags)):
                    for name in names:
                        self._mentions[kind, name].append(path)
        return self._outlines[path]

    @cached_property
    def _not_outlined(self) -> dict[Path, str]:
        return {path: self._whole_text(path) for path in self.paths}

    @cached_property
    def _places(self) -> dict[Path, int]:
        return {path: at for at, path in enumerate(self.paths)}

    def _mentioning(self, kind: str, name: str) -> list[Path]:
        """A file that does not even hold the name need not be parsed to check another."""
        word = name if re.fullmatch(r"[\w.-]+", name) else ""  # others have several spellings
        for path in [path for path, text in self._not_outlined.items() if word in text]:
            self.outline(path)
        return sorted(self._mentions[kind, name], key=self._places.__getitem__)

    def _make_name(self, path: Path) -> str:
        """What a file is called, however its path is spelled and wherever the book is moved."""
        folder = os.path.relpath(self.resolved(path.parent), self.resolved(self._folder))
        return Path(folder, path.name).as_posix()

    def _digest(self, path: Path) -> str:
        text = self.text(path)
        return (
            sha256(self._whole_text(path).encode()).hexdigest()
            if isinstance(text, str)
            else text.detail
        )

    def _make_signature(self, path: Path) -> tuple[object, ...]:
        used = [(self.name_of(one), self._is_inside(one)) for one in self.used(path)]
        return self.name_of(path), self._digest(path), used

    def key_of_reading(self, *paths: Path) -> str:
        """It changes with anything that the meaning of the files' formulas depends on."""
        found = list(dict.fromkeys([*paths, *filter(None, [self.notation])]))
        seen = set(found)
        for path in found:
            unseen = [used for used in self.used(path) if used not in seen]
            found += unseen
            seen.update(unseen)
        return digest(bool(self.root), self.settings.partial, *map(self._signature, found))

    def key_of(self, path: Path) -> str:
        """It changes with anything that the file's verdicts depend on."""
        printing = (other for tag in self.outline(path).tags for other in self.printing(tag))
        return digest(self.settings, self.key_of_reading(path, *self.users(path), *printing))
