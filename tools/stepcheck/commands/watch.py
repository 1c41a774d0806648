"""Re-check what is saved and what depends on it, and keep a preview on localhost up to date."""

import io
import signal
import time
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from stepcheck.commands import add_book, root_of
from stepcheck.results import Report
from stepcheck.source import Diagnostic, Span
from stepcheck.terminal import describe, describe_problem, distinct, progress, tally

POLL_SECONDS = 0.05
# An editor may empty a file before it writes it.
SETTLE_SECONDS = 0.01


def add_arguments(parser: ArgumentParser) -> None:
    add_book(parser)
    parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0 picks a free one")


def _saved(root: Path) -> dict[Path, tuple[int, int]]:
    found = {}
    for path in root.rglob("*"):
        if path.suffix in (".md", ".toml", ".png", ".jpg", ".svg") and path.name[0] != ".":
            with suppress(OSError):  # an editor may be replacing it just now
                status = path.stat()
                found[path] = status.st_mtime_ns, status.st_size
    return found


def run(arguments: Namespace) -> int:
    from stepcheck.manuscript import read_settings
    from stepcheck.preview import Preview

    root = root_of(arguments.book)
    language = read_settings(root).language
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the preview is removed
    with TemporaryDirectory() as scratch:
        try:
            preview = Preview(Path(scratch, "html"), arguments.port)
        except (OSError, OverflowError) as error:
            message = f"cannot serve on port {arguments.port}: {error}"
            raise Diagnostic(Span(root), message, "Choose another with --port.") from None
        print(f"Preview: http://localhost:{preview.server_port}/{language}/index.html", flush=True)
        seen: dict[Path, tuple[int, int]] = {}
        reports: dict[Path, Report] = {}
        while True:
            if (now := _saved(root)) == seen:
                time.sleep(POLL_SECONDS)
                continue
            time.sleep(SETTLE_SECONDS)
            if now != _saved(root):
                continue
            changed, seen = {path for path in now if now[path] != seen.get(path)}, now
            try:
                reports = _refresh(root, changed, reports, Path(scratch))
            except Diagnostic as problem:
                print(describe_problem(problem), flush=True)
            preview.version += 1


def _refresh(
    root: Path, changed: set[Path], known: dict[Path, Report], output: Path
) -> dict[Path, Report]:
    """Tells of the saved files first, and of any other only if its verdicts have changed."""
    from stepcheck.commands.build import Target, publish
    from stepcheck.manuscript import read_book, sources
    from stepcheck.workspace import verify_files

    paths, reports = sources(root), {}
    for batch in ([p for p in paths if p in changed], [p for p in paths if p not in changed]):
        found = verify_files(batch, prove=True, cache=output / "verdicts")
        for report in progress(found, len(batch)):
            reports[report.path] = report
            if report.path in changed or report != known.get(report.path):
                for failure in distinct(report.failures):
                    print(describe(failure), end="\n\n")
                if known:
                    print(f"{report.path}: {tally(report.outcomes)}", flush=True)
    with redirect_stdout(io.StringIO()):
        publish(read_book(root), reports, Target("html", output, draft=True))
    print(f"Preview updated: {tally(o for r in reports.values() for o in r.outcomes)}", flush=True)
    return reports
