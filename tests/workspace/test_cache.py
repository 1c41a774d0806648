"""The cache saves work, and never changes a verdict."""

import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from stepcheck import store
from stepcheck.ir.fingerprint import fingerprint
from stepcheck.ir.nodes import Symbol
from stepcheck.source import Span
from stepcheck.verify import memory
from stepcheck.workspace import Workspace

PAGE = r"""```check
x : real
u : positive
```

With $y \equiv 2x$ and $z \equiv 3x$, we have $y = x + x$, $z - y = x$ and $|u| = u$.
If $x = 2 % assume; #two$, then $x^2 = 4 % from two$. Also $x x = x^2 % by square$.

$$x + x + x = z \tag{1}$$

```python check
def square(left, right, value):
    assert left({"x": 3}) == right({"x": 3}) == value("z", {"x": 3})
```

```erratum
id: slip
kind: formula
seen-in: a draft
tag: 1
wrong: x + x = z
why: A slip.
```
"""


@pytest.fixture
def book(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("STEPCHECK_CACHE", raising=False)
    Path("book").mkdir()
    Path("book/book.toml").write_text('title = "Notes"\npython = true')
    Path("book/a.md").write_text(PAGE)
    return Path("book")


@pytest.fixture
def work(run, monkeypatch):
    """Checks a book that must pass, and says how many answers had to be worked out."""
    recalled, worked = memory.recalled, []

    def counting(question, work_out, *rest):
        is_outermost = not worked or worked[-1] == "done"

        def counted():
            worked.extend(["begun"] if is_outermost else [])
            answer = work_out()
            worked.extend(["done"] if is_outermost else [])
            return answer

        return recalled(question, counted, *rest)

    monkeypatch.setattr(memory, "recalled", counting)
    monkeypatch.setattr("stepcheck.verify.checks.python.recalled", counting)

    def check(*arguments):
        worked.clear()
        assert run("check", *arguments)[0] == 0
        return worked.count("done")

    return check


def test_prose_rechecks_nothing_and_a_formula_only_what_depends_on_it(book, work, run, change):
    everything = work(book)
    change(book / "a.md", "With", "A new paragraph with $x$.\n\nWith")
    assert work(book) == 0
    assert run("check", "--json", book) == run("check", "--json", "--no-cache", book)
    change(book / "a.md", "|u| = u", "|2u| = 2u")
    assert work(book) == 1
    change(book / "a.md", "\\equiv 2x", "\\equiv x \\cdot 2")
    assert work(book) == 2
    assert work("--no-cache", book) == everything > 2
    assert work("--seed", "1", book) == everything - 1  # the Python check takes no seed


def test_runs_with_and_without_proofs_share_the_numerical_verdict(book, work):
    (book / "a.md").write_text("```check\nx : real\n```\n$x + x = 2x$, $x^2 \\ge 0$")
    assert (work(book), work("--prove", book)) == (2, 1)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("u : positive", "u : real"),
        ("equiv 2x", "equiv 2x + 1"),
        ("x = 2 %", "x = 3 %"),
        ("% from two", ""),
        ("wrong: x + x", "wrong: 3x"),
        ('"z", {', '"y", {'),
    ],
)
def test_an_edit_leaves_no_stale_pass(book, run, change, old, new):
    assert run("check", book)[0] == 0
    change(book / "a.md", old, new)
    cached = run("check", "--json", book)
    assert cached[0] != 0
    assert cached == run("check", "--json", "--no-cache", book) == run("check", "--json", book)


def test_a_python_check_follows_the_names_that_only_its_code_mentions(book, run, change):
    assert run("check", book)[0] == 0
    change(book / "a.md", "equiv 3x", "equiv 4x")
    assert "an assertion fails" in run("check", book)[1]


def test_a_python_check_that_reads_a_file_is_always_run(book, run, change):
    change(book / "a.md", 'value("z", {"x": 3})', "numpy.loadtxt('nine')")
    change(book / "a.md", "def square", "import numpy\ndef square")
    for number, status in (("9", 0), ("8", 1)):
        Path("nine").write_text(number)
        assert run("check", book)[0] == status


