"""How a file bears on others, which is small enough to cache for every file of a book."""

from contextlib import suppress
from dataclasses import dataclass

from stepcheck.manuscript import Exercise
from stepcheck.manuscript.check_rows import page_name, uses_of
from stepcheck.manuscript.python_blocks import are_self_contained
from stepcheck.source import Diagnostic


@dataclass(frozen=True)
class Outline:
    uses: tuple[str, ...]
    tags: tuple[str, ...]
    # Whether its Python checks read nothing but what the checker gives them.
    is_self_contained: bool


def outline_of(exercise: Exercise) -> Outline:
    from stepcheck.tex import collect_macros, parse

    sources = [one.source for n, one in enumerate(exercise.formulas) if n not in exercise.unchecked]
    macros, tags = collect_macros(exercise.macro_sources), list[str]()
    for source in (source for source in sources if r"\tag" in source.text):
        with suppress(Diagnostic):  # reported when the file itself is checked
            tags += [row.tag for row in parse(source, macros).rows if row.tag]
    uses = map(page_name, uses_of(exercise))
    return Outline(
        tuple(dict.fromkeys(uses)),
        tuple(dict.fromkeys(tags)),
        are_self_contained(exercise.python_blocks),
    )
