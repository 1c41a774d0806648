"""Values and derivatives of every operation, in balls and floats, against SymPy."""

import random
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import sympy
from flint import arb, ctx

from stepcheck.evaluate import Environment, evaluate
from stepcheck.evaluate.numbers import lift
from stepcheck.evaluate.operations import OPERATIONS
from stepcheck.ir import build
from stepcheck.ir.nodes import Apply, Domain, Symbol
from stepcheck.source import Span

X, Y = (build.ref(Symbol(name, Span(Path()), domain=Domain("real"))) for name in "xy")
x, y = sympy.symbols("x y", real=True)
HERE = {x: sympy.Rational(3, 8), y: sympy.Rational(13, 8)}

UNARY = [
    "exp",
    "log",
    "sqrt",
    "sin",
    "cos",
    "tan",
    "cot",
    "sec",
    "csc",
    "sinh",
    "cosh",
    "tanh",
    "coth",
    "sech",
    "csch",
    "asin",
    "acos",
    "atan",
    "asinh",
    "acosh",
    "atanh",
    "erf",
    "erfc",
    "gamma",
    "loggamma",
    "factorial",
    "Abs",
    "digamma",
]
STEPS = ["sign", "floor", "ceiling"]
ARITHMETIC = {
    "add": lambda a, b: a + b,
    "multiply": lambda a, b: a * b,
    "divide": lambda a, b: a / b,
    "power": lambda a, b: a**b,
}
BINARY = {**ARITHMETIC, "atan2": sympy.atan2, "binomial": sympy.binomial, "beta": sympy.beta}
EXTREMES = {"Max": y**3, "Min": x * y}
MATRICES = {
    "negate": (build.negate, lambda m: -m),
    "matmul": (lambda m: build.multiply(m, m), lambda m: m * m),
    "transpose": (build.transpose, lambda m: m.T),
    "trace": (lambda m: build.of_matrix("trace", m), lambda m: m.trace()),
    "determinant": (lambda m: build.of_matrix("determinant", m), lambda m: m.det()),
    "inverse": (lambda m: build.power(m, build.number(-1)), lambda m: m.adjugate() / m.det()),
    "matrix_power": (lambda m: build.power(m, build.number(3)), lambda m: m * m * m),
    "squared_norm": (lambda m: build.squared_norm(column(m)), lambda m: m[:, 0].dot(m[:, 0])),
    "diagonal": (lambda m: build.diagonal(column(m)), lambda m: sympy.diag(*m[:, 0])),
    "hadamard": (lambda m: build.hadamard(m, m), lambda m: m.multiply_elementwise(m)),
    "kronecker": (
        lambda m: build.kronecker(m, column(m)),
        lambda m: sympy.kronecker_product(m, m[:, 0]),
    ),
    "vec": (build.vec, lambda m: m.vec()),
    "matrix_root": (
        lambda m: build.square_root(build.multiply(build.transpose(m), m)),
        lambda m: root(m.T * m),
    ),
    "log_normal": (
        lambda m: Apply("log_normal", (column(m), m)),
        lambda m: -m[0, 0] / 2 - sympy.log(2 * sympy.pi) - sympy.log(m.det()) / 2,
    ),
}


# In tests/catalogue.
ELSEWHERE = ["argmin", "argmax", "re", "im", "conjugate", "imaginary", "both_parts"]


def column(matrix):
    return build.entry(matrix, None, build.UNIT)


def root(m):
    """Of a definite 2×2 matrix, by the Cayley-Hamilton theorem."""
    volume = sympy.sqrt(m.det())
    return (m + volume * sympy.eye(2)) / sympy.sqrt(m.trace() + 2 * volume)


def computed(node, exact):
    values = {X.symbol: np.array([[3 / 8]]), Y.symbol: np.array([[13 / 8]])}
    env = Environment(exact, 1, {name: lift(value, exact) for name, value in values.items()})
    return evaluate(node, env).ravel()


def assert_agrees(node, model, orders=((), (X,), (Y,), (X, X), (X, Y), (Y, Y))):
    for order in orders:
        derived, expected = node, model if model.is_Matrix else sympy.Matrix([model])
        for variable in order:
            derived = build.derivative(derived, variable)
            expected = expected.diff(x if variable is X else y)
        with ctx.workprec(200):
            truths = [arb(str(each)) for each in expected.subs(HERE).evalf(45)]
            for ball, truth in zip(computed(derived, exact=True), truths, strict=True):
                assert abs(ball - truth) < 1e-35 * (1 + abs(truth)), (model, order)
        assert computed(derived, exact=False) == pytest.approx(
            list(map(float, truths)), 1e-9, 1e-10
        )


