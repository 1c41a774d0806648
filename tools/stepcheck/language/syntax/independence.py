"""The commas in `a, b \\perp c \\mid d, e` part variables, and not claims."""

from stepcheck.language.syntax.pieces import ARROWS
from stepcheck.language.syntax.tokens import Token, Tokens, unmarked
from stepcheck.source import Diagnostic, Excerpt
from stepcheck.tex.table import INDEPENDENT, NEGATED

INDEPENDENCE_SIGNS = (INDEPENDENT, r"\perp")
DEPENDENCE_SIGNS = tuple(NEGATED + sign for sign in INDEPENDENCE_SIGNS)
PERPENDICULARS = INDEPENDENCE_SIGNS + DEPENDENCE_SIGNS


def with_lists_grouped(tokens: Tokens, source: Excerpt) -> Tokens:
    """A formula in which each side of an independence that has commas is one set."""
    for at in reversed([at for at, token in enumerate(tokens) if token.text in PERPENDICULARS]):
        after, before = _side(tokens[at + 1 :], source), _side(tokens[:at][::-1], source)[::-1]
        rest = tokens[at + 1 + len(after) :]
        tokens = (*tokens[: at - len(before)], *_as_set(before), tokens[at], *_as_set(after), *rest)
    return tokens


def _side(outwards: Tokens, source: Excerpt) -> Tokens:
    """The tokens next to the sign, as far as a gap, a word or an arrow."""
    side: list[Token] = []
    for token in outwards:
        is_gap = token.kind in ("row", "space") or (token.kind == "cell" and token.text != "&")
        if is_gap or token.kind == "text" or token.text in (".", ";", r"\forall", *ARROWS):
            break
        if token.kind == "relation" and not any(each.text == "," for each in side):
            break
        if token.kind == "relation":
            message = "it is unclear where this independence ends and its neighbour starts"
            raise Diagnostic(source.span(token.start), message, r"Put `, \quad` between them.")
        side.append(token)
    while side and (side[-1].text == "," or side[-1].kind == "cell"):
        side.pop()
    return tuple(side)


def _as_set(side: Tokens) -> Tokens:
    inside = unmarked(side)
    if not any(token.text == "," for token in inside):
        return side
    return (Token("bracket", r"\{", (inside,), inside[0].start, inside[-1].end),)
