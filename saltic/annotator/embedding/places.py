"""Where in a picture something is, from the scores that its blobs got."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from saltic.annotator.embedding.blob_codes import BLOBS, BlobMap
from saltic.records import Ring, Vectors

# Chosen on the objects of COCO-Stuff.
MEMBER_SHARE = 0.7
"""A blob is part of the thing if its score is this far from the picture's lowest to its highest."""
MIN_WEIGHT = 0.2
"""A piece is a stray if it weighs less than this share of the picture's heaviest piece."""

_OUTLINE_SCALE = 4
_OUTLINE_TOLERANCE_CELLS = 0.8
_OUTLINE_DIGITS = 2  # half a cell
_MIN_HOLE_CELLS = 12


@dataclass(frozen=True, slots=True)
class Places:
    """Separate instances of one thing in some pictures: by picture, and then the best first."""

    picture: NDArray[np.intp]
    weight: Vectors
    """Its area, with each blob counted by its odds, as a share of that of the picture's best."""
    area: Vectors
    x: Vectors
    y: Vectors
    _number: NDArray[np.intp]
    _numbered: NDArray[np.int32]

    def merged(self, indexes: NDArray[np.intp]) -> tuple[float, float, float]:
        """The total area of some instances, and the x and y of their common centre."""
        areas = self.area[indexes]
        area = areas.sum()
        x, y = areas @ self.x[indexes] / area, areas @ self.y[indexes] / area
        return round(float(area), 3), round(float(x), 3), round(float(y), 3)

    def outline(self, index: int) -> tuple[Ring, ...]:
        """The edge and the larger holes of one instance, with the cells' steps smoothed away."""
        mask = self._numbered[self.picture[index]] == self._number[index]
        scale = _OUTLINE_SCALE
        enlarged = cv2.resize(mask.view(np.uint8) * np.uint8(255), None, fx=scale, fy=scale)
        inside = (enlarged > 127).view(np.uint8)
        contours = cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        edge, *holes = sorted(contours, key=cv2.contourArea, reverse=True)
        holes = [hole for hole in holes if cv2.contourArea(hole) >= _MIN_HOLE_CELLS * scale**2]
        rings = (_simplified(ring) / (len(inside) - 1) for ring in (edge, *holes))
        return tuple(tuple(map(tuple, ring.round(_OUTLINE_DIGITS).tolist())) for ring in rings)


def find(maps: BlobMap, scores: Vectors) -> Places:
    """Join each picture's best blobs into connected instances. Every picture gets at least one.

    `maps` has the shape (pictures, side, side), and `scores` (pictures, BLOBS).
    """
    count, side, _ = maps.shape
    blobs = maps + BLOBS * np.arange(count, dtype=np.int32)[:, None, None]
    heat = scores.take(blobs)
    highest, lowest = heat.max(axis=(1, 2))[:, None], heat.min(axis=(1, 2))[:, None]
    members = highest - scores <= (1 - MEMBER_SHARE) * (highest - lowest)
    # All pictures are labelled in one call, side by side with an empty column after each.
    chosen = np.zeros((side, count, side + 1), bool)
    chosen[..., :-1] = members.take(blobs).swapaxes(0, 1)
    numbered = cv2.connectedComponents(chosen.view(np.uint8).reshape(side, -1), connectivity=4)[1]

    cells = np.flatnonzero(chosen).astype(np.int32)
    piece = numbered.take(cells).astype(np.intp) - 1
    strip, x = np.divmod(cells, side + 1)
    y, of_cell = np.divmod(strip, count)
    odds = np.exp((scores - highest).take(blobs.take((of_cell * side + y) * side + x)))
    size, summed = np.bincount(piece), np.bincount(piece, odds)
    picture, heaviest = np.zeros(len(size), np.intp), np.zeros(count)
    picture[piece] = of_cell
    np.maximum.at(heaviest, picture, summed)
    weight = summed / heaviest[picture]
    kept = np.flatnonzero(weight >= MIN_WEIGHT)
    kept = kept[np.lexsort([-weight[kept], picture[kept]])]
    x, y = ((np.bincount(piece, each) / size + 0.5)[kept] / side for each in (x, y))
    return Places(
        picture=picture[kept],
        weight=weight[kept].astype(np.float32),
        area=(size[kept] / side**2).astype(np.float32),
        x=x.astype(np.float32),
        y=y.astype(np.float32),
        _number=kept + 1,
        _numbered=np.asarray(numbered, np.int32).reshape(chosen.shape)[..., :-1].swapaxes(0, 1),
    )


def _simplified(contour: cv2.typing.MatLike) -> NDArray[np.int32]:
    """Fewer points along nearly the same line, unless that would leave no area."""
    fewer = cv2.approxPolyDP(contour, _OUTLINE_TOLERANCE_CELLS * _OUTLINE_SCALE, closed=True)
    return np.asarray((fewer if len(fewer) > 2 else contour)[:, 0], np.int32)
