"""Drawn pictures of the paper's size, whose blobs are known beforehand."""

import numpy as np

HEIGHT, WIDTH = 128, 192
BLUE, GREEN, RED, SILVER = (90, 160, 235), (50, 150, 40), (210, 30, 30), (170, 170, 170)


def flat(color, height=HEIGHT, width=WIDTH):
    return np.full((height, width, 3), color, np.uint8)


def stripes(angle_deg, period_px=10):
    """Grey stripes that run at this angle, clockwise from level."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    angle = np.radians(angle_deg)
    wave = np.sin(2 * np.pi * (y * np.cos(angle) - x * np.sin(angle)) / period_px)
    return np.repeat((135 + 70 * wave).astype(np.uint8)[..., None], 3, axis=2)


def speckle(first, second, share=0.4):
    chosen = np.random.default_rng(0).random((HEIGHT, WIDTH, 1)) < share
    return np.where(chosen, first, second).astype(np.uint8)


def with_patch(ground, patch, top, bottom, left, right):
    picture = ground.copy()
    picture[top:bottom, left:right] = patch[top:bottom, left:right]
    return picture
