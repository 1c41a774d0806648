"""Cuts a formula into steps, and gives each its notes, labels and printed conditions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from stepcheck.language.syntax.notes import Note, read_notes
from stepcheck.language.syntax.steps import Side, Step
from stepcheck.language.syntax.tokens import (
    CONDITION_WORDS,
    DOTS,
    LINKING_WORDS,
    Token,
    Tokens,
    has_relation,
    of_layout,
    sides_of,
    signs_of,
    split,
    unmarked,
)
from stepcheck.source import Diagnostic, Excerpt
from stepcheck.tex.tree import Layout

_INEQUALITIES = ("<", ">", r"\le", r"\ge", r"\ne")
_REMARKS = ("(", "[", "by ", "using ", "from ", "since ", "because ")


def steps_of(
    layout: Layout, formula: int, before: Step | None, indices: frozenset[str]
) -> list[Step]:
    """`before` is the last step of the previous display, which this formula may continue."""
    source = layout.source
    notes = [
        (comment.start, note)
        for comment in layout.comments
        for note in read_notes(_comment(source, comment.start, comment.text))
    ]
    cutter = _Cutter(source, formula, before, indices, notes)
    pieces = list(_pieces(of_layout(layout)))
    cutter.cut(pieces)
    steps = cutter.steps
    for offset, note in notes:
        if step := _last_before(steps, offset):
            step.notes.append(note)
        elif steps or note.keyword not in ("say", "skip", "#"):
            message = f"there is no step before this `{note.keyword}` note"
            raise Diagnostic(source.span(offset), message, "Put it after a relation sign.")
    ends = [row.start for row in layout.rows[1:]] + [len(source.text)]
    for row, end in zip(layout.rows, ends, strict=False):
        if step := _last_before(steps, end) or next(iter(steps), None):
            step.tags += filter(None, (row.tag, row.label))
    if not any(note.keyword in ("say", "skip") for _, note in notes):
        for piece in pieces:
            _refuse_hidden(piece, source)
    return steps


def _comment(source: Excerpt, start: int, text: str) -> Excerpt:
    at = source.text.find(text, start)
    return source.part(at, at + len(text))


def _last_before(steps: list[Step], offset: int) -> Step | None:
    return next((step for step in reversed(steps) if step.sign.start < offset), None)


def _refuse_hidden(tokens: Tokens, source: Excerpt) -> None:
    """A relation inside a table, a bracket or words would otherwise go by unchecked."""
    for before, token in zip((Token(""), *tokens), tokens, strict=False):
        parts = token.parts
        if token.kind == "table":
            cells = (row[: 1 if token.text == "cases" else None] for row in token.parts)
            parts = tuple(cell.inner for row in cells for cell in row)
        elif token.kind in ("sub", "sup") or (
            token.kind == "bracket" and _holds_event(before, token)
        ):
            continue
        in_words = (
            token.kind == "text"
            and not token.text.startswith(_REMARKS)
            and any(sign in token.text for sign in "=<>≤≥")
        )
        if in_words or any(map(has_relation, parts)):
            raise Diagnostic(
                source.span(token.start),
                "the relation in here is no step, so it cannot be checked",
                "Put it on the main line, using `aligned` for several, or note the formula `say`.",
            )
        for part in parts:
            _refuse_hidden(part, source)


def _holds_event(before: Token, bracket: Token) -> bool:
    """As in `p(t = 1)` and `\\{x : x > 0\\}`, where a relation asserts nothing."""
    is_set = bracket.text == r"\{" and any(t.text in (":", "|", r"\mid") for t in bracket.inner)
    return is_set or before.kind in ("letter", "function", "sub", "sup", "number")


def _pieces(tokens: Tokens) -> Iterator[Tokens]:
    """The stretches between commas, words and breaks. A stretch of words is a piece of its own."""
    piece: list[Token] = []
    for at, token in enumerate(tokens):
        ends = token.text in (",", ";", ".", r"\forall") or token.kind == "text"
        if ends or (token.kind in ("row", "cell", "space") and _breaks(piece, tokens, at)):
            yield from filter(None, [_unwrapped(tuple(piece))])
            piece = []
            if token.kind == "text" or token.text == r"\forall":
                yield (replace(token, kind="text", text=token.text.replace(r"\forall", "for all")),)
        elif token.kind not in ("row", "cell", "space"):
            piece.append(token)
    yield from filter(None, [_unwrapped(tuple(piece))])


def _unwrapped(piece: Tokens) -> Tokens:
    match piece:
        case [Token("bracket", "(" | "[", [inside])] if has_relation(inside):
            return _unwrapped(inside)
    return piece


def _breaks(piece: list[Token], tokens: Tokens, at: int) -> bool:
    """Whether a new claim starts at this row, column pair or wide space."""
    mark = tokens[at]
    if mark.text == "&" or not piece or piece[-1].kind in ("relation", "binary"):
        return False
    end = next((k for k in range(at + 1, len(tokens)) if tokens[k].kind == "row"), len(tokens))
    row = tokens[at + 1 : end]
    ahead = unmarked(split(row, lambda token: token.text == "," or token.kind == "text")[0])
    if not ahead or ahead[0].kind == "relation" or not has_relation(tuple(piece)):
        return False
    if ahead[0].kind == "binary" and not (ahead[0].text == "-" and row[0] is ahead[0]):
        return False
    return has_relation(_unwrapped(ahead))


@dataclass
class _Cutter:
    source: Excerpt
    formula: int
    before: Step | None
    indices: frozenset[str]
    notes: list[tuple[int, Note]]
    steps: list[Step] = field(default_factory=list)

    def cut(self, pieces: list[Tokens]) -> None:
        conditional, at = False, 0
        strays: list[Tokens] = []
        while at < len(pieces):
            piece = pieces[at]
            if length := self._range(pieces[at:]):
                at += length
                continue
            at += 1
            if piece[0].kind == "text":
                words = piece[0].text.lower()
                conditional = words in CONDITION_WORDS or (conditional and words == "and")
                if not (conditional or words in LINKING_WORDS or words.startswith(_REMARKS)):
                    strays.append(piece)
            elif not has_relation(piece):
                strays += [] if conditional else [piece]
            elif self.steps and (conditional or self._is_case(piece)):
                self._restrict(piece)
            else:
                self._chain(piece)
        for step in self.steps if strays else ():
            step.obstacle = Diagnostic(
                self.source.span(strays[0][0].start),
                f"`{Side(strays[0], self.source).text}` stands beside a relation but is in no step",
                "Give each claim its own relation and put words outside, or note it `say`.",
            )

    def _range(self, pieces: list[Tokens]) -> int:
        """How many pieces make up a range such as `j, k = 1, ..., K`, which is no step."""
        names = next((at for at, piece in enumerate(pieces[:4]) if len(piece) > 1), 0)
        match pieces[names]:
            case [Token("letter"), Token(text=r"\in"), Token("bracket", r"\{", [members])]:
                return (names + 1) * any(token.text in DOTS for token in members)
            case [Token("letter") as name, Token(text="=") as sign, *first] if first:
                rest = pieces[names + 1 : names + 6]
            case _:
                return 0
        count = next((k for k, p in enumerate(rest) if has_relation(p) or p[0].kind == "text"), 5)
        values = rest[:count]
        dotted = any(value[0].text in DOTS for value in values)
        if not values or has_relation(tuple(first)) or not (dotted or name.text in self.indices):
            return 0
        for letter in [piece[0] for piece in pieces[: names + 1]]:
            if letter.text in self.indices and values[-1][0].text not in DOTS:
                below = replace(sign, text=r"\le")
                self._restrict((*first, below, letter, below, *values[-1]))
        return names + 1 + len(values)

    def _is_case(self, piece: Tokens) -> bool:
        """Whether a relation after a claim says where the claim holds."""
        letters = {token.text for token in piece if token.kind == "letter"}
        sides = sides_of(piece)
        if not all(sides) or any(token.parts for token in piece):
            return False
        if any(len(side) == 1 and side[0].text in self.indices for side in sides):
            return True
        own_note = any(
            offset > piece[0].start and note.keyword in ("from", "assume", "say", "skip")
            for offset, note in self.notes
        )
        ordering = all(token.text in _INEQUALITIES for token in piece if token.kind == "relation")
        claim = "".join(step.tex for step in self.steps[-1].chain())
        simple = all(len([token for token in side if token.text != "-"]) == 1 for side in sides)
        mentioned = bool(letters) and all(letter in claim for letter in letters)
        return ordering and simple and mentioned and not own_note

    def _restrict(self, condition: Tokens) -> None:
        for step in self.steps[-1].chain() if self.steps else ():
            if step.formula == self.formula:
                step.cases.append(Side(condition, self.source))

    def _chain(self, piece: Tokens) -> None:
        signs = signs_of(piece)
        sides = [Side(side, self.source) for side in sides_of(piece)]
        if not any(side.tokens for side in sides):
            return  # a sign that the prose talks about
        previous = None
        if not sides[0].tokens and (previous := self.steps[-1] if self.steps else self.before):
            sides[0] = previous.right
        for sign, left, right in zip(signs, sides, sides[1:], strict=False):
            previous = Step(sign, left, right, self.formula, previous)
            self.steps.append(previous)
