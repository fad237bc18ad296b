"""Watermarks and placeholders, in a font and on photos that the network was not fitted to."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from saltic import demo
from saltic.annotator import registry
from saltic.annotator.quality import Marks, annotators
from saltic.settings import Settings
from tests.annotator.embedding.conftest import write_checkpoint
from tests.posters import poster


def watermarked(name, text, at, height_px, opacity):
    picture = Image.open(demo.photo_path(name)).convert("RGB")
    mask, place = Image.new("L", picture.size), np.multiply(at, picture.size).tolist()
    ImageDraw.Draw(mask).text(place, text, opacity, ImageFont.load_default(height_px), "mm")
    picture.paste("white", mask=mask)
    return picture


@pytest.mark.model
def test_a_collection_finds_every_flaw_by_default(collection, tmp_path):
    pictures = {
        "plain": Image.open(demo.photo_path("china.jpg")),
        "banner": poster("SUMMER SALE", "Shop now and save 30%", paper="gold"),
        "shaken": Image.open(demo.photo_path("clock_motion.png")),
        "across": watermarked("coffee.png", "PREVIEW", (0.5, 0.5), 90, 110),
        "corner": watermarked("rocket.jpg", "Tom Berg Photography", (0.8, 0.95), 18, 220),
        "missing": poster("No image", "available", size=(300, 300), at=(70, 100), paper="silver"),
        "blank": Image.new("RGB", (200, 200), "teal"),
    }
    for name, picture in pictures.items():
        picture.save(tmp_path / f"{name}.png")
    collection.import_(tmp_path.glob("*.png"), annotators="none")
    assert collection.ids("-is:blurry OR -is:watermarked") == []
    collection.annotate()

    def named(query):
        return {name for name in pictures if collection.ids(f"url:{name}.png ({query})")}

    assert named("is:watermarked") == {"across", "corner"}
    assert (named("is:blurry"), named("is:flat")) == ({"shaken"}, {"blank"})
    assert named("is:placeholder") == {"missing"}
    assert named("-is:blurry -is:watermarked -is:placeholder -is:flat") == {"plain", "banner"}


def test_another_model_is_asked_in_words(tmp_path):
    settings = Settings(model=str(write_checkpoint(tmp_path / "model")), cache_dir=str(tmp_path))
    embedder = registry.embedder(settings)
    marks = Marks(embedder)
    assert marks.version != Marks(registry.embedder(Settings())).version
    described = embedder.centre + embedder.encode("no image available") * 50
    ordinary, placeholder = marks.annotate_vectors(np.stack([embedder.centre, described]))
    assert ordinary.flaws.keys() == set(annotators.MARKS)
    assert max(ordinary.flaws.values()) < 0.5
    assert placeholder.flaws != ordinary.flaws
