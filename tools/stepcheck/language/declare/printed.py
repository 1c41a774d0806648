"""Printed declarations, such as `x, y \\in \\mathbb{R}^d` and `z \\sim \\mathcal{N}(m, s^2)`.

Each gives a new name the line that a `check` block would, and must agree with any that it has.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import Domain, Expr, Ref
from stepcheck.language.declare import types
from stepcheck.language.names.patterns import PRIME, Name
from stepcheck.language.names.scope import Scope
from stepcheck.language.reader import calls, complex_numbers, intervals, laws
from stepcheck.language.reader.reader import Reader
from stepcheck.language.syntax.check_block import Line
from stepcheck.language.syntax.pieces import pieces_of
from stepcheck.language.syntax.signs import nodes_of, printed_signs
from stepcheck.language.syntax.steps import Side, Step
from stepcheck.language.syntax.tokens import (
    Token,
    Tokens,
    deep,
    fragment,
    listed,
    of_layout,
    sides_of,
    signs_of,
    spelled,
    split,
)
from stepcheck.source import Diagnostic, Excerpt
from stepcheck.tex.tree import Layout

MAX_SPREAD = 12  # from the least to the greatest of a listed set of whole numbers
_REALS = {"": "real", "_{>0}": "positive", "_{++}": "positive"}
_SUPPORTS = {"normal": "real", "gamma": "positive", "exponential": "positive"} | {
    "beta": "interval(0, 1)",
    "bernoulli": "binary",
}
_REMEDY = "Make the two alike, or note this `say` if it is only a remark."


@dataclass(frozen=True)
class _Set:
    """A printed set, in the words of a `check` block."""

    entries: str
    lengths: tuple[Tokens, ...] = ()
    # What each follows the name with, in a `where`.
    conditions: tuple[str, ...] = ()

    def line(self, name: Tokens, step: Step) -> Line:
        def typed(text: str) -> Excerpt:
            return _excerpt(text, step, step.right.tokens[0])

        head, clauses = self.entries, []
        if self.lengths:
            array = "matrix" if self.lengths[1:] else "vector"
            head = f"{array}({', '.join(map(spelled, self.lengths))})"
            clauses.append(("of", typed(self.entries)))
        if self.conditions:
            where = ", ".join(f"{spelled(name)} {condition}" for condition in self.conditions)
            clauses.append(("where", _excerpt(where, step, name[0])))
        return Line(":", _excerpt(spelled(name), step, name[0]), typed(head), tuple(clauses))


def _excerpt(text: str, step: Step, at: Token) -> Excerpt:
    return replace(step.right.source.part(at.start, at.start + 1), text=text)


def _set(tokens: Tokens) -> _Set | None:
    lengths: tuple[Tokens, ...] = ()
    if tokens[-1].kind == "sup":
        lengths = tuple(split(tokens[-1].inner, lambda token: token.text == r"\times"))
        tokens = tokens[:-1]
    is_size = (length and length[0].kind != "binary" for length in lengths)
    entries = _scalar_set(tokens) if tokens and all(is_size) and len(lengths) <= 2 else None
    if not entries or (lengths and entries.conditions):
        return None
    return replace(entries, lengths=lengths)


def _scalar_set(tokens: Tokens) -> _Set | None:
    if tokens[0].text == r"\mathbb{R}":
        kind = _REALS.get(spelled(tokens[1:]).replace(" ", ""))
        return _Set(kind) if kind else None
    if intervals.is_interval(tokens):
        low, high = map(spelled, listed(tokens[0].inner))
        if tokens[0].text == "(" and (low, high) == ("0", r"\infty"):
            return _Set("positive")
        if tokens[0].text == "(" and r"\infty" not in low + high:
            return _Set(f"interval({low}, {high})")
        return _Set("real", conditions=(rf"\in {tokens[0]}",))
    if [token.text for token in tokens] != [r"\{"]:
        return None
    members = [spelled(member).replace(" ", "") for member in listed(tokens[0].inner)]
    if not all(re.fullmatch(r"[-+]?\d{1,9}", member) for member in members):
        return None
    values = set(map(int, members))
    first, last = min(values), max(values)
    if not 0 < last - first <= MAX_SPREAD:
        return None
    gaps = tuple(rf"\ne {value}" for value in range(first, last) if value not in values)
    return _Set("binary" if values == {0, 1} else f"integer({first}..{last})", conditions=gaps)


def steps_of(layout: Layout, formula: int) -> list[Step]:
    """The steps of a formula that holds nothing but declarations, and no comment."""
    if layout.comments:
        return []
    tokens, source = of_layout(layout), layout.source
    if not any(token.text in (r"\in", laws.SIM) for token in tokens):
        return []
    steps: list[Step] = []
    names: Tokens = ()
    for piece in pieces_of(tokens):
        signs, sides = signs_of(piece.tokens), sides_of(piece.tokens)
        if piece.words == "and":
            continue
        if not signs and _is_name(piece.tokens):
            names += (*piece.tokens, Token("punctuation", ",", (), piece.start, piece.start))
            continue
        if len(signs) != 1 or not all(sides):
            return []
        if not (signs[0].text == laws.SIM or (signs[0].text == r"\in" and _set(sides[1]))):
            return []
        left, right = Side((*names, *sides[0]), source), Side(sides[1], source)
        steps.append(Step(signs[0], left, right, formula, None, declares=True))
        names = ()
    for step in steps[-1:]:
        step.tags += (tag for row in layout.rows for tag in (row.tag, row.label) if tag)
    seen = {token.start for token in deep(tokens)}
    return steps if not names and seen.issuperset(printed_signs(nodes_of(layout))) else []


def is_claim(steps: list[Step]) -> bool:
    """That one known quantity lies in an interval is tested, as any inequality is."""
    first = steps[0]
    is_single = len(listed(first.left.tokens)) == 1
    return first.sign.text == r"\in" and is_single and intervals.is_interval(first.right.tokens)


def _is_name(tokens: Tokens) -> bool:
    """One symbol, with no power and no arguments."""
    name = Name.of(tokens)
    if name is None or name.bracket:
        return False
    return all(mark.text in (PRIME, "*", r"\star", "(") for mark in name.sup)


def _is_new(reader: Reader, tokens: Tokens) -> bool:
    name = Name.of(tokens)
    if not (name and _is_name(tokens)):
        return False
    if any(not (found.layer or found.match.exponent) for found in calls.candidates(reader, name)):
        return False
    try:
        reader.read(tokens)
    except Diagnostic:
        return True
    return False  # a constant, or a name of the book's notation


def new_lines(steps: Iterable[Step], scope_of: Callable[[Step], Scope]) -> dict[int, list[Line]]:
    """By formula, the lines for what nothing else declares. A name's first type is the one."""
    lines: dict[int, list[Line]] = {}
    taken: set[tuple[str, str]] = set()
    for step in sorted(steps, key=lambda step: step.sign.text == laws.SIM):
        reader = Reader(scope_of(step), step.right.source)
        for line in (_law_lines if step.sign.text == laws.SIM else _type_lines)(reader, step):
            if (key := (line.kind, line.names.text)) not in taken:
                taken.add(key)
                lines.setdefault(step.formula, []).append(line)
    return lines


