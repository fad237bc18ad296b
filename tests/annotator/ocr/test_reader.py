import numpy as np
import pytest
from PIL import Image

from saltic import demo, imaging
from saltic.annotator.ocr import Ocr
from saltic.annotator.ocr.detection import Detector
from saltic.search.printed_lines import word_outlines
from saltic.settings import Settings
from tests.posters import poster, write

OCR = Ocr(Settings())
LINES = ["Harvest Fair 1962", "Aldwick village green"]


def read(picture):
    return OCR.annotate(np.asarray(picture)).text


def texts(picture):
    return [line.text for line in read(picture)]


def ink_outside(picture, ring):
    """The share of the dark pixels that lie outside the box around a ring."""
    dark = np.asarray(picture.convert("L")) < 128
    (left, top), (right, bottom) = (
        np.array([f(ring, 0) for f in (np.min, np.max)]) * picture.size
    ).astype(int)
    return 1 - dark[top:bottom, left:right].sum() / dark.sum()


@pytest.mark.parametrize("degrees", [0, 90, 180, 270, 20])
def test_lines_are_read_in_order_however_they_are_turned(degrees):
    turned = poster(*LINES).rotate(degrees, Image.Resampling.BICUBIC, True, fillcolor="white")
    assert texts(turned) == LINES


@pytest.mark.parametrize("degrees", [0, 90])
def test_each_word_has_its_outline(degrees):
    both, first = (poster(text).rotate(degrees, expand=True) for text in ("WOMAN illicit", "WOMAN"))
    (line,) = read(both)
    outlines = dict(word_outlines(line))
    assert ink_outside(both, line.outline[0]) == 0
    assert ink_outside(first, outlines["WOMAN"]) < 0.02
    assert ink_outside(first, outlines["illicit"]) > 0.98


def test_small_print_on_a_large_scan_is_read_beside_its_headline():
    scan = poster("NOTICE", size=(3600, 2400), height_px=300, at=(200, 100))
    small = "Printed by the harbour commissioners for the use of pilots and masters of vessels only"
    write(scan, small, (2500, 2250), 18)
    assert texts(scan) == ["NOTICE", small]


def test_a_line_that_is_longer_than_a_tile_stays_whole():
    line = "The ferry leaves the north quay at seven and returns from the island before the tide"
    assert texts(poster(line, size=(1000, 120), height_px=15)) == [line]


def test_a_line_that_only_the_first_look_finds_is_read(monkeypatch):
    look = Detector.map

    def blind_from_near(detector, pixels, scale, *arguments):
        return look(detector, np.zeros_like(pixels) if scale > 1 else pixels, scale, *arguments)

    monkeypatch.setattr(Detector, "map", blind_from_near)
    assert texts(poster("north quay", size=(640, 480), height_px=20)) == ["north quay"]


def test_columns_are_read_one_after_the_other():
    page = poster("first of left", "second of left", size=(560, 140), height_px=22)
    write(page, "first of right\nsecond of right", (330, 30), 22)
    assert texts(page) == ["first of left", "second of left", "first of right", "second of right"]


@pytest.mark.parametrize("name", ["china.jpg", "flower.jpg"])
def test_a_photo_without_text_gets_none(name):
    assert read(imaging.decode(demo.photo_path(name).read_bytes())) == ()
