"""Recursive descent from tokens to the layout tree."""

from collections.abc import Collection
from dataclasses import replace
from string import ascii_letters, digits

from stepcheck.tex import literals, nodes, table
from stepcheck.tex.lexer import Stream, Token, spelling
from stepcheck.tex.refusals import refusal
from stepcheck.tex.tree import (
    Accent,
    Annotated,
    Atom,
    Binomial,
    Fraction,
    Group,
    Items,
    Kind,
    Node,
    Root,
    Scripted,
    Table,
    Text,
)

MAX_DEPTH = 50

_DIGITS = frozenset(digits)
_LETTERS = frozenset(ascii_letters)
_SCRIPTS = ("_", "^", "'")
_CLOSERS = frozenset(["", "}", "&", "\\\\", r"\right", r"\intertext"]).union(
    (rf"\begin{{{name}}}" for name in table.WRAPPERS),
    (rf"\end{{{name}}}" for name in (*table.WRAPPERS, *table.TABLES, *table.TABLE_SYNONYMS)),
)
_RUN_ENDS = _CLOSERS.union(table.INFIXES)
_SILENT = frozenset([r"\tag", r"\label", r"\vphantom", r"\color"]).union(
    table.INVISIBLE, table.HINTS, table.FONT_SWITCHES
)
_NEGATIONS = {"=": r"\ne", r"\in": r"\notin", r"\perp": r"\not\perp"}
_ANGLES = {"<": r"\langle", ">": r"\rangle"}
_BARS = {r"\lvert": "|", r"\rvert": "|", r"\mid": "|", r"\lVert": r"\|", r"\rVert": r"\|"}
_SIDED = {"l|": r"\lvert", "r|": r"\rvert", r"l\|": r"\lVert", r"r\|": r"\rVert"}


