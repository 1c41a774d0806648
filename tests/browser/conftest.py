"""Real Chromium and Firefox, on sites opened from files. Run these with `pytest tests/browser`."""

import shutil
import socket

import pytest
from marionette_driver.marionette import Marionette
from playwright.sync_api import sync_playwright

from stepcheck.cli import main

FAULTS = """() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const root = document.documentElement;
  const ids = all("[id]").map((element) => element.id);
  // A phone may scroll a formula, if a shadow shows that it does. A desktop must show it whole.
  const clipped = (math) => {
    const box = math.getBoundingClientRect();
    for (let parent = math.parentElement; parent !== document.body; parent = parent.parentElement) {
      const { overflowX, backgroundImage } = getComputedStyle(parent);
      if (overflowX === "visible") continue;
      const frame = parent.getBoundingClientRect();
      const scrolls = overflowX === "auto" && backgroundImage !== "none" && (innerWidth < 600 || parent.matches("table"));
      if (box.top < frame.top - 1 || box.bottom > frame.bottom + 1) return true;
      return !scrolls && box.right > frame.right + 1;
    }
    return false;
  };
  return [
    ...all("article math").filter(clipped).map((math) => `clipped at ${innerWidth}px: ${math.textContent}`),
    ...ids.filter((id, n) => ids.indexOf(id) < n).map((id) => `repeated id: ${id}`),
    ...all("img").filter((image) => !image.naturalWidth || !image.alt).map((image) => image.src),
    ...(root.scrollWidth > root.clientWidth ? [`sideways scroll at ${innerWidth}px`] : []),
  ];
}"""


class Reader:
    """A browser tab which notes every console message and every request that fails or leaves."""

    def __init__(self, page):
        self.page, self.complaints = page, []
        page.on("console", lambda message: self.complaints.append(message.text))
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("requestfailed", self._failed)
        page.on("request", self._requested)

    def _failed(self, request):
        if "ERR_ABORTED" not in request.failure:  # Leaving a page cancels what it was loading.
            self.complaints.append(f"failed: {request.url}")

    def _requested(self, request):
        if not request.url.startswith("file:"):
            self.complaints.append(f"outside: {request.url}")

    def open(self, path, anchor=""):
        self.page.goto(path.as_uri() + anchor)
        return self.arrive(path, anchor)

    def arrive(self, path, anchor=""):
        self.page.wait_for_url(path.as_uri() + anchor)
        self.page.evaluate("document.fonts.ready")
        return self.page

    def faults(self):
        """What is wrong with the page, with its solution open, on a phone and on a desktop."""
        self.page.evaluate("document.querySelectorAll('details').forEach((d) => d.open = true)")
        found = []
        for width in (360, 1280):
            self.page.set_viewport_size({"width": width, "height": 720})
            found += self.page.evaluate(FAULTS)
        return found


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def reader(browser):
    with browser.new_context(offline=True, has_touch=True) as context:
        context.set_default_timeout(20_000)
        reader = Reader(context.new_page())
        yield reader
        assert reader.complaints == []


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    """Playwright cannot drive a stock Firefox, so this is Mozilla's own client."""
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs Firefox")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    client = Marionette(
        bin=program,
        port=port,
        headless=True,
        gecko_log="-",
        workspace=str(tmp_path_factory.mktemp("firefox")),
    )
    client.start_session()
    yield client
    client.instance.close(clean=True)


@pytest.fixture(scope="session")
def publish(tmp_path_factory):
    """Builds a book's site, and returns the folder that holds its editions."""

    def publish(root, *options):
        output = tmp_path_factory.mktemp("a site")
        assert main(["build", "html", str(root), "--output", str(output), *options]) == 0
        return output / "html"

    return publish
