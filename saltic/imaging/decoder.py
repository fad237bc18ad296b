"""The one function through which every annotator sees pictures."""

import threading
from collections.abc import Iterable

import numpy as np

from saltic.imaging.readers import as_picture_errors, open_source
from saltic.imaging.source import Source
from saltic.records import Pixels

# A panorama or a banner is reduced further, so that no picture costs many times the usual.
MAX_ELONGATION = 8

_DECODING = threading.BoundedSemaphore(2)
"""Limits how many threads decode at once, since a large picture takes hundreds of megabytes."""


def decode(data: bytes, side_px: int | None = None) -> Pixels:
    """The picture, reduced until its shorter side is `side_px`, or whole if that is None.

    The longer side is kept within `MAX_ELONGATION` times `side_px`. Only drawings (SVG) are ever
    enlarged. JPEG is decoded at the smallest of 1/8, 1/4, 1/2 and full scale that is large enough,
    and an antialiasing bilinear filter does the rest. The array is read-only.

    Raises `PictureError`, and nothing else.
    """
    return Decoder(data)(side_px)


def decode_at(data: bytes, sides_px: Iterable[int]) -> dict[int, Pixels]:
    """The picture as `decode` gives it for each of these shorter sides."""
    decoder = Decoder(data)
    return {side_px: decoder(side_px) for side_px in sorted(set(sides_px))}


class Decoder:
    """`decode` for one file at several sizes, which share the work wherever the pixels allow.

    It keeps the last pixels that it decoded. For most formats those are the whole picture.
    """

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._opened: tuple[str, Source] | None = None

    def has_decoded(self, side_px: int | None) -> bool:
        """Whether the picture at this size needs only resizing."""
        return bool(self._opened and self._opened[1].can_render(_scale(self._opened[1], side_px)))

    def __call__(self, side_px: int | None) -> Pixels:
        with _DECODING:
            if not (self._opened and self.has_decoded(side_px)):
                self._opened = open_source(self._data)
            name, source = self._opened
            with as_picture_errors(name):
                return np.asarray(source.render(_scale(source, side_px)))


def _scale(source: Source, side_px: int | None) -> float:
    return side_px / max(min(source.size), max(source.size) / MAX_ELONGATION) if side_px else 1
