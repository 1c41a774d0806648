"""Shows failures as a compiler does: the place, the source line with a caret, and the story."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from textwrap import indent
from unicodedata import east_asian_width

from stepcheck.results import Outcome, Verdict
from stepcheck.source import Diagnostic, Span

MAX_QUOTED = 160


def _quoted(span: Span) -> list[str]:
    try:
        with span.path.open(encoding="utf-8-sig", errors="replace") as file:
            lines = iter(lambda: file.readline(100_000), "")
            line = next(islice(lines, span.line - 1, None), "").rstrip()
    except OSError:
        return []
    start = max(0, span.column - MAX_QUOTED * 3 // 4)
    shown = "".join(c if c.isprintable() else " " for c in line[start : start + MAX_QUOTED])
    width = sum(1 + (east_asian_width(c) in "WF") for c in shown[: span.column - 1 - start])
    return [shown, " " * width + "^"] if shown else []


def describe(outcome: Outcome) -> str:
    headline, *story = outcome.detail.split("\n")
    body = indent("\n".join([*_quoted(outcome.span), *story]), "    ")
    return f"{outcome.span}: {outcome.verdict}: {headline}\n{body}".rstrip()


def describe_problem(problem: Diagnostic) -> str:
    return describe(Outcome.of(problem))


def distinct(failures: Iterable[Outcome]) -> list[Outcome]:
    """An error in a definition fails every step that uses it, but is worth telling once."""
    return list({(failure.span, failure.detail): failure for failure in failures}.values())


def tally(outcomes: Iterable[Outcome]) -> str:
    counts = Counter(outcome.verdict for outcome in outcomes)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
