"""What a crawl finds, and what it keeps of it."""

import base64
import gzip
import hashlib
import json
import time

import pytest

from saltic.crawler import runner
from saltic.crawler.extraction import Picture
from saltic.records import Context
from tests.crawler.harvested import everything, failed, imgs, links, places, seen
from tests.loopback import Answer, photo, redirect


def test_a_picture_is_fetched_once_and_seen_on_every_page(serve, crawl, store):
    site = serve(
        {
            "/": "<title>Home</title><img src=a.jpg alt=Barn>" + links("/two", "/two#top"),
            "/two": imgs("/a.jpg", "/copy.jpg", "/dot.png") + links("/"),
            "/a.jpg": photo("a"),
            "/copy.jpg": photo("a"),
            "/dot.png": photo("dot", (49, 200), "PNG"),
        }
    )
    summary = crawl(site)

    assert (summary.pages, summary.new, summary.unchanged) == (2, 1, 1)
    assert (summary.skipped, summary.failed, summary.note) == ({"too small": 1}, {}, "")
    assert sorted(site.paths()) == ["/", "/a.jpg", "/copy.jpg", "/dot.png", "/two"]
    assert places(store) == [("/a.jpg", "/"), ("/a.jpg", "/two"), ("/copy.jpg", "/two")]
    id_ = hashlib.sha256(photo("a")).hexdigest()
    assert store.files.read("originals", id_) == photo("a")
    texts = {(each.context.page_title, each.context.alt) for _, each in everything(store)}
    assert texts == {("Home", "Barn"), ("", None)}
    assert site.request("/copy.jpg").headers["Referer"] == f"{site.url}/two"
    assert site.request("/").headers["User-Agent"].startswith("Saltic/")


def test_the_best_size_is_fetched_and_the_next_if_it_fails(serve, crawl, store):
    small = photo("a")
    site = serve(
        {
            "/": '<a href="/big.jpg"><img src="/small.jpg" alt="Barn"></a>'
            '<img src="/b1.jpg" srcset="/b1.jpg 100w, /b2.jpg 900w, /b3.jpg 999w, /b9.jpg 9000w">'
            '<a href="/about.jpg"><img src="/c.jpg"></a>',
            "/small.jpg": small,
            "/big.jpg": photo("a", (300, 200)),
            "/b1.jpg": photo("b"),
            "/b2.jpg": photo("b", (200, 133)),
            "/about.jpg": imgs("/d.jpg"),
            "/c.jpg": photo("c"),
            "/d.jpg": photo("d"),
        }
    )
    summary = crawl(site)

    found = seen(store)
    assert found.keys() == {"/big.jpg", "/b2.jpg", "/c.jpg", "/d.jpg"}
    context = found["/big.jpg"].context
    assert (context.alt, context.embedded_bytes) == ("Barn", len(small))
    assert found["/c.jpg"].context.embedded_bytes == len(photo("c"))
    assert not {"/small.jpg", "/b1.jpg", "/b9.jpg"} & set(site.paths())
    assert summary.skipped["best size unavailable"] == 1
    assert not failed(store)


@pytest.mark.parametrize(
    ("original_px", "shown_px", "format", "taken"),
    [
        (900, 200, "JPEG", "/a-small.jpg"),
        (900, 200, "PNG", "/a-small.jpg"),
        (450, 200, "JPEG", "/a.jpg"),
        (900, 100, "JPEG", "/a.jpg"),
    ],
)
def test_an_original_over_the_limit_gives_way_to_a_good_copy(
    serve, crawl, store, original_px, shown_px, format, taken
):
    site = serve(
        {
            "/": f"<a href=/a.jpg><img src=/a-small.jpg width={shown_px}></a>",
            "/a.jpg": photo("a", (original_px, 300), format) + bytes(300_000),
            "/a-small.jpg": photo("a", (shown_px, 60)),
        }
    )
    for _ in range(2):
        summary = crawl(site, max_size=500)
        assert (summary.pictures, summary.gone, summary.skipped, summary.failed) == (1, 0, {}, {})
        assert seen(store).keys() == {taken}

    site.routes["/a-small.jpg"] = None
    crawl(site, max_size=500)
    assert seen(store).keys() == {"/a.jpg"}


