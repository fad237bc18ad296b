"""The whole job in Chromium, from a crawl to an export."""

import csv
import re
import threading

import pytest
from playwright.sync_api import expect

from saltic import demo
from saltic.webui import Access
from tests import photos
from tests.loopback import Answer, Site, photo
from tests.processes import wait_until
from tests.webui.browser.actions import audit, press

pytestmark = pytest.mark.browser

PASTE = """(bytes) => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([new Uint8Array(bytes)], "pasted.jpg"));
    document.dispatchEvent(new ClipboardEvent("paste", {clipboardData}));
}"""
SKY = {"sky": (0.9, 0.5, 0.5, 0.2)}


def settle(page):
    """Wait until a taught annotator's page asks for nothing more, and so stays as it is."""
    expect(page.locator("[data-busy]")).to_have_count(0)
    expect(page.locator("#uncertain h2")).to_be_attached()


def test_crawl_search_refine_correct_and_export(page):
    pictures = {
        f"/{name}": demo.photo_path(name).read_bytes() for name in ("china.jpg", "coffee.png")
    }
    front = "<title>Trip</title><img src=china.jpg alt='A pagoda'>"
    front += "<img src=coffee.png><img src=late.jpg>"
    with Site({"/": front, "/late.jpg": Answer(status=404), **pictures}) as site:
        page.goto("/")
        page.get_by_label("Sites to crawl").fill(site.url)
        page.get_by_text("Options").click()
        page.get_by_label("Labelling").select_option("blobs")
        audit(page)
        press(page, "Start crawl")
        expect(page.locator("#crawl .badge")).to_have_text("finished")
        expect(page.locator("#failures tbody tr")).to_contain_text(f"{site.host}/late.jpg")
        expect(page.locator("#labelling")).to_contain_text("2 done")
        audit(page)
        site.routes["/late.jpg"] = photo("late")
        press(page, "Retry the failures")
        expect(page.locator("#latest .tile")).to_have_count(3)
        expect(page.locator("#failures")).to_be_empty()
        expect(page.locator("#labelling")).to_contain_text("3 done")

    page.get_by_role("combobox", name="Search").press_sequentially("text:trip label:sk")
    expect(page.get_by_role("option")).to_have_text(["text:trip label:sky"])
    expect(page.get_by_role("option").locator("strong")).to_have_text("y")  # the last answer
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Take off label:sky").click()
    expect(page.locator("#total")).to_have_text("3 pictures")
    page.locator("summary", has_text="Format").click()
    audit(page)
    page.get_by_role("link", name="jpeg 2").click()
    expect(page.locator("#query")).to_have_value("text:trip format:jpeg")

    page.get_by_role("link", name="A pagoda").click()
    expect(page.locator(".reasons")).to_contain_text("format:jpeg")
    page.wait_for_load_state()
    page.locator(".labels").get_by_role("link", name="sky").hover()
    expect(page.locator("g.lit").first).to_have_css("opacity", "1")
    press(page, "Reject sky")
    expect(page.locator("g[data-region=sky]")).to_have_count(0)
    page.locator("#toast").get_by_role("button", name="Undo").click()
    expect(page.locator(".labels")).to_contain_text("sky")
    page.get_by_label("Add a label").fill("Palace")
    page.keyboard.press("Enter")
    expect(page.locator(".labels li").first).to_contain_text(re.compile(r"palace\s+person"))
    page.get_by_text("How its regions were found").click()
    expect(page.locator(".figures img")).to_have_count(18)
    audit(page)

    page.goto("/search?q=label:palace")
    press(page, "Export")
    audit(page)
    with page.expect_download() as download:
        press(page, "Download")
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert (row["alt"], row["person_labels"]) == ("A pagoda", "palace")


