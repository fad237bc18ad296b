"""The fast pipeline against the plain scikit-image one."""

import numpy as np
import pytest

from saltic.annotator.blobs import Blobs
from saltic.annotator.blobs.features import RICH_NAMES
from saltic.annotator.blobs.overlay import filled
from saltic.annotator.blobs.scene import Scene
from tests.annotator.blobs import plain


@pytest.fixture(params=["temple", "flower", "rocket", "coffee", "astronaut"])
def photo(request, photos):
    return photos[request.param]


def test_bins_agree_but_for_rounding_at_their_limits(photo):
    assert (Scene(photo).bins == plain.PlainScene(photo).bins).mean() > 0.99


def test_the_same_bins_give_the_same_blobs_and_features(photo, monkeypatch):
    fast = Scene(photo)
    monkeypatch.setattr(plain.PlainScene, "quantize", lambda _: fast.bins)
    slow = plain.PlainScene(photo)

    assert len(slow.blobs) == len(fast.blobs.areas) > 10
    for (_, _, blob), mask in zip(slow.blobs, fast.blobs.masks(), strict=True):
        assert np.array_equal(blob.coords, np.argwhere(mask))
    assert fast.paper_features == pytest.approx(slow.paper_features(), abs=1e-3)
    errors = np.abs(fast.rich_features - slow.rich_features()).mean(axis=0)
    assert {name: e for name, e in zip(RICH_NAMES, errors, strict=True) if e > 0.01} == {}


def test_labels_and_regions_agree(photo):
    fast, slow = Blobs().annotate(photo), plain.PlainBlobs().annotate(photo)
    assert fast.colors == slow.colors
    for one, other in ((fast, slow), (slow, fast)):
        for label in (label for label in one.labels if label.confidence > 0.7):
            (twin,) = (each for each in other.labels if each.name == label.name)
            assert twin.confidence == pytest.approx(label.confidence, abs=0.1)
            assert (painted(one, label.name) == painted(other, label.name)).mean() > 0.9


def painted(annotation, name):
    outlines = [region.outline for region in annotation.regions if region.name == name]
    return np.any([filled(outline, (100, 100)) for outline in outlines], axis=0)
