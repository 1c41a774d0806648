"""Rounding, counter-examples, hypotheses at every value, and names with several meanings."""

import pytest

from stepcheck.cli import main

NAMES = r"""
x, w : real
s, v : positive
N, K : size
n : index(N)
k : index(K)
a, b : binary
\mathbf{z} : onehot(2)
p(a, b) : density
q(\mathbf{z}) : density
r_n : real where r_n \le r_{n+1}
\mathcal{C}_k : partition(N)
"""
UNIFORM = r"$4 p(a, b) = 1 % assume for all a, b; #h$ so "
SQUARED = r"$g(s^2) \equiv \ln s$ so "


@pytest.mark.parametrize(
    ("text", "true", "false"),
    [
        (r"$\pi \simeq @$", "3.142", "3.141"),
        (r"$-e \approx @$", "-2.72", "-2.720"),
        (r"$1/300 \simeq @$", r"3.3 \times 10^{-3}", r"3.4 \times 10^{-3}"),
        (r"$(x + w)^2 \ne @ % in general$", "x^2 + w^2", "x^2 + 2 x w + w^2"),
        (UNIFORM + r"$\sum_a a \, p(a, b) = @ % from h$", "1/4", "1/2"),
        (
            r"$2 q(\mathbf{z}) = 1 % assume for all \mathbf{z}; #h$ so "
            r"$\sum_{\mathbf{z}} q(\mathbf{z})^2 = @ % from h$",
            "1/2",
            "1/4",
        ),
        (r"$r_n \le @$", "r_N", "r_1"),
        (r"$\sum_{n \in \mathcal{C}_k} 1 = @$", r"|\mathcal{C}_k|", r"|\mathcal{C}_k|^2"),
        (SQUARED + "$g(v) = @$", r"\frac{1}{2} \ln v", r"\ln v"),
    ],
)
def test_a_truth_passes_and_its_near_miss_is_false(check, text, true, false):
    result = check(text.replace("@", true), NAMES)
    assert result.status == 0, result.details
    assert check(text.replace("@", false), NAMES).verdicts[-1] == "false"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (r"$\pi \simeq 3$", "needs its limit"),
        ("$x = x % in general$", "goes with"),
        ("$x w > 0 % assume for all x; #h$ so $w = 0 % from h$", "is continuous"),
        ("$I x = x$", "no array"),
        (SQUARED + r"$\nabla g(s^2) = 1/s$", "ambiguous"),
        (SQUARED + "$g'(s^2) = 1/s$", "g"),
    ],
)
def test_what_would_be_a_guess_is_refused(check, text, cause):
    result = check(text, NAMES)
    assert result.status == 2
    assert cause in result.details


def section(title, declared, text):
    return f"## {title}\n\n```check\n{declared}\n```\n\n{text}\n\n"


def test_each_meaning_holds_in_its_own_section(check):
    first = section("A", "x : positive", "$|x| = x$ and $c \\equiv 2$.\n\n### A1\n\n$|x| = x$")
    second = section("B", "x : real", "$|x| = x$ and $c = 2$")
    verdicts = check(first + second).verdicts
    assert verdicts == ["checked", "definition", "checked", "false", "checked"]


def test_each_section_may_give_its_own_distribution(check):
    first = section("A", "x : real\nx ~ \\mathcal{N}(0, 1)", r"$\mathbb{E}[x] = 0$")
    second = section("B", "x : real\nx ~ \\mathcal{N}(1, 1)", r"$\mathbb{E}[x] = 0$")
    assert check(first + second).verdicts == ["checked", "false"]


def test_a_use_outside_those_sections_is_an_error(check):
    result = check("## A\n\n$e \\equiv 1$\n\n## B\n\n$e \\equiv 2$\n\n## C\n\n$\\ln e = 1$")
    assert result.verdicts[-1] == "error"
    assert "hold only in their own" in result.details


def test_a_problem_and_its_solution_are_one_section(check):
    result = check("## Problem\n\n$c \\equiv 1$\n\n## Solution\n\n$c \\equiv 2$")
    assert "already defined" in result.details


@pytest.mark.parametrize(("said", "status"), [("x = 1/4", 0), ("x^2 = 4", 2), ("x = 2w", 2)])
def test_a_number_given_in_passing_is_not_capped(tmp_path, said, status):
    (tmp_path / "book.toml").write_text('title = "T"\nmax_says = 0\n')
    (tmp_path / "page.md").write_text(f"```check\nx, w : real\n```\n\n${said} % say$\n")
    assert main(["check", str(tmp_path)]) == status
