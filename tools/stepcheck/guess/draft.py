"""Guessed declarations: the lines of a `check` block, and the scope that they make."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from pathlib import Path

from stepcheck.language.declare.declarations import Declarations
from stepcheck.language.names.patterns import Name
from stepcheck.language.names.scope import Binding, Scope
from stepcheck.language.syntax.check_block import Line, read_line
from stepcheck.language.syntax.tokens import Token
from stepcheck.source import Diagnostic, Excerpt, Span


@dataclass(frozen=True)
class Declared:
    name: Name
    # The type with its clauses, as it is typed.
    type: str


def letter(text: str) -> Name:
    return Name(Token("letter", text))


def written(draft: Iterable[Declared]) -> list[str]:
    """One line for each type, in the order of first use."""
    draft = list(draft)
    order = {each.type: at for at, each in reversed(list(enumerate(draft)))}
    groups = groupby(sorted(draft, key=lambda each: order[each.type]), lambda each: each.type)
    return [f"{', '.join(str(each.name) for each in group)} : {kind}" for kind, group in groups]


@lru_cache(maxsize=1024)
def _line(kind: str) -> Line:
    return read_line(Excerpt(f"x : {kind}", Path()))


def declare(scope: Scope, each: Declared) -> Binding | None:
    """None if the name has a meaning already."""
    with suppress(Diagnostic):
        return Declarations(scope).declare([(each.name, Span(Path()))], _line(each.type))[0]
    return None


def scope_of(draft: Iterable[Declared], known: Scope) -> Scope:
    scope = Scope({}, known.notation)
    scope.include(known)
    for each in draft:
        declare(scope, each)
    return scope
