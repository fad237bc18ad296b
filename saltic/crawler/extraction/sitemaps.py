"""Sitemaps and their indexes, with the entries of the image and video extensions."""

import zlib

from saltic.crawler.extraction.markup import plain
from saltic.crawler.extraction.results import Document, Link, Picture
from saltic.crawler.extraction.rights import spdx
from saltic.crawler.extraction.urls import may_be_document, names_picture, resolve
from saltic.crawler.extraction.xml_entries import XmlElement, entries, is_cut_off, local_name
from saltic.errors import InputError
from saltic.records import Context

MAX_SITEMAP_BYTES = 64 * 2**20
"""The protocol allows 50 MB."""


def gunzip(body: bytes) -> bytes:
    """Unpack as much of a compressed sitemap as is there."""
    try:
        unpacked = zlib.decompressobj(wbits=31).decompress(body, MAX_SITEMAP_BYTES + 1)
    except zlib.error:
        return b""
    if len(unpacked) > MAX_SITEMAP_BYTES:
        raise InputError(f"it unpacks to over {MAX_SITEMAP_BYTES // 2**20} MB")
    return unpacked


def read_sitemap(text: str, url: str) -> Document:
    """Read an XML sitemap or an index of sitemaps."""
    pictures: list[Picture] = []
    links: list[Link] = []
    for entry in entries(text, "url", "sitemap"):
        target = resolve(url, entry.findtext("{*}loc", ""))
        if local_name(entry) == "sitemap":
            links.append(Link(target, "sitemap"))
        elif names_picture(target):
            pictures.append(Picture((target,), Context(element="sitemap")))
        else:
            links.append(Link(target))
            for image in entry.iterchildren("{*}image", "{*}video"):
                if picture := _picture(image, url, target):
                    pictures.append(picture)
    links = [link for link in links if may_be_document(link.url)]
    return Document(tuple(pictures), tuple(links), cut_off=is_cut_off(text))


def read_text_sitemap(text: str, url: str) -> Document:
    """Read a sitemap that has one URL a line."""
    urls = (resolve(url, line) for line in text.splitlines() if line.lstrip().startswith("http"))
    return Document(links=tuple(Link(each) for each in urls if may_be_document(each)))


def _picture(image: XmlElement, base: str, page_url: str) -> Picture | None:
    def text(name: str) -> str:
        return image.findtext(f"{{*}}{name}", "")

    if not (url := resolve(base, text("loc") or text("thumbnail_loc"))):
        return None
    license = spdx(plain(text("license")))
    context = Context(
        page_url=page_url,
        element="sitemap",
        title=plain(text("title")),
        caption=plain(text("caption") or text("description")),
        nearby=plain(text("geo_location")),
        license=license,
        license_scope="picture" if license else "",
    )
    return Picture((url,), context)
