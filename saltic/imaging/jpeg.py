"""JPEG, which is most pictures, and which can be decoded at 1/2, 1/4 or 1/8 scale for less."""

import io
import re
from collections.abc import Iterator
from itertools import pairwise

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from saltic.imaging.color import is_srgb
from saltic.imaging.source import Extent, Size, Source
from saltic.imaging.truncation import salvage

_START, _END = b"\xff\xd8", b"\xff\xd9"
_START_OF_SCAN = 0xDA
# Inside a scan, 0xFF is followed only by a stuffed zero, a restart number or more padding.
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
# Comments, and the application segments but for JFIF's and Adobe's, which name the colour space.
_METADATA = {0xFE, *range(0xE1, 0xEE), 0xEF}
_HUFFMAN_FRAMES = {0xC0, 0xC1, 0xC2}


class Jpeg(Source):
    picture: JpegImageFile

    def __init__(self, data: bytes) -> None:
        self.data = data
        super().__init__(JpegImageFile(io.BytesIO(data)))

    def load(self, size: Size) -> tuple[Image.Image, Extent]:
        picture = self.picture
        drafted = picture.draft(None, size)
        extent = drafted[1][2:] if drafted else picture.size
        if picture.info.get("progressive"):
            at_an_eighth = extent[0] * 8 == self.stored_size[0]
            data = self._without_detail() if at_an_eighth else self.data
            # With an end marker, a file that is cut off shows the scans that it has.
            picture = _drafted(data + _END, size)
        try:
            picture.load()
        except OSError:
            return salvage(lambda: _drafted(self.data, size)), extent
        return picture, extent

    def resolution(self, size: Size) -> int:
        """The factor by which Pillow's `draft` reduces the picture."""
        most = min(whole // part for whole, part in zip(self.stored_size, size, strict=True))
        return max(factor for factor in (1, 2, 4, 8) if factor <= most)

    def as_plain_jpeg(self) -> bytes | None:
        picture = self.picture
        if self.orientation > 1 or not is_srgb(picture):
            return None
        # This drops what phones and servers put after the end marker, which a cut-off file lacks.
        plain = jpeg_without_metadata(self.data)
        return plain if plain.endswith(_END) and is_huffman_coded(plain) else None

    def _without_detail(self) -> bytes:
        """A progressive file with the AC scans of its full-resolution components emptied.

        At 1/8 scale each of their blocks becomes one pixel, its DC coefficient, so these scans
        change nothing, yet they are most of the file. Their headers stay, or libjpeg would smooth
        the picture to make up for them.
        """
        layers = self.picture.layer
        finest = max(layer[1:3] for layer in layers)
        full = {layer[0] for layer in layers if layer[1:3] == finest}
        parts = [_START]
        last = len(self.data), len(self.data)
        for (start, end), (following, _) in pairwise([*_segments(self.data), last]):
            header = self.data[start:end]
            is_detail = header[1] == _START_OF_SCAN and header[5] in full and header[-3] > 0
            parts.append(header if is_detail else self.data[start:following])
        return b"".join(parts)


def jpeg_without_metadata(data: bytes) -> bytes:
    """The first picture in the file, with only the segments that its pixels need."""
    parts = [_START]
    for start, end in _segments(data):
        if data[start + 1] == _START_OF_SCAN:
            return b"".join([*parts, *data[start:].partition(_END)[:2]])
        if data[start + 1] not in _METADATA:
            parts.append(data[start:end])
    return b"".join(parts)


def is_huffman_coded(data: bytes) -> bool:
    """Browsers do not show JPEG with arithmetic coding."""
    return any(data[start + 1] in _HUFFMAN_FRAMES for start, _ in _segments(data))


def _drafted(data: bytes, size: Size) -> JpegImageFile:
    picture = JpegImageFile(io.BytesIO(data))
    picture.draft(None, size)
    return picture


def _segments(data: bytes) -> Iterator[tuple[int, int]]:
    """Where each whole segment starts and ends. A scan's data lies between it and the next."""
    end = len(_START)
    while (marker := _MARKER.search(data, end)) and marker[0] != _END:
        start = marker.start()
        end = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        if end <= len(data):
            yield start, end
