"""The export dialog shows what it will write."""

import csv

import pytest
from playwright.sync_api import expect

from saltic.index.catalog import opt_outs, sightings
from tests.shelf import NEW_YEAR, seen
from tests.webui.browser.actions import audit, press

pytestmark = pytest.mark.browser


def downloaded(page):
    with page.expect_download() as download:
        press(page, "Download")
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_it_follows_weak_matches_its_options_and_the_selection(page, add):
    ids = [add(shows={"cat": odds}) for odds in (3, -1, -2)]
    title = page.locator("#export-title")
    page.goto("/search?q=cat")
    page.get_by_role("link", name="Show weaker matches").last.click()
    expect(page.locator(".tile")).to_have_count(3)
    press(page, "Export")
    expect(title).to_have_text("Export 3 pictures")
    page.get_by_label("Weaker matches too").uncheck()
    expect(title).to_have_text("Export 1 picture")
    page.get_by_label("Weaker matches too").check()
    page.get_by_label("At most").fill("2")
    expect(title).to_have_text("Export 2 pictures")
    assert [row["id"] for row in downloaded(page)] == ids[:2]

    press(page, "Select")
    page.locator(".tile a").last.click()
    press(page, "Export")
    expect(title).to_have_text("Export 1 picture")
    expect(page.get_by_label("Only the 1 selected")).to_be_checked()
    assert [row["id"] for row in downloaded(page)] == ids[2:]


def test_it_keeps_the_best_of_a_family_and_says_what_may_slip_through(page, add, shelf):
    photo, crop, waiting = (add(shows={"cat": 3}) for _ in range(3))
    shelf.relate(photo, crop)
    page.goto("/search")
    press(page, "Export")
    page.get_by_label("only the best", exact=False).last.check()
    expect(page.locator("#export-summary")).to_contain_text("for a better relative: 1.")
    expect(page.locator("#export-summary")).to_contain_text("may slip through: 1.")
    assert {row["id"] for row in downloaded(page)} == {photo, waiting}


def test_it_says_what_is_left_out_and_what_is_wrong(page, add, shelf):
    add(shows={"cat": 3})
    both = add(shows={"cat": 3, "dog": 3})
    add(seen("https://c.org/"), shows={"cat": 3})
    refusal = opt_outs.Stated({"ai-train=no"}, NEW_YEAR)
    with shelf.catalog.writing() as tx:
        sightings.note_opt_outs(tx, "response", {"https://c.org/": refusal})
    page.goto("/search")
    press(page, "Export")
    page.locator("#export [value=imagefolder]").check()
    summary = page.locator("#export-summary")
    expect(summary).to_contain_text("their sites refuse training: 1.")
    page.get_by_text("Classes and splits").click()
    page.get_by_label("Classes, one to a line").fill("cat=label:cat\ndog=label:dog")
    expect(summary).to_contain_text(f"{both[:12]} (cat, dog)")
    audit(page)
    page.locator("#export [name=split]").fill("80/10")
    expect(page.locator("#export").get_by_role("alert")).to_contain_text("such as 80/10/10")
    assert "400" in page.errors.pop()
