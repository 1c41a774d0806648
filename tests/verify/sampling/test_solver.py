"""The solver and the sampler, called directly."""

import numpy as np
import pytest

from stepcheck.evaluate.numbers import lift
from stepcheck.verify.sampling import draws, points
from stepcheck.verify.sampling.refinement import certified
from stepcheck.verify.spaces.space import Space

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def space_of(situation, **lengths):
    return Space(situation.symbols, {s: lengths[s.name] for s in situation.size_choices.sizes})


def values(space, raw):
    env = space.at(lift(raw, exact=False), exact=False)
    return {symbol.name: env.values[symbol] for symbol in space.layout}


def solutions(situation):
    space = space_of(situation)
    found = points.wide_candidates(situation, space, np.random.default_rng(0))
    order = np.argsort(np.unique(found.raw.round(2), axis=0, return_index=True)[1])
    rows = np.unique(found.raw.round(2), axis=0, return_index=True)[1][order]
    raw = np.concatenate([lift(sample.raw, exact=False) for sample, _ in certified(found[rows])])
    return {name: array.ravel() for name, array in values(space, raw).items()}


@pytest.mark.parametrize(
    ("equation", "roots"),
    [
        ("(x - 1)(x - 1000)(x + 40) = 0", [-40, 1, 1000]),
        ("x^3 = x^2", [0, 1]),
        ("x^3 - 6 x^2 + 12 x - 8 = 0", [2]),
        ("(x^2 - 2)^2 = 0", [-(2**0.5), 2**0.5]),
    ],
)
def test_every_root_is_found_and_nothing_else(situation_of, equation, roots):
    found = solutions(situation_of(f"$x = x, \\quad \\text{{if }} {equation}$", "x : real"))["x"]
    assert np.unique(found.round(12)) == pytest.approx(roots, abs=1e-11)


@pytest.mark.parametrize("equation", [r"\tanh x = 1", "x^2 + 10^{-30} = 0", "e^{-x^2} = 0"])
def test_a_near_miss_is_no_root(situation_of, equation):
    situation = situation_of(f"$x = x, \\quad \\text{{if }} {equation}$", "x : real")
    found = points.wide_candidates(situation, space_of(situation), np.random.default_rng(0))
    assert not any(len(sample) for sample, _ in certified(found))


def test_both_branches_of_complementary_slackness_are_reached(situation_of):
    found = solutions(situation_of("$a = g$", r"a, g : real where a \ge 0, g \ge 0, a g = 0"))
    a, g = abs(found["a"]) > 1e-20, abs(found["g"]) > 1e-20
    assert (a & ~g).any() and (g & ~a).any() and not (a & g).any()


def test_wide_points_reach_scales_zeros_ties_and_constants(situation_of):
    situation = situation_of("$x + y + u = 37$", "x, y : real\nu : positive")
    space = space_of(situation)
    found = values(space, draws.wide(space, situation, np.random.default_rng(0)))
    x, y, u = (found[name].ravel() for name in "xyu")
    assert x.max() > 1000 and x.min() < -1000 and u.max() > 1000 and u.min() < 0.001
    assert ((x == 0) & (y != 0)).any() and ((x == y) & (x != 0)).any()
    assert (abs(abs(np.concatenate([x, y])) - 37) < 0.1).any()


def test_wide_points_keep_to_their_types(situation_of):
    declarations = "D : size\n\\mathbf{S} : spd(D)\n\\mathbf{p} : simplex(D)\nm : integer(3..7)\nq : interval(1, 2)"
    situation = situation_of(r"$\mathbf{p}^T \mathbf{S} \mathbf{p} = m q$", declarations)
    space = space_of(situation, D=2)
    found = values(space, draws.wide(space, situation, np.random.default_rng(0)))
    assert (np.linalg.det(found[r"\mathbf{S}"]) > 0).all()
    assert found[r"\mathbf{p}"].sum(-2) == pytest.approx(1)
    assert set(found["m"].ravel()) == {3, 4, 5, 6, 7}
    assert ((found["q"] >= 1) & (found["q"] <= 2)).all()


def test_larger_sizes_keep_to_their_conditions(situation_of):
    choices = situation_of("$N = D$", "N, D : size where N > 2 D").size_choices
    base = choices.assignments()[-1]
    dimension = next(size for size in choices.sizes if size.name == "D")
    grown = {size.name: value for size, value in choices.nearest(base, [dimension], 20).items()}
    assert grown["D"] >= 20 and grown["N"] > 2 * grown["D"]
