"""Sites that serve their pictures only to a client that behaves as a browser does."""

import threading
from dataclasses import replace

import pytest
import skimage.data
from PIL import Image, ImageDraw

from saltic.crawler import runner
from saltic.crawler.engine.middlewares import retries
from saltic.crawler.harvest import notices
from saltic.crawler.options import CrawlOptions
from saltic.crawler.policies import throttle
from tests.crawler.harvested import any_photo, everything, failed, imgs, links, places, seen
from tests.imaging.pictures import saved
from tests.loopback import Answer, photo, redirect

NOTICE = photo("notice")


def after_consent(body):
    return lambda asked: body if "ok=1" in (asked.headers["Cookie"] or "") else redirect("/")


def test_a_consent_cookie_opens_pages_that_refused_before_it(serve, crawl, store):
    site = serve(
        {
            "/": links("/album", "/terms"),
            "/terms": links("/agree"),
            "/agree": redirect("/terms", **{"Set-Cookie": "ok=1; Path=/"}),
            "/album": after_consent(imgs("/a.jpg")),
            "/a.jpg": after_consent(photo("a")),
        }
    )
    crawl(site, concurrency=1)

    assert not seen(store)["/a.jpg"].private


@pytest.mark.parametrize(
    "wall",
    [
        "<h1>Cookies</h1>" + links("/agree"),
        Answer("<meta http-equiv=refresh content=0>", headers={"Set-Cookie": "ok=1; Path=/"}),
    ],
)
def test_a_wall_that_answers_200_is_passed_with_its_cookie(serve, crawl, store, wall):
    site = serve(
        {
            "/": lambda asked: imgs("/a.jpg") if asked.headers["Cookie"] else wall,
            "/agree": redirect("/", **{"Set-Cookie": "ok=1; Path=/"}),
            "/a.jpg": photo("a"),
        }
    )
    crawl(site)

    assert places(store) == [("/a.jpg", "/")]


def test_cookies_keep_to_their_paths_and_outlast_a_stop(serve, crawl, store):
    site = serve(
        {
            "/": Answer(links("/agree"), headers={"Set-Cookie": "narrow=1; Path=/shop"}),
            "/agree": redirect("/next", **{"Set-Cookie": "ok=1"}),
            "/next": links("/album"),
            "/album": after_consent(imgs("/a.jpg")),
            "/a.jpg": photo("a"),
        }
    )
    assert crawl(site, max_pages=2).pictures == 0
    assert runner.resume(store, 1, read_unread=True).sites[0].pictures == 1
    assert site.request("/album").headers["Cookie"] == "ok=1"


@pytest.mark.parametrize("refusal", [Answer(status=403), redirect("/files/0ad1.jpg"), NOTICE])
def test_a_page_is_read_again_when_its_signed_urls_expire(serve, crawl, store, refusal):
    uses, lock = {}, threading.Lock()

    def page(asked):
        uses[signature := f"s{len(uses)}"] = 4
        return imgs(*(f"/{n}.jpg?Signature={signature}" for n in range(9)))

    def picture(asked):
        if signature := asked.path.partition("Signature=")[2]:
            with lock:
                uses[signature] -= 1
                return any_photo(asked) if uses[signature] >= 0 else refusal
        return None

    summary = crawl(serve({"/": page, "/files/0ad1.jpg": NOTICE, "*": picture}))

    assert (summary.new, summary.unchanged, summary.failed) == (9, 0, {})
    assert len(everything(store)) == len(list(store.files.ids("originals"))) == 9


