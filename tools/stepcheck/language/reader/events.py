"""Reads probabilities in their other spellings: `P(a = 1)`, and events such as `a + b > 1`."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from stepcheck.ir.build import Misfit
from stepcheck.ir.nodes import Expr
from stepcheck.language.names.patterns import Name
from stepcheck.language.reader import expectations, probabilities
from stepcheck.language.syntax.tokens import Token, has_relation, word

if TYPE_CHECKING:
    from stepcheck.language.reader.reader import Reader

_SYNONYMS = ("P", word("P"), r"\mathbb{P}", r"\Pr", word("Pr"))


def read(reader: Reader) -> Expr | None:
    """None unless a probability stands here that no declaration or definition gives."""
    head, bracket = reader.peek(), reader.peek(1)
    if not (reader.scope.distributions and bracket.text in ("(", "[", r"\{")):
        return probabilities.read(reader)
    if head.text in _SYNONYMS and not reader.scope.bindings.get(head.text):
        reader.at += 2
        call = (replace(head, kind="letter", text="p"), replace(bracket, text="("))
        return replace(reader, memo={}).read(call)
    if Name(head).is_density and bracket.text == "(" and (value := _chance(reader, head, bracket)):
        reader.at += 2
        return value
    return probabilities.read(reader)


def _chance(reader: Reader, head: Token, bracket: Token) -> Expr | None:
    """The mean of an indicator. None if each event only gives a variable a value."""
    asked, given = probabilities.sides_of_bar(bracket.inner)
    if not any(probabilities.is_general_event(reader, piece) for piece in asked + given):
        return None
    if not all(map(has_relation, asked)):
        raise Misfit("beside such an event, give each variable before the bar a value")
    under = () if head.text == "p" else (head,)
    return expectations.mean(reader, probabilities.indicator(reader, asked), under, given, head)
