"""Telling from a file's first bytes what it is."""

from enum import Enum, auto
from pathlib import PurePath

from saltic import imaging
from saltic.crawler.extraction.urls import IMAGE_SUFFIXES
from saltic.importer import tables
from saltic.importer.archive_records import HEAD_BYTES
from saltic.importer.archives import is_archive
from saltic.importer.folders import File


class FileKind(Enum):
    """What kind of file it is, and so which reader it goes to."""

    PICTURE = auto()
    """An image file or a PDF."""
    ARCHIVE = auto()
    LIST = auto()
    """Text or a table, which may be a list of URLs."""
    OTHER = auto()


def kind_of(file: File) -> FileKind:
    """Tell a file's kind. One named like a picture or a PDF counts, so its damage is reported."""
    head, suffix = file.read(HEAD_BYTES), PurePath(file.name).suffix[1:].lower()
    if not file.member and is_archive(file.path, head):
        return FileKind.ARCHIVE
    if imaging.sniff(head) or imaging.is_pdf(head) or suffix in IMAGE_SUFFIXES or suffix == "pdf":
        return FileKind.PICTURE
    if file.member:
        return FileKind.OTHER
    is_text = b"\0" not in head or head.startswith((b"\xff\xfe", b"\xfe\xff"))
    is_list = is_text or tables.is_parquet(file.path) or tables.is_workbook(file.path)
    return FileKind.LIST if is_list else FileKind.OTHER
