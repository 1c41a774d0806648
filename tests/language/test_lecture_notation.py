import pytest

REALS, WHOLE = "x, y : real", r"n : integer(1..\infty)"


@pytest.mark.parametrize(
    ("declarations", "true", "false"),
    [
        (WHOLE, r"1 + 3 + \cdots + (2n - 1) = n^2", r"1 + 3 + \cdots + (2n - 1) = n (2n - 1)"),
        (WHOLE, r"1 + 2 + \cdots + 2^n = 2^{n+1} - 1", r"1 + 2 + \cdots + 2^n = 2^{n+1} - 2"),
        ("N : size", r"2 + 4 + \cdots + 2N = N^2 + N", r"2 + 4 + \cdots + 2N = 2N^2 + N"),
        (REALS, r"x^2 \ge x, \quad x \notin (0, 1)", r"x^2 > x, \quad x \notin (0, 1)"),
        (REALS, r"x^2 > x, \quad x \notin [0, 1]", r"x^2 > x, \quad x \notin [0, 1)"),
        (REALS, r"x < 0, \quad x \notin [0, \infty)", r"x < 0, \quad x \notin (0, \infty)"),
        (
            REALS,
            r"x y = 0 \Rightarrow x = 0 \text{ or } y = 0",
            r"x y = 0 \Rightarrow x = 0 \text{ or } y = 1",
        ),
        (REALS, r"(x^2 - 1)^2 > 0, \quad x \ne \pm 1", r"(x^2 - 1)^2 > 0, \quad x \ne \pm 2"),
        (
            "x : real\nf : function(real -> real)",
            r"f^{(2)}(x) = f''(x)",
            r"f^{(2)}(x) = f(x)^2",
        ),
        (REALS, r"x \le 0 \text{ or } x > 0", r"x < 0 \text{ or } x > 0"),
        (
            REALS,
            r"x^3 = x \Rightarrow x = 0 \text{ or } x = 1 \text{ or } x = -1",
            r"x^3 = x \Rightarrow x = 1 \text{ or } x = -1",
        ),
    ],
)
def test_a_truth_and_its_near_miss(check, declarations, true, false):
    assert check(f"${true}$", declarations).status == 0
    assert "false" in check(f"${false}$", declarations).verdicts


@pytest.mark.parametrize(
    "formula",
    [
        r"x = 0 \text{ or } y = 0 \Rightarrow y = 0",
        r"x y = 0 \iff x = 0 \text{ or } y = 0",
        r"x^2 \ge 0, \quad x > 0 \text{ or } x \le 0",
        r"x > 0 \text{ or } x \le 0 % #either",
        r"x^2 = x^2 \text{ or } y",
        r"x^2 = x^2 \text{ or }",
        r"1 + 4 + \cdots + (2n - 1) = n^2",
    ],
)
def test_what_is_unclear_is_refused(check, formula):
    assert "error" in check(f"${formula}$", f"{REALS}\n{WHOLE}").verdicts
