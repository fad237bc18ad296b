"""The eight-bit networks are held to the float32 ones, on pictures that they were not fitted to."""

import numpy as np
import onnx
import pytest

from saltic.annotator.ocr import models
from saltic.annotator.ocr.network import Network
from saltic.settings import Settings
from tests.posters import poster


@pytest.fixture(scope="module")
def files():
    return models.locate(Settings())


def test_the_detector_gives_nearly_the_same_map(files):
    pixels = np.asarray(poster("Harvest Fair", "12 May", size=(320, 160), height_px=24))
    quick, exact = (Network(file)(pixels) for file in (files.detector, models.packaged("det")))
    assert np.minimum(quick, exact).sum() > 0.95 * np.maximum(quick, exact).sum() > 0


def test_the_recogniser_gives_nearly_the_same_probabilities(files):
    pixels = np.asarray(poster("Village green", size=(256, 48), height_px=34, at=(4, 2)))
    quick, exact = (Network(file)(pixels) for file in (files.recognizer, models.packaged("rec")))
    assert np.count_nonzero(exact.argmax(axis=1)) > 10
    assert np.abs(quick - exact).max(axis=1).mean() < 0.03


def test_weights_cannot_saturate_avx2(files):
    for file in (files.detector, files.recognizer):
        constants = onnx.load(file).graph.initializer
        weights = [onnx.numpy_helper.to_array(c) for c in constants if c.data_type == c.INT8]
        summed = [each for each in weights if each.shape[1:2] != (1,)]  # all but the depthwise
        assert 2 * 255 * max(int(np.abs(each).max()) for each in summed) < 2**15
