"""`stepcheck build`, apart from what it prints on the page."""

import os
import sys
from pathlib import Path

import pytest

from stepcheck.atomic import replacing


def test_a_fixed_length_is_printed_among_the_conditions(example, run):
    assert run("build", "tex")[0] == 0
    assert r"\in \mathbb{R}^{3}" in Path("build/manual-en.tex").read_text()


def test_an_option_may_stand_between_the_format_and_the_book(example, run):
    assert run("build", "tex", "--draft", example) == (0, f"Wrote {Path('build/manual-en.tex')}\n")


def test_a_killed_build_leaves_nothing_after_the_next(example, run, python):
    killed = (
        "import os, pathlib, stepcheck.atomic\n"
        "with stepcheck.atomic.replacing(pathlib.Path('build/html/en')):\n    os._exit(1)"
    )
    python("-c", killed)
    (left,) = Path("build").rglob(".building-*")
    if sys.platform == "win32":
        os.utime(left, (0, 0))
    assert run("build", "tex")[0] == 0
    assert not left.exists()


def test_a_build_in_progress_is_left_alone(example, run):
    with replacing(Path("build/other.txt")) as new:
        new.write_text("kept")
        assert run("build", "tex")[0] == 0
    assert Path("build/other.txt").read_text() == "kept"


def test_the_bundled_pandoc_runs_whatever_else_is_installed(example, run, monkeypatch):
    monkeypatch.setattr("pypandoc.get_pandoc_path", lambda: "a newer pandoc")
    assert run("build", "tex")[0] == 0


@pytest.mark.parametrize(("old", "new"), [("### ", "#### "), ("one.svg", "two.svg")])
def test_an_edit_that_the_stamp_overlooks_makes_a_translation_stale(example, run, change, old, new):
    change(example / "book.toml", "\n", "\n[editions.ja]\n")
    (example / "one.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    for name in ("a.md", "a.ja.md"):
        (example / name).write_text("### Part\n\n![A picture](one.svg)\n")
    assert run("stamp", example / "a.ja.md")[0] == 0
    assert "1 current" in run("status")[1]
    change(example / "a.md", old, new)
    if new.endswith(".svg"):
        (example / old).rename(example / new)
    assert "a.ja.md: stale" in run("status")[1]
    assert run("build", "html")[0] == 0
    assert run("stamp", example / "a.ja.md")[0] == 2
