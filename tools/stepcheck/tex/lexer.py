"""Cuts a formula into tokens, and reads through them."""

import re
import unicodedata
from typing import NamedTuple

from stepcheck.source import Diagnostic, Excerpt
from stepcheck.tex.table import SYNONYMS
from stepcheck.tex.tree import Comment

MAX_CHARACTERS = 20_000


class Token(NamedTuple):
    text: str  # the canonical spelling, or "" after the last token
    typed: str
    start: int
    end: int
    spaced: bool = False  # whether white space comes before it


_TOKEN = re.compile(
    r"""(?P<space>[\s\u200b\ufeff]+)
      | %(?P<comment>[^\r\n]*)
      | \\(?P<edge>begin|end)\s*\{(?P<environment>[A-Za-z]+)\*?\}
      | \(\\\#(?P<bookdown>eq:[\w/-]+)\)
      | (?P<raised>[⁰¹²³⁴-⁹⁺⁻ⁿⁱᵀ]+)
      | (?P<lowered>[₀-₉₊₋ᵢⱼₖₘₙₜ]+)
      | (?P<blackboard>[ℂℕℚℝℤ𝔼])
      | \\[A-Za-z]+ | \\. | .""",
    re.VERBOSE | re.DOTALL,
)
# Unicode characters that stand for a command and its argument.
_IMPLIED = {"raised": "^", "lowered": "_", "blackboard": r"\mathbb"}


def tokenize(source: Excerpt) -> tuple[list[Token], tuple[Comment, ...]]:
    if len(source.text) > MAX_CHARACTERS:
        message = f"this formula is longer than {MAX_CHARACTERS:,} characters"
        raise Diagnostic(source.span(), message, "Split it into several formulas.")
    tokens, comments, spaced = [], [], False
    for match in _TOKEN.finditer(source.text):
        typed, group, (start, end) = match[0], match.lastgroup, match.span()
        if group is None:
            tokens.append(Token(SYNONYMS.get(typed, typed), typed, start, end, spaced))
        elif group == "comment":
            comments.append(Comment(match[group], start=start + 1, end=end))
        elif group == "environment":
            tokens.append(Token(f"\\{match['edge']}{{{match[group]}}}", typed, start, end, spaced))
        elif group == "bookdown":
            tokens += [Token(text, text, start, end) for text in (r"\label", match[group])]
        elif group != "space":
            tokens.append(Token(_IMPLIED[group], typed, start, end, spaced))
            for text in f"{{{unicodedata.normalize('NFKC', typed)}}}":
                tokens.append(Token(SYNONYMS.get(text, text), "", start, end))
        spaced = group == "space"
    return tokens, tuple(comments)


class Stream:
    """Tokens that are taken one at a time, and may be put back."""

    def __init__(self, source: Excerpt, tokens: list[Token]) -> None:
        self.source = source
        self.last = Token("", "", 0, 0)
        self._ahead = [Token("", "", len(source.text), len(source.text)), *reversed(tokens)]
        self.next = self._ahead[-1]

    def take(self) -> Token:
        if len(self._ahead) == 1:
            raise self.error(self.last, f"the formula ends too soon after `{self.last.typed}`")
        self.last, self.next = self._ahead.pop(), self._ahead[-1]
        return self.last

    def accept(self, text: str) -> bool:
        found = self.next.text == text
        if found:
            self.take()
        return found

    def push(self, tokens: list[Token]) -> None:
        self._ahead.extend(reversed(tokens))
        self.next = self._ahead[-1]

    def argument(self) -> list[Token]:
        """One token, or those in a pair of braces, unparsed."""
        if self.next.text == "}":
            raise self.error(self.last, f"an argument is missing after `{self.last.typed}`")
        return self.until("}") if self.accept("{") else [self.take()]

    def until(self, closer: str) -> list[Token]:
        """The tokens before the next `closer` outside braces, which is taken too."""
        opener, depth = self.last, 0
        tokens: list[Token] = []
        while depth or not self.accept(closer):
            depth += (self.next.text == "{") - (self.next.text == "}")
            if depth < 0 or not self.next.text:
                raise self.unclosed(opener, closer)
            tokens.append(self.take())
        return tokens

    def unclosed(self, opener: Token, closer: str) -> Diagnostic:
        return self.error(
            opener,
            f"this `{opener.typed}` is not closed",
            f"Add `{closer}` before `{self.next.typed}`." if self.next.text else f"Add `{closer}`.",
        )

    def error(self, token: Token, message: str, remedy: str = "") -> Diagnostic:
        return Diagnostic(self.source.span(token.start), message, remedy)


def spelling(tokens: list[Token]) -> str:
    return "".join(" " * token.spaced + token.typed for token in tokens).strip()
