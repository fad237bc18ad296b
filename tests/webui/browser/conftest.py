"""A page in Chromium, on a server of its own. Any console error fails the test."""

import pytest
from playwright.sync_api import expect, sync_playwright

from saltic.webui import Access, Server

PATIENCE_MS = 60_000
# The offer to undo lapses after some seconds, which a busy machine may need for one step.
KEEP_UNDO = """{
    const later = setTimeout;
    const isOffer = (ms) => ms >= 5000 && document.querySelector("#toast button");
    window.setTimeout = (act, ms, ...more) => (isOffer(ms) ? 0 : later(act, ms, ...more));
}"""


@pytest.fixture(scope="module")
def back_forward_cache():
    """Browsers have it on, and Playwright turns it off."""
    return False


@pytest.fixture(scope="module")
def browser(chromium, back_forward_cache):
    expect.set_options(timeout=PATIENCE_MS)
    dropped = ["--disable-back-forward-cache"] if back_forward_cache else []
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, ignore_default_args=dropped)


@pytest.fixture
def access():
    return Access()


@pytest.fixture
def page(browser, collection, access):
    with Server(0, access) as server, server.serving(collection):
        with browser.new_context(base_url=server.url) as context:
            page = context.new_page()
            page.set_default_timeout(PATIENCE_MS)
            page.add_init_script(KEEP_UNDO)
            page.errors = []
            page.on("console", lambda said: said.type == "error" and page.errors.append(said.text))
            page.on("pageerror", lambda error: page.errors.append(str(error)))
            yield page
        assert page.errors == []
