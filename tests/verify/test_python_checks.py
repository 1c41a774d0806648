"""A Python check cannot pass a step by testing half of it."""

import pytest

BLOCK = """
```python check
def f(left, right):
    for n in range(1, 5):
        gap = left({"N": n}) - right({"N": n})
        assert TEST
```
"""


@pytest.mark.parametrize(
    ("formula", "test", "verdict"),
    [
        ("N = N + 0", "abs(gap) < 1e-9", "python"),
        ("N = N + 1", "gap < 1e-9", "false"),
        ("N = N + 1", "abs(gap + 1) < 1e-9", "false"),
        ("N = N + 0", "gap < 1e-9", "error"),
        (r"N \le N + 1", "gap <= 0", "python"),
        (r"N \le N + 0", "gap >= 0", "error"),
    ],
)
def test_the_printed_relation_and_both_directions(check, tmp_path, formula, test, verdict):
    (tmp_path / "book.toml").write_text('title = "Notes"\npython = true\n')
    text = f"${formula} % by f$\n" + BLOCK.replace("TEST", test)
    assert check(text, "N : size").verdicts == [verdict]
