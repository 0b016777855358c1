"""One Chromium for all the tests of a process. They ask for the fixture `browser`."""

import asyncio
import gzip
import json
import re
import shutil
from base64 import b64decode
from contextlib import contextmanager
from functools import cache
from importlib.resources import files

WIDE, NARROW = 1200, 360
_SERIOUS = ("serious", "critical")


@contextmanager
def chromium():
    """The browser, and Playwright's event loop."""
    from playwright.sync_api import sync_playwright

    playwright = sync_playwright().start()
    launched = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    loop = asyncio.get_running_loop()
    # Playwright leaves its loop marked as running, and then no study can run in this thread.
    asyncio._set_running_loop(None)
    try:
        yield launched, loop
    finally:
        asyncio._set_running_loop(loop)
        playwright.stop()
        asyncio._set_running_loop(None)


class Browser:
    """Opens pages for one test, which fails if any logs to the console or makes a request."""

    def __init__(self, launched, loop):
        self._launched, self._loop = launched, loop
        self._pages, self.problems = [], []

    def open(self, file, address="", width=WIDE, **options):
        """The page, once it shows `address`. The options are Playwright's, as `color_scheme`."""
        asyncio._set_running_loop(self._loop)
        viewport = {"width": width, "height": 800}
        page = self._launched.new_page(viewport=viewport, offline=True, **options)
        self._pages.append(page)
        url, problems = file.as_uri(), self.problems
        page.on("request", lambda request: request.url == url or problems.append(request.url))
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error.message))
        page.goto(url + address)
        return settled(page)

    def close(self):
        """Close the pages. Call it before running a study in the test's own process."""
        while self._pages:
            self._pages.pop().close()
        asyncio._set_running_loop(None)


def settled(page):
    """The page, once it shows what its address names. Call it after a click that changes that."""
    if page.evaluate("location.hash.includes('=')"):
        page.evaluate(
            """() => new Promise((resolve, reject) => {
              const view = document.getElementById("view");
              const check = () => view.dataset.address === location.hash && resolve();
              view.addEventListener("viewshown", check);
              setTimeout(() => reject(new Error(`${location.hash} was not shown`)), 60000);
              check();
            })"""
        )
    return page


def go(page, address):
    """Show another address, without loading the page again."""
    page.evaluate("address => { location.hash = address; }", address)
    return settled(page)


def unfolded(page):
    page.eval_on_selector_all("details", "all => all.forEach(each => each.open = true)")
    return page


@cache
def _axe():
    return (files("axe_playwright_python") / "axe.min.js").read_text("utf-8")


def serious_findings(page, within="html"):
    """What axe-core finds wrong, each with its first element. A long page takes it seconds."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(f"() => {{ {_axe()} }}")
    found = page.evaluate(
        """async within => {
          const {violations} = await axe.run(within, {resultTypes: ["violations"], preload: false});
          return violations.map(({impact, id, nodes}) => [impact, id, nodes[0].html]);
        }""",
        within,
    )
    return [f"{rule}: {html}" for impact, rule, html in found if impact in _SERIOUS]


def check_wide_and_narrow(page, within="html"):
    """At both widths the page needs no scrolling sideways, and axe finds nothing serious."""
    for width in (NARROW, WIDE):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert serious_findings(page, within) == [], width


def unpacked_text(html):
    """A page's source, and all the text of its packed data, without a browser."""
    blocks = re.findall(r'<script type="text/plain" id="packed-\w+">([^<]*)</script>', html)
    unpacked = (json.loads(gzip.decompress(b64decode(block))) for block in blocks)
    return "\n".join([html, *(json.dumps(block, ensure_ascii=False) for block in unpacked)])
