"""Results kept on disk, each under a key made of everything that it depends on."""

import hmac
import json
import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from stepcheck.atomic import replacing

_CODE = Path(__file__).parent
# No verdict depends on these.
_PUBLISHING = ("publish", "preview.py", "templates")
_CHECKING_LIBRARIES = "markdown-it-py mdit-py-plugins mpmath numpy python-flint pyyaml scipy sympy"
_SECRET_BYTES = 32
_MARKERS = {
    ".gitignore": "# Made by stepcheck, and safe to delete.\n*\n",
    "CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n",
}


def digest(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()[:32]


def _digest_of_code(publishing: bool) -> str:
    found = sha256()
    for folder, inner, names in os.walk(_CODE):
        inner[:] = sorted(set(inner) - {"__pycache__"})
        for name in sorted(name for name in names if not name.startswith(".")):
            file = Path(folder, name)
            if (file.parts[len(_CODE.parts)] in _PUBLISHING) == publishing:
                found.update(name.encode() + sha256(file.read_bytes()).digest())
    return found.hexdigest()


@cache
def checker_version() -> str:
    """It changes with the code and the libraries that bear on a verdict."""
    from importlib.metadata import version

    libraries = map(version, _CHECKING_LIBRARIES.split())
    return digest(sys.version, *libraries, _digest_of_code(publishing=False))


@cache
def tool_version() -> str:
    """It changes with those that bear on a page, too."""
    from importlib.metadata import version

    return digest(checker_version(), version("pypandoc-binary"), _digest_of_code(publishing=True))


@cache
def _secret() -> bytes | None:
    """Random, and outside every book, so that a cache made elsewhere is never believed."""
    try:
        home = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
        file = Path(home or Path.home() / ".cache", "stepcheck", "secret")
        if not file.is_file() or file.stat().st_size != _SECRET_BYTES:
            with replacing(file) as new:
                new.touch(mode=0o600)
                new.write_bytes(os.urandom(_SECRET_BYTES))
        return file.read_bytes()
    except (OSError, RuntimeError):
        return None


@dataclass(frozen=True)
class Sealed:
    """A file that only this user can have written, for this key. With no folder, none is kept."""

    folder: Path | None
    name: str
    key: str

    def _seal(self, secret: bytes, body: bytes) -> bytes:
        return hmac.digest(secret, digest(self.name, self.key).encode() + body, "sha256")

    def read(self) -> bytes | None:
        """A stale, damaged, half-written or forged entry fails its seal, and so gives None."""
        if self.folder and (secret := _secret()):
            with suppress(OSError):
                file = self.folder / self.name
                content = file.read_bytes() if file.is_file() else b""
                seal, body = content[:_SECRET_BYTES], content[_SECRET_BYTES:]
                if hmac.compare_digest(seal, self._seal(secret, body)):
                    return body
        return None

    def write(self, body: bytes) -> None:
        if self.folder and (secret := _secret()):
            with suppress(OSError):  # a folder that cannot be written only costs time
                _make_ignored(self.folder)
                (self.folder / self.name).unlink(missing_ok=True)  # never write through a link
                with (self.folder / self.name).open("xb") as file:
                    file.write(self._seal(secret, body) + body)


def _make_ignored(folder: Path) -> None:
    """A folder with someone else's files in it is left as it is."""
    if not (folder / ".gitignore").exists():
        folder.mkdir(parents=True, exist_ok=True)
        with os.scandir(folder) as entries:
            is_empty = not any(entries)
        for name, text in _MARKERS.items() if is_empty else ():
            (folder / name).write_bytes(text.encode())


@dataclass(frozen=True)
class Stored:
    """One JSON value, good for this version of the whole tool."""

    folder: Path | None
    name: str
    key: str

    @property
    def _file(self) -> Sealed:
        return Sealed(self.folder, self.name, f"{tool_version()} {self.key}")

    def load(self) -> Any:
        body = self._file.read() if self.folder else None
        return None if body is None else json.loads(body)

    def store(self, value: object) -> None:
        if self.folder:
            self._file.write(json.dumps(value, default=str).encode())
