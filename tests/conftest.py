import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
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


@pytest.fixture(autouse=True)
def no_progress_lines(monkeypatch):
    """They would make what a command prints depend on the speed of the machine."""
    monkeypatch.setattr("stepcheck.terminal.PROGRESS_SECONDS", float("inf"))


@pytest.fixture
def run(capsys):
    """Runs a `stepcheck` command, for its exit status and all that it prints."""

    def command(*arguments):
        status = main(list(map(str, arguments)))
        captured = capsys.readouterr()
        return status, captured.out + captured.err

    return command


@pytest.fixture
def example(tmp_path, run, monkeypatch):
    """The tutorial's book, in the current folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("STEPCHECK_CACHE", raising=False)
    assert run("new", "--book", "my notes")[0] == 0
    return Path("my notes")


@pytest.fixture
def change():
    def replace(path, old, new):
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new), encoding="utf-8")

    return replace


@pytest.fixture
def python():
    def process(*arguments, **options):
        command = [sys.executable, *arguments]
        return subprocess.run(command, capture_output=True, text=True, **options)

    return process