@pytest.mark.parametrize("instead", [NOTICE, redirect("/files/0ad1.jpg")])
def test_a_notice_is_a_failure_for_each_picture_that_it_stands_for(serve, crawl, store, instead):
    routes = {f"/{n}.jpg": photo(n) if n < 2 else instead for n in range(8)}
    page = "".join(f'<img src="/{n}.jpg" alt="Plate {n}">' for n in range(7))
    page += '<a href="/7.jpg"><img src="/7-small.jpg"></a>'
    site = serve({"/": page, "/files/0ad1.jpg": NOTICE, "/7-small.jpg": photo(7), **routes})
    summary = crawl(site)

    assert (summary.new, summary.failed) == (3, {"notice in place of the picture": 5})
    assert seen(store).keys() == {"/0.jpg", "/1.jpg", "/7-small.jpg"}

    site.routes |= dict.fromkeys(["/0.jpg", "/1.jpg"], instead)
    summary = crawl(site)
    assert (summary.changed, summary.gone, len(failed(store))) == (0, 0, 7)
    assert seen(store).keys() == {"/0.jpg", "/1.jpg", "/7-small.jpg"}


@pytest.mark.parametrize("name", ["/{}.jpg", "/{}.jpg?Signature=s", "/moved/{}.jpg"])
@pytest.mark.parametrize("is_real", [True, False])
def test_a_photo_under_many_names_is_kept_and_a_drawn_card_is_not(serve, crawl, name, is_real):
    drawn = Image.new("RGB", (320, 240), "#ddd")
    ImageDraw.Draw(drawn).text((30, 100), "Photo unavailable", "black", font_size=30)
    file = saved(Image.fromarray(skimage.data.camera()) if is_real else drawn)

    def answer(asked):
        return redirect("/files/0ad1.jpg") if "moved" in asked.path else file

    page = "".join(f'<img src="{name.format(n)}" alt="Chair {n}">' for n in range(12))
    summary = crawl(serve({"/": page, "*": answer, "/robots.txt": None, "/sitemap.xml": None}))

    assert (summary.pictures, sum(summary.failed.values())) == ((12, 0) if is_real else (0, 12))


@pytest.mark.parametrize(
    ("asked", "given", "is_notice"),
    [
        ("mill.jpg", "photo_unavailable_l.png", True),
        ("mill.jpg", "our-hotlinking-policy-2019.gif", True),
        ("mill.jpg", "image-removed.png", True),
        ("mill.jpg", "404.jpg", True),
        ("photo/404", "404.jpg", False),
        ("photo/7", "forbidden-city.jpg", False),
        ("photo/7", "piano-photo.jpg", False),
    ],
)
def test_a_redirect_is_a_notice_only_if_its_name_could_be_nothing_else(asked, given, is_notice):
    site = "https://example.org/"
    assert notices.is_named_as_notice(site + asked, site + given) == is_notice


def test_one_picture_under_a_few_names_is_no_notice(serve, crawl):
    page = "".join(f'<img src="/{n}.jpg" alt="Size {n}">' for n in range(4))
    page += "".join(f'<img src="/logo.jpg?t={n}" alt="Logo {n}">' for n in range(20))
    summary = crawl(serve({"/": page, "*": lambda asked: photo("logo" in asked.path)}))

    assert (summary.pictures, summary.failed) == (24, {})


@pytest.mark.parametrize(("seeds", "kept"), [(0, 0), (1, 12), (12, 0)])
def test_a_logo_under_many_names_is_kept_if_one_of_them_is_a_seed(serve, crawl, seeds, kept):
    logo = Image.new("RGB", (320, 240), "white")
    ImageDraw.Draw(logo).text((30, 100), "Mill Museum", "black", font_size=30)
    routes = {f"/{n}.png": saved(logo) for n in range(12)}
    site = serve({"/": imgs(*routes), **routes})
    summary = crawl(site, *(site.url + path for path in list(routes)[:seeds]))

    assert (summary.pictures, sum(summary.failed.values())) == (kept, 12 - kept)


def test_a_403_is_tried_once_without_the_referer(serve, crawl):
    def files(asked):
        is_refused = ("Referer" in asked.headers) == (asked.path == "/refuses.jpg")
        return Answer(status=403) if is_refused or "never" in asked.path else any_photo(asked)

    host = serve({"*": files})
    names = ("needs", "refuses", "never")
    summary = crawl(serve({"/": imgs(*(f"{host.url}/{name}.jpg" for name in names))}))

    assert (summary.new, host.paths().count("/never.jpg")) == (2, 2)


