"""Back, both when the browser keeps the page that was left and when it loads that page anew."""

import re

import pytest
from playwright.sync_api import expect

from saltic.webui import Access
from tests.webui.browser.actions import press

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module", params=[True, False], ids=["cached", "not cached"])
def back_forward_cache(request):
    return request.param


@pytest.fixture
def back(page, back_forward_cache):
    """Goes back. Playwright's own way waits for a load, which a cached page never has."""
    page.add_init_script(
        "addEventListener('pageshow', ({persisted}) => (window.shown = {persisted}));"
        "addEventListener('pagehide', () => (window.shown = null));"
    )

    def back(*, reloads=False):
        page.wait_for_function("() => window.shown")
        page.evaluate("shown = null; setTimeout(() => history.back())")
        page.wait_for_function("() => window.shown")
        if not reloads:
            assert page.evaluate("shown.persisted") == back_forward_cache

    return back


def test_the_box_the_menus_and_the_builder_agree_with_the_results(page, add, back):
    add(shows={"cat": 3})
    box = page.locator("#query")
    page.goto("/search?q=cat")
    box.fill("dog")
    box.press("Enter")
    expect(page.locator("#total")).to_have_text("0 pictures")
    back()
    expect(box).to_have_value("cat")
    expect(box).to_be_focused()
    expect(page.locator("#completions")).to_be_hidden()

    menu = page.locator("summary", has_text="Format")
    menu.click()
    page.get_by_role("link", name="jpeg 1").click()
    expect(box).to_have_value("cat format:jpeg")
    back()
    expect(page.locator(".menu[open]")).to_have_count(0)
    expect(menu).to_be_focused()

    layout = page.get_by_role("button", name="Layout")
    layout.click()
    page.get_by_label("What", exact=True).fill("snow")
    page.get_by_label("Where").select_option("at top")
    page.get_by_role("button", name="Add to the search").click()
    expect(box).to_have_value('cat layout:"snow at top"')
    back()
    expect(layout).to_be_focused()
    page.keyboard.press("Enter")
    menus = page.locator(".sentence > :visible").evaluate_all("(all) => all.map((e) => e.value)")
    expect(page.locator("#layout output")).to_have_text(f'layout:"{" ".join(menus)}"')


def test_the_keyboard_returns_to_a_picture_that_was_loaded_by_scrolling(page, add, back):
    for _ in range(4):
        add()
    page.goto("/search?limit=2")
    last = page.locator(".tile a").nth(3)
    last.press("Enter")
    expect(page.locator("#among")).to_contain_text("4 of 4")
    back()
    expect(last).to_be_focused()


@pytest.mark.parametrize("access", [Access(password="sesame")])
def test_no_page_is_shown_after_signing_out(page, back):
    page.goto("/help")
    page.get_by_label("Password").fill("sesame")
    press(page, "Sign in")
    page.get_by_role("navigation").get_by_text("More").click()
    press(page, "Sign out")
    expect(page).to_have_url(re.compile("/sign-in$"))
    back(reloads=True)
    expect(page).to_have_url(re.compile(r"/sign-in\?next=/help"))
