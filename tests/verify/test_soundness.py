"""The rules that keep a false step from passing. Each test fails if its rule is removed."""

import pytest

REALS = "a, b, x, y : real\nu, v : positive\nN : size\nn : index(N)\nz_n : real\n"
EIGEN = r"""
    D : size
    \mathbf{S} : symmetric(D)
    \mathbf{w} : vector(D)
    \lambda : real
"""


@pytest.mark.parametrize(
    "formula",
    [
        "e^{-200 u - 900} = 2 e^{-200 u - 900}",
        "1 + 10^{-100} u = 1",
        r"\pi = 3.141592653589793",
        "(10^{90} + u) - 10^{90} = 0",
        "u < u",
        r"\sum_n 1/n^2 < 1.64",
        r"x \ne 0.123",
        "x^2 > 0",
        "(x - y)^2 > 0",
        "(x - 0.3)^2 > 0",
        r"x^2 \le 400",
        r"(u - 1.37)^2 \ge 10^{-4}",
        "|x - 9| = 9 - x",
        r"\arcsin \sin x = x",
        r"2^N \le N^3 + 1",
        r"\sum_n z_n^2 = \left(\sum_n z_n\right)^2",
        "(N - 1)(N - 2) = 0",
        r"\sum_{n=0}^3 \binom{N}{n} = 2^N",
        r"(2^N - 1) \sum_n z_n = (N^2 - N + 1) \sum_n z_n",
        r"\left(\sum_n z_n\right)^2 \le 8 \sum_n z_n^2",
        r"\frac{|x|}{x} \to 1 % as x -> 0",
        r"\sin(\pi u) \to 0 % as u -> inf",
        r"(-1)^N \to 1 % as N -> inf",
        r"\frac{\sin x}{x} \to 1.000001 % as x -> 0",
        r"\sin x \simeq 2 x % as x -> 0",
        r"u \ln u \simeq 0 % as u -> 0, error O(u)",
        r"\sum_{n=1}^N \frac{1}{n^2} \to 1.65 % as N -> inf",
    ],
)
def test_a_near_miss_is_false(check, formula):
    assert check(f"${formula}$", REALS).verdicts == ["false"]


@pytest.mark.parametrize(
    "formula",
    [
        r"u \le u",
        "(10^{90} + u) - 10^{90} = u",
        r"\sin^2 x + \cos^2 x - 1 = 0",
        r"\frac{1}{1 + e^{-x}} < 1",
        r"\ln u \le u - 1",
        r"u \ne 0",
        r"\frac{1}{\ln u} \to 0 % as u -> inf",
        r"\sin N \simeq 0 % as N -> inf, error O(1)",
        r"\sum_{n=1}^N \frac{1}{n^2} \to \frac{\pi^2}{6} % as N -> inf",
    ],
)
def test_a_delicate_truth_passes(check, formula):
    result = check(f"${formula}$", REALS)
    assert result.verdicts == ["checked"], result.details


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        (r"\ln x = \ln x", "undefined"),
        ("(1 + u)^T = 1 + u", "T is not declared"),
        (r"\begin{cases} 1 & \ln(-u) > 0 \\ 0 & \text{otherwise} \end{cases} = 0", "undefined"),
        (r"\frac{d}{du} \ln(-u) = \frac{1}{u}", "undefined"),
        (r"\frac{x}{x - x} \ge 0", "undefined"),
        ("z_{n+1} = z_{n+1}", "undefined"),
        (r"\sum_{n=1}^\infty \frac{1}{n} = 7", "undefined"),
        (r"\sum_{n=1}^N \frac{1}{n^2} \to 1.645 % as N -> inf", "accurately enough"),
        (r"x = 1 % when n > N", "never occurs"),
        (r"x = y + \mathrm{const} % const in a", "neither side depends"),
    ],
)
def test_what_is_undecided_or_vacuous_is_an_error(check, formula, cause):
    result = check(f"${formula}$", REALS)
    assert result.verdicts == ["error"]
    assert cause in result.details


def test_a_constant_keeps_its_value_along_a_chain(check):
    chain = "$$\nx + 5 = x + \\mathrm{const} % const in x\n= x + @ % const in x\n$$"
    assert check(chain.replace("@", "5"), REALS).status == 0
    assert check(chain.replace("@", "4"), REALS).verdicts == ["checked", "false"]


