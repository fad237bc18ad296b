import numpy as np
import pytest

from saltic.annotator.surf import dense, keypoints
from saltic.annotator.surf.segments import crop, segments
from saltic.annotator.surf.space import DenseSurf, PaperSurf
from tests.patterns import CLASSES, drawn

each_space = pytest.mark.parametrize("space", [DenseSurf(), PaperSurf()])


@each_space
@pytest.mark.parametrize("shape", [(1, 1), (200, 300), (3, 2000)])
def test_a_blank_picture_gives_zeros_of_the_usual_length(space, shape):
    vector = space.embed(np.full((*shape, 3), 77, np.uint8))
    assert vector.shape == space.embed(drawn("dots", 0)).shape
    assert not vector.any()


@each_space
@pytest.mark.parametrize("shape", [(2, 2), (1, 900), (900, 25), (24, 24), (40, 40)])
def test_any_shape_gives_a_finite_vector(space, shape):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    assert np.isfinite(space.embed(noise)).all()


@each_space
def test_the_nearest_picture_is_of_the_same_class(space):
    first, second = ([space.embed(drawn(name, seed)) for name in CLASSES] for seed in (0, 1))
    distances = np.linalg.norm(np.array(first)[:, None] - second, axis=2)
    assert distances.argmin(axis=1).tolist() == [0, 1, 2]


def test_dense_descriptors_are_upright():
    ramp = np.broadcast_to(np.arange(192, dtype=np.uint8)[None, :, None], (192, 192, 3))
    dx, dy, size_x, size_y = dense.describe(ramp)[:, :64].reshape(-1, 4, 16).mean(axis=(0, 2))
    assert dx == pytest.approx(size_x) and dx > 0.1
    assert (dy, size_y) == pytest.approx((0, 0), abs=0.001)


def test_the_strongest_keypoints_come_first():
    few, many = (keypoints.strongest(drawn("dots", 0, 256), count) for count in (5, 200))
    assert few.shape == (5, 6 + 64)
    assert few[:, 3].tolist() == sorted(many[:, 3], reverse=True)[:5]


def test_rayleigh_estimation_recovers_the_scale():
    samples = np.random.default_rng(0).rayleigh([0.5, 3], (20_000, 2))
    assert keypoints.rayleigh_scales(samples) == pytest.approx([0.5, 3], rel=0.02)


def test_one_segment_follows_a_change_of_colour():
    pixels = np.full((120, 240, 3), 255, np.uint8)
    pixels[:, :80] = (200, 0, 0)
    crops = [crop(pixels, mask) for mask in segments(pixels) if mask[:, :8].all()]
    assert min(each.shape for each in crops) == pytest.approx((120, 80, 3), abs=1)
