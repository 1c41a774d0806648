"""Lets the costly checks take their answers from earlier runs. `workspace/` supplies the store."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, Protocol, TypeVar

from stepcheck.ir.fingerprint import Opaque, fingerprint

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


class Memory(Protocol):
    def load(self, key: str) -> Any: ...

    def store(self, key: str, value: object) -> None: ...


_MEMORY: ContextVar[Memory | None] = ContextVar("memory", default=None)


@contextmanager
def remembering(memory: Memory | None) -> Iterator[None]:
    before = _MEMORY.set(memory)
    try:
        yield
    finally:
        _MEMORY.reset(before)


def recalled(
    question: object,
    work_out: Callable[[], Answer],
    still_holds: Callable[[Answer], bool] = lambda answer: True,
) -> Answer:
    """An exception is never remembered: the story of a failure names places, which move."""
    if (memory := _MEMORY.get()) is None or (key := key_of(question)) is None:
        return work_out()
    known: tuple[Answer] | None = memory.load(key)
    if known is None or not still_holds(known[0]):
        with remembering(None):  # one entry for the whole answer is enough
            known = (work_out(),)
        memory.store(key, known)
    return known[0]


def key_of(question: object) -> str | None:
    try:
        return fingerprint(question)
    except (Opaque, RecursionError):
        return None


def remembered(function: Callable[Arguments, Answer]) -> Callable[Arguments, Answer]:
    """For a function whose answer depends on its arguments alone, and not on their places."""

    @wraps(function)
    def ask(*arguments: Arguments.args, **named: Arguments.kwargs) -> Answer:
        question = function.__module__, function.__qualname__, arguments, named
        return recalled(question, lambda: function(*arguments, **named))

    return ask
