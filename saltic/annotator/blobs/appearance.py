"""Colour, and texture at three scales, of each cell: the raw material of the richer features."""

import cv2
import numpy as np
from numpy.typing import NDArray

from saltic.annotator.blobs.bins import BINS, CELL_PX, Floats, Measures, pool

QUIET = 0.004
"""One grey level. It keeps ratios and logarithms of texture finite where there is none."""
DIM = 0.1
"""Does the same for ratios to lightness."""
WIDE_CELLS = 7

SUMMARY = ("lightness", "redness", "yellowness", "contrast", "level edges", "roughness")
"""The planes by which a blob's surroundings are described."""
OVERALL = (*SUMMARY, "flatness", "chroma", "fineness", "squareness", "yellow mottling")
"""The planes by which the whole picture is."""
PLANES = (
    *OVERALL,
    *("red mottling", "colorfulness of texture", "redness in shade", "yellowness in shade"),
    *("contrast in shade", "corners", "specks", "ripple across", "ripple down", "level grain"),
    *("grain", "upright lines", "level lines", "coarse change across", "coarse change down"),
    *("coarseness", "prominence", "broad change"),
    *(f"{name} share" for name in BINS),
)


def appearance(measures: Measures, cell_rgb: Floats, in_cell: NDArray[np.uint8]) -> Floats:
    """The `PLANES`, as (planes, rows, columns)."""
    lab = np.asarray(cv2.cvtColor(cell_rgb, cv2.COLOR_RGB2Lab), np.float32) / 100
    light, red, yellow = np.ascontiguousarray(lab.transpose(2, 0, 1))
    shade = light + DIM

    steep_x, steep_y = np.abs(measures.dx), np.abs(measures.dy)
    across, down = pool(steep_x), pool(steep_y)
    edges = across + down + QUIET
    larger, smaller = pool(np.sqrt(measures.larger)), pool(np.sqrt(measures.smaller))
    bend_x, bend_y = (
        np.asarray(cv2.Sobel(measures.value, -1, x, 2 - x, ksize=1), np.float32) for x in (2, 0)
    )
    laplacian = bend_x + bend_y
    ripple_x, ripple_y = pool(np.abs(bend_x)), pool(np.abs(bend_y))
    cos2, sin2 = pool(measures.cos2), pool(measures.sin2)
    long_cos2 = blur(cos2, 3, 3)

    coarse_x, coarse_y = np.abs(light - blur(light, 3, 1)), np.abs(light - blur(light, 1, 3))
    coarse_red, coarse_yellow = np.abs(red - blur(red, 3, 3)), np.abs(yellow - blur(yellow, 3, 3))
    prominence = light - blur(light, WIDE_CELLS, WIDE_CELLS)
    planes = {
        "lightness": light,
        "redness": red,
        "yellowness": yellow,
        "contrast": np.log(edges),
        "level edges": (down - across) / edges,
        "roughness": smaller / (larger + QUIET),
        "flatness": pool((steep_x == -steep_y).astype(np.float32)),  # Drawings are perfectly flat.
        "chroma": np.sqrt(red * red + yellow * yellow),
        "fineness": (ripple_x + ripple_y) / edges,
        "squareness": pool(measures.cos2 * measures.cos2),  # The grain is level or upright.
        "yellow mottling": np.log(coarse_yellow + QUIET),
        "red mottling": np.log(coarse_red + QUIET),
        "colorfulness of texture": (coarse_red + coarse_yellow) / edges,
        "redness in shade": red / shade,
        "yellowness in shade": yellow / shade,
        "contrast in shade": edges / shade,
        "corners": np.log(smaller + QUIET / 4),
        "specks": pool(laplacian.clip(-QUIET, QUIET)) / QUIET,  # Light on dark, or dark on light.
        "ripple across": np.log(ripple_x + QUIET / 2),
        "ripple down": np.log(ripple_y + QUIET / 2),
        "level grain": cos2,
        "grain": np.sqrt(cos2 * cos2 + sin2 * sin2),
        "upright lines": np.minimum(long_cos2, 0) ** 2,
        "level lines": np.maximum(long_cos2, 0) ** 2,
        "coarse change across": np.log(coarse_x + QUIET / 4),
        "coarse change down": np.log(coarse_y + QUIET / 4),
        "coarseness": (coarse_x + coarse_y) / edges,
        "prominence": prominence,
        "broad change": np.log(np.abs(prominence) + QUIET),
    }
    stack = np.empty((len(PLANES), *light.shape), np.float32)
    for index, name in enumerate(PLANES[: -len(BINS)]):
        stack[index] = planes[name]
    np.multiply(in_cell, np.float32(CELL_PX**-2), out=stack[-len(BINS) :])
    return stack


def blur(plane: Floats, columns: int, rows: int) -> Floats:
    return np.asarray(cv2.blur(plane, (columns, rows)), np.float32)