def test_a_moved_book_keeps_its_cache(book, run, monkeypatch):
    (book / "b.md").write_text("```check\nuse a\n```\n$y = 2x$")
    before = run("check", "--json", book)[1]
    book.rename("moved")
    monkeypatch.delattr("stepcheck.verify.examination.Examination")
    assert run("check", "--json", "moved") == (0, before.replace('"book', '"moved'))
    (report,) = Workspace().reports([Path("moved/b.md")])
    assert report.uses == (Path("moved/a.md").resolve(),)


def test_only_the_checkers_own_code_outdates_a_verdict(tmp_path, monkeypatch):
    def version_after_editing(name):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("new")
        return store.checker_version.__wrapped__()

    monkeypatch.setattr(store, "_CODE", tmp_path)
    first, second, third = map(version_after_editing, ("verify/a.py", "publish/a.py", "ir/a.toml"))
    assert first == second != third


def test_another_version_checks_again(book, work, monkeypatch):
    everything = work(book)
    monkeypatch.setattr("stepcheck.workspace.cache.checker_version", lambda: "another")
    assert work(book) == everything > 0


def test_a_cache_made_by_someone_else_is_not_believed(book, run, monkeypatch):
    (book / "a.md").write_text("$1 = 2$")
    with monkeypatch.context() as forger:
        forger.setattr(store, "_secret", lambda: b"theirs")
        forger.setattr("stepcheck.verify.examination.check", lambda situation: "waved through")
        assert run("check", book)[0] == 0
    assert run("check", book)[0] == 1


def test_damaged_entries_are_ignored(book, run):
    expected = run("check", "--json", book)
    for entry in book.glob(".stepcheck-cache/*.stepcheck"):
        entry.write_bytes(entry.read_bytes()[:-3])
    assert run("check", "--json", book) == expected


def test_the_folder_ignores_itself_and_is_optional(book, run, monkeypatch):
    folder = book / ".stepcheck-cache"
    expected = run("check", "--no-cache", book)
    with monkeypatch.context() as off:
        off.setenv("STEPCHECK_CACHE", "off")
        assert run("check", book) == expected
    assert not folder.exists()
    folder.write_text("a file, so that no folder can be made")
    assert run("check", book) == expected
    folder.unlink()
    assert run("check", book) == expected
    assert "*" in (folder / ".gitignore").read_text().split()


def test_old_entries_are_removed_and_nothing_else_is(book, run):
    folder = book / ".stepcheck-cache"
    folder.mkdir()
    for name in ("old.stepcheck", "notes.txt"):
        (folder / name).touch()
        os.utime(folder / name, (0, 0))
    run("check", book)
    assert [(folder / name).exists() for name in ("old.stepcheck", "notes.txt")] == [False, True]


def test_simultaneous_runs_leave_the_verdicts_right(book, run, change):
    change(book / "a.md", "|u| = u", "|u| = -u")
    command = [sys.executable, "-m", "stepcheck", "check", "--json", book]
    together = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    told = [process.communicate()[0] for process in together]
    assert [(1, text) for text in told] == [run("check", "--json", book)] * 2
    assert run("check", "--json", "--no-cache", book) == (1, told[0])


@dataclass(frozen=True)
class NewNode:
    parts: object
    hidden: object = field(default=0, compare=False, repr=False)


def test_a_key_covers_fields_that_nobody_listed_and_tells_like_symbols_apart():
    x, twin, moved = (Symbol("x", Span(Path("a.md"), line)) for line in (1, 1, 2))
    assert fingerprint(NewNode((x, x))) == fingerprint(NewNode((moved, moved)))
    different = [NewNode((x, x)), NewNode((x, twin)), NewNode((x, x), 1), NewNode((x, x), True)]
    assert len(set(map(fingerprint, different))) == 4
    assert memory.key_of(NewNode(lambda: x)) is None


def test_a_where_that_ties_two_sizes_is_cached_and_part_of_the_key(book, run, work):
    page = "```check\nN, D : size where N > D\n```\n\nSo $N - D \\ge 1$.\n"
    Path("book/a.md").write_text(page)
    assert work(book) == 1
    assert work(book) == 0
    Path("book/a.md").write_text(page.replace("N > D", "N < D"))
    assert "1 false" in run("check", book)[1]
