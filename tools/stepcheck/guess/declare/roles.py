"""Finds the relations that the words give as premises, and so are not claimed."""

import re
from dataclasses import dataclass, field

from stepcheck.guess.declare.cues import GLOBAL_CUES, PREMISE_CUES, Cue
from stepcheck.guess.declare.definitions import find_definitions
from stepcheck.guess.declare.passage import Passage, equals_a_number, is_slope, key_of
from stepcheck.guess.hints import DENIAL
from stepcheck.guess.spelling import is_plain, stem
from stepcheck.language.names.patterns import Name
from stepcheck.language.syntax.steps import Step
from stepcheck.language.syntax.tokens import listed, sides_of, signs_of, spelled

ORDERS = {"<", ">", r"\le", r"\ge", r"\ne", r"\succ", r"\succeq"}


@dataclass
class Roles:
    passage: Passage
    # The formulas that restrict names throughout, and the steps that get the note `say`.
    restrictions: list[int] = field(default_factory=list)
    said: list[Step] = field(default_factory=list)
    # For each, whether its words leave no doubt. Any other is assumed only if a step needs it.
    hypotheses: dict[Step, bool] = field(default_factory=dict)

    # The hypotheses that relate several quantities, and that the derivation starts from.
    laws: list[Step] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.definitions = find_definitions(self.passage)
        self.defined = set(map(key_of, self.definitions.values()))
        for step in self.passage.unnoted:
            if step not in self.definitions and not self._is_said(step):
                self._weigh(step)

    def _is_said(self, step: Step) -> bool:
        tokens = self.passage.maths.get(step.formula, ())
        signs = {sign.text for sign in signs_of(tokens)}
        if self._models_a_density(step):
            self.said.append(step)
            return True
        if not self.passage.is_inline(step.formula):
            return False
        if signs <= ORDERS and (step.formula in self.restrictions or self._restricts(step)):
            self.restrictions += [step.formula] * (step.formula not in self.restrictions)
        elif not (signs == {r"\to"} and is_plain(step.left.tokens)):
            return False
        self.said.append(step)
        return True

    def _models_a_density(self, step: Step) -> bool:
        """`p(w \\mid x) \\propto ...` starts a chain, and nothing else says what p is."""
        name = Name.of(step.left.tokens)
        if not (name and name.bracket and step.sign.text == r"\propto"):
            return False
        is_alone = self.passage.steps_using[key_of(name)] == [step]
        calls = [other for other in self.passage.names[step] if other.is_density and other.bracket]
        return is_alone and step in self.passage.continued and calls == [name]

    def _restricts(self, step: Step) -> bool:
        """Whether an inequality holds throughout, and not in one case."""
        passage, place, cue = self.passage, self.passage.place_of(step), self.passage.cue_of(step)
        tokens = passage.maths.get(step.formula, ())
        names = passage.names_in(tokens)
        cases = (other for other in self.hypotheses if other.sign.text != "=")
        if not names or self.defined.intersection(map(key_of, names)):
            return False
        if any(set(names) == set(passage.names[other]) for other in cases):
            return False
        if passage.is_reintroduced(step) or place.is_universal or cue is Cue.DENIES:
            return False
        if place.is_concluding and not any(map(is_plain, sides_of(tokens))):
            return False
        if cue in GLOBAL_CUES and place.is_direct:
            return True
        if place.introduces:
            earlier = passage.names_in(*(passage.maths.get(at, ()) for at in range(step.formula)))
            subjects = (piece for side in sides_of(tokens) for piece in listed(side))
            if any(is_plain(each) and Name.of(each) not in earlier for each in subjects):
                return True
        firsts = (other for name in names for other in passage.steps_using[key_of(name)][:1])
        is_opening = all(passage.place_of(other).sentence == place.sentence for other in firsts)
        return is_opening and cue is Cue.LIMITS and place.is_direct

    def _weigh(self, step: Step) -> None:
        place, cue = self.passage.place_of(step), self.passage.cue_of(step)
        is_premise = cue in PREMISE_CUES and place.is_direct
        if step.sign.text not in ("=", *ORDERS) or place.is_universal:
            return
        if self._is_required(step):
            self.hypotheses[step] = False
            return
        if not place.is_supposed and self._reads_as_a_claim(step):
            return
        if place.is_stationary and step.sign.text == "=":
            is_zero = [stem(token) for token in step.right.tokens] == ["0"]
            if is_zero and is_slope(step.chain()[-1].left.tokens):
                self.hypotheses[step] = False
                return
            if cue is not Cue.FIXES and self._follows_an_objective(step):
                return  # it says where a derivative vanishes, which is a claim
        is_value = equals_a_number(step) or all(is_plain(side.tokens) for side in step.sides)
        is_simple = step.sign.text != "=" or (is_value and not self._is_about_defined(step))
        is_inline = self.passage.is_inline(step.formula)
        if self._is_a_law(step):
            self.laws.append(step)
        if is_premise and (cue is Cue.FIXES or (is_inline and is_simple)):
            self.hypotheses[step] = place.is_supposed or not self._is_about_defined(step)
        elif (is_premise or cue is Cue.STARTS or step in self.laws) and self._is_fresh(step):
            self.hypotheses[step] = False

    def _is_required(self, step: Step) -> bool:
        """A total that "must" be 1, or two defined quantities that meet "in equilibrium"."""
        passage, before = self.passage, self.passage.place_of(step).before
        if step.sign.text != "=" or step in passage.continued or DENIAL.search(before):
            return False
        start = step.chain()[-1].left.tokens
        if start and start[0].kind == "large" and spelled(step.right.tokens) == "1":
            return bool(re.search(r"\b(must|needs? to|has to|requir\w+)\b", before))
        names = (Name.of(side.tokens) for side in (step.left, step.right))
        are_defined = all(name in self.definitions.values() for name in names)
        return are_defined and bool(
            re.search(r"\b(equilibrium|equating|break[- ]even)\W*$", before)
        )

    def _is_a_law(self, step: Step) -> bool:
        """The words equate two quantities, and its sides differ by more names than a slip makes."""
        passage = self.passage
        left, right = (set(passage.names_in(side.tokens)) for side in (step.left, step.right))
        is_unlike = left - right and right - left and len(left ^ right) > 2
        is_first = all(other.sign.text != "=" for other in passage.before(step))
        is_told = passage.place_of(step).equates and passage.cue_of(step) is not Cue.DENIES
        has_calls = any(name.bracket for name in left | right)
        return bool(step.sign.text == "=" and is_first and is_told and is_unlike and not has_calls)

    def _reads_as_a_claim(self, step: Step) -> bool:
        """An identity has the same names on both sides. A concluded bound is on no lone name."""
        sides = step.left.tokens, step.right.tokens
        if step.sign.text != "=":
            return self.passage.place_of(step).is_concluding and not any(map(is_plain, sides))
        left, right = (set(self.passage.names_in(side)) for side in sides)
        return left == right

    def _follows_an_objective(self, step: Step) -> bool:
        earlier = self.passage.before(step)
        return any(each in self.definitions or is_slope(each.left.tokens) for each in earlier)

    def _is_fresh(self, step: Step) -> bool:
        """A chain, or an equation in defined names or in those of an earlier one, must follow."""
        passage, names = self.passage, set(self.passage.names[step])
        place = passage.place_of(step)
        if place.follows_an_operation and passage.before(step):
            return False
        earlier = (
            each
            for each in self.hypotheses
            if passage.place_of(each).sentence < place.sentence or not place.is_one_of_several
        )
        is_rearranged = any(e.sign.text == "=" and names <= set(passage.names[e]) for e in earlier)
        is_chain = step.previous or step in passage.continued
        return not (is_rearranged or is_chain or self._is_about_defined(step))

    def _is_about_defined(self, step: Step) -> bool:
        names = map(key_of, self.passage.names[step])
        is_value = step.sign.text == "=" and equals_a_number(step)
        return not (self.defined.isdisjoint(names) or is_value)
