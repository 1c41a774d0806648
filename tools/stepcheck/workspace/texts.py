"""A book's pages and translations for printing, parsed again only if they have changed."""

import pickle
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from markdown_it.token import Token

from stepcheck.manuscript import Book, Exercise, State, Translation, edition, read_book, translate
from stepcheck.source import Diagnostic
from stepcheck.workspace.library import Library


class Texts:
    def __init__(self, root: Path, library: Library) -> None:
        self._root, self._library = root, library

    def book(self) -> Book:
        return read_book(self._root, self._library.settings, self._exercise)

    def edition(self, book: Book, language: str, problems: list[Diagnostic] | None) -> Book:
        return edition(book, language, problems, self._translation)

    def _exercise(self, path: Path) -> Exercise:
        library = self._library
        key = "page", str(path), library.text(path)
        page: Exercise | None = library.cache.load(key)
        if page is None:
            self._store(key, page := library.exercise(path))
        return page

    def _translation(self, original: Exercise, language: str) -> Translation:
        path, library = original.translation_path(language), self._library
        key = "translation", original.version, language, library.text(path)
        if page := library.cache.load(key):
            return Translation(path, State.CURRENT, page)
        found = translate(original, language, library.required_text)
        # One with pictures of its own is current only while their files are there.
        if found.state is State.CURRENT and found.page.pictures <= original.pictures:
            self._store(key, found.page)
        return found

    def _store(self, key: object, page: Exercise) -> None:
        if self._library.cache.folder:
            self._library.cache.store(key, replace(page, tokens=_Packed(page.tokens)))


class _Packed(Sequence[Token]):
    """Tokens are most of a page, and only a page that is printed anew needs them."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self._bytes = pickle.dumps(tokens)

    @cached_property
    def _tokens(self) -> Sequence[Token]:
        return tuple(pickle.loads(self._bytes))

    def __getitem__(self, at: Any) -> Any:
        return self._tokens[at]

    def __len__(self) -> int:
        return len(self._tokens)
