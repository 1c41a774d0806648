"""Every printed relation sign ends as a step, as a condition of one, or as an error."""

import pytest

from stepcheck.cli import main

NAMES = "x, y : real\nN : size\nj, k : index(N)\nv_k : real"


def display(check, formula):
    return check(f"$$\n{formula}\n$$", NAMES)


@pytest.mark.parametrize(
    ("formula", "conditions"),
    [
        (r"|x| = x, \quad x > 0", [["x > 0"]]),
        (r"|x| = x \quad (0 < x < 2\pi)", [[r"0 < x < 2 \pi"]]),
        (r"\lfloor x \rfloor = 0, \quad x \in [0, 1)", [[r"x \in[0, 1)"]]),
        (r"|x y| = x y \text{ for } x y > 0", [["x y > 0"]]),
        (r"|x| + |y| = x + y \text{ for } x, y > 0", [["x > 0", "y > 0"]]),
        (
            r"|x| = x \text{ for } x > 0 \text{ and } |y| = y \text{ for } y > 0",
            [["x > 0"], ["y > 0"]],
        ),
        (r"|x| &= x && \text{if } x > 0 \\ |x| &= -x && \text{if } x < 0", [["x > 0"], ["x < 0"]]),
        (r"|x| &= x && x > 0 \\ &= -|x| && x < 0", [["x > 0"], ["x < 0"]]),
        (r"\delta_{jk} = 0, \quad j \ne k", [[r"j \ne k"]]),
        (r"\delta_{1k} = 0, \quad k = 2, 3, \ldots", [[r"2 \le k"]]),
        (r"x &= x && \text{for all } x \\ y &= y", [[], []]),
        (r"\delta_{1k} = 0 \quad (k = 2, \ldots, N)", [[r"2 \le k \le N"]]),
        (r"2x = 2 \Rightarrow x = 1", [["2x = 2"]]),
    ],
)
def test_conditions_are_reported_with_their_steps(check, formula, conditions):
    result = display(check, formula)
    assert result.status == 0, result.details
    assert [step["conditions"] for step in result.steps] == conditions


@pytest.mark.parametrize(
    "formula",
    [
        r"|x| &= x && \text{for } x > 0 \\ y^2 &\ge 1",
        r"|x| &= x && \text{for } x > 0 \\ &= 2x",
        r"|x| = x \text{ for } x > 0, \qquad (x + y)^2 = x^2 + y^2",
        r"x^2 \ge 0, \quad \text{hence} \quad x \ge 0",
        r"x^2 \ge 0 \quad \text{and} \quad x \ge 0",
        r"x^2 \ge 0, \quad |x| < 1",
        r"x^2 \ge 0, \quad x \ge 0 \text{ for all } x",
        r"|x| = x \text{ for } x > 0; e^x \ge 2 + x",
        r"E \equiv x^2 - 1, \quad E \ge 0",
        r"k = k, \quad k \ge 2k",
        r"\lfloor x \rfloor = 1, \quad x \in [0, 1)",
        r"\begin{cases} x + x &= 2x \\ x x &= 2x \end{cases}",
        r"\underbrace{x + x}_{= 3x} + y = 2x + y",
        r"\underbrace{x + x}_{\ge 0}",
        r"x^2 = 1 \Rightarrow x = 1",
        r"x y > 0 \Rightarrow x > 0, \quad y > 0",
        r"x = 1 \iff x^2 = 1",
        r"x = 1 \Leftarrow x^2 = 1",
        r"x = 1 \Rightarrow x^2 = 1 \Rightarrow x^3 = 1",
        r"x = 1 \Rightarrow x^2 = 1, \qquad y^2 = 1 \Rightarrow y = 1",
        r"(x \pm y)^2 = x^2 + 2 x y + y^2",
    ],
)
def test_a_false_claim_is_not_taken_for_a_condition(check, formula):
    result = display(check, formula)
    assert (result.status, "false" in result.verdicts) == (1, True), result.details


