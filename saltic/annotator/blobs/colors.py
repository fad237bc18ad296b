"""The colours that a person would say a picture has."""

import cv2
import numpy as np

from saltic.annotator.blobs.bins import Floats, hue_bins
from saltic.records import COLORS

MIN_SHARE = 0.08
MIN_NEUTRAL_SHARE = 0.2
"""Nearly every photo has some grey, shadow and highlight, so these must fill more of it."""

# A hue bin also holds tints and shades that go by other names: tan and brown are in the orange
# bin, khaki and olive in the yellow. Each row gives a bin's name where its saturation and value
# are at least these. They were set by looking at swatches and at the photos that they select.
_VIVID = (
    ("red", 0.55, 0.35),
    ("orange", 0.6, 0.7),
    ("yellow", 0.45, 0.7),
    ("green", 0.22, 0.2),
    ("teal", 0.3, 0.3),
    ("blue", 0.22, 0.3),
    ("blue", 0.28, 0.25),
    ("purple", 0.25, 0.25),
    ("pink", 0.22, 0.6),
)
_NAMES = np.array([COLORS.index(name) for name, _, _ in _VIVID])
_MIN_SATURATION, _MIN_VALUE = np.array([limits for _, *limits in _VIVID]).T
_NEUTRALS = ("gray", "black", "white")
_NAMELESS = len(COLORS)


def prominent(cell_rgb: Floats) -> tuple[str, ...]:
    """Those of `COLORS` that fill enough of the cells, the largest first."""
    hsv = np.asarray(cv2.cvtColor(cell_rgb, cv2.COLOR_RGB2HSV), np.float32)
    hue, saturation, value = np.ascontiguousarray(hsv.reshape(-1, 3).T)
    bins = hue_bins(hue)
    vivid = (saturation >= _MIN_SATURATION.take(bins)) & (value >= _MIN_VALUE.take(bins))
    names = np.where(vivid, _NAMES.take(bins), _NAMELESS)
    reddish, pale = (bins == 0) | (hue > 330), saturation < 0.1
    for name, chosen in (
        ("pink", (hue > 330) & (saturation > 0.18) & (saturation < 0.55) & (value > 0.8)),
        ("purple", (names == _NAMELESS) & ~reddish & (hue > 255) & (saturation > 0.4)),
        ("gray", pale),
        ("white", pale & (value > 0.85)),
        ("black", value < 0.16),
    ):
        names[chosen] = COLORS.index(name)
    shares = np.bincount(names, minlength=_NAMELESS)[:_NAMELESS] / len(names)
    return tuple(
        COLORS[index]
        for index in np.argsort(-shares, kind="stable")
        if shares[index] >= (MIN_NEUTRAL_SHARE if COLORS[index] in _NEUTRALS else MIN_SHARE)
    )
