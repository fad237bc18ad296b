"""TIFF: by Pillow, or by tifffile for the sample layouts that Pillow lacks."""

import io
import logging
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from saltic.imaging.limits import MAX_PIXELS, check_size
from saltic.imaging.source import Source, Upright
from saltic.loading import import_lock

# Bands and bits are as free as sides here, so all may take what the largest RGBA picture does.
_MAX_BYTES = 4 * MAX_PIXELS


def open_tiff(data: bytes) -> Source:
    """The first page."""
    try:
        return Upright(Image.open(io.BytesIO(data), formats=["TIFF"]))
    except UnidentifiedImageError:
        return _by_tifffile(data)


def _by_tifffile(data: bytes) -> Source:
    """Floating-point colour, CMYK with alpha, 16-bit gray with alpha, more than four bands."""
    with import_lock:
        import tifffile

    logging.getLogger("tifffile").disabled = True
    page = tifffile.TiffFile(io.BytesIO(data)).pages.first
    check_size(page.imagewidth, page.imagelength)
    if page.nbytes > _MAX_BYTES:
        raise MemoryError
    values = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    bands = _to_bytes(np.concatenate(values, axis=-1), page.bitspersample)
    mode = {"RGB": "RGB", "SEPARATED": "CMYK"}.get(tifffile.PHOTOMETRIC(page.photometric).name, "L")
    picture = Image.frombytes(mode, bands.shape[1::-1], bands[..., : len(mode)].tobytes())
    if any(page.extrasamples[:1]):
        picture = picture.convert("RGB")
        picture.putalpha(Image.fromarray(bands[..., len(mode)]))
    picture.info["icc_profile"] = page.iccprofile
    picture.getexif()[ExifTags.Base.Orientation] = int(page.tags.valueof("Orientation", 1))
    return Source(picture)


def _to_bytes(values: NDArray[Any], bits: int) -> NDArray[np.uint8]:
    white = 1 if values.dtype.kind == "f" else 2**bits - 1
    levels = np.nan_to_num(values * np.float32(255 / white)).clip(0, 255)
    return np.asarray(np.rint(levels), np.uint8)
