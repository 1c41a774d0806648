"""What a mark opens: how the steps of its row were checked, in a student's words."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from stepcheck.publish.model import MARKS, Line, Mark
from stepcheck.publish.site.markup import Html, icon, join, tag
from stepcheck.results import Account, Outcome


@dataclass(frozen=True)
class Accounts:
    words: Mapping[str, str]
    # Typesets LaTeX that the checker wrote.
    typeset: Callable[[str], Html]

    def of(self, line: Line) -> Html:
        """Steps with the same mark share one account."""
        marked = {mark: [s for s in line.steps if MARKS.get(s.verdict) is mark] for mark in Mark}
        return join(
            tag("section", *self._parts(mark, steps)) for mark, steps in marked.items() if steps
        )

    def _parts(self, mark: Mark, steps: Sequence[Outcome]) -> Iterator[Html]:
        words = self.words
        count = words["steps"].format(count=len(steps)) if len(steps) > 1 else ""
        yield tag("p.verdict", tag(f"span.{mark}", icon(mark)), words[mark], count)
        if mark is Mark.FAILED:
            yield from (tag("pre", step.detail) for step in steps)
        accounts = [step.account for step in steps if step.account]
        if sentences := list(self._sentences(mark, steps, accounts)):
            yield tag("p", join(sentences, words["between_sentences"]))
        lists = {
            "given": [latex for account in accounts for latex in account.hypotheses],
            "ranges": [latex for account in accounts for latex in account.ranges],
            "narrowed": [latex for step in steps if step.account for latex in step.tested],
            "sizes": list(_sizes(accounts)),
            "scales": list(_scales(accounts)),
        }
        entries = (
            tag(f"div.{name}", tag("dt", words[name]), tag("dd", self._listed(formulas)))
            for name, formulas in lists.items()
            if formulas
        )
        if any(lists.values()):
            yield tag("dl", *entries)

    def _sentences(
        self, mark: Mark, steps: Sequence[Outcome], accounts: Sequence[Account]
    ) -> Iterator[str]:
        if mark in (Mark.PROVED, Mark.PYTHON):
            yield self.words[f"how_{mark}"]
        if points := min((account.points for account in accounts), default=0):
            yield self.words["points" if len(steps) == 1 else "points_each"].format(points=points)
        if accounts and all(account.searched for account in accounts):
            yield self.words["searched"]
        if mark in (Mark.CHECKED, Mark.PYTHON):
            yield self.words["not_proved"]
        for step in steps:
            if step.proves[:1].isdigit():
                yield self.words["delivers"].format(label=f"({step.proves})")
            elif step.proves:
                yield self.words["delivers_unnumbered"]

    def _listed(self, formulas: Iterable[str]) -> Html:
        return join(map(self.typeset, dict.fromkeys(formulas)), "; ")


def _shared(ranges: Sequence[tuple[int, int]]) -> tuple[int, int]:
    """What every step reached."""
    return max(low for low, _ in ranges), min(high for _, high in ranges)


def _sizes(accounts: Sequence[Account]) -> Iterator[str]:
    sizes = [size for account in accounts for size in account.sizes]
    for name in dict.fromkeys(name for name, *_ in sizes):
        low, high = _shared([(low, high) for other, low, high in sizes if other == name])
        if low <= high:
            yield (
                f"{name} = {low}"
                if low == high
                else rf"{name} \text{{ from }} {low} \text{{ to }} {high}"
            )


def _scales(accounts: Sequence[Account]) -> Iterator[str]:
    if scales := [account.scales for account in accounts if account.scales]:
        low, high = _shared(scales)
        yield rf"10^{{{low}}} \text{{ to }} 10^{{{high}}}"