@pytest.mark.parametrize(
    ("formula", "steps"),
    [
        (r"\begin{cases} x + x &= 2x \\ x x &= x^2 \end{cases}", 2),
        (r"\underbrace{x + x}_{= 2x} + y = 2x + y", 2),
        (r"\underbrace{x + x}_{\equiv u} + y = u + y", 2),
        (r"x + 1 = 2 \iff x = 1", 2),
        (r"x^2 = 1 \Leftarrow x = 1", 1),
        (r"x > 0, \quad y > 0 \quad \implies \quad x y > 0", 1),
        (r"x + y = 1, \quad x - y = 0 \quad \implies \quad 2x = 1", 1),
        (r"& 2x + 2 = 4 \\ \Rightarrow{} & x + 1 = 2 \\ \Rightarrow{} & x = 1", 2),
        (r"x^2 = 4 \Rightarrow x = \pm 2", 1),
        ("2x = 2 % assume\n$$\n\n$$\n\\Rightarrow x = 1", 2),
        ("x y = 0 % assume; #h\n\\\\ y = 0, \\quad x > 0 % from h", 2),
    ],
)
def test_true_claims_in_those_places_pass(check, formula, steps):
    result = display(check, formula)
    assert (result.status, len(result.steps)) == (0, steps), result.details


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (r"$$ |x| = x \\ \text{for } x > 0 $$", "follows no claim"),
        (r"$\text{for } x > 0, \quad |x| = x$", "follows no claim"),
        (r"$x = x \text{ (since y = 2y)}$", "is no step"),
        (r"$x \overset{y = 2y}{=} x$", "is no step"),
        (r"$\overline{x = 2x}$", "is no step"),
        (r"$\text{the sum} = \text{the product}$", "is no step"),
        ("$$ \\{ x = 2x \\} \\\\ y = y \\\\ y = 1 % say\n$$", "is no step"),
        (r"$\Rightarrow x = x$", "no relation stands before"),
        (r"$|x| = x \text{ for } x > 0, e^x \ge 2 + x$", "could be another"),
        ("$$x$$\n\n=\n\n$$2x$$", "runs on"),
        ("$x$ $=$ $2x$", "runs on"),
        ("$x$ = $2x$", "runs on"),
        ("$x$ = 2", "runs on"),
        ("$x = x$ $+ y$", "runs on"),
        ("$x = x$ + 1", "runs on"),
        ("$$x = x$$\n\n$$+ y$$", "runs on"),
        ("| a | b | c |\n|-|-|-|\n| $x$ | $=$ | $2x$ |", "runs on"),
        ("```{eval-rst}\n.. math:: x = 2x\n```", "not read"),
        (":::{eval-rst}\n.. math:: x = 2x\n:::", "not read"),
    ],
)
def test_a_sign_that_has_no_place_is_refused(check, text, cause):
    result = check(text, NAMES)
    assert result.status == 2
    assert cause in result.details


def test_prose_may_talk_about_a_sign(check):
    assert check(r"Here $\le$ is strict, and <b>$x = x$</b> - as we saw.", NAMES).status == 0


@pytest.mark.parametrize(
    "place",
    [
        "```{note}\n$CLAIM$\n```",
        "````{prf:theorem} On $CLAIM$\n:label: a\n\nText.\n````",
        "````{tip}\n```{math}\nCLAIM\n```\n````",
        "```{math}\n:label: a\nCLAIM\n```",
        "- a\n  ```{figure} a.png\n  :alt: b\n\n  So $CLAIM$.\n  ```",
        "So {math}`CLAIM`.",
        ":::{note}\n$CLAIM$\n:::",
        "## On $CLAIM$",
        "<div>\n$CLAIM$\n</div>",
        "Text.[^a]\n\n[^a]: So $CLAIM$.",
        "| a |\n|-|\n| $CLAIM$ |",
    ],
)
def test_formulas_are_read_wherever_they_are_printed(check, place):
    assert check(place.replace("CLAIM", "x + x = 2x"), NAMES).verdicts == ["checked"]
    assert check(place.replace("CLAIM", "x + x = 3x"), NAMES).verdicts == ["false"]


def test_a_code_cell_holds_no_formulas(check):
    assert check("$x = x$\n\n```{python}\nlabel = '$x = 2x$'\n```", NAMES).verdicts == ["checked"]


@pytest.mark.parametrize(("in_book", "status"), [(False, 2), (True, 0)])
def test_a_file_that_is_not_read_is_named(tmp_path, capsys, in_book, status):
    (tmp_path / "a.md").write_text("$1 + 1 = 2$")
    (tmp_path / "b.mdx").write_text("$1 + 1 = 3$")
    if in_book:
        (tmp_path / "book.toml").write_text('title = "T"')
    assert main(["check", str(tmp_path)]) == status
    assert "b.mdx" in "".join(capsys.readouterr())
