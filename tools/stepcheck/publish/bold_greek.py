"""Mathtext's Computer Modern leaves capital and variant Greek plain inside a bold command."""

import re

from stepcheck.tex.table import SYMBOLS

_BOLD = re.compile(r"\\(?:boldsymbol|mathbf|mathbfit)\s*\{(?:[^{}]|\{[^{}]*\})*\}")
_LEFT_PLAIN = re.compile(r"\\(?:[A-Z]|var)[a-z]+")


def with_bold_greek(label: str) -> str:
    """Given as a character, such a letter comes from a font that has it in bold."""

    def character(command: re.Match[str]) -> str:
        symbol = SYMBOLS.get(command[0])
        return symbol.glyph if symbol and "Α" <= symbol.glyph <= "ϵ" else command[0]

    return _BOLD.sub(lambda bold: _LEFT_PLAIN.sub(character, bold[0]), label)
