"""Chromium with no network, and what every page must do in it."""

import shutil

import pytest

PHONE = {"width": 360, "height": 740}
# Boxes that hide some of what they hold, or that reach past the page's edge.
_CLIPPED = """() =>
  [...document.querySelectorAll("html, .viewer, .scroll, td, th, summary, .name, li")]
  .filter(box => box.checkVisibility() && box.clientWidth && (box.scrollWidth > box.clientWidth + 1
    || box.getBoundingClientRect().right > innerWidth + 1))
  .map(box => box.outerHTML.slice(0, 120))"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        path = shutil.which("chromium")
        assert path, "these tests need chromium on PATH"
        offline = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]
        yield playwright.chromium.launch(executable_path=path, args=offline)


def visit(browser, path, **options):
    """The page at `path`, with no JavaScript unless it is asked for."""
    page = browser.new_page(**{"java_script_enabled": False} | options)
    page.goto(path.as_uri())
    return page


def clipped(page):
    return page.evaluate(_CLIPPED)