def _type_lines(reader: Reader, step: Step) -> Iterator[Line]:
    members = _set(step.right.tokens)
    assert members
    for name in listed(step.left.tokens):
        if _is_new(reader, name):
            yield members.line(name, step)
    for length in members.lengths:
        for size in [length] if _is_name(length) else [(token,) for token in length]:
            if _is_new(reader, size):
                yield _Set("size").line(size, step)


def _law_lines(reader: Reader, step: Step) -> Iterator[Line]:
    law, word = step.right.tokens, laws.word_of(reader, step.right.tokens)
    is_density = any(b.kind == Kind.DENSITY for b in reader.scope.bindings.get(law[0].text, ()))
    lawful = {name for each in reader.scope.distributions for name in listed(each.names)}
    for names in _variables(reader, step):
        if lawful.intersection(listed(names)) or not all(map(_is_name, listed(names))):
            continue
        is_new = _is_new(reader, names)
        if is_new and word in _SUPPORTS and not re.search("mathbf|boldsymbol", names[0].text):
            yield _Set(_SUPPORTS[word]).line(names, step)
        if word or is_density:
            head = f"{word}({spelled(law[1].inner)})" if word else None
            text = head or spelled(laws.density_of(names, law))
            yield Line("~", _excerpt(spelled(names), step, names[0]), _excerpt(text, step, law[0]))


def _variables(reader: Reader, step: Step) -> list[Tokens]:
    """A named law is that of each name in turn, and a density that of them all."""
    names = laws.ungrouped(step.left.tokens)
    is_each = laws.word_of(reader, step.right.tokens) and names is step.left.tokens
    return listed(names) if is_each else [names]


def require_agreement(step: Step, scope: Scope) -> None:
    reader = Reader(scope, step.right.source)
    with reader.located(step.sign):
        if step.sign.text == laws.SIM:
            for names in _variables(reader, step):
                _require_law(reader, names, step)
        else:
            for member in listed(step.left.tokens):
                _require_type(reader, member, step)


def _require_law(reader: Reader, names: Tokens, step: Step) -> None:
    law = laws.printed(reader, names, step.right.tokens)
    own = [each for each in reader.scope.distributions if each.variables.value == law.variables]
    unlabelled = [each for each in own if not each.under]
    if not any(each.law.value == law for each in unlabelled or own):
        message = f"this is not the distribution that {spelled(names)} is declared to have"
        raise Diagnostic(step.span, message, _REMEDY)


def _require_type(reader: Reader, member: Tokens, step: Step) -> None:
    members, value, scope = _set(step.right.tokens), reader.read(member, step.sign), reader.scope
    assert members
    for length in members.lengths:
        reader.read(length)  # so that an error in it has its own place
    line = members.line(member, step)
    entries = next((types.written(source) for _, source in line.clause("of")), None)
    shape, domain = types.resolve(types.written(line.head), scope, entries)
    if not shape.unify(value.shape):
        message = f"{spelled(member)} is {value.shape}, but this makes it {shape}"
        raise Diagnostic(step.span, message, _REMEDY)
    conditions = {
        relation
        for _, source in line.clause("where")
        for relation in Reader(scope, source).relations(fragment(source, scope.macros))
    }
    if declared := _domain_of(value):
        agrees = _values(declared) == _values(domain) and set(declared.where()) == conditions
    else:
        agrees = domain.kind == Kind.REAL and not (conditions or complex_numbers.is_complex(value))
    if not agrees:
        message = f"{spelled(member)} is not declared to take just the values in this set"
        raise Diagnostic(step.span, message, _REMEDY)


def _domain_of(value: Expr) -> Domain | None:
    return value.symbol.domain if isinstance(value, Ref) else None


def _values(domain: Domain) -> tuple[Kind, Expr | None, Expr | None]:
    return Kind.INTEGER if domain.kind == Kind.BINARY else domain.kind, domain.low, domain.high
