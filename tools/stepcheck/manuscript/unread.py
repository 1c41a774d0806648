"""Files that may hold formulas, and that a run over their folder leaves out."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from stepcheck.manuscript.book import find_root, inputs_of, is_under
from stepcheck.manuscript.delimiters import FORMULA
from stepcheck.manuscript.formats import OTHER_KINDS
from stepcheck.manuscript.limits import read_text
from stepcheck.source import Diagnostic, Span

_NOTES = (".mdx",)
# These are only named, as some are as often a program's output as an author's text.
_OUTPUTS = (".rst", ".rnw", ".rtex", ".ltx", ".latex", ".rmarkdown", ".mdown", ".mkd", ".jmd")


def unread_files(folder: Path, checked: Sequence[Path]) -> Iterator[tuple[Diagnostic, bool]]:
    """Each, and whether it is an error. A book says for itself what its pages are."""
    read = inputs_of(checked) | {path.resolve() for path in checked}
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if is_under(folder, Path(parent, name, "_")))
        for path in (Path(parent, name) for name in sorted(names)):
            if path.suffix.lower() in OTHER_KINDS:
                if path.resolve() not in read and _may_hold_formulas(path):
                    reason = "`include` in book.toml has no glob for it"
                    if path.name.lower().startswith((".", "readme.")):
                        reason = "it is hidden or a README"
                    yield Diagnostic(Span(path), f"this file is not checked: {reason}"), False
            elif path.suffix.lower() in (*_NOTES, *_OUTPUTS) and _may_hold_formulas(path):
                message = f"the formulas of a `{path.suffix}` file are not checked"
                problem = Diagnostic(Span(path), message, "Convert it to `.md`, or move it.")
                yield problem, path.suffix.lower() in _NOTES and not find_root(path)


def _may_hold_formulas(path: Path) -> bool:
    try:
        text = read_text(path)
    except Diagnostic:
        return True
    return bool(FORMULA.search(text)) or "math::" in text or "{math}" in text
