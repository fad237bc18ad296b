"""How different two stored pictures are, by a series of tests, the cheapest first."""

import functools
import math
from collections.abc import Callable
from itertools import zip_longest
from typing import Literal, Protocol

from saltic.imaging.copies import frames, reduced, remaking
from saltic.imaging.copies.reduced import Sample, View
from saltic.imaging.readers import opened
from saltic.imaging.source import Size

_CACHED_THUMBNAILS = 512  # of about 100 kB each
_CACHED_ORIGINALS = 6  # of up to 100 MB, for the largest scans
# Originals up to three times this are read whole, as a resizer that leaves jaggies read them.
_MIN_VIEW_PX = 700


class Stored(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def size(self) -> Size: ...


class Comparer:
    """Measures differences: at most 1 for copies, and infinite for pictures that plainly differ.

    It caches the pictures that it decoded last.
    """

    def __init__(self, read: Callable[[Literal["originals", "thumbnails"], str], bytes]) -> None:
        self._thumbnail = functools.lru_cache(_CACHED_THUMBNAILS)(
            lambda id_, size: Sample.of(View.of(read("thumbnails", id_), max(size)), size)
        )
        self._original = functools.lru_cache(_CACHED_ORIGINALS)(
            lambda id_, side_px: View.of(read("originals", id_), side_px)
        )
        self._read = read
        self._is_sequence = functools.lru_cache(_CACHED_THUMBNAILS)(self._has_several_frames)

    def difference(self, lesser: Stored, better: Stored) -> float:
        size = reduced.common_size(lesser.size, rough=True)
        first, second = (self._thumbnail(each.id, size) for each in (lesser, better))
        if reduced.difference(first, second, lesser.size, rough=True) > 1:
            return math.inf
        if (difference := self.sequence_difference(lesser, better)) is not None:
            return difference
        return _full_difference(*(self._original(e.id, _side_px(lesser)) for e in (lesser, better)))

    def sequence_difference(self, lesser: Stored, better: Stored) -> float | None:
        """The largest difference between corresponding pages or frames. None for two stills."""
        sequences = [self._is_sequence(each.id) for each in (lesser, better)]
        if not all(sequences):
            return math.inf if any(sequences) else None
        files = (self._read("originals", each.id) for each in (lesser, better))
        worst = 0.0
        for copy, original in zip_longest(*(View.of_frames(f, _side_px(lesser)) for f in files)):
            if copy is None or original is None:
                return math.inf
            if (worst := max(worst, _full_difference(copy, original))) == math.inf:
                break
        return worst

    def crop_difference(self, lesser: Stored, better: Stored) -> float:
        """Compare `lesser` with the middle of `better`.

        This is done only at a reduced size, since the crop is not known to the pixel.
        """
        if (difference := self.sequence_difference(lesser, better)) is not None:
            return difference if difference <= 1 else math.inf
        narrowing = lesser.size[0] * better.size[1] / (lesser.size[1] * better.size[0])
        shares = min(1, narrowing), min(1, 1 / narrowing)
        side_px = round(max(reduced.common_size(lesser.size, rough=False)) / min(shares))
        crop, original = (self._original(each.id, side_px) for each in (lesser, better))
        difference = reduced.of_views(crop, original, shares)
        return difference if difference <= 1 else math.inf

    def _has_several_frames(self, id_: str) -> bool:
        data = self._read("originals", id_)
        with opened(data) as (format, source):
            return frames.is_sequence(format, source, data)


def _side_px(lesser: Stored) -> int:
    return max(_MIN_VIEW_PX, min(max(lesser.size), remaking.MAX_SIDE_PX))


def _full_difference(copy: View, original: View) -> float:
    if reduced.of_views(copy, original) > 1:
        return math.inf
    return remaking.difference(copy, original)
