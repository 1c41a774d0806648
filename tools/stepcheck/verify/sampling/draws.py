"""The one sampler: ordinary points, and wide ones that reach for whatever is special."""

from collections.abc import Iterator
from enum import IntEnum
from math import prod

import numpy as np
from numpy.random import Generator

from stepcheck.evaluate.numbers import Array
from stepcheck.ir.nodes import WHOLE_KINDS, Symbol
from stepcheck.verify.situation import Situation
from stepcheck.verify.spaces.domains import limits_of
from stepcheck.verify.spaces.space import Space

# Up to this many combinations of the whole numbers are all shown, in ordinary and in wide points.
ENUMERATED, WIDELY_ENUMERATED = 64, 1024
# The first value and the count of ordinary values, where a range is endless or not yet known.
ENDLESS_COUNT, UNKNOWN_RANGE = 12, (-3, 8)
# Wide points span at least this many powers of ten on either side of 1, and a few twice as many.
DECADES, FAR_SHARE = 4, 0.1
# The largest whole number drawn from an endless range, and the same if it is the limit of a sum.
LARGEST_WHOLE, LARGEST_COUNT = 3000, 40
# A solved number that is zero may come out this large.
JITTER, AS_GOOD_AS_ZERO = 1e-6, 1e-30
# The logarithm of the factor by which a spike outweighs other entries that cannot be zero.
SPIKE = 15
RANDOM_POINTS, MOST_SYMBOLS_ALONE = 64, 16
# Any two of these columns show all four pairs of signs.
_SIGNS = np.array(
    [[(-1) ** (row & column).bit_count() for column in range(1, 8)] for row in range(8)]
)


class Twist(IntEnum):
    """What a wide point does to one symbol."""

    NONE = 0
    SCALED = 1
    ONE_SIGN = 2
    UNEVEN = 3  # each entry has a scale of its own
    STRETCHED = 4  # a matrix is nearly singular, and a distribution nearly certain
    ZERO = 5
    SPARSE = 6
    LATTICE = 7
    EQUAL_ENTRIES = 8
    EQUAL_MEMBERS = 9
    TIED = 10  # equal to another symbol
    CONSTANT = 11  # at or beside one of the formula's constants


_TWIST_SHARES = np.array([0, 6, 3, 2, 2, 1, 1, 2, 1, 1, 2, 3]) / 24
_BESIDE = np.array([1, 1, 1, -1, 0.999, 1.001, -0.999, -1.001, 0.5, 2])


