"""Reading all the text in a picture, from coarse to fine.

A first look takes in the whole picture at a small scale. Large lines are read at once. Each closer
look is only at the places where the last one saw signs of text that it could not read, so a photo
without text costs little more than the first. Lines are always read from the full-size pixels.

The constants were set on a third of ICDAR's born-digital images and on COCO photos.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from saltic.annotator.ocr.detection import Box, Detector
from saltic.annotator.ocr.models import ModelFiles
from saltic.annotator.ocr.reading_order import reading_order
from saltic.annotator.ocr.recognition import Reading, Recognizer, sides
from saltic.records import Pixels, TextLine

MAX_LINES = 3_000
"""A broadsheet page has about 1,500. The limit keeps a picture's time within a worker's."""

_SMALL_PICTURE_PIXELS = 160_000
_FIRST_SCALES = 0.25, 0.75
_FIRST_LOOK_PIXELS = 360_000
_ENLARGEMENT = 1.5

_FAINT_SHARE = 0.03
"""How much of a picture may get a second look on faint evidence."""

# A line is finished before the closest look if it has this height in pixels there, and reads with
# this confidence. A box from a reduced picture is less exact, so more is asked of it.
_FINISHED_IF_REDUCED, _FINISHED = (28, 0.99), (18, 0.95)

_MIN_CONFIDENCE = 0.85
_MIN_CONFIDENCE_IF_LOST = 0.9
"""For a line that the first look found and no closer one did, as happens to large, soft letters."""
_LOST_SHARE = 0.3
"""A line is lost if less than this share of its box is covered by lines that were read."""

_CONVINCING = {0: math.inf, 1: math.inf, 2: 0.98, 3: 0.92}
"""Windows and branches read as a letter or two. So a picture has text only if one of its lines has
more letters than these, or has the confidence that is given here for its number of letters."""


@dataclass(frozen=True, slots=True)
class Reader:
    detector: Detector
    recognizer: Recognizer

    @classmethod
    def load(cls, files: ModelFiles) -> Self:
        return cls(Detector(files.detector), Recognizer(files.recognizer))

    def read(self, pixels: Pixels) -> tuple[TextLine, ...]:
        readings = self._readings(pixels)
        if not any(map(_is_convincing, readings)):
            return ()
        order = reading_order(np.array([each.box for each in readings]))
        return tuple(_line(readings[index], pixels) for index in order)

    def _readings(self, pixels: Pixels) -> list[Reading]:
        first, *closer = _scales(pixels.shape[0] * pixels.shape[1])
        found = self.detector.map(pixels, first)
        boxes = first_boxes = found.boxes()
        faint_share = _FAINT_SHARE
        readings: list[Reading] = []

        def read(boxes: list[Box], confidence: float) -> None:
            for box in boxes[: MAX_LINES - len(readings)]:
                reading = self.recognizer.read(pixels, box)
                if reading.confidence >= confidence and reading.text:
                    readings.append(reading)

        for scale in closer:
            height_px, sure = _FINISHED_IF_REDUCED if found.scale < 1 else _FINISHED
            read([box for box in boxes if min(sides(box)) * found.scale >= height_px], sure)
            finished = [each.box for each in readings]
            found.erase(finished)
            seeds, faint_share = found.traces(scale, faint_share), 0
            if not seeds.any():
                break
            found = self.detector.map(pixels, scale, seeds, finished)
            boxes = found.boxes()
        else:
            read(boxes, _MIN_CONFIDENCE)
        read(_uncovered(first_boxes, [each.box for each in readings]), _MIN_CONFIDENCE_IF_LOST)
        return readings


def _uncovered(boxes: list[Box], others: list[Box]) -> list[Box]:
    """Those boxes that the others leave mostly free, each taken as its upright bounds."""
    if not (boxes and others):
        return boxes
    starts, ends = np.min(others, axis=1), np.max(others, axis=1)

    def covered_share(box: Box) -> float:
        overlaps = np.minimum(ends, box.max(axis=0)) - np.maximum(starts, box.min(axis=0))
        return float(overlaps.clip(0).prod(axis=1).sum() / max(np.ptp(box, axis=0).prod(), 1))

    return [box for box in boxes if covered_share(box) < _LOST_SHARE]


def _scales(area: int) -> list[float]:
    """The scales at which to look at a picture of this many pixels."""
    if area <= _SMALL_PICTURE_PIXELS:
        return [1, _ENLARGEMENT]
    least, most = _FIRST_SCALES
    scales = [min(max(math.sqrt(_FIRST_LOOK_PIXELS / area), least), most)]
    while scales[-1] < 1:
        scales.append(min(2 * scales[-1], _ENLARGEMENT))
    return scales


def _is_convincing(reading: Reading) -> bool:
    return reading.confidence >= _CONVINCING.get(sum(map(str.isalnum, reading.text)), 0)


def _line(reading: Reading, pixels: Pixels) -> TextLine:
    corners = (reading.box / pixels.shape[1::-1]).clip(0, 1).round(4)
    outline = tuple((x, y) for x, y in corners.tolist())
    return TextLine(reading.text, round(reading.confidence, 3), (outline,), reading.spaces)
