import pytest

CHAIN = r"""
N : size where N > 1
n : index(N)
z_n, x_n, a : real
z_1 ~ \mathcal{N}(0, 1)
z_n ~ \mathcal{N}(a z_{n-1}, 1) where n > 1
x_n ~ \mathcal{N}(z_n, 2)
"""


@pytest.mark.parametrize(
    ("truth", "near_miss"),
    [
        (r"x_1 \perp x_2 \mid z_2", r"x_1 \perp x_2"),
        (r"x_1 \not\perp x_2", r"x_1 \not\perp x_2 \mid z_1"),
        (
            r"x_n \perp x_1, \ldots, x_{n-1} \mid z_n",
            r"z_n \perp x_1, \ldots, x_{n-1} \mid x_n",
        ),
    ],
)
def test_independence_follows_the_graph(check, truth, near_miss):
    assert check(f"$${truth}$$", CHAIN).status == 0
    assert check(f"$${near_miss}$$", CHAIN).verdicts == ["false"]


def test_it_cannot_be_assumed(check):
    assert check(r"$$x_1 \perp x_2 \Rightarrow a = 0$$", CHAIN).status == 2
