"""`is:blurry` and the other flaws, from stored probabilities to results and exports."""

import csv

import pytest

from saltic import Quality
from saltic.errors import QueryError
from saltic.index.catalog import annotations, images
from saltic.records import Annotation


def judged(shelf, id_, annotator="sharpness", **flaws):
    with shelf.catalog.writing() as tx:
        row = images.rows_of(tx, [id_])[id_]
        annotations.save(tx, annotator, "1", {row: Annotation(flaws=flaws)})
    return id_


def quality(shelf, id_):
    return shelf.collection.details(id_).hit.quality


def test_the_surest_come_first_and_the_unjudged_pass_neither_way(shelf):
    soft, smeared, sharp = (judged(shelf, shelf.add(), blurry=each) for each in (0.6, 0.99, 0.1))
    unjudged = shelf.add()
    assert shelf.found("is:blurry") == shelf.found("is:Blurry") == [smeared, soft]
    assert shelf.found("-is:blurry") == [sharp]
    assert shelf.found("is:watermarked") == shelf.found("-is:watermarked") == []
    assert shelf.collection.search("-is:blurry").pending
    assert (quality(shelf, sharp), quality(shelf, unjudged)) == (Quality(blurry=False), Quality())


def test_of_two_annotators_the_surer_decides(shelf):
    doubted, denied = (judged(shelf, shelf.add(), "marks", watermarked=p) for p in (0.2, 0.01))
    for id_ in doubted, denied:
        judged(shelf, id_, "ocr", watermarked=0.9)
    assert (shelf.found("is:watermarked"), shelf.found("-is:watermarked")) == ([doubted], [denied])


def test_a_picture_is_as_good_as_its_best_image(shelf):
    large = judged(shelf, shelf.add(size=(800, 600)), blurry=0.0, watermarked=0.9)
    small = judged(shelf, shelf.add(size=(400, 300)), blurry=0.9, watermarked=0.0)
    shelf.join(large, small)
    assert shelf.found("is:blurry") == shelf.found("-is:watermarked") == []
    assert shelf.found("-is:blurry") == shelf.found("is:watermarked") == [large]
    assert shelf.found("is:watermarked width:400") == [small]
    assert quality(shelf, small).flaws == ["watermarked"]
    (hit,) = shelf.collection.search("is:blurry", copies="all")
    assert (hit.id, hit.quality.flaws) == (small, ["blurry"])


def test_the_public_learns_nothing_of_a_hidden_copy(shelf):
    hidden = judged(shelf, shelf.add(size=(800, 600), private=True), blurry=0.9)
    shown = judged(shelf, shelf.add(size=(400, 300)), blurry=0.0)
    shelf.join(hidden, shown)
    assert shelf.found("is:blurry") == [hidden]
    (hit,) = shelf.collection.view(public=True).search("-is:blurry")
    assert (hit.id, hit.quality.blurry) == (shown, False)


def test_a_person_has_the_last_word(shelf):
    wrong, missed = judged(shelf, shelf.add(), blurry=0.9), shelf.add()
    rejection = shelf.collection.correct(wrong, "blurry", accepted=False)
    shelf.collection.correct(missed, "Blurry")
    shelf.collection.correct(missed, "flat")
    judged(shelf, wrong, blurry=0.95)
    assert (shelf.found("is:blurry"), shelf.found("-is:blurry")) == ([missed], [wrong])
    assert shelf.found("is:flat") == []
    shelf.collection.undo(rejection)
    assert shelf.found("is:blurry") == [missed, wrong]


def test_exports_tell_unjudged_from_flawless(shelf, tmp_path):
    judged(shelf, shelf.add(), blurry=0.9, flat=0.0)
    shelf.collection.export("", "csv", tmp_path / "all.csv")
    (row,) = csv.DictReader((tmp_path / "all.csv").read_text("utf-8-sig").splitlines())
    assert (row["blurry"], row["flat"], row["watermarked"]) == ("True", "False", "")


def test_flaws_are_offered(shelf):
    assert shelf.collection.view().complete("-is:wat") == ["-is:watermarked"]
    with pytest.raises(QueryError, match="blurry, watermarked"):
        shelf.found("is:blurred")
