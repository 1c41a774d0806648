"""Extreme points that some seeds draw on the manual's pages are lost, and refute nothing."""

from pathlib import Path

import pytest

MANUSCRIPT = Path(__file__).parents[2] / "manuscript"


@pytest.mark.parametrize(
    ("page", "seed"),
    [
        pytest.param("6.11", 5, id="a series whose terms grow for longer than they are inspected"),
        pytest.param("6.13", 12, id="a matrix that is nearly singular at small parameters"),
        pytest.param("6.17", 2, id="a hypothesis that is tiny without being met"),
        pytest.param("6.26", 2, id="an equation that is too steep to solve in floats"),
        pytest.param("7.19", 15, id="a slope that overflows far from the one solution"),
        pytest.param("10.20", 1, id="a distribution whose parameter floats cannot compute"),
        pytest.param("10.20", 16, id="an entry whose rounding error happens to be steady"),
        pytest.param("14.12", 16, id="a matrix that saturated weights make look singular"),
        pytest.param("11.8", 7, id="one equation so steep that it hides the other"),
        pytest.param("14.7", 4, id="an integral that diverges for some arbitrary functions"),
    ],
)
def test_a_true_page_passes(run, page, seed):
    (path,) = MANUSCRIPT.glob(f"[0-9]*/{page}.md")
    status, output = run("check", "--no-cache", "--seed", seed, path)
    assert status == 0, output
