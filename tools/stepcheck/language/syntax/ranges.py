"""Ranges of bare symbols, which are the only conditions that need no word such as "for"."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import gcd

from stepcheck.language.syntax.pieces import Piece
from stepcheck.language.syntax.tokens import (
    DOTS,
    Token,
    Tokens,
    deep,
    has_relation,
    listed,
    sides_of,
    signs_of,
    spelled,
)

_ORDERINGS = ("<", ">", r"\le", r"\ge", r"\ne", r"\succ", r"\succeq")
_CONSTANTS = (r"\pi", "e", r"\mathbf{0}", r"\boldsymbol{0}", r"\mathbb{R}")
_MOST_NAMES, _MOST_VALUES = 4, 5
# A listing from a formula to one of these, as `N, ..., 1` is, descends.
_FIRST_VALUES = (0, 1, 2)


@dataclass(frozen=True)
class Listing:
    """A range that lists its values, such as `j, k = 1, ..., K`. It is never a step."""

    length: int
    conditions: tuple[Tokens, ...] = ()


@dataclass(frozen=True)
class Ranges:
    indices: frozenset[str]
    # Whether tokens are just one declared symbol, or a member of a declared family.
    is_variable: Callable[[Tokens], bool]
    # The same, for one that takes the values between whole numbers too.
    is_real: Callable[[Tokens], bool]

    def of_index(self, tokens: Tokens) -> bool:
        """As `j \\ne k`, `n \\le N - 1` and `n \\in \\mathcal{C}_k` are."""
        sides, signs = sides_of(tokens), [sign.text for sign in signs_of(tokens)]
        is_flat = not any(token.parts for token in tokens)
        if signs not in ([r"\in"], [r"\notin"]) and not (
            is_flat and all(sign in (*_ORDERINGS, "=") for sign in signs)
        ):
            return False
        letters = [token.text for token in tokens]
        return all(sides) and any(
            spelled(side) in self.indices and letters.count(side[0].text) == 1 for side in sides
        )

    def of_symbol(self, tokens: Tokens) -> bool:
        """As `0 < a < b` and `x \\in [0, 2\\pi)` are."""
        sides, signs = sides_of(tokens), [sign.text for sign in signs_of(tokens)]
        if signs not in ([r"\in"], [r"\notin"]) and not all(sign in _ORDERINGS for sign in signs):
            return False
        bounds = [side for side in sides if not self.is_variable(side)]
        return all(sides) and len(bounds) < len(sides) and all(map(self._is_bound, bounds))

    def _is_bound(self, side: Tokens) -> bool:
        match side:
            case [Token("bracket", _, [ends])] if any(token.text == "," for token in ends):
                return True
            case [Token(text="-"), *name] if self.is_variable(tuple(name)):
                return True
        return all(token.text in _CONSTANTS for token in deep(side) if token.kind == "letter")

    def listing(self, pieces: Sequence[Piece]) -> Listing | None:
        """The listing that these pieces start with."""
        stretches = [piece.tokens for piece in pieces[: _MOST_NAMES + _MOST_VALUES]]
        at = next((k for k, some in enumerate(stretches[:_MOST_NAMES]) if not _is_letter(some)), 0)
        match stretches[at]:
            case [Token("letter"), Token(text=r"\in") as sign, Token("bracket", r"\{", [inside])]:
                values = list(filter(None, listed(inside)))
                length, is_listed = at + 1, any(map(_is_dots, values))
            case [Token("letter") as name, Token(text="=") as sign, *first] if first:
                rest = stretches[at + 1 : at + 1 + _MOST_VALUES]
                ends = (k for k, s in enumerate(rest) if has_relation(s) or s[0].kind == "text")
                values = [tuple(first), *rest[: next(ends, None)]]
                length = at + len(values)
                is_listed = any(map(_is_dots, values[1:])) or name.text in self.indices
            case _:
                return None
        if not is_listed or len(values) < 2 or has_relation(values[0]):
            return None
        origin, stride = _whole(values[0]), _stride(values)
        values = self._ascending(values)
        below = replace(sign, text=r"\le")
        low = () if _is_dots(values[0]) else (*values[0], below)
        high = () if _is_dots(values[-1]) else (below, *values[-1])
        names = [some[:1] for some in stretches[: at + 1] if self.is_variable(some[:1])]
        conditions = [(*low, *name, *high) for name in names if low or high]
        if origin is not None and stride:
            skipping = names if stride > 1 else filter(self.is_real, names)
            conditions += (_in_steps(name, origin, stride, sign) for name in skipping)
        return Listing(length, tuple(conditions))

    def _ascending(self, values: list[Tokens]) -> list[Tokens]:
        """A listing descends only where its values show that it does."""
        numbers = [number for number in map(_whole, values) if number is not None]
        if len(numbers) == len(values):
            return sorted(values, key=lambda value: _whole(value) or 0)
        first, second, last = ([token.text for token in values[at]] for at in (0, 1, -1))
        if _whole(values[0]) is not None or first[0] in ("-", *DOTS):
            descends = len(numbers) > 1 and numbers[1] < numbers[0]
        else:
            ends_at_index = self.indices.isdisjoint(first) and not self.indices.isdisjoint(last)
            ends_low = _whole(values[-1]) in _FIRST_VALUES
            descends = ends_low or ends_at_index or second == [*first, "-", "1"]
        return values[::-1] if descends else values


def _whole(value: Tokens) -> int | None:
    text = "".join(token.text for token in value)
    return int(text) if re.fullmatch("-?[0-9]{1,9}", text) else None


def _stride(values: list[Tokens]) -> int:
    """The longest step that meets all the listed numbers, or 0 if it need not be whole."""
    first, second, *_ = numbers = list(map(_whole, values))
    if first is None or second is None:
        return 1 if _is_dots(values[1]) else 0
    return gcd(*(number - first for number in numbers if number is not None))


def _in_steps(name: Tokens, origin: int, stride: int, sign: Token) -> Tokens:
    """n = r + s ⌊n / s⌋, which says that n leaves the same remainder as the first value."""

    def token(kind: str, text: object, *parts: Tokens) -> Token:
        return Token(kind, str(text), parts, sign.start, sign.end)

    step = token("number", stride)
    quotient = token("bracket", r"\lfloor", (token("fraction", r"\frac", name, (step,)),))
    remainder = token("number", origin % stride)
    return (*name, replace(sign, text="="), remainder, token("binary", "+"), step, quotient)


def _is_letter(tokens: Tokens) -> bool:
    return [token.kind for token in tokens] == ["letter"]


def _is_dots(tokens: Tokens) -> bool:
    return tokens[0].text in DOTS
