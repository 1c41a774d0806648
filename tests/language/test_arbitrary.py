"""What holds of tame functions and densities only is false of arbitrary ones."""

import pytest

REALS = "x, x', y : real\n"
FUNCTION, DENSITY = "f(x) : function(real)", "p(x) : density"
MIDDLE, CHORD = r"f\left(\frac{x + y}{2}\right)", r"\frac{f(x) + f(y)}{2}"
MEAN = r"\int x \, p(x) \,\mathrm{d}x"


@pytest.mark.parametrize(
    ("declarations", "truth", "miss"),
    [
        (
            FUNCTION,
            r"\lim_{x \to \infty} \frac{\sin f(x)}{x} = 0",
            r"\lim_{x \to \infty} \frac{f(x)}{x^2} = 0",
        ),
        ("f(x) : function(positive)", "f(x) > 0", r"\lim_{x \to \infty} f(x) / x = 0"),
        (DENSITY, r"\int p(x) \,\mathrm{d}x = 1", r"p(x) \le 10"),
        (DENSITY, r"p(x) \ge 0", r"-\int p(x) \ln p(x) \,\mathrm{d}x \ge 0"),
        (DENSITY, r"p(x) \ge 0", rf"{MEAN} < 100"),
        (f"{FUNCTION} convex", rf"{MIDDLE} \le {CHORD}", rf"{MIDDLE} \le f(x)"),
        (f"{FUNCTION} convex", r"f''(x) \ge 0", "f''(x) > 0"),
        (f"{FUNCTION} concave", rf"{MIDDLE} \ge {CHORD}", rf"{MIDDLE} \le {CHORD}"),
        (f"{FUNCTION} increasing", "f(x + 1) > f(x)", r"f''(x) \ge 0"),
        (f"{FUNCTION} concave decreasing", r"f'(x) + f''(x) \le 0", r"f(x) \le 0"),
        ("f(x) : function(interval(0, 1)) decreasing", "f(x + 1) < f(x)", "f(x) < 0.9"),
        ("k(x, x') : kernel", r"k(x, x) + k(y, y) \ge 2 k(y, x)", r"k(x, y) \ge 0"),
        ("C(x) : function(spd(2))", r"C(x) \succ 0", "C(x) C(y) = C(y) C(x)"),
        (
            "i : index(3)\nv(x) : function(vector(3)) parts w_i(x)",
            r"\|v(y)\|^2 = \sum_i w_i(y)^2",
            r"\|v(y)\|^2 = \sum_i w_i(x)^2",
        ),
    ],
)
def test_truth_and_near_miss(check, declarations, truth, miss):
    assert check(f"${truth}$ and ${miss}$", REALS + declarations).verdicts == ["checked", "false"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{FUNCTION} convex concave", "cannot be both"),
        ("f(x) : function(positive) concave", "cannot keep to positive"),
        ("f(x) : function(binary)", "cannot take binary"),
        ("z : real convex", "cannot take that clause"),
        ("k(x) : kernel", "not a kernel"),
    ],
)
def test_refusals(check, line, message):
    assert message in check("$x = x$", REALS + line).details
