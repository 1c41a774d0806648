"""Puts each step's verdict, remarks and number on the row that prints it."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from stepcheck.manuscript.model import Formula
from stepcheck.publish.model import Equation, Line, Remark, Target
from stepcheck.publish.wording import reworded, rows_closed, translated
from stepcheck.results import Outcome, Verdict
from stepcheck.source import Diagnostic, Excerpt, Span
from stepcheck.tex import Macros, parse
from stepcheck.tex.tree import Atom, Items, Node, Row, Text

# The rows of each formula that has been read, by its text and its macros.
Layouts = dict[tuple[object, ...], tuple[Row, ...]]


def safe(name: str, taken: set[str]) -> str:
    """A form of the name for addresses and labels, which is added to those already taken."""
    base = re.sub(r"[^A-Za-z0-9.]+", "-", name).strip("-.") or "page"
    choices = (base if copy == 1 else f"{base}-{copy}" for copy in count(1))
    choice = next(choice for choice in choices if choice.lower() not in taken)
    taken.add(choice.lower())
    return choice


def natural_order(tag: str) -> list[tuple[str, int, str]]:
    parts = re.findall(r"([^0-9]*)([0-9]*)", tag)
    return [(letters, len(digits), digits) for letters, digits in parts]


@dataclass
class EquationBuilder:
    """Sets the formulas of one page, and remembers where their labels lead."""

    page: str
    macros: Macros
    words: Mapping[str, str]
    # The labels that the page's prose cites.
    cited: Collection[str]
    layouts: Layouts
    # A translation's words for those in `\text`.
    wording: Mapping[str, str]
    # The errata for this page's own labels, and those for the tags of the whole book.
    corrected_labels: Mapping[str, Target]
    corrected_tags: Mapping[str, Target]
    problems: list[Diagnostic] = field(default_factory=list)
    # The first place at which each label is printed.
    targets: dict[str, Target] = field(default_factory=dict)
    tags: set[str] = field(default_factory=set)
    _anchors: set[str] = field(default_factory=set)
    _serials: Iterator[int] = field(default_factory=lambda: count(1))

    def numbered(self, formula: Formula, steps: Sequence[Outcome]) -> Equation:
        rows = self._rows(formula.source, formula.display)
        if formula.closing is not None:
            rows = rows_closed(rows, formula.closing)
        starts = [row.start for row in rows[1:]]
        placed: list[list[Outcome]] = [[] for _ in rows]
        for step in steps if rows else ():
            placed[bisect_right(starts, step.offset)].append(step)
        endings = _endings(rows, placed)
        labels = _labels(rows, endings)
        remarks = self._remarks_by_row(endings)
        lines = tuple(map(self._line, rows, placed, remarks, labels))
        equation = Equation(formula.source, formula.display, lines)
        for line, names in zip(lines, labels, strict=True):
            for name in names if line.number else ():
                target = Target(self.page, line.anchor, line.number, equation)
                self.targets.setdefault(name, target)
        return equation

    def bare(self, source: Excerpt, display: bool = False) -> Equation:
        """A formula that is only printed."""
        return Equation(
            source, display, tuple(Line(row.cells) for row in self._rows(source, display))
        )

    def maths(self, latex: str, span: Span) -> Items:
        """LaTeX that the checker wrote, for small print, with its words in this language."""
        lines = self.bare(Excerpt(latex, span.path, span.line)).lines
        items = lines[0].cells[0] if lines else (Text(latex),)
        return tuple(map(self._in_own_words, items))

    def _in_own_words(self, item: Node) -> Node:
        match item:
            case Text(text):
                return Text(self.words.get(text, text))
            case Atom(text=name, font="op") if law := self.words.get(f"law_{name}"):
                return Text(law)
        return item

    def _rows(self, source: Excerpt, display: bool) -> tuple[Row, ...]:
        key = (source.text, *self.macros.items())
        try:
            rows = self.layouts[key] = self.layouts.get(key) or parse(source, self.macros).rows
        except Diagnostic as problem:
            self.problems.append(problem)
            return ()
        rows = reworded(rows, self.wording)
        if display or not rows:
            return rows
        items = tuple(item for row in rows for cell in row.cells for item in cell)
        return (replace(rows[-1], cells=(items,)),)

    def _line(
        self, row: Row, steps: list[Outcome], remarks: list[Remark], labels: set[str]
    ) -> Line:
        number = row.tag
        if number:
            self.tags.add(number)
        elif any(label in self.cited for label in labels):
            # A letter keeps our own numbers apart from those of the book.
            number = f"S{next(self._serials)}"
        anchor = safe(f"eq-{number}", self._anchors) if number else ""
        own = (self.corrected_labels.get(label) for label in sorted(labels))
        erratum = next(filter(None, own), self.corrected_tags.get(row.tag))
        flag = [Remark(self.words["corrected"], erratum=erratum)] if erratum else []
        return Line(row.cells, tuple(steps), (*remarks, *flag), number, anchor)

    def _remarks_by_row(self, endings: Sequence[Sequence[Outcome]]) -> list[list[Remark]]:
        """Steps that are narrowed alike share one remark, under the last of them."""
        remarks = [list(self._remarks(steps)) for steps in endings]
        narrowed = defaultdict(list)
        for row, steps in enumerate(endings):
            for step in steps:
                if step.tested and step.verdict.verified:
                    narrowed[frozenset(step.tested)].append((row, step))
        for alike in narrowed.values():
            row, step = alike[-1]
            words = self.words["tested_steps" if alike[1:] else "tested"].format(count=len(alike))
            remarks[row].append(Remark(words, self.maths(", ".join(step.tested), step.span)))
        return remarks

    def _remarks(self, steps: Iterable[Outcome]) -> Iterator[Remark]:
        for step in steps:
            for keyword, latex in step.qualifiers:
                yield Remark(self.words.get(keyword, keyword), self.maths(latex, step.span))
            if step.verdict == Verdict.SKIPPED:
                own = translated(step.detail, self.wording)
                reason = self.words["rests_on_skip"] if step.account else own
                yield Remark(self.words["skip_reason"].format(reason=reason))
            elif step.verdict.failed:
                yield Remark(step.detail.partition("\n")[0])


def _endings(rows: Sequence[Row], placed: Sequence[Sequence[Outcome]]) -> list[list[Outcome]]:
    """The steps that end on each row. One that runs over several rows is numbered on its last."""
    endings: list[list[Outcome]] = []
    for position, steps in enumerate(placed):
        continues = position and not steps and not rows[position - 1].tag and endings[-1]
        endings.append([endings[-1].pop()] if continues else list(steps))
    return endings


def _labels(rows: Sequence[Row], endings: Sequence[Sequence[Outcome]]) -> list[set[str]]:
    written = {label for row in rows for label in (row.tag, row.label)}
    named = ({label for step in steps for label in step.labels} - written for steps in endings)
    return [{row.tag, row.label, *names} - {""} for row, names in zip(rows, named, strict=True)]