def test_a_crawl_stops_and_resumes(page):
    gate = threading.Event()

    routes = {
        "/1": "<img src=/a.jpg>Chapter 1 <a href=/2>On</a>",
        "/2": lambda _: gate.wait(600) and "<img src=/a.jpg>Chapter 2",
        "/a.jpg": photo("a"),
    }
    with Site(routes) as site:
        body = {"urls": [f"{site.url}/1"], "annotators": "none", "options": {"timeout": 600}}
        page.goto(f"/crawls/{page.request.post('/api/crawls', data=body).json()['id']}")
        expect(page.locator("#latest .tile")).to_have_count(1)
        press(page, "Stop")
        expect(page.locator("#crawl .badge")).to_have_text("stopped")
        gate.set()
        press(page, "Resume")
        expect(page.locator("#crawl .badge")).to_have_text("finished")
        press(page, "Crawl again")
        expect(page).to_have_url(re.compile("/crawls/2$"))
    page.goto("/crawls")
    expect(page.locator("#labelling")).to_contain_text(re.compile(r"blobs\s+1 pending"))
    audit(page)


def test_a_slow_click_outlasts_the_refreshing_of_its_part(page, add):
    add()
    page.route("**/api/annotation", lambda route: route.fulfill(json={}))
    page.goto("/crawls")
    page.get_by_role("button", name="Label what is pending").hover()
    page.mouse.down()
    add()
    for _ in range(2):  # the first may have been asked for before the picture came
        page.evaluate("new Promise((go) => document.addEventListener('refreshed', () => go()))")
    with page.expect_request("**/api/annotation"):
        page.mouse.up()
    expect(page.locator("#labelling")).to_contain_text("2 pending")


def test_scrolling_is_endless_and_back_keeps_its_place(page, add):
    for number in range(130):
        add(size=(400 + 7 * number, 600), shows={"cat": 3 if number < 120 else -1})
    page.add_init_script(
        "window.shift = 0; new PerformanceObserver((seen) => seen.getEntries().forEach("
        "(each) => shift += each.value)).observe({type: 'layout-shift', buffered: true})"
    )
    page.goto("/search?q=cat", wait_until="networkidle")
    assert page.evaluate("shift") == 0
    tiles = page.locator(".tile a")
    wait_until(lambda: page.keyboard.press("End") or tiles.count() >= 120)
    page.get_by_role("link", name="Show weaker matches").click()
    expect(tiles).to_have_count(130)
    expect(page).to_have_url(re.compile("weak=1"))
    tiles.nth(105).scroll_into_view_if_needed()
    place = tiles.nth(105).bounding_box()
    tiles.nth(105).click()
    for key, position in (("ArrowRight", 107), ("ArrowLeft", 106)):
        page.wait_for_load_state()
        page.keyboard.press(key)
        expect(page.locator("#among")).to_contain_text(f"{position} of")
    page.wait_for_load_state()
    page.keyboard.press("Escape")
    expect(tiles.nth(105)).to_be_in_viewport()
    assert tiles.nth(105).bounding_box() == place


def test_a_selection_is_corrected_and_removed(page, add):
    for _ in range(6):
        add(blobs=SKY | {"water": (0.9, 0.5, 0.5, 0.8)})
    page.goto("/search")
    press(page, "Layout")
    audit(page)
    press(page, "Add to the search")
    expect(page.locator("#query")).to_have_value('layout:"sky above water"')
    press(page, "Select")
    page.locator(".tile a").nth(1).click()
    page.locator(".tile a").nth(4).click(modifiers=["Shift"])
    page.get_by_role("checkbox").nth(4).press("Enter")
    page.keyboard.type("sky")
    audit(page)
    press(page, "Reject")
    expect(page.locator("#total")).to_have_text("2 pictures")
    press(page, "Undo")
    expect(page.locator("#total")).to_have_text("6 pictures")
    page.wait_for_load_state()
    page.locator(".tile").first.hover()
    page.get_by_role("checkbox").first.check()
    press(page, "All shown")
    page.get_by_role("checkbox").last.uncheck()
    press(page, "Remove from the collection")
    expect(page.get_by_role("dialog", name="Remove 5 pictures")).to_contain_text("takes 5 files")
    audit(page)
    press(page, "Move to the trash")
    expect(page.locator("#total")).to_have_text("1 picture")
    page.get_by_role("navigation").get_by_text("More").click()
    page.get_by_role("link", name="Trash").click()
    expect(page.locator(".trashed li")).to_have_count(5)
    audit(page)
    page.get_by_role("button", name="Restore", exact=True).first.click()
    expect(page.locator(".trashed li")).to_have_count(4)
    page.once("dialog", lambda question: question.accept())
    press(page, "Empty the trash")
    expect(page.locator("#trash")).to_contain_text("Nothing is here")
    page.goto("/search")
    expect(page.locator("#total")).to_have_text("2 pictures")


