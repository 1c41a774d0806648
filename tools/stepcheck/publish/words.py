"""The interface words of each language."""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path


@cache
def read_words(language: str) -> Mapping[str, str]:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {**tables["en"], **tables.get(language, {})}
