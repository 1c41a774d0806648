"""Dots, shifted calls, and what a sum runs over."""

import pytest

NAMES = r"""
N, K : size where N > 1, N < 5, K < 4
n, m : index(N)
k : index(K)
x_n : integer(1..K)
a_n, b_n : positive
y : real
t : integer(-1..1) where t \ne 0
s_n : integer(-1..1) where s_n \ne 0
\mathbf{A}_n : matrix(K, K)
\psi_{n-1,n}(x_{n-1}, x_n) : function(positive)
p(x_n \mid x_{n-1}) : density
p(t) : density
t ~ p(t)
f : function(vector(N) -> real)
\mathbf{v} : vector(N) parts v_n
"""

CHAIN = r"\prod_{m=2}^N \psi_{m-1,m}(x_{m-1}, x_m)"

# A left side, its value, and a near miss.
PAIRS = [
    (r"\prod_n a_n \prod_n b_n", r"\prod_n (a_n b_n)", r"\prod_n (a_n \prod_m b_m)"),
    (r"\sum_n \ln a_n \sum_n b_n", r"(\sum_n \ln a_n) (\sum_n b_n)", r"\sum_n b_n \ln a_n"),
    (r"\prod_n a_n / \prod_n b_n", r"\prod_n (a_n / b_n)", r"\prod_n (a_n / \prod_m b_m)"),
    (r"\sum_t e^{t y}", r"2 \cosh y", r"1 + 2 \cosh y"),
    (r"\sum_{t=-1}^1 e^{t y}", r"1 + 2 \cosh y", r"2 \cosh y"),
    (r"\mathbb{E}[t^2]", "1", r"1 - p(1)"),
    (r"p(t = 1) + p(t = -1)", r"1 + p(t = 0)", r"p(t = 1)"),
    (
        r"\sum_{s_1} \cdots \sum_{s_N} \exp(\sum_n s_n a_n)",
        r"\prod_n 2 \cosh a_n",
        r"\prod_n (1 + 2 \cosh a_n)",
    ),
    (r"\sum_{n : s_n = 1} a_n", r"\sum_n a_n (1 + s_n) / 2", r"\sum_n a_n (1 - s_n) / 2"),
    (r"a_1 b_1 \cdots a_N b_N", r"\prod_n a_n b_n", r"b_1 b_N \prod_n a_n"),
    (r"a_1 a_2 \cdots a_{N-1} a_N", r"\prod_n a_n", r"a_N \prod_n a_n"),
    (r"a_n \times \cdots \times a_1", r"\prod_{m=1}^n a_m", "1"),
    (r"N (N - 1) \cdots (N - n + 1)", r"\frac{N!}{(N - n)!}", r"\frac{N!}{n!}"),
    (r"(y + 1) \cdots (y + N)", r"\prod_n (y + n)", r"\prod_n (y + n - 1)"),
    (r"a_1 + \cdots + a_n", r"\sum_{m=1}^n a_m", r"\sum_m a_m"),
    (r"\max(a_1, \ldots, a_N)", r"\max_n a_n", r"\max(a_1, a_N)"),
    (r"f(v_1, \ldots, v_N)", r"f(\mathbf{v})", r"f(-\mathbf{v})"),
    (r"\psi_{1,2}(x_1, x_2) \cdots \psi_{N-1,N}(x_{N-1}, x_N)", CHAIN, r"\psi_{1,2}(x_1, x_2)"),
    (r"\sum_{x_2} p(x_2 \mid x_1)", "1", r"\sum_{x_1} p(x_2 \mid x_1)"),
    (r"\sum_{x_{n+1}, \ldots, x_N} \prod_{m=n+1}^N p(x_m \mid x_{m-1})", "1", "K"),
    (r"\sum_{x_N, \ldots, x_n} 1", "K^{N-n+1}", "1"),
    (r"\sum_{x_{m+1}, \ldots, x_n} 1", r"K^{\max(n - m, 0)}", r"K^{\lvert n - m \rvert}"),
    (r"\sum_{x_n, \ldots, x_1} 1", "K^n", "1"),
    (r"\sum_{\mathbf{x} \setminus x_n} x_n", "x_n K^{N-1}", "x_n K^N"),
    (r"\max_{\mathbf{x}} \prod_n a_n x_n", r"K^N \prod_n a_n", r"K \prod_n a_n"),
    # With negative factors, the largest product is not the product of the largest.
    (r"\max_{s_1, \ldots, s_2} (s_1 - 2) (s_2 - 2)", "9", "1"),
    (
        r"\frac{\partial}{\partial y} \ln \sum_{\mathbf{s}} \exp(y \sum_n s_n)",
        r"N \tanh y",
        r"\tanh y",
    ),
]


@pytest.mark.parametrize(("left", "value", "miss"), PAIRS)
def test_a_truth_passes_and_its_near_miss_is_false(check, left, value, miss):
    result = check(f"$${left} = {value}$$\n\n$${left} = {miss}$$", NAMES)
    assert result.verdicts == ["checked", "false"], result.details


@pytest.mark.parametrize(
    ("formula", "declarations", "words"),
    [
        (r"a_1 a_3 \cdots a_N = 1", "", "one running index"),
        (r"a_1 \cdots b_N = 1", "", "one running index"),
        (r"y / a_1 \cdots a_N = 1", "", "ambiguous"),
        (r"\mathbf{A}_N \cdots \mathbf{A}_1 = \mathbf{A}_1", "", "order matters"),
        (r"\sum_{x_1, \ldots, s_N} 1 = 1", "", "differ in one index"),
        (r"\sum_{a_1, \ldots, a_N} 1 = 1", "", "no list of values"),
        (r"\psi_{n-1,n}(x_n, x_{n-1}) = 1", "", "do not move together"),
        (r"\int e^{-u^2} \mathrm{d}u = \sqrt{\pi}", "u : real where u > 0", "`where`"),
        (r"\sum_c c = 1", "c, d : binary where c + d < 2", "ties it to d"),
        (r"g(x_1, \ldots, x_N) = 1", r"g(x_1, \ldots, x_N) : function(real)", "in a run"),
    ],
)
def test_what_could_be_misread_is_refused(check, formula, declarations, words):
    result = check(f"$${formula}$$", NAMES + declarations)
    assert set(result.verdicts) == {"error"} and words in result.details
