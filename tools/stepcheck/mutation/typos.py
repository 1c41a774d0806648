"""The typos that can be planted in one side of a step. Each rule yields changed token lists."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from stepcheck.language.names.patterns import Name, base_letter
from stepcheck.language.names.scope import Scope
from stepcheck.language.reader.choices import INDICATORS
from stepcheck.language.reader.complex_numbers import STARS
from stepcheck.language.reader.reader import TRANSPOSES
from stepcheck.language.syntax.independence import (
    DEPENDENCE_SIGNS,
    INDEPENDENCE_SIGNS,
    PERPENDICULARS,
)
from stepcheck.language.syntax.tokens import Token, Tokens, spelled, word

REVERSED = {"<": ">", ">": "<", r"\le": r"\ge", r"\ge": r"\le"} | {
    r"\succ": r"\prec",
    r"\succeq": r"\preceq",
    r"\prec": r"\succ",
    r"\preceq": r"\succeq",
}
REVERSED |= zip(PERPENDICULARS, DEPENDENCE_SIGNS + INDEPENDENCE_SIGNS, strict=True)
_NEGATED = REVERSED | {"=": r"\ne", r"\ne": "="}
_PAIRS = [(r"\min", r"\max")] + [
    (word(a), word(b)) for a, b in (("min", "max"), ("argmin", "argmax"), ("Re", "Im"))
]
_OPPOSITES = dict(_PAIRS) | {b: a for a, b in _PAIRS}
_LOOK_ALIKE = {"mu": "u", "nu": "v", "omega": "w", "alpha": "a", "rho": "p", "tau": "t"} | {
    "beta": "b",
    "eta": "n",
    "chi": "x",
    "kappa": "k",
    "psi": "phi",
}
_FACTORS = ("letter", "number", "bracket", "fraction", "root", "binomial", "table")


@dataclass(frozen=True)
class Typo:
    kind: str
    # Where it is planted, what stood there and what stands there now.
    offset: int
    before: Tokens
    after: Tokens
    # The whole side with the typo in it.
    side: Tokens = ()

    def __str__(self) -> str:
        return f"{spelled(self.before)} -> {spelled(self.after) or '(nothing)'}"


@dataclass(frozen=True)
class Place:
    tokens: Tokens
    # "limit" under or over a large operator, "sub", "sup", or "" for the main line.
    script: str
    scope: Scope

    def unit_end(self, at: int) -> int:
        """Where the token at `at` ends, with its scripts."""
        at += 1
        while at < len(self.tokens) and self.tokens[at].kind in ("sub", "sup"):
            at += 1
        return at


# A kind of typo, and the stretch of tokens that it replaces.
Change = tuple[str, int, int, Tokens]


def _signs(place: Place) -> Iterator[Change]:
    for at, token in enumerate(place.tokens):
        if token.text == "+":
            yield "sign", at, at + 1, (replace(token, text="-"),)
        elif token.text == "-" and not _is_inverse(place):
            leading = at == 0 or place.tokens[at - 1].kind in ("punctuation", "bar", "relation")
            yield "sign", at, at + 1, () if leading else (replace(token, text="+"),)


def _is_inverse(place: Place) -> bool:
    return place.script == "sup" and [token.text for token in place.tokens] == ["-", "1"]


def _numbers(place: Place) -> Iterator[Change]:
    kind = {"": "coefficient", "sup": "exponent", "sub": "index", "limit": "limit"}[place.script]
    for at, token in enumerate(place.tokens):
        if token.kind == "number" and not _is_inverse(place):
            other = Fraction(token.text) + 1 if token.text.isdigit() else Fraction(token.text) * 2
            text = str(other) if other.denominator == 1 else str(float(other))
            yield kind, at, at + 1, (replace(token, text=text),)


def _scripts(place: Place) -> Iterator[Change]:
    for at, token in enumerate(place.tokens):
        if token.kind != "sup" or not token.inner:
            continue
        texts = [part.text for part in token.inner]
        if any(other.kind == "large" for other in place.tokens[max(at - 2, 0) : at]) and (
            place.tokens[at - 1].kind in ("large", "sub")
        ):
            if r"\infty" not in texts:
                less = (*token.inner, Token("binary", "-"), Token("number", "1"))
                yield "limit", at, at + 1, (replace(token, parts=(less,)),)
        elif texts == ["-", "1"]:
            yield "dropped inverse", at, at + 1, ()
        elif len(texts) == 1 and texts[0] in TRANSPOSES:
            yield "dropped transpose", at, at + 1, ()
        elif any(part.kind in ("number", "fraction") for part in token.inner):
            yield "exponent", at, at + 1, ()


def _indices(place: Place) -> Iterator[Change]:
    ranges = place.scope.ranges
    for at, token in enumerate(place.tokens if place.script == "sub" else ()):
        if (name := Name(token)) in ranges:
            others = [other for other in ranges if other != name and not (other.sub or other.sup)]
            alike = [other for other in others if ranges[other] == ranges[name]]
            for other in (alike or others)[:1]:
                yield "index", at, at + 1, (replace(token, text=other.head.text),)


def _shape_of_letter(tokens: Tokens) -> str:
    letter = re.sub(r"\\(?:math[a-z]+|boldsymbol)|[\\{}]", "", base_letter(tokens)).lower()
    return _LOOK_ALIKE.get(letter, letter)


def _look_alikes(place: Place) -> Iterator[Change]:
    names = [
        binding.pattern.name
        for bindings in place.scope.bindings.values()
        for binding in bindings
        if binding.kind != "index" and not binding.pattern.name.bracket
    ]
    for at, token in enumerate(place.tokens if place.script != "sub" else ()):
        if token.kind != "letter" or token.text not in place.scope.bindings:
            continue
        use = Name.at(place.tokens, at)[0]
        named_sup = any(name.head == token and name.sup and name.sup == use.sup for name in names)
        own = Name(token, use.sub, use.sup if named_sup else ())
        alike = [n for n in names if _shape_of_letter((n.head,)) == _shape_of_letter((token,))]
        alike = [name for name in alike if name != own and not (name.sup and use.sup != own.sup)]
        for name in sorted(alike, key=lambda name: name.head != token)[:1]:
            scripts = [
                Token(k, m, (s,))
                for k, m, s in (("sub", "_", name.sub), ("sup", "^", name.sup))
                if s
            ]
            new = tuple(replace(t, start=token.start) for t in (name.head, *scripts))
            yield "look-alike", at, at + 1 + bool(own.sub) + bool(own.sup), new


def _dropped_terms(place: Place) -> Iterator[Change]:
    tokens = place.tokens
    cuts = [at for at, token in enumerate(tokens) if at and token.text in ("+", "-")]
    if cuts and not any(token.kind in ("bar", "punctuation", "relation") for token in tokens):
        for start, end in zip([0, *cuts], [*cuts, len(tokens)], strict=True):
            yield "dropped term", start, end + (start == 0 and tokens[end].text == "+"), ()


def _factors(place: Place) -> list[tuple[int, int]]:
    """Each factor with its scripts and, after a function's name, its bracket."""
    tokens, found, at = place.tokens, [], 0
    while at < len(tokens) and place.script in ("", "sup"):
        token, end = tokens[at], place.unit_end(at)
        bindings = [binding for _, binding in place.scope.candidates(token.text)]
        called = token.kind == "function" or any(
            binding.pattern.name.bracket for binding in bindings
        )
        called = called or (token.kind == "letter" and not bindings)
        if called and end < len(tokens) and tokens[end].kind == "bracket":
            end = place.unit_end(end)
            found.append((at, end))
        elif token.kind in _FACTORS and word("d") not in (token.text, tokens[at - 1].text):
            found.append((at, end))
        at = end
    return found


