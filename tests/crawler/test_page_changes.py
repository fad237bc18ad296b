"""A recrawl marks nothing gone without good evidence, and keeps each crawl's own record."""

import itertools
from dataclasses import replace
from datetime import timedelta

import pytest

from saltic.crawler import extraction, history, reasons, runner
from saltic.crawler.harvest import page_changes
from saltic.index.catalog import failures, outcomes
from tests.crawler.harvested import everything, failed, imgs, links, path, places, seen
from tests.loopback import Answer, photo, redirect

CSS = {"Content-Type": "text/css"}


@pytest.fixture
def site(serve):
    def page(name, *more):
        figure = f"<figure>{imgs(f'/{name}.jpg')}<figcaption>Old {name}</figcaption></figure>"
        return f"<title>Museum</title><h1>Room</h1>{figure}{links('/', '/2', '/3')}{''.join(more)}"

    return serve(
        {
            "/": page("a", "<link rel=stylesheet href=/s.css>"),
            "/2": page("b"),
            "/3": page("c"),
            "/s.css": Answer("p { background: url(d.jpg) }", headers=CSS),
            **{f"/{name}.jpg": photo(name) for name in [*"abcde", "logo"]},
        }
    )


@pytest.mark.parametrize(
    "notice",
    [
        "<title>Museum</title><h1>Down for maintenance</h1>",
        "<title>Museum</title><p>Hetkinen, päivitämme sivustoa {n}"
        + imgs("/logo.jpg")
        + links("/"),
    ],
)
def test_a_maintenance_page_marks_nothing_gone(site, crawl, store, notice):
    crawl(site)
    before, working, clock = set(places(store)), dict(site.routes), itertools.count()
    site.routes = {"*": lambda asked: notice.format(n=next(clock)), "/logo.jpg": photo("logo")}
    for _ in range(2):
        summary = crawl(site)
        assert (summary.gone, summary.failed) == (0, {"notice in place of the page": 3})
        assert before <= set(places(store))
        assert history.crawls(store)[0].shortfall

    site.routes = working | {"/3": working["/3"].replace("/c.jpg", "/e.jpg")}
    assert (crawl(site).failed, "/c.jpg" in seen(store)) == ({}, False)
    assert before - set(places(store)) == {("/c.jpg", "/3")}


def test_a_notice_inside_the_sites_template_marks_nothing_gone(site, crawl):
    icons = {f"/icon{n}.jpg": photo(n) for n in range(5)}
    site.routes |= icons | {page: site.routes[page] + imgs(*icons) for page in ("/", "/2", "/3")}
    crawl(site)
    site.routes |= dict.fromkeys(["/2", "/3"], "<p>Palaamme pian" + imgs(*icons) + links("/"))
    summary = crawl(site)

    assert (summary.gone, summary.failed) == (0, {"notice in place of the page": 2})


def test_most_pages_losing_their_text_and_pictures_at_once_marks_nothing_gone(site, crawl):
    pages, text = ("/", "/2", "/3"), " ".join(map("".join, itertools.permutations("tale")))
    site.routes |= {page: f"{site.routes[page]}<p>{text}" for page in pages}
    crawl(site)
    for page, word in zip(pages, ("Hetkinen", "Odota", "Anteeksi"), strict=True):
        site.routes[page] = f"<title>Museum</title><p>{word}{links(*pages)}"

    summary = crawl(site)
    assert (summary.gone, summary.failed) == (0, {"notice in place of the page": 3})


def test_a_page_that_breaks_off_marks_nothing_gone(site, crawl):
    site.routes["/2"] = f"<html>{site.routes['/2']}</html>"
    crawl(site)
    site.routes["/2"] = site.routes["/2"].partition("<figure>")[0] + "<h2>Plates</h2>"

    summary = crawl(site)
    assert (summary.gone, summary.failed) == (0, {"notice in place of the page": 1})


def test_a_permanent_redirect_to_an_empty_dead_end_marks_nothing_gone(site, crawl):
    crawl(site)
    site.routes |= {"/2": redirect("/tauko", 301), "/tauko": "<p>Palaamme pian"}

    assert crawl(site).gone == 0


def test_a_sitemap_that_breaks_off_is_a_failure_and_marks_nothing_gone(site, crawl):
    entry = f"<url><loc>{site.url}/2</loc><i:image><i:loc>{site.url}/e.jpg</i:loc></i:image></url>"
    start = (
        '<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" '
        f'xmlns:i="http://www.google.com/schemas/sitemap-image/1.1"><url><loc>{site.url}/</loc></url>'
    )
    site.routes["/sitemap.xml"] = f"{start}{entry}</urlset>".encode()
    assert crawl(site).new == 5
    site.routes["/sitemap.xml"] = start.encode()

    summary = crawl(site)
    assert (summary.gone, summary.failed) == (0, {reasons.BROKE_OFF: 1})


