"""Upright SURF descriptors on a regular grid, each with the colour and position of its patch.

The descriptor is that of Bay et al. (2008): sums of dx, dy, |dx| and |dy| Haar responses in 4x4
cells. mahotas always turns a patch to its dominant direction, which forgets that horizons are
level and wheels are below. Upright patches also share their cells, so each is summed only once.
The constants come from cross-validation on the training photos of the ten classes.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from saltic.records import Pixels, Vectors

SURF_DIMENSIONS = 64

AREA_PX = 192 * 192
"""Pictures are scaled to this area, so that each costs the same."""

MAX_ASPECT = 4.0
"""A longer strip is squeezed, so that the largest patch still fits across it."""

SCALES = ((3, 2), (4, 2), (6, 1), (8, 1), (12, 1))
"""A cell's side in pixels, and the step between patches in cells."""

FLAT_RESPONSE = 0.16
"""Added to a descriptor's length, so that the noise of a flat patch is not blown up."""


def describe(pixels: Pixels) -> Vectors:
    """One row per patch: 64 SURF values, Lab mean and deviation, x, y and log scale."""
    aspect = np.clip(pixels.shape[1] / pixels.shape[0], 1 / MAX_ASPECT, MAX_ASPECT)
    size = round((AREA_PX * aspect) ** 0.5), round((AREA_PX / aspect) ** 0.5)
    lab = cv2.cvtColor(_resize(pixels, *size), cv2.COLOR_RGB2Lab) / np.float32(255)
    return np.concatenate([_describe_scale(lab, *scale) for scale in SCALES], dtype=np.float32)


def _describe_scale(lab: np.ndarray, cell_px: int, step: int) -> np.ndarray:
    rows, columns = lab.shape[0] // cell_px, lab.shape[1] // cell_px

    def patches(layers: np.ndarray) -> np.ndarray:
        cells = sliding_window_view(_resize(layers, columns, rows), (4, 4), axis=(0, 1))
        return cells[::step, ::step].reshape(-1, layers.shape[2], 16)

    # Every cell is sampled 4x4, whatever its size, so larger cells get larger wavelets.
    samples = _resize(lab, 4 * columns, 4 * rows)
    dx = cv2.Sobel(samples[..., 0], -1, 1, 0, scale=0.25)
    dy = cv2.Sobel(samples[..., 0], -1, 0, 1, scale=0.25)
    responses = cv2.blur(cv2.merge([dx, dy, np.abs(dx), np.abs(dy)]), (3, 3))
    sums = patches(responses).reshape(-1, SURF_DIMENSIONS)
    # The root keeps one strong edge from outweighing the rest of its patch, as in RootSIFT.
    sizes = np.abs(sums)
    surf = np.copysign(np.sqrt(sizes / (sizes.sum(axis=1, keepdims=True) + FLAT_RESPONSE)), sums)

    colors = patches(samples)
    y, x = np.mgrid[2 : rows - 1 : step, 2 : columns - 1 : step].reshape(2, -1)
    place = [x / columns, y / rows, np.full(len(x), np.log(cell_px))]
    return np.hstack([surf, colors.mean(axis=2), colors.std(axis=2), np.transpose(place)])


def _resize(layers: np.ndarray, width: int, height: int) -> np.ndarray:
    return cv2.resize(layers, (width, height), interpolation=cv2.INTER_AREA)
