"""Telling from its bytes what kind of document a response is."""

# ruff: noqa: SIM905

import json
import re
from dataclasses import replace
from urllib.parse import quote

from w3lib.encoding import html_to_unicode

from saltic.crawler.extraction import linked_data
from saltic.crawler.extraction.css import read_css
from saltic.crawler.extraction.feeds import read_feed
from saltic.crawler.extraction.iiif import read_iiif
from saltic.crawler.extraction.links import next_page
from saltic.crawler.extraction.pages import read_page
from saltic.crawler.extraction.results import Document, Link, Picture
from saltic.crawler.extraction.sitemaps import gunzip, read_sitemap, read_text_sitemap
from saltic.crawler.extraction.sizes import best_first
from saltic.crawler.extraction.urls import file_name, suffix
from saltic.crawler.options import DEFAULT_MAX_SIZE_PX
from saltic.records import Context

_HEAD_BYTES = 2048
_MAX_PREAMBLE_BYTES = 65_536
# Every raster format has one of these among its first bytes. UTF-16 has them too, after its mark.
_BINARY = re.compile(rb"(?!\xff\xfe|\xfe\xff).{0,31}?[\x00-\x08\x0e-\x1a]|%PDF-", re.DOTALL)
_FIRST_TAG = re.compile(
    r"(?:\s|<\?[^>]*>|<!--.*?-->)*+<(?:!doctype\s+)?(?:\w+:)?(\w+)", re.I | re.S
)
_REFERENCE = re.compile(r"""((?:href|src)=["']?[^"'<>?=]{0,2000}+\?)([^"'<>\s]+)""", re.I)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_WHOLE_PAGE = re.compile(r"<(?:!doctype|html|head|body|title)\b", re.IGNORECASE)
_HTML_TAGS = frozenset(
    """html head body title meta script div p h1 table a img frameset li ul span figure
    picture""".split()
)
# A server may print warnings, or a generator a long comment, before the root.
_LATE_ROOT = re.compile(rb"<(urlset|sitemapindex|rss|feed)[\s>]")


def extract(
    body: bytes, url: str, content_type: str = "", *, max_size_px: int = DEFAULT_MAX_SIZE_PX
) -> Document | None:
    """Read a page, style sheet, sitemap, feed, IIIF document or JSON list of pictures.

    Returns None if `body` is none of these. Raises `InputError` for a document that has too many
    tags, is nested too deeply, or unpacks to too much.
    """
    if body.startswith(b"\x1f\x8b"):
        body = gunzip(body)
    if _BINARY.match(body):
        return None
    media_type = content_type.partition(";")[0].strip().lower()
    head = _decode(body[:_HEAD_BYTES], content_type).lstrip()
    first_tag = tag[1].lower() if (tag := _FIRST_TAG.match(head)) else ""
    is_xml = media_type.endswith("xml") and first_tag not in ("html", "svg")
    if is_xml and (root := _LATE_ROOT.search(body, 0, _MAX_PREAMBLE_BYTES)):
        first_tag = root[1].decode()
        body = body if head.startswith("<?xml") else body[root.start() :]
    if first_tag in ("urlset", "sitemapindex"):
        return read_sitemap(_decode(body, ""), url)
    if first_tag in ("rss", "feed", "rdf"):
        return read_feed(_decode(body, ""), url, max_size_px)
    if first_tag == "svg" and b"</html>" not in body[-_HEAD_BYTES:]:
        return None
    if head.startswith(("{", "[")) and (value := linked_data.load(_decode(body, content_type))):
        return read_iiif(value, url, max_size_px) or _read_json(value, url, max_size_px)
    if first_tag not in _HTML_TAGS and (media_type == "text/css" or suffix(url) == "css"):
        return _read_stylesheet(_decode(body, content_type), url, max_size_px)
    if first_tag in _HTML_TAGS or "html" in media_type:
        page = read_page(_markup(body, content_type), url, max_size_px)
        return page if _WHOLE_PAGE.search(head) else _with_sequel(page, url)
    if media_type == "text/plain" and ("sitemap" in file_name(url) or head.startswith("http")):
        return read_text_sitemap(_decode(body, content_type), url)
    return None


def _decode(body: bytes, content_type: str) -> str:
    return html_to_unicode(content_type, body)[1]


def _markup(body: bytes, content_type: str) -> str:
    """Decode a page, and escape its URLs' queries in the page's own encoding, as browsers do."""
    encoding, text = html_to_unicode(content_type, body)
    if encoding.startswith("utf"):
        return text

    def escaped(run: re.Match[str]) -> str:
        return quote(run[0], "", encoding, "replace")

    return _REFERENCE.sub(lambda found: found[1] + _NOT_ASCII.sub(escaped, found[2]), text)


def _read_json(value: object, url: str, max_size_px: int) -> Document | None:
    """Read what a "load more" control fetches, just as if a page held it in a script."""
    source = json.dumps(value, ensure_ascii=False).replace("<", "\\u003c")
    page = read_page(f"<script>{source}</script>", url, max_size_px)
    is_list = page.pictures or page.links
    return _with_sequel(replace(page, script_shell=False), url) if is_list else None


def _with_sequel(fragment: Document, url: str) -> Document:
    goes_on = any(link.embedded and link.guessed for link in fragment.links)
    return (
        replace(fragment, sequel=next_page(url)) if fragment.pictures and not goes_on else fragment
    )


def _read_stylesheet(css: str, url: str, max_size_px: int) -> Document:
    style = read_css(css, url)
    pictures = dict.fromkeys(best_first(sizes, max_size_px) for sizes in style.pictures)
    return Document(
        tuple(Picture(urls, Context(element="css")) for urls in pictures),
        tuple(Link(each, "stylesheet", embedded=True) for each in style.imports),
    )
