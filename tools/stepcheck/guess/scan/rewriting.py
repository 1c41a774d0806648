"""Builds and replaces tokens."""

from collections.abc import Callable
from dataclasses import replace

from stepcheck.language.syntax.tokens import Token, Tokens

# The tokens that replace some at a place in a line, and where those end; or None.
Rule = Callable[[Tokens, int], tuple[Tokens, int] | None]
EQUALS, MINUS = Token("relation", "="), Token("binary", "-")
ONE = Token("number", "1")


def bracketed(*tokens: Token) -> Token:
    """Braces group as brackets do, and no name before them is taken for a function."""
    return Token("bracket", r"\{", (tokens,))


def as_factor(line: Tokens, at: int, *tokens: Token) -> Tokens:
    """In place of an operator, which would end the argument of a logarithm before it."""
    before = next((t for t in reversed(line[:at]) if t.kind not in ("sub", "sup")), None)
    follows = before is not None and before.kind in ("letter", "number", "bracket", "fraction")
    return (*[Token("binary", r"\cdot")] * follows, bracketed(*tokens))


def sup(*tokens: Token) -> Token:
    return Token("sup", "^", (tokens,))


def summed(index: Token, last: Token, *body: Token) -> Tokens:
    return (Token("large", r"\sum"), Token("sub", "_", ((index, EQUALS, ONE),)), sup(last), *body)


def rewritten(tokens: Tokens, rule: Rule, in_subscripts: bool = False) -> Tokens:
    """What a rule puts in is not rewritten again."""
    done: list[Token] = []
    at = 0
    while at < len(tokens):
        if found := rule(tokens, at):
            done += found[0]
            at = found[1]
            continue
        token, is_limit = tokens[at], at > 0 and tokens[at - 1].kind != "letter"
        if token.parts and (token.kind != "sub" or in_subscripts or is_limit):
            parts = tuple(rewritten(part, rule, in_subscripts) for part in token.parts)
            token = token if parts == token.parts else replace(token, parts=parts)
        done.append(token)
        at += 1
    return tuple(done)


def end_of_term(tokens: Tokens, start: int) -> int:
    ends = (at for at in range(start + 1, len(tokens)) if tokens[at].text in ("+", "-"))
    return next(ends, len(tokens))
