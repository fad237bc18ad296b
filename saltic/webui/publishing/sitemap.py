"""A sitemap of the picture pages, and the robots.txt that leads crawlers to it."""

from flask import Blueprint, Response, abort, url_for

from saltic.webui.publishing.common import (
    elements,
    link,
    page_url,
    records,
    requested_part,
    xml_response,
)

URLS_PER_PART = 10_000  # the protocol allows 50,000, but each is made while a crawler waits

_SITEMAP = elements("http://www.sitemaps.org/schemas/sitemap/0.9")

blueprint = Blueprint("sitemap", __name__)


@blueprint.get("/sitemap.xml")
def sitemap() -> Response:
    """Every picture page or, if those are too many, an index of sitemaps that share them out."""
    part = requested_part()
    shown = records().shown()
    starts = range(0, max(len(shown), 1), URLS_PER_PART)
    if part > len(starts):
        abort(404)
    if not part and len(starts) > 1:
        urls = (link(".sitemap", part=number + 1) for number in range(len(starts)))
        return xml_response(
            _SITEMAP.sitemapindex(*(_SITEMAP.sitemap(_SITEMAP.loc(u)) for u in urls))
        )
    start = starts[max(part - 1, 0)]
    home = [] if start else [_SITEMAP.url(_SITEMAP.loc(link("overview.home")))]
    pages = (
        _SITEMAP.url(_SITEMAP.loc(page_url(each.id)), _SITEMAP.lastmod(each.changed.isoformat()))
        for each in shown[start : start + URLS_PER_PART]
    )
    return xml_response(_SITEMAP.urlset(*home, *pages))


@blueprint.get("/robots.txt")
def robots() -> Response:
    """Searches are endless and costly, and the sitemap leads to every picture without them."""
    rules = f"User-agent: *\nDisallow: {url_for('results.search')}\n"
    return Response(f"{rules}\nSitemap: {link('.sitemap')}\n", mimetype="text/plain")
