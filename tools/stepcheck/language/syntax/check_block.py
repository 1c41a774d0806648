"""The syntax of a `check` block: one `NAMES : TYPE CLAUSES`, `NAMES ~ LAW` or `use` a line."""

import re
from dataclasses import dataclass

from stepcheck.manuscript.check_rows import rows_of as rows_of
from stepcheck.manuscript.check_rows import stripped as stripped
from stepcheck.manuscript.check_rows import used_by
from stepcheck.source import Diagnostic, Excerpt

CURVATURES, TRENDS = ("convex", "concave"), ("increasing", "decreasing")
# The clauses that take nothing after them.
FLAGS = ("nonempty", *CURVATURES, *TRENDS)
CLAUSES = ("of", "parts", "rows", "columns", *FLAGS, "where", "tested", "under")
_CLAUSE = re.compile(rf"(?<![\\\w{{])({'|'.join(CLAUSES)})\b")
_EXAMPLE = "Write `NAMES : TYPE`, as in `a, b : real`."


@dataclass(frozen=True)
class Line:
    # ":" for a declaration, "~" for a distribution, or "use".
    kind: str
    names: Excerpt
    # The type or the law.
    head: Excerpt
    clauses: tuple[tuple[str, Excerpt], ...] = ()

    def clause(self, *keywords: str) -> list[tuple[str, Excerpt]]:
        return [clause for clause in self.clauses if clause[0] in keywords]


def read_line(row: Excerpt) -> Line:
    if used := used_by(row):
        return Line("use", used, row)
    sign = re.search(r"(?<!\\)[:~]|\\sim\b", row.text)
    if not sign or not sign.start():
        raise Diagnostic(row.span(), "this line declares nothing", _EXAMPLE)
    marks = list(_CLAUSE.finditer(row.text, sign.end()))
    ends = [mark.start() for mark in marks] + [len(row.text)]
    clauses = tuple(
        (mark[1], stripped(row, mark.end(), end)) for mark, end in zip(marks, ends[1:], strict=True)
    )
    for keyword, argument in clauses:
        if bool(argument.text) == (keyword in FLAGS):
            needs = "takes nothing after it" if argument.text else "needs something after it"
            raise Diagnostic(argument.span(), f"`{keyword}` {needs}", _EXAMPLE)
    kind = ":" if sign[0] == ":" else "~"
    return Line(kind, stripped(row, 0, sign.start()), stripped(row, sign.end(), ends[0]), clauses)


def call_of(head: Excerpt) -> tuple[str, Excerpt | None]:
    """`vector` and `D`, for `vector(D)`."""
    match = re.fullmatch(r"([A-Za-z]+|\\mathcal\{N\})\s*(?:\((.*)\))?", head.text)
    if not match:
        return head.text, None
    return match[1], None if match[2] is None else stripped(head, *match.span(2))