def test_every_operation_is_tested_here():
    assert {
        *UNARY,
        *STEPS,
        *BINARY,
        *EXTREMES,
        *MATRICES,
        "KroneckerDelta",
        "rgamma",
        "besseli",
        *ELSEWHERE,
    } == set(OPERATIONS)


@pytest.mark.parametrize("name", UNARY)
def test_functions_of_one_number(name):
    inside, model = (build.add(X, Y), x + y) if name == "acosh" else (build.multiply(X, Y), x * y)
    assert_agrees(build.scalar(name, inside), getattr(sympy, name)(model))


@pytest.mark.parametrize("name", STEPS)
def test_steps_are_flat(name):
    level = getattr(sympy, name)(HERE[x] - HERE[y])
    assert_agrees(build.scalar(name, build.subtract(X, Y)), level)


def test_the_reciprocal_of_gamma():
    assert_agrees(build.scalar("rgamma", build.multiply(X, Y)), 1 / sympy.gamma(x * y))


def test_bessel_functions_move_with_their_argument():
    node, model = build.scalar("besseli", X, Y), sympy.besseli(x, y)
    assert_agrees(node, model, orders=((), (Y,), (Y, Y)))
    assert np.isnan(computed(build.derivative(node, X), exact=False)).all()


def test_the_delta_compares():
    assert_agrees(build.scalar("KroneckerDelta", X, Y), sympy.S.Zero)
    assert_agrees(build.scalar("KroneckerDelta", X, X), sympy.S.One)


@pytest.mark.parametrize("name", BINARY)
def test_functions_of_two_numbers(name):
    model = BINARY[name](y, x * y).rewrite(sympy.gamma)
    assert_agrees(build.scalar(name, Y, build.multiply(X, Y)), model)


@pytest.mark.parametrize("name", EXTREMES)
def test_extremes_follow_the_winner(name):
    cube = build.power(Y, build.number(3))
    assert_agrees(build.scalar(name, Y, cube, build.multiply(X, Y)), EXTREMES[name])


@pytest.mark.parametrize("name", MATRICES)
def test_functions_of_a_matrix(name):
    ours, theirs = MATRICES[name]
    matrix = build.blocks([[build.add(X, Y), build.multiply(X, Y)], [X, Y]])
    assert_agrees(ours(matrix), theirs(sympy.Matrix([[x + y, x * y], [x, y]])))


def random_formula(rng, depth):
    """The same formula twice. Each part is positive, so that every operation is defined."""
    if not depth:
        value = Fraction(rng.randint(1, 9), 4)
        return rng.choice([(X, x), (Y, y), (build.number(value), sympy.Rational(value))])
    node, model = random_formula(rng, depth - 1)
    if rng.random() < 0.4:
        name = rng.choice(["sqrt", "tanh", "atan", "asinh", "erf", "sech"])
        return build.scalar(name, node), getattr(sympy, name)(model)
    name, (other, other_model) = rng.choice(list(ARITHMETIC)), random_formula(rng, depth - 1)
    return build.scalar(name, node, other), ARITHMETIC[name](model, other_model)


@pytest.mark.parametrize("seed", range(12))
def test_random_formulas(seed):
    assert_agrees(*random_formula(random.Random(seed), 3), orders=((), (X,), (X, Y)))


def test_a_definition_first_met_in_an_inner_sum_serves_outside_it(check):
    text = r"""
        $$S \equiv \sum_n x_n$$

        $$\sum_j (\sum_k S a_k + S a_j) = (K + 1) S \sum_k a_k$$
    """
    result = check(text, "N, K : size\nn : index(N)\nj, k : index(K)\nx_n, a_k : real")
    assert result.verdicts == ["definition", "checked"], result.details


@pytest.mark.parametrize("name", ["gamma", "loggamma", "erf", "erfc", "factorial"])
def test_long_arrays_of_floats_agree_with_balls(name):
    node = build.derivative(build.derivative(build.scalar(name, X), X), X)
    node = build.add(node, build.scalar(name, X))
    points = np.linspace(0.1, 5, 100).reshape(-1, 1, 1)
    floats, balls = (
        evaluate(node, Environment(exact, 100, {X.symbol: lift(points, exact)}))
        for exact in (False, True)
    )
    assert floats == pytest.approx(lift(balls, exact=False), rel=1e-9)


def test_a_series_is_differentiated_only_where_the_derivative_converges(check):
    text = r"""
        $$\frac{d}{dx} \sum_{k=0}^\infty x^k / k! = e^x$$

        $$\frac{d}{dx} \sum_{k=0}^\infty \sin(2^k x) / 2^k > -1000$$
    """
    result = check(text, "x : real\nk : integer(0..3)")
    assert result.verdicts == ["checked", "error"], result.details
