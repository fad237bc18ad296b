"""PDFs in a crawl.

A PDF is read like a page whose pictures need no request. Their files are stored while it is parsed,
and each is named by the PDF's URL with a fragment, which no link from a page can have. So they
are counted, compared with the last crawl and kept out once removed, as all other pictures are.
A link to a PDF is a link to a page, so `router` applies the scope and the limits to it.
"""

import re
from urllib.parse import quote, unquote

from saltic.crawler import reasons
from saltic.crawler.extraction import Document, Picture
from saltic.errors import PictureError
from saltic.index.files import Files, read_original
from saltic.jobs.intake_worker import IntakeWorker
from saltic.jobs.pdf_intake import picture_url, store_pdf
from saltic.records import Context

_FRAGMENT = re.compile(r"#(?:image=(?P<id>[0-9a-f]{64})|page=\d+&failed=(?P<reason>[\w%]+))$")


def as_document(intake: IntakeWorker, data: bytes, url: str) -> Document:
    """Store the files of a PDF's pictures, and list them with those that could not be read."""
    pdf = store_pdf(intake, data, url)
    pictures = [
        Picture((picture_url(url, kept),), context)
        for kept, contexts in pdf.pictures.items()
        for context in contexts
    ]
    for failure in pdf.failures:
        name = f"{failure.url}&failed={quote(failure.reason)}"
        pictures.append(Picture((name,), Context(failure.url, element="pdf")))
    too_small = tuple({each.url: each.reason for each in pdf.too_small}.items())
    title = pictures[0].context.page_title if pictures else ""
    return Document(tuple(pictures), title=title, skipped=too_small)


def is_embedded(url: str) -> bool:
    """Whether a URL is one that `as_document` gave to a picture."""
    return bool(_FRAGMENT.search(url))


def embedded_bytes(files: Files, url: str) -> bytes:
    """The file of such a picture. Raises `PictureError` for one that could not be read."""
    found = _FRAGMENT.search(url)
    assert found
    if found["reason"]:
        raise PictureError(unquote(found["reason"]), "on this page of the PDF")
    try:
        return read_original(files, found["id"])
    except PictureError:  # It has been deleted since the PDF was read, as a blocked picture is.
        raise reasons.Skipped(reasons.REMOVED) from None