def test_bytes_decide_what_a_file_is(serve, crawl, store):
    inline = base64.b64encode(photo("inline", format="PNG")).decode()
    site = serve(
        {
            "/": imgs("/mislabelled", "/fake.jpg", "/junk.jpg", "/moved.jpg")
            + imgs(f"data:image/png;base64,{inline}")
            + links("/download/7", "/film"),
            "/mislabelled": Answer(
                photo("m", format="WEBP"), headers={"Content-Type": "text/html"}
            ),
            "/fake.jpg": Answer(b"<html>Sorry</html>", headers={"Content-Type": "image/jpeg"}),
            "/junk.jpg": photo("junk")[:100],
            "/moved.jpg": redirect("/files/caf\xc3\xa9.jpg"),
            "/files/caf%C3%A9.jpg": photo("moved"),
            "/download/7": photo("linked"),
            "/film": Answer(iter(lambda: bytes(65536), b""), headers={"Content-Type": "video/mp4"}),
        }
    )
    summary = crawl(site)

    found = places(store)
    assert found[:3] == [("/download/7", "/"), ("/mislabelled", "/"), ("/moved.jpg", "/")]
    assert [url.startswith("data:image/png") and len(url) < 100 for url, _ in found[3:]] == [True]
    assert {path: (f.reason, f.page_url) for path, f in failed(store).items()} == {
        "/fake.jpg": ("not a picture", f"{site.url}/"),
        "/junk.jpg": ("damaged", f"{site.url}/"),
    }
    assert (summary.pages, summary.skipped) == (1, {"neither page nor picture": 1})


def test_sheets_sitemaps_frames_and_manifests_lead_to_pictures(serve, crawl, store):
    site = serve()
    sheet = '<link rel="stylesheet" href="/main.css">'
    entry = "<url><loc>{0}{1}</loc><image:image><image:loc>{0}{2}</image:loc></image:image></url>"
    entries = [("/unlinked", "/listed.jpg"), ("/", "/a.jpg"), ("/shy", "/shy.jpg")]
    sitemap = (
        '<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" '
        'xmlns:image="http://www.google.com/schemas/sitemap-image/1.1">'
        f"{''.join(entry.format(site.url, *pair) for pair in entries)}</urlset>"
    )
    painting = {"body": {"id": f"{site.url}/folio.jpg", "type": "Image"}, "motivation": "painting"}
    manifest = {
        "@context": "http://iiif.io/api/presentation/3/context.json",
        "type": "Manifest",
        "items": [{"type": "Canvas", "items": [{"items": [painting]}]}],
    }
    css = {"Content-Type": "text/css"}
    site.routes = {
        "/robots.txt": f"Sitemap: {site.url}/map.xml.gz".encode(),
        "/map.xml.gz": gzip.compress(sitemap.encode()),
        "/": "<img src=/a.jpg alt=Barn><iframe src=/frame></iframe>"
        + links("/a/long/way", "/b", "/iiif/manifest.json"),
        "/a/long/way": sheet,
        "/b": f"<title>B</title>{sheet}",
        "/frame": imgs("/framed.jpg"),
        "/unlinked": "<title>Unlinked</title>",
        "/shy": '<meta name="robots" content="noimageindex">',
        "/main.css": Answer('@import "more.css";', headers=css),
        "/more.css": Answer("body { background: url(hero.jpg) }", headers=css),
        "/iiif/manifest.json": json.dumps(manifest).encode(),
        "*": lambda asked: photo(asked.path),
    }
    crawl(site)

    assert places(store) == [
        ("/a.jpg", "/"),
        ("/folio.jpg", "/"),
        ("/framed.jpg", "/frame"),
        ("/hero.jpg", "/b"),
        ("/listed.jpg", "/unlinked"),
    ]
    found = seen(store)
    assert (found["/a.jpg"].context.alt, found["/hero.jpg"].context.page_title) == ("Barn", "B")


def test_pages_stay_on_the_site_that_the_seed_leads_to(serve, crawl, store):
    other = serve({"/page": imgs("/no.jpg"), "/hosted.jpg": photo("hosted")})
    site = serve(
        {
            "/start": imgs(f"{other.url}/hosted.jpg")
            + links("/dir", "/dir/", "/away", f"{other.url}/page"),
            "/dir": redirect("/dir/", 301),
            "/dir/": imgs("a.jpg"),
            "/dir/a.jpg": photo("a"),
            "/away": redirect(f"{other.url}/page"),
        }
    )
    summary = crawl(serve({"/": redirect(f"{site.url}/start", 301)}).host)

    assert places(store) == [("/dir/a.jpg", "/dir/"), ("/hosted.jpg", "/start")]
    assert other.paths() == ["/hosted.jpg"]
    assert other.request("/hosted.jpg").headers["Referer"] == f"{site.url}/"
    assert (summary.pages, summary.skipped) == (2, {"link to another site": 2})
    assert summary.note == f"It redirects to {site.host}, which was crawled."


def test_depth_is_the_shortest_way_and_globs_choose_pages(serve, crawl):
    def slowly(asked):
        time.sleep(0.4)
        return links("/art/target")

    site = serve(
        {
            "/": links("/art/slow", "/art/quick", "/shop", "/art/private/x"),
            "/art/slow": slowly,
            "/art/quick": links("/art/detour"),
            "/art/detour": links("/art/target"),
            "/art/target": links("/art/third"),
            "/art/third": links("/art/fourth"),
        }
    )
    summary = crawl(site, depth=3, include="/art/*", exclude="*/private/*")

    assert summary.pages == len(site.paths()) == 6
    assert (summary.limits, summary.skipped) == ({"--depth": 1}, {"page excluded": 2})


