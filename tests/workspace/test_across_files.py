"""What depends on a book round the file: shared names, tags, Python, errata and the cache."""

import json

import pytest

from stepcheck.cli import main
from stepcheck.manuscript import read_book, sources
from stepcheck.workspace import library

X = "```check\nx : real\n```\n\n"
COUNT = """
$x^2 = x x % by square$

```python check
def square(left, right):
    BODY
```
"""


@pytest.fixture
def book(tmp_path, capsys):
    """Writes files into a book, and checks it."""

    def run(files, settings=""):
        (tmp_path / "book.toml").write_text(f'title = "Notes"\n{settings}')
        for name, text in files.items():
            (tmp_path / f"{name}.md").write_text(text)
        status = main(["check", "--json", str(tmp_path)])
        steps = json.loads(capsys.readouterr().out)["steps"]
        return status, "\n".join(f"{step['verdict']}: {step['detail']}" for step in steps)

    return run


def test_the_notation_is_seen_everywhere_and_may_be_shadowed(book):
    files = {
        "notation": "```check\na : real\n```\n$f(a) \\equiv 2a$",
        "one": X + "$f(x) = 2x$",
        "two": X + "$f(x) \\equiv 3x$, $f(x) = 3x$",
    }
    assert book(files)[0] == 0
    assert "a is not declared" in book({"one": X + "$f(a) = 2a$"})[1]


def test_use_brings_names_and_labels(book):
    model = X + "$y \\equiv x^2$ and $x = 2 % assume; #two$"
    assert book({"model": model, "one": "```check\nuse model\n```\n$y = 4 % from two$"})[0] == 0
    assert "circle" in book({"model": "```check\nuse one\n```\n$1 = 1$"})[1]


def test_an_equation_number_means_one_formula(book):
    files = {"one": X + "$$x + x = 2x \\tag{1.1}$$", "two": X + "$$x+x = x \\cdot 2 \\tag{1.1}$$"}
    assert book(files)[0] == 0
    status, told = book({"two": X + "$$x x = x^2 \\tag{1.1}$$"})
    assert status == 2
    assert "(1.1) is another formula" in told


def test_a_book_may_require_that_definitions_are_used(book):
    files = {"one": X + "$y \\equiv x^2$, $z \\equiv 2x = x + x$"}
    assert book(files)[0] == 0
    status, told = book(files, "require_used_definitions = true")
    assert (status, told.count("no checked step depends on")) == (2, 1)


@pytest.mark.parametrize(("note", "key"), [("say", "max_says"), ("skip: hard", "max_skips")])
def test_a_book_fails_above_its_ceilings(book, note, key):
    files = {"one": X + f"$x > 1 % {note}$ $x > 2 % {note}$"}
    assert book(files, f"{key} = 2")[0] == 0
    assert book(files, f"{key} = 1")[0] == 2


@pytest.mark.parametrize(
    ("body", "status", "told"),
    [
        ("assert left({'x': 3}) == right({'x': 3}) == 9", 0, "python"),
        ("assert left({'x': 3}) == right({'x': 3}) == 8", 1, "an assertion fails"),
        ("return left() > right()", 1, "returns False"),
        ("assert 3 * 3 == 9", 2, "left side is changed"),
        ("assert left({'x': 3}) == 9", 2, "right side is changed"),
        ("1 / 0", 2, "ZeroDivisionError"),
        ("def", 2, "SyntaxError"),
    ],
)
def test_a_python_check_must_look_at_both_sides(book, body, status, told):
    result = book({"one": X + COUNT.replace("BODY", body)}, "python = true")
    assert result[0] == status
    assert told in result[1]


def test_python_runs_only_where_the_book_allows_it(book, check, tmp_path):
    text = (
        X
        + COUNT.replace("BODY", "pass")
        + f"```python check\nopen({str(tmp_path / 'ran')!r}, 'w')\n```"
    )
    assert "python = true" in check(text).details
    assert book({})[0] == 2
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("right", "wrong", "status"),
    [
        ("(x + 1)^2 = x^2 + 2x + 1", "(x + 1)^2 = x^2 + 1", 0),
        ("(x + 1)^2 = x^2 + 2x + 1", "(x + 1)^2 = 1 + 2x + x^2", 2),
        ("(x + 1)^2 = x^2 + 2x + 1", "(x + 1)^2 = w", 2),
        ("y \\equiv 2x", "y \\equiv 3x", 0),
        ("x^2 = 4 % from two\n", "x^3 = 8", 2),
        ("x^2 = 4 % from two\n", "x^2 = 8", 0),
    ],
)
def test_the_wrong_form_of_an_erratum_must_be_refuted(check, right, wrong, status):
    erratum = f"id: e\nkind: formula\nseen-in: a draft\ntag: 1\nwrong: {wrong}\nwhy: A slip."
    text = f"$x = 2 % assume; #two$, $x > 1 % from two$\n\n$${right} \\tag{{1}}$$\n\n```erratum\n{erratum}\n```"
    assert check(X + text).status == status


BOOK = {
    "notation": "```check\na : real\n```\n$f(a) \\equiv 2a$",
    "model": X + "$y \\equiv f(x)$",
    "first": X + "$$x + x = 2x \\tag{1}$$",
    "one": "```check\nuse model\nu : positive\n```\n$y = 2x$, $|u| = u$ $$x + x = 2x \\tag{1}$$"
    + COUNT.replace("BODY", "assert left() == right()"),
}


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("one", "y = 2x", "y = 3x"),
        ("one", "positive", "real"),
        ("one", "==", "!="),
        ("model", "f(x)", "f(-x)"),
        ("notation", "2a", "3a"),
        ("first", "x + x = 2x", "x = x"),
    ],
)
def test_the_cache_notices_every_change(book, name, old, new):
    fresh = book(BOOK, "python = true")
    assert fresh[0] == 0
    assert book({}, "python = true") == fresh
    assert book({name: BOOK[name].replace(old, new)}, "python = true")[0] != 0


@pytest.mark.parametrize(("name", "newline"), [("two words", "\n"), ("model", "\r")])
def test_the_cache_follows_every_use(book, name, newline):
    user = f"```check\nuse {name}\n```\n$y = 2x$".replace("\n", newline)
    assert book({name: X + "$y \\equiv 2x$", "one": user})[0] == 0
    assert book({name: X + "$y \\equiv 3x$"})[0] == 1


def test_mutation_searches_a_book_once(book, tmp_path, monkeypatch):
    assert book(dict.fromkeys("abc", X + "$x + x = 2x$"))[0] == 0
    searched = []
    monkeypatch.setattr(library, "sources", lambda root, _: searched.append(root) or sources(root))
    assert main(["mutate", str(tmp_path)]) == 0
    assert len(searched) <= 2  # for the check that comes first, and for the mutants


def test_a_shared_model_is_printed_before_its_first_user(book, tmp_path):
    user = "```check\nuse model\n```\n$x = x$"
    assert book({"1.1": X + "$x = x$", "1.2": user, "1.3": user, "model": X})[0] == 0
    assert [page.name for page in read_book(tmp_path).pages] == ["1.1", "model", "1.2", "1.3"]
