"""The command line and pytest, as an author meets them."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from stepcheck.cli import main

SPRING, TYPO = "&= -m \\omega^2 A", "&= -m \\omega A"


@pytest.fixture
def run(capsys):
    def command(*arguments):
        status = main(list(map(str, arguments)))
        captured = capsys.readouterr()
        return status, captured.out + captured.err

    return command


@pytest.fixture
def book(tmp_path, run, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("STEPCHECK_CACHE", raising=False)
    assert run("new", "--book", "my notes")[0] == 0
    return Path("my notes")


def change(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)


def test_a_new_book_and_a_new_exercise_pass_and_overwrite_nothing(book, run):
    assert run("new", "1.3") == (0, f"Wrote {book / '1.3.md'}\n")
    assert run("check", book)[0] == 0
    change(book / "1.3.md", "A short", "My")
    assert run("new", "1.3")[0] == run("new", "--book", book)[0] == run("new", "../x")[0] == 2
    assert "My name" in (book / "1.3.md").read_text()


def test_a_new_exercise_goes_into_its_chapter(book, run):
    (book / "05-waves").mkdir()
    run("new", "5.3")
    assert (book / "05-waves/5.3.md").is_file()


def test_a_false_step_is_told_with_its_line_values_and_slip(book, run):
    change(book / "1.1.md", SPRING, "&= m \\omega^2 A")
    status, told = run("check", book)
    first, second, _ = told.split("\n\n")
    assert status == 1
    assert first.startswith(f"{book / '1.1.md'}:34:41: false")
    for piece in ("&= m \\omega^2 A", "using x (1.1.md:13)", "A = ", "−1 times the left"):
        assert piece in first
    assert "only because of the slip at line 34" in second
    assert run("check", "--github", book)[1].startswith("::error file=my notes/1.1.md,line=34,")


@pytest.mark.parametrize(
    ("formula", "slip"),
    [
        (r"\sum_n x = x", "1/N times the left"),
        (r"(\mathbf{A} \mathbf{A})^T = \mathbf{A} \mathbf{A}", "after a transpose"),
        (r"(x + 1)^2 = x^2 - 2x + 1", "wrong sign"),
        (r"(x + 1)^2 = x^2 + x + 1", "multiplied by 2"),
        (r"e^x = e^{-x}", "inverse"),
        (r"e^x \le 1 + x", "the other way round"),
    ],
)
def test_the_likely_slip_is_named(check, formula, slip):
    names = "N : size\nn : index(N)\nx : real\n\\mathbf{A} : matrix(N, N)"
    assert slip in check(f"${formula}$", names).details


def test_the_counter_example_has_the_smallest_sizes(check):
    assert "N = 1\n" in check(r"$\sum_n x_n = 0$", "N : size\nn : index(N)\nx_n : real").details


@pytest.mark.parametrize("text", [None, "", "Only prose and $x$.", b"\xff\xfe$"])
def test_a_file_with_nothing_to_check_is_an_error(tmp_path, run, text):
    path = tmp_path / "notes.md"
    if text is not None:
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    status, told = run("check", path)
    assert status == 2
    assert told.startswith(f"{path}:1:1: error")


def test_explain_shows_the_reading(book, run):
    status, told = run("explain", f"{book / '1.2.md'}:29")
    assert status == 0
    for piece in (
        "(m_1 * m_2) / (2 * M)",
        "is a scalar",
        "uses M := (m_1 + m_2)",
        "given",
        "m_1 = ",
    ):
        assert piece in told
    assert run("explain", f"{book / '1.2.md'}:2")[0] == 2


def test_status_counts_and_lists(book, run):
    change(book / "book.toml", "\n", "\ntotal_exercises = 9\n[editions.ja]\n")
    change(book / "1.2.md", "&\\ge 0.", "&\\ge 0. % skip: later")
    (book / "1.1.ja.md").write_text("古い訳")
    status, told = run("status")
    assert status == 0
    for piece in ("Exercises: 2 of 9", "6 of 7", "skipped: later", "1.1.ja.md: stale"):
        assert piece in told


@pytest.mark.parametrize("old", [SPRING, "= -A \\omega \\sin", "\\frac{m_1 m_2}{2 M}"])
def test_one_command_records_a_correction(book, run, old):
    path = next(page for page in book.glob("1.*.md") if old in page.read_text())
    right = path.read_text()
    change(path, old, old.replace("A", "2 A").replace("2 M", "M"))
    git = ["git", "-c", "user.name=n", "-c", "user.email=n@example.org"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "draft"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    path.write_text(right)
    assert run("erratum", path, "--why", "A stray factor.")[0] == 0
    steps = json.loads(run("check", "--json", path)[1])["steps"]
    assert steps[-1]["detail"] == "refuted by a counter-example"


def test_an_erratum_that_is_no_mistake_is_not_recorded(book, run):
    path = book / "1.1.md"
    before = path.read_text()
    assert run("erratum", path, "--tag", "1", "--wrong", "k x = x k", "--why", "None.")[0] == 2
    assert path.read_text() == before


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


def test_mutation_reaches_definitions_and_assumptions(book, run):
    mutants = json.loads(run("mutate", "--json", book / "1.2.md")[1])["mutants"]
    assert {m["span"]["line"] for m in mutants if m["fate"] == "caught"} >= {18, 21, 29}


@pytest.mark.parametrize("options", [[], ["-n", "2"]])
def test_pytest_has_an_item_for_each_formula(book, options):
    change(book / "1.1.md", SPRING, TYPO)
    change(book / "1.2.md", "&\\ge 0.", "&\\ge 0. % skip: later")
    (book / "1.3.md").write_text("$a = \\cdto$")
    done = python("-m", "pytest", "-v", "-rA", "--junitxml=report.xml", *options)
    assert "2 failed" in done.stdout
    assert "1 skipped" in done.stdout
    assert "1.1.md::eq-1" in done.stdout
    assert "1.1.md:34:41: false" in Path("report.xml").read_text()
    assert " 1 failed" in python("-m", "pytest", "--lf", "-x").stdout


def test_pytest_serves_the_same_verdicts_from_the_cache(book):
    change(book / "1.1.md", SPRING, TYPO)
    env = os.environ | {"STEPCHECK_CACHE": "cache"}
    first, second = (python("-m", "pytest", "-q", env=env).stdout.splitlines()[:-1] for _ in "12")
    assert first == second
    assert len(list(Path("cache").iterdir())) == 3


def test_the_command_line_takes_up_the_verdicts_of_pytest(book, run, monkeypatch):
    expected = run("check", "--json", book)
    monkeypatch.setenv("STEPCHECK_CACHE", "cache")
    python("-m", "pytest")
    monkeypatch.delattr("stepcheck.verify.examination.check")
    assert run("check", "--json", book) == expected


def test_a_file_saved_while_pytest_collects_leaves_no_stale_verdict(book):
    (book / "model.md").write_text("```check\nx : real\n```\n$y \\equiv 2x$")
    for name in ("first", "second"):
        (book / f"{name}.md").write_text("```check\nuse model\n```\n$y = x + x$")
    Path("conftest.py").write_text(
        "def pytest_collectstart(collector):\n"
        "    if collector.name == 'second.md':\n"
        "        model = collector.path.with_name('model.md')\n"
        "        model.write_text(model.read_text().replace('2x', '3x'))\n"
    )
    env = os.environ | {"STEPCHECK_CACHE": "cache"}
    python("-m", "pytest", env=env)
    assert "2 failed" in python("-m", "pytest", env=env).stdout


def test_killed_and_simultaneous_runs_leave_the_verdicts_right(book):
    command = [sys.executable, "-m", "stepcheck", "check", "--json", book]
    options = {"env": os.environ | {"STEPCHECK_CACHE": "cache"}, "stdout": subprocess.PIPE}
    killing = "import os, pathlib, stepcheck.cli\npathlib.Path.write_bytes = lambda path, data: (path.write_text(data[:200].decode()), os.kill(os.getpid(), 9))\nstepcheck.cli.console()"
    assert python("-c", killing, *command[3:], env=options["env"]).returncode == -9
    change(book / "1.1.md", SPRING, TYPO)
    expected = subprocess.run(command, stdout=subprocess.PIPE).stdout
    together = [subprocess.Popen(command, **options) for _ in range(2)]
    assert [run.communicate()[0] for run in together] == [expected] * 2
    assert subprocess.run(command, **options).stdout == expected
    assert b'"false"' in expected


def test_a_file_shared_among_cores_gets_the_same_verdicts(book, run, monkeypatch):
    change(book / "1.1.md", SPRING, TYPO)
    told = []
    for cores in (1, 3):
        monkeypatch.setattr("os.sched_getaffinity", lambda _, n=cores: range(n), raising=False)
        monkeypatch.setattr("stepcheck.workspace.workers.BRIEF_TASKS_PER_WORKER", 1)
        monkeypatch.setattr("stepcheck.workspace.workers.TICKETS", 4)
        told.append(run("check", "--json", book / "1.1.md"))
    assert told[0] == told[1]
    assert told[0][0] == 1


def test_the_formulas_of_a_helper_that_dies_are_still_checked(book, run):
    change(book / "book.toml", "title =", "python = true\ntitle =")
    block = f"import os\ndef same(left, right):\n    if os.getpid() != {os.getpid()}:\n        os._exit(1)\n    return left() == right()"
    steps = "$1 = 2 % by same$\n\n" * 12
    (book / "a.md").write_text(f"{steps}```python check\n{block}\n```\n")
    assert run("check", book / "a.md")[1].endswith("12 false\n")


def test_the_plugin_leaves_other_projects_alone(tmp_path):
    (tmp_path / "notes.md").write_text("$1 = 2$")
    (tmp_path / "test_it.py").write_text(
        "import sys\ndef test_it():\n    assert not {'numpy', 'markdown_it'} & set(sys.modules)"
    )
    assert " 1 passed" in python("-m", "pytest", cwd=tmp_path).stdout


def test_a_plain_check_loads_neither_scipy_nor_sympy(book):
    code = "import sys, stepcheck.cli as c; c.main(['check', 'my notes']); print(*sys.modules)"
    assert not {"scipy", "sympy"} & set(python("-c", code).stdout.split())


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_and_progress_follow_the_terminal(book, no_color, coloured):
    change(book / "1.1.md", SPRING, TYPO)
    ours, theirs = pty.openpty()
    env = os.environ | {"NO_COLOR": no_color, "TERM": "xterm"}
    command = [sys.executable, "-m", "stepcheck", "check", "."]
    subprocess.run(command, stdout=theirs, stderr=theirs, env=env)
    told = os.read(ours, 65536).decode()
    assert "1 of 3 files" in told
    assert ("\x1b[" in told) == coloured


def test_watch_follows_a_change_into_the_files_that_depend_on_it(book):
    command = [sys.executable, "-m", "stepcheck", "watch", "--port", "0"]
    fetch = build_opener(ProxyHandler({})).open

    def until_updated():
        lines = [watch.stdout.readline()]
        while lines[-1] and not lines[-1].startswith("Preview updated"):
            lines.append(watch.stdout.readline())
        return "".join(lines)

    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watch:
        try:
            page = watch.stdout.readline().split()[1].replace("index", "1.1")
            assert "false" not in until_updated()
            assert b"does not hold" not in fetch(page).read()
            text = (book / "notation.md").read_text()
            Path("draft").write_text(text.replace("{1}{2}", "{1}{3}"))
            Path("draft").replace(book / "notation.md")
            assert "1.1.md:43:" in until_updated()
            assert b"does not hold" in fetch(page).read()
            with pytest.raises(HTTPError, match="403"):
                fetch(Request(page, headers={"Host": "example.org"}))
        finally:
            watch.terminate()


def test_a_fixed_length_is_printed_among_the_conditions(book, run):
    assert run("build", "tex")[0] == 0
    assert r"\in \mathbb{R}^{3}" in Path("build/manual-en.tex").read_text()


def test_existing_notes_become_a_book(book, run):
    (book / "book.toml").unlink()
    assert run("new", "--book", book) == (0, f"Wrote {book / 'book.toml'}\n")
