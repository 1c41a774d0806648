"""How much input is accepted, and the one way in which a file is read."""

from pathlib import Path

from stepcheck.source import Diagnostic, Span

MAX_FILE_BYTES = 1_000_000
MAX_FRONT_MATTER = 10_000  # characters
MAX_NESTING = 40  # quotes, lists, links and emphasis inside one another
MAX_INPUTS = 200  # files that one LaTeX file may read
MAX_NOTEBOOK_BYTES = 50_000_000  # most of a notebook is its outputs
MAX_PROBLEMS = 100  # in one file


def read_text(path: Path) -> str:
    limit = MAX_NOTEBOOK_BYTES if path.suffix.lower() == ".ipynb" else MAX_FILE_BYTES
    try:
        if not path.is_file():
            raise Diagnostic(Span(path), "there is no such file", "Check the path.")
        if path.stat().st_size > limit:
            raise Diagnostic(
                Span(path),
                f"the file is larger than the limit of {limit:,} bytes",
                "Split it into several files.",
            )
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Diagnostic(Span(path, line), "the file is not UTF-8", "Save it as UTF-8.") from None
    except OSError as error:
        raise Diagnostic(Span(path), f"the file cannot be read: {error.strerror}") from None
