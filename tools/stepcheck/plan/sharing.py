"""Gives equal subexpressions one identity, so that they are computed once."""

from collections.abc import Hashable
from dataclasses import fields
from weakref import WeakValueDictionary

from stepcheck.ir.nodes import Apply, Expr
from stepcheck.plan.memo import once
from stepcheck.plan.simplify import simplified

# These are quicker to do again than to look up.
_CHEAP = frozenset({"add", "negate", "multiply", "divide", "transpose", "trace"})


class Form:
    """What equal expressions have in common. It is hashed and compared by identity."""


_FORMS: WeakValueDictionary[Hashable, Form] = WeakValueDictionary()


@once
def form_of(node: Expr) -> Form:
    """For a node whose shapes are settled."""
    key = (type(node), *(_key(getattr(node, each.name)) for each in fields(node) if each.compare))
    return _FORMS.setdefault(key, Form())


def _key(part: Hashable) -> Hashable:
    if isinstance(part, Expr):
        return form_of(part)
    return tuple(map(_key, part)) if isinstance(part, tuple) else part


def planned(node: Expr) -> Expr:
    """The form in which a node is evaluated."""
    better = simplified(node) if isinstance(node, Apply) else None
    return planned(better) if better else node


def is_cheap(node: Expr) -> bool:
    return isinstance(node, Apply) and node.operation in _CHEAP
