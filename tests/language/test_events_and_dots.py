"""Events, repeated integrals and hypotheses at every real value, each with a slip beside it."""

import pytest

DICE = "a, b : integer(1..6)\na, b ~ (a - a + b - b + 1) / 36"
NORMAL = "x, m : real\ns : positive\nx ~ \\mathcal{N}(m, s^2)"
WAITING = "x, s, t, r : positive\nx ~ exponential(r)"
PAIR = "a, c : real\na ~ \\mathcal{N}(0, 1)\nc ~ \\mathcal{N}(a, 1)"
SCREENING = "d, t : binary\nd ~ bernoulli(0.01)\nt ~ bernoulli(0.1 + 0.8 d)"
FAMILY = "N : size\nn : index(N)\nx_n : real\na : positive"
VECTOR = "D : size\ni : index(D)\n\\mathbf{x} : vector(D) parts x_i\nA : matrix(D, D)"
SCALARS = "x, a, b : real\nt : positive\nf(x) : function(real)"


@pytest.mark.parametrize(
    ("text", "names", "true", "false"),
    [
        ("$P(a + b = 7) = @$", DICE, "1/6", "1/12"),
        (r"$\Pr(a = b) = @$", DICE, "1/6", "1/36"),
        (r"$\mathbb{P}[a < b] = @$", DICE, "5/12", "1/2"),
        (r"$p(a = 6 \mid a + b \ge 10) = @$", DICE, "1/2", "1/6"),
        (r"$p(a + b > 8 \mid a = 5) = @$", DICE, "1/2", "1/3"),
        (r"$p(a \in \{1, 2\}, b \notin \{3\}) = @$", DICE, "5/18", "1/18"),
        (r"$\mathbb{E}[a \mid a > 3] = @$", DICE, "5", "4"),
        (r"$P(m - s < x < m + s) \approx @$", NORMAL, "0.68", "0.95"),
        (r"$P(x > s + t \mid x > s) = P(x > @)$", WAITING, "t", "s"),
        (r"$\mathbb{E}[a \mid c = 3] = @$", PAIR, "3/2", "3"),
        (r"$\operatorname{var}[a \mid c = 3] = @$", PAIR, "1/2", "1"),
        (r"$p(d = 1 \mid t = 1) = @$", SCREENING, "1/12", "0.9"),
        (r"$\int \cdots \int e^{-\sum_n x_n^2} dx_1 \cdots dx_N = \pi^{@}$", FAMILY, "N/2", "N"),
        (
            r"$\int_0^a \cdots \int_0^a x_1 \cdots x_N \, dx_1 \cdots dx_N = (a^2/@)^N$",
            FAMILY,
            "2",
            "3",
        ),
        (
            r"$\int \cdots \int e^{-\|\mathbf{x}\|^2} dx_1 \cdots dx_D = \pi^{@}$",
            VECTOR,
            "D/2",
            "D",
        ),
        (r"$2 \cdot 4 \cdots (2N) = @ N!$", FAMILY, "2^N", "2"),
        (
            r"$a \sin x = b \sin x + \sin x % assume for all x; #h$ so $a = @ % from h$",
            SCALARS,
            "b + 1",
            "b",
        ),
        (
            r"$\frac{1}{t^2 + t} = \frac{a}{t} + \frac{b}{t + 1} % assume for all t; #h$ so $b = @ % from h$",
            SCALARS,
            "-1",
            "1",
        ),
        (
            r"$\mathbf{x}^T A \mathbf{x} = 0 % assume for all \mathbf{x}; #h$ so $@ = \mathbf{0} % from h$",
            VECTOR,
            "A + A^T",
            "A",
        ),
    ],
)
def test_the_true_form_passes_and_the_slip_is_false(check, text, names, true, false):
    result = check(text.replace("@", true), names)
    assert result.status == 0, result.details
    assert check(text.replace("@", false), names).verdicts[-1] == "false"


@pytest.mark.parametrize(
    ("text", "names", "cause"),
    [
        ("$f(x) = a % assume for all x; #h$ so $f(0) = a % from h$", SCALARS, "is continuous"),
        ("$|x - a| = x - a % assume for all x; #h$ so $a < 0 % from h$", SCALARS, "is continuous"),
        (r"$\int_0^1 \cdots \int_0^2 dx_1 \cdots dx_N = 1$", FAMILY, "same two limits"),
        (r"$\int_0^{x_1} \cdots \int_0^{x_1} dx_1 \cdots dx_N = 1$", FAMILY, "free of it"),
        (r"$\int \cdots \int x_1 \, dx_1 = 1$", FAMILY, "lack differentials"),
    ],
)
def test_what_could_be_misread_is_refused(check, text, names, cause):
    result = check(text, names)
    assert result.status == 2 and cause in result.details
