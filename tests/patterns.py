"""Drawn pictures of three classes, for teaching with SURF."""

import cv2
import numpy as np

from saltic.imaging import encode

CLASSES = ("bars", "dots", "rings")


def drawn(name, seed, side_px=160):
    random = np.random.default_rng([CLASSES.index(name), seed])
    paper = {"bars": (225, 200, 150), "dots": (150, 200, 235), "rings": (60, 110, 70)}[name]
    pixels = np.full((side_px, side_px, 3), paper + random.integers(-15, 15, 3), np.uint8)
    for x, y, size in random.integers([0, 0, 4], [side_px, side_px, 9], (25, 3)).tolist():
        if name == "bars":
            cv2.line(pixels, (x, y - 25), (x, y + 25), (110, 30, 20), size // 2)
        elif name == "dots":
            cv2.circle(pixels, (x, y), size, (20, 30, 110), cv2.FILLED)
        else:
            cv2.circle(pixels, (x, y), 3 * size, (240, 240, 200), 2)
    return pixels


def filed(folder, classes=CLASSES, seeds=range(4)):
    """A folder of examples, with a subfolder for each class."""
    for name in classes:
        (folder / name).mkdir(parents=True)
        for seed in seeds:
            (folder / name / f"{seed}.png").write_bytes(encode(drawn(name, seed), "png"))
    return folder
