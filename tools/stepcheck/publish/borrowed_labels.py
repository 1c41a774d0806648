"""The labels that pages cite in the files that they `use`."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from stepcheck.manuscript.check_rows import NOTATION, page_name, uses_of
from stepcheck.manuscript.model import Book, Erratum, Exercise

_LABEL = re.compile(r"(?:#|\\(?:label|tag)\*?\s*\{)\s*([^\s;%#{}]+)")


def borrowed_labels(book: Book, why: Callable[[Erratum], Exercise]) -> dict[Path, dict[str, Path]]:
    """For each page, the nearest used file that has each label which it cites and lacks."""
    by_name = {page.path.stem: page for page in book.pages}

    @cache
    def labels_in(name: str) -> set[str]:
        return _labels(by_name[name])

    def used_by(page: Exercise) -> Iterator[str]:
        names = list(map(page_name, uses_of(page)))
        for name in names:
            if name in by_name:
                yield name
                names += [n for n in map(page_name, uses_of(by_name[name])) if n not in names]
        yield from {Path(NOTATION).stem} & by_name.keys()

    found: dict[Path, dict[str, Path]] = defaultdict(dict)
    for page in book.pages:
        cited = {label for text in (page, *map(why, page.errata)) for label, _ in text.citations}
        for label in sorted(cited - _labels(page)):
            if lender := next((name for name in used_by(page) if label in labels_in(name)), None):
                found[page.path][label] = by_name[lender].path
    return dict(found)


def _labels(page: Exercise) -> set[str]:
    """Found without parsing, which a build spares the pages that it has kept."""
    return {label for formula in page.formulas for label in _LABEL.findall(formula.source.text)}
