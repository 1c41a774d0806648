"""Replaces a build's own files, and only once their successors are complete."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stepcheck import atomic

MANIFEST = ".stepcheck-files"


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yields a path at which to make a file or a folder, which then takes the target's place."""
    with atomic.replacing(target) as new:
        yield new
        if new.is_dir():
            listed = "\n".join(sorted(_files(new)))
            (new / MANIFEST).write_bytes(listed.encode())
            if target.is_dir():
                _keep_strangers(target, new)


def _files(folder: Path) -> set[str]:
    found = (path for path in folder.rglob("*") if path.is_symlink() or path.is_file())
    return {path.relative_to(folder).as_posix() for path in found}


def _keep_strangers(old: Path, new: Path) -> None:
    """Carries over the files that no build wrote."""
    manifest = old / MANIFEST
    ours = manifest.read_text(encoding="utf-8").split("\n") if manifest.exists() else []
    for name in _files(old) - _files(new) - set(ours):
        (new / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(old / name, new / name, follow_symlinks=False)
