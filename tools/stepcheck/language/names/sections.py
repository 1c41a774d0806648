"""A name may get a new meaning under another heading. Each then holds in its own section."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import Symbol
from stepcheck.language.names.patterns import Name
from stepcheck.language.names.scope import Binding, Lazy, Scope
from stepcheck.language.syntax.tokens import Tokens
from stepcheck.manuscript import Exercise
from stepcheck.source import Diagnostic, Span

# A definition of one of these, wherever it stands, gives a declared array its value.
_ASSEMBLED = ("part", "vector", "matrix")


@dataclass(eq=False, kw_only=True)
class Section(Scope):
    """The names that can be seen under one heading."""

    file: Sections
    start: Span
    level: int = 0
    parent: Section | None = None
    meanings: set[Binding] = field(default_factory=set)

    def outwards(self) -> Iterator[Section]:
        """Itself and the headings above it. What stands under no heading encloses nothing."""
        yield self
        if self.parent and self.parent.level:
            yield from self.parent.outwards()

    def _is_index(self, tokens: Tokens) -> bool:
        if not super()._is_index(tokens):
            return False
        name, bindings = Name.of(tokens), self.bindings.get(tokens[0].text, ())
        return not any(b.pattern.name == name and b.kind != "index" for b in bindings)

    def twin(self, binding: Binding) -> Binding | None:
        twin = super().twin(binding)
        if twin is None or (binding.kind == "defined" and twin.kind in _ASSEMBLED):
            return twin
        is_elsewhere = twin in self.file.own and twin not in self.meanings
        return None if is_elsewhere else twin

    def add(self, binding: Binding) -> None:
        if self.twin(binding):
            super().add(binding)  # which refuses it
        self.meanings.add(binding)
        self.file.share(binding)


class Sections:
    """The scopes of one file. With no heading of the author's own, there is only `whole`."""

    def __init__(self, exercise: Exercise, blank: Scope) -> None:
        headings = [
            (heading.span, 0 if heading.role else heading.level)
            for heading in exercise.headings
            if heading.role != "title"
        ]
        # The file's own bindings; and for the first meaning of each name, all that it has had.
        self.own: set[Binding] = set()
        self._meanings: dict[Binding, list[Binding]] = {}
        self._firsts = Scope(blank.macros, ranges=blank.ranges)
        self._sections: list[Section] = []
        self._position = exercise.position
        self._starts = [exercise.position(start) for start, _ in headings]
        self._by_line: list[Scope] = [blank] * (len(headings) + 1)
        if any(level for _, level in headings):
            self._divide(blank, exercise, headings)
        self.whole = self._by_line[0]

    def _divide(self, blank: Scope, exercise: Exercise, headings: list[tuple[Span, int]]) -> None:
        def opened(start: Span, level: int, parent: Section | None) -> Section:
            section = Section(
                blank.macros, blank.notation, file=self, start=start, level=level, parent=parent
            )
            section.include(blank)
            section.ranges = blank.ranges
            self._sections.append(section)
            return section

        current = top = opened(Span(exercise.path), 0, None)
        self._by_line = [top]
        for start, level in headings:
            parent = next((s for s in current.outwards() if s.level < level), top)
            current = opened(start, level, parent) if level else top
            self._by_line.append(current)

    def at(self, span: Span) -> Scope:
        return self._by_line[bisect_right(self._starts, self._position(span))]

    def share(self, binding: Binding) -> None:
        """A name with one meaning is seen everywhere; one with several, only in their sections."""
        letter = binding.pattern.name.head.text
        first = self._firsts.twin(binding) or binding
        meanings = self._meanings.setdefault(first, [])
        meanings.append(binding)
        self.own.add(binding)
        if first is binding:
            self._firsts.add(binding)
        for section in self._sections:
            visible = section.bindings[letter]
            if first is binding:
                visible.append(binding)
                continue
            near = (m for outer in section.outwards() for m in meanings if m in outer.meanings)
            visible[:] = [other for other in visible if other.pattern is not first.pattern]
            visible[:] = [other for other in visible if other not in meanings]
            visible.append(next(near, None) or self._ambiguous(meanings, section))

    def _ambiguous(self, meanings: list[Binding], section: Section) -> Binding:
        pattern, lines = meanings[0].pattern, " and ".join(str(m.span.line) for m in meanings)

        def refuse() -> Symbol:
            message = f"{pattern.name} is used in this section, but its meanings at lines {lines}"
            remedy = "Give it a meaning here too, or rename one."
            raise Diagnostic(section.start, f"{message} hold only in their own", remedy)

        stand_in = Binding(pattern, section.start, Kind.DEFINED, Lazy(refuse, section.start, ""))
        self.own.add(stand_in)
        return stand_in

    def share_distributions(self) -> None:
        """Likewise for the `~` lines, once all have been entered."""
        stated = {section: list(section.distributions) for section in self._sections}
        homes: dict[tuple[Tokens, Tokens], dict[Section, None]] = {}
        for section, laws in stated.items():
            for law in laws:
                homes.setdefault((law.names, law.under), {})[section] = None
        for section in self._sections:
            section.distributions.clear()
            for key, candidates in homes.items():
                near = (outer for outer in section.outwards() if outer in candidates)
                if home := next(iter(candidates) if len(candidates) == 1 else near, None):
                    laws = [law for law in stated[home] if (law.names, law.under) == key]
                    section.distributions.extend(laws)
