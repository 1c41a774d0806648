"""The steps to be drafted, each with its names and the words round it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from stepcheck.guess.arrays import is_new
from stepcheck.guess.declare.cues import Cue, Place, places_of
from stepcheck.guess.declare.editing import can_be_noted
from stepcheck.guess.hints import LIFTING, maths_of, prose_of, read_hints
from stepcheck.guess.spelling import Spelling, is_capital, is_plain, lines_of, stem
from stepcheck.guess.uses import Uses
from stepcheck.language.document import Document
from stepcheck.language.names.patterns import PRIME, Name, base_letter
from stepcheck.language.names.scope import Scope
from stepcheck.language.reader.expectations import is_average
from stepcheck.language.syntax.steps import Step
from stepcheck.language.syntax.tokens import Tokens, deep, spelled, word

Key = tuple[object, ...]
_PROBABILITIES = ("P", word("P"), word("Pr"), r"\mathbb{P}")
_ARROWS = (r"\Rightarrow", r"\iff", r"\Leftrightarrow")


def is_probability(name: Name) -> bool:
    """The arguments of `P(A \\mid B)` are events, and only part of its name."""
    inside = deep(name.bracket.inner if name.bracket else ())
    has_events = any(token.kind == "relation" or is_capital(token) for token in inside)
    return name.head.text in _PROBABILITIES and has_events


def key_of(name: Name) -> Key:
    """The same for a function and its calls, and for a family and its members."""
    inside = name.bracket.inner if name.bracket else ()
    is_moment = is_average(name.head) or (name.head.text == "E" and any(map(is_capital, inside)))
    if is_probability(name) or is_moment:
        return (name,)
    sub = tuple("#" if token.text in "ijklmn" else token.text for token in name.sub)
    arguments = tuple(base_letter(each) for each in name.arguments if each and name.is_density)
    return name.head.text, sub, tuple(t for t in name.sup if t.text != PRIME), arguments


def is_slope(tokens: Tokens) -> bool:
    """Whether a side starts with a derivative."""
    if tokens and tokens[0].kind == "fraction":
        return any(token.text in (r"\partial", "d", word("d")) for token in tokens[0].inner[:1])
    is_primed = Name.of(tokens) and any(token.text == PRIME for token in deep(tokens[1:3]))
    return bool(is_primed) or any(token.text in (r"\nabla", r"\partial") for token in tokens[:1])


def equals_a_number(step: Step) -> bool:
    return step.gives_a_number or [token.kind for token in step.right.tokens] == ["number"]


class Passage:
    """`known` has the names that need no guess."""

    def __init__(self, document: Document, steps: Sequence[Step], known: Scope, text: str) -> None:
        self.document, self.steps, self.known = document, steps, known
        claims = (step for step in steps if step.role == "claim" and not step.notes)
        self.unnoted = [step for step in claims if can_be_noted(step, document, text)]
        formulas = document.exercise.formulas
        self.maths, self.prose = maths_of(document), prose_of(formulas)
        self.places, self.hints = places_of(formulas), read_hints(formulas, self.maths)
        sides = [side.tokens for step in steps for side in (step.left, step.right)]
        self.spelling = Spelling.of(sides, self.prose)
        self.spelling.read_equations(sides)
        # The formulas before which the words take back what was supposed.
        self._lifted = {at for at, each in enumerate(formulas) if LIFTING.search(each.before)}
        self.continued = {step.previous for step in steps}
        # With no distribution to check it by, `E[X] = \int ...` can only be a definition.
        self._names_averages = not known.distributions and any(map(self._spells_out, steps))
        self.order = {step: at for at, step in enumerate(steps)}
        self.names = {step: self.names_in(step.left.tokens, step.right.tokens) for step in steps}
        self.steps_using: dict[Key, list[Step]] = defaultdict(list)
        for step, names in self.names.items():
            for key in dict.fromkeys(map(key_of, names)):
                self.steps_using[key].append(step)
        for step in filter(self._solves_a_slope, steps):
            at = self._equation_before(step).formula
            self.places[at] = replace(self.places[at], zeroes_a_slope=True)

    def _equation_before(self, step: Step) -> Step:
        return step.given[-1] if step.given else self.steps[max(self.order[step] - 1, 0)]

    def _solves_a_slope(self, step: Step) -> bool:
        """Whether it follows `df/dx = ... = 0`, and gives x or its estimate."""
        zero = self._equation_before(step)
        slope = zero.chain()[-1].left.tokens
        if not (zero.previous and spelled(zero.right.tokens) == "0" and is_slope(slope)):
            return False
        if not (is_plain(step.left.tokens) and (step.given or self.place_of(step).solves)):
            return False
        variables = {stem(token) for token in deep(slope) if token.kind == "letter"}
        return stem(step.left.tokens[0]) in variables

    def _spells_out(self, step: Step) -> bool:
        """Whether a chain starts from an average as a sum or an integral."""
        name, value = Name.of(step.left.tokens), step.right.tokens
        inside = (Name.at(line, at)[0] for line in lines_of(value) for at in range(len(line)))
        if not (name and self.spelling.is_average(name) and step in self.continued):
            return False
        return any(t.kind == "large" for t in value) and not any(
            map(self.spelling.is_average, inside)
        )

    def is_opaque(self, name: Name) -> bool:
        return is_probability(name) or self.spelling.is_average(name)

    def survey(self, sides: Iterable[Tokens]) -> Uses:
        is_unknown = partial(is_new, scope=self.known)
        uses = Uses(
            self.spelling,
            lambda name: not is_unknown(name),
            not self._names_averages,
            self.is_opaque,
        )
        for side in sides:
            uses.add(side)
        return uses

    def names_in(self, *sides: Tokens) -> list[Name]:
        return list(self.survey(sides).marks)

    def before(self, step: Step) -> Sequence[Step]:
        return self.steps[: self.order[step]]

    def is_inline(self, formula: int) -> bool:
        return not self.document.exercise.formulas[formula].display

    def place_of(self, step: Step) -> Place:
        return self.places[step.formula]

    def cue_of(self, step: Step) -> Cue:
        """A word or an arrow inside a display is nearer than the prose."""
        tokens = self.maths.get(step.formula, ())
        before = [token.text for token in tokens if token.end <= step.extent[0]]
        if before and before[-1] in ("where", "with"):
            return Cue.EXPLAINS
        is_implied = step.given or any(text in _ARROWS for text in before)
        return Cue.CONCLUDES if is_implied else self.place_of(step).cue

    def is_reintroduced(self, step: Step, until: int | None = None) -> bool:
        """As in "if x < 0 ... if x > 0" or "now let x be any number", up to that formula."""
        heads, sentence = {name.head for name in self.names[step]}, self.place_of(step).sentence
        for at in range(step.formula + 1, len(self.places) if until is None else until + 1):
            tokens, place = self.maths.get(at, ()), self.places[at]
            if at in self._lifted and heads.intersection(deep(tokens)):
                return True
            if heads.intersection(tokens[:3]) and all(token.text != "=" for token in tokens):
                is_premise = place.cue in (Cue.DEFINES, Cue.FIXES, Cue.LIMITS) and place.is_direct
                is_freed = place.is_general and Name.of(tokens)
                if (is_premise or is_freed) and place.sentence > sentence and self.is_inline(at):
                    return True
        return False

    def is_closed_by_a_heading(self, step: Step, later: Step) -> bool:
        """Whether the section of the first step has ended before the second."""
        position, headings = self.document.exercise.position, self.document.exercise.headings
        above = [each for each in headings if position(each.span) < position(step.span)]
        between = (
            each for each in headings[len(above) :] if position(each.span) < position(later.span)
        )
        return bool(above) and any(
            not each.role and each.level <= above[-1].level for each in between
        )
