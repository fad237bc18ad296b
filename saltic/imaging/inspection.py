"""Everything that intake needs to know of a file, from one reduced decoding."""

import hashlib
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from saltic.errors import PictureError
from saltic.imaging.decoder import decode
from saltic.imaging.encoder import FULL_COLOR_QUALITY, encode
from saltic.imaging.fingerprints import FINGERPRINT_SOURCE_PX, fingerprint
from saltic.imaging.formats import RAW, sniff
from saltic.imaging.limits import TOO_SMALL
from saltic.imaging.metadata import read_metadata
from saltic.imaging.readers import opened
from saltic.imaging.source import Source
from saltic.records import Image

# A thumbnail is between one and two times this high, for rows of about 200 CSS pixels. The range
# lets every picture be reduced by a whole factor, which JPEG decoders do for less than nothing.
THUMBNAIL_HEIGHT_PX = 240
_PANORAMA_WIDTH_PX = 1200
_MAX_PLAIN_BYTES = 80_000
_PHOTO_QUALITY = 80
_PHOTO_FORMATS = ("jpeg", "heic", *RAW)
# Releases of Pillow round differently when they resample, and JPEG then magnifies the difference.
_FINGERPRINT_DRIFT_LEVELS = 2
_THUMBNAIL_DRIFT_LEVELS = 24


@dataclass(frozen=True, slots=True)
class Inspection:
    """The thumbnail is an upright sRGB JPEG with no metadata."""

    image: Image
    thumbnail: bytes = field(repr=False)
    fingerprint: bytes = field(repr=False)

    def bears_out_fingerprint(self, earlier: bytes) -> bool:
        def is_like(own: bytes) -> bool:
            ours, theirs = (np.frombuffer(each, np.uint8) for each in (own, earlier))
            return _within(ours, theirs, _FINGERPRINT_DRIFT_LEVELS)

        if is_like(self.fingerprint):
            return True
        # Where a small JPEG is its own thumbnail, another release may have decoded it in full.
        with opened(self.thumbnail) as (_, source):
            return is_like(fingerprint(*source.sketch(1)))

    def bears_out_thumbnail(self, earlier: bytes) -> bool:
        """Raises `PictureError` if the earlier one does not decode."""
        if earlier == self.thumbnail:
            return True
        if sniff(earlier) != "jpeg":
            return False
        ours, theirs = decode(self.thumbnail), decode(earlier)
        # Where a small JPEG is its own thumbnail, another release may have encoded it again.
        again = (decode(encode(ours, quality=q)) for q in (_PHOTO_QUALITY, FULL_COLOR_QUALITY))
        return any(_within(each, theirs, _THUMBNAIL_DRIFT_LEVELS) for each in chain([ours], again))


def inspect(data: bytes, min_size_px: int = 1) -> Inspection:
    """Check that `data` is a picture with no side under `min_size_px`, and describe it.

    Raises `PictureError`, and nothing else.
    """
    with opened(data) as (format, source):
        width, height = source.size
        if min(width, height) < min_size_px:
            raise PictureError(TOO_SMALL, f"{width}x{height}")
        thumbnail, likeness = _miniatures(source, format)
        metadata = read_metadata(source)
    image = Image(hashlib.sha256(data).hexdigest(), format, width, height, len(data), metadata)
    return Inspection(image, thumbnail, likeness)


def _miniatures(source: Source, format: str) -> tuple[bytes, bytes]:
    """The thumbnail and the fingerprint."""
    width, height = source.size
    scale = min(THUMBNAIL_HEIGHT_PX / height, _PANORAMA_WIDTH_PX / width)
    plain = source.as_plain_jpeg() if scale > 1 / 2 else None
    if plain and len(plain) <= _MAX_PLAIN_BYTES:
        # It is a thumbnail already. Encoding it again would take half the time, and blur it.
        return plain, fingerprint(*source.sketch(FINGERPRINT_SOURCE_PX / min(width, height)))
    sketch, extent = source.sketch(scale)
    is_photo = format in _PHOTO_FORMATS and max(sketch.size) >= THUMBNAIL_HEIGHT_PX
    thumbnail = encode(sketch, quality=_PHOTO_QUALITY if is_photo else FULL_COLOR_QUALITY)
    return thumbnail, fingerprint(sketch, extent)


def _within(ours: NDArray[np.uint8], theirs: NDArray[np.uint8], levels: int) -> bool:
    return ours.shape == theirs.shape and np.abs(ours - theirs.astype(np.int16)).max() <= levels
