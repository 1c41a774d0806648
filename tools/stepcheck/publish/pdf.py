"""Prints an edition with Typst."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

import typst

from stepcheck.publish.breaks import UNBROKEN, continues_a_side, with_brackets_held
from stepcheck.publish.fonts import JAPANESE_SERIF, japanese_font_folders
from stepcheck.publish.model import Edition, Equation, Line, Picture
from stepcheck.publish.paged import Argument, Paged
from stepcheck.publish.pandoc import Node, convert, node, text
from stepcheck.publish.typst_math import quoted, typst_math
from stepcheck.source import Diagnostic, Excerpt, Span
from stepcheck.tex.tree import Group, Items

TEMPLATE = Path(__file__).with_name("book.typ")
PAPERS = {"a4": "a4", "letter": "us-letter"}
# PDF/A demands a date, and only a fixed one lets two builds be identical.
TIMESTAMP = 0


def typeset(edition: Edition, paper: str) -> tuple[bytes, list[Diagnostic]]:
    """The PDF, and whatever does not fit on its pages or is missing from its fonts."""
    printer = _Typst(edition)
    body = convert(printer.document(), "typst", "--wrap=none")
    source = f'#import "book.typ": *\n#show: book.with({quoted(edition.title)})\n{body}'
    with TemporaryDirectory() as folder:
        Path(folder, TEMPLATE.name).write_bytes(TEMPLATE.read_bytes())
        for name, picture in printer.pictures.items():
            Path(folder, name).write_bytes(picture.file.read_bytes())
        main = Path(folder, "main.typ")
        main.write_text(source, encoding="utf-8")
        fonts = _fonts()
        inputs = {"language": edition.language, "paper": PAPERS[paper]}
        inputs["exercise"] = edition.words["exercise"]
        if JAPANESE_SERIF in fonts.families():
            inputs["cjk"] = "yes"
        compiler = typst.Compiler(main, root=Path(folder), font_paths=fonts, sys_inputs=inputs)
        missing = _missing(sorted(set(re.findall(r"[^\n -~]", source))), fonts)
        try:
            pdf, warnings = compiler.compile_with_warnings(
                pdf_standards=[] if missing else ["a-2b"], pdf_tags=False, timestamp=TIMESTAMP
            )
        except typst.TypstError as error:
            raise _refusal(edition, error.diagnostic, printer) from error
        wide = json.loads(compiler.query("<too_wide>", field="value"))
    displays = {printer.displays[position].source: widths for position, *widths in wide}
    problems = [_too_wide(source, *widths) for source, widths in displays.items()]
    problems += _locate(missing, edition)
    problems += (_refusal(edition, warning.diagnostic, printer) for warning in warnings)
    return cast(bytes, pdf), problems


def svg_to_pdf(svg: Path) -> bytes:
    page = "#set page(width: auto, height: auto, margin: 0pt, fill: none)"
    source = f"{page}\n#image({quoted(svg.name)})".encode()
    try:
        compiler = typst.Compiler(source, root=svg.parent, font_paths=_fonts())
        return cast(bytes, compiler.compile(pdf_tags=False, timestamp=TIMESTAMP))
    except typst.TypstError as error:
        raise Diagnostic(Span(svg), f"this picture cannot be printed: {error.message}") from error


class _Typst(Paged):
    def __init__(self, edition: Edition) -> None:
        super().__init__(edition)
        self.displays: list[Equation] = []

    def call(self, command: str, *arguments: Argument) -> list[Node]:
        return [_raw(f"#{command}("), *_arguments(arguments), _raw(");")]

    def wrap(self, command: str, blocks: list[Node], *arguments: Argument) -> list[Node]:
        opening = node("Para", [_raw(f"#{command}("), *_arguments(arguments), _raw(")[")])
        # A problem's figures follow its panel, so that the solution can pass them.
        after = [block for block in blocks if command == "problem" and _is_figure(block)]
        inside = [block for block in blocks if block not in after]
        return [opening, *self.floated(inside), node("Para", [_raw("]")]), *after]

    def document(self) -> list[Node]:
        return self.floated(super().document())

    def floated(self, blocks: list[Node]) -> list[Node]:
        """Gives each figure the text that may pass it, up to the end of the next exercise."""
        done: list[Node] = []
        start = 0
        for at, block in enumerate(blocks):
            if _is_figure(block):
                end = _end_of_passing(blocks, at + 1)
                done += blocks[start:at] + self.wrap("floating", blocks[at + 1 : end], block["c"])
                start = end
        return done + blocks[start:]

    def maths(self, items: Items) -> list[Node]:
        if 1 < len(items) <= UNBROKEN:
            return [_raw(f"#box(${typst_math(items)}$);")]
        return [_raw(f"${typst_math(with_brackets_held(items))}$")]

    def large_maths(self, items: Items) -> list[Node]:
        return [_raw(f"$display({typst_math(with_brackets_held(items))})$")]

    def joiner(self) -> list[Node]:
        return self.call("joiner")

    def literal(self, content: str, at_start: bool = True) -> list[Node]:
        # Pandoc leaves these unescaped: Typst would read a field's name, and drop a "-?".
        first, *rest = re.split(r"(^\.(?=\w)|\?)", content)
        inlines = super().literal(first, at_start)
        for sign, words in zip(rest[::2], rest[1::2], strict=True):
            inlines += [_raw(f"\\{sign}"), *super().literal(words, at_start=False)]
        return inlines

    def lead_in(self, paragraph: Node) -> list[Node]:
        return self.wrap("leadin", [paragraph])

    def display(self, equation: Equation) -> list[Node]:
        content = [_raw(f"#equation({len(self.displays)}, ")]
        self.displays.append(equation)
        for line in equation.lines:
            content += self.row(line)
        return [*content, _raw(");")]

    def row(self, line: Line) -> list[Node]:
        notes = (self.anchor(line), line.mark or "", text(line.number), self.remarks(line.remarks))
        # As in amsmath, an empty group keeps the space before a sign that opens its cell.
        cells = (
            f"$display({typst_math((Group(()), *cell) if column % 2 else cell)})$, "
            for column, cell in enumerate(line.cells)
        )
        opening = "row(continues: true, " if continues_a_side(line.items) else "row("
        return [_raw(opening), *_arguments(notes), _raw("".join(cells) + "), ")]

    def image(self, picture: Picture, alt: str) -> list[Node]:
        self.pictures[picture.name] = picture
        return self.call("graphic", picture.name, alt)


def _raw(source: str) -> Node:
    return node("RawInline", "typst", source)


def _command(block: Node) -> str:
    """The function of the template that a block calls, if it begins with a call."""
    first = block["c"][0] if block["t"] == "Para" and block["c"] else None
    return first["c"][1].strip("#(") if first and first["t"] == "RawInline" else ""


def _is_figure(block: Node) -> bool:
    return _command(block) == "illustration"


def _end_of_passing(blocks: list[Node], start: int) -> int:
    exercises = 0
    for at in range(start, len(blocks)):
        command = _command(blocks[at])
        exercises += command == "exercise"
        if command in ("illustration", "division") or exercises > 1:
            return at
    return len(blocks)


def _arguments(arguments: Sequence[Argument]) -> Iterator[Node]:
    for argument in arguments:
        if isinstance(argument, str):
            yield _raw(f"{quoted(argument)}, ")
        elif argument:
            # With `#none;` in front, text that starts with "- " or "= " is not taken for markup.
            yield from (_raw("[#none;"), *argument, _raw("], "))
        else:
            yield _raw("none, ")


def _fonts() -> typst.Fonts:
    """Typst's own and, if installed, the Japanese ones. A machine's fonts would vary the result."""
    return typst.Fonts(include_system_fonts=False, font_paths=[*map(str, japanese_font_folders())])


def _missing(characters: list[str], fonts: typst.Fonts) -> list[str]:
    """Typst refuses a missing glyph only in PDF/A, and does not list them all."""
    if not characters:
        return []
    source = f"#{quoted(' '.join(characters))}".encode()
    try:
        compiler = typst.Compiler(source, font_paths=fonts)
        compiler.compile(pdf_standards=["a-2b"], pdf_tags=False, timestamp=TIMESTAMP)
    except typst.TypstError:
        if half := len(characters) // 2:
            return _missing(characters[:half], fonts) + _missing(characters[half:], fonts)
        return characters
    return []


def _locate(characters: list[str], edition: Edition) -> Iterator[Diagnostic]:
    settings = edition.root / "book.toml"
    paths = (path for page in edition.pages for path in (page.source, page.path))
    files = [
        Excerpt(path.read_text(encoding="utf-8-sig"), path)
        for path in dict.fromkeys((*paths, settings) if characters else ())
    ]
    for character in characters:
        spans = [file.span(file.text.index(character)) for file in files if character in file.text]
        for span in spans or [Span(settings)]:
            yield Diagnostic(
                span,
                f"no font has the character {character!r} (U+{ord(character):04X})",
                "Write it another way. Japanese needs the fonts of the extra `stepcheck[ja]`.",
            )


def _too_wide(source: Excerpt, width: float, room: float) -> Diagnostic:
    return Diagnostic(
        source.span(len(source.text) - len(source.text.lstrip())),
        f"this display is {width:.1f} cm wide, and there is room for {room:.1f} cm",
        "Break it into rows with `aligned`, or shorten its longest left or right side.",
    )


def _refusal(edition: Edition, message: str, printer: _Typst) -> Diagnostic:
    """Typst names the copy of an image that it could not read, and we name the original."""
    culprits = [picture.file for name, picture in printer.pictures.items() if name in message]
    span = Span(culprits[0] if culprits else edition.root / "book.toml")
    summary = message.partition("\n")[0].partition(": ")[2]
    return Diagnostic(span, f"Typst could not print this: {summary}")
