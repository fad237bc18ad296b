import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage import data

from saltic.annotator.base import PixelAnnotator
from saltic.annotator.blobs import Blobs, Blobs1996
from saltic.annotator.blobs.concepts import OTHER
from saltic.annotator.blobs.overlay import overlay
from saltic.annotator.blobs.stages import stages
from tests.annotator.blobs.patterns import BLUE, GREEN, flat

both = pytest.mark.parametrize("annotator", [Blobs(), Blobs1996()], ids=lambda each: each.name)


def test_names_and_versions_load_nothing_heavy():
    program = """
import sys
from saltic.annotator.blobs import Blobs, Blobs1996
assert len({(a.name, a.version, a.classes, a.side_px) for a in (Blobs(), Blobs1996())}) == 2
assert not {"cv2", "skimage", "sklearn", "onnxruntime", "scipy"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@both
def test_it_is_an_annotator_whose_model_has_its_classes(annotator, photos):
    assert isinstance(annotator, PixelAnnotator)
    assert annotator.model.classes == (*annotator.classes, OTHER)
    copy = pickle.loads(pickle.dumps(annotator))
    assert copy.annotate(photos["temple"]) == annotator.annotate(photos["temple"])


@both
@given(
    height=st.sampled_from([1, 2, 7, 128, 900]),
    width=st.sampled_from([1, 3, 130, 192, 1024]),
    levels=st.sampled_from([1, 2, 256]),
    seed=st.integers(0, 99),
)
def test_any_picture_gives_a_well_formed_annotation(annotator, height, width, levels, seed):
    random = np.random.default_rng(seed)
    palette = random.integers(256, size=(levels, 3), dtype=np.uint8)
    found = annotator.annotate(palette[random.integers(levels, size=(height, width))])
    names = {region.name for region in found.regions}
    assert names <= {label.name for label in found.labels} <= names | {"sky"}
    assert sum(label.area for label in found.labels if label.name != "cloud") <= 1.01
    for region in found.regions:
        assert 0.5 <= region.confidence <= 1
        assert 0 <= np.concatenate(region.outline).min() < np.concatenate(region.outline).max() <= 1


def test_a_landscape_has_its_sky_above_its_trees(photos):
    labels = {label.name: label for label in Blobs().annotate(photos["temple"]).labels}
    assert labels["sky"].y < 0.35 < 0.5 < labels["tree"].y


def test_drawings_text_and_a_cup_of_coffee_show_no_nature(photos):
    pictures = [flat(BLUE), flat(GREEN), flat(255), data.logo()[..., :3].copy(), photos["coffee"]]
    pictures += [np.dstack([gray] * 3) for gray in (data.page(), data.checkerboard())]
    assert [Blobs().annotate(pixels).labels for pixels in pictures] == [()] * len(pictures)


def test_only_the_papers_tree_gives_rules(photos):
    regions = [r for pixels in photos.values() for r in Blobs1996().annotate(pixels).regions]
    assert regions
    assert all(region.rule.startswith("If ") and region.name in region.rule for region in regions)
    assert not any(region.rule for region in Blobs().annotate(photos["temple"]).regions)


def test_the_stages_follow_the_papers_figures(photos):
    shown = stages(photos["temple"])
    assert [len(each) for each in (shown.bins, shown.groupings, shown.regions)] == [13, 3, 2]
    in_bins = [(stage.pixels != shown.bins[7].pixels[0, 0]).any(axis=2) for stage in shown.bins]
    assert (np.sum(in_bins, axis=0) == 1).all()
    assert all(f"then {blob.name} (" in blob.rule for blob in shown.blobs)
    assert shown.blobs[0].area == max(blob.area for blob in shown.blobs)


@pytest.mark.parametrize("shape", [(1, 1), (300, 450)])
def test_an_overlay_draws_on_a_copy_of_any_size(photos, shape):
    ground = flat(0, *shape)
    drawn = overlay(ground, Blobs().annotate(photos["temple"]).regions)
    assert drawn.shape == ground.shape
    assert drawn.any()
    assert not ground.any()
