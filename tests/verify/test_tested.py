import pytest

from stepcheck.cli import main

DECLARED = "x : real tested x > 0\ny : real\nD : size\n\\mathbf{A}, \\mathbf{B} : matrix(D, D)"
COMMUTING = r"$\mathbf{A} \mathbf{B} = \mathbf{B} \mathbf{A} % tested D = 1$"


@pytest.mark.parametrize(
    ("text", "tested"),
    [
        (r"$|x| = x$ and $y + y = 2y$", [True, False]),
        (r"$f \equiv |x|$ and $f^2 = x |x|$", [False, True]),
        (r"$f \equiv |y| % tested y > 0$ and $f = y$", [False, True]),
        (r"$y = x % assume; #a$ so $|y| = y % from a$", [False, True]),
        (r"$y^2 = 4 % assume; #a; tested y > 0$ so $y = 2 % from a$", [False, True]),
        (r"$|y| = y % goal; #g$ as $|y| = 2y - y % tested y > 0; proves g$", [True, True]),
        (r"$\int e^{-x^2} \, \mathrm{d}x = \sqrt{\pi}$", [False]),
        (r"$y + y = 2y % tested D = 1$", [False]),
        (COMMUTING, [True]),
    ],
)
def test_the_steps_that_are_narrowed_say_so(check, text, tested):
    result = check(text, DECLARED)
    assert result.status == 0, result.details
    assert [step.get("tested", False) for step in result.steps] == tested


def test_a_narrowed_step_can_still_be_false(check):
    assert check("$|x| = -x$", DECLARED).verdicts == ["false"]


def test_only_a_general_proof_counts(check):
    result = check(r"$\sqrt{x^2} = x$ and $y + y = 2y % tested y > 0$", DECLARED, "--prove")
    assert result.verdicts == ["checked", "proved"]


@pytest.mark.parametrize(("ceiling", "status"), [(0, 2), (1, 0)])
def test_a_book_caps_them(tmp_path, ceiling, status):
    (tmp_path / "book.toml").write_text(f'title = "T"\nmax_tested = {ceiling}\n')
    (tmp_path / "page.md").write_text(f"```check\n{DECLARED}\n```\n\n{COMMUTING}\n")
    assert main(["check", str(tmp_path)]) == status
