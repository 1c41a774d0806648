"""A proof's budget is counted, so a mark depends on the step alone."""

import pytest

NAMES = "a, b, c, d : positive"


@pytest.mark.parametrize(("power", "verdict"), [(2, "proved"), (20, "checked")])
def test_a_proof_with_too_many_terms_is_not_tried(check, power, verdict):
    formula = (
        f"(a + b + c + d)^{{{2 * power}}} = ((a + b)^2 + (c + d)(2a + 2b + c + d))^{{{power}}}"
    )
    assert check(f"${formula}$", NAMES, "--prove").verdicts == [verdict]


def test_the_count_of_calls_stops_what_the_terms_do_not(check, monkeypatch):
    monkeypatch.setattr("stepcheck.verify.checks.proof_budget.MAX_CALLS", 50)
    assert check("$(a + b)^2 = a^2 + 2ab + b^2$", NAMES, "--prove").verdicts == ["checked"]
