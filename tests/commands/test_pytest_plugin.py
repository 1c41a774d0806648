"""A book under pytest."""

import os
import re
from pathlib import Path

import pytest

SPRING, TYPO = "&= -m \\omega^2 A", "&= -m \\omega A"


@pytest.mark.parametrize("options", [[], ["-n", "2"]])
def test_pytest_has_an_item_for_each_formula(example, options, change, python):
    change(example / "1.1.md", SPRING, TYPO)
    change(example / "1.2.md", "&\\ge 0.", "&\\ge 0. % skip: later")
    (example / "1.3.md").write_text("$a = \\cdto$")
    done = python("-m", "pytest", "-v", "-rA", "--junitxml=report.xml", *options)
    assert "2 failed" in done.stdout
    assert "1 skipped" in done.stdout
    assert "1.1.md::eq-1" in done.stdout
    assert "1.1.md:34:41: false" in Path("report.xml").read_text()
    assert " 1 failed" in python("-m", "pytest", "--lf", "-x").stdout


def test_the_plugin_leaves_other_projects_alone(tmp_path, python):
    (tmp_path / "notes.md").write_text("$1 = 2$")
    (tmp_path / "test_it.py").write_text(
        "import sys\ndef test_it():\n    assert not {'numpy', 'markdown_it'} & set(sys.modules)"
    )
    assert " 1 passed" in python("-m", "pytest", cwd=tmp_path).stdout


def test_a_file_saved_while_pytest_collects_leaves_no_stale_verdict(example, python):
    (example / "model.md").write_text("```check\nx : real\n```\n$y \\equiv 2x$")
    for name in ("first", "second"):
        (example / f"{name}.md").write_text("```check\nuse model\n```\n$y = x + x$")
    Path("conftest.py").write_text(
        "def pytest_collectstart(collector):\n"
        "    if collector.name == 'second.md':\n"
        "        model = collector.path.with_name('model.md')\n"
        "        model.write_text(model.read_text().replace('2x', '3x'))\n"
    )
    env = os.environ | {"STEPCHECK_CACHE": "cache"}
    python("-m", "pytest", env=env)
    assert "2 failed" in python("-m", "pytest", env=env).stdout


def test_the_command_line_takes_up_the_verdicts_of_pytest(example, run, monkeypatch, python):
    expected = run("check", "--json", example)
    monkeypatch.setenv("STEPCHECK_CACHE", "cache")
    python("-m", "pytest")
    monkeypatch.delattr("stepcheck.verify.examination.Examination")
    assert run("check", "--json", example) == expected


@pytest.mark.parametrize("options", [[], ["-n", "2", "--dist", "load"]])
def test_a_warm_run_parses_nothing_and_tells_the_same(example, change, python, options):
    change(example / "1.1.md", SPRING, TYPO)
    Path("conftest.py").write_text(
        "import sys\ndef pytest_terminal_summary(terminalreporter):\n"
        "    loaded = {'numpy', 'stepcheck.tex'} & set(sys.modules)\n"
        "    terminalreporter.write_line(f'loaded {sorted(loaded)}')\n"
    )
    python("-m", "pytest", *options)
    if options:  # two workers may save parts of one file at the same instant
        python("-m", "pytest", *options)
    warm = python("-m", "pytest", "-q").stdout
    fresh = python("-m", "pytest", "-q", "--stepcheck-no-cache").stdout
    assert "loaded []" in warm
    assert "1 failed" in warm
    assert warm.split("loaded")[0] == fresh.split("loaded")[0]


@pytest.mark.parametrize(
    ("conftest", "options"),
    [
        ("", ["-v", "-rA", "--junitxml=report.xml"]),
        ("", ["--setup-only"]),
        ("def pytest_runtest_setup(item): pytest.skip('not today')", []),
        ("def pytest_itemcollected(item): item.add_marker('xfail')", []),
        ("def pytest_collection_modifyitems(items): items.sort(key=lambda item: item.name)", []),
    ],
)
def test_a_cached_pass_is_treated_like_any_other(example, run, python, conftest, options):
    def told(*more):
        printed = python("-m", "pytest", *options, *more).stdout
        written = Path("report.xml").read_text() if Path("report.xml").exists() else ""
        return re.sub(r'time(stamp)?="[^"]*"|=* ([^=]*) in [\d.]+s.*', r"\2", printed + written)

    assert run("check", example)[0] == 0
    Path("conftest.py").write_text(f"import pytest\n{conftest}")
    assert told() == told("--stepcheck-no-cache")


def test_of_the_cached_passes_only_the_last_in_a_file_is_run(example, run, python):
    assert run("check", example)[0] == 0
    Path("conftest.py").write_text(
        "from stepcheck.collection import StepItem\n"
        "StepItem.runtest = lambda item: print('was run')"
    )
    printed = python("-m", "pytest", "-v", "-s", example / "1.1.md").stdout
    assert printed.count("was run") == 1 < printed.count("PASSED")


def test_pytest_does_not_compile_the_checker_again(example, python):
    Path("conftest.py").write_text(
        "import sys\ndef pytest_terminal_summary():\n"
        "    print(type(sys.modules['stepcheck.collection'].__loader__).__name__)"
    )
    assert "SourceFileLoader" in python("-m", "pytest").stdout


def test_the_python_of_a_book_inside_a_book_runs_only_if_it_is_named(example, python):
    inner = example / "theirs"
    inner.mkdir()
    (inner / "book.toml").write_text('title = "Theirs"\npython = true')
    block = "open('ran', 'w').close()\ndef same(left, right):\n    return left() == right()"
    (inner / "a.md").write_text(f"$1 = 1 % by same$\n\n```python check\n{block}\n```\n")
    for arguments in ([], [example]):
        assert "theirs" not in python("-m", "pytest", "--collect-only", "-q", *arguments).stdout
    assert not Path("ran").exists()
    assert python("-m", "pytest", inner).returncode == 0
    assert Path("ran").exists()


def test_a_project_may_use_mdbook_and_have_its_own_prove(tmp_path, python):
    (tmp_path / "book.toml").write_text('[book]\ntitle = "Guide"\n[output.html]\n')
    (tmp_path / "intro.md").write_text("It goes into $HOME.")
    (tmp_path / "conftest.py").write_text(
        "def pytest_addoption(parser):\n    parser.addoption('--prove', action='store_true')"
    )
    (tmp_path / "test_it.py").write_text(
        "def test_it(pytestconfig): assert pytestconfig.option.prove"
    )
    done = python("-m", "pytest", "--prove", cwd=tmp_path)
    assert (done.returncode, " 1 passed in" in done.stdout) == (0, True)


@pytest.mark.parametrize(
    ("line", "told"), [("max_skips = 0", "is 0"), ("titel = 1", "unknown key")]
)
def test_the_settings_are_an_item(example, change, python, line, told):
    change(example / "1.2.md", "&\\ge 0.", "&\\ge 0. % skip: later")
    change(example / "book.toml", "title =", f"{line}\ntitle =")
    done = python("-m", "pytest", example / "book.toml")
    assert (done.returncode, told in done.stdout) == (1, True)
