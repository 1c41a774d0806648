"""Serves a built site on localhost, and reloads its open pages after each build."""

from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any

_VERSION = "/.version"
_RELOADER = """<script>
setInterval(async () => {
  const reply = await fetch("%s").catch(() => null);
  if (reply?.ok && (await reply.text()) !== "%d") location.reload();
}, 500);
</script>"""


class Preview(ThreadingHTTPServer):
    def __init__(self, site: Path, port: int) -> None:
        super().__init__(("127.0.0.1", port), partial(_Handler, directory=str(site)))
        self.version = 0
        Thread(target=self.serve_forever, daemon=True).start()


class _Handler(SimpleHTTPRequestHandler):
    server: Preview

    def do_GET(self) -> None:
        version, file = self.server.version, Path(self.translate_path(self.path))
        # Another site could otherwise read the draft, by pointing its own name at this address.
        if self.headers.get("Host", "").partition(":")[0] not in ("localhost", "127.0.0.1"):
            self.send_error(HTTPStatus.FORBIDDEN)
        elif self.path == _VERSION:
            self._send(str(version))
        elif file.suffix == ".html":
            page = file.read_text(encoding="utf-8") if file.is_file() else "This page is not built."
            self._send(page + _RELOADER % (_VERSION, version))
        else:
            super().do_GET()

    def _send(self, text: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass  # requests would bury the verdicts
