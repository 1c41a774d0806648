"""What an author is told about a false step."""

import pytest

SPRING = "&= -m \\omega^2 A"


def test_a_false_step_is_told_with_its_line_values_and_slip(example, run, change):
    change(example / "1.1.md", SPRING, "&= m \\omega^2 A")
    status, told = run("check", example)
    first, second, _ = told.split("\n\n")
    assert status == 1
    assert first.startswith(f"{example / '1.1.md'}:34:41: false")
    for piece in ("&= m \\omega^2 A", "using x (1.1.md:13)", "A = ", "−1 times the left"):
        assert piece in first
    assert "only because of the slip at line 34" in second
    assert run("check", "--github", example)[1].startswith("::error file=my notes/1.1.md,line=34,")


@pytest.mark.parametrize(
    ("formula", "slip"),
    [
        (r"\sum_n x = x", "1/N times the left"),
        (r"(\mathbf{A} \mathbf{A})^T = \mathbf{A} \mathbf{A}", "after a transpose"),
        (r"(x + 1)^2 = x^2 - 2x + 1", "wrong sign"),
        (r"(x + 1)^2 = x^2 + x + 1", "multiplied by 2"),
        (r"e^x = e^{-x}", "inverse"),
        (r"e^x \le 1 + x", "the other way round"),
    ],
)
def test_the_likely_slip_is_named(check, formula, slip):
    names = "N : size\nn : index(N)\nx : real\n\\mathbf{A} : matrix(N, N)"
    assert slip in check(f"${formula}$", names).details


def test_the_counter_example_has_the_smallest_sizes(check):
    assert "N = 1\n" in check(r"$\sum_n x_n = 0$", "N : size\nn : index(N)\nx_n : real").details
