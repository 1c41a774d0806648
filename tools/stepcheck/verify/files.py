"""Verifies files: the one entry point of the command line, pytest and the build."""

from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path

from stepcheck.manuscript import Exercise, find_root
from stepcheck.results import Report
from stepcheck.semantics.library import Library
from stepcheck.verify.examination import Examination
from stepcheck.verify.probing import Probe


def verify_files(paths: Iterable[Path], seed: int = 0, prove: bool = False) -> Iterator[Report]:
    libraries: dict[Path, Library] = {}
    for path in paths:
        home = find_root(path) or path.parent
        library = libraries.setdefault(home, Library(path))
        yield Examination(library.document(path), library, seed).report()


def probe(exercise: Exercise) -> Probe:
    return Probe(Library(exercise.path).document_of(exercise))


def fingerprint(path: Path) -> str:
    document = Library(path).document(path)
    paths = [d.exercise.path for d in (*document.sources, document.notation) if d]
    return sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
