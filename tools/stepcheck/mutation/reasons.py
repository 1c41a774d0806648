"""The written explanations of surviving mutants, which a book keeps in `mutants.toml`."""

import tomllib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from stepcheck.manuscript.limits import read_text
from stepcheck.source import Diagnostic, Span

FILE_NAME = "mutants.toml"


@dataclass(frozen=True)
class Reason:
    # The page's name, a piece of the step's LaTeX, and the changes as `mutate` prints them.
    page: str
    step: str
    changes: list[str]
    why: str
    # True only if the changed formula says the same; one that is merely true still survives.
    equivalent: bool = False

    def __post_init__(self) -> None:
        texts = [self.page, self.step, self.why, *self.changes]
        if not (isinstance(self.changes, list) and all(isinstance(text, str) for text in texts)):
            raise TypeError("page, step and why must be strings, and changes a list of them")
        if not isinstance(self.equivalent, bool):
            raise TypeError("equivalent must be true or false")

    def covers(self, tex: str, change: str) -> bool:
        in_step = "".join(self.step.split()) in "".join(tex.split())
        return in_step and change in self.changes


def read_reasons(root: Path | None, page: str) -> list[Reason]:
    if root is None or not (path := root / FILE_NAME).is_file():
        return []
    try:
        return _by_page(read_text(path)).get(page, [])
    except (tomllib.TOMLDecodeError, TypeError) as error:
        remedy = "Each [[mutants]] table has page, step, changes, why and maybe equivalent."
        raise Diagnostic(Span(path), f"this file cannot be read: {error}", remedy) from None


@lru_cache(maxsize=1)
def _by_page(text: str) -> dict[str, list[Reason]]:
    reasons: dict[str, list[Reason]] = {}
    for entry in tomllib.loads(text).get("mutants", []):
        reason = Reason(**entry)
        reasons.setdefault(reason.page, []).append(reason)
    return reasons
