"""Perceptual fingerprints: 624 bytes for each picture, from which its likely copies are found.

They only give candidates, which `copies` then verifies. By fingerprint, the next frame of a
film is as near as a true copy is.
"""

import functools
import hashlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from saltic.imaging.source import Extent

_GRAY_PX = 24
_COLOR_PX = 4
FINGERPRINT_SOURCE_PX = 64
"""The shorter side from which a larger source no longer changes the fingerprint much."""

KEYS = 6
_KEY_BITS = 28
_KEY_GRID_PX = 8
# Copies of photos lie within 5 gray levels, and the limits leave room for the worst resampling.
_MAX_RMS_LEVELS = 6
_MAX_COLOR_LEVELS = 16

_LAYOUT_PX = 12
_LAYOUT_GAIN = 127 / (2 * 255**0.5)  # so that the steepest slope fills a byte
LAYOUT_LENGTH = (2 * _LAYOUT_PX - 1) * _LAYOUT_PX // 2


def fingerprint(picture: Image.Image, extent: Extent) -> bytes:
    """Return the picture's brightness on a 24x24 grid, then its colours on a 4x4 grid."""
    grid = picture.resize((_GRAY_PX, _GRAY_PX), Image.Resampling.BILINEAR, (0, 0, *extent), 4)
    return grid.convert("L").tobytes() + grid.reduce(_GRAY_PX // _COLOR_PX).tobytes()


class Fingerprints:
    """Several fingerprints, to be compared all at once.

    The sums are of whole numbers, hence exact, so no result depends on the rest of the batch.
    """

    def __init__(self, fingerprints: Sequence[bytes]) -> None:
        cells, colors = _GRAY_PX**2, 3 * _COLOR_PX**2
        padded = b"".join(each.ljust(cells + colors, b"\0") for each in fingerprints)
        values = np.frombuffer(padded, np.uint8).reshape(-1, cells + colors)
        self._gray = values[:, :cells].astype(np.float64)
        self._colors = values[:, cells:].astype(np.int16)

    def keys(self) -> NDArray[np.int64]:
        """Hashes of shape (count, KEYS), of which copies share at least one.

        Each bit is the side of a random hyperplane on which the coarse gradients lie (Charikar,
        "Similarity estimation techniques from rounding algorithms", 2002). The planes miss the
        origin a little, or noise alone would decide the bits of a flat picture.
        """
        block = _GRAY_PX // _KEY_GRID_PX
        grid = self._gray.reshape(-1, _KEY_GRID_PX, block, _KEY_GRID_PX, block).sum(axis=(2, 4))
        count = len(grid)
        gradients = [np.diff(grid, axis=axis).reshape(count, -1) for axis in (1, 2)]
        features = np.hstack([*gradients, np.full((count, 1), 10.0 * block**2)])
        bits = (features @ _hyperplanes(features.shape[1]) > 0).reshape(count, KEYS, _KEY_BITS)
        keys: NDArray[np.int64] = bits @ (1 << np.arange(_KEY_BITS))
        return keys + (np.arange(KEYS) << _KEY_BITS)

    def layouts(self) -> NDArray[np.int8]:
        """Vectors of `LAYOUT_LENGTH`, which a mirror, blur or new colours hardly turn.

        They are the coarse gradients, rooted so that no one edge rules, plus their mirror image.
        """
        block, count = _GRAY_PX // _LAYOUT_PX, len(self._gray)
        grid = self._gray.reshape(count, _LAYOUT_PX, block, _LAYOUT_PX, block).mean(axis=(2, 4))
        slopes = np.diff(grid, axis=1), np.diff(grid, axis=2)
        down, across = (np.sign(each) * np.sqrt(np.abs(each)) for each in slopes)
        symmetric = down + down[..., ::-1], across - across[..., ::-1]
        folded = np.hstack([each[..., : _LAYOUT_PX // 2] for each in symmetric])
        return np.asarray(np.rint(_LAYOUT_GAIN * folded), np.int8).reshape(count, LAYOUT_LENGTH)

    def distances(self, others: "Fingerprints") -> NDArray[np.float64]:
        """Of shape (count, other count); infinite where two are too far apart to be copies.

        Overall brightness is left out: coarse JPEG shifts it by more than a changed digit does.
        """
        ours, theirs, cells = self._gray, others._gray, _GRAY_PX**2
        squares = (ours**2).sum(1)[:, None] + (theirs**2).sum(1) - 2 * ours @ theirs.T
        shifts = ours.sum(1)[:, None] - theirs.sum(1)
        near = squares <= cells * _MAX_RMS_LEVELS**2
        return np.where(near, squares - shifts**2 / cells, np.inf)

    def colors_agree(
        self, index: int, others: "Fingerprints", among: NDArray[np.intp]
    ) -> NDArray[np.bool_]:
        """Whether each of `others[among]` has the colours of the fingerprint at `index` here."""
        gaps = np.abs(others._colors[among] - self._colors[index]).max(axis=1)
        return np.asarray(gaps <= _MAX_COLOR_LEVELS)


@functools.cache
def _hyperplanes(dimensions: int) -> NDArray[np.float64]:
    # Keys are stored, and NumPy does not promise the same random numbers in every version.
    noise = hashlib.shake_128(b"saltic").digest(dimensions * KEYS * _KEY_BITS)
    return np.frombuffer(noise, np.uint8).reshape(dimensions, -1).astype(np.float64) - 127.5
