"""A claim together with everything that restricts where it must hold."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations
from math import prod

import numpy as np
from numpy.random import default_rng  # now, so that no fork has to import it

from stepcheck.catalogue.functions import FUNCTIONS
from stepcheck.catalogue.types import type_of
from stepcheck.evaluate import Environment, Unevaluable, evaluate
from stepcheck.evaluate.arrays import over
from stepcheck.ir import build
from stepcheck.ir.nodes import (
    Apply,
    Cases,
    Constant,
    Expr,
    Integral,
    Number,
    Reduce,
    Ref,
    Relation,
    Symbol,
    varied,
    walk,
)
from stepcheck.ir.shapes import ONE, Dim
from stepcheck.language.claims import Claim
from stepcheck.plan.analysis import needs_quadrature
from stepcheck.verify.spaces.sizes import SizeChoices

MAX_INTEGRATED = 3
# Beyond this number, a tail such as exp(-x²) is too small for the usual precision.
FAR = 16
# Constants beyond this factor from 1 are left to the search, and so are all but the first few.
EXTREME, MOST_CONSTANTS, MOST_PAIRS = 1e30, 10, 6


def symbols_of(claim: Claim) -> frozenset[Symbol]:
    return frozenset[Symbol]().union(*(part.free for part in claim.parts))


def drawn(symbols: frozenset[Symbol]) -> frozenset[Symbol]:
    return frozenset(s for s in symbols if s.domain and s.kind not in ("size", "index"))


def is_continuous(relation: Relation) -> bool:
    return any(s.domain and not s.domain.is_discrete for s in relation.free)


def over_indices(claim: Claim, env: Environment) -> Environment:
    for index in claim.indices:
        env = over(index, env)
    return env


def is_rough(node: Expr) -> bool:
    """Whether a node is computed to a tolerance, and not in ball arithmetic."""
    endless = isinstance(node, Reduce) and build.INFINITY in node.outside
    return endless or needs_quadrature(node)


@dataclass(frozen=True)
class Situation:
    claim: Claim
    hypotheses: tuple[Claim, ...]
    restrictions: tuple[Relation, ...]
    # One for the whole file, so that steps in the same symbols share their points, and with those
    # the solutions of their hypotheses and the values of their parts.
    seed: int = 0
    # The conditions alone are solved with draws of their own.
    is_premises: bool = False
    # Whether ordinary points are enough, as they are for recognising a formula.
    is_glance: bool = False
    # For a further check that may be given up: the work allowed at each of the usual sizes.
    most_work: float = np.inf

    def rng(self, *stream: int) -> np.random.Generator:
        return default_rng([self.seed, int(not self.is_premises), *stream])

    @cached_property
    def premises(self) -> Situation:
        """The conditions, with nothing claimed."""
        nothing = Claim(Relation("=", build.ZERO, build.ZERO))
        return Situation(nothing, self.conditions, (), self.seed, is_premises=True)

    @cached_property
    def imposed_cases(self) -> tuple[Relation, ...]:
        """A `when` picks out some values of the free indices, or else restricts the points."""
        return tuple(
            case
            for case in self.claim.cases
            if not case.free_indices or (case.sign == "=" and is_continuous(case))
        )

    @cached_property
    def filters(self) -> tuple[Relation, ...]:
        return tuple(case for case in self.claim.cases if case not in self.imposed_cases)

    @cached_property
    def _closure(self) -> tuple[frozenset[Symbol], tuple[Claim, ...]]:
        conditions = [*self.hypotheses, *map(Claim, self.imposed_cases)]
        symbols = symbols_of(self.claim).union(self.claim.varying, *map(symbols_of, conditions))
        others = [Claim(relation) for relation in self.restrictions if drawn(relation.free)]
        while True:
            limits = [e for s in symbols if s.domain for e in (s.domain.low, s.domain.high) if e]
            linked = [other for other in others if drawn(other.relation.free) & symbols]
            larger = symbols.union(*(e.free for e in limits), *map(symbols_of, linked))
            if larger == symbols:
                return symbols, (*conditions, *linked)
            symbols = larger

    @cached_property
    def conditions(self) -> tuple[Claim, ...]:
        """What the points must satisfy, each for all its own free indices."""
        return tuple(c for c in self._closure[1] if not _on_sizes(c))

    @cached_property
    def symbols(self) -> tuple[Symbol, ...]:
        """Those to draw, in an order that is the same in every run and for every step."""

        def depth(symbol: Symbol) -> int:
            limits = filter(None, (symbol.domain.low, symbol.domain.high) if symbol.domain else ())
            return 1 + max((depth(s) for limit in limits for s in drawn(limit.free)), default=0)

        named = walk(*(part for condition in self._closure[1] for part in condition.parts))
        first_use = {
            n.symbol: at for at, n in reversed(list(enumerate(named))) if isinstance(n, Ref)
        }
        # Namesakes, as the coefficients of two densities can be, go by their place in the claim.
        places = {n.symbol: at for at, n in enumerate(self.nodes) if isinstance(n, Ref)}

        def order(s: Symbol) -> tuple[int, int, str, int]:
            return depth(s), first_use.get(s, -1), s.name, places.get(s, -1)

        return tuple(sorted(drawn(self._closure[0]), key=order))

    @cached_property
    def nodes(self) -> tuple[Expr, ...]:
        return tuple(walk(*(part for c in (self.claim, *self._closure[1]) for part in c.parts)))

    @cached_property
    def is_rough(self) -> bool:
        return any(map(is_rough, self.nodes))

    @cached_property
    def is_piecewise(self) -> bool:
        return any(map(_is_piecewise, walk(self.claim.relation)))

    @cached_property
    def has_equations(self) -> bool:
        return any(c.relation.sign == "=" and is_continuous(c.relation) for c in self.conditions)

    @property
    def is_strict(self) -> bool:
        return self.claim.relation.sign in ("<", ">", r"\succ", r"\ne")

    @property
    def is_ordering(self) -> bool:
        return not self.claim.limit and self.claim.relation.sign not in ("=", r"\propto")

    @property
    def has_thresholds(self) -> bool:
        """An identity of smooth functions cannot hold on one stretch and fail on the next."""
        return self.is_ordering or self.is_piecewise or bool(self.claim.limit)

    @property
    def limiting(self) -> Symbol | None:
        """The variable of the limit, if this is one."""
        return varied(self.claim.limit.variable).symbol if self.claim.limit else None

    @cached_property
    def counts(self) -> frozenset[Symbol]:
        """The symbols on which the number of terms in a sum depends."""
        sums = (node for node in self.nodes if isinstance(node, Reduce))
        return frozenset[Symbol]().union(*(limit.free for node in sums for limit in node.outside))

    @cached_property
    def constants(self) -> dict[Expr, float]:
        """The formulas' own numbers, each with its magnitude: thresholds tend to lie at them."""
        fixed = (n for n in self.nodes if not n.free and n.shape.is_scalar)
        found: dict[float, Expr] = {}
        for node in fixed:
            if isinstance(node, Number | Constant | Apply) and not any(map(is_rough, walk(node))):
                with suppress(Unevaluable):
                    value = abs(float(evaluate(node, Environment(False, 1)).flat[0]))
                    if 1 / EXTREME < value < EXTREME:
                        found.setdefault(value, node)
        return {node: value for value, node in found.items()}

    @cached_property
    def is_far(self) -> bool:
        """Whether a large number, in a formula or at a range's end, may saturate all points."""
        domains = (symbol.domain for symbol in self.symbols if symbol.domain and not symbol.hidden)
        ends = [end for domain in domains for end in (domain.low, domain.high) if end]
        numbers = (n for n in (*self.nodes, *walk(*ends)) if isinstance(n, Number))
        return any(abs(number.value) > FAR for number in numbers)

    @cached_property
    def landmarks(self) -> tuple[Claim, ...]:
        """Equations at whose solutions a step may fail, although it holds all round them."""
        pairs = [pair for node in walk(self.claim.relation) for pair in _switches(node)]
        if self.limiting:
            pairs += [pair for n in walk(self.claim.relation) for pair in _stalls(n, self.limiting)]
        scalars = [
            build.ref(symbol)
            for symbol in self.symbols
            if symbol.kind in ("real", "positive", "interval") and not symbol.hidden
        ]
        alike = [(a, b) for a, b in combinations(scalars, 2) if a.shape == b.shape]
        pairs += [(a, b) for a, b in alike if a.symbol.kind != b.symbol.kind][:MOST_PAIRS]
        # Elsewhere it is enough to draw points beside the constants.
        can_jump = self.is_piecewise or self.is_strict or self.claim.limit
        for constant in list(self.constants)[: MOST_CONSTANTS if can_jump else 0]:
            pairs += [(name, constant) for name in scalars]
            pairs += [(n, build.negate(constant)) for n in scalars if n.symbol.kind != "positive"]
        known = {*self.symbols, *self.size_choices.sizes}

        def can_be_met(relation: Relation) -> bool:
            needed = {s for s in relation.free if s.domain and s.kind != "index"}
            needed = needed.union(*(index.extent.sizes for index in relation.free_indices))
            return (
                needed <= known
                and is_continuous(relation)
                and not any(map(is_rough, walk(relation)))
            )

        relations = (Relation("=", a, b, shape=a.shape) for a, b in dict.fromkeys(pairs))
        return tuple(map(Claim, filter(can_be_met, relations)))

    @cached_property
    def lengths(self) -> list[Dim]:
        """The length of every axis of every array and family."""
        symbols = {*self.symbols, *(n.symbol for n in self.nodes if isinstance(n, Ref))}
        found = {length for node in self.nodes if not node.shape.is_scalar for length in node.shape}
        for symbol in symbols:
            if symbol.domain:
                found.update(symbol.shape, (slot.extent for slot in symbol.slots))
        return [length for length in found if length.sizes and not length.sizes & self._rebound]

    @cached_property
    def _rebound(self) -> frozenset[Symbol]:
        return frozenset(s for n in self.nodes if isinstance(n, Ref) for s, _ in n.sizes)

    @cached_property
    def ranges(self) -> list[Dim]:
        indices = {n.symbol for n in self.nodes if isinstance(n, Ref) and n.symbol.kind == "index"}
        extents = (index.extent for index in indices if index.extent.sizes)
        return [extent for extent in extents if not extent.sizes & self._rebound]

    @cached_property
    def size_choices(self) -> SizeChoices:
        dims = self.lengths + self.ranges
        sizes = {s for s in self._closure[0] if s.kind == "size"}.union(*(d.sizes for d in dims))
        conditions = [c.relation for c in self._closure[1] if _on_sizes(c)]
        conditions += [_at_least(dim, ONE) for dim in dims if len(dim.terms) > 1]
        for symbol in self.symbols:
            if symbol.domain and symbol.domain.nonempty:
                conditions.append(_at_least(*_members_and_classes(symbol)))
        declared = [relation for relation in self.restrictions if _on_sizes(Claim(relation))]
        for _ in declared:
            sizes = sizes.union(*(r.free for r in declared if r.free & sizes))
        conditions += [relation for relation in declared if relation.free & sizes]
        integrated = [
            _integrated(node)
            for node in self.nodes
            if isinstance(node, Integral) and is_rough(node)
        ]
        preferences = [
            _at_least(Dim.of(2 * MAX_INTEGRATED), twice)
            for twice in integrated
            if twice.sizes and twice.sizes <= sizes
        ]
        ordered = tuple(sorted(sizes, key=lambda size: (size.name, size.span)))
        return _size_choices(ordered, tuple(conditions), tuple(preferences), self.seed)


