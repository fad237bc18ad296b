"""Gradients, by which aligned pictures are compared whatever their tones and their sharpness."""

import cv2
import numpy as np

from saltic.imaging.relatives.alignment import Levels

BASE_BLUR_PX = 0.8
_BLUR_STEP = 1.5
_MAX_BLUR_SHARE = 0.05


def of(picture: Levels, blur_px: float = BASE_BLUR_PX) -> Levels:
    """The slopes across and down, in gray levels a pixel, of shape (2, height, width)."""
    smooth = cv2.GaussianBlur(picture, (0, 0), blur_px)
    return np.array([cv2.Sobel(smooth, -1, x, 1 - x, scale=1 / 8) for x in (1, 0)])


def equally_sharp(ours: Levels, theirs: Levels) -> tuple[Levels, Levels]:
    """The gradients of both, with the sharper one blurred for as long as that makes them agree.

    The other is left alone, since any two landscapes agree once both are blurred.
    """
    first, second = of(ours), of(theirs)
    pairs = (_softened(ours, first, second), second), (first, _softened(theirs, second, first))
    return max(pairs, key=lambda pair: _cosine(*pair))


def correlated(first: Levels, second: Levels, window_px: int) -> tuple[Levels, Levels]:
    """Around each pixel, the energy of each of two gradients, and their correlation.

    That has no sign, since new colours may swap light and dark.
    """
    *energies, product = (
        cv2.blur(a[0] * b[0] + a[1] * b[1], (window_px, window_px))
        for a, b in ((first, first), (second, second), (first, second))
    )
    floored = np.maximum(energies, 1e-4, dtype=np.float32)
    return floored, np.abs(product) / np.sqrt(floored[0] * floored[1])


def _softened(picture: Levels, gradient: Levels, other: Levels) -> Levels:
    blur_px = BASE_BLUR_PX * _BLUR_STEP
    while blur_px < _MAX_BLUR_SHARE * max(picture.shape):
        tried = of(picture, blur_px)
        if _cosine(tried, other) <= _cosine(gradient, other):
            break
        gradient, blur_px = tried, blur_px * _BLUR_STEP
    return gradient


def _cosine(first: Levels, second: Levels) -> float:
    lengths = np.sqrt(np.vdot(first, first)) * np.sqrt(np.vdot(second, second))
    return float(abs(np.vdot(first, second)) / (lengths + 1e-6))
