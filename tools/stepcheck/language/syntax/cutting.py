"""Tells the claims of a formula from their conditions, and cuts each claim into steps."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from stepcheck.language.syntax.implications import Arrow
from stepcheck.language.syntax.notes import ROLES, Note
from stepcheck.language.syntax.pieces import FORWARD, Piece
from stepcheck.language.syntax.ranges import Ranges
from stepcheck.language.syntax.steps import Side, Step, chained, last_in_line
from stepcheck.language.syntax.tokens import (
    CONCLUDING_WORDS,
    CONDITION_WORDS,
    LINKING_WORDS,
    REASON_WORDS,
    Tokens,
    deep,
    has_relation,
    sides_of,
    signs_of,
)
from stepcheck.source import Diagnostic, Excerpt

_REMARKS = ("(", "[", "by ", "using ", "from ", "since ", "because ")
_ASIDE_WORDS = ("where", "with", *REASON_WORDS)
_STRAY = (
    "stands beside a relation but is in no step",
    "Give each claim its own relation and put words outside, or note it `say`.",
)
_AMBIGUOUS = (
    "could be another condition or another claim",
    r"Put `\text{ and }` before a condition, or `\quad` before a claim.",
)
_MAYBE_SHARED = (
    'may or may not restrict the names before "and"',
    r"Write `\text{for } x, y > 0` for both, or `\text{for all } x \text{ when } y > 0` for one.",
)
_UNLESS, _OR = "unless", "or"
_NO_EXCEPTION = (
    'follows "unless", which takes one equation at the end of the row',
    r"Say where the claim holds, as in `\text{for } x > 0`.",
)
_MISPLACED = (
    "is a condition, but follows no claim in its row",
    r"Put it after the claim, as in `... \quad \text{for } x > 0`, or note it `say`.",
)


@dataclass
class _Context:
    """What the row has said so far, which decides what the next relation is."""

    # The words directly before it.
    words: str = ""
    has_claim: bool = False
    # After "so" or an arrow.
    concludes: bool = False
    # After a condition; and after one that a word introduced.
    in_conditions: bool = False
    in_worded_conditions: bool = False
    # The `x` of `for x, y > 0`.
    names: list[Tokens] = field(default_factory=list)


@dataclass
class Cutter:
    source: Excerpt
    formula: int
    # The last step of the previous display, which this formula may continue.
    before: Step | None
    ranges: Ranges
    notes: list[tuple[int, Note]]
    pieces: list[Piece]
    steps: list[Step] = field(default_factory=list)
    arrows: list[Arrow] = field(default_factory=list)
    # The conditions and ranges, whose signs are accounted for although they are no steps.
    conditions: list[Piece] = field(default_factory=list)
    # The steps that directly follow an "or".
    alternatives: list[Step] = field(default_factory=list)
    _context: _Context = field(default_factory=_Context)
    # The steps that an arrow would take as given, and all those that arrows join to them.
    _clause: list[Step] = field(default_factory=list)
    _implication: list[Step] = field(default_factory=list)
    # The row in which each step ends.
    _rows: dict[Step, int] = field(default_factory=dict)
    _obstacles: list[Diagnostic] = field(default_factory=list)
    # The last claim that is no aside, and where the chain that is aligned in each column ends.
    _in_line: Piece | None = None
    _ends: dict[int, Step] = field(default_factory=dict)

    def cut(self) -> None:
        at = 0
        while at < len(self.pieces):
            if at and self.pieces[at].first_row > self.pieces[at - 1].last_row:
                self._start_row(self.pieces[at - 1], self.pieces[at])
            at += self._take(at)
        for step in self.steps if self._obstacles else ():
            step.obstacle = self._obstacles[0]

    def _start_row(self, last: Piece, first: Piece) -> None:
        said = self._context
        self._context = _Context(said.words, concludes=last.is_arrow or bool(said.words))
        if not (last.is_arrow or has_relation(first.tokens[:1]) or said.words == "and"):
            self._start_clause()

    def _start_clause(self) -> None:
        self._clause, self._implication = [], []

    def _take(self, at: int) -> int:
        """Places the piece at `at`, and returns how many pieces that took."""
        piece, context = self.pieces[at], self._context
        listing = self.ranges.listing(self.pieces[at:])
        if context.words == _OR and (listing or not has_relation(piece.tokens[1:])):
            self._object(piece, *_STRAY)
        if listing:
            if context.has_claim or self.steps:
                self._restrict(piece, *listing.conditions)
            self.conditions += self.pieces[at : at + listing.length]
            context.words = ""
            return listing.length
        if piece.words:
            self._read_words(piece)
            return 1
        if piece.is_arrow:
            self._read_arrow(piece)
        elif not has_relation(piece.tokens):
            self._read_name(piece)
        elif context.words == _UNLESS:
            self._read_exception(at)
        elif not self._is_condition(at):
            self._read_claim(at)
        elif context.has_claim:
            self._read_condition(piece)
        else:
            self._object(piece, *_MISPLACED)
            self._read_claim(at)
        self._context.words = ""
        return 1

    def _read_words(self, piece: Piece) -> None:
        context, words = self._context, piece.words
        context.words = words
        if words in CONCLUDING_WORDS:
            self._context = _Context(words, concludes=True)
            self._start_clause()
        elif words == _OR:
            if context.in_conditions or not context.has_claim or piece is self.pieces[-1]:
                self._object(piece, *_STRAY)
        elif not (words in (*CONDITION_WORDS, *LINKING_WORDS, _UNLESS) or _is_remark(words)):
            self._object(piece, *_STRAY)
        if words != "and":
            context.names = []
        if words not in ("and", "with"):
            context.in_conditions = context.in_worded_conditions = False

    def _read_arrow(self, piece: Piece) -> None:
        given, self._clause = self._clause, []
        self.arrows.append(Arrow(piece.tokens[0], given, self._clause))
        self._implication = self._implication or list(given)
        self._context = _Context(concludes=True)

    def _read_name(self, piece: Piece) -> None:
        context = self._context
        if context.words in CONDITION_WORDS or (context.names and not piece.is_set_off):
            context.names.append(piece.tokens)
            context.in_conditions, context.in_worded_conditions = True, False
        else:
            self._object(piece, *_STRAY)

    def _is_condition(self, at: int) -> bool:
        piece, context = self.pieces[at], self._context
        if context.words in CONDITION_WORDS:
            return True
        if not context.has_claim:
            return False
        has_own = any(other.words in CONDITION_WORDS for other in self.pieces[at + 1 : at + 2])
        if context.in_worded_conditions and not piece.is_set_off:
            if self.ranges.of_index(piece.tokens) or self.ranges.of_symbol(piece.tokens):
                return True
            if not (has_own or context.words):
                self._object(piece, *_AMBIGUOUS)
            return not has_own
        may_follow = context.in_conditions or context.words in ("", "where", "with")
        if not may_follow or self._is_noted_apart(at) or self._is_implied_back(at):
            return False
        if self.ranges.of_index(piece.tokens):
            return True
        is_open = context.in_conditions or not context.concludes
        return is_open and not has_own and self.ranges.of_symbol(piece.tokens)

    def _is_implied_back(self, at: int) -> bool:
        """As `y > 0` is in `x > 0, y > 0 \\iff x y > 0`, where the way back has to show it."""
        if self.ranges.of_index(self.pieces[at].tokens):
            return False
        for piece in self.pieces[at + 1 :]:
            if piece.is_arrow:
                return piece.tokens[0].text != FORWARD
            if piece.first_row > self.pieces[at].last_row or (
                piece.is_set_off and self._implication
            ):
                break
        return False

    def _is_noted_apart(self, at: int) -> bool:
        """Whether the claim has its note already, so that a note after this piece is its own."""
        claim, start = self.steps[-1], self.pieces[at].start
        end = next((piece.start for piece in self.pieces[at + 1 :]), len(self.source.text))
        places = [place for place, note in self.notes if note.keyword in (*ROLES, "from")]
        is_noted = claim.role == "def" or any(claim.sign.start < place < start for place in places)
        return is_noted and any(start < place < end for place in places)

    def _read_condition(self, piece: Piece) -> None:
        context = self._context
        name = sides_of(piece.tokens)[0]
        shares = self.ranges.is_variable(name) and not piece.is_set_off
        bound = piece.tokens[len(name) :]
        letters = {token.text for token in deep(bound)}
        # In `for all x, y < 2x` the bound is one on y alone.
        names = (other for other in context.names if shares and other[0].text not in letters)
        others = [(*other, *bound) for other in names]
        if others and context.words == "and":
            self._object(piece, *_MAYBE_SHARED)
        context.in_worded_conditions |= context.words in CONDITION_WORDS or bool(others)
        self._restrict(piece, *others, piece.tokens)
        self.conditions.append(piece)

    def _read_exception(self, at: int) -> None:
        """The opposite of one relation is a condition. That of several would need an "or"."""
        piece = self.pieces[at]
        signs = signs_of(piece.tokens)
        is_last = all(other.first_row > piece.last_row for other in self.pieces[at + 1 :])
        if is_last and [sign.text for sign in signs] == ["="]:
            unequal = replace(signs[0], text=r"\ne")
            self._restrict(piece, tuple(unequal if t is signs[0] else t for t in piece.tokens))
        else:
            self._object(piece, *_NO_EXCEPTION)
        self.conditions.append(piece)

    def _restrict(self, piece: Piece, *conditions: Tokens) -> None:
        if not self._context.has_claim or piece.last_row > piece.first_row:
            self._object(piece, *_MISPLACED)
            return
        steps = self._implication or self.steps[-1].chain()[::-1]
        newest = steps[-1].cases.copy()
        for step in reversed(steps):
            if self._rows.get(step) != piece.first_row or step.cases != newest:
                break  # it ends in another row, or has conditions of its own
            step.cases += (Side(condition, self.source) for condition in conditions)
        self._context.in_conditions, self._context.names = True, []

    def _read_claim(self, at: int) -> None:
        piece = self.pieces[at]
        if self._implication and self._clause and self._opens_implication(at):
            self._start_clause()
        previous = self._ends.get(piece.column) or last_in_line(self.steps) or self.before
        steps = chained(piece.tokens, self.source, self.formula, previous)
        if self._is_aside(piece):
            for step in steps:
                step.is_aside = True
        elif steps:
            self._extend_line(piece, steps)
        self.steps += steps
        self._rows.update(dict.fromkeys(steps, piece.last_row))
        if self._context.words == _OR:
            self.alternatives += steps
        self._clause += steps
        if self._implication:
            self._implication += steps
        self._context = _Context(has_claim=bool(steps), concludes=self._context.concludes)

    def _is_aside(self, piece: Piece) -> bool:
        """As `c = d` is in `a &= b && \\text{since } c = d`."""
        claim, words = self._in_line, self._context.words
        if not claim or claim.last_row < piece.first_row or has_relation(piece.tokens[:1]):
            return False
        is_beside_aligned = bool(claim.column) and not self._context.concludes
        return not piece.column and (piece.is_bracketed or _is_remark(words) or is_beside_aligned)

    def _extend_line(self, piece: Piece, steps: list[Step]) -> None:
        columns = [column for column, end in self._ends.items() if end is steps[0].previous]
        if columns or piece.column:
            self._ends.update(dict.fromkeys(columns or [piece.column], steps[-1]))
        else:
            self._ends.clear()
        self._in_line = piece

    def _opens_implication(self, at: int) -> bool:
        """As `C` does in `A \\Rightarrow B, \\quad C \\Rightarrow D`."""
        piece = self.pieces[at]
        later = (other for other in self.pieces[at:] if other.first_row == piece.last_row)
        is_new = piece.is_set_off and not has_relation(piece.tokens[:1])
        return is_new and any(other.is_arrow for other in later)

    def _object(self, piece: Piece, fault: str, remedy: str) -> None:
        message = f"`{Side(piece.tokens, self.source).text}` {fault}"
        self._obstacles.append(Diagnostic(self.source.span(piece.start), message, remedy))


def _is_remark(words: str) -> bool:
    return words in _ASIDE_WORDS or words.startswith(_REMARKS)
