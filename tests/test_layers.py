"""Imports flow one way, and only Python blocks are ever run as code."""

import ast
from pathlib import Path

import pytest

import stepcheck

ROOT = Path(stepcheck.__file__).parent
FILES = sorted(path.relative_to(ROOT) for path in ROOT.rglob("*.py"))
LAYERS = [
    "store",
    "source",
    "results",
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
]
MAY_IMPORT = {layer: LAYERS[: at + 1] for at, layer in enumerate(LAYERS)} | {
    "publish": [*LAYERS[: LAYERS.index("ir")], "publish"]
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
    assert ours <= set(MAY_IMPORT[layer])


def test_text_is_run_as_code_only_for_python_blocks():
    running = {
        path.as_posix()
        for path in FILES
        for node in nodes(path)
        if isinstance(node, ast.Call)
        and ast.unparse(node.func).split(".")[-1] in ("eval", "exec", "sympify", "parse_expr")
    }
    assert running == {"verify/checks/python.py", "publish/figures.py"}
