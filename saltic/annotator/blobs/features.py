"""What the trees know of a blob: the paper's nine features, and the richer ones of `blobs`.

Everything is first worked out per cell, so that one sparse product averages it over every blob.
"""

from functools import cache

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from saltic.annotator.blobs.appearance import OVERALL, PLANES, SUMMARY, blur
from saltic.annotator.blobs.bins import BINS, Floats, Measures, pool
from saltic.annotator.blobs.grouping import STRATEGIES, Grouping

MEASURED = ("area", "y", "eccentricity", "tilt", "saturation", "intensity")
CATEGORIES = (*BINS, "any", *STRATEGIES)
PAPER_COLUMNS = len(MEASURED) + len(CATEGORIES)
"""The paper's tree sees the columns up to here: its eight features, with categories one-hot."""

NEAR_CELLS = 5
"""How far away a blob's neighbours are looked for."""
SIDES = ("just above", "just below", "above", "below")
RICH_NAMES = (
    *(*MEASURED, *CATEGORIES, "distance from the middle", "top", "bottom", "hue", *PLANES),
    *(f"spread of {name}" for name in SUMMARY),
    *(f"{name} {where}" for where in (*SIDES, "against the picture's") for name in SUMMARY),
    *(f"picture's {name}" for name in OVERALL),
    *(f"{third} third's {name}" for third in ("top", "middle", "bottom") for name in SUMMARY),
    *(f"picture's spread of {name}" for name in SUMMARY),
)

_ONE_HOT = np.eye(len(CATEGORIES), dtype=np.float32)


def paper_features(measures: Measures, blobs: Grouping) -> Floats:
    """(blobs, `PAPER_COLUMNS` + 1): `MEASURED`, then `CATEGORIES`, then x, which the tree ignores.

    Area is a share of the picture, x and y run over 0..1, and tilt is |sin| of the angle between
    the level and the long axis of the ellipse with the blob's second moments.
    """
    rows, columns = blobs.shape
    mean_x, mean_y, xx, yy, xy = (blobs.cells @ _coordinates(rows, columns)).T / blobs.areas
    saturation, intensity = (
        blobs.cells @ pool(plane).ravel() / blobs.areas
        for plane in (measures.saturation, measures.value)
    )
    xx, yy, xy = xx - mean_x**2, yy - mean_y**2, xy - mean_x * mean_y
    spread = np.hypot(xx - yy, 2 * xy)
    measured = [
        blobs.areas / (rows * columns),
        (mean_y + 0.5) / rows,
        np.sqrt(2 * spread / (xx + yy + spread)),
        np.abs(np.sin(np.arctan2(2 * xy, xx - yy) / 2)),
        saturation,
        intensity,
    ]
    categories = _ONE_HOT[blobs.bins] + _ONE_HOT[blobs.strategies - len(STRATEGIES)]
    return np.concatenate([measured, categories.T, [(mean_x + 0.5) / columns]], dtype=np.float32).T


def rich_features(paper: Floats, planes: Floats, blobs: Grouping) -> Floats:
    """The `RICH_NAMES`: a blob's place and looks, how its surroundings differ, and its picture."""
    (rows, columns), count = blobs.shape, len(SUMMARY)
    summary = planes[:count]
    near = np.array([blur(plane, NEAR_CELLS, NEAR_CELLS) for plane in summary])
    nearby, beyond, thirds = _viewpoints(rows)
    squares = summary * summary
    stack = np.concatenate([planes, squares, *(nearby @ near), *(beyond @ summary)])
    cells = np.asarray(cv2.transpose(stack.reshape(len(stack), -1)), np.float32)
    means = blobs.means(cells)
    own, mine = means[:, : len(PLANES)], means[:, :count]
    mean_squares, *sides = means[:, len(PLANES) :].reshape(len(means), 5, count).swapaxes(0, 1)

    by_row = stack[: len(OVERALL)].sum(axis=2) / columns
    whole = by_row.sum(axis=1) / rows
    spread = squares.reshape(count, -1).sum(axis=1) / (rows * columns) - whole[:count] ** 2
    picture = np.concatenate([whole, *(thirds @ by_row[:count].T), np.sqrt(np.abs(spread))])
    starts = blobs.cells.indptr
    top, bottom = blobs.cells.indices[[starts[:-1], starts[1:] - 1]] // columns
    parts = [
        paper[:, :PAPER_COLUMNS],
        np.abs(paper[:, PAPER_COLUMNS:] - 0.5),  # Left and right are alike; the middle is not.
        (top / rows)[:, None],
        ((bottom + 1) / rows)[:, None],
        np.arctan2(mine[:, 1:2], mine[:, 2:3]),
        own,
        np.sqrt(np.abs(mean_squares - mine * mine)),
        *(side - mine for side in sides),
        mine - whole[:count],
        picture[None].repeat(len(own), axis=0),
    ]
    return np.concatenate(parts, axis=1, dtype=np.float32)


@cache
def _coordinates(rows: int, columns: int) -> NDArray[np.float64]:
    y, x = np.indices((rows, columns), np.float64).reshape(2, -1)
    return np.column_stack([x, y, x * x, y * y, x * y])


@cache
def _viewpoints(rows: int) -> tuple[Floats, Floats, Floats]:
    """Weights on the rows of a plane: the `SIDES` of each row, in two pairs; and the thirds."""
    row, identity = np.arange(rows), np.eye(rows)
    nearby = [identity[(row + step).clip(0, rows - 1)] for step in (-NEAR_CELLS, NEAR_CELLS)]
    beyond = [row <= row[:, None], row >= row[:, None]]
    thirds = np.digitize(row, [rows // 3, 2 * rows // 3]) == np.arange(3)[:, None]
    return _averaging(nearby)[:, None], _averaging(beyond)[:, None], _averaging(thirds)


def _averaging(chosen: ArrayLike) -> Floats:
    weights = np.array(chosen, np.float32)
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))
