"""Names of several italic letters, such as `KL`, which TeX sets as a product."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from stepcheck.language.syntax.tokens import Token, Tokens

if TYPE_CHECKING:
    from stepcheck.language.names.scope import Scope

# The differential, Euler's number and the identity need no declaration.
_BUILT_IN = "deI"
MOMENTS = ("Var", "Cov")


def runs(tokens: Tokens) -> Iterator[tuple[int, Token]]:
    """Each run of letters that is typed with no space, as one letter, and where it starts."""
    start = 0
    for at, token in enumerate((*tokens, Token("end"))):
        is_letter = token.kind == "letter" and len(token.text) == 1
        if is_letter and at > start and token.start <= tokens[at - 1].end:
            continue
        if at - start > 1:
            text = "".join(letter.text for letter in tokens[start:at])
            yield start, Token("letter", text, (), tokens[start].start, tokens[at - 1].end)
        start = at if is_letter else at + 1


def with_first_joined(tokens: Tokens) -> Tokens:
    """For the place where a name is introduced."""
    at, word = next(runs(tokens), (None, Token("")))
    return (word, *tokens[len(word.text) :]) if at == 0 else tokens


def with_names_joined(tokens: Tokens, scope: Scope) -> Tokens:
    for at, word in reversed(list(runs(tokens))):
        if any(scope.candidates(word.text)):
            tokens = (*tokens[:at], word, *tokens[at + len(word.text) :])
        elif word.text in MOMENTS and scope.distributions and not scope.bindings.get(word.text[0]):
            upright = replace(word, text=rf"\mathrm{{{word.text}}}")
            tokens = (*tokens[:at], upright, *tokens[at + len(word.text) :])
    return tokens


def holds_a_word(tokens: Tokens, scope: Scope) -> bool:
    inside = (holds_a_word(part, scope) for token in tokens for part in token.parts)
    return with_names_joined(tokens, scope) != tokens or any(inside)


def is_also_product(head: Token, scope: Scope) -> bool:
    """Whether this is a word whose every letter has a meaning of its own."""
    is_word = head.kind == "letter" and len(head.text) > 1 and head.text.isalpha()
    return is_word and all(
        letter in _BUILT_IN or any(not layer for layer, _ in scope.candidates(letter))
        for letter in head.text
    )
