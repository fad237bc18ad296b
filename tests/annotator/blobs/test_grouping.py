import numpy as np
import pytest

from saltic.annotator.blobs.features import CATEGORIES, MEASURED, RICH_NAMES
from saltic.annotator.blobs.grouping import STRATEGIES, components
from saltic.annotator.blobs.scene import Scene
from tests.annotator.blobs.patterns import BLUE, RED, SILVER, flat, speckle, stripes, with_patch


def blobs(picture, strategy, bin_name):
    """The paper's features, by name, of the blobs of one strategy and bin."""
    scene = Scene(picture)
    chosen = scene.blobs.strategies == STRATEGIES.index(strategy)
    chosen &= scene.blobs.bins == CATEGORIES.index(bin_name)
    names = (*MEASURED, *CATEGORIES, "x")
    return [dict(zip(names, row, strict=True)) for row in scene.paper_features[chosen]]


def test_a_flat_patch_is_a_solid_blob_with_the_nine_features():
    picture = with_patch(flat(SILVER), flat(BLUE), 16, 48, 32, 128)
    (blob,) = blobs(picture, "solid", "light blue")
    expected = {
        "area": 1 / 8,
        "x": 80 / 192,
        "y": 32 / 128,
        "eccentricity": (1 - 1 / 9) ** 0.5,
        "tilt": 0,
        "saturation": 1 - 90 / 235,
        "intensity": 235 / 255,
        "light blue": 1,
        "solid": 1,
    }
    assert blob == pytest.approx(dict.fromkeys(blob, 0) | expected, abs=0.01)


def test_a_flat_picture_is_one_solid_blob_and_nothing_else():
    found = Scene(flat(RED)).blobs
    assert (found.areas.tolist(), found.strategies.tolist()) == ([48 * 32], [0])


@pytest.mark.parametrize("angle_deg", [0, 30, 60, 90, 135])
def test_a_band_of_stripes_is_an_oriented_blob_at_its_angle(angle_deg):
    y, x = np.mgrid[-64:64, -96:96]
    cos, sin = np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))
    band = (abs(y * cos - x * sin) < 18) & (abs(x * cos + y * sin) < 55)
    picture = np.where(band[..., None], stripes(angle_deg), flat(135))
    for bin_name in ("any", "gray"):
        (blob,) = blobs(picture, "oriented", bin_name)
        assert blob["tilt"] == pytest.approx(abs(sin), abs=0.05)
        assert blob["area"] == pytest.approx(band.mean(), rel=0.3)


def test_the_all_ones_mask_finds_stripes_whatever_their_colors():
    picture = (stripes(90) * np.where(np.arange(192)[:, None] < 96, RED, BLUE) / 235).astype("u1")
    assert max(blob["area"] for blob in blobs(picture, "oriented", "any")) > 0.9
    assert max(blob["area"] for blob in blobs(picture, "oriented", "red")) <= 0.5


def test_speckle_is_a_diffuse_blob():
    picture = speckle((200, 30, 30), (30, 200, 30), share=0.3)
    (blob,) = blobs(picture, "diffuse", "red")
    assert blob["area"] > 0.95
    assert not blobs(picture, "solid", "red")
    assert not blobs(picture, "oriented", "any")


def test_parts_are_four_connected_and_never_join_across_masks():
    masks = np.zeros((2, 4, 4), bool)
    masks[0, :2, :2] = masks[0, 2:, 2:] = masks[1, :2] = masks[1, 3, 0] = True
    cells, layer = components(masks, min_cells=2)
    assert (cells.sum(axis=1).tolist(), layer.tolist()) == ([4, 4, 8], [0, 0, 1])


def test_a_blob_knows_what_lies_above_and_below_it():
    scene = Scene(with_patch(flat(30), flat(240), 0, 64, 0, 192))
    rows = [dict(zip(RICH_NAMES, row, strict=True)) for row in scene.rich_features]
    dark, light = (next(r for r in rows if r["solid"] and r[name]) for name in ("black", "white"))
    assert dark["lightness above"] > 0.3 > abs(dark["lightness below"])
    assert light["lightness below"] < -0.3 < -abs(light["lightness above"])
