"""For each kind of step: a statement that fails only in one corner is false, and its mend passes."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

quick = settings(
    max_examples=6,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)

COMMON = r"""
y, z : real
t : positive
k : integer(0..9)
z ~ \mathcal{N}(0, 1)
"""
# In each, `@` is zero where the statement holds, and positive in the corner where it fails.
KINDS = {
    "identity": "$(y + 1)^2 + @ = y^2 + 2 y + 1$",
    "inequality": r"$\cos^2 y + @ \le 1 - \sin^2 y$",
    "limit": r"$\lim_{t \to \infty} \left( \frac{1}{t} + @ \right) = 0$",
    "constant": r"$y^2 + y @ + t = y^2 + \mathrm{const} % const in y$",
    "integral": r"$\int_0^\infty (1 + @) e^{-t} \, \mathrm{d}t = 1$",
    "average": r"$\mathbb{E}[z^2 + z^4 @] = 1$",
    "series": r"$\sum_{k=0}^\infty \frac{1 + @}{2^k} = 2$",
    "conclusion": "$y^3 = t % assume; #h$, so $y^6 + @ = t^2 % from h$",
}
each_kind = pytest.mark.parametrize("kind", KINDS)
thresholds = st.floats(-3, 3).map(lambda power: f"{10**power:.3f}") | st.sampled_from(
    ["0.001", "1000"]
)


def verdict(check, kind, corner, declarations):
    result = check(KINDS[kind].replace("@", corner), COMMON + declarations)
    return result.verdicts[-1], result.steps[-1]["detail"]


def assert_pair(check, kind, corner, wrong, mended):
    assert verdict(check, kind, corner, wrong)[0] == "false"
    found, detail = verdict(check, kind, corner, mended)
    assert found == "checked", detail


@each_kind
@quick
@given(thresholds, st.sampled_from(["real", "positive", "interval(0, 2000)"]))
def test_a_failure_above_a_threshold(check, kind, threshold, declared):
    line = f"x : {declared}"
    assert_pair(check, kind, rf"\max(x - {threshold}, 0)", line, rf"{line} where x \le {threshold}")


@each_kind
@quick
@given(thresholds, st.sampled_from([("real", "-"), ("positive", ""), ("interval(0, 2000)", "")]))
def test_a_failure_below_a_threshold(check, kind, threshold, side):
    line, edge = f"x : {side[0]}", side[1] + threshold
    assert_pair(check, kind, rf"\max({edge} - x, 0)", line, rf"{line} where x \ge {edge}")


@each_kind
@quick
@given(thresholds, st.booleans())
def test_a_failure_at_one_end_of_a_range(check, kind, end, upper):
    corner = rf"\begin{{cases}} 1 & x = {end} \\ 0 & \text{{otherwise}} \end{{cases}}"
    line = f"x : real where -1 < x @ {end}" if upper else f"x : real where {end} @ x < 2000"
    assert_pair(check, kind, corner, line.replace("@", r"\le"), line.replace("@", "<"))


@each_kind
@quick
@given(st.integers(2, 20) | st.just(20))
def test_a_failure_from_some_size_on(check, kind, size):
    # The size is counted, and its threshold is no number in the formula.
    corner = rf"\max\left( \sum_n \frac{{v_n^2 + 1}}{{v_n^2 + 1}} {' - 1' * (size - 1)}, 0 \right)"
    lines = "\nn : index(N)\nv_n : real"
    assert_pair(check, kind, corner, "N : size" + lines, f"N : size where N < {size}" + lines)


@quick
@given(thresholds)
def test_a_threshold_that_is_printed_nowhere(check, threshold):
    for formula in (
        rf"$\int_0^\infty e^{{-x t}} e^{{-{threshold} t}} \, \mathrm{{d}}t = \frac{{1}}{{x + {threshold}}}$",
        rf"$\lim_{{t \to \infty}} e^{{-(x + {threshold}) t}} = 0$",
        rf"$\sqrt{{(x + {threshold})^2}} = x + {threshold}$",
    ):
        assert check(formula, COMMON + "x : real").status != 0
        mended = check(formula, COMMON + f"x : real where x > -{threshold}")
        assert mended.verdicts == ["checked"], mended.details
