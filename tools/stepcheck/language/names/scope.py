"""The names that a file can see. Each gets its meaning when first used, so order is free."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, TypeVar

from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import WHOLE_KINDS, Law, Symbol
from stepcheck.language.names.patterns import Match, Name, Pattern, Vocabulary
from stepcheck.language.syntax.tokens import Token, Tokens
from stepcheck.source import Diagnostic, Span, nearest
from stepcheck.tex import Macros

T = TypeVar("T", covariant=True)


class Circle(Diagnostic):
    """A meaning was asked for while it was being worked out."""

    meaning: Lazy[object]
    # Whether it runs through a family, so that it may be a recursion.
    has_family = False


# The meanings being worked out, since a name last got its meaning ahead of its formula.
_started: ContextVar[frozenset[Lazy[object]]] = ContextVar("started", default=frozenset())


class Lazy(Generic[T]):
    """A meaning worked out on demand, which must not depend on itself."""

    def __init__(self, make: Callable[[], T], span: Span, name: str) -> None:
        self._make, self._span, self._name = make, span, name

    @cached_property
    def value(self) -> T:
        if self in _started.get():
            message = f"{self._name} is defined in terms of itself"
            circle = Circle(self._span, message, "Declare one name of the circle instead.")
            circle.meaning = self
            raise circle
        outer = _started.set(_started.get() | {self})
        try:
            made = self._make()
            return self.value if self.is_known else made  # a circle may have come back to it
        except RecursionError:
            message = f"{self._name} rests on definitions or brackets that are nested too deeply"
            raise Diagnostic(self._span, message, "Shorten the chain of definitions.") from None
        finally:
            _started.reset(outer)

    @property
    def is_known(self) -> bool:
        return "value" in vars(self)

    def anticipate(self, value: object) -> None:
        """Settles it while it is being worked out, which opens every circle through it."""
        vars(self)["value"] = value
        _started.set(frozenset())

    def forget(self) -> None:
        vars(self).pop("value", None)


@dataclass(eq=False)
class Binding:
    """A name in a scope, with its meaning."""

    pattern: Pattern
    span: Span
    kind: Kind
    meaning: Lazy[Symbol]
    # For a part: "parts", "rows" or "columns".
    axes: str = ""

    @cached_property
    def own_match(self) -> Match:
        match = self.pattern.match(self.pattern.name, self.pattern.home)
        if match is None:
            raise Diagnostic(self.span, f"{self.pattern.name} cannot be used as a name")
        return match


@dataclass(eq=False)
class Distribution:
    """A `~` line."""

    names: Tokens
    variables: Lazy[tuple[Symbol, ...]]
    law: Lazy[Law]
    under: Tokens


@dataclass
class _Shelf:
    """The bindings of one letter by their subscripts, so that a use need not try them all."""

    bindings: list[Binding]
    # How many indices were declared, since a new one may make a fixed subscript a slot.
    indices: int
    # Places in `bindings`. Those under None have an index in their subscript.
    places: dict[str | None, list[int]] = field(default_factory=lambda: defaultdict(list))
    count: int = 0

    def matching(self, use: Name, index_letters: set[str]) -> list[Binding]:
        for at in range(self.count, len(self.bindings)):
            sub = self.bindings[at].pattern.name.sub
            is_open = any(token.parts or token.text in index_letters for token in sub)
            self.places[None if is_open else _label(sub)].append(at)
        self.count = len(self.bindings)
        return [
            self.bindings[at] for at in sorted(self.places[None] + self.places[_label(use.sub)])
        ]


def _label(sub: Tokens) -> str:
    return "".join(token.text for token in sub if token.kind == "letter" or token.text.isdigit())


@dataclass(eq=False)
class Scope:
    macros: Macros
    notation: Scope | None = None
    # Its own bindings and those of the files that it uses, by their first letter.
    bindings: dict[str, list[Binding]] = field(default_factory=lambda: defaultdict(list))
    distributions: list[Distribution] = field(default_factory=list)
    # The range of each index, as it was typed.
    ranges: dict[Name, Tokens] = field(default_factory=dict)
    # The formulas that give declared arrays their values, and are reached only through those.
    formulas: list[Binding] = field(default_factory=list)
    _shelves: dict[str, _Shelf] = field(default_factory=dict)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self._is_index, self._is_whole, lambda t: self.plain(t) is not None)

    def _is_index(self, tokens: Tokens) -> bool:
        return len(tokens) <= 3 and Name.of(tokens) in self.ranges

    def _is_whole(self, token: Token) -> bool:
        if token.kind == "letter":
            return any(binding.kind in WHOLE_KINDS for binding in self.bindings.get(token.text, ()))
        if token.kind in ("sub", "sup"):
            return True
        return token.text.isdigit() or token.text in ("+", "-")

    def plain(self, tokens: Tokens) -> Binding | None:
        """The binding for a name that is neither a family nor a function."""
        name = Name.of(tokens)
        if name is None or name.bracket:
            return None
        for binding in self._namesakes(name):
            if binding.pattern.name == name and binding.kind not in ("part", "function"):
                return binding if binding.kind == "index" or not binding.own_match.indices else None
        return None

    def include(self, used: Scope) -> None:
        for letter, bindings in used.bindings.items():
            self.bindings[letter] += [e for e in bindings if e not in self.bindings[letter]]
        self.distributions += [d for d in used.distributions if d not in self.distributions]
        self.ranges.update(used.ranges)

    def twin(self, binding: Binding) -> Binding | None:
        """The binding that already has this name, whatever letters its indices have."""
        name = binding.pattern.name
        for other in self._namesakes(name):
            match = other.pattern.match(name, self.vocabulary)
            if not match or match.exponent or match.takes_bracket != bool(name.bracket):
                continue
            if any(parameter != argument for parameter, argument in match.arguments):
                continue
            if all(self._same_index(name, *pair) for pair in match.indices):
                return other
        return None

    def _same_index(self, name: Name, slot: Tokens, given: Tokens) -> bool:
        if given in name.arguments:
            return slot == given  # p(x) and p(y) are two tables
        first, second = Name.of(slot), Name.of(given)
        return (
            first in self.ranges
            and second in self.ranges
            and (self.ranges[first] == self.ranges[second])
        )

    def add(self, binding: Binding) -> None:
        name = binding.pattern.name
        if twin := self.twin(binding):
            verb = "defined" if twin.kind == "defined" else "declared"
            raise Diagnostic(
                binding.span,
                f"{name} is already {verb}, at {twin.span}",
                "A name has one meaning in a file. Choose another, or make this a claim with `=`.",
            )
        self.bindings[name.head.text].append(binding)

    def _namesakes(self, use: Name) -> list[Binding]:
        """Its own bindings with this first letter, less those with another fixed subscript."""
        bindings = self.bindings.get(use.head.text, [])
        shelf = self._shelves.get(use.head.text)
        if not (shelf and shelf.bindings is bindings and shelf.indices == len(self.ranges)):
            shelf = self._shelves[use.head.text] = _Shelf(bindings, len(self.ranges))
        return shelf.matching(use, {index.head.text for index in self.ranges})

    def candidates_for(self, use: Name) -> Iterator[tuple[int, Binding]]:
        """Those of `candidates` that this use may mean."""
        yield from ((0, binding) for binding in self._namesakes(use))
        shared = self.notation._namesakes(use) if self.notation else ()
        yield from ((1, binding) for binding in shared if binding.kind == "defined")

    def candidates(self, letter: str) -> Iterator[tuple[int, Binding]]:
        """Bindings that start with this letter, each with its layer: 1 is the book's notation."""
        for binding in self.bindings.get(letter, ()):
            yield 0, binding
        for binding in self.notation.bindings.get(letter, ()) if self.notation else ():
            if binding.kind == "defined":
                yield 1, binding

    def near(self, name: Name) -> str:
        known = [
            str(binding.pattern.name) for bindings in self.bindings.values() for binding in bindings
        ]
        same_letter = [str(binding.pattern.name) for _, binding in self.candidates(name.head.text)]
        bare = name.head.text.rpartition("{")[2].rstrip("}")
        other_font = [other for other in known if other == bare or f"{{{bare}}}" in other]
        return nearest(str(name), same_letter or other_font, cutoff=0)
