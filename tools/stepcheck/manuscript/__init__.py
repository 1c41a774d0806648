"""An author's files and `book.toml`, read into a `Book` of `Exercise`s."""

from stepcheck.manuscript.book import find_root, is_source, is_under, local_file, read_book, sources
from stepcheck.manuscript.formats import parse_exercise, read_exercise
from stepcheck.manuscript.markdown import walk
from stepcheck.manuscript.model import Book, Chapter, Edition, Erratum, Exercise, Formula, Settings
from stepcheck.manuscript.settings import is_book, read_settings
from stepcheck.manuscript.translation import State, Translation, edition, stamp, translate

__all__ = [
    "Book",
    "Chapter",
    "Edition",
    "Erratum",
    "Exercise",
    "Formula",
    "Settings",
    "State",
    "Translation",
    "edition",
    "find_root",
    "is_book",
    "is_source",
    "is_under",
    "local_file",
    "parse_exercise",
    "read_book",
    "read_exercise",
    "read_settings",
    "sources",
    "stamp",
    "translate",
    "walk",
]
