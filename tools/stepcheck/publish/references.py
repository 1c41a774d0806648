"""Settles where a page's citations, links and images lead."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from stepcheck.manuscript import local_file
from stepcheck.manuscript.model import Book, Exercise
from stepcheck.publish.equations import natural_order
from stepcheck.publish.figures import MISSING, PictureSource
from stepcheck.publish.model import Picture, Target
from stepcheck.publish.source_page import SourcePage
from stepcheck.source import Diagnostic, Span


@dataclass(frozen=True)
class References:
    """Those of one text. A dead one has a stand-in, for a draft to print."""

    citations: dict[str, SourcePage | None] = field(default_factory=dict)
    links: dict[str, Target] = field(default_factory=dict)
    pictures: dict[str, Picture] = field(default_factory=dict)
    problems: list[Diagnostic] = field(default_factory=list)


class Directory:
    """Where everything in an edition is."""

    def __init__(
        self,
        book: Book,
        sources: Sequence[SourcePage],
        pictures: PictureSource,
        borrowed: Mapping[Path, Mapping[str, Path]],
    ) -> None:
        self._book, self._pictures, self._borrowed = book, pictures, borrowed
        self._sources = {source.exercise.path: source for source in sources}
        self._names = {source.exercise.path.resolve(): source.name for source in sources}
        self._links: dict[tuple[Path, str], Target] = {}
        printers = defaultdict(list)
        for source in sources:
            for tag in source.summary["tags"]:
                printers[tag].append(source)
        # The page to which each tag leads.
        self.homes: dict[str, SourcePage] = {
            tag: min(printers[tag], key=lambda source: source.standing(tag))
            for tag in sorted(printers, key=natural_order)
        }

    def name_of(self, file: Path) -> str:
        return self._names.get(file.resolve(), "")

    def references(self, source: SourcePage, text: Exercise) -> References:
        found = References()
        for label, span in text.citations:
            found.citations.setdefault(label, None)
            try:
                found.citations[label] = self._cited(source, label, span)
            except Diagnostic as problem:
                found.problems.append(problem)
        for token in text.links:
            address = str(token.attrs.get("href", token.attrs.get("src", "")))
            span = token.meta["span"]
            try:
                if token.type == "image":
                    found.pictures.setdefault(address, MISSING)
                    picture = self._pictures.picture(self._book, source.exercise, address, span)
                    found.pictures[address] = picture
                elif not re.match(r"(https?|mailto):", address, re.I):
                    found.links.setdefault(address, Target(""))
                    found.links[address] = self._linked(source.exercise.path, address, span)
            except Diagnostic as problem:
                found.problems.append(problem)
        found.problems.sort(key=lambda problem: problem.span)
        return found

    def _cited(self, source: SourcePage, label: str, span: Span) -> SourcePage:
        if label in source.summary["labels"]:
            return source
        if label in self.homes:
            return self.homes[label]
        lender = self._borrowed.get(source.exercise.path, {}).get(label)
        if lender and label in self._sources[lender].summary["labels"]:
            return self._sources[lender]
        raise Diagnostic(
            span,
            f"`\\eqref{{{label}}}` leads nowhere",
            "Cite a label of this file or of one that it uses, or a tag printed in the book.",
        )

    def _linked(self, page: Path, address: str, span: Span) -> Target:
        key = page.parent, address
        if key not in self._links:
            if not (name := self.name_of(local_file(self._book.root, page, address, span))):
                raise Diagnostic(
                    span,
                    f"`{unquote(address)}` is not a page of this book",
                    "Link to a page's Markdown file, or give a full web address.",
                )
            self._links[key] = Target(name)
        return self._links[key]
