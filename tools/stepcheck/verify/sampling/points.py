"""Finds points that satisfy a step's conditions, on every branch that a start can reach."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from stepcheck.evaluate.environment import TooLarge
from stepcheck.evaluate.numbers import Array, lift
from stepcheck.ir.nodes import Symbol
from stepcheck.language.claims import Claim
from stepcheck.verify.sampling import draws
from stepcheck.verify.sampling.constraints import Constraints, Role, satisfied
from stepcheck.verify.sampling.refinement import Candidates, certified
from stepcheck.verify.sampling.solver import Starts, repaired, solve
from stepcheck.verify.situation import Situation, symbols_of
from stepcheck.verify.spaces.space import Sample, Space

POINTS, POINTS_WITHOUT_SIZES, SOLVED_POINTS = 4, 16, 5
STARTS, POOL = 12, 128
# Later attempts draw nearer to the origin, where quadrature and the solver are surest. The last
# goes back out, since a matrix may be nearly singular there.
SPREADS = (1, 0.3, 0.02, 1.5)
# How many wide starts the solver gets: this many numbers in all, within these limits.
WIDE_NUMBERS, WIDE_STARTS = 640, (8, 160)
ROUGH_WIDE_STARTS, WIDE_STREAM = 4, 3
# The most work spent on solving for points that are only screened.
SCREENED_SOLVING = 50_000
# Ordinary solutions more remote than this serve only when there are no others.
NEARBY = 5.0
# A landmark is visited exactly, and from this near on either side.
OFFSETS, LANDMARK_VISITS = (0, 1e-5, -1e-5), 32
EDGE_VISITS = 4

FrozenSizes = tuple[tuple[Symbol, int], ...]


@dataclass(frozen=True)
class _Shared:
    """Solutions of the conditions alone, which all steps with those conditions share."""

    candidates: Candidates
    samples: tuple[Sample, ...]
    work: float


def _frozen(premises: Situation, space: Space) -> FrozenSizes:
    return tuple((size, space.sizes[size]) for size in premises.size_choices.sizes)


def ordinary_points(situation: Situation, space: Space, number: int, attempt: int) -> list[Sample]:
    """Moderate points that certainly satisfy the conditions; none if the search fails."""
    count = POINTS if space.sizes else POINTS_WITHOUT_SIZES // (2 if situation.is_rough else 1)
    rng = situation.rng(number, attempt)
    raw = _drawn_in(space, draws.ordinary(space, rng, count), attempt, rng)
    if not situation.conditions:
        return [Sample(space, raw)]
    premises = situation.premises
    shared = _ordinary_solutions(premises, _frozen(premises, space), attempt, certify=True)
    space.charge(shared.work)
    samples = []
    for solved in shared.samples:
        rows = max(len(raw), len(solved)) if len(shared.samples) == 1 else len(solved)
        whole = lift(np.resize(raw, (rows, space.width)), solved.is_solved)
        whole[:, space.places_of(solved.space)] = np.resize(solved.raw, (rows, solved.space.width))
        samples.append(Sample(space, whole))
    return samples


def plain_candidates(situation: Situation, space: Space, rng: Generator) -> Candidates:
    """The same for floats to screen, which is far cheaper."""
    raw = draws.ordinary(space, rng, POINTS, enumerated=1)
    if not situation.conditions:
        return _unconditioned(space, raw)
    premises = situation.premises
    shared = _ordinary_solutions(premises, _frozen(premises, space), 0, certify=False)
    return _embedded(situation, space, raw, shared)


def wide_candidates(
    situation: Situation, space: Space, rng: Generator, most: int | None = None
) -> Candidates:
    """Wide points. One that fails the conditions takes their symbols from a solution."""
    raw = draws.wide(space, situation, rng, most)
    if not situation.conditions:
        return _unconditioned(space, raw)
    premises = situation.premises
    shared = _wide_solutions(premises, _frozen(premises, space))
    found = _embedded(situation, space, raw, shared)
    if premises.is_rough or found.constraints.equations:
        return found
    met = raw[satisfied(situation.conditions, space.at(raw, exact=False))]
    order = np.argsort(np.concatenate([np.arange(len(met)), np.arange(len(found))]), kind="stable")
    movable = np.concatenate([np.tile(space.continuous, (len(met), 1)), found.movable])
    return Candidates(found.constraints, np.concatenate([met, found.raw]), movable)[order]


def allowed_among(situation: Situation, space: Space, raw: Array) -> Candidates:
    """Those that meet the conditions as they are."""
    if situation.conditions:
        raw = raw[satisfied(situation.conditions, space.at(raw, exact=False))]
    movable = np.tile(space.continuous, (len(raw), 1))
    return Candidates(Constraints(space, situation.conditions), raw, movable)


def _unconditioned(space: Space, raw: Array) -> Candidates:
    return Candidates(Constraints(space, ()), raw, np.zeros(raw.shape, dtype=bool))


def _embedded(situation: Situation, space: Space, raw: Array, shared: _Shared) -> Candidates:
    space.charge(shared.work)
    solved = shared.candidates
    rows = max(len(raw), len(solved)) if len(solved) else 0
    whole, movable = np.resize(raw, (rows, space.width)), np.zeros((rows, space.width), dtype=bool)
    places = space.places_of(solved.constraints.space)
    whole[:, places] = np.resize(solved.raw, (rows, len(places)))
    movable[:, places] = np.resize(solved.movable, (rows, len(places)))
    return Candidates(Constraints(space, situation.conditions), whole, movable)


def _drawn_in(space: Space, raw: Array, attempt: int, rng: Generator) -> Array:
    return np.asarray(
        raw * np.where(space.continuous, SPREADS[attempt] ** rng.random((len(raw), 1)), 1)
    )


@lru_cache(maxsize=256)
def _ordinary_solutions(
    premises: Situation, sizes: FrozenSizes, attempt: int, certify: bool
) -> _Shared:
    """By choosing among many draws if that is enough, and otherwise by solving."""
    space, rng = Space(premises.symbols, dict(sizes)), premises.rng(attempt, *dict(sizes).values())
    constraints = Constraints(space, premises.conditions)
    wanted = (SOLVED_POINTS if space.sizes else 2 * SOLVED_POINTS) if certify else 2
    count = max(STARTS, 2 * wanted) if certify else POINTS
    choosing = constraints.others and not premises.is_rough
    pool = draws.ordinary(space, rng, max(count, POOL if choosing and certify else 0))
    pool[count:] *= np.where(space.continuous, rng.choice([1, 2], (len(pool) - count, 1)), 1)
    pool = _drawn_in(space, pool, attempt, rng)
    if attempt and choosing and certify and _are_bounds(constraints.discrete):
        # A condition such as n > 20 leaves out all the ordinary whole numbers.
        far = np.resize(draws.wide(space, premises, rng), pool.shape)
        unmet = ~satisfied(constraints.discrete, space.at(pool, exact=False))
        pool = np.where(unmet.all() & space.columns(_is_integer), far, pool)
    met = satisfied(constraints.others, space.at(pool, exact=False))
    raw = pool[np.argsort(~met, kind="stable")][:count]
    if met.sum() >= wanted and not constraints.equations:
        found = Candidates(constraints, raw, np.tile(space.continuous, (count, 1)))[: met.sum()]
    else:
        with space.limited(np.inf if certify else SCREENED_SOLVING):
            found = _solved(constraints, repaired(constraints, raw, rng), attempt, wanted, rng)
    samples = _certified(found[:wanted]) if certify else []
    if certify and sum(map(len, samples)) < min(len(found), wanted) / 2:
        samples += _certified(found[wanted:])
    return _Shared(found, tuple(filter(len, samples)), space.spent)


def _are_bounds(conditions: Sequence[Claim]) -> bool:
    """Far draws would meet an equation only by luck, and so miss most of its solutions."""
    return bool(conditions) and all(c.relation.sign != "=" for c in conditions)


def _is_integer(symbol: Symbol) -> bool:
    return symbol.kind == "integer"


def _certified(found: Candidates) -> list[Sample]:
    """With no size to lower, a batch that is too large is taken one point at a time."""
    try:
        return [sample for sample, _ in certified(found)]
    except TooLarge:
        if found.constraints.space.sizes:
            raise
    return [sample for row in range(len(found)) for sample, _ in certified(found[row : row + 1])]


def _solved(
    constraints: Constraints, raw: Array, attempt: int, wanted: int, rng: Generator
) -> Candidates:
    space, moving = constraints.space, constraints.conditions
    if attempt and constraints.equations and constraints.others:
        # A second try meets the inequalities first, and then moves only what the equations need.
        everything = Starts(raw, np.tile(space.continuous, (len(raw), 1)))
        raw, met = solve(
            Constraints(space, tuple(constraints.others)), everything, len(raw), margin=1
        )
        raw, moving = raw[met], tuple(constraints.equations)
    movable = np.tile(_unknowns(moving, space), (len(raw), 1))
    if not any(condition.unknowns for condition in moving) and len(space.layout) > 1:
        # Every other start holds one symbol still, so that no one symbol does all the moving.
        held = np.resize(rng.permutation(len(space.layout)), len(movable[1::2]))
        movable[1::2] &= space.owners != held[:, None]
    raw, met = solve(constraints, Starts(raw, movable), wanted)
    nearby = met & (space.remoteness(raw) < NEARBY)
    order = np.concatenate([np.flatnonzero(nearby), np.flatnonzero(met & ~nearby)])
    return Candidates(constraints, raw, movable)[order]


def _unknowns(conditions: Sequence[Claim], space: Space) -> Array:
    unknowns = frozenset[Symbol]().union(*(c.unknowns or symbols_of(c) for c in conditions))
    return np.asarray(space.columns(unknowns.__contains__) & space.continuous)


@lru_cache(maxsize=256)
def _wide_solutions(premises: Situation, sizes: FrozenSizes) -> _Shared:
    """From starts at every scale, some of which make an inequality tight or a factor vanish."""
    space, rng = (
        Space(premises.symbols, dict(sizes)),
        premises.rng(WIDE_STREAM, *dict(sizes).values()),
    )
    constraints = Constraints(space, premises.conditions)
    count = int(np.clip(WIDE_NUMBERS // max(space.width, 1), *WIDE_STARTS))
    count = ROUGH_WIDE_STARTS if premises.is_rough else count
    batches = [draws.wide(space, premises, rng, count)]
    while sum(map(len, batches)) < count:
        batches.append(draws.wide(space, premises, rng, count))
    raw = np.concatenate(batches)[:count]
    raw[3::4] = draws.ordinary(space, rng, count)[: len(raw[3::4])]
    raw = repaired(constraints, raw, rng)
    movable = _varied_movable(constraints, raw, rng)
    roles = constraints.gaps(raw[:1])[1]
    edges = np.resize(rng.permutation(np.flatnonzero(roles != Role.EQUATION)), count)
    has_edges = (roles != Role.EQUATION).any()
    pinned = np.where(has_edges & (rng.random(count) < 0.5), edges, -1)
    raw, met = solve(constraints, Starts(raw, movable, pinned), margin=0)
    return _Shared(Candidates(constraints, raw, movable)[met], (), space.spent)


def _varied_movable(constraints: Constraints, raw: Array, rng: Generator) -> Array:
    """What moves decides the branch: a x = a b gives x = b by moving x, and a = 0 by moving a."""
    space, count = constraints.space, len(raw)
    owners = np.unique(space.owners[constraints.involved])
    one = space.owners == np.resize(rng.permutation(owners), count)[:, None]
    some = (rng.random((count, len(space.layout))) < 0.6)[:, space.owners]
    styles = [_unknowns(constraints.conditions, space), space.continuous, some | one, one]
    movable = np.choose(rng.integers(0, len(styles), (count, 1)), styles)
    held_at_zero = (raw == 0) & (rng.random((count, 1)) < 0.7)
    return np.asarray(movable & space.continuous & ~held_at_zero)


def at_landmarks(situation: Situation, found: Candidates, rng: Generator) -> Candidates:
    """Points at which a symbol equals a constant, or a piecewise part switches, and beside them."""
    space = found.constraints.space
    constraints = replace(found.constraints, landmarks=situation.landmarks)
    roles = constraints.gaps(found.raw[:1])[1]
    places = rng.permutation(np.flatnonzero(roles == Role.LANDMARK))[:LANDMARK_VISITS]
    pinned, levels = np.tile(places, len(OFFSETS)), np.repeat(OFFSETS, len(places))
    raw = np.resize(found.raw, (len(pinned), space.width))
    starts = Starts(raw, np.tile(space.continuous, (len(raw), 1)), pinned, levels)
    raw, met = solve(constraints, starts, margin=0)
    return Candidates(constraints, raw, starts.movable)[met]


def at_edges(found: Candidates, inside: float) -> Candidates:
    """Points this far inside each inequality, where a condition that is too loose shows."""
    constraints, space = found.constraints, found.constraints.space
    if not (len(found) and constraints.smooth) or constraints.equations or constraints.is_rough:
        return found[:0]
    pinned = np.arange(len(constraints.gaps(found.raw[:1])[1]))[:EDGE_VISITS]
    raw = np.resize(found.raw, (len(pinned), space.width))
    starts = Starts(raw, np.tile(space.continuous, (len(raw), 1)), pinned, inside)
    raw, met = solve(constraints, starts, margin=0)
    return Candidates(constraints, raw, starts.movable)[met]


def meeting(situation: Situation, extra: Claim, space: Space, raw: Array) -> Candidates:
    """These starts, moved to where one more condition holds."""
    constraints = Constraints(space, (*situation.conditions, extra))
    movable = np.tile(space.continuous, (len(raw), 1))
    raw, met = solve(constraints, Starts(raw, movable), margin=1e-5)
    return Candidates(constraints, raw, movable)[met]