_size_choices = lru_cache(maxsize=256)(SizeChoices)


def _on_sizes(condition: Claim) -> bool:
    symbols = symbols_of(condition)
    return bool(symbols) and not condition.cases and all(s.kind == "size" for s in symbols)


def _polynomial(dim: Dim) -> Expr:
    terms = (
        build.multiply(build.number(count), *map(build.ref, sizes))
        for sizes, count in dim.terms.items()
    )
    return build.add(build.ZERO, *terms)


def _at_least(large: Dim, small: Dim) -> Relation:
    return Relation(r"\ge", _polynomial(large), _polynomial(small))


def _members_and_classes(symbol: Symbol) -> tuple[Dim, Dim]:
    family = prod((slot.extent for slot in symbol.slots), start=ONE)
    rows, columns = symbol.shape
    if symbol.kind == "partition":
        return rows, family
    return (family, rows) if columns == ONE else (family * rows, columns)


def _integrated(node: Expr) -> Dim:
    """Twice the number of dimensions of a multiple integral."""
    if not isinstance(node, Integral):
        return Dim.of(0)
    rows, columns = node.target.shape
    kind = varied(node.target).symbol.kind
    own = rows * (rows + ONE) if type_of(kind).symmetric else Dim.of(2) * rows * columns
    return own - Dim.of(2 * (kind == "simplex" and rows != ONE)) + _integrated(node.body)