@pytest.mark.parametrize("access", [Access(password="sesame", url="http://127.0.0.1/art")])
def test_signing_in_under_a_prefix_on_a_dark_phone(page, add):
    id_ = add(blobs=SKY, colors=["blue"], alt="A very long description " * 9, shows={"cat": 3})
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    page.goto("/art/help")
    audit(page)
    page.get_by_label("Password").fill("sesame")
    press(page, "Sign in")
    expect(page).to_have_title("Help · Saltic")
    audit(page)
    for url in ("/", "/search?q=cat", "/search?q=dog", "/concepts", f"/pictures/{id_}?at=0"):
        page.goto(f"/art{url}")
        audit(page)
    press(page, "Reject cat")
    page.locator("#toast").get_by_role("button", name="Undo").click()
    expect(page.locator("#toast")).to_have_text("Undone")


def test_a_crawled_drawing_runs_no_script(page, add):
    script = "<script>document.documentElement.id = 'ran'</script>"
    id_ = add(
        original=f'<svg xmlns="http://www.w3.org/2000/svg" id="still">{script}</svg>'.encode()
    )
    page.goto(f"/images/{id_}/original")
    assert page.evaluate("[document.documentElement.id, origin]") == ["still", "null"]
    page.errors.clear()  # Chromium reports the script that it blocked


@pytest.mark.model
def test_examples_words_and_teaching(page, collection, tmp_path):
    names = ("chelsea.png", "coffee.png", "rocket.jpg", "china.jpg", "flower.jpg")
    cat, *_ = photos.copied(tmp_path / "photos", *names)
    collection.import_(tmp_path / "photos", annotators="embedding")
    page.goto("/")
    with page.expect_file_chooser() as chooser:
        press(page, "Search by picture")
    chooser.value.set_files(cat)
    expect(page.locator(".example .chips")).to_contain_text("cat")
    audit(page)

    page.evaluate(PASTE, list(photo("pasted")))
    expect(page.locator(".example .chips")).not_to_contain_text("cat")
    page.go_back()
    press(page, "Select")
    page.locator(".tile a").first.click()
    page.locator("#selection").get_by_label("Label").fill("Chelsea")
    press(page, "Teach")
    expect(page.locator("#summary .chip")).to_have_text(re.compile("chelsea [1-5]"))
    settle(page)
    page.get_by_role("radio", name="No").first.check()
    audit(page)
    press(page, "Learn from these answers")
    expect(page.locator("#summary")).to_contain_text("2 examples")

    page.goto("/clusters?k=2")
    page.locator(".cluster input").first.fill("kept")
    page.locator(".cluster input").last.fill("")
    page.get_by_label("Name the annotator").fill("sorted")
    audit(page)
    press(page, "Teach these classes")
    expect(page.locator("#summary .chip")).to_have_text(re.compile("kept [1-5]"))
    taught = {each["name"]: each for each in page.request.get("/api/taught").json()["annotators"]}
    assert taught["sorted"]["examples"].keys() == {"kept", "unclassified"}
    settle(page)
    page.once("dialog", lambda question: question.accept())
    press(page, "Delete")
    expect(page.locator(".row-link")).to_have_text(["Chelsea"])
    audit(page)

    page.goto("/concepts")
    page.get_by_label("Add words").fill("espresso cup, unicycle")
    press(page, "Add")
    expect(page.locator("#added .chip")).to_have_text(["espresso cup 1", "unicycle 0"])


