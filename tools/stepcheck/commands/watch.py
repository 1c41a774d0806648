"""Re-check what is saved and what depends on it, and keep a preview on localhost up to date."""

from __future__ import annotations

import signal
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from stepcheck.commands import add_book, root_of
from stepcheck.results import Outcome, Report
from stepcheck.source import Diagnostic, Span
from stepcheck.terminal import describe, distinct, tally

if TYPE_CHECKING:
    from stepcheck.workspace import Workspace

# An editor may empty a file before it writes it.
SETTLE_MILLISECONDS = 20
# Others, such as a log of this command, must not start a build.
_WATCHED = (
    ".md",
    ".markdown",
    ".qmd",
    ".Rmd",
    ".rmd",
    ".ipynb",
    ".tex",
    ".sty",
    ".toml",
    ".png",
    ".jpg",
    ".jpeg",
    ".svg",
    ".py",
)


def add_arguments(parser: ArgumentParser) -> None:
    add_book(parser)
    parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0 picks a free one")


def run(arguments: Namespace) -> int:
    root = root_of(arguments.book)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the preview is removed
    with TemporaryDirectory() as scratch:
        draft = _Draft(root, Path(scratch), arguments.port)
        address = f"localhost:{draft.preview.server_port}/{draft.settings.language}/index.html"
        print(f"Preview: http://{address}", flush=True)
        for saved in _saves(root):
            draft.refresh(saved)
    return 0


def _saves(root: Path) -> Iterator[set[Path]]:
    """The files of each save. The first set, perhaps empty, comes once no save can be missed."""
    from watchfiles import DefaultFilter, watch

    folder, is_usual = root.resolve(), DefaultFilter()

    def matters(change: object, path: str) -> bool:
        inside = Path(path).relative_to(folder)
        is_hidden = any(part.startswith(".") for part in inside.parts)
        return not is_hidden and is_usual(change, str(inside))  # type: ignore[arg-type]

    batches = watch(
        folder,
        watch_filter=matters,
        step=SETTLE_MILLISECONDS,
        rust_timeout=10 * SETTLE_MILLISECONDS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    for at, batch in enumerate(batches):
        saved = {root / Path(path).relative_to(folder) for _, path in batch}
        if not at or any(path.suffix.lower() in _WATCHED or not path.is_file() for path in saved):
            yield saved


class _Draft:
    """A book that is being edited, and its preview."""

    def __init__(self, root: Path, output: Path, port: int) -> None:
        from stepcheck.manuscript import read_settings
        from stepcheck.preview import Preview

        self._root, self._output = root, output
        # The last that could be read, so that a slip in book.toml does not stop the checking.
        self.settings = read_settings(root)
        self._reports: dict[Path, Report] = {}
        try:
            self.preview = Preview(output / "html", port, self.settings.language)
        except (OSError, OverflowError) as error:
            message = f"cannot serve on port {port}: {error}"
            raise Diagnostic(Span(root), message, "Choose another with --port.") from None

    def refresh(self, saved: set[Path]) -> None:
        from stepcheck.commands.build import Target, publish
        from stepcheck.manuscript import read_settings
        from stepcheck.workspace import Workspace

        problems: list[Diagnostic] = []
        try:
            self.settings = read_settings(self._root)
        except Diagnostic as problem:
            problems.append(problem)
        workspace = Workspace(prove=True, settings=self.settings)
        found, is_built = list[Outcome](), False
        try:
            self._check(workspace, saved)
            found += workspace.above_ceilings({p: r.roles for p, r in self._reports.items()})
            book = workspace.texts(self._root).book()
            target = Target("html", self._output, draft=True)
            problems += publish(book, self._reports, target, workspace)[0]
            is_built = True
        except Diagnostic as problem:
            problems.append(problem)
        except OSError as error:  # as when a folder is moved during the build
            problems.append(Diagnostic(Span(self._root), str(error), "Save a file to try again."))
        found = distinct([*map(Outcome.of, problems), *found])
        for outcome in found:
            print(describe(outcome), end="\n\n")
        steps = [outcome for report in self._reports.values() for outcome in report.outcomes]
        found = distinct([*found, *(step for step in steps if step.verdict.failed)])
        self.preview.language = self.settings.language
        self.preview.show(sorted(found, key=lambda one: one.span.path not in saved), is_built)
        print(f"Preview updated: {tally(steps)}", flush=True)

    def _check(self, workspace: Workspace, saved: set[Path]) -> None:
        """Tells of the saved files first, and of any other only if its verdicts have changed."""
        from stepcheck.manuscript import sources

        paths, known = sources(self._root, self.settings), self._reports
        self._reports = {}
        for batch in ([p for p in paths if p in saved], [p for p in paths if p not in saved]):
            for report, path in zip(workspace.reports(batch), batch, strict=True):
                self._reports[path] = report
                if path in saved or report != known.get(path):
                    for failure in distinct(report.failures):
                        print(describe(failure), end="\n\n")
                    if known:
                        print(f"{path}: {tally(report.outcomes)}", flush=True)
