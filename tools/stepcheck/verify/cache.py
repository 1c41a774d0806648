"""Keeps each file's report under a key made of everything that its verdicts depend on."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

from stepcheck.records import record
from stepcheck.results import Outcome, Report, Verdict
from stepcheck.semantics.library import Library
from stepcheck.source import Span

VARIABLE = "STEPCHECK_CACHE"
_LIBRARIES = ("markdown-it-py", "mdit-py-plugins", "numpy", "python-flint", "scipy", "sympy")


@cache
def _tool() -> str:
    from importlib.metadata import version

    code = sorted(Path(__file__).parents[1].rglob("*.py"))
    return " ".join([sys.version, *map(version, _LIBRARIES), *map(digest, code)])


def digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable"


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


def key_of(library: Library, path: Path, digest_of: Callable[[Path], str] = digest) -> str:
    files = [f"{file.absolute()} {digest_of(file)}" for file in _inputs(library, path)]
    return sha256(json.dumps([_tool(), *files]).encode()).hexdigest()


@record
class Slot:
    """The place of one file's report. The key is taken before any of its inputs is read."""

    file: Path
    key: str
    # As this run spells it. pytest's absolute paths and a build's relative ones share entries.
    page: Path

    @staticmethod
    def of(folder: Path, key: str, path: Path, *options: object) -> "Slot":
        name = sha256(json.dumps([str(path.absolute()), *options]).encode()).hexdigest()
        return Slot(folder / f"{name[:32]}.json", key, path)

    def _seal(self, body: bytes) -> bytes:
        return sha256(self.file.name.encode() + self.key.encode() + body).hexdigest().encode()

    def load(self) -> Report | None:
        """A stale, damaged or half-written entry fails its seal, and so is a miss."""
        with suppress(OSError):
            seal, _, body = self.file.read_bytes().partition(b"\n")
            if seal == self._seal(body):
                saved = json.loads(body)
                report = _report(saved, self.page)
                # The words of a failure may name other files, as its own run spelled them.
                if saved["path"] == str(self.page) or not report.failures:
                    return report
        return None

    def store(self, report: Report) -> None:
        from tempfile import NamedTemporaryFile

        body = json.dumps(asdict(report), default=str).encode()
        with suppress(OSError):  # a cache that cannot be written only costs time
            self.file.parent.mkdir(parents=True, exist_ok=True)
            with NamedTemporaryFile(dir=self.file.parent, delete=False) as draft:
                draft.write(self._seal(body) + b"\n" + body)
            Path(draft.name).replace(self.file)


def default_folder() -> Path | None:
    return Path(folder) if (folder := os.environ.get(VARIABLE)) else None


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _outcome(saved: dict[str, Any], paths: dict[str, Path]) -> Outcome:
    fields = {name: _tuples(value) for name, value in saved.items()}
    span = saved["span"]
    fields["span"] = Span(
        paths.get(span["path"]) or Path(span["path"]), span["line"], span["column"]
    )
    fields["verdict"] = Verdict(saved["verdict"])
    return Outcome(**fields)


def _report(saved: dict[str, Any], page: Path) -> Report:
    fields = {name: _tuples(value) for name, value in saved.items()}
    fields["path"], fields["uses"] = page, tuple(map(Path, saved["uses"]))
    fields["outcomes"] = tuple(_outcome(each, {saved["path"]: page}) for each in saved["outcomes"])
    return Report(**fields)
