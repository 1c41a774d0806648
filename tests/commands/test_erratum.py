"""`stepcheck erratum`."""

import json
import subprocess

import pytest

SPRING = "&= -m \\omega^2 A"


@pytest.mark.parametrize("old", [SPRING, "= -A \\omega \\sin", "\\frac{m_1 m_2}{2 M}"])
def test_one_command_records_a_correction(example, run, old, change):
    path = next(page for page in example.glob("1.*.md") if old in page.read_text())
    right = path.read_text()
    change(path, old, old.replace("A", "2 A").replace("2 M", "M"))
    git = ["git", "-c", "user.name=n", "-c", "user.email=n@example.org"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "draft"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    path.write_text(right)
    assert run("erratum", path, "--why", "A stray factor.")[0] == 0
    steps = json.loads(run("check", "--json", path)[1])["steps"]
    assert steps[-1]["detail"] == "refuted by a counter-example"


def test_an_erratum_that_is_no_mistake_is_not_recorded(example, run):
    path = example / "1.1.md"
    before = path.read_text()
    assert run("erratum", path, "--tag", "1", "--wrong", "k x = x k", "--why", "None.")[0] == 2
    assert path.read_text() == before


def record(run, path, wrong, *options):
    return run("erratum", path, "--tag", "9", "--wrong", wrong, "--why", "A slip.", *options)


PAGE = "```check\nx : real\n```\n\n$$x + x = 2x \\tag{9}$$\n"


def test_a_duplicate_is_noticed_in_any_spelling_and_any_file(example, run):
    first, second = example / "a.md", example / "b.md"
    for path in (first, second):
        path.write_text(PAGE)
    assert record(run, first, "x + x = x^2")[0] == 0
    for path in (first, second):
        before = path.read_text()
        status, told = record(run, path, "x+x=x^{2}")
        assert (status, path.read_text()) == (2, before)
        assert "erratum a-9 records this wrong form already" in told
    assert "is taken" in record(run, second, "x + x = 3x", "--id", "a-9")[1]
    assert record(run, first, "x + x = 3x")[0] == 0


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_the_file_keeps_its_line_ends_and_its_byte_order_mark(example, run, end):
    path, before = example / "a.md", PAGE.replace("\n", end).encode("utf-8-sig")
    path.write_bytes(before)
    assert record(run, path, "x + x = 3x")[0] == 0
    after = path.read_bytes()
    assert after.startswith(before + f"{end}```erratum{end}".encode())
    assert not {*b"\r\n"} & {*after.replace(end.encode(), b"")}
