"""`book.toml`, read into `Settings`."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from stepcheck.manuscript.limits import read_text
from stepcheck.manuscript.model import Edition, Settings
from stepcheck.manuscript.spelling import suggestion
from stepcheck.source import Diagnostic, Span, blaming_spaces

FILE_NAME = "book.toml"

_EDITION_KEYS: dict[str, type] = {"title": str, "subtitle": str, "author": str, "chapters": dict}
_KEYS = _EDITION_KEYS | {
    "language": str,
    "repository": str,
    "edit_path": str,
    "paper": str,
    "python": bool,
    "partial": bool,
    "include": list,
    "require_used_definitions": bool,
    "max_skips": int,
    "max_says": int,
    "max_tested": int,
    "total_exercises": int,
    "editions": dict,
}
_MDBOOK_TABLES = ("book", "build", "output", "preprocessor", "rust")
_KINDS = {
    str: "text in quotes",
    bool: "true or false",
    int: "a whole number",
    dict: "a table",
    list: "a list",
}
_MOVE_UP = "Move it above the first `[table]`."
_LANGUAGE = r"[a-z]{2,3}(-[A-Za-z]{2,4})?"
_FORMS = {
    "title": (r"(?s).*\S.*", "some text"),
    "language": (_LANGUAGE, 'a language code, such as "en"'),
    "repository": (r"(https?://\S+)?", 'an address that starts with "https://"'),
    "paper": ("a4|letter", '"a4" or "letter"'),
}


def is_book(folder: Path) -> bool:
    """mdBook has a `book.toml` too, which holds nothing but its own tables."""
    if not (folder / FILE_NAME).is_file():
        return False
    try:
        keys = _File(folder / FILE_NAME).load().keys()
    except Diagnostic:
        return True  # reported when the settings are read
    return keys.isdisjoint(_MDBOOK_TABLES) or not keys.isdisjoint(_KEYS)


def read_settings(root: Path) -> Settings:
    return _File(root / FILE_NAME).settings()


def _is_glob(pattern: object) -> bool:
    if not isinstance(pattern, str) or Path(pattern).anchor:
        return False
    parts = Path(pattern).parts
    return bool(parts) and all(p == "**" or (p != ".." and "**" not in p) for p in parts)


class _File:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = read_text(path)

    def settings(self) -> Settings:
        values = self.table(self.load(), _KEYS, ())
        if "title" not in values:
            raise self.error((), "the book has no title", 'Add a line `title = "..."` at the top.')
        if not all(map(_is_glob, values.get("include", ()))):
            remedy = 'Write, say, `include = ["**/*.ipynb", "paper/main.tex"]`.'
            raise self.error(("include",), "`include` must list globs inside the book", remedy)
        editions = {}
        for language, table in values.get("editions", {}).items():
            keys = ("editions", language)
            if not re.fullmatch(_LANGUAGE, language) or not isinstance(table, dict):
                remedy = "Name it by its language, as in `[editions.ja]`."
                raise self.error(keys, f"`{language}` is not an edition", remedy)
            editions[language] = Edition(**self.table(table, _EDITION_KEYS, keys))
        return Settings(**{**values, "editions": editions})

    def load(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text)
        except (ValueError, RecursionError) as error:
            place = re.search(r" \(at line (\d+), column (\d+)\)", str(error))
            span = Span(self.path, *map(int, place.groups() if place else ()))
            reason = str(error).partition(" (at ")[0]
            remedy = 'Write one `key = "value"` a line, with straight quotes.'
            problem = Diagnostic(span, f"this is not valid TOML: {reason}", remedy)
            raise blaming_spaces(problem, self.text.split("\n")[span.line - 1]) from None

    def table(
        self, values: dict[str, Any], kinds: Mapping[str, type], parents: tuple[str, ...]
    ) -> dict[str, Any]:
        for key, value in values.items():
            keys = (*parents, key)
            if key not in kinds:
                remedy = _MOVE_UP if key in _KEYS else suggestion(key, kinds)
                raise self.error(keys, f"unknown key `{key}`", remedy)
            kind = type(value)
            if kind is not kinds[key] or (kind is int and value < 0):
                raise self.error(keys, f"`{key}` must be {_KINDS[kinds[key]]}")
            if key in _FORMS and not re.fullmatch(_FORMS[key][0], value):
                raise self.error(keys, f"`{key}` must be {_FORMS[key][1]}")
        for folder, title in values.get("chapters", {}).items():
            keys = (*parents, "chapters", folder)
            if folder in _KEYS and not (self.path.parent / folder).is_dir():
                raise self.error(keys, f"`{folder}` is no chapter", _MOVE_UP)
            if not isinstance(title, str):
                remedy = 'Write `"folder" = "Title"`, with quotes on both sides.'
                raise self.error(keys, f"the title of `{folder}` must be text", remedy)
        return values

    def error(self, keys: tuple[str, ...], message: str, remedy: str = "") -> Diagnostic:
        """tomllib keeps no places, so each key is looked for after the one that holds it."""
        offset = 0
        for key in keys:
            pattern = rf"""(?m)^[^#=\n]*?(?<![\w-]){re.escape(key)}["']?\s*[=.\]]"""
            found = re.compile(pattern).search(self.text, offset)
            offset = found.start() if found else offset
        return Diagnostic(Span(self.path, self.text.count("\n", 0, offset) + 1), message, remedy)
