"""Ties, saturation and overflow, and the difference between undefined and lost."""

import numpy as np
import pytest

from stepcheck.verify.comparison import compare
from stepcheck.verify.judge import Judge
from stepcheck.verify.spaces.space import Sample, Space
from stepcheck.workspace import Workspace

HUGE = "(10^{200} + u) - 10^{200}"


@pytest.mark.parametrize(
    ("left", "truth", "miss"),
    [
        (rf"\max({HUGE}, 0)", "u", "0"),
        (rf"\operatorname{{sgn}}({HUGE})", "1", "0"),
        (r"\operatorname{sgn}(1 - \tanh(200 + u))", "1", "0"),
        (r"\operatorname{sgn}(1 - \tanh(900 + u))", "1", "0"),
        (r"\operatorname{sgn}(\sin^2 u + \cos^2 u - 1)", "0", "1"),
        (r"\lfloor 1 - e^{-400 - u} \rfloor", "0", "1"),
        (r"\lfloor \sin^2 u + \cos^2 u \rfloor", "1", "0"),
        ("(1 + 10^{-200}) - 1", "10^{-200}", r"2 \cdot 10^{-200}"),
    ],
)
def test_a_tie_raises_the_precision(check, left, truth, miss):
    result = check(f"${left} = {truth}$ and ${left} = {miss}$", "u : interval(0, 5)")
    assert result.verdicts == ["checked", "false"]


def test_a_tie_within_the_error_of_quadrature_is_not_guessed(check):
    text = r"$\operatorname{sgn}(\int_0^1 x \,\mathrm{d}x - \frac12 + 10^{-12}) = 0$"
    assert check(text, "x : real").verdicts == ["error"]


@pytest.fixture
def outcome(tmp_path):
    """What the comparison says where the one free symbol, a real, has this value."""

    def at(formula, value):
        path = tmp_path / "notes.md"
        path.write_text(
            f"```check\na, x, y : real\nt : positive\nk : integer(0..9)\n```\n\n${formula}$\n"
        )
        document = Workspace(cached=False).library(path).document(path)
        situation = Judge(document).situation_of(document.steps[0])
        sign = situation.claim.relation.sign
        sample = Sample(Space(situation.symbols, {}), np.array([[float(value)]]))
        with np.errstate(all="ignore"):
            found = compare(situation, sample, strict=sign in "<>")
        masks = {"false": found.violations(sign), "undefined": found.undefined, "lost": found.lost}
        return next((name for name, mask in masks.items() if mask.any()), "holds")

    return at


LAPLACE = r"\int_0^\infty e^{-(a+4)t} \,\mathrm{d}t = \frac{1}{a+4}"
GEOMETRIC = r"\sum_{k=0}^\infty a^k = \frac{1}{1 - a}"
EXPONENTIAL = r"\sum_{k=0}^\infty \frac{a^k}{k!} = e^a"
SPIKE = r"\exp\{(a - 1) \ln t - t - \ln \Gamma(a)\}"
GAMMA = r"\int_0^\infty t^{a-1} e^{-t} \,\mathrm{d}t = \Gamma(a)"


@pytest.mark.parametrize(
    ("formula", "value", "expected"),
    [
        (r"\tanh a < 1", 950, "holds"),
        (r"\tanh a < 1", 1e4, "lost"),
        (r"e^{-a} > 0", 1e4, "holds"),
        (r"a^2 > 0", 0, "false"),
        (r"\sin(\pi a) < 1", 0.5, "false"),
        (r"\ln(1 - \tanh a) < 0", 1e4, "lost"),
        (r"\ln a < a", -1, "undefined"),
        (r"\sqrt{1000 - a} \, e^{-a} \ge 0", 1e4, "undefined"),
        (r"a / a = 1", 0, "undefined"),
        (r"\ln \exp(e^a) + \exp(e^a) > 0", 1e5, "lost"),
        (LAPLACE, -10, "undefined"),
        (LAPLACE, -4.0001, "undefined"),
        (LAPLACE, -3.9999, "holds"),
        (LAPLACE, 1e4, "holds"),
        (r"\int_0^\infty e^{-t} e^{a t^2} \,\mathrm{d}t > 0", 1e-4, "undefined"),
        (r"\int_0^\infty e^{-t} \sqrt{a - t} \,\mathrm{d}t > 0", 1e3, "undefined"),
        (GEOMETRIC, 0.9999, "holds"),
        (GEOMETRIC, -0.9999, "holds"),
        (GEOMETRIC, 0, "holds"),
        (GEOMETRIC, 1.0001, "undefined"),
        (GEOMETRIC, -1, "undefined"),
        (EXPONENTIAL, -50, "holds"),
        (EXPONENTIAL, 1000, "holds"),
        (EXPONENTIAL, 1e4, "lost"),
        (r"\sum_{k=1}^\infty k^{-a} > 0", 1, "undefined"),
        (r"\sum_{k=1}^\infty k^{-a} > 10000", 1.0001, "holds"),
        (r"\sum_{k=0}^\infty k! / a^k < 2", 1e4, "undefined"),
        (r"\sum_{k=0}^\infty 2^{-k} \sqrt{a - k} > 0", 1e4, "undefined"),
        (r"\sum_{k=0}^\infty (2^{-k} + e^{-(k - a)^2 / a}) < 3", 3000, "lost"),
        (GAMMA, -1e-4, "undefined"),
        (GAMMA, 1e-4, "lost"),
        (GAMMA, 1e4, "holds"),
        (rf"\int_0^\infty \{{ e^{{-t}} + {SPIKE} \}} \,\mathrm{{d}}t = 2", 1e6, "holds"),
        (rf"\int_0^\infty \{{ e^{{-t}} + {SPIKE} \}} \,\mathrm{{d}}t = 1", 1e6, "false"),
        (r"\int_0^1 \{1 + (27 x^2 (1 - x) / 4)^a\} \,\mathrm{d}x = 1", 1e8, "false"),
        (r"\int_0^2 \frac{\mathrm{d}x}{(x - a)^2} > 0", 0.7, "undefined"),
        (r"\int_0^2 \sqrt{x - a} \,\mathrm{d}x > 0", 0.7, "undefined"),
        (r"\int_0^a e^{-t} \,\mathrm{d}t < 1", 100, "lost"),
        (r"\int_0^1 e^{a x} \,\mathrm{d}x > 1", 0, "false"),
        (r"\int e^{-x^2} \cos(a x) \,\mathrm{d}x = 2 e^{-a^2/4}", 20, "lost"),
        (r"\int e^{-(x - 1000)^2 / a^2} \,\mathrm{d}x = a \sqrt{\pi}", 1e-4, "holds"),
        (r"\int e^{-(x - 1000)^2 / a^2} \,\mathrm{d}x = a \sqrt{\pi}", 1e4, "holds"),
        (r"\int\!\!\int e^{-x^2 - y^2 + a x y} \,\mathrm{d}x \,\mathrm{d}y > 0", 3, "undefined"),
    ],
)
def test_undefined_is_told_from_lost(outcome, formula, value, expected):
    assert outcome(formula, value) == expected
