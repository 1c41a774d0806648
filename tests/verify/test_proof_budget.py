"""A proof's budget is counted, so a mark depends on the step alone."""

import pytest

NAMES = "a, b, c, d : positive"


@pytest.mark.parametrize(("power", "verdict"), [(3, "proved"), (60, "checked")])
def test_a_proof_with_too_many_terms_is_not_tried(check, power, verdict):
    total = "(a + b + c + d)"
    formula = f"{total}^{{{power}}} (a + 1) = {total}^{{{power}}} a + {total}^{{{power}}}"
    assert check(f"${formula}$", NAMES, "--prove").verdicts == [verdict]


def test_the_count_of_calls_stops_what_the_terms_do_not(check, monkeypatch):
    monkeypatch.setattr("stepcheck.verify.checks.proof_budget.MAX_CALLS", 50)
    assert check("$(a + b)^2 = a^2 + 2ab + b^2$", NAMES, "--prove").verdicts == ["checked"]
