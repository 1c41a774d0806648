"""One module for each subcommand. Heavy imports wait until it runs."""

from argparse import ArgumentParser
from pathlib import Path

from stepcheck.source import Diagnostic, Span


def add_book(parser: ArgumentParser) -> None:
    parser.add_argument(
        "book", nargs="?", type=Path, default=Path(), help="its folder (default: the current one)"
    )


def add_no_cache(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--no-cache", dest="cached", action="store_false", help="neither read nor keep verdicts"
    )


def root_of(path: Path) -> Path:
    """The book that holds a path, or else the only book directly inside it."""
    from stepcheck.manuscript import find_root, is_book

    inside = [settings.parent for settings in path.glob("*/book.toml") if is_book(settings.parent)]
    if path.exists() and (root := find_root(path) or (inside[0] if len(inside) == 1 else None)):
        return root
    remedy = 'Name a folder with a book.toml, which needs only `title = "..."`.'
    raise Diagnostic(Span(path), "there is no book here", remedy)
