"""Moved: use `Workspace`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from stepcheck.results import Report
from stepcheck.workspace.run import Workspace


class Verifier(Workspace):
    def examination(self, path: Path) -> Any:
        return self.page(path).examination


def verify_files(paths: Iterable[Path], prove: bool = False, cache: Any = None) -> Iterator[Report]:
    return Workspace(prove=prove).reports(paths)
