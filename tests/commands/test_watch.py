"""`stepcheck watch` and its preview."""

import subprocess
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

SPRING, TYPO = "&= -m \\omega^2 A", "&= -m \\omega A"


CROSS = "does not hold"
open_url = build_opener(ProxyHandler({})).open


class Watch:
    def __init__(self, process):
        self.process = process
        self.site = process.stdout.readline().split()[1].removesuffix("/en/index.html")

    def until_updated(self):
        lines = [self.process.stdout.readline()]
        while lines[-1] and not lines[-1].startswith("Preview updated"):
            lines.append(self.process.stdout.readline())
        return "".join(lines)

    def save(self, path, old, new):
        """As editors do, so that one save is one event."""
        text = path.read_text(encoding="utf-8")
        assert old in text
        Path("draft").write_text(text.replace(old, new), encoding="utf-8")
        Path("draft").replace(path)
        return self.until_updated()

    def get(self, address):
        """The page itself, and the problems laid over it."""
        page, _, problems = (
            open_url(self.site + address).read().decode().partition("preview-problems")
        )
        return page, problems


@pytest.fixture
def watch(example, change, run):
    change(example / "book.toml", "\n", "\n[editions.ja]\n")
    for name in ("a.md", "a.ja.md"):
        (example / name).write_text("Some $x$.\n")
    assert run("stamp", example / "a.ja.md")[0] == 0
    command = [sys.executable, "-m", "stepcheck", "watch", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            watching = Watch(process)
            assert "false" not in watching.until_updated()
            yield watching
        finally:
            process.terminate()


def test_a_change_is_followed_into_the_files_that_depend_on_it(example, watch):
    assert CROSS not in "".join(watch.get("/en/1.1.html"))
    assert "1.1.md:43:" in watch.save(example / "notation.md", "{1}{2}", "{1}{3}")
    assert CROSS in watch.get("/en/1.1.html")[0]
    with pytest.raises(HTTPError, match="403"):
        open_url(Request(watch.site, headers={"Host": "example.org"}))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("book.toml", "title =", "titel ="), ("a.ja.md", "$x$", "$x")],
)
def test_a_broken_file_is_shown_and_the_marks_stay_live(example, watch, name, old, new):
    assert f"{name}:" in watch.save(example / name, old, new)
    watch.save(example / "1.1.md", SPRING, TYPO)
    page, problems = watch.get("/en/1.1.html")
    assert CROSS in page
    assert f"{name}:" in problems


def test_no_address_is_a_dead_end_and_no_error_is_out_of_view(example, watch):
    for address in ("/", "/en", "/en/", "/ja/"):
        reply = open_url(watch.site + address)
        assert reply.url == f"{watch.site}/{address.strip('/') or 'en'}/index.html"
        assert b"location.reload" in reply.read()
    watch.save(example / "1.1.md", SPRING, SPRING + "\n$$\n\n<b>$x")
    assert "position: fixed" in watch.get("/en/1.1.html")[1]
    assert "1.1.md:" in watch.get("/en/1.2.html")[1]
    (example / "1.2.md").rename(example / "1.3.md")
    watch.until_updated()
    with pytest.raises(HTTPError, match="404") as missing:
        watch.get("/en/1.2.html")
    told = missing.value.read()
    assert b'href="/"' in told
    assert b"location.reload" in told
