"""Whether two pictures are the same but for size and encoding, by their pixels.

Resampling and lossy encoding leave errors in proportion to the local contrast, and everywhere.
A changed digit or a moved hand leaves one as large as the contrast itself, in one place. So the
measure is the worst window's error relative to its contrast, not an average such as SSIM.

The limits were chosen on photos from `regions` and `nature`, with the copies and look-alikes of
`benchmarks.copies_samples`.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from saltic.imaging.decoding import decode
from saltic.imaging.source import Size

# Two pictures are compared at this share of the smaller's size, which takes off most aliasing.
_SCALE = 0.7
_MAX_SIDE_PX = 512
_WINDOW = (5, 5)
_COLOR_WINDOW = (9, 9)
# Gray levels added to every window's contrast, for the errors that flat areas have too.
_CONTRAST_FLOOR = 16
# The error allowed falls with the scale, since reduction averages it away.
_ERROR_PER_SCALE = 1.2
_MIN_ERROR_ALLOWED = 0.5
_MAX_COLOR_LEVELS = 12
# Rounding moves the mean of a flat colour this far; clipped ringing moves a contrasty one more.
_MAX_SHIFT_LEVELS = 2
_MAX_SHIFT_PER_CONTRAST = 0.05


@dataclass(frozen=True, slots=True)
class Sample:
    """A picture at the size of a comparison."""

    gray: NDArray[np.float32]
    contrast: NDArray[np.float32]
    color: NDArray[np.float32]
    means: NDArray[np.float64]
    spread: float

    @classmethod
    def of(cls, data: bytes, size: Size) -> Self:
        # Decoding at twice the size leaves the last step to one filter, whatever the format.
        picture = Image.fromarray(decode(data, 2 * min(size)))
        picture = picture.resize(size, Image.Resampling.BILINEAR)
        planes = cv2.cvtColor(np.asarray(picture, np.float32), cv2.COLOR_RGB2YCrCb)
        gray = np.ascontiguousarray(planes[..., 0])
        variance = _local_mean(gray * gray) - _local_mean(gray) ** 2
        color = cv2.blur(np.ascontiguousarray(planes[..., 1:]), _COLOR_WINDOW)[::3, ::3]
        means = np.array(cv2.mean(planes)[:3])
        return cls(gray, np.sqrt(variance.clip(0)), color.astype(np.float32), means, gray.std())


def common_size(smaller: Size) -> Size:
    """The size at which a picture is compared with those that are at least as large."""
    scale = _scale(smaller)
    return max(1, round(smaller[0] * scale)), max(1, round(smaller[1] * scale))


def difference(first: Sample, second: Sample, smaller: Size) -> float:
    """At most 1 for copies. `smaller` is the size from which `common_size` was taken."""
    errors = np.sqrt(_local_mean((first.gray - second.gray) ** 2).clip(0))
    contrast = _CONTRAST_FLOOR + (first.contrast + second.contrast) / 2
    allowed = max(_ERROR_PER_SCALE * _scale(smaller), _MIN_ERROR_ALLOWED)
    shift_allowed = _MAX_SHIFT_LEVELS + _MAX_SHIFT_PER_CONTRAST * min(first.spread, second.spread)
    return max(
        float((errors / contrast).max() / allowed),
        float(np.abs(first.color - second.color).max() / _MAX_COLOR_LEVELS),
        float(np.abs(first.means - second.means).max() / shift_allowed),
    )


def _scale(size: Size) -> float:
    return min(_SCALE, _MAX_SIDE_PX / max(size))


def _local_mean(values: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(cv2.blur(values, _WINDOW), np.float32)