def test_a_depth_leaves_out_a_sitemap_that_a_page_links(serve, crawl):
    site = serve({"/": "<link rel=sitemap href=/map.xml>"})
    crawl(site, depth=0)

    assert site.paths() == ["/"]


def test_max_pages_counts_pages_and_says_that_it_cut(serve, crawl):
    site = serve({"/": links("/dead", *(f"/p{n}" for n in range(30))), "/dead": None})
    site.routes["*"] = lambda asked: imgs(f"{asked.path}.jpg") if "." not in asked.path else None
    summary = crawl(site, max_pages=5)

    assert summary.pages == 5
    assert len([path for path in site.paths() if "." not in path]) == 6
    assert summary.limits == {"--max-pages": 26}
    assert "  cut short by --max-pages: 26 links not followed" in summary.lines()


def test_a_list_of_pictures_is_fetched_under_the_same_rules(serve, store, in_process):
    other = serve({"/c.jpg": photo("c")}, host="127.0.0.2")
    site = serve(
        {
            "/robots.txt": b"User-agent: *\nDisallow: /b.jpg",
            "/a.jpg": photo("a"),
            "/b.jpg": photo("b"),
            "/c.jpg": redirect(f"{other.url}/c.jpg"),
        }
    )
    listed = (Picture((f"{site.url}/{n}.jpg",), Context(caption=f"Plate {n}")) for n in "abcd")
    (summary,) = runner.fetch_pictures(store, "plates.csv", listed).sites

    assert {path: s.context.caption for path, s in seen(store).items()} == {"/a.jpg": "Plate a"}
    assert summary.skipped == {"forbidden by robots.txt": 1, "private address": 1}
    assert (summary.site, summary.failed, other.asked) == ("plates.csv", {"HTTP 404": 1}, [])


def load_more_site(serve, head=""):
    pages = {
        "/": f"{head}<title>Mills</title><img src=1.jpg><button data-url=/more?page=2>+</button>",
        "/more?page=2": imgs("/2.jpg"),
        "/more?page=3": imgs("/3.jpg"),
    }
    return serve(pages | {f"/{n}.jpg": photo(str(n)) for n in (1, 2, 3)})


def test_what_load_more_brings_belongs_to_the_page_with_the_button(serve, crawl, store):
    site = load_more_site(serve)
    assert crawl(site).new == 3
    assert crawl(site).gone == 0
    assert places(store) == [(f"/{n}.jpg", "/") for n in (1, 2, 3)]
    assert seen(store)["/3.jpg"].context.page_title == "Mills"

    site.routes["/more?page=2"] = imgs("/3.jpg")
    assert crawl(site).gone == 1


def test_a_page_withholds_what_its_load_more_brings(serve, crawl):
    assert crawl(load_more_site(serve, "<meta name=robots content=noimageindex>")).new == 0


def test_a_list_that_repeats_its_last_part_for_any_number_ends(serve, crawl):
    site = load_more_site(serve)
    site.routes["*"] = lambda asked: imgs("/3.jpg") if "/more" in asked.path else None

    assert crawl(site).new == 3
    assert sum("/more" in path for path in site.paths()) == 3


def test_a_load_more_that_only_scripts_can_follow_is_reported(serve, crawl):
    page = f"{imgs('/1.jpg')}<button class=load-more>Load more</button><script src=a.js></script>"
    summary = crawl(serve({"/": page, "/1.jpg": photo(1)}))

    assert "“Load more” needs scripts on 1 page; try --render" in summary.note


def test_a_seed_that_refreshes_to_another_site_is_followed_as_a_redirect(serve, crawl):
    new = serve({"/": links("/a"), "/a": imgs("/1.jpg"), "/1.jpg": photo(1)})
    summary = crawl(serve({"/": f'<meta http-equiv=refresh content="0; url={new.url}/">'}))

    assert (summary.new, summary.redirects_to) == (1, (new.host,))


def test_an_original_on_show_beats_the_thumbnails_that_its_srcset_lists(serve, crawl, store):
    page = '<img src="/mill.jpg" srcset="/a.jpg 150w, /b.jpg 300w">'
    sizes = {"/a.jpg": (150, 100), "/b.jpg": (300, 200), "/mill.jpg": (1500, 1000)}
    site = serve({"/": page} | {url: photo(1, size) for url, size in sizes.items()})

    for _ in range(2):
        assert crawl(site).gone == 0
        assert seen(store).keys() == {"/mill.jpg"}
