import itertools
import random

import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from benchmarks import edits, look_alikes
from benchmarks.copies_samples import card, form
from saltic import demo
from saltic.imaging import inspect
from saltic.imaging.relatives.comparer import Comparer
from tests.imaging.pictures import saved, scene


def photo(name):
    picture = Image.open(demo.photo_path(name)).convert("RGB")
    return ImageOps.contain(picture, (400, 400))


def kinship(*pictures, in_place=True):
    comparer = Comparer(lambda kind, data: data if kind == "originals" else inspect(data).thumbnail)
    return comparer.kinship(*(saved(each, quality=85) for each in pictures), in_place=in_place)


@pytest.mark.parametrize("kind", edits.EDITS)
@pytest.mark.parametrize("name", ["coffee.png", "astronaut.png"])
def test_keypoints_alone_place_every_kind_of_edit(name, kind):
    original = photo(name)
    for seed in range(3):
        found = kinship(edits.EDITS[kind](original, random.Random(seed)), original, in_place=False)
        assert found.agreement > 0.8
        assert found.follower is None
        assert not found.lesser[1]
        assert found.lesser[0] or kind not in ("cropped", "blurred", "framed")


def test_a_watermarked_version_is_the_lesser():
    marked = photo("coffee.png")
    ImageDraw.Draw(marked).text((60, 110), "SAMPLE", "white", font_size=70)
    assert kinship(marked, photo("coffee.png")).lesser == (True, False)


def test_several_edits_at_once():
    original = photo("chelsea.png")
    edited = ImageOps.mirror(original.crop((60, 20, 380, 240))).convert("L")
    assert kinship(original, ImageOps.expand(edited, 25, "white")).lesser == (False, True)


def test_a_stretched_gray_version():
    original = photo("coffee.png")
    assert kinship(original, original.resize((250, 250)).convert("L")).lesser == (False, True)


@pytest.mark.parametrize("edit", [edits.watermarked, edits.framed])
def test_a_shared_watermark_or_frame_relates_nothing(edit):
    pictures = [photo(name).resize((400, 300)) for name in ("coffee.png", "rocket.jpg")]
    for seed in range(6):
        assert not kinship(*(edit(each, random.Random(seed)) for each in pictures))


def test_a_shared_template_relates_nothing():
    banners = [scene(0), scene(0)]
    for banner, name in zip(banners, ("coffee.png", "chelsea.png"), strict=True):
        banner.paste(photo(name).resize((220, 160)), (160, 70))
    assert not kinship(*banners)


def test_a_small_inset_is_no_relative():
    collage, inset = scene(0, (600, 450)), photo("coffee.png")
    collage.paste(inset.resize((200, 133)), (50, 50))
    assert not kinship(collage, inset)


@pytest.mark.parametrize(
    "series",
    [
        lambda: map(card, (3, 8, 9)),
        lambda: map(form, range(2)),
        lambda: look_alikes.ticked_forms(2),
        lambda: look_alikes.charts(2),
        lambda: look_alikes.maps(2),
    ],
)
def test_the_next_graphic_in_a_series_is_no_relative(series):
    assert not any(itertools.starmap(kinship, itertools.pairwise(series())))


def test_of_two_graphics_the_one_with_less_detail_follows():
    blurred = card(12).filter(ImageFilter.GaussianBlur(2))
    assert kinship(card(12), blurred).follower == 1
    assert kinship(blurred, card(12)).follower == 0


@pytest.mark.parametrize("size", [(1, 1), (60, 60), (2000, 3), (3, 2000)])
def test_flat_pictures_and_slivers_relate_to_nothing(size):
    flat = Image.new("RGB", size, "gray")
    assert not kinship(flat, flat)
    assert not kinship(flat, scene(0))
