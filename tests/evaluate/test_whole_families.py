"""A member of a family of whole numbers may be an index or a limit."""

import pytest

DECLARATIONS = r"""
    N, K : size
    n : index(N)
    k : index(K)
    z_n : integer(1..K)
    y_{nk}, \mu_k, c : real
"""


@pytest.mark.parametrize(
    ("formula", "verdict"),
    [
        (r"\sum_n \sum_{k=1}^{z_n} c = c \sum_n z_n", "checked"),
        (r"\sum_n \sum_{k=1}^{z_n} c = c N z_1", "false"),
        (
            r"\frac{d}{dc} \sum_n \sum_{k=1}^{z_n} c y_{nk} = \sum_n \sum_{k=1}^{z_n} y_{nk}",
            "checked",
        ),
        (r"\sum_n \mu_{z_n} = \sum_n \sum_k I(z_n = k) \mu_k", "checked"),
        (r"\sum_n \mu_{z_n} = N \mu_{z_1}", "false"),
    ],
)
def test_each_member_has_its_own_value(check, formula, verdict):
    assert check(f"$${formula}$$", DECLARATIONS).verdicts == [verdict]
