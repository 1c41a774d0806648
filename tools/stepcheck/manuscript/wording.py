"""A translation's `words` block: its words for those inside figures and inside `\\text`."""

import re
from collections.abc import Iterator

from stepcheck.manuscript.places import Source
from stepcheck.source import Excerpt

_ARROW = " => "
# What carries mathematics: formulas, numbers and signs.
_MATHS = re.compile(r"\$[^$]*\$|\d+|[$=<>＝＜＞+±−×÷←-⋿]")


def read_words(body: Excerpt, source: Source) -> Iterator[tuple[str, str]]:
    for row, line in enumerate(body.text.split("\n"), body.line - 1):
        original, _, translated = (part.strip() for part in line.partition(_ARROW))
        if not line.strip():
            continue
        if not (original and translated):
            remedy = "Write one pair on each line, as in `otherwise => それ以外`."
            source.complain(source.span(row), f"expected `words{_ARROW}translation`", remedy)
        elif sorted(_MATHS.findall(original)) != sorted(_MATHS.findall(translated)):
            message = "the two sides differ in their formulas, numbers or signs"
            source.complain(source.span(row), message, "Copy those, and translate only the words.")
        else:
            yield original, translated
