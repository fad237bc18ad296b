"""Whether two stored pictures are relatives, by a series of tests, the cheapest first."""

import functools
from collections.abc import Callable
from dataclasses import astuple, replace
from typing import Literal

import cv2
import numpy as np

from saltic.imaging.decoder import decode
from saltic.imaging.inspection import THUMBNAIL_HEIGHT_PX
from saltic.imaging.relatives import alignment, graphics, losses
from saltic.imaging.relatives.agreement import Overlap, inside_frames
from saltic.imaging.relatives.alignment import Gray, Keypoints, Placement
from saltic.imaging.relatives.kinship import Kinship
from saltic.records import Pixels

_CACHED_KEYPOINTS = 2_048  # of up to 40 kB each
_CACHED_THUMBNAILS = 64
_CACHED_ORIGINALS = 16
_ORIGINAL_SIDE_PX = 800
_COARSE_AREA_PX = 40_000
_FINE_AREA_PX = 900_000  # at which the digits of a typed page can be told apart
_MOST_PLACEMENTS = 3
# What two pictures share must be this much of the one, and of the other. A logo is less.
_MIN_SHARES = 0.15, 0.4
_SNAP_SHARE = 0.01


class Comparer:
    """Compares pictures by their ids, and caches what it made of the latest."""

    def __init__(self, read: Callable[[Literal["originals", "thumbnails"], str], bytes]) -> None:
        cv2.setNumThreads(1)  # each core has a process of its own
        self._thumbnail = functools.lru_cache(_CACHED_THUMBNAILS)(
            lambda id_: decode(read("thumbnails", id_), THUMBNAIL_HEIGHT_PX)
        )
        self._original = functools.lru_cache(_CACHED_ORIGINALS)(
            lambda id_: _gray(decode(read("originals", id_), _ORIGINAL_SIDE_PX))
        )
        self._keypoints = functools.lru_cache(_CACHED_KEYPOINTS)(
            lambda id_: Keypoints.of(_gray(self._thumbnail(id_)))
        )

    def kinship(self, ours: str, theirs: str, *, in_place: bool = False) -> Kinship | None:
        """None unless one is an edit of the other, or both are edits of a third.

        With `in_place` they are also tried edge to edge, which needs no keypoints.
        """
        found = alignment.placements(self._keypoints(ours), self._keypoints(theirs))
        tried = [*map(_snapped, found[:_MOST_PLACEMENTS]), *alignment.IN_PLACE * in_place]
        for placement in filter(_is_large, dict.fromkeys(tried)):
            colored = self._thumbnail(ours), self._thumbnail(theirs)
            grays = _gray(colored[0]), _gray(colored[1])
            if not (cuts := alignment.overlap(*grays, placement, _COARSE_AREA_PX)):
                continue
            shared = Overlap(*inside_frames(*cuts))
            if agreement := shared.agreement():
                kinship = Kinship(agreement, losses.lesser(colored, grays, placement, shared))
                if any(map(graphics.is_plain, cuts)):
                    return self._as_graphics(ours, theirs, placement, kinship)
                return kinship
        return None

    def _as_graphics(
        self, ours: str, theirs: str, placement: Placement, kinship: Kinship
    ) -> Kinship | None:
        """Tell an edited graphic from the next in its series, which takes the originals."""
        originals = self._original(ours), self._original(theirs)
        cuts = alignment.overlap(*originals, placement, _FINE_AREA_PX)
        if not (cuts and any(map(graphics.is_graphic, cuts))):
            return kinship
        in_place = placement in alignment.IN_PLACE
        shared = Overlap(cuts[0] if in_place else alignment.refined(*cuts), cuts[1])
        if graphics.is_altered(shared, may_be_marked=in_place):
            return None
        details = list(zip(map(graphics.detail, originals), (ours, theirs), strict=True))
        return replace(kinship, follower=details.index(min(details)))


def _gray(pixels: Pixels) -> Gray:
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)


def _snapped(placement: Placement) -> Placement:
    """Keypoints are a little off, so what is nearly edge to edge is taken to be so."""
    for exact in alignment.IN_PLACE:
        if np.allclose(astuple(placement), astuple(exact), atol=_SNAP_SHARE):
            return exact
    return placement


def _is_large(placement: Placement) -> bool:
    shares = np.ptp(placement.shared(), axis=2).prod(axis=1)
    return bool((np.sort(shares) >= _MIN_SHARES).all())
