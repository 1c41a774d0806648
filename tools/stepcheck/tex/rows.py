"""Cuts a whole formula into rows, looking through `align` and its kin."""

from dataclasses import replace
from itertools import zip_longest
from types import MappingProxyType

from stepcheck.source import Excerpt
from stepcheck.tex import literals, nodes
from stepcheck.tex.lexer import Stream, Token, tokenize
from stepcheck.tex.macros import Macros, expand
from stepcheck.tex.parser import Parser
from stepcheck.tex.tree import Layout, Node, Row

_ALIGNED_AT = (r"\begin{alignat}", r"\begin{alignedat}")
_PLACED = (r"\begin{aligned}", r"\begin{alignedat}", r"\begin{gathered}")


def parse(source: Excerpt, macros: Macros = MappingProxyType({})) -> Layout:
    """The layout of one formula. Raises `Diagnostic` unless all of it is understood."""
    tokens, comments = tokenize(source)
    reader = _RowReader(Parser(Stream(source, expand(source, tokens, macros)), macros))
    return Layout(source, reader.read(), comments)


class _RowReader:
    def __init__(self, parser: Parser) -> None:
        self.parser, self.stream = parser, parser.stream
        self.rows: list[Row] = []
        self.cells: list[list[Node]] = [[]]
        self.wrappers: list[Token] = []
        self.after_wrapper = False

    def read(self) -> tuple[Row, ...]:
        stream = self.stream
        while True:
            for node in self.parser.sequence():
                nodes.append(self.cells[-1], node)
            if not stream.next.text:
                break
            self.divide(stream.take())
        if self.wrappers:
            raise stream.unclosed(self.wrappers[-1], _end_of(self.wrappers[-1]))
        self.end_row()
        return tuple(self.rows)

    def divide(self, token: Token) -> None:
        if token.text == "&":
            self.cells.append([])
        elif token.text == "\\\\":
            literals.row_gap(self.stream)
            if self.stream.next.text.startswith(r"\end"):
                return  # so that punctuation after the environment joins its last row
            self.end_row()
        elif token.text == r"\intertext":
            self.end_row()
            self.stream.push([token._replace(text=r"\text")])
            words = self.parser.argument()
            self.rows.append(
                Row((words,), is_prose=True, start=token.start, end=self.stream.last.end)
            )
        elif token.text.startswith(r"\begin"):
            self.begin(token)
        elif self.wrappers and token.text == _end_of(self.wrappers[-1]):
            if self.wrappers[-1].text == r"\begin{eqnarray}":
                self.join_eqnarray()
            self.wrappers.pop()
            self.after_wrapper = True
        else:
            raise self.stream.error(token, f"this `{token.typed}` closes nothing that is open")

    def begin(self, token: Token) -> None:
        stream = self.stream
        if self.after_wrapper:
            self.end_row()
        self.wrappers.append(token)
        if token.text in _PLACED and not stream.next.spaced and stream.accept("["):
            bracket, position = stream.last, stream.until("]")
            if [letter.text for letter in position] not in (["t"], ["b"], ["c"]):
                stream.push([bracket, *position, stream.last])
        if token.text in _ALIGNED_AT and not all(t.text.isdigit() for t in stream.argument()):
            raise stream.error(token, f"`{token.typed}` needs its number of columns, as in `{{2}}`")

    def join_eqnarray(self) -> None:
        """`a &=& b` is aligned as `a &= b` is."""
        while len(self.cells) > 2:
            for node in self.cells.pop(2):
                nodes.append(self.cells[1], node)

    def end_row(self) -> None:
        if self.wrappers and self.wrappers[-1].text == r"\begin{eqnarray}":
            self.join_eqnarray()
        if items := tuple(node for cell in self.cells for node in cell):
            # Aligned cells touch in pairs.
            for left, right in zip_longest(self.cells[::2], self.cells[1::2], fillvalue=()):
                nodes.refuse_collisions(self.stream.source, (*left, *right))
            start, end = min(node.start for node in items), max(node.end for node in items)
            self.rows.append(Row(tuple(map(tuple, self.cells)), start=start, end=end))
        self.cells, self.after_wrapper = [[]], False
        marks = self.parser.marks
        while marks and not self.waits(marks[-1][0]):
            self.mark(*marks.pop())

    def waits(self, mark: Token) -> bool:
        """Whether a tag or label names a whole environment, and so goes on its last row."""
        return any(
            mark.start < wrapper.start or wrapper.text == r"\begin{multline}"
            for wrapper in self.wrappers[-1:]
        )

    def mark(self, token: Token, name: str) -> None:
        if not self.rows or not name:
            raise self.stream.error(token, f"`{token.typed}` needs a name and a formula to name")
        row, is_tag = self.rows[-1], token.text == r"\tag"
        if row.tag if is_tag else row.label:
            raise self.stream.error(token, f"this row already has a `{token.typed}`", "Keep one.")
        self.rows[-1] = replace(row, tag=name) if is_tag else replace(row, label=name)


def _end_of(wrapper: Token) -> str:
    return wrapper.text.replace("begin", "end", 1)
