"""The last test of a copy: comparing it with the original at its own full resolution.

The copy is made again from the original, by whichever mix of resampling, sharpening and shifting
fits it best. The residual should then be the noise of its encoding, which is spread all over. A
changed digit or a moved hand stands out from that noise in one place, even where it is faint.
"""

import math
from collections.abc import Iterator
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from saltic.imaging.copies.reduced import View, local_contrast, local_mean
from saltic.imaging.source import Size

# An A4 page then has 175 dpi, at which the smallest print is still 10 px high.
MAX_SIDE_PX = 2048
_FITTED_PIXELS = 50_000
_BLUR_SIGMAS_PX = (0.8, 1.6)
# Encoders err most in the finest detail, which this takes off.
_SMOOTHING_SIGMA_PX = 0.5
_ERROR_WINDOW = (3, 3)
_CONTRAST_WINDOW = (9, 9)
# The contrast, in gray levels, at which encoders err twice as much as in a flat area.
_DOUBLING_CONTRAST = 48
# In gray levels of a flat area. JPEG of quality 30 stays under it.
_MAX_ERROR = 19
# The worst window may be this many times the usual one, plus what rounding or a palette adds.
_MAX_ERROR_PER_NOISE = 4.4
_ROUNDING_NOISE = 0.9
_PALETTE_NOISE = 2.5
# Both limits are for this many pixels. Among more of them, the worst window of mere noise is worse.
_USUAL_PIXELS = 50_000
_FEWEST_PIXELS = 7_000
_LIMIT_GROWTH = 0.12
# Resizers disagree on where a pixel's centre is. Beyond that, the camera has moved.
_MAX_RESIZED_SHIFT_PX = 0.75
_MAX_SHIFT_PX = 0.12
# Resampling and sharpening change fine detail by up to 1.2, and a blur of 1.5 px by 1.4 or more.
_MAX_DETAIL_RATIO = 1.35

_Plane: TypeAlias = NDArray[np.float32]


def difference(copy: View, original: View) -> float:
    """Return the largest residual, relative to what noise could leave: at most 1 for a copy."""
    scale = min(1, MAX_SIDE_PX / max(copy.extent))
    size = max(1, round(copy.extent[0] * scale)), max(1, round(copy.extent[1] * scale))
    target = _resized(copy.picture.convert("L"), copy, size, Image.Resampling.BICUBIC)
    gray = original.picture.convert("L")
    base = _resized(gray, original, size, Image.Resampling.BICUBIC)
    if _detail_ratio(base, target) > _MAX_DETAIL_RATIO:
        return math.inf
    remade, shift_px = _remake(base, target, _filterings(gray, original, base))
    if shift_px > (_MAX_SHIFT_PX if copy.size == original.size else _MAX_RESIZED_SHIFT_PX):
        return math.inf
    squares = _blurred(target - remade, _SMOOTHING_SIGMA_PX) ** 2
    contrast = local_contrast(remade, _CONTRAST_WINDOW)
    errors = np.sqrt(local_mean(squares, _ERROR_WINDOW))
    errors /= 1 + contrast / _DOUBLING_CONTRAST
    noise = _usual(errors, contrast)
    noise += _PALETTE_NOISE if copy.paletted or original.paletted else _ROUNDING_NOISE
    growth = (max(target.size, _FEWEST_PIXELS) / _USUAL_PIXELS) ** _LIMIT_GROWTH
    return float(errors.max() / (growth * min(_MAX_ERROR, _MAX_ERROR_PER_NOISE * noise)))


def _detail_ratio(base: _Plane, target: _Plane) -> float:
    """How many times stronger the softer picture's fine detail is in the other.

    Grain or banding in just one of them does not count. A blurred version is only a relative.
    """
    fine, coarse = _BLUR_SIGMAS_PX
    ours, theirs = (_blurred(each, fine) - _blurred(each, coarse) for each in (base, target))
    return float(np.vdot(ours, theirs) / (min(np.vdot(ours, ours), np.vdot(theirs, theirs)) + 1))


def _remake(base: _Plane, target: _Plane, filterings: Iterator[_Plane]) -> tuple[_Plane, float]:
    """Fit the resized original to `target`. Return the fit, and its shift in pixels."""
    terms = [*_shifts(base), *filterings, np.ones_like(base)]
    step = math.ceil(base.size / _FITTED_PIXELS) | 1  # odd, to keep out of step with JPEG's blocks
    known = np.array([term.ravel()[::step] for term in terms], float)
    wanted = (target - base).ravel()[::step]
    # The identity keeps the weights of a flat picture's terms, which are all zero, at zero.
    weights = np.linalg.solve(known @ known.T + np.eye(len(terms)), known @ wanted)
    remade = base + sum(weight * term for weight, term in zip(weights.tolist(), terms, strict=True))
    shift_px = np.linalg.norm(weights[:4] @ known[:4]) / (np.linalg.norm(known[0:4:2]) + 1)
    return remade.clip(0, 255), float(shift_px)


def _shifts(base: _Plane) -> Iterator[_Plane]:
    """Yield the changes made by a shift of one pixel and by a stretch: across, then down."""
    height, width = base.shape
    across = np.linspace(-1, 1, width, dtype=np.float32)
    down = np.linspace(-1, 1, height, dtype=np.float32)[:, None]
    for (dx, dy), ramp in (((1, 0), across), ((0, 1), down)):
        slope = np.asarray(cv2.Sobel(base, -1, dx, dy, ksize=1, scale=0.5), np.float32)
        yield from (slope, slope * ramp)


def _filterings(gray: Image.Image, original: View, base: _Plane) -> Iterator[_Plane]:
    """Yield the changes made by blurring, and by three resizers that leave jagged edges."""
    size = base.shape[1], base.shape[0]
    for sigma_px in _BLUR_SIGMAS_PX:
        yield _blurred(base, sigma_px) - base
    if gray.size != size:
        yield _resized(gray, original, size, Image.Resampling.BOX) - base
        yield _resized(gray, original, size, Image.Resampling.NEAREST) - base
        yield np.asarray(cv2.resize(np.asarray(gray), size), np.float32) - base


def _usual(errors: _Plane, contrast: _Plane) -> float:
    """Return the typical error where there is detail: a geometric mean, to resist outliers."""
    weights = contrast[::2, ::2] ** 2 + 1e-3
    return math.exp(np.average(np.log(errors[::2, ::2] + 0.2), weights=weights))


def _resized(gray: Image.Image, view: View, size: Size, how: Image.Resampling) -> _Plane:
    return np.asarray(gray.resize(size, how, (0, 0, *view.extent)), np.float32)


def _blurred(plane: _Plane, sigma_px: float) -> _Plane:
    return np.asarray(cv2.GaussianBlur(plane, (0, 0), sigma_px), np.float32)
