"""Puts uses, hints, ranges and shapes together into declarations."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from stepcheck.guess.arrays import in_order, is_new
from stepcheck.guess.draft import Declared, declare, letter, scope_of
from stepcheck.guess.hints import Hint
from stepcheck.guess.indices import Ranges, subscripts
from stepcheck.guess.spelling import is_bold, is_plain, stem
from stepcheck.guess.uses import Uses
from stepcheck.ir.shapes import ONE, Dim, Shape
from stepcheck.language.names.patterns import Name
from stepcheck.language.names.scope import Scope


@dataclass
class Inference:
    uses: Uses
    hints: Mapping[Name, Hint]
    ranges: Ranges
    shapes: dict[Name, Shape]
    known: Scope

    def __post_init__(self) -> None:
        self._lengths: list[tuple[Dim, str]] = []
        self.parts = dict(self._parts())
        for name, shape in self.shapes.items():
            hinted = self.hints.get(name, Hint()).lengths
            for length, text in zip(shape, hinted, strict=False):
                self.name_length(length, text)
        self.unnamed = self.open_lengths

    @property
    def open_lengths(self) -> list[Dim]:
        """Those that no formula or hint has named."""
        found: list[Dim] = []
        for length in (length for shape in self.shapes.values() for length in shape):
            if length.is_open and length not in (*found, *(named for named, _ in self._lengths)):
                found.append(length)
        return found

    def name_length(self, length: Dim, text: str) -> None:
        if length in self.open_lengths:
            self._lengths.append((length, text))
            name = letter(text)
            is_taken = name in self.ranges.indices or self.uses.is_known(name)
            if text.lstrip("\\").isalpha() and not is_taken:
                self.ranges.sizes[name] = None
                self.ranges.taken.add(text)

    def length(self, length: Dim) -> str:
        if length in self.open_lengths:
            self._lengths.append((length, self.ranges.new_size("D")))
        return next((text for named, text in self._lengths if named == length), repr(length))

    def _parts(self) -> Iterator[tuple[Name, tuple[str, Name]]]:
        """For an array: a family of the same letter, whose members are its entries or rows."""
        for whole, shape in self.shapes.items():
            axes = [length for length in shape if length != ONE]
            for part in () if whole.bracket or whole.sub else self.uses.marks:
                indices = subscripts(part)
                is_alike = _plain_letter(part) == _plain_letter(whole) and part.sup == whole.sup
                is_family = indices and all(index in self.ranges.indices for index in indices)
                if not (is_alike and is_family and len(part.sub) <= 3) or part.bracket:
                    continue
                keyword = "parts" if len(indices) == len(axes) else "rows"
                inner = self.shapes.get(part)
                if keyword == "parts" and inner and not inner.rows.unify(ONE):
                    continue
                if keyword == "rows" and not (inner and axes[1:] and inner.rows.unify(axes[1])):
                    continue
                for length, index in zip(axes, indices, strict=False):
                    self.name_length(length, self.ranges.indices[index][1])
                yield whole, (keyword, part)
                break

    def array_type(self, name: Name, square: str = "") -> str:
        """`square` is the type for a square matrix, if it is to be more than that."""
        rows, columns = map(self.length, self.shapes[name])
        kind = f"vector({rows})" if columns == "1" else f"matrix({rows}, {columns})"
        kind = f"{square}({rows})" if square and rows == columns else kind
        return " ".join([kind, *map(str, self.parts.get(name, ()))])

    def draft(self, type_of: Callable[[Name], str]) -> tuple[list[Declared], Scope]:
        """`type_of` gives the type of a name, or of a function's values."""
        names = in_order(self.uses.marks, self.ranges)
        names.sort(key=lambda name: (name not in self.parts, _is_irregular(name)))
        types = {name: type_of(name) for name in names}  # first, since this may add sizes
        draft = list(self.ranges.draft)
        scope = scope_of(draft, self.known)
        for name in names:
            if types[name] and is_new(name, scope):
                each = self._declaration(name, types[name])
                draft += [each] if declare(scope, each) else []
        return draft, scope

    def _declaration(self, name: Name, kind: str) -> Declared:
        if not name.bracket or kind == "density" or self.uses.is_opaque(name):
            return Declared(name, kind)
        if not _is_irregular(name):
            return Declared(name, f"function({kind})")
        arguments = ", ".join("real" for _ in name.arguments)
        return Declared(replace(name, bracket=None), f"function({arguments} -> {kind})")


def _is_irregular(name: Name) -> bool:
    """Whether a call has arguments that cannot serve as the parameters of its function."""
    return not all(is_plain(tokens) and not tokens[1:2] for tokens in name.arguments)


def _plain_letter(name: Name) -> str:
    accent = "" if is_bold(name.head) and "hat" not in name.head.text else name.head.text[:4]
    return (accent if accent.startswith(("\\hat", "\\til", "\\bar")) else "") + stem(
        name.head
    ).lower()
