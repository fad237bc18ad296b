"""Finding lines of text with RapidOCR's detector, in only those parts of a picture that need it.

The detector (DB; Liao et al., 2020) gives each pixel the probability that it lies in the core of
a line. Its cost is proportional to the pixels that it sees, so a picture is divided into square
cells and only the cells near some sign of text are shown to it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from saltic.annotator.ocr.network import Network
from saltic.records import Pixels

Box: TypeAlias = NDArray[np.float32]
"""Four corners of shape (4, 2), clockwise, in pixels of the whole picture."""

Cells: TypeAlias = NDArray[np.uint8]
"""One flag for each cell of a picture at some scale."""

CELL_PX = 32
"""The network takes sides that are multiples of this."""

# A tile bounds the network's memory. Tiles overlap so that lines stay whole.
_TILE_CELLS = 24
_OVERLAP_CELLS = 2

# Probabilities are kept as bytes, since the map of a large scan has tens of millions of them.
_LINE_LEVEL = 0.3 * 255
_BOX_LEVEL = 0.5 * 255
_TRACE_LEVEL = 0.1 * 255
_FAINT_LEVEL = 0.005 * 255
_TRACE_PX = 8

_NEIGHBOURS = np.ones((3, 3), np.uint8)
_LINE_CONTEXT = np.ones((3, 5), np.uint8)
"""What the network is shown around a cell. Without enough of a line it finds none of it."""

_MIN_CORE_PX = 3
_UNCLIP_RATIO = 1.5
"""A line reaches beyond its core by this many times the core's area over its perimeter."""


