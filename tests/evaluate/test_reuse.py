"""A value is used again only where it is the same, and never changes what a later step covers."""

import pytest

DECLARATIONS = r"""
    N, D : size
    n : index(N)
    x, y, x_n : real
    \mathbf{u} : vector(D)
    \mathbf{A} : spd(D)
    p(x) : density
"""
DEFINITIONS = r"""
$g \equiv \sin x$ $f(x) \equiv g \cos y$ $h(y) \equiv f(x) + f(y)$
$a_1 \equiv \tanh x_1$ $a_n \equiv \tanh(a_{n-1} + x_n), \quad n \ge 2$
"""
# On the left, a part is met first at the drawn point, and then where its symbols have moved.
MOVED = [
    (r"g + f(y)", r"\sin x + \sin y \cos y", r"\sin x + \sin x \cos y"),
    (r"f(x) + h(2 y)", r"g \cos y + (g + \sin(2 y)) \cos(2 y)", r"2 g \cos y + \sin(2 y) \cos(2 y)"),
    (r"g + \frac{d}{dx} (g + x)", r"\sin x + \cos x + 1", r"\sin x + 1"),
    (r"g + \int_0^y g \, dx", r"\sin x + 1 - \cos y", r"\sin x + y \sin x"),
    (r"a_1 + \frac{\partial a_1}{\partial x_1}", r"\tanh x_1 + 1 - \tanh^2 x_1", r"\tanh x_1"),
]  # fmt: skip
# These use up their budgets, so a discount for shared work would show in the sizes or the points.
COSTLY = [
    r"\ln |\mathbf{A}^2| + \mathbf{u}^T \mathbf{A}^{-1} \mathbf{u} \sum_n a_n",
    r"\int p(x) \ln(1 + x^2 + y^2) \, dx + \sum_n x_n",
]


@pytest.mark.parametrize(("left", "right", "frozen"), MOVED)
def test_a_value_follows_its_symbols(check, left, right, frozen):
    result = check(f"{DEFINITIONS}\n$${left} = {right}$$\n\n$${left} = {frozen}$$\n", DECLARATIONS)
    assert result.verdicts[-2:] == ["checked", "false"]


@pytest.mark.parametrize("side", COSTLY)
def test_a_step_covers_the_same_alone_as_after_another(check, side):
    first, second = f"$${side} = {side} + 0$$\n", f"$$0 + {side} = {side}$$\n"
    alone, after = (
        check(f"{DEFINITIONS}\n{steps}", DECLARATIONS).steps[-1]
        for steps in (second, f"{first}\n{second}")
    )
    assert alone["verdict"] == "checked"
    assert alone["detail"] == after["detail"]


def test_a_tie_that_was_guessed_in_an_integrand_is_a_doubt_outside_it_too(check):
    guess = r"\operatorname{sgn}(1 - \tanh(200 + y^2))"
    result = check(rf"$$\int_0^1 x {guess} \, dx + {guess} = 0$$", DECLARATIONS)
    assert result.failures
