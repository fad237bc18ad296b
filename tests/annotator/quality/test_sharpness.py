"""Blur and flatness, on photos that the network was not fitted to."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

from saltic import demo, imaging
from saltic.annotator.quality import Sharpness
from tests.posters import poster

PHOTOS = ("china.jpg", "flower.jpg", "astronaut.png", "coffee.png", "chelsea.png")


def flaws(picture, format="JPEG"):
    file = io.BytesIO()
    picture.save(file, format, quality=85)
    found = Sharpness().annotate(imaging.decode(file.getvalue(), Sharpness.side_px)).flaws
    return [flaw for flaw in found if found[flaw] > 0.5]


def photo(name):
    return Image.open(demo.photo_path(name)).convert("RGB")


def defocused(picture, radius=2):
    return picture.filter(ImageFilter.GaussianBlur(radius))


def on_soft_background(picture):
    result, (width, height) = defocused(picture, 6), picture.size
    subject = (width // 3, height // 4, 2 * width // 3, 3 * height // 4)
    result.paste(picture.crop(subject), subject)
    return result


def grainy(picture, deviation=4):
    noise = np.random.default_rng(0).normal(0, deviation, picture.size[::-1])[..., None]
    return Image.fromarray((np.asarray(picture) + noise).clip(0, 255).astype(np.uint8))


SHARP = {
    "untouched": lambda picture: picture,
    "soft background": on_soft_background,
    "fog": lambda picture: ImageEnhance.Contrast(picture).enhance(0.25),
    "thumbnail": lambda picture: ImageOps.contain(picture, (100, 100)),
}
BLURRY = {
    "defocus": defocused,
    "motion": lambda picture: Image.fromarray(cv2.filter2D(np.array(picture), -1, np.eye(11) / 11)),
    "enlarged": lambda picture: picture.reduce(4).resize(picture.size),
    "with grain": lambda picture: grainy(defocused(picture, 3)),
    "in a frame": lambda picture: ImageOps.expand(defocused(picture, 3), 20, "white"),
}


@pytest.mark.parametrize("edit", [*SHARP, *BLURRY])
def test_blur_is_told_from_other_softness(edit):
    found = {name: flaws((SHARP | BLURRY)[edit](photo(name))) for name in PHOTOS}
    assert found == {name: ["blurry"] * (edit in BLURRY) for name in PHOTOS}


def test_a_real_photo_from_a_moving_camera():
    assert flaws(photo("clock_motion.png")) == ["blurry"]


def test_crisp_graphics_have_no_flaw():
    disc = Image.new("RGB", (1200, 1200), "white")
    ImageDraw.Draw(disc).circle((600, 600), 400, "orange")
    for graphic in disc, poster("Summer fair"), photo("logo.png"), photo("chessboard_RGB.png"):
        assert flaws(graphic, "PNG") == []


def test_flat_pictures_are_flat_and_not_blurry():
    gradient = ImageOps.colorize(Image.linear_gradient("L"), "navy", "orange")
    blank_page = grainy(Image.new("RGB", (600, 800), "ivory"))
    spacer = Image.new("RGB", (1, 1))
    for picture in blank_page, spacer, gradient, gradient.resize((900, 300)):
        assert flaws(picture) == ["flat"]
    assert flaws(gradient.resize((2, 60)), "PNG") == ["flat"]


def test_one_small_word_or_an_edge_of_colour_is_not_flat():
    two_colors = Image.new("RGB", (200, 200), (200, 60, 60))
    two_colors.paste((60, 131, 60), (0, 0, 100, 200))  # as light as the red
    for picture in poster("p. 7", size=(1200, 1600), height_px=24), two_colors:
        assert "flat" not in flaws(picture)
