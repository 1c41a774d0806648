"""Near misses of the names that we give a meaning to."""

from collections.abc import Collection

from stepcheck.source import nearest


def near_miss(word: str, names: Collection[str], cutoff: float = 0.75) -> str:
    return nearest(word.lower(), names, cutoff)


def suggestion(word: str, names: Collection[str]) -> str:
    if name := near_miss(word, names):
        return f"Did you mean `{name}`?"
    return f"Choose from: {', '.join(names)}."
