"""A goal may print its remainder, and is then held to that rate."""

STEP = r"$e^x = 1 + x + O(x^2) % as x -> 0; proves g$"


def delivering(check, goal):
    return check(f"${goal} % goal; #g$: {STEP}", "x : real")


def test_a_goal_with_a_remainder_is_delivered(check):
    assert delivering(check, "e^x = 1 + x + O(x^2)").verdicts == ["goal", "checked"]


def test_a_goal_with_a_faster_rate_is_refuted(check):
    assert "false" in delivering(check, "e^x = 1 + x + O(x^3)").verdicts


def test_an_expansion_does_not_deliver_an_exact_goal(check):
    assert delivering(check, "e^x = 1 + x").status != 0
