import pytest

from saltic.crawler.extraction import extract

SITE = "https://site.test"


@pytest.fixture
def page():
    """Read some HTML as the page /post/ of a site."""
    return lambda html, **options: extract(html.encode(), f"{SITE}/post/", "text/html", **options)


@pytest.fixture
def files(page):
    """Each picture's URLs, best first, without the site's address."""
    return lambda html, **options: [
        [url.removeprefix(f"{SITE}/post/").removeprefix(SITE) for url in picture.urls]
        for picture in page(html, **options).pictures
    ]


@pytest.fixture
def said(page):
    """One field of each picture's context."""
    return lambda field, html: [getattr(each.context, field) for each in page(html).pictures]
