"""The pytest plugin. It loads nothing until it meets notes under a `book.toml`."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

import pytest

from stepcheck import use_one_blas_thread

# Spelled out here, since importing the reader would slow every run of pytest.
_SUFFIXES = (".md", ".markdown", ".qmd", ".rmd", ".ipynb", ".tex")


class _AsTheyAre:
    """Finds our modules before pytest does, which would compile each anew to reword its asserts."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, _: object = None, /) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.startswith("stepcheck.") else None


def pytest_configure(config: pytest.Config) -> None:
    sys.meta_path.insert(0, finder := _AsTheyAre())
    config.add_cleanup(lambda: sys.meta_path.remove(finder))


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("stepcheck")
    group.addoption("--stepcheck-prove", action="store_true", help="also try SymPy proofs")
    group.addoption("--stepcheck-no-cache", action="store_true", help="check everything afresh")
    group.addoption("--stepcheck-seed", type=int, default=0, help="draw other random points")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() not in _SUFFIXES and file_path.name != "book.toml":
        return None
    if not any((folder / "book.toml").is_file() for folder in file_path.parents):
        return None
    use_one_blas_thread()
    from stepcheck.collection import collector_for

    return collector_for(file_path, parent)
