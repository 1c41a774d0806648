"""Step notes: the TeX comments that say what kind of step a relation is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from stepcheck.source import Diagnostic, Excerpt, nearest

LABEL = r"[\w.:*'-]+"
# Each keyword, with the pattern of what follows it and an example.
GRAMMAR = {
    "def": (r"(?:for\s+(.+))?", "def"),
    "assume": (r"(?:for\s+(.+))?", r"assume for \mathbf{w}"),
    "#": (f"({LABEL})", "#name"),
    "from": (rf"(#?{LABEL}(?:\s*,\s*#?{LABEL})*)", "from first, second"),
    "when": ("(.+)", r"when j \ne k"),
    "tested": (r"(.*(?:[=<>≤≥≠]|\\(?:[lgn]eq?|in|succ|prec)).*)", "tested D = 1"),
    "const": (r"in\s+(.+)", r"const in \mathbf{w}"),
    "as": (r"(.+(?:->|\\to|→).+)", "as x -> 0, error O(x^2)"),
    "in": ("general", "in general"),
    "goal": ("", "goal"),
    "proves": (rf"(#?{LABEL}(?:\s*,\s*#?{LABEL})*)", "proves 4.159"),
    "by": (r"([A-Za-z_]\w*)", "by function_name"),
    "say": ("", "say"),
    "skip": (r":\s*(.+)", "skip: the reason"),
}
ROLES = ("def", "assume", "goal", "say", "skip", "by")
# Ordinary comments start with these words too: "by symmetry of the kernel", "as before".
_ALSO_PROSE = ("by", "as", "in", "tested")
_MISSPELT = {"assumption": "assume", "definition": "def", "define": "def", "defn": "def"} | {
    "said": "say",
    "skipped": "skip",
}


@dataclass(frozen=True)
class Note:
    keyword: str
    argument: Excerpt

    @property
    def labels(self) -> list[str]:
        return [label.strip().lstrip("#") for label in self.argument.text.split(",")]


def read_notes(comment: Excerpt) -> list[Note]:
    """The notes in a comment. An ordinary comment has none."""
    clauses = list(_clauses(comment))
    notes = [note for clause in clauses if (note := _note(clause))]
    if notes and len(notes) < len(clauses):
        stray = next(clause for clause in clauses if not _note(clause))
        raise Diagnostic(
            stray.span(), f"`{stray.text}` is not a note", f"The notes are {', '.join(GRAMMAR)}."
        )
    return notes


def _clauses(comment: Excerpt) -> Iterator[Excerpt]:
    # The reason of a skip is free text, so it runs to the end. `\;` is a space.
    for match in re.finditer(r"skip\s*:.*|[^;\s%](?:\\;|[^;])*", comment.text):
        yield comment.part(match.start(), match.start() + len(match[0].rstrip()))


def _note(clause: Excerpt) -> Note | None:
    head = re.match(r"(#|[A-Za-z]+)\s*", clause.text)
    if not head:
        return None
    keyword, rest = head[1], clause.text[head.end() :]
    if keyword not in GRAMMAR:
        lower = keyword.lower()
        near = _MISSPELT.get(lower) or nearest(lower, GRAMMAR, cutoff=0.74)
        if near and (re.fullmatch(GRAMMAR[near][0], rest) or near == "skip" == lower):
            if near in ("when", "tested") and not re.search(r"[=<>\\]", rest):
                return None
            raise Diagnostic(clause.span(), f"`{keyword}` is not a note", f"Did you mean `{near}`?")
        return None
    pattern, example = GRAMMAR[keyword]
    if match := re.fullmatch(pattern, rest):
        start, end = match.span(1) if match.lastindex else (len(rest), len(rest))
        return Note(keyword, clause.part(head.end() + start, head.end() + end))
    if keyword in _ALSO_PROSE:
        return None
    raise Diagnostic(
        clause.span(),
        f"this `{keyword}` note cannot be read",
        f"Write it like `{example}`, with `;` between notes, or reword an ordinary comment.",
    )
