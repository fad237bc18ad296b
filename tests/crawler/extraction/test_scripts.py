"""Pictures and links that only scripts, handlers and "load more" controls name."""

import json
from urllib.parse import quote

import pytest

from saltic.crawler.extraction import Link, extract

SITE = "https://site.test"


@pytest.mark.parametrize(
    "html",
    [
        "<a href=\"javascript:show('big/a.jpg', 800)\"><img src=small/a.jpg></a>",
        "<a href='JavaScript:show(%22big/a.jpg%22)'><img src=small/a.jpg></a>",
        "<a href=# onclick=\"window.open('big/a.jpg','v','w=1')\"><img src=small/a.jpg>",
        "<img src=small/a.jpg onclick=\"MM_openBrWindow('big/a.jpg','','width=9')\">",
        "<img src=small/a.jpg onmouseover=\"main.src='big/a.jpg'\">",
        "<button x-on:click=\"shown = 'big/a.jpg'\"><img src=small/a.jpg></button>",
        "<a href=\"javascript:pop('a.jpg')\"><img src=small/a.jpg></a>"
        "<script>function hi() { go('x/' + 1) } function pop(f) { open('big/' + f) }</script>",
        "<a href=# onclick=\"window.open('popup.html?big/a.jpg')\"><img src=small/a.jpg></a>",
        "<a href=view.htm?pic=big%2Fa.jpg&w=8><img src=small/a.jpg></a>",
        "<a href=\"javascript:pop('a', 'Weir')\"><img src=small/a.jpg></a>"
        "<script>const pop = (name, title) => open(`big/${name}.jpg`)</script>",
        "<td onclick='main.src=\"big/a.jpg\"'><img src=small/a.jpg></td>",
        "<img src=small/a.jpg><script>g = [{thumb: 'small/a.jpg', image: 'big/a.jpg'}]</script>",
    ],
)
def test_a_script_names_the_large_version(files, html):
    assert files(html) == [["big/a.jpg", "small/a.jpg"]]


@pytest.mark.parametrize(
    "html",
    [
        "<a href=\"javascript:show('next.html')\">Next</a>",
        "<button onclick=\"location.href='next.html'\">Next</button>",
        "<a href=# onclick=\"popup('/post/next.html')\">Next</a>",
        '<script>location.replace("next.html")</script>',
        "<select onchange='location=this.value'><option value=0><option value=next.html></select>",
    ],
)
def test_a_script_leads_to_a_page(page, html):
    assert page(html).links == (Link(f"{SITE}/post/next.html", guessed=True),)


@pytest.mark.parametrize(
    "html",
    [
        "<a href=# onclick=\"if (confirm('Sure?')) location.href='delete.php?id=3'\">Delete</a>",
        "<a href=\"javascript:show('view.php?id=' + id)\">See</a>",
        "<script>window.open('big/' + name); fetch('/log-out'); fetch('/a?page=' + n)</script>",
        "<a onclick=drop(3)><script>function drop(id) { location = 'drop.php?id=' + id }</script>",
        "<button data-url=/cart/add>Buy</button><button data-next=.slide>Next</button>",
        "<script>ext = '.png'; a = folder + '/x.jpg'; // b = 'old.jpg'\n c = '*.jpg'</script>",
        "<script>s = '<img src=\"/p/' + id + '\">'; t = {filename: 'IMG_1.jpg'}</script>",
    ],
)
def test_what_is_no_address_is_left_alone(page, html):
    found = page(html)
    assert not found.links
    assert not found.pictures


@pytest.mark.parametrize(
    "data",
    [
        [{"src": "/a.jpg", "caption": "Weir"}],
        {"items": [{"thumbnail": "/9-150x150.jpg", "full": "/a.jpg", "caption": "<b>Weir</b>"}]},
        {"caption": "Weir", "urls": {"small": "/1.jpg", "large": "/2.jpg", "original": "/a.jpg"}},
        {"caption": "Weir", "url": "/a.jpg", "formats": {"large": {"url": "/1.jpg", "w": 1000}}},
        {
            "description": "Weir",
            "sizes": {
                "medium": {"url": "/1.jpg", "width": 300},
                "large": {"url": "/a.jpg", "width": 1600},
            },
        },
    ],
)
@pytest.mark.parametrize(
    "wrap",
    [
        lambda text: f"<script type=application/json>{text}</script>",
        lambda text: "<script>var g = {};</script>".format(text.replace("/", r"\/")),
        lambda text: f"<script>g = JSON.parse({json.dumps(text)})</script>",
        lambda text: f"<div data-gallery='{text}'></div>",
        lambda text: f"<div data-gallery='{quote(text)}'></div>",
        lambda text: f"<div x-data='gallery({text})'></div>",
        lambda text: text,
    ],
)
def test_a_list_in_json(page, data, wrap):
    [picture] = page(wrap(json.dumps(data))).pictures
    assert (picture.urls[0], picture.context.caption) == (f"{SITE}/a.jpg", "Weir")
    assert picture.guessed


