"""Steps that a function in the file's `python check` block decides."""

import inspect
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from stepcheck.language.claims import Claim
from stepcheck.language.document import Document
from stepcheck.manuscript.python_blocks import are_self_contained, place_of, run_blocks
from stepcheck.source import Diagnostic, Span
from stepcheck.verify.checks.probing import At, Probe
from stepcheck.verify.memory import key_of, recalled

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
        return run_blocks(self._document.exercise.python_blocks, self._path.stem)

    def check(self, name: str, claim: Claim, span: Span) -> str:
        if not self._allowed:
            remedy = "They are code: if you trust it, set `python = true` in the book's book.toml."
            raise Diagnostic(span, "Python blocks are turned off", remedy)
        blocks = self._document.exercise.python_blocks
        decide = partial(self._decide, name, claim, span)
        if not are_self_contained(blocks):
            return decide()
        # An earlier answer stands while every formula that the function read means the same.
        question = blocks, self._document.restrictions, decide.args
        how, _ = recalled(
            question,
            lambda: (decide(), {tex: self._meaning(tex) for tex in sorted(self._probe.asked)}),
            lambda known: all(key and key == self._meaning(tex) for tex, key in known[1].items()),
        )
        return how

    def _meaning(self, tex: str) -> str | None:
        try:
            return key_of(self._probe.read(tex))
        except Diagnostic:
            return None

    def _decide(self, name: str, claim: Claim, span: Span) -> str:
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
            raise Diagnostic(
                place_of(error, self._path) or span, message, "Mend the block."
            ) from None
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
                f"an assertion fails at {place_of(error, self._path)}: {error}".rstrip(": ")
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
