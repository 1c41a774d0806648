"""The types of the declaration language: each gives a shape, a domain and a printed condition."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from stepcheck.catalogue.types import TYPES, Layout
from stepcheck.ir import build
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import Count, Domain, Expr
from stepcheck.ir.shapes import ONE, SCALAR, Dim, Shape
from stepcheck.language.names.scope import Scope
from stepcheck.language.reader.reader import Reader
from stepcheck.language.syntax.check_block import call_of, stripped
from stepcheck.language.syntax.tokens import Tokens, fragment, listed, spelled
from stepcheck.source import Diagnostic, Excerpt, nearest


@dataclass(frozen=True)
class Written:
    """A type as it was typed, with its arguments not yet given a meaning."""

    word: Kind
    source: Excerpt
    inside: Excerpt | None

    def arguments(self, scope: Scope) -> list[Tokens]:
        if self.inside is None:
            return []
        if self.word in (Kind.INDEX, Kind.INTEGER) and (dots := self.inside.text.find("..")) >= 0:
            ends = (stripped(self.inside, 0, dots), stripped(self.inside, dots + 2))
            return [_placed(end, self.source, scope) for end in ends]
        return listed(_placed(self.inside, self.source, scope))


def _placed(part: Excerpt, whole: Excerpt, scope: Scope) -> Tokens:
    """The tokens of `part`, with offsets that count from the start of `whole`."""
    padding = " " * (part.span().column - whole.span().column)
    return fragment(
        Excerpt(padding + part.text, whole.path, whole.line, whole.columns), scope.macros
    )


def written(source: Excerpt) -> Written:
    word, inside = call_of(source)
    if word not in TYPES:
        near = nearest(word.partition("(")[0].lower(), TYPES, cutoff=0.5)
        forms = [f"`{name}{TYPES[name].forms[0]}`" for name in ([near] if near else TYPES)]
        remedy = f"Did you mean {forms[0]}?" if near else f"The types are {', '.join(forms)}."
        raise Diagnostic(source.span(), f"`{source.text}` is not a type", remedy)
    return Written(Kind(word), source, inside)


def arrow_of(function: Written) -> re.Match[str] | None:
    return re.search(r"->|→|\\to\b", function.inside.text) if function.inside else None


def condition(name: str, kind: Written, entries: Written | None, scope: Scope) -> str:
    """How a declaration narrows a name, as LaTeX. A fixed length narrows it too."""
    if kind.word == Kind.FUNCTION and kind.inside:
        arrow = arrow_of(kind)
        with suppress(Diagnostic):  # it is reported when the name gets its meaning
            result = written(stripped(kind.inside, arrow.end() if arrow else 0))
            return condition(rf"{name}(\cdot)" if arrow else name, result, None, scope)
    own, narrowing = (
        [spelled(tokens) for tokens in given.arguments(scope)] for given in (kind, entries or kind)
    )
    subject = name
    if entries:
        subject += r" \text{ (each entry)}"
    elif kind.word in (Kind.SIMPLEX, Kind.ONEHOT) and len(own) == 2:
        subject += r" \text{ (each row)}"
    fillers = {"#": subject, "#0": "".join(narrowing[-1:])} | {
        f"#{at}": text for at, text in enumerate(narrowing, 1)
    }
    template, layout = TYPES[(entries or kind).word].condition, TYPES[kind.word].layout
    found = [re.sub(r"#\d?", lambda mark: fillers.get(mark[0], ""), template)]
    if kind.word == Kind.INDEX and own and own[-1].isdigit():
        found.append(rf"{['1', *own][-2]} \le {name} \le {own[-1]}")
    elif layout in (Layout.ARRAY, Layout.SQUARE) and any(map(str.isdigit, own)):
        space = r" \times ".join(own * 2 if layout is Layout.SQUARE else own)
        field = "C" if entries and entries.word == Kind.COMPLEX else "R"
        found.append(rf"{name} \in \mathbb{{{field}}}^{{{space}}}")
    return ", ".join(filter(None, found))


def resolve(kind: Written, scope: Scope, entries: Written | None = None) -> tuple[Shape, Domain]:
    word, arguments, reader = kind.word, kind.arguments(scope), Reader(scope, kind.source)
    counts = [bool(form) + form.count(",") + form.count("..") for form in TYPES[word].forms]
    if len(arguments) not in counts or word in (Kind.FUNCTION, Kind.KERNEL, Kind.DENSITY):
        forms = " or ".join(f"`{word}{form}`" for form in TYPES[word].forms)
        raise Diagnostic(
            kind.source.span(), f"this `{word}` cannot be read", f"Write it like {forms}."
        )
    values = [reader.read(argument) for argument in arguments]
    if not all(value.shape.is_scalar and not value.free_indices for value in values):
        raise Diagnostic(kind.source.span(), f"the arguments of `{word}` must be single numbers")
    layout = TYPES[word].layout
    if layout is Layout.SCALAR or word in (Kind.SIZE, Kind.IMAGINARY):
        return SCALAR, Domain(word, *([build.ZERO, build.UNIT] if word == Kind.BINARY else values))
    lengths = list(map(_length(kind), values))
    if word == Kind.INDEX:
        first, last = [ONE, *lengths][-2:]
        _require_some([last - first + ONE], kind)
        return SCALAR, Domain(word, Count(first), Count(last))
    _require_some(lengths, kind)
    shape = Shape(*[*lengths, lengths[0] if layout is Layout.SQUARE else ONE][:2])
    if "of" not in TYPES[word].clauses:
        return shape, Domain(word)
    if entries and TYPES[entries.word].layout is not Layout.SCALAR:
        raise Diagnostic(entries.source.span(), "entries have a scalar type, such as `positive`")
    return shape, resolve(entries, scope)[1] if entries else Domain(Kind.REAL)


def _require_some(lengths: list[Dim], kind: Written) -> None:
    if any(all(count < 0 for count in length.terms.values()) for length in lengths):
        raise Diagnostic(kind.source.span(), f"this `{kind.word}` is empty", "Check its limits.")


def _length(kind: Written) -> Callable[[Expr], Dim]:
    def length(value: Expr) -> Dim:
        if (dim := build.as_dim(value)) is None:
            message = f"the arguments of `{kind.word}` are sums and products of sizes"
            raise Diagnostic(kind.source.span(), message, "Declare them, as in `N : size`.")
        return dim

    return length
