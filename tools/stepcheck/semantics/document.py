"""One file with its names resolved: its scope, its steps and what could not be read."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import replace
from functools import cached_property

from stepcheck.manuscript import Exercise
from stepcheck.semantics.chains import Link
from stepcheck.semantics.claims import Claim, read_claim
from stepcheck.semantics.cutting import links_of
from stepcheck.semantics.declarations import Declarations
from stepcheck.semantics.definitions import define
from stepcheck.semantics.expressions import Expr, Ref, Relation, walk
from stepcheck.semantics.lines import Line, call_of, read_line, rows_of
from stepcheck.semantics.notes import ROLES
from stepcheck.semantics.scope import Binding, Scope
from stepcheck.source import Diagnostic, Span, nearest
from stepcheck.tex import Macros, collect_macros, parse
from stepcheck.tex.tree import Layout


class Document:
    """Reading never raises: errors are kept in `problems`, each with its formula if it has one."""

    def __init__(
        self,
        exercise: Exercise,
        used: Sequence[Document] = (),
        notation: Document | None = None,
        problems: Sequence[Diagnostic] = (),
    ) -> None:
        self.exercise, self.used, self.notation = exercise, tuple(used), notation
        self.problems: list[tuple[Diagnostic, int | None]] = [
            (problem, None) for problem in (*exercise.problems, *problems)
        ]
        self.layouts: dict[int, Layout] = {}
        self._declare(collect_macros(formula.source for formula in exercise.formulas))
        self._adopt(list(self._cut()))
        self._define()

    def revised(
        self,
        change: Callable[[Link], Link] = lambda link: link,
        used: Sequence[Document] | None = None,
    ) -> Document:
        """This document with changed steps, or on other files, without parsing it again."""
        links: dict[Link | None, Link] = {}
        for link in self.links:
            new, previous = change(link), links.get(link.previous)
            links[link] = new if previous is link.previous else replace(new, previous=previous)
        other = copy(self)
        for cached in ("sources", "restrictions", "relied_on"):
            vars(other).pop(cached, None)
        other.used, other.problems = self.used if used is None else tuple(used), []
        other._adopt(list(links.values()))
        same_scopes = [d.scope for d in other.used] == [d.scope for d in self.used]
        if same_scopes and all(links[link] is link for link in self.definitions):
            other._claims = dict(self._claims)  # no name has changed its meaning
        else:
            other._declare(self.scope.macros)
            other._define()
        return other

    @contextmanager
    def _keeping_errors(self, formula: int | None = None) -> Iterator[None]:
        try:
            yield
        except Diagnostic as problem:
            self.problems.append((problem, formula))

    def _declare(self, macros: Macros) -> None:
        self.scope: Scope = Scope(macros, self.notation.scope if self.notation else None)
        self.declarations = Declarations(self.scope)
        for document in self.used:
            self.scope.include(document.scope)
        lines: list[Line] = []
        for row in rows_of(self.exercise):
            with self._keeping_errors():
                lines.append(read_line(row))
        # Indices first, since they decide which names are families, and names with arguments last.
        lines.sort(key=lambda line: (call_of(line.head)[0] != "index", "(" in line.names.text))
        for line in lines:
            if line.kind != "use":
                with self._keeping_errors():
                    self.declarations.enter(line)

    def _cut(self) -> Iterator[Link]:
        before: Link | None = None
        for number, formula in enumerate(self.exercise.formulas):
            links: list[Link] = []
            with self._keeping_errors(number):
                layout = parse(formula.source, self.scope.macros)
                links = self.cut(layout, number, before if formula.display else None)
                self.layouts[number] = layout
            yield from links
            if formula.display:
                before = links[-1] if links else None

    def _adopt(self, links: list[Link]) -> None:
        self.links = links
        self.links_by_formula: dict[int, list[Link]] = {}
        self.labels: dict[str, Link] = {}
        self._claims: dict[Link, Claim] = {}
        for link in links:
            self.links_by_formula.setdefault(link.formula, []).append(link)
            with self._keeping_errors(link.formula):
                self._label(link)

    def cut(self, layout: Layout, number: int, before: Link | None = None) -> list[Link]:
        return links_of(layout, number, before, frozenset(map(str, self.scope.ranges)))

    def _label(self, link: Link) -> None:
        roles = [note.keyword for note in link.notes if note.keyword in ROLES]
        if len(roles) > 1:
            raise Diagnostic(link.span, f"a step cannot be both `{roles[0]}` and `{roles[1]}`")
        for label in link.labels:
            if (first := self.labels.setdefault(label, link)) is not link:
                raise Diagnostic(
                    link.span, f"the label {label} is taken, at {first.span}", "Rename one."
                )

    def _define(self) -> None:
        self.definitions: dict[Link, Binding] = {}
        defining = [link for link in self.links if link.role == "def"]
        defining.sort(key=lambda link: any(token.kind == "bracket" for token in link.left.tokens))
        for link in defining:
            with self._keeping_errors(link.formula):
                self.definitions[link] = define(link, self.declarations)

    def file_problems(self) -> list[Diagnostic]:
        """What is wrong outside the formulas."""
        problems = [problem for problem, formula in self.problems if formula is None]
        for meaning in (*self.declarations.meanings, *self.declarations.restrictions):
            try:
                _ = meaning.value
            except Diagnostic as problem:
                problems.append(problem)
        return list({str(problem): problem for problem in problems}.values())

    @cached_property
    def sources(self) -> tuple[Document, ...]:
        """This document and all that it uses, directly or not."""
        return tuple(dict.fromkeys([self, *(d for used in self.used for d in used.sources)]))

    @cached_property
    def restrictions(self) -> tuple[Relation, ...]:
        """Every `where` clause in force."""
        clauses = (lazy for source in self.sources for lazy in source.declarations.restrictions)
        return tuple(relation for clause in clauses for relation in clause.value)

    @property
    def conditions(self) -> tuple[str, ...]:
        printed = (source.declarations.printed.values() for source in self.sources)
        return tuple(dict.fromkeys(text for texts in printed for text in texts))

    def claim(self, link: Link) -> Claim:
        if link not in self._claims:
            self._claims[link] = read_claim(link, self.scope)
        return self._claims[link]

    @cached_property
    def relied_on(self) -> frozenset[Span]:
        """Where the names were introduced that the checked steps depend on."""
        parts: list[Expr] = []
        for link in self.links:
            if link.role in ("claim", "by", "goal", "assume"):
                with suppress(Diagnostic):
                    parts += self.claim(link).parts
        return frozenset(node.symbol.span for node in walk(*parts) if isinstance(node, Ref))

    def defined_by(self, link: Link) -> Binding:
        if link not in self.definitions:
            raise next(problem for problem, formula in self.problems if formula == link.formula)
        return self.definitions[link]

    def cited(self, label: str, span: Span) -> tuple[Document, Link]:
        for source in self.sources:
            if label in source.labels:
                return source, source.labels[label]
        known = [name for source in self.sources for name in source.labels]
        near = nearest(label, known, cutoff=0.6)
        remedy = f"Did you mean {near}?" if near else f"Label a step with `% #{label}`."
        raise Diagnostic(span, f"no step has the label {label}", remedy)
