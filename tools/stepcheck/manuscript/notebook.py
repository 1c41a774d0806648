"""The Markdown cells of a Jupyter notebook, read as one page."""

from dataclasses import replace
from pathlib import Path

from stepcheck.manuscript.exercise import parse_markdown
from stepcheck.manuscript.limits import MAX_FILE_BYTES
from stepcheck.manuscript.model import Exercise, Heading
from stepcheck.source import CellLine, Diagnostic, Excerpt, Span, markdown_cells


def parse_notebook(text: str, path: Path) -> Exercise:
    bodies = markdown_cells(text, path)
    if sum(map(len, bodies.values())) > MAX_FILE_BYTES:
        message = f"the Markdown cells are longer than the limit of {MAX_FILE_BYTES:,} characters"
        raise Diagnostic(Span(path), message, "Split the notebook.")
    cells = [_cell(body, path, number) for number, body in bodies.items()]
    return Exercise(
        path,
        formulas=tuple(formula for cell in cells for formula in cell.formulas),
        check_blocks=tuple(block for cell in cells for block in cell.check_blocks),
        python_blocks=tuple(block for cell in cells for block in cell.python_blocks),
        errata=tuple(erratum for cell in cells for erratum in cell.errata),
        problems=tuple(problem for cell in cells for problem in cell.problems),
        headings=tuple(heading for cell in cells for heading in cell.headings),
    )


def _cell(text: str, path: Path, number: int) -> Exercise:
    # A blank line goes first, so that a rule is not taken for front matter.
    cell, shift = parse_markdown(f"\n{text}", path), CellLine.of(number, 0) + -1

    def moved(excerpt: Excerpt) -> Excerpt:
        return replace(excerpt, line=shift + excerpt.line)

    def placed(span: Span) -> Span:
        return replace(span, line=shift + span.line)

    return Exercise(
        path,
        formulas=tuple(replace(one, source=moved(one.source)) for one in cell.formulas),
        check_blocks=tuple(map(moved, cell.check_blocks)),
        python_blocks=tuple(map(moved, cell.python_blocks)),
        errata=tuple(
            replace(one, span=placed(one.span), wrong=one.wrong and moved(one.wrong))
            for one in cell.errata
        ),
        problems=tuple(type(p)(placed(p.span), p.message, p.remedy) for p in cell.problems),
        headings=tuple(Heading(placed(one.span), one.level) for one in cell.headings),
    )
