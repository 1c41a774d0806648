"""Arguments that are not maths: words and lengths."""

import re

from stepcheck.tex.lexer import Stream, spelling
from stepcheck.tex.table import SYMBOLS
from stepcheck.tex.tree import Kind

ESCAPED = "#$%&_{}"
_LENGTH = re.compile(r"[-+]? ?[0-9.]+ ?(pt|em|ex|mm|cm|in|mu|px|\\jot|\\baselineskip)")


def words(stream: Stream) -> str:
    """The argument of `\\text`, without its escapes."""
    tokens = stream.argument()
    text = ""
    for token in tokens:
        text += " " * token.spaced
        symbol = SYMBOLS.get(token.text)
        if token.typed in ("{", "}"):
            continue
        if symbol and symbol.kind is Kind.SPACE:
            text += " "
        elif len(token.typed) == 2 and token.typed[0] == "\\" and token.typed[1] in ESCAPED:
            text += token.typed[1]
        elif token.typed.startswith(("\\", "$", "^")) or not token.typed.isprintable():
            raise stream.error(
                token,
                f"`{token.typed}` cannot stand inside text",
                r"Close the text before any maths, as in `\text{if } x > 0`.",
            )
        else:
            text += token.typed
    closed_after_space = stream.last.text == "}" and stream.last.spaced
    return re.sub(" +", " ", text + " " * closed_after_space)


def row_gap(stream: Stream) -> None:
    """Skips the `*` and `[2pt]` of a line break. After a space, as in amsmath, they are maths."""
    if not stream.next.spaced:
        stream.accept("*")
    if not stream.next.spaced and stream.accept("["):
        bracket = stream.last
        if not _LENGTH.fullmatch(spelling(stream.until("]"))):
            message = r"a bracket directly after `\\` must hold a length, such as `[2pt]`"
            raise stream.error(bracket, message, "If it is maths, put a space before it.")


def width(stream: Stream) -> None:
    """Skips the argument of `\\hspace`, which may not move backwards over other print."""
    command = stream.last
    stream.accept("*")
    length = spelling(stream.argument())
    if length.startswith("-") or not _LENGTH.fullmatch(length):
        raise stream.error(command, r"`\hspace` needs a positive length", r"Use `\quad` or `\!`.")