@pytest.mark.parametrize(
    ("policy", "own", "foreign"),
    [("no-referrer", "", ""), ("origin", "/", "/"), ("x, unsafe-url", "/page", "/page")],
)
def test_the_referrer_policy_header_is_obeyed(serve, crawl, policy, own, foreign):
    other = serve({"*": any_photo})
    page = Answer(imgs("/a.jpg", f"{other.url}/b.jpg"), headers={"Referrer-Policy": policy})
    site = serve({"/page": page, "*": any_photo})
    crawl(f"{site.url}/page")

    sent = [
        each.headers["Referer"] or "" for each in (site.request("/a.jpg"), other.request("/b.jpg"))
    ]
    assert [each.removeprefix(site.url) for each in sent] == [own, foreign]


def test_a_url_that_always_answers_429_fails_by_itself(serve, crawl, monkeypatch):
    monkeypatch.setattr(retries, "_FIRST_429_BACKOFF_S", 0.05)
    monkeypatch.setattr(throttle, "_SHORT_PAUSE_S", 0.02)
    bad = {f"/bad{n}.jpg": Answer(status=429) for n in range(8)}
    site = serve({"/": imgs(*bad, "/a.jpg", "/b.jpg"), **bad, "*": any_photo})
    summary = crawl(site)

    assert (summary.new, summary.failed) == (2, {"HTTP 429": 8})
    assert site.paths().count("/bad0.jpg") == 5
    assert site.paths()[-1].startswith("/bad")  # the others did not wait for those to give up


def test_a_download_may_redirect_to_another_host(serve, crawl, store):
    files = serve({"/content/1": photo(1), "/content/2": photo(2), "/about": imgs("/no.jpg")})
    site = serve({"/": '<a href="/b/1/download">scan.jpg (1 MB)</a>' + links("/b/2", "/out")})
    site.routes["/b/1/download"] = redirect(f"{files.url}/content/1")
    site.routes["/b/2"] = redirect(f"{files.url}/content/2")
    site.routes["/out"] = redirect(f"{files.url}/about")

    assert crawl(site).skipped == {"link to another site": 1}
    assert places(store) == [("/b/1/download", "/"), ("/b/2", "/")]
    assert "/about" not in files.paths()


def test_the_contact_setting_reaches_every_host(serve, store, in_process):
    other = serve({"*": any_photo})
    site = serve({"/": imgs(f"{other.url}/a.jpg")})
    store = replace(store, settings=replace(store.settings, contact="photos@example.org"))
    runner.crawl(store, [site.url])

    agents = {asked.headers["User-Agent"].partition(" ")[2] for asked in site.asked + other.asked}
    assert agents == {"(picture crawler; photos@example.org)"}


def test_no_text_from_a_page_breaks_a_statement(serve, crawl, store):
    host = ".".join(photo(n).hex()[-60:] for n in range(60))
    page = imgs(f"http://{host}.invalid/a.jpg", "/a.jpg") + links(
        f"http://{host}/", "/" + "x" * 5000
    )
    page += '<img src="/b.jpg" alt="a\0b &#xD800;"><link rel=stylesheet href="/a\0.css">'
    site = serve({"/": page, "/a.jpg": Answer(photo("a"), headers={"ETag": '"\xff\xfe"'})})
    site.routes["/b.jpg"] = redirect(f"http://{host}.invalid/b.jpg")
    for _ in range(2):
        assert crawl(site).failed["not a web address"] == 2
    assert seen(store).keys() == {"/a.jpg"}


def test_seeds_keep_their_captions_and_enter_their_site_once(serve, store, in_process):
    site = serve({"*": lambda asked: any_photo(asked) or "<p>A page", "/sitemap.xml": None})
    captions = {f"{site.url}/{n}.jpg": f"Plate {n}" for n in range(2)}
    seeds = [*captions, *(f"{site.url}/page{n}" for n in range(40))]
    (summary,) = runner.crawl(store, seeds, CrawlOptions(), captions=captions).sites

    assert {each.url: each.context.caption for each in seen(store).values()} == captions
    assert (summary.pages, site.paths().count("/page0")) == (40, 1)
