"""Telling a photo, a painting or a scan from a card that a program drew, by its texture."""

import numpy as np

from saltic.records import Pixels

_BLOCK_PX = 8  # JPEG's, so that the ringing around a letter stays in the letter's block
_MIN_GRAIN_LEVELS = 1.2  # smooth gradients stay under this, even as JPEG
_EDGE_LEVELS = 80
# Shares of all blocks. Drawn notices reached 0.02 and 0.58, and 98% of photos had over 0.04.
_MIN_SOFT_SHARE = 0.04
_MIN_DETAILED_SHARE = 0.7


def is_textured(thumbnail: Pixels) -> bool:
    """Whether it has fine detail away from hard edges or, like an engraving, nearly everywhere.

    Lettering and icons on a flat or graded ground have neither.
    """
    rows, columns = (side // _BLOCK_PX for side in thumbnail.shape[:2])
    if not rows or not columns:
        return False
    gray = thumbnail[: rows * _BLOCK_PX, : columns * _BLOCK_PX] @ np.array([0.299, 0.587, 0.114])
    blocks = gray.reshape(rows, _BLOCK_PX, columns, _BLOCK_PX)
    grain = np.abs(np.diff(np.diff(blocks, axis=1), axis=3)).mean(axis=(1, 3))
    detailed = grain > _MIN_GRAIN_LEVELS
    soft = detailed & (np.ptp(blocks, axis=(1, 3)) < _EDGE_LEVELS)
    return bool(soft.mean() >= _MIN_SOFT_SHARE or detailed.mean() >= _MIN_DETAILED_SHARE)
