import numpy as np
import pytest

from saltic.annotator.blobs import bins
from tests.annotator.blobs.patterns import flat, stripes


def bin_names(picture):
    return {bins.BINS[index] for index in np.unique(bins.quantize(bins.measure(picture)))}


@pytest.mark.parametrize(
    ("color", "name"),
    [
        ((220, 20, 20), "red"),
        ((220, 20, 50), "red"),
        ((255, 140, 0), "orange"),
        ((250, 235, 30), "yellow"),
        ((40, 160, 40), "green"),
        ((0, 150, 150), "blue-green"),
        ((110, 180, 240), "light blue"),
        ((20, 30, 160), "dark blue"),
        ((130, 40, 190), "purple"),
        ((255, 105, 180), "pink"),
        ((128, 128, 132), "gray"),
        ((10, 30, 10), "black"),
        ((250, 250, 245), "white"),
    ],
)
def test_a_flat_color_lands_in_its_bin(color, name):
    assert bin_names(flat(color)) == {name}


def test_noise_is_rough_but_stripes_are_not():
    noise = np.random.default_rng(0).integers(256, size=(128, 192, 1), dtype=np.uint8)
    assert (bins.quantize(bins.measure(noise.repeat(3, axis=2))) == bins.ROUGH).mean() > 0.99
    assert bin_names(stripes(0)) == {"gray"}


@pytest.mark.parametrize("angle_deg", [0, 30, 45, 90, 120])
def test_the_grain_runs_along_stripes(angle_deg):
    measures = bins.measure(stripes(angle_deg))
    found = (measures.cos2 + 1j * measures.sin2)[8:-8, 8:-8]
    error = np.angle(found / np.exp(2j * np.radians(angle_deg)), deg=True) / 2
    assert np.abs(error).max() < 2


@pytest.mark.parametrize("shape", [(1, 1), (128, 171), (128, 1024), (3000, 2), (2000, 3000)])
def test_a_working_picture_has_whole_cells_and_a_bounded_size(shape):
    height, width, _ = bins.working_picture(flat(0, *shape)).shape
    assert height % bins.CELL_PX == width % bins.CELL_PX == 0
    assert 0.45 < height * width / bins.MAX_AREA_PX < 1.05
    assert (height > width) == (shape[0] > shape[1])
