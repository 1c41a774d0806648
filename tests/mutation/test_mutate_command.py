"""`stepcheck mutate`."""

import json

import pytest


def test_mutation_finds_the_formula_that_nothing_checks(tmp_path, run):
    path = tmp_path / "notes.md"
    path.write_text(
        "```check\na, b : positive\n\\mathbf{S} : spd(2)\n```\n"
        "$c \\equiv a + 2$, $(a + b)^2 = a^2 + 2ab + b^2$, $\\mathbf{S}^T \\mathbf{S}^{-1} = \\mathbf{I}$"
    )
    status, told = run("mutate", "--json", path)
    found = json.loads(told)
    by_fate = {
        fate: {(m["span"]["column"] < 18, m["kind"]) for m in found["mutants"] if m["fate"] == fate}
        for fate in ("survived", "caught", "equivalent")
    }
    assert status == 1
    assert by_fate["survived"] == {(True, kind) for kind in ("sign", "coefficient", "dropped term")}
    assert {kind for _, kind in by_fate["caught"]} >= {"sign", "exponent", "dropped inverse"}
    assert (False, "dropped transpose") in by_fate["equivalent"]
    assert [idle["restriction"] for idle in found["idle"]] == ["positive"]


def test_mutation_reaches_definitions_and_assumptions(example, run):
    mutants = json.loads(run("mutate", "--json", example / "1.2.md")[1])["mutants"]
    assert {m["span"]["line"] for m in mutants if m["fate"] == "caught"} >= {18, 21, 29}


def test_a_typo_that_changes_the_shape_of_an_unused_name_survives(tmp_path, run):
    path = tmp_path / "notes.md"
    path.write_text(
        "```check\n\\mathbf{u}, \\mathbf{v} : vector(3)\n```\n$c \\equiv \\mathbf{u}^T \\mathbf{v}$"
    )
    status, told = run("mutate", "--json", path)
    fates = {m["change"]: m["fate"] for m in json.loads(told)["mutants"]}
    assert status == 1
    assert fates["\\mathbf{v} -> (nothing)"] == "survived"


def test_an_orthogonal_matrix_commutes_with_its_transpose(tmp_path, run):
    path = tmp_path / "notes.md"
    path.write_text(
        "```check\n\\mathbf{R} : orthogonal(2)\n\\mathbf{A} : matrix(2, 2)\n```\n"
        "$\\mathbf{B} \\equiv \\mathbf{R} \\mathbf{R}^T$\n\n"
        "$\\mathbf{C} \\equiv \\mathbf{A} \\mathbf{A}^T$"
    )
    mutants = json.loads(run("mutate", "--json", path)[1])["mutants"]
    equivalent = [(m["span"]["line"], m["kind"]) for m in mutants if m["fate"] == "equivalent"]
    assert equivalent == [(5, "swapped factors")]


@pytest.mark.parametrize("fields", ['step = "a"\nchanges = 1', 'step = 1\nchanges = ["a"]'])
def test_a_reason_of_the_wrong_type_is_refused(tmp_path, run, fields):
    (tmp_path / "book.toml").write_text('title = "Notes"')
    (tmp_path / "a.md").write_text("```check\na : real\n```\n$a^2 + 2 \\ge 0$")
    (tmp_path / "mutants.toml").write_text(f'[[mutants]]\npage = "a"\nwhy = "w"\n{fields}')
    status, told = run("mutate", tmp_path)
    assert (status, "mutants.toml" in told) == (2, True)