def test_an_entry_that_drops_off_the_end_of_a_feed_is_not_gone(site, crawl):
    def feed(page, picture):
        enclosure = f'<enclosure url="{site.url}/{picture}" type="image/jpeg"/>'
        item = f"<item><link>{site.url}/{page}</link>{enclosure}</item>"
        return f'<rss version="2.0"><channel>{item}</channel></rss>'.encode()

    site.routes["/"] += '<link rel=alternate type="application/rss+xml" href="/feed">'
    site.routes["/feed"] = feed(2, "e.jpg")
    assert crawl(site).new == 5
    site.routes["/feed"] = feed(3, "logo.jpg")

    summary = crawl(site)
    assert (summary.new, summary.gone) == (1, 0)


def test_a_notice_that_stays_is_believed_in_the_end(site, crawl, monkeypatch):
    crawl(site)
    site.routes["/2"] = "<title>Closed</title><p>Sorry"
    assert crawl(site).gone == 0

    monkeypatch.setattr(page_changes, "LONGEST_NOTICE", timedelta(0))
    assert crawl(site).gone == 1


def test_pages_that_are_emptied_alike_have_lost_their_pictures(site, crawl):
    crawl(site)
    site.routes |= dict.fromkeys(["/2", "/3"], "<title>Museum</title><h1>Room</h1>" + links("/"))

    assert crawl(site).gone == 2


def test_a_version_that_changes_on_each_visit_adds_no_sighting(serve, crawl, store):
    visits, answer = itertools.count(), [photo("a")]
    site = serve({"/": lambda asked: imgs(f"/a.jpg?v={next(visits)}"), "*": lambda _: answer[0]})
    site.routes |= {"/sitemap.xml": None, "/robots.txt": None}
    for _ in range(3):
        assert crawl(site).gone == 0
    assert [(path(each.url), each.gone) for _, each in everything(store)] == [("/a.jpg?v=2", False)]

    answer[0] = Answer(status=501)
    assert crawl(site).gone == 0


def test_the_old_pages_of_a_site_that_has_moved_are_checked(site, serve, crawl, store):
    crawl(site)
    new = serve({k: v for k, v in site.routes.items() if k not in ("/3", "/c.jpg")})
    new.routes |= {page: new.routes[page].replace(links("/3"), "") for page in ("/", "/2")}
    site.routes = {"*": lambda asked: redirect(new.url + asked.path, 301)}
    summary = crawl(site)

    assert (summary.gone, summary.failed) == (1, {})
    assert all(each.url.startswith(new.url) for _, each in everything(store) if not each.gone)


def test_better_extraction_replaces_a_thumbnail_on_an_unchanged_page(
    serve, crawl, store, monkeypatch
):
    extract = extraction.extract

    def only_the_thumbnail(*arguments, **options):
        found = extract(*arguments, **options)
        return replace(found, pictures=[replace(p, urls=p.urls[-1:]) for p in found.pictures])

    site = serve({"/": "<a href=/big.jpg><img src=/small.jpg></a>", "/small.jpg": photo("a")})
    site.routes["/big.jpg"] = photo("a", (300, 200))
    with monkeypatch.context() as earlier:
        earlier.setattr(extraction, "extract", only_the_thumbnail)
        earlier.setattr(extraction, "VERSION", 0)
        crawl(site)
    assert seen(store).keys() == {"/small.jpg"}

    assert crawl(site).gone == 0
    assert seen(store).keys() == {"/big.jpg"}


def test_a_retry_clears_the_typos_that_were_mended(site, crawl, store):
    site.routes["/2"] += imgs("/ee.jpg") + links("/33", "/lost")
    site.routes["/3"] += links("/lost")
    assert crawl(site).failed == {"HTTP 404": 3}

    site.routes["/2"] = site.routes["/2"].replace("/ee", "/e").replace("/33", "/3")
    (summary,) = runner.resume(store, 1, retry=True).sites
    assert (summary.failed, summary.pages, "/e.jpg" in seen(store)) == ({"HTTP 404": 1}, 3, True)
    with store.catalog.reading() as tx:
        listed = [(path(each.url), path(each.page_url)) for each in failures.listing(tx)]
    assert listed == [("/lost", "/2"), ("/lost", "/3")]


def test_a_failing_sitemap_is_a_failure(site, crawl, store):
    site.routes["/sitemap.xml"] = Answer(status=501)
    assert crawl(site).failed == {"HTTP 501": 1}

    site.routes |= {"/robots.txt": b"Sitemap: /map.xml", "/map.xml": "<html><p>Not here"}
    assert crawl(site).failed == {"not a sitemap": 1}
    assert failed(store)["/map.xml"].page_url == f"{site.url}/robots.txt"


def test_each_crawl_keeps_its_own_lists(site, crawl, store):
    def listed(crawl_id, state):
        with store.catalog.reading() as tx:
            return [path(each.url) for each in outcomes.listing(tx, crawl_id, state=state)]

    working = dict(site.routes)
    crawl(site)
    site.routes |= {"/a.jpg": photo("another"), "/b.jpg": None, "/3": imgs("/c.jpg", "/e.jpg")}
    crawl(site)
    site.routes = working
    crawl(site)

    states = ("new", "changed", "gone", "failed")
    assert [listed(2, state) for state in states] == [
        ["/e.jpg"],
        ["/a.jpg"],
        ["/b.jpg"],
        ["/b.jpg"],
    ]
    assert (listed(3, "gone"), failed(store)) == (["/e.jpg"], {})
    with store.catalog.reading() as tx:
        assert failures.count(tx, 2) == 1
