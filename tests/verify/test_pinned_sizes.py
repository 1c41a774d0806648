"""Sizes that are left free must vary, however many others are pinned."""

import pytest

SIZES = "A, B, C, D, E, F, G, K : size where A = 1, B = 1, C = 1, D = 1, E = 1, F = 1, G < 3, K < 3"


@pytest.mark.parametrize("seed", range(3))
def test_a_claim_that_holds_only_at_size_one_is_false(check, seed):
    text = "$A B C D E F G K^2 = G K$ $A B C D E F G K = G K$"
    assert check(text, SIZES, "--seed", str(seed)).verdicts == ["false", "checked"]
