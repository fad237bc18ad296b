"""Opt-outs and dates, from a site's responses to the stored sightings."""

import json

import pytest

from tests.crawler.harvested import seen
from tests.loopback import Answer, photo

PAGE = "<!doctype html><img src=a.jpg>"
TDMREP = json.dumps([{"location": "/", "tdm-reservation": 1}]).encode()


@pytest.mark.parametrize(
    ("routes", "signal"),
    [
        ({"/": f"{PAGE}<meta name=robots content=noai>"}, "noai"),
        ({"/": f"{PAGE}<meta name=tdm-reservation content=1>"}, "tdm-reservation=1"),
        ({"/a.jpg": Answer(photo("a"), headers={"X-Robots-Tag": "noindex"})}, "noindex"),
        ({"/": Answer(f"{PAGE} ", headers={"Content-Signal": "ai-train=no"})}, "ai-train=no"),
        ({"/.well-known/tdmrep.json": TDMREP}, "tdm-reservation=1"),
        ({"/robots.txt": b"User-agent: *\nContent-Signal: search=no"}, "search=no"),
    ],
)
def test_a_signal_reaches_a_stored_picture_until_it_is_withdrawn(
    serve, crawl, store, routes, signal
):
    plain = {"/": PAGE, "/a.jpg": photo("a")}
    site = serve(dict(plain))
    for added, expected in (({}, ()), (routes, (signal,)), ({}, ())):
        site.routes = plain | added
        crawl(site)
        assert (seen(store)["/a.jpg"].opt_outs, seen(store)["/a.jpg"].gone) == (expected, False)


@pytest.mark.parametrize("path", ["/", "/a.jpg"])
@pytest.mark.parametrize("is_on_a_304", [True, False])
def test_a_header_is_withdrawn_though_the_body_is_unchanged(serve, crawl, store, path, is_on_a_304):
    routes, reserved = {"/": PAGE, "/a.jpg": photo("a")}, {"TDM-Reservation": "1"}

    def answer(asked):
        has_header = is_on_a_304 or "If-None-Match" not in asked.headers
        return Answer(routes[path], headers=reserved if has_header else {})

    site = serve(routes | {path: answer})
    crawl(site)
    crawl(site)
    assert seen(store)["/a.jpg"].opt_outs == ("tdm-reservation=1",)
    assert [e.status for e in site.asked if (e.method, e.path) == ("GET", path)] == [200, 304]

    reserved.clear()
    crawl(site)
    assert seen(store)["/a.jpg"].opt_outs == ()


def test_the_owner_may_set_the_signals_aside(serve, crawl, store):
    site = serve({"/": PAGE, "/a.jpg": photo("a"), "/.well-known/tdmrep.json": TDMREP})
    crawl(site, ignore_robots=True)
    assert not seen(store)["/a.jpg"].opt_outs


def test_a_picture_is_dated_by_its_header(serve, crawl, store):
    picture = Answer(photo("a"), headers={"Last-Modified": "Tue, 15 Nov 1994 12:45:26 GMT"})
    crawl(serve({"/": PAGE, "/a.jpg": picture}))
    context = seen(store)["/a.jpg"].context
    assert (context.date, context.date_source) == ("1994-11-15", "Last-Modified")


def test_the_summary_says_when_noindex_has_left_only_thumbnails(serve, crawl):
    hidden = "<!doctype html><meta name=robots content=noindex><img src=/{}.jpg>".format
    routes = {
        "/": "<a href=/a/><img src=thumb.jpg></a><a href=/login>Log in</a>",
        "/a/": hidden("large"),
        "/login": hidden("key"),
        "/thumb.jpg": photo("a"),
    }
    assert "Only thumbnails were stored for 1 page " in crawl(serve(routes)).note
