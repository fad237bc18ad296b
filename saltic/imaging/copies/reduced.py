"""Whether two pictures show the same but for size and encoding, by their reduced pixels.

Resampling and lossy encoding leave errors in proportion to the local contrast, and everywhere.
A changed digit or a moved hand leaves one as large as the contrast itself, in one place. So the
measure is the worst window's error relative to its contrast, not an average such as SSIM.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from saltic.imaging.copies.frames import frames
from saltic.imaging.readers import opened
from saltic.imaging.source import Extent, Size, Source

# Two pictures are compared at this share of the smaller's size, which takes off most aliasing.
_SCALE = 0.7
_MAX_SIDE_PX = 512
_ROUGH_SIDE_PX = 128
_ROUGH_LENIENCE = 1.2
# Decoding at this many times the size leaves the last step to one filter, whatever the format.
_HEADROOM = 1.5
_WINDOW = (5, 5)
_COLOR_WINDOW = (9, 9)
# Gray levels added to every window's contrast, for the errors that flat areas have too.
_CONTRAST_FLOOR = 16
# The error allowed falls with the scale, since reduction averages it away.
_ERROR_PER_SCALE = 1.2
_MIN_ERROR_ALLOWED = 0.5
_MAX_COLOR_LEVELS = 12
_MAX_PALETTE_LEVELS = 30
# Rounding moves the mean of a flat colour this far; clipped ringing moves a contrasty one more.
_MAX_SHIFT_LEVELS = 1.9
_MAX_SHIFT_PER_CONTRAST = 0.05


@dataclass(frozen=True, slots=True)
class View:
    """A file, decoded for comparisons."""

    picture: Image.Image
    extent: Extent
    size: Size
    """The size of the whole picture, before it was reduced."""
    paletted: bool

    @classmethod
    def of(cls, data: bytes, side_px: int) -> Self:
        """Decode a file with enough detail for comparisons at a longer side of up to `side_px`."""
        with opened(data) as (_, source):
            return cls._drawn(source, side_px, paletted=source.picture.mode == "P")

    @classmethod
    def of_frames(cls, data: bytes, side_px: int) -> Iterator[Self]:
        """The same for each page or frame of a file that has several."""
        with opened(data) as (format, source):
            paletted = source.picture.mode == "P"  # Pillow gives a GIF's later frames as RGB
            for frame in frames(format, source, data):
                yield cls._drawn(frame, side_px, paletted=paletted)

    @classmethod
    def _drawn(cls, source: Source, side_px: int, *, paletted: bool) -> Self:
        picture, extent = source.sketch(min(1, _HEADROOM * side_px / max(source.size)))
        return cls(picture, extent, source.size, paletted)


@dataclass(frozen=True, slots=True)
class Sample:
    """A picture at the size of a comparison."""

    gray: NDArray[np.float32]
    contrast: NDArray[np.float32]
    color: NDArray[np.float32]
    means: NDArray[np.float64]
    spread: float
    paletted: bool

    @classmethod
    def of(cls, view: View, size: Size, shares: tuple[float, float] = (1, 1)) -> Self:
        """Resize the middle of a view: the part that has these `shares` of its width and height."""
        width, height = view.extent
        left, top = width * (1 - shares[0]) / 2, height * (1 - shares[1]) / 2
        box = left, top, width - left, height - top
        picture = view.picture.resize(size, Image.Resampling.BILINEAR, box)
        planes = cv2.cvtColor(np.asarray(picture), cv2.COLOR_RGB2YCrCb)
        means, spreads = cv2.meanStdDev(planes)
        gray = planes[..., 0].astype(np.float32)
        contrast = local_contrast(gray, _WINDOW)
        color = cv2.blur(planes, _COLOR_WINDOW)[::3, ::3, 1:].astype(np.float32)
        spread = float(spreads[0, 0])
        return cls(gray, contrast, color, np.asarray(means, float), spread, view.paletted)


def common_size(smaller: Size, *, rough: bool) -> Size:
    """The size at which a picture is compared with those that are at least as large."""
    scale = _scale(smaller, rough)
    return max(1, round(smaller[0] * scale)), max(1, round(smaller[1] * scale))


def difference(first: Sample, second: Sample, smaller: Size, *, rough: bool) -> float:
    """Return how much two samples differ, which is at most 1 for copies.

    `smaller` is the size from which `common_size` was taken. A `rough` comparison is of thumbnails,
    which carry errors of their own, so it can rule a copy out but not confirm one.
    """
    errors = np.sqrt(local_mean((first.gray - second.gray) ** 2, _WINDOW))
    contrast = _CONTRAST_FLOOR + (first.contrast + second.contrast) / 2
    allowed = max(_ERROR_PER_SCALE * _scale(smaller, rough), _MIN_ERROR_ALLOWED)
    posterized = rough or first.paletted or second.paletted
    color_allowed = _MAX_PALETTE_LEVELS if posterized else _MAX_COLOR_LEVELS
    shift_allowed = _MAX_SHIFT_LEVELS + _MAX_SHIFT_PER_CONTRAST * min(first.spread, second.spread)
    worst = max(
        (errors / contrast).max() / allowed,
        np.abs(first.color - second.color).max() / color_allowed,
        np.abs(first.means - second.means).max() / shift_allowed,
    )
    return float(worst / _ROUGH_LENIENCE if rough else worst)


def of_views(smaller: View, larger: View, shares: tuple[float, float] = (1, 1)) -> float:
    """The `difference` between one original and these `shares` of another."""
    size = common_size(smaller.size, rough=False)
    first, second = Sample.of(smaller, size), Sample.of(larger, size, shares)
    return difference(first, second, smaller.size, rough=False)


def local_mean(values: NDArray[np.float32], window: Size) -> NDArray[np.float32]:
    """Return the mean around each pixel, for values that are not negative.

    Running sums can err below zero, so the result is made non-negative too.
    """
    return np.abs(np.asarray(cv2.blur(values, window), np.float32))


def local_contrast(gray: NDArray[np.float32], window: Size) -> NDArray[np.float32]:
    """The standard deviation around each pixel."""
    variance = local_mean(gray * gray, window) - local_mean(gray, window) ** 2
    return np.asarray(np.sqrt(np.abs(variance)), np.float32)


def _scale(size: Size, rough: bool) -> float:
    return min(_SCALE, (_ROUGH_SIDE_PX if rough else _MAX_SIDE_PX) / max(size))
