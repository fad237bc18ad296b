"""Links, directives, and the documents other than pages."""

import gzip
import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saltic.crawler.extraction import Link, extract, sitemaps
from saltic.errors import InputError

SITE = "https://site.test"
SITEMAP = f"""<?xml version="1.0"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:i="urn:image">
  <url><loc> {SITE}/pond </loc><i:image><i:loc>{SITE}/a.jpg</i:loc><i:caption>Otter</i:caption>
    <i:license>https://creativecommons.org/licenses/by/4.0/</i:license></i:image></url>
  <url><loc>file:///etc/passwd</loc></url>
</urlset>""".encode()


def test_links(page):
    found = page("""<link rel=stylesheet href=/s.css><style>@import "/t.css";</style>
        <link rel=canonical href=/c><link rel=next href=?page=2><link rel=manifest href=/m.json>
        <meta http-equiv=Refresh content="0; URL='/moved'"><a href=/a#one></a><a href=/a#two></a>
        <a href=/ad rel='NOFOLLOW noopener'></a><a href=mailto:a@b.test></a><a href=/b.zip></a>
        <iframe src=about:blank data-src=/frame></iframe>""")
    assert found.links == (
        Link(f"{SITE}/s.css", "stylesheet", embedded=True),
        Link(f"{SITE}/t.css", "stylesheet", embedded=True),
        Link(f"{SITE}/post/?page=2"),
        Link(f"{SITE}/moved", embedded=True),
        Link(f"{SITE}/a"),
        Link(f"{SITE}/ad", nofollow=True),
        Link(f"{SITE}/frame", embedded=True),
    )


@pytest.mark.parametrize(
    "html",
    [
        "<a href=/iiif/1/manifest>IIIF</a>",
        "<a href='//viewer.test/?manifest=https%3A%2F%2Fsite.test%2Fiiif%2F1%2Fmanifest'></a>",
        "<iframe src='/uv.html#?manifest=/iiif/1/manifest'></iframe>",
        "<div data-iiif-manifest=/iiif/1/manifest></div>",
        "<link rel=alternate type='application/ld+json;profile=iiif.io' href=/iiif/1/manifest>",
        r'<script>Mirador.viewer({windows: [{"manifestId": "\/iiif\/1\/manifest"}]})</script>',
    ],
)
def test_links_to_manifests(page, html):
    assert Link(f"{SITE}/iiif/1/manifest", "manifest", embedded=True) in page(html).links


def test_robots_directives_addressed_to_us(page):
    html = """<meta name=ROBOTS content='NoIndex,noai'><meta name=saltic content=nofollow>
        <meta name=googlebot content=noimageindex>"""
    assert page(html).meta_robots == {"noindex", "noai", "nofollow"}


def test_robots_directives_with_values_are_not_mistaken(page):
    html = "<meta name=robots content='max-image-preview: none, follow'>"
    assert "none" not in page(html).meta_robots


def test_a_script_shell(page):
    shell = "<meta property=og:image content=a.jpg><div id=app></div><script src=app.js></script>"
    assert page(shell + "<noscript>Please enable JavaScript.</noscript>").script_shell
    assert not page(shell + "<img src=b.jpg>").script_shell
    assert not page(shell + "<a href=/in>Enter</a>").script_shell
    assert not page("<script>location.replace('/new')</script>").script_shell
    assert not page("<script>OpenSeadragon({tileSources: '/a/info.json'})</script>").script_shell
    assert not page("<p>Nothing here.").script_shell


@pytest.mark.parametrize(
    ("encoding", "content_type", "meta"),
    [
        ("utf-8", "", ""),
        ("utf-16", "text/html", ""),
        ("cp1251", "text/html; charset=windows-1251", ""),
        ("koi8-r", "text/html", "<meta charset=koi8-r>"),
    ],
)
def test_encodings(encoding, content_type, meta):
    body = f"<html>{meta}<img src=a.jpg alt=выдра>".encode(encoding)
    assert extract(body, SITE, content_type).pictures[0].context.alt == "выдра"


