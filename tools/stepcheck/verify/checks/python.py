"""Steps that a function in the file's `python check` block decides."""

import inspect
import traceback
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from stepcheck.language.claims import Claim
from stepcheck.language.document import Document
from stepcheck.source import Diagnostic, Span
from stepcheck.verify.checks.probing import At, Probe

SideValue = Callable[..., Any]
# Small changes expose an equation; an inequality with room to spare needs the large ones.
PERTURBATIONS: tuple[Callable[[Any], Any], ...] = (
    lambda value: 1.1 * value + 0.1,
    lambda value: value - 1e6 * (1 + abs(value)),
    lambda value: value + 1e6 * (1 + abs(value)),
)


class Rejected(Exception):
    """The function found the step false."""


class PythonChecks:
    def __init__(self, document: Document, allowed: bool) -> None:
        self._document, self._allowed = document, allowed
        self._path = document.exercise.path
        self._probe = Probe(document)

    @cached_property
    def _namespace(self) -> dict[str, Any]:
        namespace: dict[str, Any] = {"__name__": self._path.stem}
        for block in self._document.exercise.python_blocks:
            code = compile("\n" * (block.line - 1) + block.text, str(self._path), "exec")
            exec(code, namespace)
        return namespace

    def check(self, name: str, claim: Claim, span: Span) -> str:
        if not self._allowed:
            remedy = "They are code: if you trust it, set `python = true` in the book's book.toml."
            raise Diagnostic(span, "Python blocks are turned off", remedy)
        sides: list[SideValue] = [
            partial(self._probe.value, side) for side in claim.relation.children
        ]
        try:
            function = self._namespace.get(name)
            if not callable(function):
                remedy = f"Add `def {name}(left, right)` to a `python check` block."
                raise Diagnostic(span, f"there is no function `{name}`", remedy)
            self._run(function, sides)
        except (Diagnostic, Rejected):
            raise
        except (Exception, SystemExit) as error:
            message = f"the Python check stopped with {type(error).__name__}: {error}"
            raise Diagnostic(self._place(error) or span, message, "Mend the block.") from None
        for at, which in enumerate(("left", "right")):
            if not any(self._notices(function, sides, at, change) for change in PERTURBATIONS):
                message = f"`{name}` still passes when the {which} side is changed"
                raise Diagnostic(span, message, f"Make it test the value of `{which}(at)`.")
        return f"by the Python function `{name}`"

    def _run(self, function: Callable[..., Any], sides: list[SideValue]) -> None:
        arguments = [*sides, self._probe][: len(inspect.signature(function).parameters)]
        try:
            result = function(*arguments)
        except AssertionError as error:
            raise Rejected(
                f"an assertion fails at {self._place(error)}: {error}".rstrip(": ")
            ) from None
        if result is not None and not np.all(result):
            raise Rejected(f"`{function.__name__}` returns False")

    def _notices(
        self, function: Callable[..., Any], sides: list[SideValue], at: int, change: SideValue
    ) -> bool:
        def changed(values: At | None = None) -> Any:
            return change(sides[at](values))

        try:
            self._run(function, [*sides[:at], changed, *sides[at + 1 :]])
        except Exception:  # a function that breaks on a wrong value has not passed it
            return True
        return False

    def _place(self, error: BaseException) -> Span | None:
        if isinstance(error, SyntaxError):
            return Span(self._path, error.lineno or 1, error.offset or 1)
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(self._path)]
        return Span(self._path, lines[-1] or 1) if lines else None
