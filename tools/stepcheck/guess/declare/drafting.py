"""Drafts one file: its names' types, then the roles of its steps, then what each step cites."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from itertools import count, zip_longest
from pathlib import Path

from stepcheck.guess.arrays import guess_shapes
from stepcheck.guess.declare import editing
from stepcheck.guess.declare.citing import Citing
from stepcheck.guess.declare.passage import Passage, is_slope
from stepcheck.guess.declare.randomness import with_distributions
from stepcheck.guess.declare.roles import Roles
from stepcheck.guess.declare.types import Types
from stepcheck.guess.draft import letter, written
from stepcheck.guess.hints import SQUARES, lengths_of, maths_of
from stepcheck.guess.indices import guess_ranges, subscripts
from stepcheck.guess.inference import Inference
from stepcheck.language.document import Document
from stepcheck.language.names.patterns import Name
from stepcheck.language.names.scope import Scope
from stepcheck.language.syntax.notes import read_notes
from stepcheck.language.syntax.steps import Step
from stepcheck.language.syntax.tokens import Tokens, spelled
from stepcheck.manuscript import parse_exercise
from stepcheck.manuscript.check_rows import rows_of
from stepcheck.manuscript.model import Heading
from stepcheck.source import Diagnostic, Excerpt, Span
from stepcheck.workspace.library import Library

Notes = dict[Step, list[str]]


@dataclass(frozen=True)
class Drafted:
    text: str
    # The steps that fail under every note that the text offers.
    failing: list[Step]


class Drafting:
    """With a `line`, only the section that holds it is drafted."""

    def __init__(self, library: Library, path: Path, line: int | None = None) -> None:
        if isinstance(text := library.text(path), Diagnostic):
            raise text
        self.library = library
        self._open(text, library.document(path), line)

    def _open(self, text: str, whole: Document, line: int | None) -> None:
        self.text, page, path = text, whole.exercise, whole.exercise.path
        self.section, inside = _section(whole, line)
        self._was_unchecked = bool(page.unchecked & inside)
        self.document = Document(
            replace(page, unchecked=page.unchecked - inside), whole.used, whole.notation
        )
        self.steps = [
            step
            for step in self.document.steps
            if step.formula in inside and step.span.path == path
        ]
        if not self.steps:
            for problem, _ in self.document.problems:
                raise problem
            remedy = "Write a formula with a relation sign between `$` or `$$`."
            if inputs := dict.fromkeys(str(step.span.path) for step in self.document.steps):
                others = ", ".join(name for name in inputs if name != str(path))
                remedy = f"Declare the files that it inputs: {others}." if others else remedy
            raise Diagnostic(Span(path, line or 1), "no step was found to declare", remedy)

        self.roles = Roles(Passage(self.document, self.steps, self._known(), text))

    def _known(self) -> Scope:
        """The names that have a type already. The passage's own definitions do not, as yet."""
        document, said = self.document, read_notes(Excerpt("say", Path()))
        own = {step.formula for step in self.steps}
        # A printed array is declared again, since only a `check` block can name its parts.
        arrays = {
            step.formula for step in self.steps if step.declares and lengths_of(step.right.tokens)
        }
        page = replace(document.exercise, unchecked=document.exercise.unchecked | arrays)
        return (
            Document(page, document.used, document.notation)
            .revised(
                lambda step: (
                    replace(step, notes=said)
                    if step.role == "def" and step.formula in own
                    else step
                )
            )
            .scope
        )

    def _sides(self) -> Iterator[Tokens]:
        for step in self.steps:
            law = Name.of(step.right.tokens) if step.sign.text == r"\sim" else None
            if law:
                yield from (step.left.tokens, *law.arguments)
            elif step.declares:
                yield step.left.tokens
            else:
                yield from (side.tokens for side in (*step.sides, *step.cases))
        yield from (self.roles.passage.maths[formula] for formula in self.roles.restrictions)

    def _lines(self) -> list[str]:
        passage = self.roles.passage
        uses = passage.survey(self._sides())
        counted = {index for name in uses.marks for index in subscripts(name)} & uses.marks.keys()
        free = "ijk" + "".join(text for text in "lmn" if letter(text) in counted)
        families = {
            name.head
            for name in self.roles.definitions.values()
            if spelled(name.sub) in tuple("ijk")
        }
        members = (name.sub for name in uses.marks if name.head in families and len(name.sub) == 1)
        free += "".join(sub[0].text for sub in members if sub[0].text.isalpha())
        is_square = any(hint.type in SQUARES for hint in passage.hints.values())
        ranges = guess_ranges(uses, passage.known, free, is_square)
        equations = [step for step in self.steps if not step.declares]
        shapes = guess_shapes(equations, uses, passage.hints, ranges, passage.known)
        inference = Inference(uses, passage.hints, ranges, shapes, passage.known)
        draft, laws = with_distributions(Types(self.roles, inference).draft(), self.roles, uses)
        # A line that `check` refuses declares nothing, but to add it again would not help.
        rows = [row.text.strip() for row in rows_of(self.document.exercise)]
        return [line for line in (*written(draft), *laws) if line not in rows]

    def drafted(self) -> Drafted:
        roles, lines, notes = self.roles, self._lines(), self._role_notes()
        spare = (name for n in count(1) if (name := f"h{n}") not in self.document.labels)
        labels = {step: "".join(step.labels[:1]) or next(spare) for step in roles.hypotheses}
        assumed = {s: ["assume", *[f"#{label}"] * (not s.labels)] for s, label in labels.items()}
        trial = self._read(self._with(lines, notes | assumed))
        citing, cited = Citing(roles, trial, self._twins(trial), labels), set[str]()
        conditions = set[str]()
        claims = [step for step in roles.passage.unnoted if step not in notes]
        for step in claims:
            citation = citing.citation(step)
            if citation and not (citation.notes and roles.hypotheses.get(step)):
                labels.pop(step, None)  # what holds need not be assumed
                notes[step] = citation.notes
                cited.update(citation.labels)
                conditions.update(citation.conditions)
        for step, label in labels.items():
            if label in cited or roles.hypotheses[step] or _is_among(step, conditions):
                notes[step] = assumed[step] if label in cited else ["say"]
        text, failing = self._with(lines, notes), [step for step in claims if step not in notes]
        return Drafted(self._completed(text) if failing and text != self.text else text, failing)

    def _completed(self, text: str) -> str:
        """A draft that is refused in part leaves names open, which a second run would add."""
        again = copy(self)
        again._open(text, self._read(text), self.section.span.line if self.section else None)
        again._was_unchecked = False
        return again._with(again._lines(), again._role_notes())

    def _role_notes(self) -> Notes:
        notes: Notes = {step: ["def"] for step in self.roles.definitions if step.role != "def"}
        return notes | {step: ["say"] for step in self.roles.said}

    def _with(self, lines: list[str], notes: Notes) -> str:
        document, text, path = self.document, self.text, self.document.exercise.path
        insertions = [editing.note_at(s, own, document, text) for s, own in notes.items() if own]
        is_partial, suffix = self.library.settings.partial, path.suffix.lower()
        if lines or (is_partial and self._was_unchecked):
            # Another generator would print a fence.
            is_ours = (self.library.root and not is_partial) or "\n```check\n" in f"\n{text}"
            block = editing.block_of(lines, suffix, is_fenced=suffix == ".md" and bool(is_ours))
            place = editing.place_of_block(document, text, self.section)
            insertions.append(editing.block_at(place, block, text))
        return editing.with_insertions(text, insertions)

    def _read(self, text: str) -> Document:
        old = self.document
        page = parse_exercise(text, old.exercise.path)
        page = replace(
            page, shared_macros=old.exercise.shared_macros, unchecked=old.exercise.unchecked
        )
        return Document(page, old.used, old.notation)

    def _twins(self, new: Document) -> dict[Step, Step]:
        page = self.document.exercise
        for formula, was, now in zip_longest(page.formulas, _printed(self.document), _printed(new)):
            if was != now:
                remedy = "Nothing was written. Give this formula a paragraph of its own."
                message = "the draft cannot be added without changing what is printed"
                raise Diagnostic((formula or page.formulas[-1]).source.span(), message, remedy)
        by_tex = {(step.formula, step.left.tokens, step.right.tokens): step for step in new.steps}
        return {s: by_tex.get((s.formula, s.left.tokens, s.right.tokens), s) for s in self.steps}


def _is_among(step: Step, conditions: set[str]) -> bool:
    """Whether it sets a derivative to zero, as the note `when` of another step does."""
    start = step.chain()[-1].left.tokens
    is_zero = is_slope(start) and spelled(step.right.tokens) == "0"
    return is_zero and any(spelled(start) in condition for condition in conditions)


def _printed(document: Document) -> Iterator[tuple[Tokens | None, str]]:
    """Each formula with the words round it."""
    maths = maths_of(document)
    for at, formula in enumerate(document.exercise.formulas):
        yield maths.get(at), "".join(f"{formula.before}\0{formula.after}".split())


def _section(document: Document, line: int | None) -> tuple[Heading | None, set[int]]:
    """The heading above a line, and the formulas under it."""
    page = document.exercise
    above = [each for each in page.headings if line and page.position(each.span) <= (line, 9**9)]
    heading = above[-1] if above else None
    later = (
        each for each in page.headings[len(above) :] if heading and each.level <= heading.level
    )
    start, end = (page.position(each.span) if each else () for each in (heading, next(later, None)))
    places = enumerate(page.position(formula.source.span()) for formula in page.formulas)
    return heading, {at for at, place in places if start <= place and (not end or place < end)}