def _products(place: Place) -> Iterator[Change]:
    tokens, factors = place.tokens, _factors(place)
    starts, ends = {start for start, _ in factors}, {end for _, end in factors}
    for start, end in factors:
        before_sum = end < len(tokens) and tokens[end].kind in ("large", "function")
        if start in ends or end in starts or before_sum:
            yield "dropped factor", start, end, ()
    for (start, middle), (again, end) in zip(factors, factors[1:], strict=False):
        first, second = tokens[start:middle], tokens[again:end]
        bold = all(re.search("mathbf|boldsymbol", spelled(part[:1])) for part in (first, second))
        if middle == again and bold and first != second:
            yield "swapped factors", start, end, second + first


def _dropped_operators(place: Place) -> Iterator[Change]:
    for at, token in enumerate(place.tokens):
        if token.text in (r"\ln", r"\log"):
            yield "dropped logarithm", at, place.unit_end(at), ()
        elif token.text in (r"\sum", r"\prod"):
            yield "dropped sum", at, place.unit_end(at), ()


def _opposites(place: Place) -> Iterator[Change]:
    tokens = place.tokens
    for at, token in enumerate(tokens):
        after_arg = at > 0 and tokens[at - 1].text in (r"\arg", word("arg"))
        is_label = place.script in ("sub", "sup")  # as in \lambda_{\mathrm{max}}
        if token.text in _OPPOSITES and not is_label and (after_arg or token.kind != "large"):
            yield "opposite", at, at + 1, (replace(token, text=_OPPOSITES[token.text]),)
        elif token.text in (r"\odot", r"\circ"):
            yield "plain product", at, at + 1, ()
        elif token.text in INDICATORS and at + 1 < len(tokens):
            bracket = tokens[at + 1]
            negated = tuple(replace(t, text=_NEGATED.get(t.text, t.text)) for t in bracket.inner)
            if negated != bracket.inner:
                yield "opposite", at + 1, at + 2, (replace(bracket, parts=(negated,)),)