class Parser:
    def __init__(self, stream: Stream, macro_names: Collection[str]) -> None:
        self.stream = stream
        self.macro_names = macro_names
        self.marks: list[tuple[Token, str]] = []  # each \tag and \label, until a row takes it
        self.depth = 0
        self.family, self.bold = "", False

    def sequence(self, closer: str = "") -> Items:
        """The nodes up to `closer`, or up to the end of the group or cell."""
        stream, family = self.stream, self.family
        items = self.run(closer)
        if stream.next.text in table.INFIXES:
            infix, below = stream.take(), self.run(closer)
            if stream.next.text in table.INFIXES:
                raise stream.error(stream.next, "this fraction is ambiguous", r"Use `\frac`.")
            if any(isinstance(node, Atom) and node.size == "middle" for node in items + below):
                raise stream.error(infix, r"`\middle` cuts this fraction", r"Use `\frac`.")
            build = Fraction if infix.text == r"\over" else Binomial
            start = min(infix.start, items[0].start) if items else infix.start
            both = build(nodes.unbraced(items), nodes.unbraced(below))
            items = (replace(both, start=start, end=max(infix.end, stream.last.end)),)
        self.family = family
        return items

    def run(self, closer: str) -> Items:
        stream = self.stream
        items: list[Node] = []
        while (text := stream.next.text) not in _RUN_ENDS and text != closer:
            if text in _SILENT:
                self.silent(stream.take())
            elif text in table.PHANTOMS:
                self.indent(stream.take(), items)
            elif text in _SCRIPTS:
                items.append(self.scripts(self.base(items)))
            elif text == r"\middle" and closer != r"\right":
                raise stream.error(stream.next, r"`\middle` needs a `\left` and a `\right`")
            else:
                nodes.append(items, self.node(greedy=True))
        if len(items) > 1:
            nodes.refuse_collisions(stream.source, tuple(items))
        return tuple(items)

    def silent(self, token: Token) -> None:
        if token.text in table.FONT_SWITCHES:
            self.family = table.FONT_SWITCHES[token.text]
        elif token.text == r"\vphantom":
            self.stream.argument()
        elif token.text == r"\color":
            literals.drop_colour(self.stream)
        elif token.text in table.HINTS:
            if self.stream.accept("["):
                self.stream.until("]")
        elif token.text not in table.INVISIBLE:
            self.stream.accept("*")
            self.marks.append((token, spelling(self.stream.argument())))

    def indent(self, phantom: Token, before: list[Node]) -> None:
        """A gap between two symbols would suggest a sign that is not there."""
        self.stream.argument()
        is_first = all(isinstance(node, Atom) and node.kind is Kind.SPACE for node in before)
        if not is_first and self.stream.next.text not in ("&", "\\\\"):
            raise refusal(self.stream, phantom, self.macro_names)

    def base(self, items: list[Node]) -> Node:
        match items[-1:]:
            case [] | [Atom(Kind.SPACE)]:
                return Group((), start=self.stream.next.start, end=self.stream.next.start)
        return items.pop()

    def scripts(self, base: Node) -> Node:
        stream = self.stream
        found: dict[str, Items] = {}
        while stream.next.text in _SCRIPTS or stream.next.text in _SILENT:
            token = stream.take()
            place = "_" if token.text == "_" else "^"
            if token.text in _SILENT:
                self.silent(token)
                continue
            if place in found:
                name = "subscript" if place == "_" else "superscript"
                raise stream.error(token, f"double {name}", "Add braces to show which is meant.")
            found[place] = self.primes() if token.text == "'" else self.argument()
            end = max(base.end, stream.last.end)
        return Scripted(base, found.get("_"), found.get("^"), start=base.start, end=end)

    def primes(self) -> Items:
        marks = [self.stream.last]
        while self.stream.accept("'"):
            marks.append(self.stream.last)
        primes = tuple(Atom(Kind.SYMBOL, r"\prime", start=m.start, end=m.end) for m in marks)
        return primes + (self.argument() if self.stream.accept("^") else ())

    def argument(self) -> Items:
        stream = self.stream
        if stream.next.text in _CLOSERS or stream.next.text in (*_SCRIPTS, r"\middle"):
            raise stream.error(stream.last, f"an argument is missing after `{stream.last.typed}`")
        return nodes.unbraced((self.node(greedy=False),))

    def enclosed(self, opener: Token, closer: str) -> Items:
        items = self.sequence(closer)
        self.close(opener, closer)
        return items

    def close(self, opener: Token, closer: str) -> None:
        if self.stream.next.text.startswith(r"\begin"):
            message = f"`{self.stream.next.typed}` must enclose the whole formula"
            raise self.stream.error(self.stream.next, message, "Move it outside all brackets.")
        if not self.stream.accept(closer):
            raise self.stream.unclosed(opener, closer)

    def node(self, greedy: bool) -> Node:
        """One node. As an argument without braces it is not greedy: `x^23` raises only the 2."""
        stream = self.stream
        after_dot = stream.last.text == "."
        token = stream.take()
        text = token.text
        if text in _DIGITS:
            return self.glyph(token, Kind.NUMBER, self.number() if greedy else text)
        if text == "." and greedy and not after_dot and stream.next.text in _DIGITS:
            return self.glyph(token, Kind.NUMBER, self.span(_DIGITS))
        if symbol := table.SYMBOLS.get(text):
            if symbol.kind is not Kind.LETTER:
                return Atom(symbol.kind, text, start=token.start, end=token.end)
            if greedy and self.family in ("rm", "op") and not self.bold and text in _LETTERS:
                text = self.span(_LETTERS | _DIGITS)
            return self.glyph(token, Kind.LETTER, text)
        self.depth += 1
        if self.depth > MAX_DEPTH:
            message = f"this formula is nested more than {MAX_DEPTH} levels deep"
            raise stream.error(token, message, "Give a name to an inner part.")
        node = self.structure(token)
        self.depth -= 1
        if text == "{" and not greedy and not isinstance(node, Group):
            return node  # the braces of an argument are no part of it
        return replace(node, start=token.start, end=max(token.end, stream.last.end))

    def span(self, characters: Collection[str]) -> str:
        """The token just taken, and all of `characters` that follow it."""
        text = self.stream.last.text
        while self.stream.next.text in characters:
            text += self.stream.take().text
        return text

    def number(self) -> str:
        stream = self.stream
        whole, last = self.span(_DIGITS), stream.last
        if stream.accept("."):
            if stream.next.text in _DIGITS:
                return whole + self.span(_DIGITS)
            stream.push([stream.last])
            stream.last = last
        return whole

    def glyph(self, first: Token, kind: Kind, text: str) -> Atom:
        font = nodes.font_of(text, self.family, self.bold)
        if font is None:
            raise self.stream.error(
                first,
                f"TeX has no `{text}` in {'bold ' * self.bold}`\\math{self.family}`",
                r"Use another font; `\mathcal` and `\mathbb` have only capital letters.",
            )
        return Atom(kind, text, font, start=first.start, end=max(first.end, self.stream.last.end))

    def structure(self, token: Token) -> Node:
        stream, text = self.stream, token.text
        if text == "{":
            return nodes.group(self.enclosed(token, "}"))
        if text in table.FONTS:
            return self.styled(table.FONTS[text])
        if text in table.FRACTIONS:
            return Fraction(self.argument(), self.argument(), table.FRACTIONS[text])
        if text in table.ACCENTS:
            return Accent(text, self.argument())
        if text in table.SIZES:
            size, side = table.SIZES[text]
            fence = self.delimiter()
            fence = _SIDED.get(side + _BARS.get(fence, fence), fence)
            return Atom(table.SYMBOLS[fence].kind, fence, size=size)
        if text in table.CITATIONS:
            return Text(literals.citation(stream))
        if text.startswith(r"\begin{"):
            return self.environment(token)
        match text:
            case r"\left":
                left, body = self.side(), self.enclosed(token, r"\right")
                return nodes.delimited(left, body, self.side())
            case r"\sqrt":
                degree = (
                    nodes.unbraced(self.enclosed(stream.last, "]")) if stream.accept("[") else None
                )
                return Root(self.argument(), degree)
            case r"\binom":
                return Binomial(self.argument(), self.argument())
            case r"\text" | r"\textbf":
                return self.text(token)
            case r"\textcolor":
                literals.drop_colour(stream)
                return nodes.group(self.argument())
            case r"\argmin" | r"\argmax":
                return Atom(Kind.LETTER, text[1:], "op")
            case r"\xrightarrow" if stream.next.text == "{":
                arrow = Atom(Kind.RELATION, r"\to", start=token.start, end=token.end)
                return Annotated(r"\overset", (arrow,), self.argument())
            case r"\boxed":
                return Annotated(text, self.argument())
            case r"\underbrace" | r"\overbrace":
                body, labelled = self.argument(), stream.accept("_" if "under" in text else "^")
                return Annotated(text, body, self.argument() if labelled else ())
            case r"\overset" | r"\underset":
                return self.stacked(token)
            case r"\substack" if stream.accept("{"):
                return Table("substack", self.rows(stream.last, "}", columns=1))
            case r"\mathop":
                return nodes.group(self.argument())
            case r"\hspace":
                literals.width(stream)
                return Atom(Kind.SPACE, r"\quad")
            case r"\not" if stream.next.text in _NEGATIONS:
                return Atom(Kind.RELATION, _NEGATIONS[stream.take().text])
        raise refusal(stream, token, self.macro_names)

    def text(self, command: Token) -> Node:
        """`\\text{if $x$}` is `\\text{if } x`."""
        outer = self.stream, self.family, self.bold
        runs = list(literals.runs(self.stream))
        if isinstance(words := runs[0], Text) and len(runs) == 1:
            bold_letter = command.text == r"\textbf" and words.text in _LETTERS
            return Atom(Kind.LETTER, words.text, "bf") if bold_letter else words
        items: list[Node] = []
        for run in runs:
            if isinstance(run, list):
                self.stream, self.family, self.bold = Stream(self.stream.source, run), "", False
                items += self.sequence()
                if self.stream.next.text:
                    raise refusal(self.stream, self.stream.next, self.macro_names)
            elif run.text.strip():
                items.append(run)
        self.stream, self.family, self.bold = outer
        return Group(tuple(items))

    def styled(self, font: str) -> Node:
        outer = self.family, self.bold
        if font == "op":
            self.stream.accept("*")
        self.family, self.bold = (self.family, True) if font == "bm" else (font, self.bold)
        items = self.argument()
        self.family, self.bold = outer
        return items[0] if len(items) == 1 else Group(items)

    def delimiter(self) -> str:
        command, token = self.stream.last, self.stream.take()
        if token.text == "{" and command.text in table.SIZES and self.stream.next.text:
            inner = self.stream.take()  # as in \big{(}
            token = inner if self.stream.accept("}") else token
        text = _ANGLES.get(token.text, token.text)
        symbol = table.SYMBOLS.get(text)
        if text == "/" or (symbol and symbol.kind in (Kind.OPEN, Kind.CLOSE, Kind.BAR)):
            return "|" if text == r"\mid" else text
        raise self.stream.error(
            token,
            f"`{command.typed}` needs a bracket or a bar, not `{token.typed}`",
            r"A printed brace is `\{` or `\}`." if text in "{}" else "",
        )

    def side(self) -> str:
        text = "." if self.stream.accept(".") else self.delimiter()
        return _BARS.get(text, text)

    def stacked(self, token: Token) -> Node:
        label, body = self.argument(), self.argument()
        match token.text, body:
            case r"\underset", [Atom(Kind.LARGE) as operator]:
                return Scripted(operator, label, None)
            case r"\underset", _ if nodes.is_arg_sign(body):
                return Scripted(nodes.group(body), label, None)
            case (r"\underset", _) | (_, [Atom(Kind.RELATION)]):
                return Annotated(token.text, body, label)
        message = f"`{token.typed}` can only put a remark above a relation sign"
        raise self.stream.error(token, message, "Use an accent or a superscript to make a name.")

    def environment(self, token: Token) -> Node:
        stream, typed = self.stream, token.text.removeprefix(r"\begin{")[:-1]
        name = table.TABLE_SYNONYMS.get(typed, typed)
        if name not in table.TABLES:
            raise refusal(stream, token, self.macro_names)
        if typed == "array" and set(spelling(stream.argument())) - set("lcr| "):
            raise stream.error(token, "an `array` needs its columns, as in `{lcr}`")
        return Table(name, self.rows(token, rf"\end{{{typed}}}", 2 if name == "cases" else None))

    def rows(
        self, opener: Token, closer: str, columns: int | None
    ) -> tuple[tuple[Items, ...], ...]:
        stream = self.stream
        rows = [[self.sequence()]]
        while stream.next.text in ("&", "\\\\"):
            if stream.take().text != "&":
                literals.row_gap(stream)
                rows.append([])
            elif len(rows[-1]) == columns:
                raise stream.error(stream.last, "this row has one `&` too many")
            rows[-1].append(self.sequence())
        self.close(opener, closer)
        return tuple(tuple(row) for row in rows if row != [()])
