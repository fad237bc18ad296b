"""Decoding at reduced scale."""

import hashlib
import io
from dataclasses import dataclass

import numpy as np
import PIL.Image
import PIL.ImageOps

from saltic.errors import PictureError
from saltic.records import Image, Pixels

THUMBNAIL_PX = 320


@dataclass(frozen=True, slots=True)
class Inspection:
    """All that intake learns from one decoding."""

    image: Image
    thumbnail: bytes
    fingerprint: bytes


def decode(data: bytes, side_px: int | None = None) -> Pixels:
    """The picture, reduced (never enlarged) until its shorter side is `side_px`."""
    try:
        picture = PIL.ImageOps.exif_transpose(PIL.Image.open(io.BytesIO(data))).convert("RGB")
    except (OSError, ValueError) as error:
        raise PictureError("not a picture", str(error)) from error
    if side_px and min(picture.size) > side_px:
        picture = PIL.ImageOps.cover(picture, (side_px, side_px))
    return np.asarray(picture)


def inspect(data: bytes, min_size_px: int = 1) -> Inspection:
    """Check that `data` is a picture with no side under `min_size_px`, and describe it."""
    height, width, _ = decode(data).shape
    if min(width, height) < min_size_px:
        raise PictureError("too small", f"{width}x{height}")
    thumbnail = io.BytesIO()
    PIL.Image.fromarray(decode(data, THUMBNAIL_PX)).save(thumbnail, "JPEG", quality=80)
    name = str(PIL.Image.open(io.BytesIO(data)).format).lower()
    image = Image(hashlib.sha256(data).hexdigest(), name, width, height, len(data))
    return Inspection(image, thumbnail.getvalue(), b"")
