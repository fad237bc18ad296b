"""The pictures on each page of a PDF, with what the document says of them."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any, TypeAlias

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from saltic.errors import PictureError
from saltic.imaging.limits import DAMAGED, ENCRYPTED, TOO_LARGE, TOO_SMALL
from saltic.imaging.pdf import rendering, text
from saltic.imaging.pdf.figures import figures
from saltic.imaging.pdf.page import Page
from saltic.records import Context, Failure, page_url

MAX_PAGES = 5_000
MAX_PICTURES_ON_A_PAGE = 500

# A single page is a poster if it has any one of these.
_POSTER_SHEET_PT = 1150  # the longer side of A3, less a margin
_POSTER_TYPE_SHARE = 0.045  # of the shorter side, which is 27 points on A4
_POSTER_INK_SHARE = 0.1  # of the page, covered by drawings
_POSTER_DPI = 200
_POSTER_SIDES_PX = 1600, 6000

_PLACEHOLDER_TITLE = re.compile(
    r"(?i)untitled.*|microsoft \w+ - .*|.*\.(docx?|indd|dvi|pdf|ps|qxd)"
)

# Besides PDFium's own errors, a damaged file gives names that are not UTF-8, and sizes of zero.
_DAMAGE = (pdfium.PdfiumError, PictureError, UnicodeError, ArithmeticError)

Found: TypeAlias = tuple[bytes, Context] | Failure
"""An image file with what the document says of it, or why a picture was left out."""


class Pdf:
    """An open document. Raises `PictureError` if it cannot be read at all."""

    def __init__(self, data: bytes, url: str) -> None:
        self._document, self._url = _open(data), url
        self.page_count = len(self._document)
        self._title = _title(self._document)

    def read_page(self, number: int, min_size_px: int = 1) -> Iterator[Found]:
        """Yield each picture of a page, counted from 1, and a failure for each that is left out."""
        place = Context(page_url(self._url, number), self._title, "pdf", page_number=number)
        try:
            with contextlib.closing(self._document[number - 1]) as page:
                yield from _read_page(Page(page), place, min_size_px, alone=self.page_count == 1)
        except _DAMAGE as error:
            yield _failure(place, error)


def _open(data: bytes) -> Any:
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise PictureError(ENCRYPTED, "the PDF needs a password") from None
        raise PictureError(DAMAGED, "pdf: its pages cannot be found") from None
    if (count := len(document)) > MAX_PAGES:
        document.close()
        raise PictureError(TOO_LARGE, f"a PDF of {count:,} pages is over {MAX_PAGES:,}")
    return document


def _title(document: Any) -> str:
    """The stated title or, if a program made that up, the headline of the first page."""
    with contextlib.suppress(*_DAMAGE):
        stated = " ".join(document.get_metadata_value("Title").strip("\0").split())
        if stated and not _PLACEHOLDER_TITLE.fullmatch(stated):
            return stated[: text.MAX_CHARACTERS]
        with contextlib.closing(document[0]) as page:
            return text.headline(text.blocks(Page(page)))
    return ""


def _read_page(page: Page, place: Context, min_size_px: int, *, alone: bool) -> Iterator[Found]:
    found = figures(page)
    large = [each for each in found if min(rendering.size_of(each)) >= min_size_px]
    yield from [Failure(place.page_url, TOO_SMALL)] * (len(found) - len(large))
    texts = text.blocks(page) if large or alone else []
    if alone and _is_poster(page):
        (around,) = text.surroundings(texts, [page.box])
        yield (_poster(page), replace(place, **asdict(around)))
    if len(large) > MAX_PICTURES_ON_A_PAGE:
        raise PictureError(TOO_LARGE, f"it has over {MAX_PICTURES_ON_A_PAGE} pictures")
    boxes = [each.box for each in large]
    for figure, around in zip(large, text.surroundings(texts, boxes), strict=True):
        try:
            yield (rendering.figure_file(page, figure), replace(place, **asdict(around)))
        except _DAMAGE as error:
            yield _failure(place, error)


def _is_poster(page: Page) -> bool:
    """Whether a page is a design to look at, and not a letter or a bare picture."""
    invisible = raw.FPDF_TEXTRENDERMODE_INVISIBLE
    texts = [e for e in page.texts if raw.FPDFTextObj_GetTextRenderMode(e.object) != invisible]
    shorter, longer = sorted((page.box.width, page.box.height))
    if texts and longer >= _POSTER_SHEET_PT:
        return True
    if any(each.font_size >= _POSTER_TYPE_SHARE * shorter for each in texts):
        return True
    drawings = np.asarray(rendering.render(page, 200 / longer, only=page.shapes))
    return bool((drawings.min(axis=2) < 230).mean() >= _POSTER_INK_SHARE)


def _poster(page: Page) -> bytes:
    longer = max(page.box.width, page.box.height)
    side_px = np.clip(longer * _POSTER_DPI / 72, *_POSTER_SIDES_PX)
    return rendering.encoded(rendering.render(page, side_px / longer), lossy=bool(page.images))


def _failure(place: Context, error: Exception) -> Failure:
    if isinstance(error, PictureError):
        return Failure(place.page_url, error.reason, error.detail)
    return Failure(place.page_url, DAMAGED, f"pdf: {error}")
