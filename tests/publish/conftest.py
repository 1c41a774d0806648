import pytest

from stepcheck.cli import main


@pytest.fixture
def build(tmp_path):
    """Writes these files into a book, builds its site, and returns the English folder."""

    def build(files, *options, status=0):
        for name, text in {"book.toml": 'title = "Notes"', **files}.items():
            (tmp_path / "book" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "book" / name).write_text(text, encoding="utf-8")
        folders = [str(tmp_path / "book"), "--output", str(tmp_path / "out")]
        assert main(["build", "html", *folders, *options]) == status
        return tmp_path / "out/html/en"

    return build
