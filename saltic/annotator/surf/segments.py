"""Cutting a picture into a few large parts, each of which may show a class of its own."""

import cv2
import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import ward_tree
from sklearn.feature_extraction.image import grid_to_graph

from saltic.records import Pixels

GRID_CELLS = 24
POSITION_WEIGHT = 200.0
"""The picture's longer side counts as this much Lab difference, which keeps segments compact."""

MIN_SHARE, MAX_SHARE = 0.15, 0.8
"""A smaller segment has too little to classify, and a larger one is the picture over again."""


def segments(pixels: Pixels) -> list[NDArray[np.bool_]]:
    """Masks on a square grid, from Ward's hierarchy on colour and position, so they may nest."""
    cells = cv2.resize(pixels, (GRID_CELLS, GRID_CELLS), interpolation=cv2.INTER_AREA)
    lab = cv2.cvtColor(cells / np.float32(255), cv2.COLOR_RGB2Lab).reshape(-1, 3)
    sides = np.array(pixels.shape[:2]) / max(pixels.shape[:2])
    places = np.indices(cells.shape[:2]).reshape(2, -1).T / GRID_CELLS * sides
    merges, *_ = ward_tree(
        np.hstack([lab, POSITION_WEIGHT * places]), connectivity=grid_to_graph(*cells.shape[:2])
    )
    masks = list(np.eye(len(lab), dtype=np.bool_))
    for first, second in merges:
        masks.append(masks[first] | masks[second])
    large = (mask for mask in masks if MIN_SHARE <= mask.mean() <= MAX_SHARE)
    return [mask.reshape(cells.shape[:2]) for mask in large]


def crop(pixels: Pixels, mask: NDArray[np.bool_]) -> Pixels:
    """The smallest box of the picture that holds the segment."""
    x, y, width, height = np.array(cv2.boundingRect(mask.view(np.uint8))) / GRID_CELLS
    rows, columns = pixels.shape[:2]
    top, left = int(y * rows), int(x * columns)
    return pixels[top : top + int(height * rows) + 1, left : left + int(width * columns) + 1]
