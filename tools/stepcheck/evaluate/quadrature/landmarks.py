"""Where an integrand peaks, bends or jumps, read from the quantities met in computing it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial, reduce
from itertools import combinations_with_replacement
from operator import or_

import numpy as np

from stepcheck.evaluate.duals import Value, linear, plain, where
from stepcheck.evaluate.environment import Environment, Landmark, Unevaluable
from stepcheck.evaluate.numbers import Array, lift
from stepcheck.evaluate.reuse import Compute

# A function of scalar coordinates, which lie along the newest axes of the environment.
Integrand = Callable[[Sequence[Value], Environment], Value]

# Kinds of landmark at whose zeros the integrand is not smooth, or as good as not.
SHARP = ("jump", "kink", "spike")
FIT = 1e-9
FEW_CELLS = 64
MILD_EXPONENT = 50

# P and g of a factor exp(gᵀz - zᵀPz / 2).
Gaussian = tuple[Array, Array]


@dataclass(frozen=True)
class Probe:
    """The quantities that moved with the coordinates, with the probing nodes on their axis 1."""

    moving: list[Landmark]
    nested: bool
    cells: int
    dimension: int

    @cached_property
    def gaussians(self) -> list[Gaussian]:
        """The Gaussian factors, after a probe at `probing_nodes`. Each is flat where it is none."""
        factors = []
        for precision, slope in self.exponents:
            concave = precision.trace(0, -2, -1)[..., None, None] > 0
            if concave.any():
                factors.append((np.where(concave, precision, 0), np.where(concave, slope, 0)))
        return factors

    @cached_property
    def exponents(self) -> list[Gaussian]:
        fits = (quadratics(value, self.dimension) for value in self.of("exponent"))
        return [each for fit in fits for each in zip(*fit, strict=True)]

    @property
    def is_costly(self) -> bool:
        """If not, a fine rule costs little more than a coarse one, and sees more."""
        return self.nested or self.cells > FEW_CELLS

    @property
    def is_gentle(self) -> bool:
        """Whether it is smooth, and each exponential is Gaussian or far from dying out here."""
        exponents = [plain(value) for value in self.of("exponent")]
        mild = [not (abs(each) > MILD_EXPONENT).any() for value in exponents for each in value]
        fitted = (np.isfinite(precision).any() for precision, _ in self.exponents)
        return not self.of(*SHARP) and all(map(or_, mild, fitted))

    def of(self, *kinds: str) -> list[Value]:
        return [value for kind, value in self.moving if kind in kinds]


def observed(compute: Compute, inner: Environment) -> tuple[Value, list[Landmark]]:
    """A value, and the landmarks that move along the newest axis. The rest are passed outwards."""
    seen: list[Landmark] = []
    result = compute(inner.watched(seen))
    moving = []
    for kind, value in seen:
        model = plain(value)
        if model.ndim >= inner.ndim and model.shape[-inner.ndim] > 1:
            moving.append((kind, value))
            # Some entries of an array may stay still while others move.
            still = _stays_still(model, inner.ndim)
            if kind != "costly" and still.any():
                first = linear(partial(_first_node, inner.ndim), value)
                inner.notice(
                    kind, linear(partial(_without, inner.ndim), where(still, first, first * np.nan))
                )
        else:
            inner.notice(kind, linear(partial(_without, inner.ndim), value))
    return result, moving


def without_landmarks(compute: Compute, inner: Environment) -> Value:
    """For a rule that needs none of its own: only those of an integral round it are looked for."""
    return compute(inner) if inner.landmarks is None else observed(compute, inner)[0]


def _first_node(ndim: int, array: Array) -> Array:
    return array.take([0], axis=-ndim) if array.ndim >= ndim else array


def _stays_still(array: Array, ndim: int) -> Array:
    values = lift(array, exact=False)
    same = (values == _first_node(ndim, values)) | np.isnan(values)
    return np.asarray(same.all(axis=-ndim, keepdims=True))


def probe(integrand: Integrand, coordinates: Sequence[Value], inner: Environment) -> Probe:
    roughly = inner.watched(inner.landmarks, rough=True)
    result, seen = observed(partial(integrand, coordinates), roughly)
    for kind, value in seen if len(coordinates) == 1 else ():
        if kind == "spike" and (~_stays_still(plain(value), inner.ndim)).sum(axis=-2).max() > 1:
            raise Unevaluable(
                "cannot take this functional derivative, for one variable moves several arguments\n"
                "Give each argument of the function a variable of integration of its own."
            )
    moving = [
        (kind, linear(partial(_listed, inner.ndim, plain(value).shape), value))
        for kind, value in seen
        if kind != "costly"
    ]
    cells = int(np.prod(plain(result).shape[1 - inner.ndim : -2]))
    return Probe(moving, len(moving) < len(seen), cells, len(coordinates))


def _without(ndim: int, array: Array) -> Array:
    """Entries and inner axes go on one leading axis, in place of the nodes."""
    if array.ndim < ndim:
        return array
    return array.reshape(-1, *array.shape[1 - ndim :])


def _listed(ndim: int, shape: tuple[int, ...], array: Array) -> Array:
    """One scalar quantity after another, for each entry and each value of the inner indices."""
    array = np.broadcast_to(array, np.broadcast_shapes(array.shape, shape))
    entries_first = np.moveaxis(array, (-2, -1), (0, 1))
    return entries_first.reshape(-1, *array.shape[-ndim:-2], 1, 1)


@cache
def probing_nodes(dimension: int) -> Array:
    """Irregular points of the unit cube, two more than a quadratic has coefficients."""
    count = (dimension + 1) * (dimension + 2) // 2 + 2
    steps = np.arange(1, count + 1)[:, None] ** 1.5
    nodes: Array = 0.1 + 0.8 * (steps * np.sqrt([2, 3, 5][:dimension]) % 1)
    return nodes


@cache
def _design(dimension: int) -> tuple[Array, Array]:
    nodes, pairs = probing_nodes(dimension), combinations_with_replacement(range(dimension), 2)
    products = [nodes[:, i] * nodes[:, j] for i, j in pairs]
    design = np.column_stack([np.ones(len(nodes)), nodes, *products])
    return design, np.linalg.pinv(design)


def quadratics(values: Value, dimension: int) -> tuple[Array, Array]:
    """P and g such that each quantity is c + gᵀz - zᵀPz / 2, and NaN where it is no quadratic."""
    pairs = combinations_with_replacement(range(dimension), 2)
    design, fit = _design(dimension)
    heights = np.moveaxis(lift(plain(values), exact=False)[..., 0, 0], 1, -1)
    fitted = heights @ fit.T
    noise = FIT * abs(heights).max(-1, keepdims=True)
    fits = (abs(fitted @ design.T - heights) <= noise).all(-1, keepdims=True)
    fitted = np.where(fits, np.where(abs(fitted) > noise / 100, fitted, 0), np.nan)
    precision = np.zeros((*fitted.shape[:-1], dimension, dimension))
    for at, (i, j) in enumerate(pairs, start=1 + dimension):
        precision[..., i, j] -= fitted[..., at]
        precision[..., j, i] -= fitted[..., at]
    return precision, fitted[..., 1 : 1 + dimension, None]


def product(factors: Sequence[Gaussian]) -> Gaussian:
    precisions, slopes = zip(*factors, strict=True)
    return reduce(np.add, precisions), reduce(np.add, slopes)
