"""The pytest plugin. It loads nothing until it meets notes under a `book.toml`."""

from pathlib import Path

import pytest

from stepcheck import use_one_blas_thread

# Spelled out here, since importing the reader would slow every run of pytest.
_SUFFIXES = (".md", ".markdown", ".qmd", ".rmd", ".ipynb", ".tex")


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
