"""Every page of a scan and every frame of an animation, for comparing two files throughout."""

import io
from collections.abc import Iterator

from PIL import Image, ImageSequence

from saltic.imaging.source import Source, Upright
from saltic.imaging.tiff_pages import page_positions
from saltic.lazy_imports import import_lock

_SEQUENCE_FORMATS = ("gif", "png", "webp", "avif", "heic")


def is_sequence(format: str, source: Source, data: bytes) -> bool:
    """Whether an opened file has more to show than the one picture that stands for it."""
    if format == "tiff":
        return len(page_positions(data)) > 1
    if format == "jxl":
        with import_lock:
            import pylibjxl

        return bool(pylibjxl.probe(data)["have_animation"])
    return format in _SEQUENCE_FORMATS and getattr(source.picture, "is_animated", False)


def frames(format: str, source: Source, data: bytes) -> Iterator[Source]:
    """The pages or frames of a sequence, in order. Each is valid until the next is read.

    A frame that only repeats the one before it is left out, since some encoders merge such frames
    and others do not. Raises `ValueError` for a JPEG XL file, of which only one frame can be read.
    """
    if format == "jxl":
        raise ValueError("its other frames cannot be read")
    if format == "tiff":
        document = Image.open(io.BytesIO(data), formats=["TIFF"])
        for number in page_positions(data):
            document.seek(number)
            yield Upright(document)
        return
    previous = b""
    for frame in ImageSequence.Iterator(source.picture):
        whole = frame.convert("RGBA")
        if (pixels := whole.tobytes()) != previous:
            yield Source(whole)
        previous = pixels
