"""The picture files of an export."""

import io
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, TypeVar, cast

from PIL import Image

from saltic import imaging
from saltic.errors import ExportError, PictureError
from saltic.export.records import Record
from saltic.imaging import gps
from saltic.imaging.readers import opened
from saltic.imaging.tiff_pages import first_page_unless_whole
from saltic.index.files import Files
from saltic.records import short_id

T = TypeVar("T")

_PLAIN_FORMATS = ("jpeg", "png")
_PLAIN_MODES = ("RGB", "RGBA", "L", "LA", "P", "1")
_LOSSY_FORMATS = ("jpeg", "webp", "avif", "heic", "jxl", "jp2")
_QUALITY = 95


@dataclass(frozen=True, slots=True)
class Exported:
    """One picture's file."""

    data: bytes
    extension: str
    width: int
    height: int
    is_original: bool

    def holding(self, data: bytes) -> Self:
        """The same picture in bytes that may differ from the present ones."""
        if data == self.data:
            return self
        extension = imaging.FORMATS[imaging.sniff(data) or "png"].extension
        return replace(self, data=data, extension=extension, is_original=False)


@dataclass(frozen=True, slots=True)
class Pictures:
    """Gives each record's file. `run` calls whatever decodes, here or in another process."""

    files: Files
    run: Callable[..., Any] = operator.call
    hide_gps: bool = False
    public: bool = False
    """Whether to withhold a TIFF's later pages, unless its record lists every one of them."""

    def original(self, record: Record) -> Exported:
        extension, data = imaging.FORMATS[record["format"]].extension, self._read(record)
        whole = Exported(data, extension, record["width"], record["height"], is_original=True)
        return self._for_audience(record, whole)

    def plain(self, record: Record) -> Exported:
        """A JPEG or PNG that every loader reads as the same upright pixels."""
        return self._for_audience(record, self._made(record, _plain, self._read(record)))

    def _for_audience(self, record: Record, file: Exported) -> Exported:
        if self.public and file.is_original and record["format"] == "tiff":
            shown = partial(first_page_unless_whole, pages_allowed=1 + len(record["later_pages"]))
            file = file.holding(self._made(record, shown, file.data))
        if self.hide_gps and file.is_original:  # a converted file has no metadata
            return file.holding(self._made(record, gps.without_gps, file.data))
        return file

    def _read(self, record: Record) -> bytes:
        try:
            return self.files.read("originals", record["id"])
        except FileNotFoundError:
            message = (
                f"the original of {short_id(record['id'])} is missing; `saltic check` says more"
            )
            raise ExportError(message) from None

    def _made(self, record: Record, make: Callable[[bytes], T], data: bytes) -> T:
        try:
            return cast(T, self.run(make, data))
        except PictureError as error:
            raise ExportError(
                f"picture {short_id(record['id'])} cannot be read ({error})"
            ) from None


def _plain(data: bytes) -> Exported:
    """Loaders disagree on EXIF orientation, so a picture that needs turning is turned here."""
    with opened(data) as (format_, source):
        if (
            format_ in _PLAIN_FORMATS
            and source.orientation == 1
            and source.picture.mode in _PLAIN_MODES
            and (format_ == "jpeg" or not getattr(source.picture, "is_animated", False))
            and _loads_unaided(data)
        ):
            extension = imaging.FORMATS[format_].extension
            return Exported(data, extension, *source.size, is_original=True)
    pixels, lossy = imaging.decode(data), format_ in _LOSSY_FORMATS
    data = imaging.encode(pixels, "jpeg" if lossy else "png", _QUALITY)
    height, width, _ = pixels.shape
    return Exported(data, ".jpg" if lossy else ".png", width, height, is_original=False)


def _loads_unaided(data: bytes) -> bool:
    """Saltic forgives an early end or broken metadata, and other loaders do not."""
    try:
        with Image.open(io.BytesIO(data)) as picture:
            picture.draft(None, (1, 1))
            picture.load()
    except Exception:
        return False
    return True
