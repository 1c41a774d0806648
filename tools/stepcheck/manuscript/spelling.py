"""Near misses of the names that we give a meaning to."""

from collections.abc import Collection
from difflib import get_close_matches


def near_miss(word: str, names: Collection[str], cutoff: float = 0.75) -> str | None:
    return next(iter(get_close_matches(word.lower(), names, n=1, cutoff=cutoff)), None)


def suggestion(word: str, names: Collection[str]) -> str:
    if name := near_miss(word, names):
        return f"Did you mean `{name}`?"
    return f"Choose from: {', '.join(names)}."
