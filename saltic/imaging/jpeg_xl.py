"""JPEG XL, through libjxl in imagecodecs."""

import imagecodecs
from PIL import Image

from saltic.imaging.color import from_array
from saltic.imaging.limits import check_size
from saltic.imaging.source import Source

_CODESTREAM = b"\xff\x0a"
_SIDE_BITS = (9, 13, 18, 30)
_ASPECT_RATIOS = (None, (1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))


def open_jpeg_xl(data: bytes) -> Source:
    """The first frame, which libjxl turns upright itself."""
    boxes = {} if data.startswith(_CODESTREAM) else _boxes(data)
    check_size(*_stated_size(boxes.get(b"jxlc") or boxes.get(b"jxlp", b"")[4:] or data))
    picture: Image.Image = from_array(imagecodecs.jpegxl_decode(data, index=0, numthreads=1))
    picture.info.update(exif=boxes.get(b"Exif", b"")[4:], xmp=boxes.get(b"xml ", b""))
    source = Source(picture)
    source.orientation = 1
    return source


def _boxes(data: bytes) -> dict[bytes, bytes]:
    """The content of the container's first box of each type."""
    boxes: dict[bytes, bytes] = {}
    start = 0
    while start < len(data):
        length, header = int.from_bytes(data[start : start + 4]) or len(data), 8
        if length == 1:
            length, header = int.from_bytes(data[start + 8 : start + 16]), 16
        boxes.setdefault(data[start + 4 : start + 8], data[start + header : start + length])
        start += max(length, header)
    return boxes


def _stated_size(codestream: bytes) -> tuple[int, int]:
    """Read the size header, since imagecodecs has no way to ask without decoding."""
    bits = int.from_bytes(codestream[2:14], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    def side() -> int:
        return 8 * (take(5) + 1) if in_eighths else take(_SIDE_BITS[take(2)]) + 1

    in_eighths = take(1)
    height = side()
    ratio = _ASPECT_RATIOS[take(3)]
    return height * ratio[0] // ratio[1] if ratio else side(), height
