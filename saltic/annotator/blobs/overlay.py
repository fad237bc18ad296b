"""Drawing regions on a picture, whichever annotator found them."""

import colorsys
import zlib
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from saltic.records import Pixels, Region, Ring

_CONCEPT_PAINTS = {
    "cloud": "#e1bee7",
    "dirt": "#8d5524",
    "flower": "#ff4081",
    "lawn": "#aeea00",
    "manmade": "#ff3d00",
    "sky": "#40c4ff",
    "snow": "#b2ffff",
    "tan-ground": "#ffd54f",
    "tarmac": "#9575cd",
    "tree": "#00a040",
    "vegetation": "#1de9b6",
    "water": "#2962ff",
    "animal-fur": "#ff9100",
    "fleshtone": "#ffab91",
}
_TINT = 0.35


def overlay(pixels: Pixels, found: Sequence[Region]) -> Pixels:
    """Return a copy of a picture of any size, with each region tinted, outlined and named."""
    canvas = Image.fromarray(pixels)
    draw, scale = ImageDraw.Draw(canvas), max(max(canvas.size) / 400, 0.8)
    font = ImageFont.load_default(round(12 * scale))
    captions = []
    for region in found:
        paint = paint_of(region.name)
        inside = filled(region.outline, canvas.size)
        canvas.paste(paint, mask=Image.fromarray(inside * np.uint8(255 * _TINT)))
        for ring in _in_pixels(region.outline, canvas.size):
            draw.polygon(ring.ravel().tolist(), outline=paint, width=round(scale))
        depth = cv2.distanceTransform(np.pad(inside, 1).view(np.uint8), cv2.DIST_L1, 3)
        captions.append((cv2.minMaxLoc(depth)[3], f"{region.name} {region.confidence:.0%}"))
    for (x, y), text in captions:
        half_width, half_height = font.getlength(text) / 2 + scale, 8 * scale
        place = (
            min(max(x, half_width), canvas.width - half_width),
            min(max(y, half_height), canvas.height - half_height),
        )
        draw.text(place, text, "white", font, "mm", stroke_width=1.5 * scale, stroke_fill="black")
    return np.asarray(canvas)


def filled(outline: Sequence[Ring], size: tuple[int, int]) -> NDArray[np.bool_]:
    """Return a mask of the pixels inside an outline, for a picture of (width, height)."""
    inside = np.zeros(size[::-1], np.uint8)
    cv2.fillPoly(inside, _in_pixels(outline, size), 1)
    return inside.view(np.bool_)


def paint_of(name: str) -> str:
    """Return the colour, as #rrggbb, in which regions of this name are drawn."""
    rgb = colorsys.hsv_to_rgb(zlib.crc32(name.encode()) % 360 / 360, 0.8, 1)
    return _CONCEPT_PAINTS.get(name, "#" + bytes(round(255 * part) for part in rgb).hex())


def _in_pixels(outline: Sequence[Ring], size: tuple[int, int]) -> list[NDArray[np.int32]]:
    return [(np.array(ring) * np.subtract(size, 1)).round().astype(np.int32) for ring in outline]
