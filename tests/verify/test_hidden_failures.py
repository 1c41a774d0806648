def test_a_call_cannot_freeze_a_tied_symbol(check):
    given = r"With $y = x^2 % assume; #h$ and $g(x) \equiv x y$, "
    assert check(given + "$g(x) = x^3 % from h$.", "x, y : real").status == 0
    assert "ties y to x" in check(given + "$g(2) = 2 y % from h$.", "x, y : real").details


def test_a_recursion_is_followed_for_hundreds_of_members(check):
    given = r"$a_1 \equiv 1, \qquad a_n \equiv a_{n-1} + 1/n, \quad n = 2, \ldots, N$, so "
    assert check(given + r"$a_n \le 1 + \ln n$", "N : size\nn : index(N)").status == 0
    assert "false" in check(given + "$a_n < 7$", "N : size\nn : index(N)").verdicts


def test_a_sequence_that_converges_stays_short_of_its_limit(check):
    given = r"$a_1 \equiv 1, \qquad a_n \equiv \sqrt{2 + a_{n-1}}, \quad n = 2, \ldots, N$, so "
    assert check(given + "$a_n < 2$", "N : size\nn : index(N)").status == 0
    assert "false" in check(given + "$a_n < 1.999$", "N : size\nn : index(N)").verdicts


def test_only_a_true_tie_refutes_a_strict_bound_on_a_sequence(check):
    names, steps = "N : size\nn : index(N)", r", \quad n = 2, \ldots, N$, so "
    heron = r"$a_1 \equiv 2, \qquad a_n \equiv a_{n-1} / 2 + 1 / a_{n-1}" + steps
    assert check(heron + r"$a_N > \sqrt{2}$", names).status == 0
    thirds = r"$a_1 \equiv 1/3, \qquad a_n \equiv a_{n-1} + 1/3" + steps
    assert check(thirds + "$a_n < n / 3$", names).verdicts[-1] == "false"


def test_a_gaussian_chain_is_followed_past_its_first_members(check):
    names = r"""
        N : size
        n : index(N)
        w_n : real
        w_1 ~ \mathcal{N}(0, 1)
        w_n ~ \mathcal{N}(w_{n-1}, 1) where n > 1
    """
    assert check(r"$\operatorname{var}[w_n] \le N$", names).status == 0
    assert check(r"$\operatorname{var}[w_n] < 50$", names).verdicts == ["false"]


def test_a_far_range_does_not_hide_a_tail(check):
    far = "x : interval(800, 900)"
    assert check(r"$\ln(1 + e^x) = x + \ln(1 + e^{-x})$", far).status == 0
    assert check(r"$\ln(1 + e^x) = x$", far).verdicts == ["false"]
    assert check(r"$\tanh x = 1, \quad x > 300$", "x : real").verdicts == ["false"]


def test_a_python_check_of_unequal_sides_is_tested_where_it_looked(check, tmp_path):
    (tmp_path / "book.toml").write_text('title = "Notes"\npython = true\n')
    block = '\n\n```python check\ndef t(left, right):\n    assert left({"x": 2}) != right({"x": 4})\n```'
    assert check(r"$x \ne x + 1 % by t$" + block, "x : real").status == 0
    assert check(r"$x \ne x % by t$" + block, "x : real").verdicts == ["false"]


def test_a_costly_inequality_still_gets_wide_points(check):
    given, names = r"$w e^w = x % def for w$, so ", "x, w : positive"
    assert check(given + r"$w \le \ln(1 + x)$", names).status == 0
    assert check(given + r"$w \le 1 + \ln(1 + x) / 2$", names).verdicts[-1] == "false"


def test_a_step_that_python_decides_can_be_cited(check, tmp_path):
    (tmp_path / "book.toml").write_text('title = "Notes"\npython = true\n')
    text = """
        $c = K! % by count; #c$, so $@ % from c$.

        ```python check
        def count(left, right):
            assert left({"K": 3, "c": 6}) == right({"K": 3, "c": 6})
        ```
    """
    names = "K : size\nc : real"
    assert check(text.replace("@", "c / K = (K - 1)!"), names).verdicts == ["python", "checked"]
    assert check(text.replace("@", "c / K = K!"), names).verdicts == ["python", "false"]
