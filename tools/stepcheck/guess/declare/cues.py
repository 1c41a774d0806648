"""What the words before a formula say about its part in the argument."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from stepcheck.guess.hints import SLOT, prose_of
from stepcheck.manuscript import Formula


class Cue(Enum):
    """Each with its words."""

    NONE = "(?!)"
    DENIES = r"(not|never|cannot|without|whether)\b(?: (?!and\b|so\b|but\b|then\b)\w+){0,6}"
    DEFINES = (
        r"let|defin\w+|denot\w+|writ(e|ing)|put(ting)?|call\w*|introduc\w+|set(ting)?"
        r"|abbreviat\w+|substitut(e|ion)"
    )
    EXPLAINS = "where|with|here"
    FIXES = (
        r"suppos\w+|assum\w+|subject to|such that|provided"
        r"|(given( that)?|fix(ing)?|tak(e|ing)|choos(e|ing)|try)(?= $| \0)"
    )
    LIMITS = "if|when(ever)?|(?<!solving )(?<!solve )for|at|on|case|unless"
    STARTS = (
        r"consider|solv(e|ing)|start\w*|equations?|laws?|conserv\w+|balanc\w+|equilibrium"
        r"|constraints?|conditions?|requir\w+|must|satisf\w+|linked|related|obeys?"
    )
    CONCLUDES = (
        r"so|hence|thus|therefore|then|giv(es|ing)|yield(s|ing)|gets?|obtain\w*|finds?|found"
        r"|follows?|impl\w+|show\w*|prove|conclude|becomes?|leaves|have|clearly|since|because"
        r"|recall|identity|see|note"
    )


GLOBAL_CUES = (Cue.DEFINES, Cue.EXPLAINS, Cue.FIXES)
PREMISE_CUES = (*GLOBAL_CUES, Cue.LIMITS)
_CUE = re.compile("|".join(rf"\b(?P<{cue.name}>{cue.value})\b" for cue in Cue))
_DIRECT = re.compile(rf"(?:{_CUE.pattern})(?: (?!is\b)[\w-]+){{0,3}} ({SLOT}(,? and |, ))*$")
_STATIONARY = re.compile(
    r"\b(set\w*|equat\w+|put\w*|is|be)\b[^.]*\b(zero|nought)\b|vanish|stationary|critical point"
    r"|first-order condition|normal equations?|(maxim|minim|optim)(um|i[sz]e[dr]|al)"
)
_GENERAL = re.compile(r"\b(all|every|any|always|general|arbitrary|elsewhere|otherwise|drop)\b")
_SUPPOSED = re.compile(
    r"\b(let|suppos\w+|assum\w+|if|when(ever)?|case|provided|subject to|solv\w+|equations?"
    r"|constraints?|conditions?|requir\w+|satisf\w+|balanc\w+|conserv\w+)\b"
)
_WORKED_OUT = re.compile(
    r"\b(hence|thus|therefore|since|giv(es|ing)|yield\w*|gets?|obtain\w*|finds?)\b[^\0]*$"
)
_OPERATION = re.compile(
    r"\b((differentiat|integrat|expand|simplify|rearrang|cancell?|add|subtract|multiply|divid"
    r"|squar|factori[sz]|factor|collect|combin|eliminat|evaluat|plugg)ing|solving for"
    r"|(simplifies|reduces|rearranges|expands|evaluates) to)\b"
)
_EQUATING = re.compile(
    r"\b(conserv\w+|balanc\w+|equilibrium|equat(e|ing)|equals?|match(es)?|suppl(y|ies|ied)"
    r"|provides?|provided by|converted|turns into|law)\b"
)
_SEVERAL = re.compile(r"\b(system|simultaneous\w*|equations|constraints|conditions|laws)\b")
_CONDITION = r"(for|if|when(ever)?|provided|where|with|given|assuming)( all| any| every| that)?"
_FULL_STOP = re.compile(r"\.(\s|\\[\\,;]|\\(end|tag|label)\{[^{}]*\})*$")
_CAPITAL = re.compile(r"\s+[A-Z][a-z]")
_SENTENCE_END = re.compile(r"[.!?](?=\s)|\n\n(?=[A-Z])")
# So much of a sentence on each side of a formula bears on it.
REACH = 400


@dataclass(frozen=True)
class Place:
    """The sentence round one formula, in lower case, with each formula as a slot."""

    sentence: int
    before: str
    after: str
    # Whether the formulas show a derivative being set to zero, though no word says so.
    zeroes_a_slope: bool = False

    @cached_property
    def cue(self) -> Cue:
        """The last one that no other formula has used up."""
        joints = (
            "(?:,? and |, | be | denote|-)" if self._is_in_a_list else "(?: and | be | denote|-)"
        )
        # The displays of a system may follow one another with no word between.
        joints += rf"| ?(?:{SLOT} ?)*$" * bool(_SEVERAL.search(self.before))
        recent = re.split(rf"{SLOT}(?!{joints})", self.before)[-1]
        names = [match.lastgroup for match in _CUE.finditer(recent) if match.lastgroup]
        return Cue[names[-1]] if names else Cue.NONE

    @property
    def _is_in_a_list(self) -> bool:
        """In "given A, B." the comma ends the premises, but in "let A, B." it does not."""
        goes_on = re.match(rf",| and {SLOT}", self.after)
        return bool(goes_on or re.search(r"\b(let|suppose|assume|define|, where)\b", self.before))

    @cached_property
    def is_direct(self) -> bool:
        """Whether its cue is about it: "for x > 0", but not "for this f, x > 0"."""
        return bool(_DIRECT.search(self.before))

    @cached_property
    def is_stationary(self) -> bool:
        return self.zeroes_a_slope or bool(_STATIONARY.search(self.before + self.after))

    @property
    def is_called_stationary(self) -> bool:
        """Whether only the words after it say so, as in "..., which vanishes at"."""
        return self.is_stationary and not (self.zeroes_a_slope or _STATIONARY.search(self.before))

    @property
    def is_general(self) -> bool:
        return bool(_GENERAL.search(self.before + self.after))

    @property
    def is_supposed(self) -> bool:
        """Whether the words say outright that it is not claimed."""
        return bool(_SUPPOSED.search(re.split(r"\b(where|so|then|hence|thus)\b", self.before)[-1]))

    @property
    def is_universal(self) -> bool:
        """As in "with A always true" or "where A for all x"."""
        words = rf"\balways\b|^ for (all|every|any) {SLOT}"
        return (
            bool(re.search(words, self.after) or "always" in self.before) and not self.is_supposed
        )

    @property
    def is_concluding(self) -> bool:
        return bool(re.search(r"\b(so|hence|thus|therefore)\b", self.before))

    @property
    def is_result(self) -> bool:
        """Whether its words say that it was worked out."""
        if self.follows_an_operation:
            return True
        return self.cue is Cue.CONCLUDES and bool(_WORKED_OUT.search(self.before))

    @property
    def follows_an_operation(self) -> bool:
        """As in "adding the two equations, A", but not "dividing by x, where A"."""
        is_premise = self.cue in PREMISE_CUES and self.is_direct
        return bool(_OPERATION.search(self.before)) and not is_premise

    @property
    def solves(self) -> bool:
        is_told = re.search(r"\b(solv\w+|rearrang\w+)\b", self.before)
        return bool(is_told) or self.is_result or self.is_concluding

    @property
    def equates(self) -> bool:
        """As in "energy is conserved" or "the weight matches the drag"."""
        return bool(_EQUATING.search(self.before))

    @property
    def is_one_of_several(self) -> bool:
        """Whether the words give more than one equation, and not one with its working."""
        return bool(_SEVERAL.search(self.before) or re.search(rf"{SLOT},? and $", self.before))

    @property
    def introduces(self) -> bool:
        """As in "a penalty c > 0"."""
        noun = r"\b(an?|some|with|and|to|has)( (?!is\b|are\b)[\w-]+){0,3} $"
        return bool(re.search(noun, self.before)) and not self.is_concluding

    def qualifies(self, formula: int) -> bool:
        """Whether it directly follows that formula as its condition."""
        pattern = f"\0{formula}\0,? (holds |valid )?{_CONDITION} ({SLOT} and )?$"
        return bool(re.search(pattern, self.before))


def places_of(formulas: Sequence[Formula]) -> list[Place]:
    def stopped(slot: re.Match[str]) -> str:
        formula = formulas[int(slot[0].strip("\0"))]
        is_unstopped = formula.display and _CAPITAL.match(slot.string, slot.end())
        return slot[0] + ". " * bool(
            is_unstopped or _FULL_STOP.search(formula.source.text[-REACH:])
        )

    prose = re.sub(r"\bi\.i\.d\.(?!\s+[A-Z])", "iid", prose_of(formulas))
    sentences = _SENTENCE_END.split(re.sub(SLOT, stopped, prose))
    return [
        Place(count, text[max(slot.start() - REACH, 0) : slot.start()], text[slot.end() :][:REACH])
        for count, text in enumerate(re.sub(r"\s+", " ", each.lower()) for each in sentences)
        for slot in re.finditer(SLOT, text)
    ]
