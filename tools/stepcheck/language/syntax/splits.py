"""Refuses a relation that is printed in several formulas, or partly as prose."""

import re
from collections.abc import Iterator, Mapping, Sequence

from stepcheck.language.syntax.tokens import Tokens, deep, of_layout, unmarked
from stepcheck.manuscript import Formula
from stepcheck.source import Diagnostic
from stepcheck.tex.tree import Layout

# `<` and `>` need a space, since they also belong to HTML and to typed arrows.
_SIGN = "[=＝≠≤≥≦≧≈≃≡∝]"
_OPERATOR = r"(?:[+×−/*·]| - )"
_SIGN_AFTER = re.compile(rf" *(?:[<>!:]?{_SIGN}(?![=>])|[<>](?:[ \d]|$))")
_SIGN_BEFORE = re.compile(rf"(?:(?<!=){_SIGN}|(?<![^ \d])[<>]) *\Z")
_TERM_AFTER = re.compile(rf" *{_OPERATOR} *(?:\d|\Z)")
_TERM_BEFORE = re.compile(rf"(?:\d|\A) *{_OPERATOR} *\Z")
_NEAR = 12  # characters of prose


def splits(
    formulas: Sequence[Formula], layouts: Mapping[int, Layout]
) -> Iterator[tuple[Diagnostic, int]]:
    """Each complaint, with the number of its formula."""
    for number, layout in layouts.items():
        formula, following = formulas[number], layouts.get(number + 1)
        if _runs_into_prose(formula, layout) or (
            following and _runs_on(formula, layout, formulas[number + 1], following)
        ):
            message = "a relation runs on outside this formula, so it cannot be checked"
            remedy = "Put the whole of it in one formula, or put a word between the two."
            yield Diagnostic(formula.source.span(), message, remedy), number


def _runs_into_prose(formula: Formula, layout: Layout) -> bool:
    before, after = formula.before[-_NEAR:], formula.after[:_NEAR]
    is_only_sign = re.fullmatch(_SIGN, formula.after.strip())
    if is_only_sign or _SIGN_BEFORE.search(before) or _SIGN_AFTER.match(after):
        return True
    if _TERM_BEFORE.search(before) or _TERM_AFTER.match(after):
        return _has_sign(_tokens(layout))
    return after.lstrip(" ")[:1].isdigit() and _is_lone_sign(_tokens(layout))


def _runs_on(formula: Formula, layout: Layout, following: Formula, next_layout: Layout) -> bool:
    if formula.after.strip():
        return False
    first, second = _tokens(layout), _tokens(next_layout)
    if not (first and second):
        return False
    goes_on = second[0].kind == "binary" and not (second[0].text == "-" and _has_sign(second))
    if _is_lone_sign(first):
        return True
    if formula.display or following.display:
        return goes_on and _has_sign(first)
    if "\n" in formula.after:
        return False
    return _has_sign(first) != _has_sign(second) or (goes_on and _has_sign(first))


def _tokens(layout: Layout) -> Tokens:
    return unmarked(of_layout(layout))


def _has_sign(tokens: Tokens) -> bool:
    outer = (token for token in tokens if token.kind not in ("sub", "sup"))
    return any(token.kind == "relation" for token in deep(tuple(outer)))


def _is_lone_sign(tokens: Tokens) -> bool:
    return [token.kind for token in tokens] == ["relation"]
