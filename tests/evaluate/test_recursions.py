"""Families defined from their own members, and names defined by an equation."""

import pytest

STEPS = r"""
    N : size
    n, m : index(N)
    c, x, x_n, b_0 : real
"""
VECTORS = r"""
    T, D : size
    t : index(0..T)
    \mathbf{A} : orthogonal(D)
    \mathbf{v}^{(0)} : vector(D)
"""
LONG = r"""
    n : index(24)
    s_n, s, r : integer(1..3)
    \theta : real
"""
SOLVED = "x : real\nk, r : positive"

PAIRS = [
    (STEPS, r"$a_1 \equiv x_1$ $a_n \equiv a_{n-1} + x_n, \quad n \ge 2$ $a_n = \sum_{m=@}^n x_m$", "1", "2"),
    (STEPS, r"$a_N \equiv 0$ $a_n \equiv a_{n+1} + c, \quad n < N$ $a_n = (N @ n) c$", "-", "+"),
    (STEPS, r"$b_n \equiv b_{n-1} + c$ $b_n = b_0 + @ c$", "n", "(n - 1)"),
    (STEPS, r"$g_n \equiv 2 b_n$ $b_n \equiv g_{n-1}, \quad n > 1$ $b_1 \equiv c$ $g_n = 2^{@} c$", "n", "n - 1"),
    (STEPS, r"$a_n \equiv 1 + \sum_{m < n} a_m$ $a_n = 2^{n @}$", "- 1", ""),
    (STEPS, r"$a_n \equiv x_n + \sum_{m < n} a_m$ $\frac{\partial a_n}{\partial a_m} = 2^{n - m @}, \quad m < n$", "- 1", ""),
    (STEPS, r"$a_n \equiv \begin{cases} c & n = 1 \\ a_{n-1} + c & n > 1 \end{cases}$ $\frac{d a_n}{dc} = @$", "n", "1"),
    (STEPS, r"$a_n \equiv c, \quad n \le 2$ $a_n \equiv a_{n-2}, \quad n > 2$ $a_n = @ c$", "", "2"),
    ("n : index(0..20)\nt : real\nx : real", r"$T_0(x) \equiv 1$ $T_1(x) \equiv x$ $T_n(x) \equiv 2 x T_{n-1}(x) - T_{n-2}(x), \quad n \ge 2$ $T_n(\cos t) = \@(n t)$", "cos", "sin"),
    (VECTORS, r"$\mathbf{v}^{(t+1)} \equiv \mathbf{A} \mathbf{v}^{(t)}$ $\mathbf{v}^{(t)} = \mathbf{A}^{@} \mathbf{v}^{(0)}$", "t", "t + 1"),
    (LONG, r"$f(s_1) \equiv 1$ $f(s_n) \equiv s_n \sum_{s_{n-1}} f(s_{n-1}), \quad n > 1$ $f(s_n) = @ \cdot 6^{n-2} s_n, \quad n > 1$", "3", "6"),
    (LONG, r"$f_1(s) \equiv s$ $f_n(s) \equiv s \sum_r f_{n-1}(r), \quad n > 1$ $f_n(2) = 2 \cdot @^{n-1}$", "6", "5"),
    (SOLVED, r"$x + e^x = k % def for x$ $\frac{dx}{dk} = \frac{1}{1 @ e^x}$", "+", "+ 2"),
    (SOLVED, r"$x + e^x = k % def for x$ $\frac{d^2x}{dk^2} = -e^x (1 + e^x)^{@}$", "-3", "-2"),
    (SOLVED, r"$c \equiv k^2$ $x + e^x = c % def for x$ $\frac{d^2x}{dk^2} = @ (1 + e^x)^{-1} - 4 c e^x (1 + e^x)^{-3}$", "2", "0"),
    (SOLVED, r"$r^2 = k % def for r$ $r = @ \sqrt{k}$", "", "-"),
]  # fmt: skip


@pytest.mark.parametrize(("declarations", "text", "true", "false"), PAIRS)
def test_a_truth_passes_and_its_near_miss_is_false(check, declarations, text, true, false):
    passed = check(text.replace("@", true), declarations)
    assert passed.status == 0, passed.details
    assert check(text.replace("@", false), declarations).verdicts[-1] == "false"


@pytest.mark.parametrize(
    ("declarations", "text", "message"),
    [
        (STEPS, r"$a_n \equiv a_{n-1} + 1$ $a_n = n$", "which no case defines"),
        (STEPS, r"$a_1 \equiv 1$ $a_n \equiv a_{n-1}, \quad n > 2$ $a_n = 1, \quad n > 2$", "which no case defines"),
        (STEPS, r"$a_1 \equiv 1$ $a_n \equiv a_{n-1} + 1$ $a_n = n$", "two cases define"),
        (STEPS, r"$a_n \equiv \sum_{m \le n} a_m$ $a_n = 0$", "in terms of itself"),
        ("N : size\nn : index(N)\nk : index(2)", r"$c_k \equiv \sum_{n=1}^{c_k} n$ $c_k > 0$", "in terms of itself"),
        (SOLVED, r"$x^2 = k % def for x$ $x = \sqrt{k}$", "several solutions"),
        (SOLVED, r"$x^2 = -k % def for x$ $x = x$", "undefined"),
        (SOLVED, r"$y^3 = k % def for y$", "that this file declares"),
    ],
)  # fmt: skip
def test_a_faulty_definition_is_an_error(check, declarations, text, message):
    result = check(text, declarations)
    assert result.status != 0
    assert message in result.details


def test_a_circle_through_the_rows_of_a_matrix_whose_shapes_clash_is_an_error(check):
    declarations = (
        "N, D : size\nn : index(N)\n\\mathbf{x}_n : vector(D)\n"
        "\\mathbf{Y} : matrix(N, D) rows \\mathbf{y}_n"
    )
    result = check(
        r"$\mathbf{m} \equiv 2 \mathbf{Y}$, $\mathbf{y}_n \equiv \mathbf{x}_n - \mathbf{m}$, "
        r"$\mathbf{Y} + \mathbf{Y} = 2 \mathbf{Y}$",
        declarations,
    )
    assert (result.status, "checked" in result.verdicts) == (2, False)