def test_identity_matrices_of_two_sizes_are_not_the_same(check):
    text = r"$\operatorname{Tr} \mathbf{I}_K = N % goal; #g$ $\operatorname{Tr} \mathbf{I}_N = N % proves g$"
    assert check(text, "N, K : size").status != 0


def test_every_value_of_an_integer_is_tried(check):
    for value in range(21):
        assert check(rf"$\delta_{{r,{value}}} = 0$", "r : integer(0..20)").status == 1


def test_both_orders_of_two_sizes_are_tried(check):
    for formula in (r"$\min(N, K) = N$", r"$\min(N, K) = K$"):
        assert check(formula, "N, K : size").status == 1


def test_an_opaque_quantity_cannot_be_differentiated_through(check):
    result = check(r"$\frac{\partial}{\partial x} p(x) = 0$", "x : real\np(x) : positive")
    assert result.status == 2
    assert "opaque" in result.details


@pytest.mark.parametrize(
    ("hypothesis", "follows", "does_not"),
    [
        ("x^2 = 1", "x^4 = 1", "x = 1"),
        ("(x - 1)(x - 12) = 0", "x^2 = 13 x - 12", "x = 1"),
        ("x = 5000", "x > 4999", "x > 5001"),
        ("x y = 0", "x^2 y = 0", "x = 0"),
        ("x > 1", "x^2 > x", "x^2 > 1.001 x"),
        (r"x \ge 1", r"x^2 \ge x", "x^2 > x"),
        ("u + v = 1", r"u v \le \frac14", r"u v \le 0.249"),
        ("z_n = a", r"\sum_n z_n = N a", r"\sum_n z_n = a"),
        ("N = 3", r"\sum_n a = 3a", r"\sum_n a = 2a"),
    ],
)
def test_a_conclusion_must_hold_on_every_branch(check, hypothesis, follows, does_not):
    text = f"If ${hypothesis} % assume; #h$ then $@ % from h$."
    right = check(text.replace("@", follows), REALS)
    assert right.status == 0, right.details
    assert check(text.replace("@", does_not), REALS).status == 1


def test_a_hypothesis_reaches_only_the_steps_that_cite_it(check):
    text = "$a = 2 % assume; #h$, so $a^2 = 4 % from h; #c$, $a^4 = 16 % from c$ and $a^3 = 8$."
    assert check(text, REALS).verdicts == ["assumption", "checked", "checked", "false"]


def test_the_zero_solution_does_not_hide_a_typo(check):
    text = r"""
        $\mathbf{S} \mathbf{w} = \lambda \mathbf{w} % assume; #h$ gives
        $\mathbf{w}^T \mathbf{S} \mathbf{w} = 2 \lambda \|\mathbf{w}\|^2 % from h$.
    """
    assert check(text, EIGEN).status == 1
    assert check(text.replace("2 \\lambda", "\\lambda"), EIGEN).status == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("$x = 0 % assume; #h$, $x y = 7 x % from h$", "shows nothing"),
        (r"$x = y % assume; #h$, $x \ge y % from h$", "shows nothing"),
        ("$x = 1 % assume; #g$, $x = 2 % assume; #h$, $x = 3 % from g, h$", "no points"),
        ("$x^2 = -1 % assume; #h$, $x = 3 % from h$", "no point"),
        ("$x = 1 % assume; #h$, $x = x$", "no step cites"),
        ("$x = 1 % from c; #c$", "this very step"),
        ("$x = 1 % say; #h$, $x^2 = 1 % from h$", "only said"),
        ("$x + x = 2x % goal; #g$, $x = x$", "no verified step delivers"),
        ("$x + x = 2x % goal; #g$, $y + y = 2y % proves g$", "does not say the same"),
        ("$x = 1 % goal; #g$, $x = 1 % from g; proves g$", "its own goal"),
        ("$x = 1 % goal; #g$, $1 = x % assume; #h$, $x = 1 % from h; proves g$", "assumes the goal"),
        ("$x = 1 % goal; #g$, $x = 1 % skip: hard; proves g$", "no verified step"),
        ("$x = 1 % goal; #g$, $2x = 2 % #s; skip: hard$, $x = 1 % from s; proves g$", "skipped"),
    ],
)  # fmt: skip
def test_there_is_no_way_to_dodge(check, text, cause):
    result = check(text, REALS)
    assert result.status == 2
    assert cause in result.details


