"""Serves a built site on localhost, shows its problems, and reloads its pages after each build."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from html import escape
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any
from urllib.parse import urlsplit

from stepcheck.results import Outcome

MAX_SHOWN = 20
_VERSION = "/.version"
_RELOADER = """<script>
setInterval(async () => {
  const reply = await fetch("%s").catch(() => null);
  if (reply?.ok && (await reply.text()) !== "%d") location.reload();
}, 500);
</script>"""
_BANNER = """<details open id="preview-problems" role="alert" style="position: fixed;
inset: auto 0 0; z-index: 1000; max-height: 35vh; overflow: auto; margin: 0; padding: 0.5em 1em;
background: #7f1d1d; color: #fff; font: 14px/1.4 monospace; white-space: pre-wrap"
><summary>✗ Problems in the book: %d</summary>%s</details>"""
_NOTICE = """<!doctype html><meta charset="utf-8"><title>Preview</title>
<p>%s</p><p><a href="/">Go to the contents</a></p>"""


@dataclass(frozen=True)
class _Build:
    number: int = 0
    # False until a build has ended, and after one that failed: old pages would show old ticks.
    is_current: bool = False
    problems: Sequence[Outcome] = ()


class Preview(ThreadingHTTPServer):
    def __init__(self, site: Path, port: int, language: str) -> None:
        super().__init__(("127.0.0.1", port), partial(_Handler, directory=str(site)))
        self.build, self.language = _Build(), language
        Thread(target=self.serve_forever, daemon=True).start()

    def show(self, problems: Sequence[Outcome], is_current: bool) -> None:
        self.build = _Build(self.build.number + 1, is_current, problems)


class _Handler(SimpleHTTPRequestHandler):
    server: Preview

    def do_GET(self) -> None:
        build, file = self.server.build, Path(self.translate_path(self.path))
        # Another site could otherwise read the draft, by pointing its own name at this address.
        if self.headers.get("Host", "").partition(":")[0] not in ("localhost", "127.0.0.1"):
            self.send_error(HTTPStatus.FORBIDDEN)
        elif self.path == _VERSION:
            self._send(str(build.number))
        elif file.is_dir() or urlsplit(self.path).path == "/":
            edition = file.name if (file / "index.html").is_file() else self.server.language
            self.send_response(HTTPStatus.FOUND)
            self.send_header("Location", f"/{edition}/index.html")
            self.end_headers()
        elif file.suffix not in (".html", ""):
            super().do_GET()
        elif not build.is_current:
            notice = "The book cannot be built." if build.number else "The book is being checked."
            self._send_page(_NOTICE % notice, build)
        else:
            try:
                self._send_page(file.read_text(encoding="utf-8"), build)
            except (FileNotFoundError, UnicodeDecodeError):
                self._send_page(_NOTICE % "There is no such page.", build, HTTPStatus.NOT_FOUND)

    def _send_page(self, page: str, build: _Build, status: HTTPStatus = HTTPStatus.OK) -> None:
        told = (f"{one.span}: {one.verdict}: {one.detail}" for one in build.problems[:MAX_SHOWN])
        banner = _BANNER % (len(build.problems), escape("\n\n".join(told)))
        self._send(
            page + (banner if build.problems else "") + _RELOADER % (_VERSION, build.number), status
        )

    def _send(self, text: str, status: HTTPStatus = HTTPStatus.OK) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass  # requests would bury the verdicts
