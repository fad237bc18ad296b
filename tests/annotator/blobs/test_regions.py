import numpy as np
import pytest

from saltic.annotator.blobs import Blobs, regions
from saltic.annotator.blobs.grouping import group
from saltic.annotator.blobs.overlay import filled

SHAPE = (32, 48)


def resolved(*ballots):
    """The regions of blobs, each given as its cells and its beliefs."""
    model = Blobs().model
    masks = np.zeros((40, *SHAPE), bool)
    beliefs = np.zeros((len(ballots), len(model.classes)), np.float32)
    for index, (cells, belief) in enumerate(ballots):
        masks[index][cells] = True
        beliefs[index] = [belief.get(name, 0) for name in model.classes]
    return regions.resolve(model, group(masks), beliefs)


def test_overlapping_blobs_become_regions_that_do_not_overlap():
    sky, water = resolved(
        (np.s_[:22], {"sky": 1}), (np.s_[2:9, 5:30], {"sky": 1}), (np.s_[20:], {"water": 1})
    )
    assert (sky.name, water.name) == ("sky", "water")
    assert (sky.mask ^ water.mask).all()


def test_a_label_has_the_area_and_centre_of_all_its_regions():
    patches = resolved(
        (np.s_[:16, :12], {"tree": 1}),
        (np.s_[:16, 36:], {"tree": 1}),
        (np.s_[:16, 12:36], {"other": 1}),
        (np.s_[16:], {"other": 1}),
    )
    (label,) = regions.labels(Blobs().model, patches, "blobs")
    assert len(patches) == 2
    assert (label.area, label.x, label.y) == pytest.approx((0.25, 0.5, 0.25), abs=0.02)


def test_cloud_is_a_kind_of_sky():
    (doubtful,) = resolved((np.s_[:], {"cloud": 0.55, "sky": 0.45}))
    assert (doubtful.name, doubtful.confidence > 0.8) == ("sky", True)
    patches = resolved((np.s_[:8], {"sky": 1}), (np.s_[8:], {"cloud": 1}))
    areas = {label.name: label.area for label in regions.labels(Blobs().model, patches, "blobs")}
    assert areas == pytest.approx({"sky": 1, "cloud": 0.75}, abs=0.04)


def test_a_tied_cell_goes_to_one_concept():
    model, whole = Blobs().model, group(np.ones((1, *SHAPE), bool))
    tied = np.isin(model.classes, ["lawn", "tree"])[None] / np.float32(2)
    assert [patch.name for patch in regions.candidates(model, whole, tied)] == ["lawn"]


def test_doubt_and_specks_make_no_region():
    assert not resolved((np.s_[:], {"sky": 0.3, "water": 0.3, "snow": 0.2, "dirt": 0.2}))
    assert not resolved((np.s_[:2, :6], {"sky": 1}))


def test_a_weaker_vote_gives_a_lower_confidence():
    (sure,), (unsure,) = (resolved((np.s_[:], {"sky": p, "other": 1 - p})) for p in (0.99, 0.8))
    assert 0.5 <= unsure.confidence < sure.confidence <= 1


def test_an_outline_keeps_holes_and_reaches_the_edges():
    mask = np.ones(SHAPE, bool)
    mask[10:20, 10:30] = False
    outline = regions.outline(mask)
    assert set(outline[0]) == {(0, 0), (0, 1), (1, 1), (1, 0)}
    assert len(outline) == 2
    assert len(outline[1]) <= 8
    assert (filled(outline, (192, 128))[2::4, 2::4] == mask).mean() > 0.98
