"""A symbol that an equation ties to a moving variable is never held fixed in silence."""

import pytest

NAMES = r"""
    u, v, w, m : real
    k, j : integer(0..3)
    z : real
    z ~ \mathcal{N}(0, 1)
"""


@pytest.mark.parametrize(
    "text",
    [
        r"$v = u^3 % assume; #h$ $\frac{\partial}{\partial u} (u v) = v % from h$",
        r"$u = v^3 % assume; #h$ $\frac{dv}{du} = 0 % from h$",
        r"$u = v^3 % assume; #h$ $\frac{d}{du} (u v) = v % from h$",
        r"$u^2 + v^2 = 1 % assume; #h$ $\frac{d}{du} (u v) = v % from h$",
        r"$v = 2 u % assume; #h$ $w = v^3 % assume; #g$ $\frac{d}{du} (u w) = w % from h, g$",
        r"$\frac{dv}{du} = 0 % when v = u^2$",
        r"$v = u^2 % assume; #h$ $\int_0^1 v \, du = v % from h$",
        r"$j = k % assume; #h$ $\sum_k j = 4 j % from h$",
        r"$v = 2 z % assume; #h$ $\mathbb{E}[v] = v % from h$",
        r"$v = 2 z % assume; #h$ $\mathbb{E}[v z] = 0 % from h$",
        r"$v = u^2 % assume; #h$ $dv = 2 u \, du % from h$",
        r"$s \equiv 2 u$ $\int_0^1 u \, ds = u$",
    ],
)
def test_a_frozen_symbol_is_refused(check, text):
    result = check(text, NAMES, "--prove")
    assert result.verdicts[-1] == "error"
    assert "fixed" in result.details or "would be free" in result.details


def test_a_where_clause_ties_too(check):
    result = check(r"$\frac{dv}{du} = 0$", "u, v : real where v = u^2")
    assert "ties v to u" in result.details


@pytest.mark.parametrize(
    ("text", "true", "false"),
    [
        (r"$f \equiv u^3 - m^2 u$ $\frac{df}{du} = 3 u^2 - m^2 = 0 % assume; #h$ $u \frac{d^2 f}{du^2} = @ m^2 % from h$", "2", "3"),
        (r"$u = m % assume; #h$ $\frac{d}{du} (u - m)^2 = @ % from h$", "0", "1"),
        (r"$u + v = 1 % assume; #h$ $\frac{\partial}{\partial u} (u v) = 1 @ u % from h$", "-", "+"),
        (r"$v + u = m + u % assume; #h$ $\frac{d}{du} (u v) = @ m % from h$", "", "2"),
    ],
)  # fmt: skip
def test_an_equation_that_only_picks_the_point_ties_nothing(check, text, true, false):
    passed = check(text.replace("@", true), NAMES)
    assert passed.status == 0, passed.details
    assert check(text.replace("@", false), NAMES).verdicts[-1] == "false"
