"""`scan` confirms steps under a guess, and asks about those that one edit would mend."""

import json

import pytest


@pytest.fixture
def scan(tmp_path, run):
    def scanned(*formulas):
        path = tmp_path / "notes.md"
        path.write_text("\n\n".join(f"$$\n{formula}\n$$" for formula in formulas))
        status, output = run("scan", "--json", path)
        assert status == 0
        return json.loads(output)["steps"]

    return scanned


@pytest.mark.parametrize(
    "formulas",
    [
        [r"\log \frac{a b}{c} = \log a + \log b - \log c"],
        [r"\sum_{i=1}^n (x_i - \bar{x})^2 = \sum_{i=1}^n x_i^2 - n \bar{x}^2"],
        [r"(y - X b)^T (y - X b) = y^T y - 2 b^T X^T y + b^T X^T X b"],
        [r"\mathrm{E}[(X - a)^2] = \mathrm{E}(X^2) - 2 a \mathrm{E}(X) + a^2"],
        [r"\int p(x) (c f(x) + g(x)) \, dx = c \int p(x) f(x) \, dx + \int p(x) g(x) \, dx"],
        [r"\int_0^\infty x e^{-b x} \, dx = \frac{1}{b^2}"],
        [r"\mathrm{Gam}(x; 1, b) = b e^{-b x}"],
        [r"s = a + b", r"s^2 - a^2 = b^2 + 2 a b"],
        [r"f(x) = x^2 + 1", r"f(2 t) = 4 t^2 + 1"],
        [r"a x + b = c", r"a x = c - b"],
        [r"\ln 2 = 0.693"],
        [r"3 x + 5 = 2 x - 1", r"3 x - 2 x = -1 - 5"],
        [r"\mathrm{Var}(X + Y) = \mathrm{Var}(X) + \mathrm{Var}(Y) + 2 \mathrm{Cov}(X, Y)"],
        [r"f(x) = x^3 + 2 x", r"f'(x) = 3 x^2 + 2"],
    ],
)
def test_a_true_step_is_confirmed_with_its_guess(scan, formulas):
    last = scan(*formulas)[-1]
    assert (last["verdict"], "guessing" in last["detail"]) == ("confirmed", True)


@pytest.mark.parametrize(
    ("formulas", "question"),
    [
        ([r"(a + b)^2 = a^2 + 3 a b + b^2"], "should `3` on the right be `2`?"),
        ([r"\log \frac{a}{b^2} = \log a + 2 \log b"], "should `+` on the right be `-`?"),
        ([r"(A B)^T x = B^T A x + 0 x"], "should `A` on the right be `A^{\\mathrm{T}}`?"),
        ([r"\sin(a + b) = \sin a \cos b + \cos a \cos b"], "be `\\sin`?"),
        ([r"m = a_0 + 2 a_1 + b", r"m = a_0 + 2 a_0 + b"], "differs from line 2"),
        ([r"\sum_{i=1}^n (a x_i + b) = a \sum_{i=1}^n x_i + b"], "be `n b`?"),
        ([r"(A B)^{-1} (A B)^T = A^{-1} B^{-1} B^T A^T"], "be `B^{- 1} A^{- 1}`?"),
        ([r"(y - X w)^T (y - X w) = y^T y - 2 y X w + w^T X^T X w"], "be `y^{\\mathrm{T}}`?"),
        ([r"(a + b)^T (a + b) = a^T a + 2 a b + b^T b"], "be `a^{\\mathrm{T}}`?"),
        ([r"E[a X + b Y] = a E[X] - b E[Y]"], "should `-` on the right be `+`?"),
        ([r"L = (y - w x)^2", r"\frac{\partial L}{\partial w} = 2 (y - w x) x"], "be `- 2`?"),
        ([r"a x = c - b", r"x = \frac{c + b}{a}"], "be `-`?\nIt then follows from line 2"),
    ],
)
def test_a_typo_is_a_question_with_its_mend(scan, formulas, question):
    last = scan(*formulas)[-1]
    assert (last["verdict"], question in last["detail"]) == ("suspect", True)


def test_a_mean_that_has_its_own_letter_is_no_suspect(scan):
    assert scan(r"E[X^2 - 2 a X + a^2] = a^2 - 2 a m + E[X^2]")[-1]["verdict"] == "unknown"


def test_a_slip_in_a_chain_is_asked_about_once(scan):
    found = scan(r"(a + b)^2 - b^2 = a^2 - 2 a b = a (a + 2 b)")
    assert [step["verdict"] for step in found] == ["suspect", "unknown"]


@pytest.mark.parametrize(
    "formulas",
    [
        [r"E = m c^2"],
        [r"E = m c^2", r"E = m \cdot c^2"],
        [r"k = 1", r"k x^2 + y = x^2 + y + 0 z"],
        [r"x^T A B x = x^T B A x + x^T C x"],
        [r"\mathrm{E}[X Y] = \mathrm{E}[X] \mathrm{E}[Y]"],
        [r"\unknown{x} = 1"],
    ],
)
def test_a_definition_a_restatement_or_a_special_case_is_not_confirmed(scan, formulas):
    assert scan(*formulas)[-1]["verdict"] != "confirmed"


@pytest.mark.parametrize(
    "formulas",
    [
        [r"f(x) = x^2 + 3 x", r"f(x) = \frac{1}{2} x^2 + 3 x"],
        [r"y = a x + b + 2 u", r"y = a x + b + 2 w"],
        [r"a^2 + b - c_1 = a^2 + b - c_2"],
        [r"c1 = 1", r"c2 = 1"],
        [
            r"\frac{df}{dx} = \lim_{h \to 0} \frac{f(x + h) - f(x)}{h}",
            r"\frac{df}{dx} = \frac{d}{dx} f",
        ],
    ],
)
def test_a_name_that_is_used_anew_is_no_suspect(scan, formulas):
    assert scan(*formulas)[-1]["verdict"] != "suspect"


def test_it_prints_the_suspects_and_the_counts_and_changes_nothing(tmp_path, run):
    text = "$$(a + b)^2 = a^2 + 3 a b + b^2$$ and $a + a = 2 a$, $c = a$\n"
    (path := tmp_path / "notes.md").write_text(text)
    status, output = run("scan", tmp_path)
    assert (status, path.read_text()) == (0, text)
    assert output.startswith(f"{path}:1:13: suspect: should")
    assert output.endswith("1 confirmed, 1 suspect, 1 unknown\n")


def test_only_a_path_that_cannot_be_read_fails(tmp_path, run):
    (tmp_path / "open.md").write_text("$$ a = b\n")
    assert run("scan", tmp_path / "open.md")[0] == 0
    assert run("scan", tmp_path / "missing.md")[0] == 2
