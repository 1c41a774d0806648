r"""Where a `\newcommand`, or one of its kin, ends when it stands outside any formula."""

import re
from collections.abc import Iterable, Sequence

# The command, the name that it defines, and what stands between the name and the body.
DEFINITION = re.compile(
    r"\\(?:(?:new|renew|provide)command|[gex]?def|Declare(?:MathOperator|RobustCommand"
    r"|PairedDelimiter)|(?:New|Renew|Declare)DocumentCommand)(?![A-Za-z])\*?\s*"
    r"(?P<brace>\{\s*)?(?P<name>\\[A-Za-z@]+|\\.)(?(brace)\s*\})(?:\s*\[[^\]]*\]|[^{}\\\[\n])*\s*"
)
ALIAS = re.compile(r"\\let\s*(?P<name>\\[A-Za-z@]+)\s*=?\s*(\\[A-Za-z@]+|\\?.)")
_BRACE = re.compile(r"\\.|%[^\n]*|[{}]", re.DOTALL)
_COMMAND = re.compile(r"\\[A-Za-z]+")


def group_end(text: str, start: int) -> int | None:
    """The offset after the braces, or the one command, at `start`."""
    if command := _COMMAND.match(text, start):
        return command.end()
    if not text.startswith("{", start):
        return None
    depth = 0
    for mark in _BRACE.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        if not depth:
            return mark.end()
    return None


def commands_in(text: str) -> set[str]:
    return set(_COMMAND.findall(text))


def reached(texts: Iterable[str], definitions: Sequence[tuple[str, str]]) -> set[str]:
    """The commands that the texts use, directly or through definitions of a name and a text."""
    used: set[str] = set()
    while names := {name for text in texts for name in commands_in(text)} - used:
        used |= names
        texts = [text for name, text in definitions if name in names]
    return used
