"""The one place where an author's Python is run."""

import ast
import re
import traceback
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from stepcheck.source import Excerpt, Span

# Their results follow from their arguments, and the cache knows their versions.
_PURE_MODULES = frozenset(
    [
        "bisect",
        "cmath",
        "collections",
        "copy",
        "dataclasses",
        "decimal",
        "enum",
        "flint",
        "fractions",
        "functools",
        "heapq",
        "itertools",
        "math",
        "mpmath",
        "numbers",
        "numpy",
        "operator",
        "random",
        "scipy",
        "statistics",
        "sympy",
        "typing",
    ]
)
_READS_OUTSIDE = re.compile(
    r"^(open|load|read|__)|(file|txt|regex|memmap|Source)$|^(io|eval|exec)$"
)


def run_blocks(blocks: Iterable[Excerpt], module: str) -> dict[str, Any]:
    """The names that the blocks define."""
    names: dict[str, Any] = {"__name__": module}
    for block in blocks:
        # The padding gives the code the line numbers that it has in the file.
        exec(compile("\n" * (block.line - 1) + block.text, str(block.path), "exec"), names)
    return names


def place_of(error: BaseException, path: Path) -> Span | None:
    """The last line of the author's code that the error passed through."""
    if isinstance(error, SyntaxError) and error.filename == str(path):
        return Span(path, error.lineno or 1, error.offset or 1)
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(path)]
    return Span(path, lines[-1] or 1) if lines else None


def are_self_contained(blocks: Iterable[Excerpt]) -> bool:
    """Whether nothing in them looks as if it read another file. A doubt only costs a rerun."""
    try:
        nodes = [node for block in blocks for node in ast.walk(ast.parse(block.text))]
    except (SyntaxError, ValueError, RecursionError):
        return False
    modules, names = [], []
    for node in nodes:
        match node:
            case ast.Import():
                modules += [alias.name for alias in node.names]
            case ast.ImportFrom():
                modules.append(node.module or "")
            case ast.Name(name) | ast.Attribute(_, name) | ast.alias(name):
                names.append(name)
    names += (part for module in modules for part in module.split("."))
    is_pure = all(module.partition(".")[0] in _PURE_MODULES for module in modules)
    return is_pure and not any(map(_READS_OUTSIDE.search, names))
