"""Pages, cards and charts, which come in series that differ by less than an edit does."""

import cv2
import numpy as np

from saltic.imaging.relatives import gradients
from saltic.imaging.relatives.agreement import Overlap
from saltic.imaging.relatives.alignment import Flags, Gray, Levels

_GROUND_LEVELS = 6
_PLAIN_SHARE = 0.55
_MIN_SHADING_LEVELS = 0.2
_WIDER_THAN_STROKES_PX = 21
_SOLID_SHARE = 0.9
_MAX_SHADED_SHARE = 0.02
_MIN_CHANGED_PX = 5
_MIN_MARK_SHARE = 0.12  # of the longer side
_WORD_GAP_SHARE = 0.04


def is_plain(picture: Levels) -> bool:
    """Whether most of it is one tone. That is so of every graphic, and shows in a thumbnail."""
    return bool(_ground(picture).mean() > _PLAIN_SHARE)


def is_graphic(picture: Levels) -> bool:
    """Whether it has only strokes and flat shapes on a plain ground, and no photograph."""
    ground = _ground(picture)
    shaded = ~ground & (np.hypot(*gradients.of(picture)) > _MIN_SHADING_LEVELS)
    density = cv2.blur(shaded.astype(np.float32), (_WIDER_THAN_STROKES_PX,) * 2)
    is_shaded = np.mean(density > _SOLID_SHARE) >= _MAX_SHADED_SHARE
    return bool(ground.mean() > _PLAIN_SHARE and not is_shaded)


def is_altered(overlap: Overlap, *, may_be_marked: bool) -> bool:
    """Whether two graphics differ in what they say: by a digit, a tick or the end of a bar.

    With `may_be_marked`, a watermark does not count. It is wider, and only adds to one of the two.
    """
    changed, adder = overlap.changes()
    if changed.sum() < _MIN_CHANGED_PX:
        return False
    if adder is None or not may_be_marked:
        return True
    gap_px = max(3, round(_WORD_GAP_SHARE * max(changed.shape)))
    words = cv2.dilate(changed.astype(np.uint8), np.ones((gap_px, gap_px), np.uint8))
    extent_px = cv2.connectedComponentsWithStats(words)[2][1:, 2:4].max() - gap_px
    return bool(extent_px < _MIN_MARK_SHARE * max(changed.shape))


def detail(picture: Gray) -> float:
    """A measure that cropping, blurring and reducing all lower, and that tones hardly change."""
    stretched = np.asarray(picture / np.float32(np.ptp(picture) or 1), np.float32)
    return float(np.square(gradients.of(stretched)).sum())


def _ground(picture: Levels) -> Flags:
    counts = np.bincount(picture[::2, ::2].astype(np.uint8).ravel(), minlength=256)
    commonest = np.convolve(counts, np.ones(2 * _GROUND_LEVELS + 1), "same").argmax()
    return np.asarray(np.abs(picture - np.float32(commonest)) <= _GROUND_LEVELS)
