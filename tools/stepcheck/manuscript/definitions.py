r"""Where a `\newcommand`, or one of its kin, ends when it stands outside any formula."""

import re

# The command, the name that it defines, and what stands between the name and the body.
DEFINITION = re.compile(
    r"\\(?:(?:new|renew|provide)command|[gex]?def|Declare(?:MathOperator|RobustCommand"
    r"|PairedDelimiter)|(?:New|Renew|Declare)DocumentCommand)(?![A-Za-z])\*?\s*"
    r"(?P<brace>\{\s*)?(?P<name>\\[A-Za-z@]+|\\.)(?(brace)\s*\})(?:\s*\[[^\]]*\]|[^{}\\\[\n])*\s*"
)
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
