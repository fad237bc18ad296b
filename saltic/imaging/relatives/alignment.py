"""Finding where one picture lies in another, by matching SIFT keypoints (Lowe, 2004).

Edits scale, shift and mirror a picture. They seldom turn it, while a hand-held camera always does,
so no rotation is allowed for.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Self, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

Gray: TypeAlias = NDArray[np.uint8]
Levels: TypeAlias = NDArray[np.float32]
Flags: TypeAlias = NDArray[np.bool_]
Points: TypeAlias = NDArray[np.complex128]

# Keypoints are found in about this many pixels: so few that a blurred version has the same ones.
_AREA_PX = 18_000
_MOST_KEYPOINTS = 250
_MIN_CONTRAST = 0.01  # a quarter of OpenCV's default, for fog and snow
_RATIO = 0.85  # Lowe's test: how much nearer the best match is than the next
_MOST_MATCHES = 40
_MIN_INLIERS = 4
_MAX_TURN_DEGREES = 25
_MAX_SCALE_ERROR = 0.4
_TOLERANCE_PX = 2
_MIN_OVERLAP_PX = 16
_REFINING_PX = 400
_REFINING_STOPS = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 1e-4
# A mirror reverses a descriptor's rows of cells, and its eight directions.
_MIRRORED = np.arange(128).reshape(4, 4, 8)[::-1][..., -np.arange(8)].ravel()


@dataclass(frozen=True, slots=True)
class Placement:
    """The box that one picture covers in another, in shares of that other's width and height.

    It may reach beyond 0 and 1. If the picture is mirrored, `width` is negative, and `left` is
    where its own left edge lies.
    """

    left: float = 0
    top: float = 0
    width: float = 1
    height: float = 1

    def shared(self) -> NDArray[np.float64]:
        """What both show: (top, bottom) and (left, right) in the one, unmirrored, and the other."""
        lengths = np.array([[self.height], [abs(self.width)]])
        starts = np.array([[self.top], [self.left + min(self.width, 0)]])
        in_other = np.clip(starts + lengths * [0, 1], 0, 1)
        return np.array([(in_other - starts) / lengths, in_other]).clip(0, 1)


IN_PLACE = Placement(), Placement(left=1, width=-1)


@dataclass(frozen=True, slots=True)
class Keypoints:
    """A point is x + iy, in a reduced picture whose far corner is `extent`."""

    extent: complex
    points: Points
    sizes: NDArray[np.float64]
    degrees: NDArray[np.float64]
    descriptors: NDArray[np.uint8]

    @classmethod
    def of(cls, picture: Gray) -> Self:
        scale = math.sqrt(_AREA_PX / picture.size)
        height, width = (max(1, round(side * scale)) for side in picture.shape)
        small = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
        sift = cv2.SIFT.create(_MOST_KEYPOINTS, 3, _MIN_CONTRAST, 10, 1.6, cv2.CV_8U, True)
        found, descriptors = sift.detectAndCompute(small, None)
        x, y, sizes, degrees = np.array([(*e.pt, e.size, e.angle) for e in found]).reshape(-1, 4).T
        described = np.asarray(descriptors if found else [], np.uint8).reshape(-1, 128)
        return cls(complex(width, height), x + 0.5 + 1j * (y + 0.5), sizes, degrees, described)

    def mirrored(self) -> Self:
        points, degrees = self.extent.real - self.points.conj(), 180 - self.degrees
        return type(self)(self.extent, points, self.sizes, degrees, self.descriptors[:, _MIRRORED])


def placements(ours: Keypoints, theirs: Keypoints) -> list[Placement]:
    """The places that our picture may have in theirs, the best supported first.

    There can be several, as when two crops of a photo bear one logo in the same corner.
    """
    found = []
    for is_mirrored, keypoints in enumerate((ours, ours.mirrored())):
        for support, scale, shift in _fits(*_matches(keypoints, theirs)):
            left, width = np.array([shift.real, scale * ours.extent.real]) / theirs.extent.real
            top, height = np.array([shift.imag, scale * ours.extent.imag]) / theirs.extent.imag
            left, width = (left + width, -width) if is_mirrored else (left, width)
            found.append((support, Placement(left, top, width, height)))
    return [placement for _, placement in sorted(found, key=lambda each: -each[0])]


def overlap(
    ours: Gray, theirs: Gray, placement: Placement, area_px: int
) -> tuple[Levels, Levels] | None:
    """What both pictures show, cut from each at one size. None if that is a mere sliver.

    The size is that which it has in the coarser picture, or `area_px` if that is less.
    """
    pictures = ours[:, ::-1] if placement.width < 0 else ours, theirs
    boxes = placement.shared() * np.reshape([ours.shape, theirs.shape], (2, 2, 1))
    sides = np.ptp(boxes, axis=2).min(axis=0)
    if sides.min() < _MIN_OVERLAP_PX:
        return None
    height, width = np.ceil(sides * min(1, math.sqrt(area_px / sides.prod())) - 0.5).astype(int)
    cuts = []
    for picture, ((top, bottom), (left, right)) in zip(pictures, boxes, strict=True):
        box = left, top, right, bottom
        cut = Image.fromarray(picture).resize((width, height), Image.Resampling.BILINEAR, box)
        cuts.append(np.asarray(cut, np.float32))
    return cuts[0], cuts[1]


def refined(ours: Levels, theirs: Levels) -> Levels:
    """Our half of an overlap, moved by the pixel or two that keypoints leave in doubt.

    This maximises the enhanced correlation coefficient (Evangelidis and Psarakis, 2008).
    """
    step = math.ceil(max(ours.shape) / _REFINING_PX)
    moving, fixed = (cv2.blur(each, (step, step))[::step, ::step] for each in (ours, theirs))
    warp = np.eye(2, 3, dtype=np.float32)
    with suppress(cv2.error):  # which says that it did not converge
        _, found = cv2.findTransformECC(fixed, moving, warp, cv2.MOTION_AFFINE, _REFINING_STOPS)
        flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, ours.shape[::-1]
        moved = cv2.warpAffine(ours, found * [1, 1, step], size, None, flags, cv2.BORDER_REPLICATE)
        return np.asarray(moved, np.float32)
    return ours


def _matches(ours: Keypoints, theirs: Keypoints) -> tuple[Points, Points, NDArray[np.float64]]:
    """The clearest matches: our points, their points, and how much larger theirs are."""
    if min(len(ours.points), len(theirs.points)) < _MIN_INLIERS:
        return ours.points[:0], ours.points[:0], ours.sizes[:0]
    distances = np.sqrt(np.maximum(1 - _rooted(ours) @ _rooted(theirs).T, 1e-6))
    each, nearest = np.arange(len(distances)), distances.argmin(axis=1)
    least = distances[each, nearest]
    distances[each, nearest] = np.inf
    ratios = least / distances.min(axis=1)
    turns = np.abs((ours.degrees - theirs.degrees[nearest] + 180) % 360 - 180)
    clear = np.flatnonzero((ratios < _RATIO) & (turns < _MAX_TURN_DEGREES))
    # A spot with two main directions has a keypoint for each.
    clear = clear[np.unique(ours.points[clear], return_index=True)[1]]
    clear = clear[ratios[clear].argsort(kind="stable")[:_MOST_MATCHES]]
    matched = nearest[clear]
    return ours.points[clear], theirs.points[matched], theirs.sizes[matched] / ours.sizes[clear]


def _rooted(keypoints: Keypoints) -> NDArray[np.float32]:
    """RootSIFT (Arandjelović and Zisserman, 2012), which has unit length."""
    values = keypoints.descriptors.astype(np.float32)
    return np.asarray(np.sqrt(values / np.maximum(values.sum(axis=1, keepdims=True), 1)))


def _fits(
    ours: Points, theirs: Points, growths: NDArray[np.float64]
) -> Iterator[tuple[int, float, complex]]:
    """Yield each scale and shift that enough matches agree on, after the number that do.

    This is RANSAC with every pair of matches as a sample, so nothing is left to chance.
    """
    while len(ours) >= _MIN_INLIERS:
        first, second = np.triu_indices(len(ours), 1)
        scales = np.abs(theirs[first] - theirs[second]) / np.abs(ours[first] - ours[second])
        shifts = theirs[first] - scales * ours[first]
        errors = np.abs(scales[:, None] * ours + shifts[:, None] - theirs)
        misfits = scales[:, None] / growths
        agreeing = (errors < _TOLERANCE_PX) & (np.abs(misfits - 1) < _MAX_SCALE_ERROR)
        inliers = agreeing[agreeing.sum(axis=1).argmax()]
        if inliers.sum() < _MIN_INLIERS:
            return
        here, there = ours[inliers], theirs[inliers]
        centred = here - here.mean()
        scale = float((np.vdot(centred, there) / np.vdot(centred, centred)).real)
        yield len(here), scale, complex(there.mean() - scale * here.mean())
        ours, theirs, growths = ours[~inliers], theirs[~inliers], growths[~inliers]
