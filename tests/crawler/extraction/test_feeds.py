"""RSS and Atom feeds."""

import pytest

from saltic.crawler.extraction import Link, extract

SITE = "https://site.test"
RSS = """<rss xmlns:media="http://search.yahoo.com/mrss/" xmlns:c="urn:content"><channel>
    <link>/</link><item><title>Fish & chips</title><link>/post</link>{}</item></channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>Fish &amp; chips</title>
    <link rel="edit" href="/edit"/><link href="/post"/>{}</entry></feed>"""


@pytest.mark.parametrize(
    "feed",
    [
        RSS.format('<enclosure url="/a.jpg" type="image/jpeg"/><enclosure url="/a.mp3"/>'),
        RSS.format('<media:content url="/a.jpg"/><media:thumbnail url="/t.jpg"/>'),
        RSS.format('<media:content url="/film.mp4"/><media:thumbnail url="/a.jpg"/>'),
        RSS.format(
            '<media:group><media:content url="/s.jpg" width="200"/>'
            '<media:content url="/a.jpg" width="2000"/></media:group>'
        ),
        RSS.format("<c:encoded><![CDATA[<a href=a.jpg><img src=t/a.jpg></a> & ]]></c:encoded>"),
        RSS.format("<description>&lt;img src=a.jpg&gt;</description><enclosure url='/a.jpg'/>"),
        RSS.format("<image><url>/a.jpg</url></image>"),
        RSS.format(f"<summary><img src='a.jpg'/></summary><content>{'x' * 199}</content>"),
        ATOM.format('<link rel="enclosure" type="image/jpeg" href="/a.jpg"/>'),
        ATOM.format('<content type="xhtml"><div><img src="a.jpg"/></div></content>'),
    ],
)
def test_an_entrys_picture_is_placed_on_its_page(feed):
    found = extract(feed.encode(), f"{SITE}/feed", "text/xml")
    [picture] = found.pictures
    assert picture.urls[0] == f"{SITE}/a.jpg"
    assert (picture.context.page_url, picture.context.page_title) == (
        f"{SITE}/post",
        "Fish & chips",
    )
    assert found.links == (Link(f"{SITE}/post"),)


def test_a_page_names_its_feed_but_not_that_of_its_comments(page):
    found = page("""<link rel=alternate type=application/rss+xml href=/feed/>
        <link rel=alternate type=application/rss+xml href=/post/feed/ title='Comments Feed'>""")
    assert found.links == (Link(f"{SITE}/feed/", "sitemap"),)
