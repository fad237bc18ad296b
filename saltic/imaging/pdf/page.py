"""What is drawn on a page, and where."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import pypdfium2 as pdfium
from pypdfium2 import raw

from saltic.errors import PictureError
from saltic.imaging.limits import TOO_LARGE

MAX_OBJECTS = 1_000_000
"""A detailed map has a few hundred thousand."""


class Box(NamedTuple):
    """A rectangle in points, on the page as it is shown. Heights count from its bottom edge."""

    left: float
    bottom: float
    right: float
    top: float

    @classmethod
    def around(cls, boxes: Iterable[Self]) -> Self:
        lefts, bottoms, rights, tops = zip(*boxes, strict=True)
        return cls(min(lefts), min(bottoms), max(rights), max(tops))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def gaps_to(self, other: Self) -> tuple[float, float]:
        """The space between two boxes, across and down. It is negative where they overlap."""
        across = max(self.left, other.left) - min(self.right, other.right)
        return across, max(self.bottom, other.bottom) - min(self.top, other.top)

    def share_of(self, other: Self) -> float:
        """How much of `other` this covers, from 0 to 1."""
        across, down = self.gaps_to(other)
        area = other.width * other.height
        return min(across, 0) * min(down, 0) / area if area else 0.0


@dataclass(frozen=True, slots=True, eq=False)
class Drawn:
    """An image, a run of text, a path or a shading."""

    object: Any
    matrix: Any
    """From the object's own coordinates to those of `Box`."""
    box: Box

    @property
    def font_size(self) -> float:
        return float(self.object.get_font_size() * math.hypot(self.matrix.c, self.matrix.d))


class Page:
    """A page's objects by kind, in the order of drawing, including those inside forms."""

    def __init__(self, page: Any) -> None:
        self.pdfium = page
        self.box = Box(0, 0, *page.get_size())
        self.images: list[Drawn] = []
        self.texts: list[Drawn] = []
        self.shapes: list[Drawn] = []
        left, bottom, right, top = page.get_bbox()
        turned = pdfium.PdfMatrix().rotate(page.get_rotation())
        corner = turned.on_rect(left, bottom, right, top)[:2]
        self._upright = turned.translate(-corner[0], -corner[1])
        self._collect()

    def text_in(self, box: Box, text_page: Any) -> str:
        a, b, c, d, e, f = self._upright.get()
        stored = pdfium.PdfMatrix().translate(-e, -f).multiply(pdfium.PdfMatrix(a, c, b, d))
        return str(text_page.get_text_bounded(*stored.on_rect(*box)))

    def _collect(self) -> None:
        kinds = {raw.FPDF_PAGEOBJ_IMAGE: self.images, raw.FPDF_PAGEOBJ_TEXT: self.texts}
        placements = [self._upright]  # of the page, and of each form that is open
        for count, each in enumerate(self.pdfium.get_objects()):
            if count == MAX_OBJECTS:
                raise PictureError(TOO_LARGE, f"it draws over {MAX_OBJECTS:,} objects")
            outer = placements[each.level]
            has_matrix = each.type != raw.FPDF_PAGEOBJ_SHADING
            matrix = each.get_matrix().multiply(outer) if has_matrix else outer
            if each.type == raw.FPDF_PAGEOBJ_FORM:
                placements[each.level + 1 :] = [matrix]
                continue
            box = Box(*outer.on_rect(*each.get_bounds()))
            if max(box.gaps_to(self.box)) <= 0:
                kinds.get(each.type, self.shapes).append(Drawn(each, matrix, box))