def _dropped_conjugates(place: Place) -> Iterator[Change]:
    """A star or a bar that is part of no name."""
    tokens, bindings = place.tokens, place.scope.bindings
    for at, token in enumerate(tokens):
        if token.kind == "sup" and spelled(token.inner) in STARS:
            owner = next((t for t in reversed(tokens[:at]) if t.kind != "sub"), token)
            if all(b.pattern.name.sup != token.inner for b in bindings.get(owner.text, ())):
                yield "dropped conjugate", at, at + 1, ()
        under = re.fullmatch(r"\\bar\{(.*)\}", token.text)
        if under and under[1] in bindings and token.text not in bindings:
            yield "dropped conjugate", at, at + 1, (replace(token, text=under[1]),)


def _conditionals(place: Place) -> Iterator[Change]:
    """`p(b \\mid a)` for `p(a \\mid b)`, which a joint distribution gives a meaning."""
    for at, token in enumerate(place.tokens if place.scope.distributions else ()):
        use = Name.at(place.tokens, at)[0]
        if token.kind == "letter" and use.is_density and use.bracket and not use.sup:
            inside = use.bracket.inner
            bars = [k for k, each in enumerate(inside) if each.text in ("|", r"\mid")]
            if len(bars) == 1:
                swapped = (*inside[bars[0] + 1 :], inside[bars[0]], *inside[: bars[0]])
                new = (token, replace(use.bracket, parts=(swapped,)))
                yield "reversed conditional", at, at + 2, new


Rule = Callable[[Place], Iterator[Change]]
RULES: tuple[Rule, ...] = (
    _signs,
    _numbers,
    _scripts,
    _indices,
    _look_alikes,
    _dropped_terms,
    _products,
    _dropped_operators,
    _conditionals,
    _opposites,
    _dropped_conjugates,
)


def typos(
    tokens: Tokens, scope: Scope, rules: tuple[Rule, ...] = RULES, script: str = ""
) -> Iterator[Typo]:
    for rule in rules:
        for kind, start, end, new in rule(Place(tokens, script, scope)):
            changed = (*tokens[:start], *new, *tokens[end:])
            yield Typo(kind, tokens[start].start, tokens[start:end], new, changed)
    for at, token in enumerate(tokens):
        inner = script
        if token.kind in ("sub", "sup"):
            owner = next((t for t in reversed(tokens[:at]) if t.kind not in ("sub", "sup")), token)
            inner = "limit" if owner.kind == "large" else token.kind
        for number, part in enumerate(token.parts):
            for typo in typos(part, scope, rules, inner):
                parts = (*token.parts[:number], typo.side, *token.parts[number + 1 :])
                yield replace(
                    typo, side=(*tokens[:at], replace(token, parts=parts), *tokens[at + 1 :])
                )
