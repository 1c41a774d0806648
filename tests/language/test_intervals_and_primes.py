"""Membership of an interval as a claim, and a prime on a bracket."""

import pytest

NAMES = "x, y : real\nn : integer(1..5)\nf, g : function(real -> real)\nu : vector(2)"


@pytest.mark.parametrize(
    ("formula", "right", "wrong"),
    [
        (r"\frac{1}{1 + e^{-x}} \in (0, @)", "1", "0.99"),
        (r"\tanh x \in (@, 1)", "-1", "0"),
        (r"\sin x \in @", "[-1, 1]", "[0, 1]"),
        (r"\cos x \in @", "[-1, 1]", "(-1, 1)"),
        (r"\frac{1}{1 + x^2} \in @", "(0, 1]", "(0, 1)"),
        (r"\frac{x^2}{1 + x^2} \in @", "[0, 1)", "(0, 1]"),
        (r"x^2 \in @0, \infty)", "[", "("),
        (r"x \in (0, @) \Rightarrow x^2 < x", "1", "2"),
        (r"(x^2)' = @", "2x", "x"),
        (r"[x^3]'' = @", "6x", "3x^2"),
        (r"(x^n)' = @ x^{n-1}", "n", "(n-1)"),
        (r"(f(g(x)))' = f'(g(x)) @", "g'(x)", ""),
        (r"(2u)' u = @ u' u", "2", "4"),
    ],
)
def test_a_truth_and_its_near_miss(check, formula, right, wrong):
    result = check(f"${formula.replace('@', right)}$", NAMES)
    assert result.status == 0, result.details
    assert check(f"${formula.replace('@', wrong)}$", NAMES).verdicts == ["false"]


@pytest.mark.parametrize(
    "formula",
    [
        r"(x y)' = y",
        r"(x^2)' + (y^2)' = 2x + 2y",
        r"y = x^2 \Rightarrow (y^2)' = 2y",
        r"(u' u)' = 2 u",
        r"u \in (0, 1)",
        r"x \in (-\infty, \infty)",
    ],
)
def test_what_is_unclear_is_refused(check, formula):
    assert check(f"${formula}$", NAMES).verdicts == ["error"]