def test_a_double_click_rejects_one_label(page, add, collection):
    id_ = add(blobs=dict.fromkeys(["sky", "snow", "water"], (0.9, 0.5, 0.5, 0.2)))
    page.goto(f"/pictures/{id_}")
    page.get_by_role("button", name="Reject sky").click()
    expect(page.locator("#toast")).to_contain_text("Rejected “sky”")
    page.mouse.down(click_count=2)  # the second half, which finds the next label's button there
    page.mouse.up(click_count=2)
    page.get_by_label("Add a label").fill("  ")
    press(page, "Add")
    expect(page.get_by_label("Add a label")).to_have_value("")
    page.get_by_label("Add a label").fill("hill")
    press(page, "Add")
    expect(page.locator("#toast")).to_contain_text("Added “hill”")
    assert [each.label for each in collection.corrections()] == ["hill", "sky"]


def test_a_selection_ends_only_when_it_is_cancelled_and_leaves_no_anchor(page, add):
    for _ in range(5):
        add()
    page.goto("/search")
    press(page, "Select")
    tiles, count = page.locator(".tile a"), page.locator("#picked-count")
    tiles.first.click()
    page.locator("#selection").get_by_label("Label").press("Escape")
    page.locator("[data-open=export]").first.click()
    page.keyboard.press("Escape")
    expect(page.locator("#export")).to_be_hidden()
    expect(count).to_have_text("1 selected")

    page.keyboard.press("Escape")
    expect(page.locator("#selection")).to_be_hidden()
    press(page, "Select")
    tiles.last.click(modifiers=["Shift"])
    expect(count).to_have_text("1 selected")
    tiles.nth(2).click(modifiers=["Shift"])
    expect(count).to_have_text("3 selected")


def test_teaching_keeps_drafts_and_claims_only_what_it_did(page, add, annotators):
    cats = [add(shows={"cat": 3, "sky": n - 6}) for n in range(3)]
    boats = [add(shows={"boat": 3, "sky": n - 6}) for n in range(3)]
    annotators.teach("pet", [cats[0], boats[0]])
    page.goto("/taught?name=pet")
    settle(page)
    press(page, "Learn from these answers")
    expect(page.locator("#toast")).to_contain_text("at least one picture")

    page.get_by_role("radio", name="No").first.check()
    page.locator("#uncertain .square").first.click()
    page.go_back()
    expect(page.get_by_role("radio", name="No").first).to_be_checked()

    page.locator("#examples li", has=page.locator(f"[href*='{boats[0]}']")).get_by_text(
        "Withdraw"
    ).click()
    expect(page.locator("#examples li")).to_have_count(1)
    expect(page.locator("#summary .chip")).to_have_text("pet 3")
    settle(page)
    audit(page)

    page.goto("/clusters?k=2")
    page.locator(".cluster input").first.fill("mine")
    page.get_by_label("Name the annotator").fill("pet")
    page.locator(".cluster .square").first.click()
    page.go_back()
    expect(page.locator(".cluster input").first).to_have_value("mine")
    page.get_by_label("Replace an annotator").check()
    press(page, "Teach these classes")
    expect(page.locator("#summary .chips")).to_contain_text("mine 3")
    settle(page)


@pytest.mark.parametrize("sound_bytes", [0, 600_000], ids=["at once", "part-way"])
def test_an_export_that_breaks_fails_and_the_page_says_why(page, add, collection, sound_bytes):
    lost = add(bytes=1)
    add(original=photo("sound") + bytes(sound_bytes), bytes=2)
    collection.store.files.delete("originals", lost)
    page.goto("/search?sort=bytes")
    press(page, "Export")
    page.locator("#export [value=zip]").check()
    with page.expect_download() as download:
        press(page, "Download")
    assert download.value.failure()
    expect(page.locator("#export").get_by_role("alert")).to_contain_text(
        f"The export failed: the original of {lost[:12]} is missing"
    )
    audit(page)
