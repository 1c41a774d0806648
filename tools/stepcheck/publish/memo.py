"""Keeps what a build made of each page, so that the next need not make it again."""

import json
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import TypeVar, cast

T = TypeVar("T")


def digest(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()[:32]


@cache
def _tool() -> str:
    package = Path(__file__).parents[1]
    code = sorted(package.rglob("*.py"))
    return digest(sys.version, *(sha256(file.read_bytes()).digest() for file in code))


@dataclass(frozen=True)
class Memo:
    """With no folder, nothing is kept."""

    folder: Path | None = None

    def recall(self, name: str, key: str, make: Callable[[], T]) -> T:
        """What `make` gave when `name` last had this key. It must survive JSON unchanged."""
        if self.folder is None:
            return make()
        file = self.folder / name

        def seal(body: bytes) -> bytes:
            return sha256(f"{_tool()} {name} {key}".encode() + body).hexdigest().encode()

        # A stale, damaged or half-written entry fails its seal.
        with suppress(OSError):
            found, _, body = file.read_bytes().partition(b"\n")
            if found == seal(body):
                return cast(T, json.loads(body))
        value = make()
        body = json.dumps(value).encode()
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            file.write_bytes(seal(body) + b"\n" + body)
        return value