def _whole_ranges(space: Space) -> Iterator[tuple[Symbol, int, int]]:
    """Each symbol of whole numbers, with the first and the count of its ordinary values."""
    for symbol in space.layout:
        domain = symbol.domain
        if not (domain and domain.low and domain.high and symbol.kind in WHOLE_KINDS):
            continue
        if not (domain.low.free | domain.high.free).issubset(space.sizes):
            yield symbol, *UNKNOWN_RANGE
            continue
        low, high = (float(limit.max()) for limit in limits_of(symbol, space.env))
        if low == -np.inf:
            low = min(high - ENDLESS_COUNT + 1, -ENDLESS_COUNT // 2)
            high = low + ENDLESS_COUNT - 1
        yield symbol, round(low), ENDLESS_COUNT if high == np.inf else round(high - low) + 1


def ordinary(space: Space, rng: Generator, count: int, enumerated: int = ENUMERATED) -> Array:
    """At least `count` moderate points, with both signs, and all values of a few whole numbers."""
    ranges = list(_whole_ranges(space))
    listed = {s: n for s, _, n in ranges if n <= enumerated and not s.slots and s.shape.is_scalar}
    together = prod(listed.values())
    count = max(count, min(together, enumerated))
    patterns = rng.permutation(7)[np.arange(space.width) % 7]
    signs = _SIGNS[np.arange(count) % 8][:, patterns] * _signs(rng, space.width)
    if count < 8:
        signs[1 : min(count, 4) : 2] = -signs[0 : min(count, 4) - 1 : 2]
    signs[8:] = _signs(rng, signs[8:].shape)
    raw: Array = abs(rng.standard_normal((count, space.width))) * signs
    order = rng.permutation(count)
    for symbol, first, number in ranges:
        columns = space.layout[symbol][0]
        if symbol in listed:
            raw[:, columns.start] = first + order % number
            order = order // number if together <= count else rng.permutation(count)
        else:
            raw[:, columns] = first + np.floor(rng.random(raw[:, columns].shape) * number)
    return raw


def _signs(rng: Generator, shape: int | tuple[int, ...]) -> Array:
    return 2 * rng.integers(0, 2, shape) - 1


def wide(space: Space, situation: Situation, rng: Generator, most: int | None = None) -> Array:
    """The points that tell most come first, so that a costly step can stop early."""
    constants = np.array([1.0, *sorted(situation.constants.values())])
    reach = np.log(max(10.0**DECADES, 10 * constants.max() / constants.min()))
    twists, scales, signs = (
        part[:most] for part in _twists(space, rng, reach, situation.is_strict)
    )
    raw = ordinary(space, rng, len(twists), enumerated=1)
    twisted = _twisted(space, raw, twists[:, space.owners], scales, signs, constants, rng)
    twisted = np.where(space.continuous, twisted, raw)
    for symbol, first, number in _whole_ranges(space):
        columns = space.layout[symbol][0]
        largest = LARGEST_COUNT if symbol in situation.counts else LARGEST_WHOLE
        special = _special_wholes(raw[:, columns].shape, first, number, largest, constants, rng)
        chosen = twists[:, space.owners[columns]] != Twist.NONE
        twisted[:, columns] = np.where(chosen, special, raw[:, columns])
    twisted = _with_ties(space, twisted, twists[:, space.owners], rng)
    every_value = ordinary(space, rng, 0, WIDELY_ENUMERATED)
    return np.concatenate([twisted, every_value[: None if len(every_value) > 1 else 0]])[:most]


def flat_and_spiked(space: Space, rng: Generator) -> Array:
    """All entries of each symbol equal, and one outweighing the rest: where most bounds on a long
    sum are tight, and where no draw of many numbers falls."""
    firsts = np.array([columns.start for columns, _ in space.layout.values()])[space.owners]
    raw = ordinary(space, rng, 1, enumerated=1)[0]
    is_first = firsts == np.arange(space.width)
    spiked = np.where(space.linear, raw * is_first, raw - SPIKE * space.shifts * ~is_first)
    return np.stack([raw[firsts], spiked])


def _twists(
    space: Space, rng: Generator, reach: float, ties_first: bool
) -> tuple[Array, Array, Array]:
    """For each point and symbol: the twist, the logarithm of a scale, and a sign."""
    count = len(space.layout)
    extremes = [(Twist.ONE_SIGN, scale, sign) for scale in (reach, -reach) for sign in (1, -1)]
    moderate = [(Twist.SCALED, reach / 3, 1), (Twist.SCALED, -reach / 3, 1)]
    scaled, tied = [*moderate, *extremes[:3], (Twist.ZERO, 0, 1)], [(Twist.TIED, 0, 1)]
    together = tied + scaled if ties_first else scaled + tied
    fixed = np.array([[each] * count for each in together])
    visible_first = np.argsort([symbol.hidden for symbol in space.layout], kind="stable")
    chosen = np.eye(count)[visible_first[:MOST_SYMBOLS_ALONE], :, None]
    alone = np.concatenate([chosen * each for each in (*extremes, (Twist.ZERO, 0, 1))])
    shape = (RANDOM_POINTS, count)
    shares = np.resize([min(1.5 / count, 1), 0.5, 1], RANDOM_POINTS)[:, None]
    twists = rng.choice(len(Twist), shape, p=_TWIST_SHARES) * (rng.random(shape) < shares)
    far = np.where(rng.random((RANDOM_POINTS, 1)) < FAR_SHARE, 2, 1)
    mixed = np.stack([twists, rng.uniform(-reach, reach, shape) * far, _signs(rng, shape)], -1)
    by_turns = np.argsort(np.concatenate([np.arange(len(alone)) / 2, np.arange(len(mixed))]))
    rows = np.concatenate([fixed, np.concatenate([alone, mixed])[by_turns]])
    return rows[..., 0].astype(int), rows[..., 1][:, space.owners], rows[..., 2][:, space.owners]


def _twisted(
    space: Space,
    raw: Array,
    twists: Array,
    scales: Array,
    signs: Array,
    constants: Array,
    rng: Generator,
) -> Array:
    def scaled(numbers: Array, logarithms: Array) -> Array:
        shifted = numbers + logarithms * space.shifts
        return np.where(space.linear, numbers * np.exp(logarithms), shifted)

    beside = rng.choice(constants, raw.shape) * rng.choice(_BESIDE, raw.shape)
    options = {
        Twist.SCALED: scaled(raw, scales),
        Twist.ONE_SIGN: scaled(np.where(space.linear, signs * (0.5 + abs(raw) / 3), raw), scales),
        Twist.UNEVEN: scaled(raw, scales * rng.uniform(-1, 1, raw.shape)),
        Twist.STRETCHED: raw * (2 + abs(scales) / 2),
        Twist.ZERO: np.zeros(()),
        Twist.SPARSE: raw * rng.integers(0, 2, raw.shape),
        Twist.LATTICE: np.rint(raw),
        Twist.CONSTANT: np.where(space.linear, beside, np.log(abs(beside)) * space.shifts),
    }
    return np.select([twists == twist for twist in options], list(options.values()), raw)


def _special_wholes(
    shape: tuple[int, ...], first: int, number: int, largest: int, constants: Array, rng: Generator
) -> Array:
    """Ends of the range, large values, and those beside the formula's constants."""
    ends = rng.choice([first, first + 1, first - 1, first + number - 1, 0], shape)
    large = _signs(rng, shape) * np.rint(largest ** np.minimum(rng.uniform(0, 1.3, shape), 1))
    near = np.rint(rng.choice(constants, shape) * rng.choice([1, 1, -1], shape))
    near = np.where(abs(near) < largest * LARGEST_COUNT, near, 0) + rng.integers(-1, 2, shape)
    return np.choose(rng.integers(0, 3, (shape[0], 1)), [ends, large, near])


def _with_ties(space: Space, raw: Array, twists: Array, rng: Generator) -> Array:
    """Entries, members or whole symbols made equal, by copying their raw numbers."""
    first_entry, first_member = np.arange(space.width), np.arange(space.width)
    alike: dict[object, list[Array]] = {}
    for symbol, (columns, shape) in space.layout.items():
        own = np.arange(columns.start, columns.stop)
        first_entry[columns] = columns.start
        first_member[columns] = np.resize(own[: prod(shape[-2:])], len(own))
        # Two arbitrary functions are equal when each coefficient is that of the same role.
        role = symbol.name.partition(":")[2] if symbol.hidden else ""
        group = alike.setdefault((symbol.kind, role, shape[-2:]), [])
        if group:
            for rows, partner in (
                (slice(0, None, 2), rng.integers(len(group))),
                (slice(1, None, 2), 0),
            ):
                copied = raw[rows][:, np.resize(group[partner], len(own))]
                tied = twists[rows, columns] == Twist.TIED
                raw[rows, columns] = np.where(tied, copied, raw[rows, columns])
        group.append(own)
    raw = np.where(twists == Twist.EQUAL_ENTRIES, raw[:, first_entry], raw)
    return np.where(twists == Twist.EQUAL_MEMBERS, raw[:, first_member], raw)


def jittered(space: Space, raw: Array, rng: Generator) -> Array:
    """Points so near that they share any region with these, but lie on no thin set."""
    size = JITTER * np.where(space.linear & (abs(raw) > AS_GOOD_AS_ZERO), abs(raw), 1)
    return np.asarray(raw + rng.standard_normal(raw.shape) * size * space.continuous)
