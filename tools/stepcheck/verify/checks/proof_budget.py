"""How much SymPy may do for one proof: counted, not timed, so that marks are the same anywhere."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from math import comb, prod
from typing import Any

# Three times what the manual's largest proof needs.
MAX_TERMS = 2000
# Only a backstop, for what the terms do not foretell: many times the calls of any proof seen.
MAX_CALLS = 10_000_000


class GaveUp(BaseException):
    """Not an `Exception`, so that nothing inside SymPy swallows it."""


def affordable(expression: Any) -> Any:
    """The expression, if neither it nor a part could expand into too many terms."""
    _terms(expression)
    return expression


def _terms(expression: Any) -> int:
    inner, count = list(map(_terms, expression.args)), 1
    if expression.is_Add:
        count = sum(inner)
    elif expression.is_Mul:
        count = prod(inner)
    elif expression.is_Pow and expression.exp.is_Rational:
        degree = abs(int(expression.exp))
        count = comb(inner[0] + degree - 1, degree)
    if count > MAX_TERMS:
        raise GaveUp
    return count


@contextmanager
def limited_calls() -> Iterator[None]:
    """Needs no signal, so it works in any thread and on any system."""
    calls = iter(range(MAX_CALLS))

    def count(frame: object, event: str, argument: object) -> None:
        if next(calls, None) is None:
            raise GaveUp

    before = sys.gettrace()
    sys.settrace(count)
    try:
        yield
    finally:
        sys.settrace(before)