@pytest.mark.parametrize(
    "body",
    [
        b"\x89PNG\r\n\x1a\n\0\0",
        b"\xff\xd8\xff\xe0\0\x10JFIF",
        b"%PDF-1.7",
        b'<?xml version="1.0"?><!-- drawn --><svg xmlns="http://www.w3.org/2000/svg"/>',
        b'{"name": "an app manifest"}',
    ],
)
def test_bytes_are_trusted_over_the_content_type(body):
    assert extract(body, SITE, "text/html") is None


def test_a_page_named_and_served_like_a_picture():
    assert extract(b"<!DOCTYPE html><img src=b.jpg>", f"{SITE}/a.jpg", "image/jpeg").pictures


def test_a_style_sheet():
    css = rb"""@import url(more.css) screen; @namespace url(http://www.w3.org/1999/xhtml);
        @font-face { src: url(font.svg#f), url(font.woff) } /* url(old.png) */
        .it\'s { content: "url(text.png)"; clip-path: url(#c); background: url(../a\ \62 .png) }
        .b { background: -webkit-image-set(url('b.png') 1x, "b2.png" 2x type("image/png")) }"""
    found = extract(css, f"{SITE}/css/site.css", "text/css")
    assert [picture.urls for picture in found.pictures] == [
        (f"{SITE}/a%20b.png",),
        (f"{SITE}/css/b2.png", f"{SITE}/css/b.png"),
    ]
    assert found.links == (Link(f"{SITE}/css/more.css", "stylesheet", embedded=True),)


@pytest.mark.parametrize("body", [SITEMAP, b"\n" + SITEMAP, gzip.compress(SITEMAP), SITEMAP[:-30]])
def test_a_sitemap(body):
    found = extract(body, f"{SITE}/sitemap.xml")
    [picture] = found.pictures
    assert found.links == (Link(f"{SITE}/pond"),)
    assert picture.urls == (f"{SITE}/a.jpg",)
    context = picture.context
    assert (context.page_url, context.caption) == (f"{SITE}/pond", "Otter")
    assert context.license == "CC-BY-4.0"


def test_sitemap_indexes_and_lists():
    index = b"<sitemapindex><sitemap><loc>/1.xml.gz</loc></sitemap></sitemapindex>"
    assert extract(index, SITE).links == (Link(f"{SITE}/1.xml.gz", "sitemap"),)
    listing = extract(f"{SITE}/a\r\n".encode(), f"{SITE}/sitemap.txt", "text/plain")
    assert listing.links == (Link(f"{SITE}/a"),)


def test_a_raw_ampersand_spoils_no_entry():
    queries = ("a=1&b=2", "a=3&amp;copy=4", "a=5&#38;b=6", "<![CDATA[a=7&b=8]]>")
    body = "<urlset>" + "".join(f"<url><loc>/?{each}</loc></url>" for each in queries)
    found = [link.url.partition("?")[2] for link in extract(body.encode(), SITE).links]
    assert found == ["a=1&b=2", "a=3&copy=4", "a=5&b=6", "a=7&b=8"]


@pytest.mark.parametrize("preamble", [b"", b"<br><b>Warning</b>", b"<!--" + b" " * 3000 + b"-->"])
@pytest.mark.parametrize("title", [b"a < b", b"a\x0b&#1;", b"caf\xe9", b"<b>a", b"&#xD83D;"])
def test_no_fault_in_a_sitemap_spoils_another_entry(preamble, title):
    image = b"<i:image><i:loc>/a.jpg</i:loc><i:title>%s</i:title></i:image>" % title
    body = b"<urlset><url><loc>/</loc>%s</url><url><loc>/?a&amp;b</loc></url></urlset>" % image
    found = extract(preamble + body, SITE, "text/xml")

    assert [each.urls for each in found.pictures] == [(f"{SITE}/a.jpg",)]
    assert (Link(f"{SITE}/?a&b") in found.links, found.cut_off) == (True, False)


