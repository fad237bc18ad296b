"""What the search box keeps, whose a key is, what forms claim, and what fits on a phone."""

import re

import pytest
from playwright.sync_api import expect

from tests.webui.browser.actions import audit, press

pytestmark = pytest.mark.browser


def test_typing_keeps_the_options_that_the_page_shows(page, add):
    add(shows={"cat": 3})
    add(shows={"cat": -1})
    page.goto("/search?q=cat&sort=bytes&copies=all")
    page.locator(".onward a").click()
    expect(page.locator(".chip.on bdi")).to_have_text(["copies apart", "weaker matches"])
    page.locator("#query").fill("dog")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(r"\?q=dog&sort=bytes&weak=1&copies=all$"))
    page.get_by_role("link", name="Take off copies apart").click()
    expect(page).to_have_url(re.compile(r"\?q=dog&sort=bytes&weak=1$"))


def test_a_key_goes_to_the_field_or_the_dialog_before_the_page(page, add):
    page.goto(url := f"/pictures/{add()}?at=0")
    press(page, "Remove from the collection")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_text("Edit the title").click()
    page.get_by_label("Description").press_sequentially("1/2")
    page.get_by_label("Name of a set").fill("Halves")
    press(page, "Put in the set")
    expect(page.locator("#in-sets")).to_have_text("Halves")
    expect(page.get_by_label("Description")).to_have_value("1/2")
    assert page.url.endswith(url)


def test_a_form_that_changes_nothing_says_so(page, add, collection):
    collection.sets.add("Quay", id_ := add())
    collection.words(add=["skiff"], apply=False)
    toast, alert = page.locator("#toast"), page.get_by_role("alert")
    page.goto(f"/pictures/{id_}")
    page.get_by_label("Name of a set").fill("quay")
    press(page, "Put in the set")
    expect(toast).to_have_text("It is in that set already.")
    for fold, button in (("Edit the title", "Save the fields"), ("Type its text", "Save")):
        toast.evaluate("(toast) => toast.replaceChildren()")
        page.get_by_text(fold).click()
        press(page, button)
        expect(toast).to_have_text("Nothing was changed.")

    page.goto("/search?q=set:Quay#select")
    page.locator(".tile a").click()
    for opener, button, message in (
        ("Edit the set", "Save", "Nothing was changed."),
        ("Describe", "Save", "Fill in at least one field first."),
        ("Put in a set", "Put in the set", "The set has all of these already."),
    ):
        press(page, opener)
        if opener == "Put in a set":
            page.get_by_label("Name of a set").fill("Quay")
        press(page, button)
        expect(alert).to_have_text(message)
        page.keyboard.press("Escape")

    page.goto("/concepts")
    page.get_by_label("Add words").fill("Skiff")
    press(page, "Add")
    expect(toast).to_have_text("That has been added already.")
    assert collection.fields.history() == []
    assert not collection.details(id_).text_corrected


def test_a_removal_is_undone_from_its_message(page, add, collection):
    page.goto(f"/pictures/{add()}")
    press(page, "Remove from the collection")
    press(page, "Move to the trash")
    expect(page.locator("#total")).to_have_text("0 pictures")
    press(page, "Undo")
    expect(page.locator("#total")).to_have_text("1 picture")


def cramped(page):
    """The controls that are off the screen or cut short, and the fields too narrow to type in."""
    return page.locator("a, button, summary, input, select, output, h1").evaluate_all(
        """(all) => all.filter((each) => {
            if (!each.checkVisibility() || each.closest(".skip, .one-line")) return false;
            const {left, right, width} = each.getBoundingClientRect();
            const isField = each.matches("input:not([type=checkbox], [type=radio], [type=number])");
            const spills = each.matches("output, h1") && each.scrollWidth > each.clientWidth;
            return left < 0 || right > innerWidth || spills || (isField && width < 110);
        }).map((each) => each.outerHTML)"""
    )


@pytest.mark.parametrize("width", [320, 390])
def test_every_control_fits_a_phone(page, add, collection, width):
    sky = {"sky": (0.9, 0.5, 0.5, 0.2)}
    collection.sets.add("Quay", [add(blobs=sky, colors=["blue"], shows={"cat": 3}) for _ in "ab"])
    page.set_viewport_size({"width": width, "height": 640})
    page.goto("/search?q=set:Quay&sort=newest#select")
    page.locator("#total").evaluate("(total) => (total.textContent = 'About 1,047,000 pictures')")
    expect(page.locator("#filters")).to_contain_text(re.compile(r"Year[\s\S]+Layout"))
    page.get_by_role("navigation").get_by_text("More").click()
    assert cramped(page) == []
    audit(page)
    for dialog in ("Layout", "Export"):
        page.keyboard.press("Escape")
        press(page, dialog)
        assert cramped(page) == []
        expect(page.locator("dialog[open] .primary")).to_be_in_viewport(ratio=1)

    page.goto(f"/pictures/{collection.ids()[0]}?at=0")
    place = page.locator("#among .quiet")
    place.evaluate("(place) => (place.textContent = '1,001 of 100,047')")
    assert cramped(page) == []
    assert place.evaluate("(e) => e.offsetHeight < 30 && e.scrollWidth <= e.clientWidth")
