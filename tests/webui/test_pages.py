import re
from importlib import resources

import lxml.html
import pytest

from saltic import View
from saltic.search.fields import FIELDS
from saltic.search.selection import Selection
from tests.loopback import Site, photo
from tests.search.test_quality import judged
from tests.shelf import seen

SKY = {"sky": (0.9, 0.5, 0.5, 0.2)}


@pytest.fixture
def page(client):
    def get(url, status=200):
        answer = client.get(url)
        assert answer.status_code == status
        return lxml.html.fromstring(answer.text)

    return get


def words(element):
    return " ".join(element.text_content().split())


def links(page, selector):
    return [each.get("href") for each in page.cssselect(selector)]


@pytest.mark.parametrize("url", ["/", "/search", "/concepts", "/crawls", "/teach", "/clusters"])
def test_an_empty_collection_has_every_page(page, url):
    assert len(page(url).cssselect("main h1")) == 1


def test_every_template_script_and_style_sheet_is_used():
    files = [each for each in resources.files("saltic.webui").rglob("*.*") if each.suffix != ".pyc"]
    source = "".join(each.read_text(encoding="utf-8") for each in files)
    named = set(re.findall(r"\w+\.(?:html|xml|js|css|svg)\b", source))
    assert {each.name for each in files if each.suffix != ".py"} - named == set()


def test_a_picture_shows_its_relatives_and_its_flaws(page, add, shelf, client, client_for):
    original, crop, private = add(), add(), add(private=True)
    shelf.relate(original, crop, private)
    url = f"/pictures/{judged(shelf, original, blurry=0.9)}"
    assert set(links(page(url), "#relatives a")) == {f"/pictures/{crop}", f"/pictures/{private}"}
    assert links(page(url), "#quality a") == ["/search?q=is:blurry"]
    public = lxml.html.fromstring(client_for(public=True).get(url).text)
    assert links(public, "#relatives a") == [f"/pictures/{crop}"]
    assert not public.cssselect("#quality form")

    (rejection,) = page(url).cssselect("#quality form")
    body = rejection.get("data-fields")
    client.post(rejection.get("data-api"), data=body, content_type="application/json")
    assert links(page(url), "#quality a") == []


def test_home_gives_each_concept_a_cover_of_its_own(page, add):
    for _ in range(2):
        add(blobs=SKY | {"water": (0.8, 0.5, 0.5, 0.8)}, colors=["blue"])
    home = page("/")
    assert [words(each) for each in home.cssselect(".covers a")] == ["sky 2", "water 2"]
    assert len({each.get("src") for each in home.cssselect(".covers img")}) == 2
    assert [words(each) for each in home.cssselect(".chip")] == ["blue 2", "example.org 2"]


def test_browsing_asks_the_index_nothing_new_until_the_collection_changes(page, add, monkeypatch):
    urls = ("/", "/concepts", "/concepts?category=regions", "/crawls")
    add(blobs=SKY)
    for url in urls:
        page(url)
    with monkeypatch.context() as patch:
        patch.delattr(Selection, "facets")
        patch.delattr(View, "covers")
        for url in urls:
            page(url)
    add(blobs=SKY)
    assert words(page("/").cssselect(".covers a")[0]) == "sky 2"


def test_a_facet_leads_to_the_count_that_it_shows(page, add):
    add(shows={"cat": 3}, blobs=SKY, format="png")
    add(shows={"dog": 3}, blobs=SKY)
    add(seen("https://b.org/"), shows={"dog": 3}, size=(50, 90))
    add(shows={"boat": 3}, blobs=SKY)
    facets = page("/search?q=cat OR dog").cssselect(".filters a, a.chip")
    assert len(facets) > 10
    for facet in facets:
        count = facet.cssselect(".count")[0].text
        assert words(page(facet.get("href")).get_element_by_id("total")).split()[0] == count


def test_the_cut_off_is_honest(page, add):
    add(shows={"cat": 3}, alt="harbour")
    add(shows={"cat": -1})
    assert len(page("/search?q=cat").cssselect(".tile")) == 1
    kinds = [
        e.get("class").split()[0] for e in page("/search?q=cat&weak=1").cssselect(".tile, .divider")
    ]
    assert kinds == ["tile", "divider", "tile"]
    nothing = page("/search?q=harbuor")
    assert "No confident match Did you mean harbour?" in words(nothing)
    assert "await labelling" in words(nothing) and not nothing.cssselect(".tile")


def test_a_bad_query_keeps_its_text_and_gets_an_example(page):
    found = page("/search?q=width:wide", 400)
    assert found.get_element_by_id("query").get("value") == "width:wide"
    assert "width:>800" in words(found.cssselect("[role=alert]")[0])


