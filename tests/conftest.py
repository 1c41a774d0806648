import json
from dataclasses import dataclass
from textwrap import dedent

import pytest

from stepcheck.cli import main


@dataclass
class Result:
    status: int
    steps: list

    @property
    def verdicts(self):
        return [step["verdict"] for step in self.steps]

    @property
    def failures(self):
        return [step for step in self.steps if step["verdict"] in ("false", "error")]

    @property
    def details(self):
        return "\n".join(step["detail"] for step in self.failures)


@pytest.fixture
def check(tmp_path, capsys):
    """Runs `stepcheck check --json` on a file with this text, and these declarations if given."""

    def run(text, declarations="", *options, name="notes.md"):
        block = f"```check\n{dedent(declarations)}\n```\n\n" if declarations else ""
        (tmp_path / name).write_text(block + dedent(text), encoding="utf-8")
        status = main(["check", "--json", *options, str(tmp_path / name)])
        return Result(status, json.loads(capsys.readouterr().out)["steps"])

    return run
