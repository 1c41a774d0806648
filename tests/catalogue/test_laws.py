def test_a_law_with_only_a_density_is_integrated(check):
    names = "x, b : positive\nx ~ exponential(b)"
    text = r"$\mathbb{E}[x] = 1 / b$ but not $\mathbb{E}[x] = b$"
    assert check(text, names).verdicts == ["checked", "false"]
