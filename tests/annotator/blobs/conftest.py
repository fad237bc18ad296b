import io

import numpy as np
import pytest
from PIL import Image
from skimage import data
from sklearn.datasets import load_sample_image

from saltic.annotator.blobs import Blobs
from saltic.imaging import decode
from tests.annotator.blobs.patterns import GREEN, RED, SILVER, flat


@pytest.fixture(scope="session")
def photos():
    """Photos that no shipped model learned from, decoded as a crawl would."""
    samples = {
        "temple": load_sample_image("china.jpg"),
        "flower": load_sample_image("flower.jpg"),
        "rocket": data.rocket(),
        "coffee": data.coffee(),
        "astronaut": data.astronaut(),
    }
    decoded = {}
    for name, pixels in samples.items():
        Image.fromarray(pixels).save(file := io.BytesIO(), "BMP")
        decoded[name] = decode(file.getvalue(), Blobs.side_px)
    return decoded


@pytest.fixture(scope="session")
def make_examples():
    """Writes a folder in which red roofs (1) and green fields (2) lie on grey (0)."""

    def make(folder, count=6, seed=0):
        random = np.random.default_rng(seed)
        for name in ("images", "masks"):
            (folder / name).mkdir(parents=True)
        (folder / "classes.txt").write_text("1\troof\n2\tfield\n")
        for number in range(count):
            pixels, mask = flat(SILVER), np.zeros((128, 192), np.uint8)
            for value, color, left in zip(
                (1, 2), (RED, GREEN), random.permutation([8, 104]), strict=True
            ):
                top = random.integers(4, 60)
                pixels[top : top + 60, left : left + 76] = color + random.integers(-15, 15, 3)
                mask[top : top + 60, left : left + 76] = value
            Image.fromarray(pixels).save(folder / "images" / f"{number}.png")
            Image.fromarray(mask).save(folder / "masks" / f"{number}.png")
        return folder

    return make
