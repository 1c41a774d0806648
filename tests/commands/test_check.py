"""`stepcheck check`: what it takes, and what it prints."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

SPRING, TYPO = "&= -m \\omega^2 A", "&= -m \\omega A"


@pytest.mark.parametrize("text", [None, "", "Only prose and $x$.", b"\xff\xfe$"])
def test_a_file_with_nothing_to_check_is_an_error(tmp_path, run, text):
    path = tmp_path / "notes.md"
    if text is not None:
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    status, told = run("check", path)
    assert status == 2
    assert told.startswith(f"{path}:1:1: error")


def test_a_plain_check_loads_neither_scipy_nor_sympy(example, python):
    code = "import sys, stepcheck.cli as c; c.main(['check', 'my notes']); print(*sys.modules)"
    assert not {"scipy", "sympy"} & set(python("-c", code).stdout.split())


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_and_progress_follow_the_terminal(example, no_color, coloured, change):
    change(example / "1.1.md", SPRING, TYPO)
    ours, theirs = pytest.importorskip("pty").openpty()
    env = os.environ | {"NO_COLOR": no_color, "TERM": "xterm"}
    command = [sys.executable, "-m", "stepcheck", "check", "."]
    subprocess.run(command, stdout=theirs, stderr=theirs, env=env)
    told = os.read(ours, 65536).decode()
    assert "1 of 3 files" in told
    assert ("\x1b[" in told) == coloured


def test_a_long_run_shows_progress_in_a_log_and_a_short_one_does_not(example, run, monkeypatch):
    assert " of 3 files" not in run("check", "--no-cache", example)[1]
    monkeypatch.setattr("stepcheck.terminal.PROGRESS_SECONDS", -1)
    assert run("check", "--no-cache", example)[1].endswith("1 of 3 files\n2 of 3 files\n")


def test_ceilings_apply_to_every_book_that_a_run_covers(example, run, change):
    change(example / "1.2.md", "&\\ge 0.", "&\\ge 0. % skip: later")
    assert run("check", ".")[0] == 0
    change(example / "book.toml", "title =", "max_skips = 0\ntitle =")
    pages = list(example.glob("*.md"))
    for paths in (["."], [example], pages, [example, example.resolve()]):
        status, told = run("check", *paths)
        assert (status, told.count("has 1 `skip` notes")) == (2, 1)
    assert run("check", example / "1.2.md")[0] == 0


def test_the_hook_takes_books_only(example, run, change):
    hooks = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"
    (hook,) = yaml.safe_load(hooks.read_text())
    command = [*hook["entry"].split()[1:], *hook["args"]]
    Path("install.md").write_text("It goes into $HOME.")
    assert (run("check", ".")[0], run(*command)[0]) == (2, 0)
    change(example / "1.1.md", SPRING, TYPO)
    assert run(*command)[0] == 1
    assert all(re.search(hook["files"], name) for name in ("a.md", "a.Rmd", "a.ipynb", "a.tex"))


def test_a_translation_that_is_named_must_have_its_originals_formulas(example, run):
    for name in ("a.md", "a.ja.md"):
        (example / name).write_text("$1 + 1 = 2$\n")
    settings = example / "book.toml"
    settings.write_text(settings.read_text() + "\n[editions.ja]\n")
    translation = example / "a.ja.md"
    assert (run("stamp", translation)[0], run("check", translation)[0]) == (0, 0)
    translation.write_text(translation.read_text() + "\n$1 + 1 = 3$\n")
    status, told = run("check", translation)
    assert (status, "a.ja.md:" in told) == (2, True)


def test_a_page_of_a_book_may_be_all_words(tmp_path, run):
    page = tmp_path / "1.1.md"
    page.write_text("An answer in words, about $x$.")
    assert run("check", page)[0] == 2
    (tmp_path / "book.toml").write_text('title = "N"')
    assert run("check", page) == (0, "no steps to check\n")
    assert run("check", tmp_path / "1.2.md")[0] == 2
