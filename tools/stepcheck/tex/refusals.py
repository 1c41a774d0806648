"""Says why a token that the parser has no use for is refused."""

from collections.abc import Collection

from stepcheck.source import Diagnostic, nearest
from stepcheck.tex import table
from stepcheck.tex.lexer import Stream, Token

_ENVIRONMENTS = [
    rf"\{edge}{{{name}}}"
    for edge in ("begin", "end")
    for name in (*table.WRAPPERS, *table.TABLES, *table.TABLE_SYNONYMS)
]


def refusal(stream: Stream, token: Token, macro_names: Collection[str]) -> Diagnostic:
    text = token.text
    if text in table.DECEPTIVE or text == r"\not":
        message = f"with `{text}`, the print could differ from what is checked"
        remedy = r"Use `\ne` or `\notin`." if text == r"\not" else "Remove it."
    elif text in table.COMMANDS or text in ("#", "$", "&", "\\"):
        message, remedy = f"`{token.typed}` cannot stand here", ""
    elif not text.startswith("\\"):
        message = f"the character {text!r} (U+{ord(text):04X}) is not known in maths"
        remedy = r"Put words in `\text{...}`."
    else:
        message = f"unknown command `{text}`"
        remedy = r"Define it with `\newcommand`, or see the list of commands in docs/latex.md."
        if near := nearest(text, [*table.COMMANDS, *macro_names, *_ENVIRONMENTS]):
            remedy = f"Did you mean `{near}`?"
    return stream.error(token, message, remedy)
