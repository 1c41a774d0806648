"""One file with its names resolved: its scope, its steps and what could not be read."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import replace
from functools import cached_property, partial

from stepcheck.ir.nodes import Expr, Ref, Relation, walk
from stepcheck.language.claims import Claim, read_claim
from stepcheck.language.declare import printed as printed_declarations
from stepcheck.language.declare.declarations import Declarations
from stepcheck.language.declare.definitions import define
from stepcheck.language.declare.narrowing import Narrowing, read_narrowing
from stepcheck.language.declare.restrictions import where_members_exist
from stepcheck.language.names.patterns import Name
from stepcheck.language.names.scope import Binding, Scope
from stepcheck.language.names.sections import Sections
from stepcheck.language.syntax.check_block import Line, call_of, read_line, rows_of
from stepcheck.language.syntax.formulas import steps_of
from stepcheck.language.syntax.notes import ROLES
from stepcheck.language.syntax.ranges import Ranges
from stepcheck.language.syntax.splits import splits
from stepcheck.language.syntax.steps import Step, last_in_line
from stepcheck.language.syntax.tokens import Tokens
from stepcheck.manuscript import Exercise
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
        self.layouts: dict[int, Layout] = {}
        # By formula: the steps that may be declarations, and the lines for what only they declare.
        self._declaring: dict[int, list[Step]] = {}
        self._printed_lines: dict[int, list[Line]] = {}
        macros = collect_macros(exercise.macro_sources)
        self._read(macros, problems)
        declaring = [step for steps in self._declaring.values() for step in steps]
        self._printed_lines = printed_declarations.new_lines(declaring, self.scope_of)
        if self._printed_lines:  # which names are new is known only once all others are entered
            self._read(macros, problems)
        for step in self.steps:
            if step.declares:
                with self._keeping_errors(step.formula):
                    printed_declarations.require_agreement(step, self.scope_of(step))

    def _read(self, macros: Macros, problems: Sequence[Diagnostic]) -> None:
        self.problems: list[tuple[Diagnostic, int | None]] = [
            (problem, None) for problem in (*self.exercise.problems, *problems)
        ]
        self._declare(macros)
        self._adopt(list(self._cut()))
        self._define()

    def revised(
        self,
        change: Callable[[Step], Step] = lambda step: step,
        used: Sequence[Document] | None = None,
    ) -> Document:
        """This document with changed steps, or on other files, without parsing it again."""
        steps: dict[Step | None, Step] = {}
        for step in self.steps:
            new, previous = change(step), steps.get(step.previous)
            steps[step] = new if previous is step.previous else replace(new, previous=previous)
        other = copy(self)
        for cached in ("sources", "restrictions", "tested", "has_narrowings", "relied_on"):
            vars(other).pop(cached, None)
        other.used, other.problems = self.used if used is None else tuple(used), []
        other._adopt(list(steps.values()))
        same_scopes = [d.scope for d in other.used] == [d.scope for d in self.used]
        if same_scopes and all(steps[step] is step for step in self.definitions):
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
        inherited = Scope(macros, self.notation.scope if self.notation else None)
        for document in self.used:
            inherited.include(document.scope)
        self._sections = Sections(self.exercise, inherited)
        self.scope: Scope = self._sections.whole
        self.declarations = Declarations(self.scope)
        lines = [line for found in self._printed_lines.values() for line in found]
        for row in rows_of(self.exercise):
            with self._keeping_errors():
                lines.append(read_line(row))
        # Indices first, since they decide which names are families, and names with arguments last.
        lines.sort(key=lambda line: (call_of(line.head)[0] != "index", "(" in line.names.text))
        for line in lines:
            if line.kind != "use":
                with self._keeping_errors():
                    self._declarations_at(line.names.span()).enter(line)
        self._sections.share_distributions()

    def _declarations_at(self, span: Span) -> Declarations:
        """The same record of declarations, seen from one section."""
        return replace(self.declarations, scope=self._sections.at(span))

    def scope_at(self, span: Span) -> Scope:
        """The names that hold in the section of this place."""
        return self._sections.at(span) if self.exercise.holds(span) else self.scope

    def scope_of(self, step: Step) -> Scope:
        return self.scope_at(step.span)

    def _cut(self) -> Iterator[Step]:
        before: Step | None = None
        for number, formula in enumerate(self.exercise.formulas):
            if number in self.exercise.unchecked:
                before = None
                continue
            steps: list[Step] = []
            with self._keeping_errors(number):
                layout = parse(formula.source, self.scope.macros)
                steps = self._declarations_in(layout, number) or self.cut(
                    layout, number, before if formula.display else None
                )
                self.layouts[number] = layout
            if formula.label and steps:
                (last_in_line(steps) or steps[-1]).tags.append(formula.label)
            yield from steps
            if formula.display:
                before = last_in_line(steps)
        self.problems += splits(self.exercise.formulas, self.layouts)
        for number in self.exercise.unchecked:
            self.layouts[number] = Layout(self.exercise.formulas[number].source, (), ())

    def _declarations_in(self, layout: Layout, number: int) -> list[Step]:
        steps = self._declaring[number] = printed_declarations.steps_of(layout, number)
        is_new = number in self._printed_lines
        return steps if is_new or not (steps and printed_declarations.is_claim(steps)) else []

    def _adopt(self, steps: list[Step]) -> None:
        self.steps = steps
        self.steps_by_formula: dict[int, list[Step]] = {}
        self.labels: dict[str, Step] = {}
        self._claims: dict[Step, Claim] = {}
        for step in steps:
            self.steps_by_formula.setdefault(step.formula, []).append(step)
            with self._keeping_errors(step.formula):
                self._label(step)

    def cut(self, layout: Layout, number: int, before: Step | None = None) -> list[Step]:
        scope = self._sections.at(layout.source.span())
        indices = (name for name in scope.ranges if _is_index(name, scope))
        is_variable = partial(_is_variable, scope)
        is_real = partial(is_variable, kinds=("real", "positive", "interval"))
        ranges = Ranges(frozenset(map(str, indices)), is_variable, is_real)
        return steps_of(layout, number, before, ranges)

    def _label(self, step: Step) -> None:
        roles = [note.keyword for note in step.notes if note.keyword in ROLES]
        if len(roles) > 1:
            raise Diagnostic(step.span, f"a step cannot be both `{roles[0]}` and `{roles[1]}`")
        for label in step.labels:
            if (first := self.labels.setdefault(label, step)) is not step:
                raise Diagnostic(
                    step.span, f"the label {label} is taken, at {first.span}", "Rename one."
                )

    def _define(self) -> None:
        self.definitions: dict[Step, Binding] = {}
        defining = [step for step in self.steps if step.role == "def"]
        defining.sort(key=lambda step: any(token.kind == "bracket" for token in step.left.tokens))
        for step in defining:
            with self._keeping_errors(step.formula):
                self.definitions[step] = define(step, self._declarations_at(step.span))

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
        return tuple(where_members_exist(found) for clause in clauses for found in clause.value)

    @cached_property
    def tested(self) -> tuple[Narrowing, ...]:
        """Every `tested` clause in force."""
        return tuple(lazy.value for source in self.sources for lazy in source.declarations.tested)

    @cached_property
    def has_narrowings(self) -> bool:
        return any(
            source.declarations.tested or any(step.noted("tested") for step in source.steps)
            for source in self.sources
        )

    def tested_by_definitions(self, parts: Sequence[Expr]) -> Iterator[Narrowing]:
        """The `tested` notes of the definitions that these expressions reach."""
        reached = {node.symbol.span for node in walk(*parts) if isinstance(node, Ref)}
        for source in self.sources:
            for step, binding in source.definitions.items():
                if step.noted("tested") and binding.meaning.value.span in reached:
                    scope = source.scope_of(step)
                    yield from (read_narrowing(note, scope) for note in step.noted("tested"))

    @property
    def conditions(self) -> tuple[str, ...]:
        printed = (source.declarations.printed.values() for source in self.sources)
        return tuple(dict.fromkeys(text for texts in printed for text in texts))

    def claim(self, step: Step) -> Claim:
        if step not in self._claims:
            self._claims[step] = read_claim(step, self.scope_of(step))
        return self._claims[step]

    @cached_property
    def relied_on(self) -> frozenset[Span]:
        """Where the names were introduced that the checked steps depend on."""
        parts: list[Expr] = []
        for step in self.steps:
            if step.role in ("claim", "by", "goal", "assume"):
                with suppress(Diagnostic):
                    parts += self.claim(step).parts
        return frozenset(node.symbol.span for node in walk(*parts) if isinstance(node, Ref))

    def defined_by(self, step: Step) -> Binding:
        if step not in self.definitions:
            raise next(problem for problem, formula in self.problems if formula == step.formula)
        return self.definitions[step]

    def cited(self, label: str, span: Span) -> tuple[Document, Step]:
        for source in self.sources:
            if label in source.labels:
                return source, source.labels[label]
        known = [name for source in self.sources for name in source.labels]
        near = nearest(label, known, cutoff=0.6)
        remedy = f"Did you mean {near}?" if near else f"Label a step with `% #{label}`."
        raise Diagnostic(span, f"no step has the label {label}", remedy)


def _is_index(name: Name, scope: Scope) -> bool:
    bindings = scope.bindings.get(name.head.text, ())
    return any(binding.kind == "index" and binding.pattern.name == name for binding in bindings)


def _is_variable(scope: Scope, tokens: Tokens, kinds: tuple[str, ...] = ()) -> bool:
    use = Name.of(tokens)
    if use is None or use.bracket:
        return False
    matches = (
        binding.pattern.match(use, scope.vocabulary)
        for _, binding in scope.candidates(use.head.text)
        if binding.kind not in ("defined", "function") and not binding.pattern.name.bracket
        if not kinds or binding.kind in kinds
    )
    return any(match and not match.exponent for match in matches)
