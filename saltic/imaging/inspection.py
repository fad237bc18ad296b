"""Everything that intake needs to know of a file, from one reduced decoding."""

import hashlib
from dataclasses import dataclass, field

from saltic.errors import PictureError
from saltic.imaging.encoding import FULL_COLOR_QUALITY, encode
from saltic.imaging.fingerprints import fingerprint
from saltic.imaging.limits import TOO_SMALL
from saltic.imaging.metadata import read_metadata
from saltic.imaging.opening import opened
from saltic.records import Image

# A thumbnail is between one and two times this high, for rows of about 200 CSS pixels. The range
# lets every picture be reduced by a whole factor, which JPEG decoders do for less than nothing.
THUMBNAIL_HEIGHT_PX = 240
_PANORAMA_WIDTH_PX = 1200
_PHOTO_QUALITY = 80
_PHOTO_FORMATS = ("jpeg", "heic")


@dataclass(frozen=True, slots=True)
class Inspection:
    """The thumbnail is an upright sRGB JPEG with no metadata."""

    image: Image
    thumbnail: bytes = field(repr=False)
    fingerprint: bytes = field(repr=False)


def inspect(data: bytes, min_size_px: int = 1) -> Inspection:
    """Check that `data` is a picture with no side under `min_size_px`, and describe it.

    Raises `PictureError`, and nothing else.
    """
    with opened(data) as (format, source):
        width, height = source.size
        if min(width, height) < min_size_px:
            raise PictureError(TOO_SMALL, f"{width}x{height}")
        sketch, extent = source.sketch(
            min(THUMBNAIL_HEIGHT_PX / height, _PANORAMA_WIDTH_PX / width)
        )
        metadata = read_metadata(source)
    image = Image(hashlib.sha256(data).hexdigest(), format, width, height, len(data), metadata)
    is_photo = format in _PHOTO_FORMATS and max(sketch.size) >= THUMBNAIL_HEIGHT_PX
    thumbnail = encode(sketch, quality=_PHOTO_QUALITY if is_photo else FULL_COLOR_QUALITY)
    return Inspection(image, thumbnail, fingerprint(sketch, extent))
