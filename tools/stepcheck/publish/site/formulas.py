"""Formulas, their marks and what each mark opens."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache

from stepcheck.publish.model import Equation, Line, Mark, Page, Remark, Target
from stepcheck.publish.site.accounts import Accounts
from stepcheck.publish.site.markup import Html, icon, join, tag
from stepcheck.publish.site.mathml import mathml
from stepcheck.publish.spacing import nucleus
from stepcheck.tex import latex
from stepcheck.tex.tree import Atom, Group, Items, Kind

# LaTeX longer than this may be wider than a phone, and so may scroll by itself.
_LONG = 40
# And longer than this, wider than a desktop's column, so it is cut inside its brackets too.
_TOO_LONG = 180
# So many symbols are not cut off from the next term.
_SHORT = 4


def maths(items: Items, mark: str = "", large: bool = False) -> Html:
    """Inline maths. Browsers break no lines inside it, so it is cut after its outermost signs."""
    pieces = [
        tag("span.tex.long" if len(latex(piece)) > _LONG else "span.tex", mathml(piece, large))
        for piece in _pieces(items)
    ]
    pieces[-1] = tag("span.tail", pieces[-1], mark)
    return tag("span.formula", join(pieces, tag("wbr")))


def _pieces(items: Items) -> Iterator[Items]:
    for piece in _cut(items, 0):
        yield from _cut(piece, 1) if len(latex(piece)) > _TOO_LONG else [piece]


def _cut(items: Items, deepest: int) -> Iterator[Items]:
    start = depth = bars = 0
    for end, item in enumerate(map(nucleus, items[:-1]), 1):
        if isinstance(item, Atom):
            depth += {Kind.OPEN: 1, Kind.CLOSE: -1}.get(item.kind, 0)
            bars += item.kind is Kind.BAR and depth <= deepest
            sign = item.kind is Kind.RELATION or (item.text in ("+", "-") and end - start > _SHORT)
            if (sign or item.text.endswith("quad")) and depth <= deepest and bars % 2 == 0:
                yield (*items[start:end], Group(()))
                start = end
    yield items[start:]


def preview(equation: Equation) -> Html:
    """A formula with no marks or anchors."""
    rows = list(range(1, len(equation.lines) + 1))
    numbers = [
        tag("span.margin.number", f"({line.number})", style=f"--row:{row}")
        for line, row in zip(equation.lines, rows, strict=True)
        if line.number and len(rows) > 1
    ]
    return tag("span.display", _cells(equation.lines, rows), *numbers, style=f"--rows:{len(rows)}")


def _cells(lines: tuple[Line, ...], rows: list[int]) -> Html:
    """Columns alternate between right and left, as in `aligned`."""
    aligned = any(len(line.cells) > 1 for line in lines)
    cells = (
        tag(
            "span.tex" + (".left" if column % 2 else ".right") * aligned,
            mathml((Group(()), *cell) if column % 2 else cell, display=True),
            style=f"grid-area:{row}/{column + 1}" + ";margin-left:2em" * _opens_pair(column),
        )
        for line, row in zip(lines, rows, strict=True)
        for column, cell in enumerate(line.cells)
        if cell
    )
    return tag("span.cells", *cells)


def _opens_pair(column: int) -> bool:
    return column > 0 and column % 2 == 0


class Formulas:
    """Prints the formulas of one page."""

    def __init__(
        self, words: Mapping[str, str], page: Page, link: Callable[[Target, str], Html]
    ) -> None:
        self.words, self.link = words, link
        self.accounts = Accounts(words, cache(lambda latex: maths(page.content.read(latex))))
        self.anchors: set[str] = set()

    def inline(self, equation: Equation) -> Html:
        if not equation.lines:
            return self.unreadable(equation)
        (line,) = equation.lines
        remarks = tag("span.remarks", self.remarks(line.remarks)) if line.remarks else ""
        return join([maths(line.items, self.mark(line)), remarks, self.number(line)])

    def display(self, equation: Equation) -> Html:
        """The cells scroll. The numbers, marks and remarks share their rows, and stay put."""
        if not equation.lines:
            return tag("span.display", self.unreadable(equation))
        rows, beside, row = [], [], 0
        for line in equation.lines:
            rows.append(row := row + 1)
            margin = tag("span.margin", self.number(line), self.mark(line), style=f"--row:{row}")
            beside += [margin] if line.number or line.mark else []
            if line.remarks:
                row += 1
                beside.append(tag("span.remarks", self.remarks(line.remarks), style=f"--row:{row}"))
        return tag("span.display", _cells(equation.lines, rows), *beside, style=f"--rows:{row}")

    def remarks(self, remarks: Iterable[Remark]) -> Html:
        return join(map(self.remark, remarks), "; ")

    def remark(self, remark: Remark) -> Html:
        if remark.erratum:
            return tag("span.corrected", self.link(remark.erratum, remark.text))
        return join([remark.text, maths(remark.maths)] if remark.maths else [remark.text], " ")

    def unreadable(self, equation: Equation) -> Html:
        return tag("code.failed", equation.source.text)

    def number(self, line: Line) -> Html:
        if not line.number:
            return Html()
        # A translation may repeat an inline formula.
        anchor = "" if line.anchor in self.anchors else line.anchor
        self.anchors.add(line.anchor)
        return tag("a.number", f"({line.number})", id=anchor, href=f"#{line.anchor}")

    def mark(self, line: Line) -> Html:
        if line.mark is None:
            return Html()
        # A failure is told in full already.
        remarks = [
            r for r in line.remarks if r.maths or (line.mark is Mark.UNCHECKED and not r.erratum)
        ]
        button = tag(
            f"button.mark.{line.mark}",
            icon(line.mark),
            aria_label=self.words[line.mark],
            aria_expanded="false",
        )
        return join(
            [button, tag("template", self.accounts.of(line), tag("p", self.remarks(remarks)))]
        )
