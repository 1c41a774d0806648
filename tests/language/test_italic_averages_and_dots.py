"""Spellings of lecture notes: `E[X]` and `Var(X)` in italics, and Newton's dots."""

import pytest

RANDOM = "X, a : real\nX ~ \\mathcal{N}(a, 1)"


@pytest.mark.parametrize(
    ("text", "declarations", "verdict"),
    [
        (r"$E[X^2] = Var(X) + E(X)^2$", RANDOM, "checked"),
        (r"$E[X^2] = Var(X)$", RANDOM, "false"),
        (r"$E[X] = X$", "X : real", "error"),
        (r"$x(t) \equiv t^3$, $\ddot{x}(t) + \dot{x}^2 = 6 t + 9 t^4$", "t : real", "checked"),
        (r"$x(t) \equiv t^3$, $\dot{x}(2 t) = 24 t^2$", "t : real", "false"),
        (r"$\dot{x} = 0$", "x : real", "error"),
    ],
)
def test_they_are_read_only_where_nothing_else_is_meant(check, text, declarations, verdict):
    assert check(text, declarations).verdicts[-1] == verdict
