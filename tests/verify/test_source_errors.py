"""False formulas from other solutions: a right and a wrong file that differ only in the slip."""

import json
import re
from pathlib import Path

import pytest

from stepcheck.cli import main

FOLDER = Path(__file__).parent / "source_errors"
PAIRS = sorted({path.name.split(".")[0] for path in FOLDER.glob("*.md")})

# A clash of shapes, an unknown symbol or a divergent integral leaves no value to compare.
REFUSED = {"constraint-transposed", "transpose-dropped", "look-alike-symbol", "wrong-differential"}


def check(path, capsys):
    status = main(["check", "--json", str(path)])
    return status, json.loads(capsys.readouterr().out)["steps"]


@pytest.mark.parametrize("pair", PAIRS)
def test_right_form_passes(pair, capsys):
    status, steps = check(FOLDER / f"{pair}.right.md", capsys)

    assert status == 0
    assert any(step["verdict"] in {"checked", "proved"} for step in steps)


@pytest.mark.parametrize("pair", PAIRS)
def test_wrong_form_fails_at_the_slip(pair, capsys):
    path = FOLDER / f"{pair}.wrong.md"
    (line,) = re.findall(r"<!-- fails on line (\d+) -->", path.read_text(encoding="utf-8"))

    status, steps = check(path, capsys)

    failures = [step["line"] for step in steps if step["verdict"] in {"false", "error"}]
    assert status == (2 if pair in REFUSED else 1)
    assert min(failures) == int(line)
