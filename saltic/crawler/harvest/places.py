"""Places: the pairs of a page and a picture's URL at which a sighting can be."""

from collections.abc import Iterable
from typing import TypeAlias

import msgspec

from saltic.crawler.extraction import Picture
from saltic.index.catalog import sightings
from saltic.index.catalog.http_cache import CacheEntry
from saltic.records import shortened

Places: TypeAlias = set[tuple[int, int]]
"""Each is the key of a page's URL, and the key of a picture's."""

_decode = msgspec.msgpack.Decoder(Places).decode


def of_pictures(pictures: Iterable[Picture]) -> Places:
    """A place for each size of each picture."""
    found: Places = set()
    for picture in pictures:
        found |= on_page(picture.context.page_url, picture.urls)
    return found


def on_page(page_url: str, urls: Iterable[str]) -> Places:
    page_key = sightings.key(page_url)
    return {(page_key, sightings.key(shortened(url))) for url in urls}


def not_on_pages(places: Places, page_urls: Iterable[str]) -> Places:
    page_keys = set(map(sightings.key, page_urls))
    return {place for place in places if place[0] not in page_keys}


def named_by(entry: CacheEntry | None) -> Places:
    """The places of the pictures that a cached document named."""
    return unpack(entry.named) if entry else set()


def pack(places: Places) -> bytes:
    return msgspec.msgpack.encode(places)


def unpack(packed: bytes) -> Places:
    return _decode(packed) if packed else set()
