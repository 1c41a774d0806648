"""Imports flow one way, and only Python blocks are ever run as code."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from itertools import combinations
from pathlib import Path

import pytest

import stepcheck

ROOT = Path(stepcheck.__file__).parent
FILES = sorted(path.relative_to(ROOT) for path in ROOT.rglob("*.py"))
PARTS = {path.parts[0].removesuffix(".py") for path in FILES}
LAYERS = [
    "atomic",
    "store",
    "source",
    "results",
    "terminal",
    "manuscript",
    "tex",
    "ir",
    "catalogue",
    "language",
    "plan",
    "evaluate",
    "verify",
    "workspace",
    "mutation",
    "guess",
]
MAY_IMPORT = {layer: LAYERS[: at + 1] for at, layer in enumerate(LAYERS)} | {
    "publish": [*LAYERS[: LAYERS.index("ir")], "publish"]
}
# Inside a package, none of these imports one that comes after it.
INNER_LAYERS = {
    "ir": ["shapes", "nodes", "build", "show"],
    "language": ["syntax", "names", "reader", "declare", "claims", "document"],
    "verify": [
        "memory",
        "spaces",
        "situation",
        "comparison",
        "sampling",
        "checks",
        "judge",
        "rules",
        "examination",
    ],
    "workspace": ["cache", "outline", "library", "texts", "page", "pool", "run"],
}


def nodes(path):
    return ast.walk(ast.parse((ROOT / path).read_text(encoding="utf-8")))


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_a_layer_imports_only_from_those_before_it(layer):
    imported = {
        f"{node.module}.{name.name}" if isinstance(node, ast.ImportFrom) else name.name
        for path in FILES
        if path.parts[0].removesuffix(".py") == layer
        for node in nodes(path)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for name in node.names
    }
    ours = {name.split(".")[1] for name in imported if name.startswith("stepcheck.")}
    assert ours & PARTS <= set(MAY_IMPORT[layer])


def imports_when_run(node):
    """Those under `if TYPE_CHECKING` are left out."""
    if isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{name.name}".split(".") for name in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports_when_run(child)


def imports_inside(package):
    """Pairs of its modules or subpackages: one, and another that it imports."""
    for path in (path for path in FILES if path.parts[0] == package):
        own = path.parts[1].removesuffix(".py")
        for name in imports_when_run(ast.parse((ROOT / path).read_text(encoding="utf-8"))):
            if name[:2] == ["stepcheck", package] and name[2] != own:
                yield own, name[2]


@pytest.mark.parametrize("package", INNER_LAYERS)
def test_imports_flow_one_way_inside_a_package(package):
    assert set(combinations(INNER_LAYERS[package], 2)) & set(imports_inside(package)) == set()


@pytest.mark.parametrize("package", sorted({path.parts[0] for path in FILES if path.parts[1:]}))
def test_a_package_has_no_cycle(package):
    graph = defaultdict(set)
    for importer, imported in imports_inside(package):
        graph[importer].add(imported)
    TopologicalSorter(graph).prepare()


def test_text_is_run_as_code_only_for_python_blocks():
    running = {
        path.as_posix()
        for path in FILES
        for node in nodes(path)
        if isinstance(node, ast.Call)
        and ast.unparse(node.func).split(".")[-1] in ("eval", "exec", "sympify", "parse_expr")
    }
    assert running == {"manuscript/python_blocks.py"}
