"""A `~` line must give a distribution, and an arbitrary density may have heavy tails."""

import pytest

PAIR = "a, b : binary\na, b ~ p(a, b)"
CHAIN = "N : size\nn : index(N)\nx_n : binary\nx_1, \\ldots, x_N ~ \\prod_n (1 + x_n) / @"
CLASSES = (
    "K : size\n\\mathbf{z} : onehot(K)\n\\mathbf{r} : @\n\\mathbf{z} ~ categorical(\\mathbf{r})"
)
LINE, HALF_LINE = (f"x : {kind}\np(x) : density\nx ~ p(x)" for kind in ("real", "positive"))


@pytest.mark.parametrize(
    ("text", "names", "sound", "unsound", "fault"),
    [
        (r"$p(a, b) \equiv (1 + a + b) / @$ so $p(a) = \sum_b p(a, b)$", PAIR, "8", "4", "add up"),
        (r"$p(x_1) = \sum_{x_2, \ldots, x_N} p(\mathbf{x})$", CHAIN, "3", "2", "add up"),
        (r"$\mathbb{E}[x] > 0$", "x : positive\nx ~ @ e^{-2 x}", "2", "", "add up"),
        (r"$\mathbb{E}[x] < 2$", "x : interval(0, 1)\nx ~ @", "2 x", "1 / x", "add up"),
        (r"$\mathbb{E}[x] < 1$", "x : interval(0, 1)\nx ~ @", "2 - 2 x", "4 - 6 x", "negative"),
        (
            r"$\mathbb{E}[t] = m$",
            "t : binary\nm : @\nt ~ bernoulli(m)",
            "interval(0, 1)",
            "real",
            "negative",
        ),
        (
            r"$\mathbb{E}[\mathbf{z}] = \mathbf{r}$",
            CLASSES,
            "simplex(K)",
            "vector(K) of positive",
            "add up",
        ),
    ],
)
def test_a_step_cannot_rest_on_what_is_no_distribution(check, text, names, sound, unsound, fault):
    result = check(text.replace("@", sound), names.replace("@", sound))
    assert result.status == 0, result.details
    result = check(text.replace("@", unsound), names.replace("@", unsound))
    assert result.verdicts[-1] == "error" and fault in result.details


def test_a_normalising_constant_can_be_derived_and_then_cited(check):
    names = "x, c : positive\nx ~ p(x)"
    given = r"With $p(x) \equiv c e^{-x}$, $\int p(x) \, dx = c$. "
    cited = r"If $c = 1 % assume; #h$ then $\mathbb{E}[x] = c % from h$."
    assert check(given + cited, names).status == 0
    assert check(given + r"$\mathbb{E}[x] = c$", names).verdicts[1:] == ["checked", "error"]


@pytest.mark.parametrize(
    ("text", "names", "true", "false"),
    [
        (r"$\mathbb{E}[x^4] @ \mathbb{E}[x^2]^2$", LINE, r"\ge", r"\le 300"),
        (r"$\mathbb{E}[x^2] @ \mathbb{E}[|x|]^2$", LINE, r"\ge", r"\le 10"),
        (
            r"$\int x^2 p(x) \, dx @ \left( \int x p(x) \, dx \right)^2$",
            HALF_LINE,
            r"\ge",
            r"\le 50",
        ),
        (r"$P(x \ge t) \le \mathbb{E}[x] / @$", HALF_LINE + "\nt : positive", "t", "t^2"),
    ],
)
def test_a_bound_on_moments_meets_wide_and_heavy_densities(check, text, names, true, false):
    result = check(text.replace("@", true), names)
    assert result.status == 0, result.details
    assert check(text.replace("@", false), names).verdicts == ["false"]


def test_an_independence_of_three_valued_variables_can_be_given(check):
    names = "a, b, c : integer(0..2)\np(a, b, c) : density\na, b, c ~ p(a, b, c)"
    result = check(r"$a \perp b, c \Rightarrow a \perp b \mid c$", names)
    assert result.status == 0, result.details
    assert "false" in check(r"$a \perp b, c \Rightarrow b \perp c$", names).verdicts


def test_a_discrete_density_may_be_zero_anywhere(check):
    names = "k : integer(1..8)\np(k) : density\nk ~ p(k)"
    assert check(r"$\operatorname{var}[k] \le 49/4$", names).status == 0
    assert check(r"$\operatorname{var}[k] \le 10$", names).verdicts == ["false"]


def test_intersection_needs_positive_probabilities_and_contraction_does_not(check):
    names = "a, b, c : binary\np(a, b, c) : density\na, b, c ~ p(a, b, c)"
    text = r"$a \perp b \mid c % assume; #u$, $@ % assume; #v$, so $a \perp b, c % from u, v$"
    assert check(text.replace("@", r"a \perp c"), names).status == 0
    assert check(text.replace("@", r"a \perp c \mid b"), names).verdicts[-1] == "false"
