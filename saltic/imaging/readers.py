"""From bytes to a `Source`, by whichever library reads their format.

The libraries of rare formats are imported when the first such file is met.
"""

import contextlib
import ctypes
import functools
import io
import logging
import warnings
from collections.abc import Callable, Iterator
from importlib.util import find_spec

from PIL import Image, ImageFile, UnidentifiedImageError, _imaging

from saltic.errors import PictureError
from saltic.imaging import limits, repairs
from saltic.imaging.animation import telling_frame
from saltic.imaging.camera_raw import open_raw
from saltic.imaging.formats import RAW, sniff
from saltic.imaging.hdr import stated_signal
from saltic.imaging.jpeg import Jpeg, jpeg_without_metadata
from saltic.imaging.source import Extent, Size, Source
from saltic.imaging.tiff import open_tiff
from saltic.imaging.truncation import salvage
from saltic.lazy_imports import how_to_install, import_lock


@contextlib.contextmanager
def opened(data: bytes) -> Iterator[tuple[str, Source]]:
    """`open_source`, for a block in which whatever a decoder raises becomes a `PictureError`."""
    name, source = open_source(data)
    with as_picture_errors(name):
        yield name, source


def open_source(data: bytes) -> tuple[str, Source]:
    """The format's name and the picture, whose pixels may not have been decoded yet."""
    name = sniff(data)
    if not name:
        raise PictureError(limits.NOT_A_PICTURE, _what_it_is(data))
    _configure_pillow()
    warnings.filterwarnings("ignore", module=r"PIL\.")
    with as_picture_errors(name):
        source = _source(name, data)
        if signal := stated_signal(name, data):
            source.picture.info["hdr"] = signal
    return name, source


@contextlib.contextmanager
def as_picture_errors(name: str) -> Iterator[None]:
    """Turn whatever the decoder of the format `name` raises into a `PictureError`."""
    try:
        yield
    except (PictureError, ImportError):
        raise
    except Image.DecompressionBombError:
        raise PictureError(limits.TOO_LARGE, limits.OVER_THE_LIMIT) from None
    except MemoryError:
        raise PictureError(limits.TOO_LARGE, "it does not fit in memory") from None
    except Exception as error:  # Decoders raise nearly every type there is on bad bytes.
        unidentified = isinstance(error, UnidentifiedImageError)
        cause = "unreadable header" if unidentified else " ".join(str(error).split())[:200]
        raise PictureError(limits.DAMAGED, f"{name}: {cause}") from error


def _source(name: str, data: bytes) -> Source:
    try:
        return _OPENERS[name](data)
    except (PictureError, Image.DecompressionBombError):
        raise
    except Exception:
        if name not in _WITHOUT_METADATA:
            raise
    return _OPENERS[name](_WITHOUT_METADATA[name](data))


def _what_it_is(data: bytes) -> str:
    start = data[:1024].lstrip().lower()
    if not data:
        return "the file is empty"
    if b"<html" in start or start.startswith(b"<!doctype html"):
        return "it is a web page"
    return "it is a PDF" if start.startswith(b"%pdf") else "its format is unknown"


@functools.cache
def _configure_pillow() -> None:
    # Pillow refuses twice this, also for the frames and icons inside a file.
    Image.MAX_IMAGE_PIXELS = limits.MAX_PIXELS // 2
    logging.getLogger("PIL").addHandler(logging.NullHandler())
    with contextlib.suppress(OSError, AttributeError):
        # libtiff writes to standard error, and Pillow has no switch for that.
        ctypes.CDLL(_imaging.__file__).TIFFSetErrorHandler(None)


class _Streamed(Source):
    """A format that Pillow decodes row by row, so that a file which is cut off shows its start."""

    def __init__(self, plugin: str, data: bytes) -> None:
        self.reopen = functools.partial(_open, plugin, data)
        super().__init__(self.reopen())

    def load(self, size: Size) -> tuple[Image.Image, Extent]:
        try:
            picture, _ = super().load(size)
        except (OSError, SyntaxError, ValueError):
            picture = salvage(self.reopen)
        return picture, picture.size


class _Animation(Source):
    def load(self, size: Size) -> tuple[Image.Image, Extent]:
        picture, _ = super().load(size)
        if getattr(picture, "is_animated", False):
            picture = telling_frame(picture)
        return picture, picture.size


class _StreamedAnimation(_Streamed, _Animation):
    pass


def _open(plugin: str, data: bytes) -> ImageFile.ImageFile:
    return Image.open(io.BytesIO(data), formats=[plugin])


def _webp(data: bytes) -> Source:
    return _Animation(_open("WEBP", repairs.webp_at_full_length(data)))


def _avif(data: bytes) -> Source:
    return _Animation(_open("AVIF", repairs.avif_with_one_association_box(data)))


def _heic(data: bytes) -> Source:
    with import_lock:
        import pi_heif  # type: ignore[import-untyped]

    return Source(pi_heif.HeifImageFile(io.BytesIO(repairs.heic_with_ascii_item_types(data))))


def _jpeg_xl(data: bytes) -> Source:
    if not find_spec("pylibjxl"):  # as on ARM Linux, for which it has no wheels
        raise PictureError("no decoder for JPEG XL", how_to_install("jxl"))
    with import_lock:
        from saltic.imaging.jpeg_xl import open_jpeg_xl

    return open_jpeg_xl(data)


def _svg(data: bytes) -> Source:
    with import_lock:
        from saltic.imaging.svg import Svg

    return Svg(data)


_OPENERS: dict[str, Callable[[bytes], Source]] = {
    "jpeg": Jpeg,
    "png": functools.partial(_StreamedAnimation, "PNG"),
    "gif": functools.partial(_StreamedAnimation, "GIF"),
    "bmp": functools.partial(_Streamed, "BMP"),
    "ico": lambda data: Source(_open("ICO", data)),
    "tiff": open_tiff,
    "jp2": lambda data: Source(_open("JPEG2000", data)),
    "webp": _webp,
    "avif": _avif,
    "heic": _heic,
    "jxl": _jpeg_xl,
    "svg": _svg,
    **dict.fromkeys(RAW, open_raw),
}
# The formats in which broken metadata can keep Pillow from opening the picture.
_WITHOUT_METADATA = {
    "jpeg": jpeg_without_metadata,
    "png": repairs.png_without_metadata,
    "avif": repairs.avif_without_metadata,
}
