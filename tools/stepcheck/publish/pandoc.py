"""Pandoc's document tree, and the call that prints it."""

import json
import re
import subprocess
import sys
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

Node = dict[str, Any]
API_VERSION = [1, 23, 1]


def node(kind: str, *content: Any) -> Node:
    if not content:
        return {"t": kind}
    return {"t": kind, "c": content[0] if len(content) == 1 else list(content)}


def attributes(
    identifier: str = "", classes: Iterable[str] = (), values: Mapping[str, str] | None = None
) -> list[Any]:
    return [identifier, list(classes), list((values or {}).items())]


def text(content: str) -> list[Node]:
    """Text that every format prints as typed."""
    words = re.split("[ \t\n]+", content)
    spaced = [part for word in words for part in (node("Space"), node("Str", word))]
    return [part for part in spaced[1:] if part.get("c") != ""]


def _program() -> Path:
    """The bundled one, which `API_VERSION` fits. pypandoc would prefer any newer one it found."""
    package = find_spec("pypandoc")
    assert package and package.origin
    name = "pandoc.exe" if sys.platform == "win32" else "pandoc"
    return Path(package.origin).with_name("files") / name


def convert(blocks: list[Node], writer: str, *options: str) -> str:
    """Pandoc starts slowly, so give it a whole book at once."""
    document = {"pandoc-api-version": API_VERSION, "meta": {}, "blocks": blocks}
    return subprocess.run(
        [_program(), "--from=json", f"--to={writer}", "--eol=lf", *options],
        input=json.dumps(document),
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=True,
    ).stdout
