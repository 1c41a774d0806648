"""Which chain delivers a goal, and under which hypotheses."""

DECLARATIONS = "x, y : real"


def test_a_goal_must_hold_beyond_the_cases_of_the_chain_that_spells_it_out(check):
    text = "$$|x| = x \\tag{1} % goal\n$$\n\n$$|x| = \\sqrt{x^2} = x, \\quad x > 0 % proves 1\n$$\n"
    assert check(text, DECLARATIONS).verdicts == ["goal", "checked", "false"]


def test_a_chain_may_end_in_another_spelling_of_the_goal(check):
    text = "$$x (x + y) = x^2 + x y \\tag{1} % goal\n$$\n\n$$(x + y) x = y x + x^2 % proves 1\n$$\n"
    assert check(text, DECLARATIONS).verdicts == ["goal", "checked"]
