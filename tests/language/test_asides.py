"""What stands beside a chain: remarks, a second column, and names that no range restricts."""

import pytest

NAMES = "x, y : real"


def aligned(check, rows):
    return check(f"$$\n\\begin{{aligned}} {rows} \\end{{aligned}}\n$$", NAMES)


@pytest.mark.parametrize(
    "aside",
    [
        r"&& \text{since } \cos^2 x + \sin^2 x = 1",
        r"& \text{by the rule } \cos^2 x + \sin^2 x = 1",
        r"&& (\cos^2 x + \sin^2 x = 1)",
        r"\quad [\cos^2 x + \sin^2 x = 1]",
        r"\quad \text{where } s \equiv 1",
        r", & \cos^2 x + \sin^2 x &= 1",
    ],
)
def test_a_row_continues_the_chain_above_its_sign(check, aside):
    start = rf"\cos 2x &= 1 - 2 \sin^2 x {aside} \\"
    assert aligned(check, rf"{start} &= 2 \cos^2 x - 1").status == 0
    assert aligned(check, rf"{start} &\ge 0").verdicts[-1] == "false"


@pytest.mark.parametrize("stop", [",", ""])
def test_two_columns_are_two_chains(check, stop):
    rows = rf"2x &= x + x{stop} & 3y &= y + 2y \\ &= 3x - x{stop} & &= @ - y"
    assert aligned(check, rows.replace("@", "4y")).status == 0
    assert aligned(check, rows.replace("@", "3x - x + y")).verdicts[-1] == "false"


def test_a_chain_may_run_through_two_columns(check):
    rows = r"2x &= x + x &&= 3x - x \\ 2y &= y + y &&= @ - y"
    assert aligned(check, rows.replace("@", "3y")).status == 0
    assert aligned(check, rows.replace("@", "2x + y")).verdicts[-1] == "false"


def test_a_display_passes_over_an_aside(check):
    text = "$$\n2x = x + x \\quad \\text{where } s \\equiv y\n$$\n\nwhich is\n\n$$\n= @\n$$"
    assert check(text.replace("@", "3x - x"), NAMES).status == 0
    assert check(text.replace("@", "y"), NAMES).verdicts[-1] == "false"


@pytest.mark.parametrize("word", [r"\text{ when }", r", \text{ where }", r", \forall"])
def test_a_range_after_another_word_restricts_only_its_own_symbol(check, word):
    condition = rf"\quad \text{{for all }} x {word} y > 0"
    assert aligned(check, rf"x^2 y \ge 0 {condition}").status == 0
    assert aligned(check, rf"x y \ge 0 {condition}").verdicts == ["false"]


def test_a_range_after_a_name_and_the_word_and_is_refused(check):
    result = aligned(check, r"x y \ge 0 \quad \text{for all } x \text{ and } y > 0")
    assert result.verdicts == ["error"]
    assert "may or may not restrict" in result.details


def test_a_name_does_not_share_a_range_that_it_bounds(check):
    assert aligned(check, r"e^y > e^x \text{ for all } x, y > x").status == 0
    assert aligned(check, r"y^2 > x^2 \text{ for all } x, y > x").verdicts == ["false"]
