"""Pictures that are drawn for the tests."""

import io

import numpy as np
import tifffile
from PIL import Image

RED, GREEN, BLUE, YELLOW = (220, 30, 30), (30, 180, 60), (30, 60, 220), (240, 220, 40)


def quarters(size=(96, 64)):
    """Red and green above, blue and yellow below, so that every turn and flip shows."""
    colors = np.array([[RED, GREEN], [BLUE, YELLOW]], np.uint8)
    return Image.fromarray(colors).resize(size, Image.Resampling.NEAREST)


def scene(seed, size=(400, 300)):
    """Detail at every scale, as in a photo."""
    chance = np.random.default_rng(seed)
    layers = (Image.fromarray(chance.integers(0, 256, (n, n, 3), np.uint8)) for n in (4, 16, 64))
    layers = [np.asarray(layer.resize(size, Image.Resampling.BICUBIC)) for layer in layers]
    return Image.fromarray(np.average(layers, 0, [4, 2, 1]).astype(np.uint8))


def saved(picture, format="JPEG", **options):
    file = io.BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()


def opened(data):
    return Image.open(io.BytesIO(data))


def gap(first, second):
    """The mean difference in levels, between two pictures or a picture and a colour."""
    return np.abs(np.asarray(first, float) - np.asarray(second, float)).mean()


def tiff(values, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, values, **options)
    return file.getvalue()
