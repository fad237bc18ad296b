"""Telling a flat picture, which is one colour or a gradient, from one with anything in it."""

import cv2
import numpy as np

from saltic.records import Pixels

_CELL_PX = 4
"""Averaging over cells removes the grain of paper and film, but not a line of small print."""
_SURROUNDINGS_CELLS = 5

MIN_CONTRAST = 6
"""In levels. Gradients, and blank pages with grain and JPEG's artefacts, stay under 5."""


def is_flat(pixels: Pixels) -> bool:
    """Whether no part of the picture stands out from its surroundings, in any channel."""
    # A strip is not reduced across, since a rule or a shadow may be only a few pixels thick.
    size = [
        max(side // _CELL_PX, min(side, 4 * _SURROUNDINGS_CELLS)) for side in pixels.shape[1::-1]
    ]
    cells = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    # Continuing the slope past each edge keeps a gradient from bending there.
    margin = _SURROUNDINGS_CELLS // 2
    margins = (margin, margin), (margin, margin), (0, 0)
    padded = np.pad(cells.astype(np.float32), margins, "reflect", reflect_type="odd")
    contrast = cv2.absdiff(padded, cv2.blur(padded, (_SURROUNDINGS_CELLS,) * 2))
    return bool(contrast[margin:-margin, margin:-margin].max() < MIN_CONTRAST)
