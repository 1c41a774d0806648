"""Limits that are slow, or whose other symbols are at extreme scales."""

import pytest

DECLARATIONS = """
    t : positive
    a : interval(0.0001, 0.0002)
    b : interval(1000, 2000)
    N : size
    n : index(N)
"""


@pytest.mark.parametrize(
    ("body", "truth", "miss"),
    [
        ("t^{-a}", "0", "1"),
        (r"t^{-a} \ln t", "0", r"\infty"),
        (r"1 / \ln t", "0", "10^{-6}"),
        (r"\ln t", r"\infty", "1000"),
        ("e^{-a t}", "0", "1"),
        ("e^{b t}", r"\infty", "0"),
        ("(1 + b / t)^t", "e^b", "2 e^b"),
        (r"10^{-30} \tanh t", "10^{-30}", r"2 \cdot 10^{-30}"),
    ],
)
def test_truth_and_near_miss(check, body, truth, miss):
    limit = rf"\lim_{{t \to \infty}} {body}"
    result = check(f"${limit} = {truth}$ and ${limit} = {miss}$", DECLARATIONS)
    assert result.verdicts == ["checked", "false"]


@pytest.mark.parametrize(
    "formula",
    [
        r"\lim_{N \to \infty} \sum_{n=1}^N 1/n = \infty",
        r"\lim_{N \to \infty} \sum_{n=1}^N 1/n = 20",
        r"\lim_{t \to \infty} 1 / \ln \ln \ln t = 0",
    ],
)
def test_what_is_too_slow_to_tell_is_an_error(check, formula):
    assert check(f"${formula}$", DECLARATIONS).verdicts == ["error"]
