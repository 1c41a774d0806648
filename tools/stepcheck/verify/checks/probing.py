"""Evaluates printed formulas at values that Python code chooses, for checks and figures."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from flint import ctx

from stepcheck.evaluate import evaluate
from stepcheck.evaluate.arrays import over
from stepcheck.evaluate.duals import plain
from stepcheck.evaluate.numbers import Array, lift
from stepcheck.ir.nodes import Expr, Relation, Symbol, varied
from stepcheck.ir.shapes import ONE, Dim
from stepcheck.language.claims import Claim
from stepcheck.language.declare.definitions import settled
from stepcheck.language.document import Document
from stepcheck.language.reader.reader import Reader
from stepcheck.language.syntax.tokens import fragment
from stepcheck.plan.memo import once
from stepcheck.source import Excerpt
from stepcheck.verify.situation import Situation
from stepcheck.verify.spaces.space import Space

At = Mapping[str, Any]


class Probe:
    """Called as `value(tex, at)`. Free indices become leading axes, in alphabetical order."""

    def __init__(self, document: Document, line: int = 1) -> None:
        """Names mean what they do in the section that holds `line`."""
        self._document, self._line = document, line
        # Each formula that the code has asked for, whether or not it could be read.
        self.asked: set[str] = set()
        self._read: dict[str, Expr] = {}

    def __call__(self, tex: str, at: At | None = None) -> Any:
        return self.value(self.read(tex), at)

    def read(self, tex: str) -> Expr:
        self.asked.add(tex)
        if tex not in self._read:
            source = Excerpt(tex, self._document.exercise.path, self._line)
            scope = self._document.scope_at(source.span())
            value = Reader(scope, source).read(fragment(source, scope.macros))
            self._read[tex] = settled(value, source.span())
        return self._read[tex]

    def value(self, formula: Expr, at: At | None = None) -> Any:
        given = {self._symbol(name): np.asarray(value) for name, value in (at or {}).items()}
        situation = _situation(formula)
        sizes = dict.fromkeys(situation.size_choices.sizes, 3) | _sizes_of(given)
        space = Space([symbol for symbol in situation.symbols if symbol not in given], sizes)
        raw = np.zeros((1, space.width))
        for symbol, (columns, _) in space.layout.items():
            rng = np.random.default_rng(list(symbol.name.encode()))
            raw[0, columns] = rng.standard_normal(columns.stop - columns.start)
        tables = {s: _table(s, value, space) for s, value in given.items() if s.kind != "size"}
        with np.errstate(all="ignore"), ctx.workprec(53):
            env = space.at(raw, exact=False, given=tables)
            for index in reversed(formula.free_indices):
                env = env if index in given else over(index, env)
            result = lift(plain(evaluate(formula, env)), exact=False)
        result = np.broadcast_to(result, (*reversed(env.axes), 1, *result.shape[-2:]))
        kept = [n for n, dim in zip(result.shape[-2:], formula.shape, strict=True) if dim != ONE]
        result = result.reshape((*reversed(env.axes), *kept)).copy()
        return result if result.ndim else float(result)

    def fixes(self, formula: Expr, at: At) -> bool:
        """Whether these values leave nothing in the formula to be drawn."""
        given = set(map(self._symbol, at))
        sizes = _sizes_of({self._symbol(name): np.asarray(value) for name, value in at.items()})
        return all(s in given or s in sizes for s in formula.free if s.domain and s.kind != "index")

    def _symbol(self, name: str) -> Symbol:
        named: Any = self.read(name)
        symbol = varied(named).symbol
        if symbol.body and (symbol.slots or symbol.parameters):
            raise ValueError(f"{name} is defined by a formula, so give the names in it instead")
        return symbol


@once
def _situation(formula: Expr) -> Situation:
    return Situation(Claim(Relation("=", formula, formula)), (), ())


def _dims(symbol: Symbol) -> list[Dim]:
    return [slot.extent for slot in symbol.slots] + [dim for dim in symbol.shape if dim != ONE]


def _sizes_of(given: Mapping[Symbol, Array]) -> dict[Symbol, int]:
    sizes = {symbol: int(value) for symbol, value in given.items() if symbol.kind == "size"}
    for symbol, value in given.items():
        if value.ndim != len(_dims(symbol)):
            raise ValueError(
                f"{symbol} needs an array with axes {_dims(symbol)}, not {value.shape}"
            )
        for dim, length in zip(_dims(symbol), value.shape, strict=True):
            for size in dim.sizes:
                if (offset := (dim - Dim.of(size)).constant) is not None:
                    sizes.setdefault(size, length - offset)
    return sizes


def _table(symbol: Symbol, value: Array, space: Space) -> Array:
    family = [space.env.length(slot.extent) for slot in symbol.slots]
    table = value.reshape(*family, 1, *space.env.lengths(symbol.shape))
    return table.astype(int if symbol.kind == "index" else float)