def test_lists_in_javascript(files):
    script = "<script>{}</script>".format
    assert files(script("p = ['2019/a.jpg', '2020/a.jpg']")) == [["2019/a.jpg"], ["2020/a.jpg"]]
    assert files(script("p = ['thumbs/a.jpg', 'large/a.jpg']")) == [["large/a.jpg", "thumbs/a.jpg"]]
    assert files(script("for (n of ['a.jpg']) show(`photos/${n}`)")) == [["photos/a.jpg"]]
    assert files(script("document.write('<img src=\"a.jpg\">')")) == [["a.jpg"]]
    assert files(script("r = /['(]/g; u = {imageUrl: '/media/7'}")) == [["/media/7"]]
    assert files(script("u = {avatar: '/a.jpg', cover: '/b.jpg'}")) == [["/a.jpg"], ["/b.jpg"]]


def test_a_pop_up_for_a_number(page):
    html = "<a onclick=pop(7)><script>var pop = function (n) { window.open('v.php?id=' + n) }"
    assert [link.url for link in page(html + "</script>").links] == [f"{SITE}/post/v.php?id=7"]


@pytest.mark.parametrize(
    "item", [{"thumb": "/t.jpg", "url": "/photo/1"}, {"html": "<a href=/photo/1>The weir</a>"}]
)
def test_the_pages_in_a_list_are_followed(page, item):
    found = page(json.dumps({"items": [item], "next": None}))
    assert found.links == (Link(f"{SITE}/photo/1", guessed=True),)


def test_a_button_without_an_address_hides_more(page):
    assert page("<button>Load more</button>").hides_more
    assert not page("<button data-url=/more>Load more</button>").hides_more
    assert not page("<button>Show more</button>").hides_more


def test_every_tile_source_is_followed(page):
    found = page("<script>OpenSeadragon({tileSources: ['/a/info.json', '/b/info.json']})</script>")
    assert [link.url for link in found.links] == [f"{SITE}/{n}/info.json" for n in "ab"]


@pytest.mark.parametrize(
    "html",
    [
        "<button data-url=/more?page=2><span>Load more</span></button>",
        "<a href=# class=js-load-more data-href=/more?page=2>+</a>",
        "<button data-src=/more?page=2>Näytä lisää</button>",
        "<button onclick=\"load('/more?page=2')\">Show more</button>",
        "<script>button.onclick = () => fetch('/more?page=2').then(add)</script>",
        "<form action=/more><input type=hidden name=page value=2><button>Lisää</button></form>",
        "<form action=/more?x=1><input type=checkbox name=a><button name=page value=2>2</form>",
        "<form id=f action=/more><select name=page><option value=1><option value=2 selected>"
        "</select></form><input type=submit form=f value='Load more'>",
        "<div data-next-page-url=/more?page=2></div>",
        "<div hx-get=/more?page=2 hx-trigger=revealed></div>",
        "<turbo-frame src=/more?page=2 loading=lazy></turbo-frame>",
        '{"html": "<img src=a.jpg>", "next": "/more?page=2"}',
        '{"items": [], "_links": {"next": {"href": "/more?page=2"}}}',
        "<button value=/more?page=2>Load more</button>",
        "<script>$.ajax({url: '/more?page=2'})</script>",
    ],
)
def test_load_more(page, html):
    assert page(html).links == (Link(f"{SITE}/more?page=2", embedded=True, guessed=True),)


@pytest.mark.parametrize(
    "html",
    [
        "<form method=post action=/more><button name=page value=2>Load more</button></form>",
        "<form action=/search><input name=q><button>Search</button></form>",
        "<form action=/login><input type=password name=p><button>Next</button></form>",
    ],
)
def test_other_forms_are_not_submitted(page, html):
    assert not page(html).links


def test_a_form_without_an_action_goes_to_its_own_page(page):
    html = "<base href=/x/><form><input type=hidden name=after value='a b'><button>Show more"
    assert [link.url for link in page(html).links] == [f"{SITE}/post/?after=a+b"]


@pytest.mark.parametrize(
    ("path", "sequel"),
    [("/part2.html", "/part3.html"), ("/m?page=9&n=20", "/m?page=10&n=20"), ("/p/2/", "/p/3/")],
)
def test_a_numbered_fragment_has_a_sequel(path, sequel):
    assert extract(b"<img src=a.jpg>", SITE + path).sequel == SITE + sequel
    assert not extract(b"<!doctype html><img src=a.jpg>", SITE + path).sequel


def test_download_links(page):
    found = page("<a href=/bitstreams/1/download>scan.jpg (1 MB)</a><a href=/2/download>Get it</a>")
    assert [each.urls for each in found.pictures] == [(f"{SITE}/bitstreams/1/download",)]
    assert found.links == (Link(f"{SITE}/2/download", download=True),)
