"""Parameters that may or may not make a difference to a page."""

import itertools
import uuid

from tests.crawler.harvested import any_photo, imgs, links, places
from tests.loopback import photo

NO_GUIDES = {"/sitemap.xml": None, "/robots.txt": None}


def test_a_parameter_is_dropped_only_if_it_makes_no_difference(serve, crawl, store):
    visits = itertools.count(10**12)

    def answer(asked):
        name, _, query = asked.path.partition("?")
        if name == "/photos":
            return imgs(f"/{query[-2:] or '00'}.jpg")
        onward = [f"/{each}?sid={next(visits)}" for each in "ab"]
        onward += [f"/photos?session=wedding-2019-{n:02}" for n in range(3)]
        return any_photo(asked) or imgs(f"{name}-own.jpg") + links(*onward)

    site = serve({"*": answer, "/sitemap.xml": None, "/robots.txt": None})
    crawl(site)

    assert {("/a-own.jpg", "/a"), ("/02.jpg", "/photos?session=wedding-2019-02")} < {*places(store)}
    assert len(places(store)) == 6


def test_a_reserved_name_that_makes_a_difference_is_kept(serve, crawl, store):
    pages = {f"/offer?utm_content={name}": imgs(f"/{name}.jpg") for name in "abcde"}
    pages |= {f"/album;jsessionid={name}": imgs(f"/{name}.jpg") for name in "vw"}
    crawl(serve({"/": links(*pages), "/offer": imgs("/a.jpg"), "*": any_photo, **pages}))

    assert [picture for picture, _ in places(store)] == [f"/{name}.jpg" for name in "abcdevw"]


def test_campaign_tags_are_dropped_untested_once_a_few_pages_did_not_need_them(serve, crawl, store):
    def answer(asked):
        number = int(asked.path.partition("?")[0].removeprefix("/post/"))
        onward = f"/post/{min(number + 1, 9)}?utm_source=next&utm_medium=link"
        return imgs("/a.jpg") + links(onward)

    site = serve({"/": links("/post/0"), "/a.jpg": photo("a"), "*": answer, **NO_GUIDES})
    site.routes["/.well-known/tdmrep.json"] = None
    crawl(site)

    assert places(store) == [("/a.jpg", f"/post/{number}") for number in range(10)]
    assert sum("utm_" in path for path in site.paths()) <= 4


def test_a_random_corner_of_a_page_does_not_make_its_session_id_significant(serve, crawl, store):
    tips = (f"tip{a}{b}" for a, b in itertools.product("abcdefghijklmnop", repeat=2))

    def answer(asked):
        onward = (f"/{name}?PHPSESSID={uuid.uuid4().hex}" for name in "ab")
        return any_photo(asked) or f"<p>{next(tips)}</p>{imgs('/a.jpg')}{links(*onward)}"

    crawl(serve({"*": answer, **NO_GUIDES}))

    assert places(store) == [("/a.jpg", page) for page in ("/", "/a", "/b")]


def test_a_tagged_link_that_robots_txt_forbids_is_read_without_its_tags(serve, crawl, store):
    rules = b"User-agent: *\nDisallow: /*utm_"
    routes = {"/": links("/a?utm_source=x"), "/a": imgs("/a.jpg"), "/robots.txt": rules}
    crawl(serve({"*": any_photo, **routes}))

    assert places(store) == [("/a.jpg", "/a")]


def test_a_clock_and_cache_busters_do_not_make_a_session_id_significant(serve, crawl, store):
    clock = itertools.count(1_700_000_000)

    def answer(asked):
        now = next(clock)
        onward = (f"/{name}?sid={uuid.uuid4().hex}" for name in "ab")
        return any_photo(asked) or f"<p>Made at {now}</p>{imgs(f'/a.jpg?t={now}')}{links(*onward)}"

    crawl(serve({"*": answer, **NO_GUIDES}))

    assert {page for _, page in places(store)} == {"/", "/a", "/b"}
