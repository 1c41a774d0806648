"""Finds the notes under which a failing step holds, among those that the text offers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice, pairwise

from stepcheck.evaluate.environment import TooLarge
from stepcheck.guess.declare.cues import Cue
from stepcheck.guess.declare.passage import is_slope, key_of
from stepcheck.guess.declare.roles import Roles
from stepcheck.guess.hints import DENIAL
from stepcheck.guess.spelling import is_plain, stem
from stepcheck.guess.uses import Mark
from stepcheck.language.document import Document
from stepcheck.language.names.patterns import Name
from stepcheck.language.reader import probabilities
from stepcheck.language.syntax.notes import read_notes
from stepcheck.language.syntax.steps import Step
from stepcheck.language.syntax.tokens import DOTS, Token, Tokens, deep, has_relation, spelled
from stepcheck.mutation.trials import FAILURES
from stepcheck.source import Excerpt
from stepcheck.verify.judge import Judge, check

# Only the latest few hypotheses are tried: alone, in pairs and all together.
MOST_HYPOTHESES = 4
# A step that takes more work than this at one choice of sizes is left as it is.
MOST_WORK = 3_000_000
_MOMENTS = re.compile(
    r"[a-z ]* (?:has|have|with)(?: mean \0(\d+)\0)?(?:(?: and)? variance \0(\d+)\0)?"
)
_INDEPENDENT = re.compile(
    r"(?P<case>\b(if|when) )?\0(?P<a>\d+)\0 and \0(?P<b>\d+)\0 (are|be) independent"
)


@dataclass(frozen=True)
class Citation:
    """The labelled steps that a step rests on, and the conditions that only the words state."""

    labels: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()
    others: tuple[str, ...] = ()

    @property
    def notes(self) -> list[str]:
        lists = {"from": self.labels, "when": self.conditions}
        return [*self.others, *(f"{note} {', '.join(of)}" for note, of in lists.items() if of)]


@dataclass
class Citing:
    roles: Roles
    # The file with its draft, and for each of its old steps the new one.
    drafted: Document
    twins: dict[Step, Step]
    # The steps that may still be cited.
    labels: dict[Step, str]

    def __post_init__(self) -> None:
        self.passage = self.roles.passage

    def citation(self, step: Step) -> Citation | None:
        """The least under which it holds, if there is one."""
        offers = list(islice(self._offers(step), MOST_HYPOTHESES))
        others, alternatives = tuple(self._other_notes(step)), tuple(self._alternatives(step))
        choices = [(), *combinations(offers, 1), *combinations(offers, 2), tuple(offers)]
        for chosen in dict.fromkeys(choices):
            labels = sum((offer.labels for offer in chosen), ())
            conditions = sum((offer.conditions for offer in chosen), alternatives)
            citation = Citation(labels, conditions, others)
            try:
                self._check(self.twins[step], citation.notes)
            except TooLarge:
                break
            except FAILURES:
                continue
            return citation
        return None

    def _check(self, step: Step, notes: Sequence[str]) -> None:
        noted = replace(step, notes=read_notes(Excerpt("; ".join(notes), step.span.path)))
        check(replace(Judge(self.drafted).situation_of(noted), most_work=MOST_WORK))

    def _other_notes(self, step: Step) -> Iterator[str]:
        """What a constant is free of, and where an approximation holds."""
        passage = self.passage
        tokens = [token for side in (step.left, step.right) for token in deep(side.tokens)]
        if step.sign.text == r"\propto" or any("{const" in token.text for token in tokens):
            starts = (other.left.tokens for other in (step, *reversed(passage.before(step))))
            if variables := next(filter(None, map(_parameters, starts)), None):
                yield f"const in {', '.join(map(str, variables))}"
            return
        sentence = passage.place_of(step).sentence
        limits = [
            spelled(passage.maths[said.formula])
            for said in self.roles.said
            if said.sign.text == r"\to" and passage.place_of(said).sentence == sentence
        ]
        orders = [b.inner for a, b in pairwise(tokens) if a.text in ("O", r"\mathcal{O}")]
        limits += [rf"{size[0]} \to 0" for size in orders if is_plain(size[:1])]
        if orders or step.sign.text in (r"\to", r"\approx", r"\simeq"):
            yield from (f"as {limit}" for limit in limits[:1])

    def _alternatives(self, step: Step) -> Iterator[str]:
        """In "x = 2 or x = 3", each is claimed where the other fails."""
        passage = self.passage
        is_root = step.sign.text == "=" and is_plain(step.left.tokens)
        for other in passage.steps if is_root else ():
            first, last = sorted((step.formula, other.formula))
            is_joined = re.search(f"\0{first}\0,? or $", passage.places[last].before)
            if is_joined and other.sign.text == "=" and other.left.tokens == step.left.tokens:
                yield rf"{other.left.text} \ne {other.right.text}"

    def _independent_events(self, step: Step) -> Iterator[str]:
        """After "A and B are independent", in that sentence or as a supposition."""
        passage = self.passage
        here = passage.place_of(step)
        names = {
            str(name).replace(" ", ""): name for names in passage.names.values() for name in names
        }
        for place in passage.places[: step.formula + 1]:
            found = _INDEPENDENT.search(place.before)
            if not found or DENIAL.search(place.before):
                continue
            if place.sentence != here.sentence and (found["case"] or here.is_general):
                continue
            a, b = (spelled(passage.maths.get(int(found[each]), ())) for each in "ab")
            if both := names.get(rf"P({a}\cap{b})"):
                yield f"{both} = P({a}) P({b})"

    def _offers(self, step: Step) -> Iterator[Citation]:
        """The latest first."""
        stated = dict.fromkeys(
            (*self._moments(step), *self._independent_events(step), *self._stationary(step))
        )
        yield from (Citation(conditions=(condition,)) for condition in reversed(stated))
        latest = reversed(self.labels.items())
        yield from (Citation((label,)) for at, label in latest if self._reaches(at, step))

    def _reaches(self, hypothesis: Step, step: Step) -> bool:
        """A particular value holds for its sentence, and a case until the text leaves it."""
        passage = self.passage
        there, here = passage.place_of(hypothesis), passage.place_of(step)
        if passage.order[hypothesis] >= passage.order[step]:
            return self.roles.hypotheses[hypothesis] and there.qualifies(step.formula)
        is_left = here.is_general or hypothesis.gives_a_number
        if passage.cue_of(hypothesis) is Cue.LIMITS and is_left and there.sentence != here.sentence:
            return False
        is_over = passage.is_closed_by_a_heading(hypothesis, step)
        return not (is_over or passage.is_reintroduced(hypothesis, step.formula))

    def _moments(self, step: Step) -> Iterator[str]:
        """As in "let X have mean m and variance v"."""
        maths = self.passage.maths
        for at, place in enumerate(self.passage.places[: step.formula]):
            found = _MOMENTS.match(place.after)
            if found and found.lastindex and is_plain(x := self._subject(maths.get(at, ()))):
                moments = (maths.get(int(number), ()) for number in found.groups(-1))
                pairs = zip((r"\mathbb{E}", r"\mathrm{var}"), moments, strict=True)
                stated = [(of, value) for of, value in pairs if value and not has_relation(value)]
                yield ", ".join(f"{of}[{spelled(x)}] = {spelled(value)}" for of, value in stated)

    def _subject(self, tokens: Tokens) -> Tokens:
        """For `X_1, \\dots, X_n`, the member that the steps print with a running index."""
        if not any(token.text in DOTS for token in tokens):
            return tokens
        members = (
            (name.head, Token("sub", "_", (name.sub,)))
            for names in self.passage.names.values()
            for name in names
            if name.head == tokens[0] and spelled(name.sub) in tuple("ijk")
        )
        return next(members, ())

    def _stationary(self, step: Step) -> Iterator[str]:
        """After "setting the derivative to zero", at the variable or at its estimate."""
        own, start = self.passage.names[step], step.chain()[-1].left.tokens
        is_value = is_plain(start) and key_of(Name.at(start)[0]) not in self.roles.defined
        if is_slope(start) or (self.passage.place_of(step).is_called_stationary and not is_value):
            return
        for slope, variable in self._slopes(step):
            estimates = [name for name in own if stem(name.head) == stem(variable.head)]
            if estimates and variable not in own:
                slope = rf"\left. {slope} \right|_{{{variable} = {estimates[0]}}}"
            yield f"{slope} = 0"

    def _slopes(self, step: Step) -> Iterator[tuple[str, Name]]:
        """The printed derivatives, or else those of the last definition, with their variables."""
        passage = self.passage
        cued = (at for at in range(step.formula, -1, -1) if passage.places[at].is_stationary)
        last = next(cued, -1)
        since = passage.places[last + 1 : step.formula + 1]
        if last < 0 or any(
            p.is_general and p.sentence != passage.places[last].sentence for p in since
        ):
            return
        earlier = [other for other in passage.before(step) if other.formula <= last]
        printed = [other.left.tokens for other in earlier if is_slope(other.left.tokens)]
        for slope in printed[-MOST_HYPOTHESES:]:
            marks = passage.survey([slope]).marks
            variables = [name for name in marks if Mark.DIFFERENTIATED in marks[name]]
            yield from ((spelled(slope), name) for name in (variables + _parameters(slope))[:1])
        definitions = [other for other in earlier if other in self.roles.definitions]
        for defining in () if printed else definitions[-1:]:
            function = spelled(defining.left.tokens)
            for variable in _parameters(defining.left.tokens) or self._solved_for(defining):
                yield rf"\frac{{\partial {function}}}{{\partial {variable}}}", variable

    def _solved_for(self, defining: Step) -> list[Name]:
        """The names in a definition whose letters later stand alone on the left."""
        later = self.passage.steps[self.passage.order[defining] + 1 :]
        solved = {stem(other.left.tokens[0]) for other in later if is_plain(other.left.tokens)}
        names = self.passage.names_in(defining.right.tokens)
        return [name for name in names if stem(name.head) in solved]


def _parameters(side: Tokens) -> list[Name]:
    """Those before the bar of a call, which may stand under a logarithm or a gradient."""
    call = Name.of(side) or Name.of(side[1:])
    leading = probabilities.sides_of_bar(call.bracket.inner)[0] if call and call.bracket else []
    return [Name.at(each)[0] for each in leading if is_plain(each)]
