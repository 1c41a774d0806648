"""Steps that a function in the file's `python check` block decides."""

import inspect
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from stepcheck.ir import build
from stepcheck.ir.nodes import Cases
from stepcheck.language.claims import Claim
from stepcheck.language.document import Document
from stepcheck.manuscript.python_blocks import are_self_contained, place_of, run_blocks
from stepcheck.source import Diagnostic, Span
from stepcheck.verify.checks.probing import At, Probe
from stepcheck.verify.memory import key_of, recalled

SideValue = Callable[..., Any]
# As shares of 1 + |value|. A small change exposes an equation, and a large one a loose inequality.
PERTURBATIONS = (0.1, 1e6)
# The way in which the left side must move to break a relation. An equation breaks in both.
BREAKING = {"<": (1,), r"\le": (1,), ">": (-1,), r"\ge": (-1,), r"\succ": (-1,), r"\succeq": (-1,)}
# Sides in floats differ if they are this share of their size apart.
TOLERANCE = 1e-6


class Rejected(Exception):
    """The function found the step false."""


def _recording(side: SideValue, visits: list[At]) -> SideValue:
    def value(at: At | None = None) -> Any:
        visits.append({name: np.array(given) for name, given in (at or {}).items()})
        return side(at)

    return value


def _key(at: At) -> frozenset[tuple[str, bytes]]:
    return frozenset((name, value.astype(float).tobytes()) for name, value in at.items())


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
        self._probe = Probe(self._document, span.line)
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
        visits: list[list[At]] = [[], []]
        try:
            function = self._namespace.get(name)
            if not callable(function):
                remedy = f"Add `def {name}(left, right)` to a `python check` block."
                raise Diagnostic(span, f"there is no function `{name}`", remedy)
            self._run(function, list(map(_recording, sides, visits)))
        except (Diagnostic, Rejected):
            raise
        except (Exception, SystemExit) as error:
            message = f"the Python check stopped with {type(error).__name__}: {error}"
            raise Diagnostic(
                place_of(error, self._path) or span, message, "Mend the block."
            ) from None
        self._test_relation(name, claim, *visits)
        for at, which in enumerate(("left", "right")):
            ways = [way * (-1) ** at for way in BREAKING.get(claim.relation.sign, (1, -1))]
            unseen = [way for way in ways if not self._notices(function, sides, at, way)]
            # Sides that are only to differ still do when one is changed, so they need only be read.
            if unseen and not (claim.relation.sign == r"\ne" and visits[at]):
                how = "changed" if unseen == ways else "raised" if unseen[0] > 0 else "lowered"
                message = f"`{name}` still passes when the {which} side is {how}"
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

    def _test_relation(self, name: str, claim: Claim, lefts: list[At], rights: list[At]) -> None:
        """The printed relation, wherever the function evaluated both sides or gave every symbol."""
        sign = claim.relation.sign
        is_pointwise = not (claim.limit or claim.varying or claim.in_general)
        if not is_pointwise or sign not in ("=", "<", ">", r"\le", r"\ge", r"\ne"):
            return
        left, right = claim.relation.children
        gap, total = (
            Cases(((claim.cases, each),), shape=each.shape)
            for each in (build.subtract(left, right), build.add(left, right))
        )
        keys = [{_key(at): at for at in visited} for visited in (lefts, rights)]
        for key, at in (keys[0] | keys[1]).items():
            if not (all(key in each for each in keys) or self._probe.fixes(gap, at)):
                continue
            difference, both = (np.asarray(self._probe.value(each, at)) for each in (gap, total))
            size = np.nan_to_num(np.maximum(abs(both), abs(difference))).max()
            # A side that is zero leaves no scale by which to judge the other's rounding.
            one_is_zero = (abs(both) == abs(difference)).all()
            slack = TOLERANCE * (max(size, 1) if one_is_zero else size)
            wrong = [way * difference > slack for way in BREAKING.get(sign, (1, -1))]
            if sign == r"\ne":
                wrong = [(difference == 0).all()]
            if np.any(wrong) or (sign in ("<", ">") and (difference == 0).any()):
                shown = ", ".join(f"{symbol} = {value}" for symbol, value in at.items())
                raise Rejected(
                    f"`{name}` passes, but the printed relation fails at {shown or 'its point'}"
                )

    def _notices(
        self, function: Callable[..., Any], sides: list[SideValue], at: int, way: int
    ) -> bool:
        def changed(share: float, values: At | None = None) -> Any:
            value = sides[at](values)
            return value + way * share * (1 + abs(value))

        try:
            for share in PERTURBATIONS:
                self._run(function, [*sides[:at], partial(changed, share), *sides[at + 1 :]])
        except Exception:  # a function that breaks on a wrong value has not passed it
            return True
        return False