def test_next_goes_on_after_a_correction_takes_the_picture_out(page, add, shelf):
    ids = [add(blobs={"sky": (sure, 0.5, 0.5, 0.2)}) for sure in (0.9, 0.8, 0.7)]
    url = f"/pictures/{ids[1]}?q=label:sky&at=1"
    assert "It matches label:sky" in words(page(url))
    for _ in range(2):
        before, after = links(page(url), "[rel=prev], [rel=next]")
        assert ids[0] in before and ids[2] in after
        shelf.collection.correct(ids[1], "sky", accepted=False)


def test_crawled_text_stays_text(page, add, shelf):
    markup = "\"'><b id=planted>{{ 7 * 7 }}"
    texts = dict.fromkeys(("alt", "title", "caption", "page_title", "creator", "license"), markup)
    id_ = add(
        seen("javascript:alert(1)", "data:text/html,x", **texts), seen(f"https://a.org/{markup}")
    )
    shelf.collection.correct(id_, markup)
    for url in ("/", "/search", f"/search?q={markup}", f"/pictures/{id_}", "/concepts", "/teach"):
        found = page(url)
        assert not found.cssselect("#planted")
        assert all(href.startswith(("/", "#", "https://")) for href in links(found, "a"))
    assert markup in words(page(f"/pictures/{id_}"))


def test_the_stages_are_those_of_the_paper(page, add):
    stages = page(f"/pictures/{add()}/stages")
    assert [len(each) for each in stages.cssselect(".figures")] == [13, 3, 2]
    assert stages.cssselect(".rules path")


def test_concepts_by_category(page, add, shelf):
    shelf.collection.correct(add(shows={"cat": 3}), "grandpa")
    animals = page("/concepts?category=animals")
    assert [words(each) for each in animals.cssselect(".covers a")] == ["cat 1"]
    assert "dog" in map(words, animals.cssselect(".words a"))
    assert "grandpa 1" in words(page("/concepts?category=your own"))
    page("/concepts?category=dragons", 404)


def test_the_crawl_of_a_url_list_has_a_page(page, collection, tmp_path):
    with Site({"/a.jpg": photo("a")}) as site:
        (tmp_path / "list.txt").write_text(f"{site.url}/a.jpg\n{site.url}/b.jpg")
        collection.import_(tmp_path / "list.txt", annotators="none")
    assert "1 failure" in words(page("/crawls/1"))
    assert page("/crawls/1/outcomes?state=new").cssselect(".changes img")
    collection.trash.put(collection.trash.preview(ids=collection.ids()))
    for url in ("/crawls/1/outcomes?state=new", f"/crawls/why?url={site.url}/a.jpg"):
        assert not page(url).cssselect("main img")


def test_each_edit_shows_one_of_its_pictures(page, add, collection):
    ids = [add(), add()]
    for id_ in ids:
        collection.fields.edit(id_, title="Regatta")
    assert links(page("/edits"), "#edits .square") == [f"/pictures/{id_}" for id_ in ids[::-1]]


@pytest.mark.parametrize("public", [False, True])
@pytest.mark.parametrize("filled", [False, True])
def test_help_has_every_field_and_its_examples_run(client_for, add, collection, filled, public):
    if filled:
        collection.sets.add("Old quay", add(shows={"cat": 3}))
        add()
    client = client_for(public=public)
    help_ = lxml.html.fromstring(client.get("/help").text)
    assert set(FIELDS) <= {words(each).partition(":")[0] for each in help_.cssselect("code")}
    answers = {words(each): client.get(each.get("href")) for each in help_.cssselect(".syntax a")}
    assert {answer.status_code for answer in answers.values()} == {200}
    own = [each for each in answers if each.startswith(("like:", "id:", "set:", "site:"))]
    assert len(own) == 4 * filled
    assert all('class="tile' in answers[each].text for each in own)


def test_an_unknown_id_is_not_answered_with_another(page):
    error = words(page(f"/search?q={FIELDS['like'].example}", 400).cssselect("[role=alert]")[0])
    assert "no picture has the id" in error and FIELDS["like"].example not in error


def test_the_box_keeps_an_example_only_where_that_is_shown(page, add, client):
    id_, token = add(), client.post("/api/examples", data=photo("a")).json["example"]
    for url, status in ((f"/pictures/{id_}?example={token}", 200), ("/search?example=old", 404)):
        assert not page(url, status).cssselect(".search [name=example]")
    shown = lxml.html.fromstring(client.get(f"/search?example={token}").text)
    assert shown.cssselect("section.example") and shown.cssselect(".search [name=example]")


def test_the_results_say_how_a_query_was_read(client, add):
    add(shows={"boat": 3}, size=(900, 600))
    page = client.get("/search", query_string={"q": "boat with no dog widht:>800"}).text
    assert "Read as <code><bdi>boat -dog width:&gt;800</bdi>" in page
    assert 'name="q" value="boat with no dog width:&gt;800"' in page  # which an export would take
    assert "q=%22boat+with+no+dog%22+text:widht:%3E800" in page