def _switches(node: Expr) -> list[tuple[Expr, Expr]]:
    """Pairs that are equal where a piecewise node changes its form."""
    match node:
        case Cases(branches):
            return [(test.left, test.right) for tests, _ in branches for test in tests]
        case Apply(_, [first, *others]) if _is_piecewise(node):
            return list(combinations(node.operands, 2)) if others else [(first, build.ZERO)]
    return []


def _stalls(node: Expr, moving: Symbol) -> list[tuple[Expr, Expr]]:
    """Pairs that are equal where a power or a product stops growing or dying out with `moving`."""
    match node:
        case Apply("power", [base, exponent]) if moving in exponent.free - base.free:
            return [(base, build.UNIT), (base, build.negate(build.UNIT))]
        case Apply("multiply", factors) if moving in node.free:
            return [(each, build.ZERO) for each in factors if moving not in each.free]
    return []


def _is_piecewise(node: Expr) -> bool:
    match node:
        case Apply("KroneckerDelta"):
            return any(symbol.domain and symbol.kind != "index" for symbol in node.free)
        case Apply(operation):
            return FUNCTIONS[operation].piecewise
        case Reduce(operation="Max" | "Min") | Cases():
            return True
        case Reduce(conditions=conditions):
            return any(map(is_continuous, conditions))
    return False
