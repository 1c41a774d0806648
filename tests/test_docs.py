"""Runs the examples in the docs, in order, in a folder with the example book and one exercise."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from stepcheck.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
COPIED = ("book.toml", "notation.md", "04-linear-classification/4.20.md")
RUNNABLE = ("console", "diff", "markdown", "toml")


def examples(page):
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    for at, token in enumerate(tokens):
        if token.type == "fence" and token.info in RUNNABLE:
            named = re.search(r"`(\S+\.md)`:$", tokens[at - 2].content)
            yield token.info, token.content, named and Path(named[1])


def run_console(session):
    for entry in session.replace("\\\n", "").split("$ ")[1:]:
        command, *expected = entry.splitlines()
        done = subprocess.run(
            [sys.executable, "-m", *shlex.split(command)],
            capture_output=True,
            encoding="utf-8",
            env=os.environ | {"PYTHONUTF8": "1"},
        )
        for line in expected:
            pattern = ".*".join(map(re.escape, line.split("...")))
            assert re.search(f"^{pattern}$", done.stdout, re.MULTILINE), done.stdout + done.stderr


def apply_diff(diff):
    head, *lines = diff.splitlines()
    path = Path(head.removeprefix("--- "))
    old, new = ("\n".join(line[1:] for line in lines if line[0] == mark) for mark in "-+")
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.name)
def test_the_examples_do_what_the_page_says(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if page.name != "tutorial.md":
        main(["new", "--book", "mechanics"])
    for name in COPIED:
        Path("manuscript", name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / "manuscript" / name, Path("manuscript", name))
    Path("trial").mkdir()
    Path("trial/book.toml").write_text('title = "Trial"\npython = true\n[editions.ja]')
    for kind, text, path in examples(page):
        if kind == "console":
            run_console(text)
        elif kind == "diff":
            apply_diff(text)
        elif kind == "toml":
            Path("mechanics/book.toml").write_text(text, encoding="utf-8")
            assert main(["check", "mechanics"]) == 0
        elif path:
            path.parent.mkdir(exist_ok=True)
            path.write_text(text, encoding="utf-8")
        else:
            Path("trial/page.md").write_text(text, encoding="utf-8")
            assert main(["check", "trial/page.md"]) == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    children = [child for token in tokens for child in token.children or ()]
    addresses = filter(None, (child.attrGet("href") or child.attrGet("src") for child in children))
    local = [address.partition("#")[0] for address in addresses if "://" not in address]
    assert [address for address in local if not (page.parent / address).exists()] == []
