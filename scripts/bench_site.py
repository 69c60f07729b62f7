"""How long a reader of GitHub's description waits for an operation, and for a search.

Our site is set beside Redoc and Scalar, which draw the description in the browser. All three are
served from this machine, and the browser resolves no other host.
"""

import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Browser, Page, sync_playwright
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError

from scripts.benchmark import measure, print_ratio
from scripts.npm_peers import github_description, installed

REDOC = "redoc@2.5.4"
SCALAR = "@scalar/api-reference@1.82.1"
OPERATION = re.compile(r"^\s*Create an issue\s*$")
SOUGHT = "Merge a pull request"
PATIENCE_SECONDS = 180

_ONLY_THIS_MACHINE = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
_PEER_PAGES = {
    "redoc.html": '<redoc spec-url="github.json"></redoc><script src="redoc.js"></script>',
    "scalar.html": """<div id="app"></div><script src="scalar.js"></script><script>
        Scalar.createApiReference("#app", {
          url: "github.json", withDefaultFonts: false, telemetry: false, agent: {disabled: true},
        })</script>""",
}


class Viewer(NamedTuple):
    name: str
    address: str
    """The page of the operation."""
    search_button: str
    search_box: str
    results: str


VIEWERS = [
    Viewer(
        name="Stipula",
        address="site/github/POST-repos-owner-repo-issues.html",
        search_button="#search",
        search_box="#search",
        results="#results a",
    ),
    Viewer(
        name="Redoc",
        address="redoc.html#tag/issues/operation/issues/create",
        search_button=".search-input",
        search_box=".search-input",
        results="[data-role='search:results'] li",
    ),
    Viewer(
        name="Scalar",
        address="scalar.html#tag/issues/POST/repos/{owner}/{repo}/issues",
        search_button="aside button:has-text('Search')",
        search_box="[role=dialog] input",
        results="[role=dialog] [role=option]",
    ),
]


class Waits(NamedTuple):
    opening: float
    searching: float


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *arguments: object) -> None:
        pass


@contextmanager
def serving(folder: Path) -> Iterator[str]:
    handler = partial(_QuietHandler, directory=str(folder))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def prepare(folder: Path) -> None:
    shutil.copy(github_description("24.0.0"), folder / "github.json")
    shutil.copy(installed(REDOC) / "bundles/redoc.standalone.js", folder / "redoc.js")
    shutil.copy(installed(SCALAR) / "dist/browser/standalone.js", folder / "scalar.js")
    for name, body in _PEER_PAGES.items():
        (folder / name).write_text(f'<!doctype html><meta charset="utf-8">{body}')

    command = [sys.executable, "-m", "stipula", "docs", "github.json", "-o", "site"]
    build = partial(subprocess.run, command, cwd=folder, check=True, capture_output=True)
    [seconds] = measure(build, rounds=1)
    print(f"stipula docs on GitHub's description: {seconds:.1f} s", flush=True)


def time_step(step: Callable[[], None]) -> float:
    start = time.perf_counter()
    step()
    return time.perf_counter() - start


def open_operation(page: Page, origin: str, viewer: Viewer) -> None:
    page.goto(f"{origin}/{viewer.address}", wait_until="commit")
    page.locator("h1, h2, h3", has_text=OPERATION).first.wait_for()


def search(page: Page, viewer: Viewer) -> None:
    page.locator(viewer.search_button).first.click()
    page.locator(viewer.search_box).first.fill(SOUGHT)
    page.locator(viewer.results, has_text=SOUGHT).first.wait_for()


def visit(browser: Browser, origin: str, viewer: Viewer) -> Waits:
    """Come with an empty cache, and search as soon as the operation is there."""
    with browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        opening = time_step(partial(open_operation, page, origin, viewer))
        searching = time_step(partial(search, page, viewer))
        return Waits(opening, searching)


def print_waits(browser: Browser, origin: str) -> None:
    ours, *peers = VIEWERS
    visit(browser, origin, ours)  # A browser's first page also pays for its start.
    own = visit(browser, origin, ours)
    print(f"opening an operation: {own.opening:.2f} s; the first search: {own.searching:.2f} s")
    for peer in peers:
        try:
            other = visit(browser, origin, peer)
        except PlaywrightTimeoutError:
            print(f"{peer.name} did not finish a step in {PATIENCE_SECONDS} s")
            continue
        print_ratio(f"opening an operation / {peer.name}", own.opening, other.opening)
        print_ratio(f"the first search / {peer.name}", own.searching, other.searching)


def main() -> None:
    chromium = shutil.which("chromium")
    if chromium is None or shutil.which("npm") is None:
        print("skipped: Chromium or npm is not on PATH")
        return
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        prepare(Path(name))
        browser = playwright.chromium.launch(executable_path=chromium, args=[_ONLY_THIS_MACHINE])
        with serving(Path(name)) as origin:
            print_waits(browser, origin)


if __name__ == "__main__":
    main()
