"""Which of two relatives is further from their original, so that an export can keep the other.

A mirror image, or a version with other hues, cannot be told from its original.
"""

import numpy as np
from numpy.typing import NDArray

from saltic.imaging.relatives import gradients
from saltic.imaging.relatives.agreement import Overlap
from saltic.imaging.relatives.alignment import Flags, Gray, Levels, Placement
from saltic.records import Pixels

_MIN_MARGIN_SHARE = 0.015
_FLAT_LEVELS = 3
_FRAME_FLAT_SHARE = 0.6  # the rest may be a caption, or the edge of a mat
_MIN_MARK_SHARE = 0.002
_BLURRED_RATIO = 0.8
_FADED_RATIO = 0.35
_MIN_COLOR_LEVELS = 4


def lesser(
    colored: tuple[Pixels, Pixels], grays: tuple[Gray, Gray], placement: Placement, shared: Overlap
) -> tuple[bool, bool]:
    """Whether each is cropped, framed, watermarked, blurred or faded, as the other is not."""
    boxes = placement.shared()
    upright = grays[0][:, ::-1] if placement.width < 0 else grays[0], grays[1]
    framed = np.array([_is_framed(*each) for each in zip(upright, boxes, strict=True)])
    shows_more = (np.ptp(boxes, axis=2) < 1 - 2 * _MIN_MARGIN_SHARE).any(axis=1) & ~framed
    found = framed | shows_more[::-1]

    changed, adder = shared.changes()
    sharpness = list(map(_sharpness, shared.pictures))
    if changed.mean() < _MIN_MARK_SHARE:
        found |= _falls_short(sharpness, _BLURRED_RATIO)
    else:  # a watermark passes for sharpness
        found[np.argmax(sharpness) if adder is None else adder] = True
    colors = list(map(_colorfulness, colored))
    if max(colors) > _MIN_COLOR_LEVELS and not framed.any():  # a frame has colours of its own
        found |= _falls_short(colors, _FADED_RATIO)
    return bool(found[0]), bool(found[1])


def _falls_short(values: list[float], ratio: float) -> Flags:
    return np.less(values, ratio * max(values))


def _is_framed(picture: Gray, box: NDArray[np.float64]) -> bool:
    """Whether it has flat margins on two opposite sides of the box that it shares."""
    for lines, (start, stop) in zip((picture, picture.T), box, strict=True):
        if min(start, 1 - stop) >= _MIN_MARGIN_SHARE:
            margins = lines[: round(start * len(lines))], lines[round(stop * len(lines)) :]
            if all(each.size and _is_flat(each) for each in margins):
                return True
    return False


def _is_flat(margin: Gray) -> bool:
    """Whether its lines are each of one tone, as they run along the picture."""
    gaps = np.abs(margin - np.median(margin, axis=1, keepdims=True))
    return bool(np.mean(gaps <= _FLAT_LEVELS) > _FRAME_FLAT_SHARE)


def _sharpness(picture: Levels) -> float:
    fine, coarse = (np.square(gradients.of(picture, n * gradients.BASE_BLUR_PX)) for n in (1, 3))
    return float(fine.sum() / (coarse.sum() + 1e-6))


def _colorfulness(pixels: Pixels) -> float:
    """How much its colour varies at one brightness, which is not at all if it is gray or sepia."""
    sample = pixels[::4, ::4].reshape(-1, 3).astype(np.float64)
    brightness = sample.mean(axis=1)
    tones = np.vander(brightness / 255, 4)
    tints = sample - brightness[:, None]
    return float((tints - tones @ np.linalg.lstsq(tones, tints)[0]).std())
