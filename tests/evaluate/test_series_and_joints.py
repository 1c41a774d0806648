"""Slow series, odd roots, and derivatives where two pieces of a function meet."""

import pytest

DECLARATIONS = "x : real\nu : interval(-2, -1)\nk : integer(0..9)"
SMOOTH = r"$f(x) \equiv \begin{cases} (e^x - 1)/x & x \ne 0 \\ 1 & x = 0 \end{cases}$"


@pytest.mark.parametrize(
    ("left", "truth", "miss"),
    [
        (r"\sum_{k=1}^\infty 1/k^2", r"\pi^2/6", r"\pi^2/6 + 10^{-10}"),
        (r"\sum_{k=1}^\infty \frac{(-1)^{k+1}}{k}", r"\ln 2", r"0.69314718"),
        (r"\sum_{k=0}^\infty \frac{(-1)^k}{2k+1}", r"\pi/4", r"\pi/2"),
        (r"\sum_{k=1}^\infty \frac{1}{k(k+1)}", "1", "1 - 10^{-9}"),
        (r"\sqrt[3]{-8}", "-2", "2"),
        (r"(x^5)^{3/5}", "x^3", "|x|^3"),
        (r"\ln \Gamma(u)", r"\ln(\Gamma(u + 1) / u)", r"\ln(\Gamma(u + 1) u)"),
    ],
)
def test_values(check, left, truth, miss):
    result = check(f"${left} = {truth}$ and ${left} = {miss}$", DECLARATIONS)
    assert result.verdicts == ["checked", "false"]


@pytest.mark.parametrize(
    ("definition", "truth", "miss"),
    [
        (SMOOTH, "1/2", "0"),
        (r"$f(x) \equiv \max(x, 0) - \max(-x, 0)$", "1", "0"),
        (r"$f(x) \equiv \operatorname{sign}(x) \, |x|$", "1", "0"),
        (r"$f(x) \equiv \sqrt[3]{x^3}$", "1", "0"),
        (r"$f(x) \equiv x |x|$", "0", "1"),
    ],
)
def test_a_derivative_on_a_joint_is_computed(check, definition, truth, miss):
    result = check(f"{definition}, $f'(0) = {truth}$ and $f'(0) = {miss}$", DECLARATIONS)
    assert result.verdicts[-2:] == ["checked", "false"]


@pytest.mark.parametrize("body", ["|x|", r"\max(x, 0)", r"\lfloor x \rfloor", r"\sqrt{x^2}"])
def test_a_kink_or_a_jump_has_no_derivative(check, body):
    assert check(rf"$f(x) \equiv {body}$, $f'(0) = 0$", DECLARATIONS).verdicts[-1] == "error"


@pytest.mark.parametrize(
    ("left", "truth", "miss"),
    [
        (r"\sum_{k=0}^\infty \delta_{k,100}", "1", "0"),
        (r"\sum_{k=1}^\infty x I(k = 70)", "x", "0"),
        (r"\sum_{k=1}^\infty (2^{-k} + I(k - 1 = 3000))", "2", "1"),
        (r"\max_{k=1}^\infty I(k > 200)", "1", "0"),
        (r"\min_{k=1}^\infty \min(1, |k - 300|)", "0", "1"),
        (r"\prod_{k=1}^\infty (1 + \delta_{k,500})", "2", "1"),
        (r"\prod_{k=0}^\infty (1 + 2^{-2^k})", "2", "3"),
    ],
)
def test_a_far_term_counts(check, left, truth, miss):
    result = check(f"${left} = {truth}$ and ${left} = {miss}$", DECLARATIONS)
    assert result.verdicts == ["checked", "false"]


@pytest.mark.parametrize(
    "claim",
    [
        r"\prod_{k=1}^\infty (1 + e^{k - 200}) = 1",
        r"\max_{k=1}^\infty I(k^2 > 10^{12}) = 0",
        r"\sum_{k=1}^\infty \delta_{k,50000} = 0",
        r"\sum_{k=1}^\infty (2^{-k} + \exp(-(k - 3000)^2)) = 1",
    ],
)
def test_terms_beyond_reach_are_not_taken_for_nothing(check, claim):
    assert check(f"${claim}$", DECLARATIONS).verdicts in (["false"], ["error"])


def test_the_place_of_an_extreme_may_be_all_that_needs_a_size(check):
    claims = r"$\arg\max_k k = K$, $\arg\min_k k = 1$ and $\arg\max_k k = 1$"
    assert check(claims, "K : size\nk : index(K)").verdicts == ["checked", "checked", "false"]


def test_a_sum_cannot_run_over_the_length_of_its_own_vector(check):
    result = check(r"$\sum_{K=1}^1 \|\mathbf{x}\|^2 \ge 0$", "K : size\n\\mathbf{x} : vector(K)")
    assert (result.verdicts, "cannot run" in result.steps[0]["detail"]) == (["error"], True)
