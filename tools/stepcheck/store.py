"""Results kept on disk, each under a key made of everything that it depends on."""

import json
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

_LIBRARIES = "markdown-it-py mdit-py-plugins numpy pypandoc-binary python-flint scipy sympy"


def digest(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()[:32]


def digest_of_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable"


@cache
def tool_version() -> str:
    """It changes with the code, and with the libraries that bear on a result."""
    from importlib.metadata import version

    code = sorted(Path(__file__).parent.rglob("*.py"))
    return digest(sys.version, *map(version, _LIBRARIES.split()), *map(digest_of_file, code))


@dataclass(frozen=True)
class Stored:
    """One JSON value. With no folder, nothing is kept."""

    folder: Path | None
    name: str
    key: str

    def _seal(self, body: bytes) -> bytes:
        sealed = f"{tool_version()} {self.name} {self.key} ".encode() + body
        return sha256(sealed).hexdigest().encode()

    def load(self) -> Any:
        """A stale, damaged or half-written entry fails its seal, and so gives None."""
        if self.folder:
            with suppress(OSError):
                seal, _, body = (self.folder / self.name).read_bytes().partition(b"\n")
                if seal == self._seal(body):
                    return json.loads(body)
        return None

    def store(self, value: object) -> None:
        if self.folder:
            body = json.dumps(value, default=str).encode()
            with suppress(OSError):  # a folder that cannot be written only costs time
                self.folder.mkdir(parents=True, exist_ok=True)
                (self.folder / self.name).write_bytes(self._seal(body) + b"\n" + body)
