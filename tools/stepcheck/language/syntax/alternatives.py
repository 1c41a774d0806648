"""`A \\text{ or } B` claims each of them wherever the others fail."""

from dataclasses import replace

from stepcheck.language.syntax.implications import SHARED_NOTES, Arrow
from stepcheck.language.syntax.steps import Side, Step
from stepcheck.language.syntax.tokens import deep
from stepcheck.source import Diagnostic

_OPPOSITES = {"=": r"\ne", r"\ne": "=", "<": r"\ge", r"\ge": "<", ">": r"\le", r"\le": ">"}
_UNCLEAR = (
    '"or" must join single equations or inequalities, which make up a whole claim or conclusion',
    r"Give the formula no label, \pm or other claim, or note it `say`.",
)


def join_alternatives(later: list[Step], steps: list[Step], arrows: list[Arrow]) -> None:
    """`later` are the steps of a formula that directly follow an "or"."""
    if not later:
        return
    whole = arrows[-1].right if arrows else steps
    if later != whole[1:] or not all(map(_is_plain, whole)):
        for step in steps:
            step.obstacle = Diagnostic(later[0].span, *_UNCLEAR)
        return
    notes, cases = whole[-1].notes, whole[-1].cases
    for step in whole:
        step.notes = step.notes or notes
        failing = (_opposite(other) for other in whole if other is not step)
        step.cases = [*dict.fromkeys((*step.cases, *cases)), *failing]
        step.is_alternative = True


def _is_plain(step: Step) -> bool:
    tokens = deep((*step.left.tokens, *step.right.tokens))
    return (
        step.sign.text in _OPPOSITES
        and not (step.previous or step.tags)
        and all(note.keyword in SHARED_NOTES for note in step.notes)
        and not any(token.text in (r"\pm", r"\mp") for token in tokens)
    )


def _opposite(step: Step) -> Side:
    sign = replace(step.sign, text=_OPPOSITES[step.sign.text])
    return Side((*step.left.tokens, sign, *step.right.tokens), step.right.source)
