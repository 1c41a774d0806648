"""Functions that call one another more often than the checker will follow."""


def doubling(count):
    lines = [
        rf"$f_{{{n + 1}}}(x) \equiv f_{{{n}}}(x + 1) + f_{{{n}}}(x - 1)$" for n in range(count)
    ]
    return "\n\n".join([r"$f_0(x) \equiv x$", *lines, f"$f_{{{count}}}(x) = 2^{{{count}}} x$"])


def test_a_few_doublings_are_checked_and_thirty_are_refused(check):
    assert check(doubling(4), "x : real").verdicts[-1] == "checked"
    assert "calls of other functions" in check(doubling(30), "x : real").details
