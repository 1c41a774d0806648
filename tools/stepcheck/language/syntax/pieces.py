"""Cuts a formula into pieces: the stretches between commas, words, arrows and wide gaps."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from stepcheck.language.syntax.tokens import (
    DOTS,
    Token,
    Tokens,
    has_relation,
    listed,
    split,
    unmarked,
)

FORWARD, BACKWARD, BOTH_WAYS = ARROWS = (r"\Rightarrow", r"\Leftarrow", r"\iff")
_BOTH_WAYS_IN_WORDS = ("iff", "if and only if")
_PUNCTUATION = (",", ";", ".")
_MARKS = ("row", "cell", "space")


@dataclass(frozen=True)
class Piece:
    tokens: Tokens
    first_row: int
    last_row: int
    # Whether a `\quad`, a column, a row or a stop sets it off from the maths before it.
    is_set_off: bool
    # The column that one of its relation signs opens, as in `&=`, or 0 if none does.
    column: int = 0
    is_bracketed: bool = False

    @property
    def start(self) -> int:
        return self.tokens[0].start

    @property
    def words(self) -> str:
        """What it says, if it is text."""
        return self.tokens[0].text.lower() if self.tokens[0].kind == "text" else ""

    @property
    def is_arrow(self) -> bool:
        return self.tokens[0].text in ARROWS


def pieces_of(tokens: Tokens) -> Iterator[Piece]:
    """`tokens` is a whole formula, with its marks. Words and arrows are pieces of their own."""
    tokens = _without_end_of_proof(tokens)
    tokens = _system(tokens) or tokens
    columns = dict(_aligned_signs(tokens))
    piece: list[Token] = []
    row = first_row = last_row = 0
    set_off = follows = after_dots = False
    for at, token in enumerate((*tokens, Token("end", "."))):
        is_mark = token.kind in _MARKS
        ends_listing = after_dots and follows and token.kind == "row"
        if piece and (
            ends_listing or (_breaks(piece, tokens[at:], follows) if is_mark else _separates(token))
        ):
            after_dots = piece[-1].text in DOTS
            bare = _unwrapped(tuple(piece))
            for at_comma, part in enumerate(filter(None, listed(bare))):
                column = next((columns[t.start] for t in part if t.start in columns), 0)
                is_set_off = set_off and not at_comma
                yield Piece(part, first_row, last_row, is_set_off, column, bare != tuple(piece))
            piece, set_off, follows = [], False, True
        if token.kind == "row":
            row, follows = row + 1, False
        if is_mark:
            set_off |= not piece
        elif not _separates(token):
            first_row, last_row = first_row if piece else row, row
            piece.append(token)
        elif token.text == r"\forall":
            yield Piece((replace(token, kind="text", text="for all"),), row, row, set_off)
        elif token.kind == "text" and token.text.lower() in _BOTH_WAYS_IN_WORDS:
            yield Piece((replace(token, kind="relation", text=BOTH_WAYS),), row, row, set_off)
        elif token.text not in _PUNCTUATION:
            yield Piece((token,), row, row, set_off)
        elif token.text != ",":
            set_off = True


def _without_end_of_proof(tokens: Tokens) -> Tokens:
    match tokens:
        case [*rest, Token("space"), Token(text=r"\square" | r"\blacksquare")]:
            return tuple(rest)
    return tokens


def _aligned_signs(tokens: Tokens) -> Iterator[tuple[int, int]]:
    """The offset and the column of each relation sign that opens a cell."""
    for row in split(tokens, lambda token: token.kind == "row"):
        for column, cell in enumerate(split(row, lambda token: token.kind == "cell")):
            if has_relation(cell[:1]):
                yield cell[0].start, column


def _separates(token: Token) -> bool:
    return token.kind == "text" or token.text in (*_PUNCTUATION, *ARROWS, r"\forall")


def _system(tokens: Tokens) -> Tokens:
    """The rows of a formula that is nothing but a `cases` with a relation in each row."""
    match [token for token in unmarked(tokens) if token.text not in _PUNCTUATION]:
        case [Token("table", "cases", rows)]:
            found: list[Token] = []
            for first, *others in rows:
                rest = tuple(token for cell in others for token in cell.inner)
                aligned = has_relation(rest[:1]) or has_relation(first.inner[-1:])
                if not (aligned or has_relation(first.inner)):
                    return ()
                found += (Token("row"), *first.inner, Token("cell", "&" if aligned else "&&"))
                found += rest
            return tuple(found)
    return ()


def _unwrapped(piece: Tokens) -> Tokens:
    match piece:
        case [Token("bracket", "(" | "[", [inside])] if has_relation(inside):
            return _unwrapped(inside)
    return piece


def _skips_left_side(rest: Tokens) -> bool:
    """As the second chain does in `&= a & &= b`."""
    return [token.text for token in rest[:2]] == ["&&", "&"]


def _breaks(piece: list[Token], rest: Tokens, follows: bool) -> bool:
    """Whether the piece ends at the mark that opens `rest`. It may follow another on its row."""
    mark = rest[0]
    if mark.text == "&" or piece[-1].kind in ("relation", "binary"):
        return False
    row = split(rest[1:], lambda token: token.kind == "row")[0]
    ahead = unmarked(split(row, _separates)[0])
    is_statement = has_relation(_unwrapped(tuple(piece)))
    if not ahead:
        return False
    if ahead[0].kind == "relation":
        return is_statement and (mark.kind == "row" or follows or _skips_left_side(rest))
    if ahead[0].kind == "binary" and not (ahead[0].text == "-" and row[0] is ahead[0]):
        return False
    return (is_statement or follows) and has_relation(_unwrapped(ahead))