def test_a_sitemap_reads_no_file(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    body = f"""<!DOCTYPE urlset [<!ENTITY x SYSTEM "{secret.as_uri()}">]>
        <urlset><url><loc>{SITE}/&x;</loc></url></urlset>"""
    assert extract(body.encode(), SITE).links == (Link(f"{SITE}/&x;"),)


def test_unpacking_is_bounded(monkeypatch):
    monkeypatch.setattr(sitemaps, "MAX_SITEMAP_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacks to over 1 MB"):
        extract(gzip.compress(b"<urlset>" + b" " * 2**21), SITE)


def iiif(value):
    return extract(json.dumps(value).encode(), f"{SITE}/manifest", max_size_px=1000)


def test_a_iiif_2_manifest():
    resource = {"@id": "/i/full/full/0/default.jpg", "service": {"@id": "/i/"}}
    canvas = {"label": "f. 1r", "width": 3000, "height": 6000, "images": [{"resource": resource}]}
    manifest = {
        "@type": "sc:Manifest",
        "label": [{"@value": "Bestiary", "@language": "en"}],
        "license": "https://creativecommons.org/licenses/by-nc/4.0/",
        "related": {"@id": "/item/1"},
        "metadata": [{"label": "Artist", "value": "<a href='x'>Bo</a>"}],
        "sequences": [{"canvases": [canvas]}],
    }
    [picture] = iiif(manifest).pictures
    assert picture.urls == tuple(
        f"{SITE}/i/full/{s}/0/default.jpg" for s in ("500,", "full", "max")
    )
    said = picture.context
    assert (said.page_url, said.page_title, said.title) == (f"{SITE}/item/1", "Bestiary", "f. 1r")
    assert (said.license, said.creator) == ("CC-BY-NC-4.0", "Bo")


def test_a_iiif_3_manifest():
    static = {
        "id": "/static",
        "type": "ImageService3",
        "profile": "level0",
        "sizes": [{"width": 900, "height": 600}],
    }
    bodies = [
        {"type": "Image", "service": [static]},
        {"type": "Choice", "items": [{"type": "Image", "id": f"/{n}.jpg"} for n in ("uv", "ir")]},
        {"type": "Sound", "id": "/a.mp3"},
    ]
    canvases = [
        {"width": 3000, "height": 2000, "items": [{"items": [{"body": body}]}]} for body in bodies
    ]
    found = iiif({"type": "Manifest", "label": {"en": ["Map"], "de": ["Karte"]}, "items": canvases})
    assert found.title == "Map; Karte"
    assert [picture.urls[0].removeprefix(SITE) for picture in found.pictures] == [
        "/static/full/900,600/0/default.jpg",
        "/uv.jpg",
        "/ir.jpg",
    ]


def test_iiif_collections_and_services():
    for collection in (
        {"@type": "sc:Collection", "manifests": [{"@id": "/1"}]},
        {"type": "Collection", "items": [{"id": "/1", "type": "Manifest"}]},
    ):
        assert iiif(collection).links == (Link(f"{SITE}/1", "manifest"),)
    info = {"@context": "http://iiif.io/api/image/3/context.json", "id": "/i"}
    [picture] = iiif(info | {"width": 800, "height": 600}).pictures
    assert picture.urls == (f"{SITE}/i/full/max/0/default.jpg",)


@pytest.mark.parametrize(
    ("service", "size"),
    [
        ({"profile": ["level2.json", {"maxWidth": 600}]}, "600,"),
        ({"maxWidth": 900, "maxHeight": 300}, "450,"),
        ({"maxArea": 60_000}, "300,"),
        ({"maxWidth": 5000}, "1000,"),
        ({"profile": "level0", "sizes": [{"width": 150, "height": 100}]}, "full"),
    ],
)
def test_a_iiif_service_is_asked_for_the_best_that_it_allows(service, size):
    info = {"@context": "http://iiif.io/api/image/2/context.json", "@id": "/i"}
    [picture] = iiif(info | {"width": 6000, "height": 4000} | service).pictures
    assert picture.urls[0] == f"{SITE}/i/full/{size}/0/default.jpg"


def count_calls(function):
    calls = 0

    def count(frame, event, argument):
        nonlocal calls
        calls += 1

    sys.setprofile(count)
    try:
        result = function()
    finally:
        sys.setprofile(None)
    return calls, result


@pytest.mark.parametrize(
    "item",
    [
        "<img src={0}.jpg> picture {0}",
        "<h3>{0}</h3><a href={0}.jpg><img src=t/{0}.jpg></a><p class=caption>{0}</p>",
        "<div style='background: url({0}.jpg)'>{0}",
        "<script>g = {{title: 'A', more: [{{full: '{0}.jpg'</script>",
    ],
)
def test_work_is_linear_in_the_pictures_under_one_parent(page, item):
    def work(count):
        calls, found = count_calls(lambda: page("".join(map(item.format, range(count)))))
        assert len(found.pictures) == count
        return calls

    assert work(2000) < 11 * work(200)


def test_ten_thousand_unclosed_tags_lose_nothing(page):
    assert len(page("".join(f"<font><img src={n}.jpg>" for n in range(10_000))).pictures) == 10_000


def test_absurd_pages_are_refused(page):
    with pytest.raises(InputError, match="2,000,000 tags"):
        page("<p>" * 2_000_001)
    with pytest.raises(InputError, match="nested"):
        page("<div>" * 5_000 + "</i>" * 1_000_000)


_TAGS = "a img picture source figure figcaption h2 nav table tr td meta link style script iframe"
_NAMES = "src href srcset style data-src data-bg data-bg-set class media width rel content srcdoc"
_VALUES = ["a.jpg", "b.png 2x", "url(c.gif", "caption", "license", "0", "", "data:image/", "//["]
_attributes = st.builds(" {}='{}'".format, *map(st.sampled_from, (_NAMES.split(), _VALUES)))
_tags = st.builds(
    "<{}{}{}>".format,
    st.sampled_from(["", "", "/"]),
    st.sampled_from(_TAGS.split()),
    st.lists(_attributes, max_size=3).map("".join),
)


@given(st.lists(_tags | st.text(max_size=5), max_size=30))
def test_any_markup_gives_only_web_urls(pieces):
    found = extract(("<html><body>" + " " * 32 + "".join(pieces)).encode(), SITE, "text/html")
    assert all(link.url.startswith("http") for link in found.links)
    for picture in found.pictures:
        assert picture.urls
        assert all(url.startswith(("http", "data:image/")) for url in picture.urls)


_KEYS = "id items body service label width height sizes profile metadata value image url license"
_json = st.recursive(
    st.sampled_from([None, 0, 900, "Image", "level0", "/a.jpg"]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(_KEYS.split()), inner),
    max_leaves=12,
)


@given(_json)
def test_json_of_any_shape_is_read(value):
    canvas = {"items": {"items": {"body": value}}}
    assert iiif({"type": "Manifest", "label": value, "metadata": value, "items": [value, canvas]})
    script = f"<script type=application/ld+json>{json.dumps({'image': value})}</script>"
    assert extract(script.encode(), SITE)


def test_a_query_is_sent_in_the_encoding_of_its_page():
    html = '<img src="/é.php?name=café&amp;w=1" alt="Café? Oui, é">'.encode("cp1252")
    (picture,) = extract(html, f"{SITE}/", "text/html; charset=windows-1252").pictures
    assert picture.urls == (f"{SITE}/%C3%A9.php?name=caf%E9&w=1",)
    assert picture.context.alt == "Café? Oui, é"
