"""Arguments that are not maths: words and lengths."""

import re
from collections.abc import Iterator

from stepcheck.tex.lexer import Stream, Token, spelling
from stepcheck.tex.table import CITATIONS, COLOURS, SYMBOLS
from stepcheck.tex.tree import Kind, Text

ESCAPED = "#$%&_{}"
_MATHS = {"$": "$", r"\(": r"\)"}
_LENGTH = re.compile(r"[-+]? ?[0-9.]+ ?(pt|em|ex|mm|cm|in|mu|px|\\jot|\\baselineskip)")


def runs(stream: Stream) -> Iterator[Text | list[Token]]:
    """The argument of `\\text`: its words, and the tokens of any maths between them."""
    inner = Stream(stream.source, stream.argument())
    is_spaced = stream.last.text == "}" and stream.last.spaced
    while True:
        start, words = inner.next.start, _words(inner)
        words += " " * (inner.next.spaced if inner.next.text else is_spaced)
        yield Text(re.sub(" +", " ", words), start=start, end=max(start, inner.last.end))
        if not inner.next.text:
            return
        yield inner.until(_MATHS[inner.take().text])


def citation(stream: Stream) -> str:
    """`\\eqref` and `\\ref` print their label."""
    return CITATIONS[stream.last.text].format(spelling(stream.argument()))


def drop_colour(stream: Stream) -> None:
    command = stream.last
    if spelling(stream.argument()).lower() not in COLOURS:
        message = f"with this `{command.typed}`, the print could differ from what is checked"
        raise stream.error(command, message, "Remove it, or use a plain colour such as `red`.")


def _words(stream: Stream) -> str:
    """The text up to any maths, without its escapes."""
    text = ""
    while stream.next.text and stream.next.text not in _MATHS:
        token = stream.take()
        text += " " * token.spaced
        symbol = SYMBOLS.get(token.text)
        if token.typed in ("{", "}"):
            continue
        if symbol and symbol.kind is Kind.SPACE:
            text += " "
        elif token.text in CITATIONS:
            text += citation(stream)
        elif len(token.typed) == 2 and token.typed[0] == "\\" and token.typed[1] in ESCAPED:
            text += token.typed[1]
        elif token.typed.startswith(("\\", "^")) or not token.typed.isprintable():
            raise stream.error(
                token,
                f"`{token.typed}` cannot stand inside text",
                r"Close the text before any maths, as in `\text{if } x > 0`.",
            )
        else:
            text += token.typed
    return text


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