@dataclass(frozen=True, slots=True)
class TextMap:
    """The detector's probabilities for a picture at one scale, padded to whole cells."""

    levels: NDArray[np.uint8]
    scale: float

    def boxes(self) -> list[Box]:
        """A box around each line. RapidOCR's code for this takes as long to import as 15 photos."""
        cores = _dilated((self.levels > _LINE_LEVEL).view(np.uint8), np.ones((2, 2), np.uint8))
        contours, _ = cv2.findContours(cores, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        boxes = []
        for centre, (width, height), angle in map(cv2.minAreaRect, contours):
            core = cv2.boxPoints((centre, (width, height), angle))
            if min(width, height) >= _MIN_CORE_PX and self._mean_level(core) >= _BOX_LEVEL:
                growth = _UNCLIP_RATIO * width * height / (width + height)
                corners = cv2.boxPoints((centre, (width + growth, height + growth), angle))
                inside = np.rint(_from_top_left(corners)).clip(0, self.levels.shape[::-1])
                boxes.append(np.asarray(inside / self.scale, np.float32))
        return boxes

    def _mean_level(self, corners: NDArray[Any]) -> float:
        points = corners.clip(0).astype(np.int32)
        x, y, width, height = cv2.boundingRect(points)
        levels = self.levels[y : y + height, x : x + width]
        mask = cv2.fillConvexPoly(np.zeros_like(levels), points - np.array((x, y), np.int32), 1)
        return cv2.mean(levels, mask)[0]

    def erase(self, boxes: Sequence[Box]) -> None:
        """Forget the text in these boxes, which has been read."""
        for box in boxes:
            cv2.fillConvexPoly(self.levels, np.rint(box * self.scale).astype(np.int32), 0)

    def traces(self, scale: float, faint_share: float) -> Cells:
        """The cells that deserve a closer look, in the picture at a larger `scale`.

        Print that is far too small to be found still lifts the probability a little above zero.
        So does texture, so such places are added for at most `faint_share` of the picture.
        """
        peaks = _peaks(self.levels, _TRACE_PX)
        least = _TRACE_LEVEL
        if faint_share and len(weak := peaks[peaks <= _TRACE_LEVEL]):
            least = max(_FAINT_LEVEL, float(np.quantile(weak, 1 - faint_share)))
        ratio = _TRACE_PX * scale / self.scale / CELL_PX
        return _dilated(_rescaled(peaks > least, ratio), _LINE_CONTEXT)


class Detector:
    def __init__(self, file: Path) -> None:
        self._network = Network(file)

    def map(
        self, pixels: Pixels, scale: float, seeds: Cells | None = None, read: Sequence[Box] = ()
    ) -> TextMap:
        """Map the whole picture, or only the text in the cells of `seeds`.

        Where text runs to the edge of what was examined, it is followed into the next cells. The
        text in the boxes of `read` is left out.
        """
        scaled = _resized(pixels, scale)
        rows, columns = (-(-side // CELL_PX) for side in scaled.shape[:2])
        found = TextMap(np.zeros((rows * CELL_PX, columns * CELL_PX), np.uint8), scale)
        examined = np.zeros((rows, columns), np.uint8)
        wanted = 1 - examined if seeds is None else seeds[:rows, :columns]
        while wanted.any():
            for down, across in _tiles(wanted):
                area = _in_pixels(down), _in_pixels(across)
                levels = found.levels[area]
                np.maximum(levels, self._levels(scaled[area], levels.shape), out=levels)
                examined[down, across] = 1
            found.erase(read)
            wanted = _dilated(_cut_lines(found.levels, examined), _LINE_CONTEXT)
        return found

    def _levels(self, pixels: Pixels, shape: tuple[int, ...]) -> NDArray[np.uint8]:
        below, beside = shape[0] - pixels.shape[0], shape[1] - pixels.shape[1]
        padded = cv2.copyMakeBorder(pixels, 0, below, 0, beside, cv2.BORDER_REPLICATE)
        return np.asarray(self._network(np.asarray(padded, np.uint8))[0] * 255 + 0.5, np.uint8)


def _from_top_left(corners: NDArray[Any]) -> NDArray[Any]:
    """The clockwise corners of a rectangle, starting with the side that runs most to the right."""
    dx, dy = (np.roll(corners, -1, axis=0) - corners).T
    return np.roll(corners, -np.abs(np.arctan2(dy, dx)).argmin(), axis=0)


def _resized(pixels: Pixels, scale: float) -> Pixels:
    if scale == 1:
        return pixels
    size = [max(1, round(side * scale)) for side in pixels.shape[1::-1]]
    method = cv2.INTER_AREA if scale < 0.5 else cv2.INTER_LINEAR  # which is faster, but aliases
    return np.asarray(cv2.resize(pixels, size, interpolation=method), np.uint8)


def _peaks(levels: NDArray[np.uint8], cell_px: int) -> NDArray[np.uint8]:
    """The highest level in each square of this side."""
    rows, columns = (side // cell_px for side in levels.shape)
    peaks = levels.reshape(rows, cell_px, -1).max(axis=1).reshape(rows, columns, -1).max(axis=2)
    return np.asarray(peaks, np.uint8)


def _rescaled(flags: NDArray[np.bool_], ratio: float) -> Cells:
    """The cells that hold the centre of a flagged square, whose side is `ratio` cells."""
    rows, columns = np.nonzero(flags)
    cells = np.zeros([int(side * ratio) + 1 for side in flags.shape], np.uint8)
    cells[((rows + 0.5) * ratio).astype(int), ((columns + 0.5) * ratio).astype(int)] = 1
    return cells


def _dilated(cells: Cells, shape: Cells) -> Cells:
    return np.asarray(cv2.dilate(cells, shape), np.uint8)


def _cut_lines(levels: NDArray[np.uint8], examined: Cells) -> Cells:
    """The cells that hold part of a line, and lie next to a cell that has not been examined."""
    bordering = _dilated(1 - examined, _NEIGHBOURS)
    return (_peaks(levels, CELL_PX) > _BOX_LEVEL) & bordering


def _tiles(cells: Cells) -> Iterator[tuple[slice, slice]]:
    """Rectangles of cells, none larger than a tile, that cover each group of flagged cells."""
    _, groups, bounds, _ = cv2.connectedComponentsWithStats(cells, connectivity=4)
    for group, (left, top, width, height, _) in enumerate(bounds[1:].tolist(), start=1):
        for down in _spans(top, height):
            for across in _spans(left, width):
                x, y, w, h = cv2.boundingRect((groups[down, across] == group).astype(np.uint8))
                if w:
                    x, y = x + across.start, y + down.start
                    yield slice(y, y + h), slice(x, x + w)


def _spans(start: int, length: int) -> list[slice]:
    end = start + length
    starts = range(start, max(start + 1, end - _OVERLAP_CELLS), _TILE_CELLS - _OVERLAP_CELLS)
    return [slice(each, min(each + _TILE_CELLS, end)) for each in starts]


def _in_pixels(cells: slice) -> slice:
    return slice(cells.start * CELL_PX, cells.stop * CELL_PX)
