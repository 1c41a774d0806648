"""Sets of variables of symbolic length, and sums and extremes over all their values."""

from __future__ import annotations

from dataclasses import dataclass

from stepcheck.ir import build
from stepcheck.ir.build import Misfit
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import Count, Entry, Expr, Ranging, Ref, Symbol, Target, varied
from stepcheck.ir.shapes import ONE, Dim

Bounds = tuple[Expr, Expr]
# Along the axes of a symbol: the indices of its family, then its rows, then its columns.
Place = tuple[Expr | None, ...]


def axes_of(symbol: Symbol) -> list[tuple[Dim, Dim]]:
    """The first and last place along each axis."""
    return [*(slot.range for slot in symbol.slots), *((ONE, length) for length in symbol.shape)]


def place_of(target: Target) -> Place:
    within = (target.row, target.column) if isinstance(target, Entry) else (None, None)
    return (*varied(target).indices, *within)


def target_at(symbol: Symbol, place: Place) -> Target:
    *indices, row, column = place
    member = Ref(symbol, tuple(filter(None, indices)), shape=symbol.shape)
    return build.entry(member, row, column) if row or column else member


@dataclass(frozen=True)
class Run(Expr):
    """A variable, or consecutive members or entries such as `x_1, ..., x_n`. It may be empty."""

    symbol: Symbol
    # The first and last place along each axis, or None for the whole axis.
    bounds: tuple[Bounds | None, ...]

    @staticmethod
    def of(target: Target) -> Run:
        bounds = tuple((at, at) if at else None for at in place_of(target))
        return Run(varied(target).symbol, bounds)

    @staticmethod
    def whole(symbol: Symbol) -> Run:
        return Run(symbol, (None,) * len(axes_of(symbol)))

    @property
    def is_whole(self) -> bool:
        return not any(self.bounds)

    @property
    def children(self) -> tuple[Expr, ...]:
        return tuple(end for ends in self.bounds if ends for end in ends)

    @property
    def free(self) -> frozenset[Symbol]:
        sizes = (last.sizes for _, last in axes_of(self.symbol))
        return frozenset([self.symbol]).union(*sizes, *(end.free for end in self.children))

    def members(self) -> tuple[Target, list[tuple[Ref, Bounds]]]:
        """A typical member, with the counters in it and the limits of each."""
        place: list[Expr | None] = []
        counters = []
        for axis, (first, last) in enumerate(axes_of(self.symbol)):
            ends = self.bounds[axis]
            if not ends and axis < len(self.symbol.slots):
                ends = (Count(first), Count(last))
            if ends and ends[0] != ends[1]:
                counters.append(
                    (build.ref(build.counter("i", self.symbol.span, last, first)), ends)
                )
                place.append(counters[-1][0])
            else:
                place.append(ends[0] if ends else None)
        return target_at(self.symbol, tuple(place)), counters


@dataclass(frozen=True)
class Elimination(Expr):
    """A sum, integral or extreme over every variable that is in `over` and not in `kept`."""

    body: Expr
    operation: str  # add, Max or Min
    over: tuple[Run, ...]
    kept: tuple[Run, ...]
    # For each symbol, the sum or integral over the first of its variables, with no body.
    models: tuple[Ranging, ...]

    @property
    def children(self) -> tuple[Expr, ...]:
        return (self.body, *self.over, *self.kept, *self.models)

    @property
    def outside(self) -> tuple[Expr, ...]:
        return self.kept

    @property
    def bound(self) -> frozenset[Symbol]:
        return frozenset[Symbol]().union(*(model.bound for model in self.models))


def eliminated(
    body: Expr, over: tuple[Run, ...], kept: tuple[Run, ...] = (), operation: str = "add"
) -> Expr:
    """Discrete variables are summed, and continuous ones integrated."""
    staying = {run.symbol for run in kept if run.is_whole}
    over = tuple(run for run in over if run.symbol not in staying)
    if not kept and isinstance(body, Elimination) and not body.kept and body.operation == operation:
        over += body.over
        body = body.body
    runs: dict[Symbol, list[Run]] = {run.symbol: [] for run in over}
    for run in over + kept:
        runs.get(run.symbol, []).append(run)
    alone = [
        s for s, own in runs.items() if own == [Run.whole(s)] and not (s.slots or _is_tabled(s))
    ]
    if together := [symbol for symbol in runs if symbol not in alone]:
        for symbol in together:
            build.require_visible(body, symbol)
        build.require(operation == "add" or body.shape.is_scalar, "an extreme needs a scalar")
        models = tuple(_model(symbol, runs[symbol], operation) for symbol in together)
        over, kept = (tuple(run for run in each if run.symbol in together) for each in (over, kept))
        body = Elimination(body, operation, over, kept, models, shape=body.shape)
    for symbol in sorted(alone, key=_ranges_last):
        body = _over_values(body, build.ref(symbol), operation)
    return body


def _limits(symbol: Symbol) -> frozenset[Symbol]:
    """The symbols other than sizes on which the range of this one depends."""
    ends = filter(None, (symbol.domain.low, symbol.domain.high) if symbol.domain else ())
    return frozenset(each for end in ends for each in end.free if each.kind != Kind.SIZE)


def _ranges_last(symbol: Symbol) -> int:
    """A variable is summed further in than those in its range."""
    return min((_ranges_last(each) - 1 for each in _limits(symbol)), default=0)


def _is_tabled(symbol: Symbol) -> bool:
    return symbol.kind in (Kind.BINARY, Kind.INTEGER, Kind.ONEHOT) and not _limits(symbol)


def _over_values(body: Expr, target: Target, operation: str) -> Expr:
    symbol = varied(target).symbol
    if symbol.domain and symbol.domain.is_discrete:
        return build.total(body, target, operation=operation)
    return build.integral(body, target)


def _model(symbol: Symbol, runs: list[Run], operation: str) -> Ranging:
    """Its target shows how finely the symbol is cut into variables."""
    rows, columns = (any(run.bounds[axis] for run in runs) for axis in (-2, -1))
    if symbol.domain and symbol.domain.is_discrete and not _is_tabled(symbol):
        raise Misfit(f"{symbol} has no fixed list of values: give it a range in sizes alone")
    if symbol.kind == Kind.ONEHOT and not columns:
        rows = symbol.shape.columns != ONE
    elif symbol.kind in (Kind.BINARY, Kind.INTEGER):
        rows = columns = not symbol.shape.is_scalar
    elif (rows or columns) and symbol.kind not in (Kind.REAL, Kind.POSITIVE, Kind.INTERVAL):
        raise Misfit(f"the entries of {symbol} are tied together: name all of it, or an event")
    first = [Count(slot.range[0]) for slot in symbol.slots]
    target = target_at(symbol, (*first, *(build.UNIT if cut else None for cut in (rows, columns))))
    model = _over_values(build.UNIT, target, operation)
    assert isinstance(model, Ranging)
    return model
