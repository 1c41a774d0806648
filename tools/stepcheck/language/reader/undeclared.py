"""The error for a name that has no meaning, with a guess at the missing declaration."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from stepcheck.language.names import words
from stepcheck.language.names.patterns import Name, increment
from stepcheck.language.syntax.tokens import (
    Tokens,
    arguments_of,
    of_layout,
    word,
)
from stepcheck.source import Diagnostic
from stepcheck.tex import parse

if TYPE_CHECKING:
    from stepcheck.language.reader.reader import Reader

_DRAFT = "`stepcheck declare FILE` drafts the declarations that a file lacks."
_FUNCTION_LETTERS = ("p", "q", "f", "g", "h")


def undeclared(reader: Reader, use: Name) -> Diagnostic:
    span, letter = reader.source.span(use.head.start), use.head.text
    if joined := increment(tuple(t for t in reader.tokens if t.start >= use.head.start)):
        remedy = f"Add `{joined} : real` to a `check` block, or `{letter} : real` for a product."
        return Diagnostic(span, f"{joined} is not declared", remedy)
    if letter == r"\mathbb{E}":
        return Diagnostic(span, "an expectation needs brackets", r"Write \mathbb{E}[...].")
    if function := _function(reader, use):
        remedy = rf"Define it with `{function} \equiv ...`, or declare it in a `check` block."
        if function.head.text in ("N", r"\mathcal{N}"):
            remedy = rf"The Gaussian density is `\mathcal{{N}}(x \mid \mu, \Sigma)`. {remedy}"
        return Diagnostic(span, f"{function} is not declared", f"{remedy}\n{_DRAFT}")
    transposed = bool(use.sup) and use.sup[-1].text in ("T", word("T"), r"\top")
    is_power = transposed or all(token.kind in ("number", "binary") for token in use.sup)
    called = use.bracket if letter in _FUNCTION_LETTERS else None
    name = Name(use.head, use.sub, () if is_power else use.sup, called)
    kind = "positive" if called and use.is_density else "function(real)" if called else "real"
    if transposed or "mathbf" in letter or "boldsymbol" in letter:
        kind = "matrix(D, D)" if re.search(r"(^|\{)\\?[A-Z]", letter) else "vector(D)"
    elif str(name) in ("i", "j", "k", "l", "m", "n") or reader.peek(1).text == "=":
        kind = "index(N)"
    elif str(name) in ("N", "D", "K", "M"):
        kind = "size"
    remedy = f"Add `{name} : {kind}` or the like to a `check` block, or define it with \\equiv."
    if near := reader.scope.near(name):
        remedy = f"Did you mean {near}? {remedy}"
    if others := [other for other in _unknown_letters(reader) if other != letter]:
        remedy += f"\nAlso undeclared in this formula: {', '.join(others)}."
    return Diagnostic(span, f"{name} is not declared", f"{remedy}\n{_DRAFT}")


def _function(reader: Reader, use: Name) -> Name | None:
    """`KL(q \\| p)` or `N(\\mu, \\Sigma)`, whose first letter is no factor of a product."""
    rest = tuple(token for token in reader.tokens if token.start >= use.head.start)
    call = Name.at(words.with_first_joined(rest))[0] if rest else use
    if not call.bracket or call.head.text in _FUNCTION_LETTERS:
        return None
    if call.head == use.head and any(reader.scope.candidates(use.head.text)):
        return None  # a near miss of a known name
    is_word = call.head != use.head and not any(map(reader.scope.bindings.get, call.head.text))
    return call if is_word or arguments_of(call.bracket.inner)[1] else None


def _unknown_letters(reader: Reader) -> list[str]:
    """The letters on the formula's main line with which no name starts."""
    try:
        tokens = of_layout(parse(reader.source, reader.scope.macros))
    except Diagnostic:  # the source is a declaration or a note
        return []

    def letters(line: Tokens) -> Iterator[str]:
        for token in line:
            if token.kind == "letter" and not any(reader.scope.candidates(token.text)):
                yield token.text
            for part in token.parts if token.kind not in ("sub", "sup") else ():
                yield from letters(part)

    built_in = re.compile(r"\\(mathrm|mathbb|mathcal|pi|delta|Gamma)\b.*|[edIO]|.*\{[I01]\}")
    is_formula = any(token.kind == "relation" for token in tokens)
    return [
        text
        for text in dict.fromkeys(letters(tokens))
        if is_formula and not built_in.fullmatch(text)
    ]
