"""Answers of earlier runs, each in a file of its own, so that processes need no lock."""

import io
import os
import pickle
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from stepcheck.store import Sealed, checker_version, digest

VARIABLE, OFF = "STEPCHECK_CACHE", "off"
FOLDER = ".stepcheck-cache"
_SUFFIX = ".stepcheck"
DAY = 24 * 3600
KEPT_DAYS = 14


def folder_for(root: Path | None) -> Path | None:
    """A file outside any book has a cache only if the environment names one."""
    if chosen := os.environ.get(VARIABLE):
        return None if chosen == OFF else Path(chosen)
    return root / FOLDER if root else None


class Cache:
    """Values are pickled, which is safe because nothing is unpickled until its seal is checked."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder

    def _entry(self, key: object) -> Sealed:
        return Sealed(self.folder, digest(checker_version(), key) + _SUFFIX, "")

    def load(self, key: object, paths: Mapping[str, Path] = {}) -> Any:
        """`paths` are stored by their names, so that they can stand for others in a later run."""
        if not self.folder or (body := self._entry(key).read()) is None:
            return None
        return _Unpickler(body, paths).load()

    def store(self, key: object, value: object, paths: Mapping[str, Path] = {}) -> None:
        if self.folder:
            with suppress(pickle.PicklingError, TypeError, AttributeError, RecursionError):
                self._entry(key).write(_Pickler(paths).pickled(value))
            _ = self._pruned

    @cached_property
    def _pruned(self) -> None:
        """Once a day, old entries go. One that is still wanted is simply made again."""
        assert self.folder
        stamp, now = Sealed(self.folder, f"pruned{_SUFFIX}", ""), time.time()
        if now - float(stamp.read() or 0) > DAY:
            stamp.write(str(now).encode())
            with suppress(OSError):
                for file in self.folder.glob(f"*{_SUFFIX}"):
                    if now - file.lstat().st_mtime > KEPT_DAYS * DAY:
                        file.unlink()

    def seconds(self, page: str) -> float | None:
        """How long a page took to check. Unlike a verdict, this outlives a change of the code."""
        body = self._timing(page).read()
        return float(body) if body else None

    def record_seconds(self, page: str, seconds: float) -> None:
        """The longest time is kept, since a short one may owe everything to the cache."""
        if seconds > (self.seconds(page) or 0):
            self._timing(page).write(str(seconds).encode())

    def _timing(self, page: str) -> Sealed:
        return Sealed(self.folder, digest("seconds", page) + _SUFFIX, "")


class _Pickler(pickle.Pickler):
    def __init__(self, paths: Mapping[str, Path]) -> None:
        self._output, self._names = io.BytesIO(), {path: name for name, path in paths.items()}
        super().__init__(self._output)

    def persistent_id(self, value: object) -> str | None:
        return self._names.get(value) if isinstance(value, Path) else None

    def pickled(self, value: object) -> bytes:
        self.dump(value)
        return self._output.getvalue()


class _Unpickler(pickle.Unpickler):
    def __init__(self, body: bytes, paths: Mapping[str, Path]) -> None:
        super().__init__(io.BytesIO(body))
        self._paths = paths

    def persistent_load(self, name: str) -> Path:
        return self._paths[name]
