"""Real Chromium, as Debian ships it. Playwright only drives it, and downloads nothing."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support.servers import require_program

DESKTOP = {"width": 1100, "height": 900}
PHONE = {"width": 360, "height": 740}


@contextmanager
def chromium():
    program = require_program("chromium", "apt-get install chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        yield browser


@contextmanager
def watched_page(browser, viewport=DESKTOP):
    """Yield a fresh page, the URLs that it requests, and its script and console errors."""
    requests, errors = [], []
    with browser.new_context(viewport=viewport) as context:
        page = context.new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda message: errors.append(message.text) if message.type == "error" else None)
        yield page, requests, errors
