"""Measuring how much fine detail the sharpest parts of a picture have.

Blur takes the high frequencies from every part of a picture, or in the case of motion from every
part in one direction. A soft background leaves them in the subject. So only the most detailed
tiles are measured: by their power in each band of frequency and each direction, and by how steep
their edges are.
"""

from functools import cache
from typing import TypeAlias

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from skimage.measure import blur_effect

from saltic.records import Pixels, Vectors

Gray: TypeAlias = NDArray[np.uint8]

TILE_PX = 32
_STEP_PX = TILE_PX // 2

_TILES = 32
_GROUP_STARTS = (3, 10, _TILES)
"""Tiles are averaged in groups: the finest three, the next seven, the rest, and the coarse ones."""
_BANDS = (1.2, 2.7, 4.2, 6, 8.5, 12, 16.5)
"""The limits of the frequency bands, in cycles per tile."""
_DIRECTIONS = 8
_ROUNDING_POWER = 1 / 12
"""The power that rounding to whole levels adds. Anything fainter means nothing."""

_BORDER_LEVELS = 24
_BORDER_FRINGE_PX = 3


def features(pixels: Pixels) -> Vectors:
    """The measures from which blur is judged, for a picture at least `TILE_PX` each way."""
    gray = _without_border(np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8))
    windows = sliding_window_view(gray, (TILE_PX, TILE_PX))
    # Noise passes for fine detail, so the tiles with the strongest coarse edges are taken too.
    corners = np.vstack([_ranked(gray, _STEP_PX), _ranked(cv2.pyrDown(gray), _STEP_PX // 2)])
    tiles = windows[*np.minimum(corners, np.subtract(windows.shape[:2], 1)).T]

    spectra = _spectra(tiles)
    falloff = spectra - spectra[:, :1].mean(axis=2, keepdims=True)
    softest = falloff[:, 1:4].mean(axis=(0, 1)).argmin()
    by_direction = np.concatenate([_by_group(spectra), falloff.max(axis=0, keepdims=True)])
    # A sharp credit in the corner of a blurred photo is no subject.
    off_centre = np.abs((2 * corners + TILE_PX) / gray.shape - 1).max(axis=1)
    return np.hstack(
        [
            np.roll(by_direction, -softest, axis=2).ravel(),  # All directions of motion are alike,
            softest % (_DIRECTIONS // 2) == 0,  # but for the two in which JPEG's blocks lie.
            _by_group(_steepness(tiles)).ravel(),
            _by_group(off_centre),
            np.log(gray.size),
            # Crété et al. (2007): how little the best tiles change if they are blurred again.
            [blur_effect(tile, h_size=7) for tile in tiles[::_TILES]],
        ],
        dtype=np.float32,
    )


def _without_border(gray: Gray) -> Gray:
    """Cut off a plain frame, whose sharp edge says nothing of the picture inside it."""
    spans = []
    for lines in gray[:, ::4], gray[::4].T:
        (varied,) = np.nonzero(np.ptp(lines, axis=1) > _BORDER_LEVELS)
        if len(varied) < max(len(lines) / 2, TILE_PX + 2 * _BORDER_FRINGE_PX):
            return gray
        spans.append(slice(varied[0] + _BORDER_FRINGE_PX, varied[-1] + 1 - _BORDER_FRINGE_PX))
    return gray[*spans]


def _ranked(gray: cv2.typing.MatLike, step_px: int) -> NDArray[np.intp]:
    """The top and left of the tiles with the most curvature, repeated if there are too few."""
    rows, columns = (side // step_px for side in gray.shape)
    curvature = cv2.Laplacian(gray[: rows * step_px, : columns * step_px], cv2.CV_32F)
    cells = cv2.resize(np.square(curvature), (columns, rows), interpolation=cv2.INTER_AREA)
    tiles = cells[1:, 1:] + cells[1:, :-1] + cells[:-1, 1:] + cells[:-1, :-1]
    best = np.argsort(-tiles, axis=None, kind="stable")[:_TILES]
    best = best[np.arange(_TILES) * len(best) // _TILES]
    return np.column_stack(np.unravel_index(best, tiles.shape)) * _STEP_PX


def _by_group(values: NDArray[np.floating]) -> NDArray[np.floating]:
    return np.stack([group.mean(axis=0) for group in np.split(values, _GROUP_STARTS)])


def _spectra(tiles: Gray) -> Vectors:
    """Each tile's log power, of shape (tiles, bands, directions)."""
    taper, bins = _filters()
    tapered = (tiles - tiles.mean(axis=(1, 2), dtype=np.float32, keepdims=True)) * taper
    power = np.square(np.abs(np.fft.rfft2(tapered))).reshape(len(tiles), -1)
    return np.asarray(np.log(power @ bins.T + _ROUNDING_POWER)).reshape(len(tiles), -1, _DIRECTIONS)


def _steepness(tiles: Gray) -> NDArray[np.floating]:
    """Each tile's largest step and bend as shares of its contrast, along its softer axis first.

    A logo has few edges, and so little power at high frequencies, but each takes a single step.
    """
    levels = tiles.astype(np.int16)
    largest = [
        [np.abs(np.diff(levels, order, axis)).max(axis=(1, 2)) for axis in (1, 2)]
        for order in (1, 2)
    ]
    contrast = np.ptp(levels, axis=(1, 2)) + 2
    return np.asarray(np.sort(largest, axis=1).reshape(-1, len(tiles)) / contrast).T


@cache
def _filters() -> tuple[Vectors, Vectors]:
    """A Hann window of unit power, and the weights that average a spectrum into bins."""
    hann = np.hanning(TILE_PX + 2)[1:-1]
    down, across = np.meshgrid(np.fft.fftfreq(TILE_PX), np.fft.rfftfreq(TILE_PX), indexing="ij")
    band = np.digitize(TILE_PX * np.hypot(down, across), _BANDS).ravel()
    directions = np.arange(_DIRECTIONS)[:, None] * np.pi / _DIRECTIONS
    wedges = np.cos(np.arctan2(down, across).ravel() - directions) ** 40  # each 21 degrees wide
    bins = np.vstack([(band == each) * wedges for each in range(1, len(_BANDS))])
    taper = np.outer(hann, hann) / (hann @ hann)
    return taper.astype(np.float32), (bins / bins.sum(axis=1, keepdims=True)).astype(np.float32)
