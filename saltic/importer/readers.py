"""The part of an import that runs in worker processes: decoding pictures and parsing pages."""

from contextlib import suppress
from dataclasses import dataclass

from saltic import imaging
from saltic.crawler import extraction
from saltic.crawler.extraction import Document
from saltic.crawler.extraction.urls import is_data
from saltic.errors import InputError, PictureError
from saltic.imaging.limits import TOO_LARGE
from saltic.importer import sidecars
from saltic.importer.archive_records import HEAD_BYTES, Record
from saltic.importer.folders import File
from saltic.jobs.intake_worker import IntakeWorker, StoredPicture
from saltic.jobs.pdf_intake import StoredPdf, store_pdf
from saltic.lazy_imports import import_lock
from saltic.records import Metadata, shortened

MAX_FILE_BYTES = 2 * 2**30
"""An uncompressed 16-bit scan at the pixel limit is 1.8 GB."""

UNREADABLE = "unreadable"


@dataclass(frozen=True, slots=True)
class Reading:
    """What a file or a record turned out to hold: a picture, a web document, a PDF, or none."""

    picture: StoredPicture | None = None
    document: Document | None = None
    inline: tuple[tuple[StoredPicture, str], ...] = ()
    """The document's pictures that are written out in `data:` URLs, with those URLs shortened."""
    pdf: StoredPdf | None = None
    sidecar: Metadata | None = None
    damaged_sidecars: tuple[str, ...] = ()
    """The names of the picture's sidecars that could not be read."""


@dataclass(frozen=True, slots=True)
class FileReader:
    """Stores a picture file, or the pictures of a PDF. It is a job for `Workers`."""

    keep: IntakeWorker

    def __call__(self, file: File) -> Reading:
        if file.size_bytes > MAX_FILE_BYTES:
            raise PictureError(TOO_LARGE, f"over {MAX_FILE_BYTES // 2**30} GB")
        try:
            data = file.read(file.size_bytes if file.member else -1)
            beside = {each.name: each.read(sidecars.MAX_BYTES) for each in file.sidecars}
        except OSError as error:
            raise PictureError(UNREADABLE, error.strerror or "") from None
        if imaging.is_pdf(data):
            return Reading(pdf=store_pdf(self.keep, data, file.url))
        return Reading(
            self.keep(data),
            sidecar=sidecars.read_sidecars(beside.values()) if beside else None,
            damaged_sidecars=tuple(e for e in beside if sidecars.is_damaged(e, beside[e])),
        )


@dataclass(frozen=True, slots=True)
class RecordReader:
    """Stores an archived picture, or reads an archived document. It is a job for `Workers`."""

    keep: IntakeWorker

    def __call__(self, record: Record) -> Reading:
        if record.fault:
            raise PictureError(*record.fault)
        if not record.body:
            return Reading()
        if imaging.sniff(record.body[:HEAD_BYTES]):
            return Reading(self.keep(record.body))
        if imaging.is_pdf(record.body):
            return Reading(pdf=store_pdf(self.keep, record.body, record.url))
        try:
            document = extraction.extract(record.body, record.url, record.content_type)
        except InputError as error:
            raise PictureError(TOO_LARGE, str(error)) from None
        if document:
            return Reading(document=document, inline=self._inline(document))
        claims_picture = record.content_type.lower().startswith("image/")
        return Reading(self.keep(record.body)) if claims_picture else Reading()

    def _inline(self, document: Document) -> tuple[tuple[StoredPicture, str], ...]:
        """Store a page's `data:` pictures. A style sheet's are only a theme's icons."""
        found = []
        for picture in document.pictures:
            if is_data(url := picture.urls[0]) and picture.context.page_url:
                with import_lock:
                    from w3lib.url import parse_data_uri  # slow to load, and few pages need it

                with suppress(ValueError, PictureError):
                    found.append((self.keep(parse_data_uri(url).data), shortened(url)))
        return tuple(found)
