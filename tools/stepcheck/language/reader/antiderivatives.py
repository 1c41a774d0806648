"""Gives `[F]_a^b` the variable of an integral in its chain, as if it read `[F]_{x = a}^b`."""

from collections.abc import Iterator
from dataclasses import replace

from stepcheck.ir.nodes import varied
from stepcheck.language.names.patterns import Name
from stepcheck.language.reader.reader import Reader
from stepcheck.language.syntax.steps import Step
from stepcheck.language.syntax.tokens import Token, Tokens, has_relation, word

_INTEGRALS = (r"\int", r"\iint", r"\iiint")


def with_variables(reader: Reader, tokens: Tokens, step: Step) -> Tokens:
    found = list(tokens)
    for at, token in enumerate(tokens):
        if token.kind in ("bracket", "fraction"):
            parts = tuple(with_variables(reader, part, step) for part in token.parts)
            found[at] = replace(token, parts=parts)
        scripts = tokens[at + 1 : at + 3]
        sub = next((script for script in scripts if script.kind == "sub"), None)
        is_pair = [script.kind for script in scripts] == ["sub", "sup"]
        if (
            sub
            and is_pair
            and not has_relation(sub.inner)
            and (name := _variable(reader, found[at], step))
        ):
            named = (*name, Token("relation", "=", (), sub.start, sub.start), *sub.inner)
            found[at + 1] = replace(sub, parts=(named,))
            return (*found[: at + 3], *with_variables(reader, tokens[at + 3 :], step))
    return tuple(found)


def _variable(reader: Reader, before: Token, step: Step) -> Tokens:
    """The variable for limits that follow this token; none if they are something else."""
    if before.text not in ("[", r"\left.", "|", r"\rvert"):
        return ()
    sides = [side for link in step.chain() for side in (link.right, link.left)]
    names = list(dict.fromkeys(name for side in sides for name in _integrated(side.tokens)))
    if before.inner and names:
        inside = reader.read(before.inner, before)
        if before.text == "[" and not inside.shape.is_scalar:
            return ()  # a power of an entry
        names = [n for n in names if varied(reader.target(n, before)).symbol in inside.free]
    return names[0] if len(names) == 1 else ()


def _integrated(tokens: Tokens, is_open: bool = False) -> Iterator[Tokens]:
    for at, token in enumerate(tokens):
        is_open = is_open or token.text in _INTEGRALS
        after = tokens[at + 1 :]
        if is_open and token.text in ("d", word("d")) and after and after[0].kind == "letter":
            name, end = Name.at(after)
            yield after[: end - bool(name.bracket)]
        if token.kind == "bracket":
            yield from _integrated(token.inner)
        elif token.kind == "fraction" and token.parts[1][:1] != token.inner[:1]:
            yield from _integrated(token.inner, is_open)
