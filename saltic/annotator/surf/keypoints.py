"""The picture vector of Anees, Kumar and Sreeraj, "Automatic Image Annotation Using SURF
Descriptors": the strongest keypoints, reduced by Rayleigh estimation.

The paper gives neither the number of points nor the estimator. docs/teaching.md has the reading.
"""

import cv2
import numpy as np
from mahotas.features import surf

from saltic.records import Pixels, Vectors

STRONGEST_POINTS = 200
"""Chosen by cross-validation on the training photos of the ten classes."""

MIN_SIDE_PX = 24
"""No descriptor window fits in a narrower picture."""


def strongest(pixels: Pixels, count: int = STRONGEST_POINTS) -> np.ndarray:
    """Up to `count` rows of y, x, scale, strength, Laplacian, angle and a 64-value descriptor."""
    if min(pixels.shape[:2]) < MIN_SIDE_PX:
        return np.empty((0, 70))
    # mahotas drops points near the border after its own cut, so ask for more than are needed.
    points = surf.surf(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), max_points=4 * count)
    return np.asarray(points[np.argsort(-points[:, 3], kind="stable")[:count]])


def rayleigh_scales(samples: np.ndarray) -> Vectors:
    """Each column's maximum-likelihood Rayleigh scale: the root of half its mean square."""
    return np.asarray(np.sqrt((samples**2).mean(axis=0) / 2), np.float32)


def vector(pixels: Pixels) -> Vectors:
    """The picture's 64 Rayleigh scales, or zeros if it has no keypoints."""
    descriptors = strongest(pixels)[:, 6:]
    return rayleigh_scales(descriptors) if len(descriptors) else np.zeros(64, np.float32)