def test_a_goal_is_delivered_by_the_two_ends_of_a_chain(check):
    text = "$(x + 1)^2 = x^2 + 2x + 1 % goal; #g$: $(x + 1)^2 = x(x + 2) + 1 = 1 + 2x + x^2 % proves g$"
    assert check(text, REALS).verdicts == ["goal", "checked", "checked"]


@pytest.mark.parametrize(
    ("goal", "step"),
    [("|x| = x", "|x| = x % when x > 0;"), ("x^2 > 0", r"x^2 \ge 0 %")],
)
def test_a_weaker_step_does_not_deliver_a_goal(check, goal, step):
    assert check(f"${goal} % goal; #g$, ${step} proves g$", REALS).status != 0


def test_what_rests_on_a_skipped_step_is_not_verified(check):
    text = "$x = 2 % #s; skip: too hard$, so $x^2 = 4 % from s$."
    assert check(text, REALS).verdicts == ["skipped", "skipped"]


def test_a_verdict_does_not_depend_on_the_other_steps(check):
    alone = check("$x^2 = x$", REALS).steps[0]["detail"]
    assert check("$y = y$ $u = 2$ $x^2 = x$", REALS).steps[2]["detail"] == alone
    assert check("$x^2 = x$", REALS, "--seed", "1").steps[0]["detail"] != alone


def test_a_proof_adds_to_the_numbers_and_never_replaces_them(check):
    text = r"$(x + y)^2 = x^2 + 2xy + y^2$, $\sum_n z_n = \sum_n z_n$, $\sqrt{x^2} = x$"
    assert check(text, REALS).verdicts == ["checked", "checked", "false"]
    assert check(text, REALS, "--prove").verdicts == ["proved", "checked", "false"]


def test_a_proof_of_a_refuted_step_is_a_loud_error(check, monkeypatch):
    monkeypatch.setattr("stepcheck.verify.examination.proves", lambda claim: True)
    result = check("$x = 2x$", REALS, "--prove")
    assert result.status == 2
    assert "stepcheck is at fault" in result.details


def test_a_proof_that_would_take_long_is_given_up(check):
    formula = "$(a + b + x + y + u + v)^{60} = (a + b + x + y + u + v)^{59} (a + b + x + y + u) + v (a + b + x + y + u + v)^{59}$"
    assert check(formula, REALS, "--prove").verdicts in (["checked"], ["proved"])


def test_a_sum_over_ten_long_indices_is_refused(check):
    letters = "ijklmnpqrs"
    sums = " ".join(rf"\sum_{letter}" for letter in letters)
    result = check(
        f"${sums} ({' + '.join(letters)}) = 5 N^{{10}} (N + 1)$",
        f"N : size where N > 5\n{', '.join(letters)} : index(N)",
    )
    assert result.status == 2
    assert "more work than the checker allows" in result.details


ARBITRARY = """
    x : real
    a : binary
    f : function(real -> real)
    g : function(real -> real) increasing
    c : function(real -> real) convex
    p(x), q(x), p(a) : density
"""


@pytest.mark.parametrize(
    ("false", "true"),
    [
        (r"\lim_{x \to \infty} f(x) / x^4 = 0", r"\lim_{x \to \infty} \sin f(x) / x = 0"),
        (r"\lim_{x \to \infty} x^3 p(x) = 0", r"x^2 p(x) \ge 0"),
        ("g'(x) > 0", r"g'(x) \ge 0"),
        ("c''(x) > 0", r"c''(x) \ge 0"),
        ("p(x) > 0", r"p(x) \ge 0"),
        ("p(a) > 0", r"p(a) \le 1"),
        (r"\int p(x) \ln \frac{p(x)}{q(x)} \, dx > 0", r"\int p(x) \ln \frac{p(x)}{q(x)} \, dx \ge 0"),
        (r"\int_{-10}^{10} \mathcal{N}(x \mid 0, 1) \, dx = 1", r"\int_{-10}^{10} \mathcal{N}(x \mid 0, 1) \, dx < 1"),
        (r"\operatorname{sign}(x^2 - 7)^2 = 1", r"\operatorname{sign}(x^2 + 7)^2 = 1"),
    ],
)  # fmt: skip
def test_what_fails_only_in_an_extreme_case_is_false(check, false, true):
    result = check(f"${false}$ and ${true}$", ARBITRARY)
    assert result.verdicts == ["false", "checked"], result.details
