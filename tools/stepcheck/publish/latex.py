"""Exports an edition as LaTeX for others to compile and reuse."""

from pathlib import Path

from stepcheck.publish.breaks import continues_a_side
from stepcheck.publish.model import Edition, Equation, Line, Picture
from stepcheck.publish.outputs import replacing
from stepcheck.publish.paged import Argument, Paged
from stepcheck.publish.pandoc import Node, convert, node, text
from stepcheck.publish.pdf import svg_to_pdf
from stepcheck.tex import latex
from stepcheck.tex.tree import Items

PREAMBLE = Path(__file__).with_name("preamble.tex")
# Marks where white space is to go: a blank line before a display would print as a gap.
JOIN = "\0"


def write_latex(edition: Edition, target: Path, paper: str) -> None:
    """Writes the file and, if there are pictures, a folder of them beside it."""
    printer = _Latex(edition, f"{target.stem}-figures")
    word = node("Para", printer.call("exerciseword", printer.word("exercise", number="")))
    body = convert([word, *printer.document()], "latex-smart", "--wrap=preserve")
    body = "".join(piece.rstrip() for piece in body.split(JOIN))
    # pdfLaTeX has no glyphs from Han and kana onwards.
    japanese = max(body) >= "\u3000"
    source = (
        f"% !TEX program = {'lualatex' if japanese else 'pdflatex'}\n"
        f"\\documentclass[11pt,{paper}paper,oneside]{{book}}\n"
        f"\\newif\\ifjapanese\\japanese{'true' if japanese else 'false'}\n"
        f"{PREAMBLE.read_text(encoding='utf-8')}\n"
        f"\\begin{{document}}\n\n{body}\n\n\\end{{document}}\n"
    )
    with replacing(target) as file:
        file.write_bytes(source.encode())
        figures = target.with_name(printer.folder)
        if printer.pictures or figures.exists():
            with replacing(figures) as folder:
                folder.mkdir()
                for name, picture in printer.pictures.items():
                    is_svg = picture.name.endswith(".svg")
                    content = svg_to_pdf(picture.file) if is_svg else picture.file.read_bytes()
                    (folder / name).write_bytes(content)


class _Latex(Paged):
    def __init__(self, edition: Edition, folder: str) -> None:
        super().__init__(edition)
        self.folder = folder

    def call(self, command: str, *arguments: Argument) -> list[Node]:
        content = [_raw(f"\\{command}")]
        for argument in arguments:
            inside = [_raw(argument)] if isinstance(argument, str) else argument
            content += [_raw("{"), *inside, _raw("}")]
        return content

    def wrap(self, command: str, blocks: list[Node], *arguments: Argument) -> list[Node]:
        opening = self.line("begin", command, *arguments)
        return [*opening, *blocks, *self.line("end", command)]

    def maths(self, items: Items) -> list[Node]:
        return [_raw(f"\\({latex(items)}\\)")]

    def large_maths(self, items: Items) -> list[Node]:
        return [_raw(f"\\(\\displaystyle {latex(items)}\\)")]

    def display(self, equation: Equation) -> list[Node]:
        aligned = any(len(line.cells) > 1 for line in equation.lines)
        environment = "align*" if aligned else "gather*"
        content = [_raw(f"{JOIN}\n\\begin{{{environment}}}\n")]
        for position, line in enumerate(equation.lines):
            if position:
                content += [_raw(" \\\\*\n" if continues_a_side(line.items) else " \\\\\n")]
            content += self.row(line)
        return [*content, _raw(f"\n\\end{{{environment}}}")]

    def row(self, line: Line) -> list[Node]:
        content = [_raw("  " + " &".join(map(latex, line.cells)))]
        if line.number:
            content += [_raw(" "), *self.call("tag", text(line.number))]
        if anchor := self.anchor(line):
            content += self.call("label", anchor)
        if line.mark:
            content += [_raw(" "), *self.call("rowmark", line.mark)]
        if line.remarks:
            content += [
                _raw(" \\\\[-\\jot]\n  "),
                *self.call("rowremark", self.remarks(line.remarks)),
            ]
        return content

    def image(self, picture: Picture, alt: str) -> list[Node]:
        name = picture.name.replace(".svg", ".pdf")
        self.pictures[name] = picture
        return self.call("graphic", f"{self.folder}/{name}", text(alt))


def _raw(source: str) -> Node:
    return node("RawInline", "latex", source)
