"""A digest of what a value means, wherever it was typed.

It follows every field of every dataclass, so a new node or field is covered with no change here.
Whatever else a record holds must follow from its fields.
"""

from dataclasses import fields, is_dataclass
from enum import Enum
from fractions import Fraction
from functools import cache
from hashlib import sha256
from typing import Any

from stepcheck.ir.build import Misfit
from stepcheck.ir.shapes import Dim
from stepcheck.source import Diagnostic, Excerpt, Span

_PLAIN = frozenset([type(None), bool, int, float, complex, str, bytes, Fraction])


class Opaque(Exception):
    """The value holds something, such as a closure, whose meaning cannot be read off it."""


def fingerprint(value: object) -> str:
    table = _Table()
    table.number_of(value)
    # The list grows on the way. Taking these in turn is what lets a definition mention itself.
    contents = [table.contents_of(individual) for individual in table.individuals]
    return sha256(repr((list(table.rows), contents)).encode()).hexdigest()


class _Table:
    """Numbers the distinct parts of a value. Each row spells one out in the numbers of others."""

    def __init__(self) -> None:
        self.rows: dict[object, int] = {}
        # Those that equal only themselves: two symbols may look alike and yet be two.
        self.individuals: list[object] = []
        self._met: dict[int, tuple[int, object]] = {}

    def number_of(self, value: object) -> int:
        if id(value) not in self._met:
            self._met[id(value)] = self.rows.setdefault(self._row(value), len(self.rows)), value
        return self._met[id(value)][0]

    def _row(self, value: Any) -> object:
        kind = type(value)
        if kind in _PLAIN or isinstance(value, Enum):
            return repr(value)
        if isinstance(value, tuple | list):
            return tuple(map(self.number_of, value))
        if kind is Dim:
            return "Dim", value.is_open, self.number_of(value.terms)
        if kind is dict:
            return "dict", *map(self.number_of, value.items())
        if isinstance(value, set | frozenset):
            return "set", *map(self.number_of, sorted(value, key=repr))
        if kind is Span:
            return "Span"
        if kind is Excerpt:
            return "Excerpt", value.text
        if not is_dataclass(kind):
            raise Opaque(kind.__qualname__)
        if kind.__eq__ is not object.__eq__:
            return self.contents_of(value)
        self.individuals.append(value)
        return "individual", len(self.individuals)

    def contents_of(self, record: object) -> tuple[object, ...]:
        kind: type = type(record)
        parts = (_forced(record, *field) for field in _fields(kind))
        return kind.__module__, kind.__qualname__, *map(self.number_of, parts)


@cache
def _fields(kind: type) -> list[tuple[str, bool]]:
    """Each name, and whether the field is put off: a function of nothing that gives the value."""
    return [(field.name, "Callable[[]," in str(field.type)) for field in fields(kind)]


def _forced(record: object, name: str, is_put_off: bool) -> object:
    value = getattr(record, name, None)
    try:
        return value() if is_put_off and value else value
    except Misfit as refusal:  # an error only for a step that reads the field
        return str(refusal)
    except Diagnostic as problem:
        raise Opaque(name) from problem
