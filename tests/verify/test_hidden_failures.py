"""False statements that fail only in an out-of-the-way place, each beside its true form."""

import pytest

REALS = "x, y : real"
WHOLES = r"n, m : integer(1..\infty)"
FAMILY = "N : size\nn, m : index(N)\nx_n : real"
SCALE = "x : real\ns : positive\nk : integer(0..3)"

FALSE_AND_TRUE = [
    # Listings that descend or skip.
    (FAMILY, r"x_n^2 \le x_1^2, \quad n = N, \ldots, 1", r"n < N, \quad n = N - 1, \ldots, 1"),
    (FAMILY, r"n = m, \quad n = N, \ldots, m", r"n \ge m, \quad n = N, \ldots, m"),
    (WHOLES, r"n > 2, \quad n = 7, 6, \ldots", r"n < 8, \quad n = 7, 6, \ldots"),
    (WHOLES, r"n \ne 9, \quad n = 1, 4, 9, \ldots", r"n \ne 9, \quad n = 1, 4, 7, \ldots"),
    (WHOLES, r"(-1)^n = 1, \quad n = 3, 5, \ldots", r"(-1)^n = 1, \quad n = 2, 4, \ldots"),
    (
        REALS,
        r"\cos(\pi x) = 1, \quad x = 0, \ldots, 4",
        r"\cos(2 \pi x) = 1, \quad x = 0, \ldots, 4",
    ),
    (
        REALS,
        r"|2 x - 1| > 0, \quad x = 0, 0.5, \ldots, 4",
        r"|2 x - 1| > 0, \quad x = 0, 1, \ldots, 4",
    ),
    # Words.
    (REALS, r"|x| > 0 \quad \text{unless } x = 2", r"|x| > 0 \quad \text{unless } x = 0"),
    (REALS, r"x^4 = 1 \text{ iff } x = 1", r"x^3 = 1 \text{ if and only if } x = 1"),
    # One value among many.
    (WHOLES, r"n^2 - 107 n + 2862 > 0", r"n^2 - 107 n + 2863 > 0"),
    (WHOLES, r"n^2 + m^2 \ne 3721", r"n^2 + m^2 \ne 3723"),
    (WHOLES, r"1.0005^n < n + 1", r"1.0005^n < 2^n"),
    (REALS, r"\cos x - \cos(\sqrt{3} x) < 1.995", r"\cos x - \cos(\sqrt{3} x) \le 2"),
    # Sizes between the usual ones and the largest.
    (FAMILY, r"\sum_n 1 / n^2 < 1.62", r"\sum_n 1 / n^2 < 1.65"),
    # A wave that stays on one crest.
    (
        WHOLES,
        r"\lim_{n \to \infty} \cos^2(\pi n / 3) = 1/4",
        r"\lim_{n \to \infty} \cos(n) / n = 0",
    ),
    (
        REALS,
        r"\lim_{x \to \infty} x (1 - \cos x) = \infty",
        r"\lim_{x \to \infty} x (2 - \cos x) = \infty",
    ),
    # A kink at which nothing changes sign.
    (
        SCALE,
        r"\int_0^4 \arccos(\cos x) \, dx = 8",
        r"\int_0^4 \arccos(\cos x) \, dx = 8 - (4 - \pi)^2",
    ),
    (
        SCALE,
        r"\int_0^{7} \sqrt{1 - \sin^2 x} \, dx = \sin 7",
        r"\int_0^{7} \sqrt{1 - \sin^2 x} \, dx = 4 + \sin 7",
    ),
]

UNDEFINED_AND_TRUE = [
    (
        SCALE,
        r"\int_0^s \frac{\sin x}{\cos^2 x} \, dx = 1 / \cos s - 1",
        r"\int_0^s \frac{2 x}{x^2 + 30} \, dx = \ln(1 + s^2 / 30)",
    ),
    (REALS, r"e^{\ln(x^2 - 60 x + 899)} = (x - 30)^2 - 1", r"e^{\ln(x^2 + 1)} = x^2 + 1"),
    (
        SCALE,
        r"\int_0^1 x^{s - 1.02} dx = 1 / (s - 0.02)",
        r"\int_0^1 x^{s - 0.5} dx = 2 / (2s + 1)",
    ),
]


@pytest.mark.parametrize(("declarations", "false", "true"), FALSE_AND_TRUE)
def test_the_false_form_is_refuted_and_the_true_one_holds(check, declarations, false, true):
    assert "false" in check(f"$${false}$$", declarations).verdicts
    assert check(f"$${true}$$", declarations).status == 0


@pytest.mark.parametrize(("declarations", "undefined", "true"), UNDEFINED_AND_TRUE)
def test_a_short_stretch_with_no_value_is_found(check, declarations, undefined, true):
    assert "undefined" in check(f"$${undefined}$$", declarations).details
    assert check(f"$${true}$$", declarations).status == 0


def test_unless_takes_only_one_equation(check):
    result = check(r"$$|x y| > 0 \quad \text{unless } x = 0 \text{ and } y = 0$$", REALS)
    assert "takes one equation" in result.details


@pytest.mark.parametrize(
    "claim",
    [
        r"y - x = -x + \mathrm{const} % from tie; const in x",
        r"\left[ x^2 y \right]_{x = 0}^{1} = y % from tie",
        r"\left. (x + y) \right\rvert_{x = 0} = y % from tie",
    ],
)
def test_a_tied_symbol_is_not_frozen_by_a_constant_or_an_evaluation(check, claim):
    text = "$y = TIE % assume; #tie$, so $" + claim + "$."
    assert "ties y to x" in check(text.replace("TIE", "x^4"), REALS).details
    assert check(text.replace("TIE", "c^4"), REALS + "\nc : real").status == 0
