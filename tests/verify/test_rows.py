"""A condition holds in its own row, and rows of `cases` that overlap must agree."""

import pytest

NAMES = "N : size\nn : index(N)\nx : real\nv : vector(2)"


@pytest.mark.parametrize(
    ("first", "verdicts"),
    [
        (r"\\ &", ["false", "checked"]),
        (r"&& \text{for } x \ge 0 \\ &", ["checked", "checked"]),
        ("", ["checked", "checked"]),
    ],
)
def test_a_condition_covers_only_its_own_row(check, first, verdicts):
    rows = rf"\sqrt{{x^2}} &= x {first} \le x^2 && \text{{for }} x \ge 1"
    assert check(rf"$$\begin{{aligned}} {rows} \end{{aligned}}$$", NAMES).verdicts == verdicts


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        (r"|x| = [ x & x \ge 0 \\ @ & x \ge 1 \\ -x & x < 0 ]", "x", "0"),
        (r"I(x > 0) = [ 0 & x \le 0 \\ 1 & x @ 0 ]", ">", r"\ge"),
        (r"h(x) \equiv [ 0 & x \le 0 \\ @ & x \ge 0 ]", "x", "1"),
        (r"u \equiv [ v & x \le 1 \\ @ v & x \ge 1 ]", "x", "2"),
        (r"a_n \equiv [ 0 & n \le 2 \\ x & n @ 2 ]", ">", r"\ge"),
        (r"a_n \equiv [ 1 & n \le 2 \\ 2 a_{n-1} & n @ 2 ]", ">", r"\ge"),
        (r"\int_0^2 [ 1 & x \le 1 \\ 0 & x > @ ] dx = 1", "1", "0"),
        (r"1 = [ 1 & x > 0 \\ 0 & x > 2 ] \quad \text{for } 0 < x < @", "2", "3"),
    ],
)
def test_cases_that_overlap_must_agree(check, text, right, wrong):
    text = "$$" + text.replace("[", r"\begin{cases}").replace("]", r"\end{cases}") + "$$"
    assert check(text.replace("@", right), NAMES).status == 0
    result = check(text.replace("@", wrong), NAMES)
    assert result.verdicts == ["false"]
    assert "two rows of `cases`" in result.details


@pytest.mark.parametrize(("last", "verdict"), [("n + n + 0", "checked"), ("N", "false")])
def test_a_row_after_a_listed_range_continues_the_claim(check, last, verdict):
    rows = rf"n + n &= 2 n, \quad n = 2, \ldots, N \\ &= {last}"
    result = check(rf"$$\begin{{aligned}} {rows} \end{{aligned}}$$", NAMES)
    assert result.verdicts == ["checked", verdict]
