"""docs/latex.md lists what the parser reads."""

import re
from pathlib import Path

from stepcheck.source import Excerpt
from stepcheck.tex import parse, table
from stepcheck.tex.tree import Kind

PAGE = Path(__file__).parents[2] / "docs" / "latex.md"


def examples(heading):
    section = PAGE.read_text(encoding="utf-8").split(f"## {heading}\n")[1].split("\n## ")[0]
    rows = [re.findall("`(.+?)`", line) for line in section.splitlines() if line.startswith("|")]
    return [[parse(Excerpt(text, PAGE)) for text in row] for row in rows if row]


def test_every_symbol_is_listed_and_read():
    listed = " ".join(layout.source.text for row in examples("Symbols") for layout in row)
    symbols = [text for text, symbol in table.SYMBOLS.items() if symbol.kind is not Kind.LETTER]
    names = " ".join([*symbols, *table.ACCENTS, *table.FONTS, *table.FRACTIONS])
    command = re.compile(r"\\[A-Za-z]+")
    assert set(command.findall(names)) <= set(command.findall(listed))


def test_listed_synonyms_are_one_formula():
    assert {len(set(row)) for row in examples("Synonyms")} == {1}
