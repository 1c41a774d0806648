"""Gives each name the widest type that the text allows."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, product

from stepcheck.guess.declare.domains import (
    COVARIANCE,
    POSITIVE,
    SHARE,
    complemented,
    differences_in,
    domains_in,
    tall_matrices,
)
from stepcheck.guess.declare.passage import is_probability, key_of
from stepcheck.guess.declare.roles import Roles
from stepcheck.guess.draft import Declared, letter
from stepcheck.guess.hints import SPECIAL_SQUARES, Hint
from stepcheck.guess.indices import NATURALS
from stepcheck.guess.inference import Inference
from stepcheck.guess.spelling import is_plain, lines_of, stem
from stepcheck.guess.uses import Mark
from stepcheck.language.names.patterns import Name
from stepcheck.language.syntax.tokens import Token, Tokens, listed, sides_of, signs_of, spelled

_SCALARS = {
    "size": r"integer(1..\infty)",
    "count": NATURALS,
    "integer": r"integer(-\infty..\infty)",
    "probability": SHARE,
    "binary": "binary",
    "complex": "complex",
    "positive": POSITIVE,
}
_MIRRORED = {"<": ">", r"\le": r"\ge", ">": "<", r"\ge": r"\le"}
_DEFINITE = {r"\succ": "spd", r"\succeq": "psd"}
_ALL_POSITIVE = re.compile(r"\ball (quantities|variables|symbols) (are |being )?positive")
_PHYSICAL = re.compile(
    r"(?i)\b(energy|force|gravit\w+|mass|speed|momentum|pressure|tension|radius|wavelength"
    r"|velocity|weight|drag|charge|voltage|frequency)\b"
)
_UNIT = letter("i")


@dataclass(frozen=True)
class _Condition:
    left: str
    sign: str
    right: str

    def __str__(self) -> str:
        return f"{self.left} {self.sign} {self.right}"


class Types:
    def __init__(self, roles: Roles, inference: Inference) -> None:
        self.roles, self.passage, self.inference = roles, roles.passage, inference
        # The printed restrictions that no type has taken in yet, by the name that each is about.
        self._conditions: dict[Name, list[_Condition]] = defaultdict(list)
        for formula in roles.restrictions:
            self._restrict(self.passage.maths[formula])
        for step in roles.definitions:
            for inside in differences_in(step.right.tokens):
                self._require_positive(inside)
        self._domains = dict(self._domains_at_the_start())
        is_loose = _UNIT in inference.uses.marks and _UNIT not in inference.ranges.indices
        is_introduced = (_UNIT.head,) in self.passage.maths.values()
        is_told = re.search("complex|imaginary", self.passage.prose)
        self._is_complex = is_loose and (bool(is_told) or not is_introduced)

    def _restrict(self, tokens: Tokens) -> None:
        for sign, sides in zip(signs_of(tokens), pairwise(sides_of(tokens)), strict=True):
            for a, b in product(*(filter(None, listed(side)) for side in sides)):
                flips = is_plain(b) and not is_plain(a) and sign.text in _MIRRORED
                a, text, b = (b, _MIRRORED[sign.text], a) if flips else (a, sign.text, b)
                for name in [name for name in self.passage.names_in(a, b) if not name.bracket][:1]:
                    self._conditions[name].append(_Condition(spelled(a), text, spelled(b)))

    def _require_positive(self, expression: Tokens) -> None:
        names = self.passage.names_in(expression)
        if names and not any(name.bracket or self._is_defined(name) for name in names):
            self._conditions[names[0]].append(_Condition(spelled(expression), ">", "0"))

    def _domains_at_the_start(self) -> Iterator[tuple[Name, str]]:
        """What a derivation starts from sets its domain. What it arrives at must then exist."""
        seen: set[Name] = set()
        for step in self.passage.steps:
            is_given = step in self.roles.definitions or step.declares
            domains = domains_in(step.right.tokens if is_given else step.left.tokens)
            yield from (pair for pair in domains.items() if is_given or pair[0] not in seen)
            seen.update(self.passage.names[step])
        yield from self._limits_under_logarithms()
        yield from self._magnitudes()
        for step in self.roles.definitions:
            if is_probability(self.roles.definitions[step]):
                yield from ((name, SHARE) for name in complemented(step.right.tokens))

    def _limits_under_logarithms(self) -> Iterator[tuple[Name, str]]:
        """An integral that gives the logarithm of its limits does not pass through zero."""
        for step in self.passage.steps:
            signs = (
                Name.at(line, at)[0]
                for link in step.chain()
                for line in lines_of(link.left.tokens)
                for at, token in enumerate(line)
                if token.text == r"\int"
            )
            limits = {Name.of(limit) for sign in signs for limit in (sign.sub, sign.sup)}
            yield from (pair for pair in domains_in(step.right.tokens).items() if pair[0] in limits)

    def _magnitudes(self) -> Iterator[tuple[Name, str]]:
        """A physical law is divided through, and its root taken, as if all in it were positive."""
        passage = self.passage
        has_root = any(t.kind == "root" for step in passage.steps for t in step.right.tokens)
        for law in self.roles.laws if _PHYSICAL.search(passage.prose) else ():
            has_sum = any(t.text in ("+", "-") for t in (*law.left.tokens, *law.right.tokens))
            if has_root or not has_sum:
                yield from ((name, POSITIVE) for name in passage.names[law])

    def draft(self) -> list[Declared]:
        return [
            self._varying(self._with_conditions(d)) for d in self.inference.draft(self._type)[0]
        ]

    def _varying(self, each: Declared) -> Declared:
        """As a constant, the u of `\\frac{du}{dx}` would let a false rule pass as 0 = 0."""
        under = self.inference.uses.varying.get(each.name, ())
        variables = dict.fromkeys(str(v) for v in under if stem(v.head) != stem(each.name.head))
        if not variables:
            return each
        bracket = Token("bracket", "(", ((Token("letter", ", ".join(variables)),),))
        kind, *conditions = each.type.partition(" where ")
        return Declared(
            replace(each.name, bracket=bracket), "".join([f"function({kind})", *conditions])
        )

    def _with_conditions(self, each: Declared) -> Declared:
        names = [each.name, *self.inference.parts.get(each.name, ())[1:]]
        if each.type == "size":
            self._take(each.name, "> 0"), self._take(each.name, r"\ge 1")
        found = [str(condition) for name in names for condition in self._conditions.get(name, ())]
        return replace(each, type=f"{each.type} where {', '.join(found)}") if found else each

    def _take(self, name: Name, *bounds: str) -> bool:
        """Removes these conditions on a name, if it has them all."""
        wanted, own = {f"{name} {bound}" for bound in bounds}, self._conditions[name]
        if has_all := wanted <= set(map(str, own)):
            own[:] = [condition for condition in own if str(condition) not in wanted]
        return has_all

    def _is_defined(self, name: Name) -> bool:
        is_member = len(name.sub) in (1, 3) and spelled(name.sub) != "0"
        names = [name, *[replace(name, sub=(_UNIT.head,))] * is_member]
        return not self.roles.defined.isdisjoint(map(key_of, names))

    def _type(self, name: Name) -> str:
        if self._is_defined(name) and name not in self.inference.parts:
            return ""
        if self._is_complex and (name == _UNIT or name.head.text.startswith(r"\bar")):
            return "imaginary" * (name == _UNIT)
        hints = self.passage.hints
        family = (hint for other, hint in hints.items() if key_of(other) == key_of(name))
        hinted = (hints.get(name) or next(family, Hint())).type
        if name in self.inference.shapes:
            return self._array(name, hinted)
        if name.is_density and name.bracket:
            return "density" if all(map(is_plain, name.arguments)) else POSITIVE
        if name.bracket:
            return SHARE if is_probability(name) else "real"
        return self._scalar(name, hinted)

    def _array(self, name: Name, hinted: str) -> str:
        for each in [each for each in self._conditions[name] if each.sign in _DEFINITE]:
            if stem(letter(each.right).head) == "0" and self._take(
                name, f"{each.sign} {each.right}"
            ):
                hinted = _DEFINITE[each.sign]
        if hinted in ("", "matrix") and self._domains.get(name) == COVARIANCE:
            hinted = "spd"
        kind = self.inference.array_type(name, hinted if hinted in SPECIAL_SQUARES else "")
        self._require_full_rank(name)
        if self.passage.hints.get(name, Hint()).is_unit and kind.startswith("vector"):
            self._conditions[name].append(_Condition(rf"{name}^\top {name}", "=", "1"))
        return kind.replace("vector", "simplex", 1) if hinted == "simplex" else kind

    def _require_full_rank(self, name: Name) -> None:
        """Only the first inverse counts, so that a slip in a later one finds no square matrix."""
        sides = (side.tokens for step in self.passage.steps for side in step.sides)
        found = (tall for side in sides for each, tall in tall_matrices(side) if each == name)
        rows, columns = map(self.inference.length, self.inference.shapes[name])
        is_tall = next(found, None)
        if is_tall is not None and "1" not in (rows, columns) and rows != columns:
            self._conditions[name].append(_Condition(rows, r"\ge" if is_tall else r"\le", columns))

    def _scalar(self, name: Name, hinted: str) -> str:
        is_whole = Mark.WHOLE in self.inference.uses.marks[name]
        if hinted == "nonnegative":
            self._conditions[name].append(_Condition(str(name), r"\ge", "0"))
        if kind := _SCALARS.get(hinted) or NATURALS * is_whole:
            return kind
        if self._take(name, "> 0", "< 1"):
            return SHARE
        if self._take(name, "> 0"):
            return POSITIVE
        is_open = not (hinted or any(each.left == str(name) for each in self._conditions[name]))
        widest = POSITIVE if _ALL_POSITIVE.search(self.passage.prose) else "real"
        return self._domains.get(name, widest).replace(COVARIANCE, POSITIVE) if is_open else "real"
