"""What a sign, an argument or a pair of bars takes from its neighbours."""

import pytest

SYMBOLS = "x, y : real\nN : size\nn : index(N)\na_n : real"


@pytest.mark.parametrize(
    ("truth", "near_miss"),
    [
        (r"x > 0, y > 0 \iff \min(x, y) > 0", r"x > 0, y > 0 \iff x y > 0"),
        (r"x > 0, y > 0 \Leftarrow \min(x, y) > 0", r"x > 0, y > 0 \Leftarrow x y > 0"),
        (r"d(\sin x) = \cos x \, dx", r"d(\cos x) = \sin x \, dx"),
        (r"0.693 \approx \ln 2", r"0.694 \approx \ln 2"),
        (
            r"|a_1 + \cdots + a_N| \le |a_1| + \cdots + |a_N|",
            r"|a_1 + \cdots + a_N| = |a_1| + \cdots + |a_N|",
        ),
    ],
)
def test_a_truth_passes_and_its_near_miss_is_false(check, truth, near_miss):
    assert check(f"$${truth}$$", SYMBOLS).status == 0
    assert "false" in check(f"$${near_miss}$$", SYMBOLS).verdicts
