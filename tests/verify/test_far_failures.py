"""Each false statement fails only somewhere hard to reach, and has a true neighbour."""

import pytest

SCALARS = "x, y, a : real\nu, v : positive\nn, m : integer(1..\\infty)"
FAMILIES = "N : size\nn : index(N)\nx_n : real\n\\mathbf{p} : simplex(N) parts p_n"
SHARE = "t : interval(0, 1)\nr(t) : density\nt ~ r(t)"
GAMMA = "c : real\na, b, \\tau : positive\n\\tau ~ gamma(a, b)"
MATRICES = "D : size\nG, H : psd(D)"
SEQUENCE = "N : size\nn : index(N)\nc : real"
LATER = r", \quad n = 2, \ldots, N$, so $"

# The declarations, a statement with a gap, and what makes it true and false.
CASES = {
    "long sum": (SCALARS, r"\sum_{m=1}^n 1/m < @", r"2 + \ln n", "10"),
    "long product": (SCALARS, r"\prod_{m=1}^n (1 + 1/m^2) < @", "3.68", "3.65"),
    "spike": (FAMILIES, r"\max_n x_n^2 \le @ \sum_n x_n^2", "1", r"\frac{25}{N}"),
    "costly suspect": (FAMILIES, r"\ln \sum_n e^{x_n} \le \max_n x_n + @", r"\ln N", "7.5"),
    "long vector": (FAMILIES, r"-\sum_n p_n \ln p_n \le @", r"\ln N", "4"),
    "touching zero": (SCALARS, "(x^2 - 2)^2 + (y^2 - 3)^2 > @", "-10^{-30}", "0"),
    "touching sides": (SCALARS, r"u^2 + v^2 + 3/(u v) @ 2 \sqrt{6}", r"\ge", ">"),
    "stalled power": (SCALARS, r"\lim_{n \to \infty} \cos^n(x) = 0, \quad 1 < x < @", "3", "4"),
    "stalled product": (SCALARS, r"\lim_{x \to \infty} x e^{-(u @ 2)^2 x} = 0", "+", "-"),
    "saturated base": (SCALARS, r"\lim_{n \to \infty} \tanh(x)^n = @", "0", "1"),
    "both ends": (SHARE, r"\operatorname{var}[t] \le @", "1/4", "1/5"),
    "one end": (SHARE, r"\mathbb{E}[t] \le @", "1", "0.99"),
    "far condition": (SCALARS, r"n! \ge 10^n \text{ for } n > @", "24", "23"),
    "whole solutions": (SCALARS, r"n m = 63 \Rightarrow n + m \ge @", "16", "17"),
    "edge of a recursion": (
        SEQUENCE,
        r"a_1 \equiv 0, \qquad a_n \equiv a_{n-1}^2 + c" + LATER + r"a_n \le 2, \quad 0 < c < @",
        "0.25",
        "0.251",
    ),
    "late switch": (
        SEQUENCE,
        r"a_1 \equiv 1, \qquad a_n \equiv \min(a_{n-1} + 1, 50)" + LATER + "a_n = @",
        r"\min(n, 50)",
        "n",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_only_the_true_statement_passes(check, name):
    names, statement, right, wrong = CASES[name]
    assert check(f"${statement.replace('@', right)}$", names).status == 0
    assert check(f"${statement.replace('@', wrong)}$", names).verdicts[-1] == "false"


def test_an_average_is_tried_at_the_edge_of_its_condition(check):
    claim = r"$\mathbb{E}[e^{c \tau}] = (1 - c/b)^{-a} \text{ for } c < @ b$"
    assert check(claim.replace("@", ""), GAMMA).status == 0
    assert "undefined" in check(claim.replace("@", "1.1"), GAMMA).details


@pytest.mark.parametrize("seed", "0123")
def test_roots_that_were_refined_outlast_the_budget(check, seed):
    claim = (
        r"$\operatorname{Tr}(G H) = 0 \Rightarrow \operatorname{Tr}(G) \operatorname{Tr}(H) = 0$"
    )
    assert check(claim, MATRICES, "--seed", seed).verdicts[-1] == "false"
