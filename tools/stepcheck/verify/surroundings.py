"""What checking one file needs to know about the book round it."""

from pathlib import Path
from typing import Protocol

from stepcheck.language.document import Document
from stepcheck.manuscript import Settings


class Surroundings(Protocol):
    """Whatever is added here must enter `Library.key_of` too, or the cache will overlook it."""

    @property
    def settings(self) -> Settings: ...

    def document(self, path: Path) -> Document: ...

    def users(self, path: Path) -> list[Path]: ...

    def printing(self, tag: str) -> list[Path]: ...
