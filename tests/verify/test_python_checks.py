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


@pytest.mark.parametrize(("square", "verdict"), [("9", "python"), ("8", "false")])
def test_names_mean_what_they_do_in_the_section_of_the_step(check, tmp_path, square, verdict):
    (tmp_path / "book.toml").write_text('title = "Notes"\npython = true\n')
    text = f"""
        ## A vector

        ```check
        a : vector(2)
        ```

        ## A number

        ```check
        a : real
        ```

        $a^2 = {square} % by f$

        ```python check
        def f(left, right):
            assert left({{"a": 3}}) == right({{"a": 3}})
        ```
    """
    assert check(text).verdicts == [verdict]
