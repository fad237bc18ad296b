"""The work on a downloaded body, which is done in worker processes."""

import zlib
from dataclasses import dataclass, replace
from typing import TypeAlias

import msgspec

from saltic.crawler import reasons
from saltic.crawler.extraction import Document, Picture
from saltic.crawler.extraction.views import joined
from saltic.crawler.harvest import pdfs
from saltic.crawler.policies.content import Content, fingerprint
from saltic.errors import InputError, PictureError
from saltic.imaging import decode, is_pdf, sniff
from saltic.imaging.readers import opened
from saltic.imaging.texture import is_textured
from saltic.jobs.intake_worker import IntakeWorker, StoredPicture
from saltic.lazy_imports import import_lock
from saltic.records import Context

_decode = msgspec.msgpack.Decoder(Document).decode


@dataclass(frozen=True, slots=True)
class Body:
    """A download that may be a document, with what is needed to read it."""

    data: bytes
    url: str
    content_type: str
    directives: frozenset[str]
    loaded: tuple[str, ...]
    referrer_policy: str = ""
    earlier_views: tuple[bytes, ...] = ()


@dataclass(frozen=True, slots=True)
class ParsedDocument:
    """What a worker made of a `Body`."""

    findings: bytes
    """Its `Document`, packed as the HTTP cache stores it."""
    content: Content


@dataclass(frozen=True, slots=True)
class Start:
    """The first bytes of a picture, to tell its size from."""

    data: bytes


@dataclass(frozen=True, slots=True)
class Thumbnail:
    """A stored image, of which it is asked whether it has a photo's texture."""

    image_id: str


Input: TypeAlias = bytes | Body | Start | Thumbnail
"""Plain bytes are meant to be a picture."""

Output: TypeAlias = StoredPicture | ParsedDocument | int | bool
"""The number is a picture's longer side."""


@dataclass(frozen=True, slots=True)
class Reader:
    """The job that a crawl gives to `Workers`: it stores pictures and parses documents."""

    intake: IntakeWorker
    max_size_px: int

    def __call__(self, item: Input) -> Output:
        try:
            if isinstance(item, Start):
                with opened(item.data) as (_, source):
                    return max(source.size)
            if isinstance(item, Thumbnail):
                return is_textured(decode(self.intake.files.read("thumbnails", item.image_id)))
            return self.intake(item) if isinstance(item, bytes) else self._parse(item)
        except Exception as error:
            if isinstance(item, bytes) or isinstance(error, PictureError):
                raise
            # Otherwise one strange page would stop every crawl of its site at the same place.
            cause = str(error) if isinstance(error, InputError) else repr(error)
            raise reasons.Failed(reasons.UNREADABLE, cause[:200]) from None

    def _parse(self, item: Body) -> ParsedDocument:
        with import_lock:  # the engine imports this module too, and parses nothing
            from saltic.crawler.extraction import extract
            from saltic.crawler.extraction.pages import read_page

        found: Document | None
        if is_pdf(item.data):
            found = pdfs.as_document(self.intake, item.data, item.url)
        else:
            found = extract(item.data, item.url, item.content_type, max_size_px=self.max_size_px)
        if found is None:
            raise reasons.Skipped(reasons.OTHER_FILE, item.content_type)
        if item.earlier_views:
            views = (read_page(e.decode(), item.url, self.max_size_px) for e in item.earlier_views)
            found = joined(found, views)
        named = {url for picture in found.pictures for url in picture.urls}
        context = Context(page_url=item.url, page_title=found.title, element="script")
        scripted = (Picture((url,), context) for url in item.loaded if url not in named)
        content = fingerprint(item.data, item.url)
        found = replace(
            found,
            pictures=(*found.pictures, *scripted),
            meta_robots=found.meta_robots | item.directives,
            referrer_policy=found.referrer_policy or item.referrer_policy,
            text_digest=content.exact_digest,
        )
        return ParsedDocument(pack(found), content)


def pack(found: Document) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(found), 3)


def unpack(findings: bytes) -> Document:
    return _decode(zlib.decompress(findings))


def is_picture(data: bytes) -> bool:
    return sniff(data[:65_536]) is not None
