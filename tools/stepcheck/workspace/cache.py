"""Keeps each file's report under a key made of everything that its verdicts depend on."""

import os
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from stepcheck.language.library import Library
from stepcheck.results import Outcome, Report, Verdict
from stepcheck.source import Span
from stepcheck.store import Stored, digest, digest_of_file, tool_version

VARIABLE = "STEPCHECK_CACHE"


def _inputs(library: Library, path: Path) -> Iterator[Path]:
    """The file, those that use it or print its tags first, and all that any of them uses."""
    tags = [name for kind, name in library.mentions(path) if kind == "tag"]
    found = [path, *library.users(path), *(p for tag in tags for p in library.printing(tag))]
    found += filter(None, [library.notation, library.root and library.root / "book.toml"])
    seen = set[Path]()
    for file in found:
        if file not in seen:
            seen.add(file)
            yield file
            uses = (name for kind, name in library.mentions(file) if kind == "use")
            found += (used for name in uses for used in library.named(name))


def key_of(library: Library, path: Path, digest_of: Callable[[Path], str] = digest_of_file) -> str:
    files = [f"{file.absolute()} {digest_of(file)}" for file in _inputs(library, path)]
    return digest(tool_version(), *files)


@dataclass(frozen=True)
class Slot:
    """The place of one file's report. The key is taken before any of its inputs is read."""

    kept: Stored
    # As this run spells it. pytest's absolute paths and a build's relative ones share entries.
    page: Path

    @staticmethod
    def of(folder: Path, key: str, path: Path, *options: object) -> "Slot":
        return Slot(Stored(folder, digest(path.absolute(), *options), key), path)

    def load(self) -> Report | None:
        if (saved := self.kept.load()) is None:
            return None
        report = _report(saved, self.page)
        # The words of a failure may name other files, as its own run spelled them.
        return None if report.failures and saved["path"] != str(self.page) else report

    def store(self, report: Report) -> None:
        self.kept.store(asdict(report))


def default_folder() -> Path | None:
    return Path(folder) if (folder := os.environ.get(VARIABLE)) else None


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _outcome(saved: dict[str, Any], page: Path, spelled: str) -> Outcome:
    fields = {name: _tuples(value) for name, value in saved.items()}
    span = saved["span"]
    path = page if span["path"] == spelled else Path(span["path"])
    fields["span"] = Span(path, span["line"], span["column"])
    fields["verdict"] = Verdict(saved["verdict"])
    return Outcome(**fields)


def _report(saved: dict[str, Any], page: Path) -> Report:
    fields = {name: _tuples(value) for name, value in saved.items()}
    fields["path"], fields["uses"] = page, tuple(map(Path, saved["uses"]))
    fields["outcomes"] = tuple(_outcome(each, page, saved["path"]) for each in saved["outcomes"])
    return Report(**fields)
