"""JPEG, which is most pictures, and which can be decoded at 1/2, 1/4 or 1/8 scale for less."""

import io
import re

from PIL import Image, ImageFile
from PIL.JpegImagePlugin import JpegImageFile

from saltic.imaging.source import Extent, Size, Source
from saltic.imaging.truncation import salvage

_END = b"\xff\xd9"
_START_OF_SCAN = 0xDA
# Inside a scan, 0xFF is followed only by a stuffed zero, a restart number or more padding.
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")


class Jpeg(Source):
    def __init__(self, data: bytes) -> None:
        self.data = data
        super().__init__(JpegImageFile(io.BytesIO(data)))

    def load(self, size: Size) -> tuple[Image.Image, Extent]:
        picture = self.picture
        drafted = picture.draft(None, size)
        extent = drafted[1][2:] if drafted else picture.size
        if picture.info.get("progressive"):
            at_an_eighth = extent[0] * 8 == self.stored_size[0]
            data = _without_luma_detail(self.data) if at_an_eighth else self.data
            # With an end marker, a file that is cut off shows the scans that it has.
            picture = _drafted(data + _END, size)
        try:
            picture.load()
        except OSError:
            picture = salvage(lambda: _drafted(self.data, size))
        return picture, extent


def _drafted(data: bytes, size: Size) -> ImageFile.ImageFile:
    picture = JpegImageFile(io.BytesIO(data))
    picture.draft(None, size)
    return picture


def _without_luma_detail(data: bytes) -> bytes:
    """A progressive file with the AC scans of its first component emptied.

    At 1/8 scale each block of it becomes one pixel, its DC coefficient, so these scans change
    nothing, yet they are most of the file. Their headers stay, or libjpeg would smooth the picture
    to make up for them.
    """
    kept, luma = [data[:2]], b""
    marker = _MARKER.search(data, 2)
    while marker and marker[0] != _END:
        start = marker.start()
        end = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        segment = data[start:end]
        marker = _MARKER.search(data, end)
        kept.append(segment)
        if segment[1] == _START_OF_SCAN:
            component, first_coefficient = segment[5:6], segment[-3:-2]
            luma = luma or component
            if component != luma or first_coefficient == b"\0":
                kept.append(data[end : marker.start() if marker else None])
    return b"".join(kept)
