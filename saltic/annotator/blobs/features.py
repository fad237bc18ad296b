"""What the trees know of a blob: the paper's nine features, and the richer ones of `blobs`.

Everything is first worked out per cell, so that one sparse product averages it over every blob.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from saltic.annotator.blobs.bins import BINS, CELL_PX, Floats, Measures, pool
from saltic.annotator.blobs.grouping import STRATEGIES, Grouping

MEASURED = ("area", "y", "eccentricity", "tilt", "saturation", "intensity")
CATEGORIES = (*BINS, "any", *STRATEGIES)
PAPER_COLUMNS = len(MEASURED) + len(CATEGORIES)
"""The paper's tree sees the columns up to here: its eight features, with categories one-hot."""

NEAR_CELLS = 5
"""How far away a blob's neighbours are looked for."""
QUIET = 0.004
"""One grey level. It keeps ratios and logarithms of texture finite where there is none."""

SUMMARY = ("lightness", "redness", "yellowness", "contrast", "level edges", "roughness")
"""The first planes of `appearance`, by which a blob's surroundings are described."""
SUMMARY_PLANES = len(SUMMARY)
PLANES = (
    *SUMMARY,
    *("corners", "fine detail", "fineness", "change across", "change down", "level grain"),
    *("squareness", "grain", "long grain", "upright lines", "level lines", "specks", "flatness"),
    *("coarse change across", "coarse change down", "coarseness", "red mottling"),
    *("yellow mottling", "colorfulness of texture", "chroma"),
    *(f"{name} share" for name in BINS),
)
RICH_NAMES = (
    *(*MEASURED, *CATEGORIES, "distance from the middle", "top", "bottom", "hue", *PLANES),
    *(f"spread of {name}" for name in SUMMARY),
    *(
        f"{name} {where}"
        for where in ("just above", "just below", "above", "below", "against the picture's")
        for name in SUMMARY
    ),
    *(f"picture's {name}" for name in PLANES),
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
    planes = np.empty((rows, columns, 7))
    planes[..., 0] = x = np.arange(columns)
    planes[..., 1] = y = np.arange(rows)[:, None]
    planes[..., 2], planes[..., 3], planes[..., 4] = x * x, y * y, x * y
    planes[..., 5], planes[..., 6] = pool(measures.saturation), pool(measures.value)
    sums = blobs.cells @ planes.reshape(rows * columns, -1)
    mean_x, mean_y, xx, yy, xy, saturation, intensity = sums.T / blobs.areas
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


def appearance(measures: Measures, cell_rgb: Floats, in_cell: NDArray[np.uint8]) -> Floats:
    """Colour, and texture at three scales, of each cell: (planes, rows, columns)."""
    lab = np.asarray(cv2.cvtColor(cell_rgb, cv2.COLOR_RGB2Lab), np.float32) / 100
    light, green_red, blue_yellow = np.ascontiguousarray(lab.transpose(2, 0, 1))

    steep_x, steep_y = np.abs(measures.dx), np.abs(measures.dy)
    across, down = pool(steep_x), pool(steep_y)
    larger, smaller = pool(np.sqrt(measures.larger)), pool(np.sqrt(measures.smaller))
    laplacian = np.asarray(cv2.Laplacian(measures.value, -1), np.float32)
    fine = pool(np.abs(laplacian))
    edges = across + down + QUIET
    cos2, sin2 = pool(measures.cos2), pool(measures.sin2)
    wide_cos2, wide_sin2 = _blur(cos2, 3), _blur(sin2, 3)

    coarse_x, coarse_y, coarse_a, coarse_b = (
        np.abs(plane - np.asarray(cv2.blur(plane, size), np.float32))
        for plane, size in (
            (light, (3, 1)),
            (light, (1, 3)),
            (green_red, (3, 3)),
            (blue_yellow, (3, 3)),
        )
    )
    planes = [
        light,
        green_red,
        blue_yellow,
        np.log(edges),
        (down - across) / edges,
        smaller / (larger + QUIET),
        np.log(smaller + QUIET / 4),
        np.log(fine + QUIET),
        fine / edges,
        across,
        down,
        cos2,
        pool(measures.cos2 * measures.cos2),  # High where the grain is level or upright.
        np.sqrt(cos2 * cos2 + sin2 * sin2),
        np.sqrt(wide_cos2 * wide_cos2 + wide_sin2 * wide_sin2),
        np.maximum(-wide_cos2, 0) ** 2,  # Long upright lines, as of walls.
        np.maximum(wide_cos2, 0) ** 2,
        pool(np.sign(laplacian)),  # Light specks on dark, or dark on light.
        pool((steep_x + steep_y == 0).astype(np.float32)),  # Drawings are perfectly flat.
        np.log(coarse_x + QUIET / 4),
        np.log(coarse_y + QUIET / 4),
        (coarse_x + coarse_y) / edges,
        np.log(coarse_a + QUIET / 8),
        np.log(coarse_b + QUIET / 8),
        (coarse_a + coarse_b) / edges,
        np.sqrt(green_red * green_red + blue_yellow * blue_yellow),
    ]
    return np.concatenate([planes, in_cell * np.float32(CELL_PX**-2)])


def surroundings(summary: Floats) -> list[Floats]:
    """For each cell of (rows, columns, planes): what lies near above and below, all the way
    above and below, and level with it."""
    rows = len(summary)
    row = np.arange(rows)
    near = _blur(summary, NEAR_CELLS)
    from_top = summary.cumsum(axis=0)
    counts = np.arange(1, rows + 1, dtype=np.float32)[:, None, None]
    return [
        near[np.maximum(row - NEAR_CELLS, 0)],
        near[np.minimum(row + NEAR_CELLS, rows - 1)],
        from_top / counts,
        (from_top[-1] - from_top + summary) / counts[::-1],
    ]


def rich_features(paper: Floats, planes: Floats, blobs: Grouping) -> Floats:
    """`paper_features`, then each blob's looks and extent, its surroundings, and its picture."""
    rows = blobs.shape[0]
    cells = np.ascontiguousarray(planes.transpose(1, 2, 0))
    summary = np.ascontiguousarray(cells[..., :SUMMARY_PLANES])
    own = blobs.means(cells)
    mine = own[:, :SUMMARY_PLANES]
    squares, *around = (blobs.means(each) for each in (summary**2, *surroundings(summary)))
    starts = blobs.cells.indptr
    top, bottom = blobs.cells.indices[[starts[:-1], starts[1:] - 1]] // blobs.shape[1]

    by_row = planes.mean(axis=2)
    whole = by_row.mean(axis=1)
    thirds = [
        by_row[:SUMMARY_PLANES, rows * third // 3 : rows * (third + 1) // 3].mean(axis=1)
        for third in range(3)
    ]
    picture = np.concatenate([whole, *thirds, planes[:SUMMARY_PLANES].std(axis=(1, 2))])
    columns = [
        paper[:, :PAPER_COLUMNS],
        np.abs(paper[:, PAPER_COLUMNS:] - 0.5),  # Left and right are alike; the middle is not.
        (top / rows)[:, None],
        ((bottom + 1) / rows)[:, None],
        np.arctan2(mine[:, 1:2], mine[:, 2:3]),
        own,
        np.sqrt(np.abs(squares - mine * mine)),
        *(each - mine for each in around),
        mine - whole[:SUMMARY_PLANES],
        np.broadcast_to(picture, (len(own), len(picture))),
    ]
    return np.concatenate(columns, axis=1, dtype=np.float32)


def _blur(plane: Floats, side: int) -> Floats:
    return np.asarray(cv2.blur(plane, (side, side)), np.float32)
