"""The interface words of each language."""

import tomllib
from importlib.resources import files


def read_words(language: str) -> dict[str, str]:
    tables = tomllib.loads(files(__package__).joinpath("words.toml").read_text(encoding="utf-8"))
    return {**tables["en"], **tables.get(language, {})}
