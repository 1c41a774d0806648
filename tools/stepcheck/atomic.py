"""Replaces a file or a folder, and only once its successor is complete."""

import codecs
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

_SCRATCH = ".building-"
# Where folders cannot be locked, only its age shows that a scratch folder has lost its process.
ABANDONED_SECONDS = 600


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yields a path at which to make a file or a folder, which then takes the target's place."""
    folder = target.parent
    folder.mkdir(parents=True, exist_ok=True)
    sweep(folder)
    with _locked(folder, alone=False), TemporaryDirectory(dir=folder, prefix=_SCRATCH) as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old", target.name)
        yield new
        try:
            if new.is_dir() and target.is_dir():  # a rename cannot land on a folder with files
                old.parent.mkdir()
                target.rename(old)
            new.replace(target)
        except BaseException:
            _restore(Path(scratch))
            raise


def sweep(folder: Path) -> None:
    """Removes what killed processes left in a folder, unless a live one is writing there."""
    if not any(folder.glob(f"{_SCRATCH}*")):
        return
    with _locked(folder, alone=True) as is_alone:
        for scratch in folder.glob(f"{_SCRATCH}*"):
            with suppress(OSError):
                is_old = time.time() - scratch.stat().st_mtime > ABANDONED_SECONDS
                if (is_old if is_alone is None else is_alone) and not scratch.is_symlink():
                    _restore(scratch)
                    shutil.rmtree(scratch)


def _restore(scratch: Path) -> None:
    """Puts back a folder that was moved aside and never replaced."""
    for old in scratch.glob("old/*") if not (scratch / "old").is_symlink() else ():
        if not (target := scratch.parent / old.name).exists():
            old.rename(target)


@contextmanager
def _locked(folder: Path, alone: bool) -> Iterator[bool | None]:
    """Whether the lock was got, or None if the system has none. It ends with its process."""
    with ExitStack() as stack:
        got = None
        if sys.platform != "win32":
            import fcntl

            try:
                handle = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, handle)
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB if alone else fcntl.LOCK_SH)
                got = True
            except BlockingIOError:
                got = False
            except OSError:
                got = None
        yield got


def rewrite(path: Path, text: str) -> None:
    """Saves an edit to an author's file, which keeps its line ends, byte-order mark and mode."""
    from difflib import SequenceMatcher

    path = path.resolve()
    before = path.read_bytes()
    mark = codecs.BOM_UTF8 if before.startswith(codecs.BOM_UTF8) else b""
    old, new = before.removeprefix(mark).splitlines(True), text.encode().splitlines(True)
    usual = max((b"\n", b"\r\n", b"\r"), key=[_line_end(line) for line in old].count)
    ends = [usual if _line_end(line) else b"" for line in new]
    words = [line.rstrip(b"\r\n") for line in new]
    matcher = SequenceMatcher(None, [line.rstrip(b"\r\n") for line in old], words)
    for was, now, count in matcher.get_matching_blocks():
        for at in range(count):
            ends[now + at] = _line_end(old[was + at]) or ends[now + at]
    with replacing(path) as draft:
        draft.write_bytes(mark + b"".join(map(bytes.__add__, words, ends)))
        shutil.copymode(path, draft)


def _line_end(line: bytes) -> bytes:
    return line[len(line.rstrip(b"\r\n")) :]
