"""Searching by blobs, on made-up embeddings whose blobs each show one thing for certain."""

from dataclasses import replace

import numpy as np
import pytest

from saltic.annotator.embedding import blob_codes
from saltic.annotator.embedding.blob_codes import BITS, BLOBS, MAP_SIDE, BlobCodec
from saltic.errors import QueryError
from saltic.index.catalog import annotations, images, vectors
from saltic.records import BLOB_REACH, Annotation, BlobProbe, Embedding, Label, Probe, Region
from saltic.search import blob_scores, instances
from tests.shelf import THINGS

SIGNS = np.random.default_rng(0).choice(np.float32([-1, 1]), (len(THINGS) + 1, BITS))
"""Those of each thing, and last those of the background."""
LEFT, RIGHT, TOP = np.s_[20:36, :16], np.s_[20:36, 40:], np.s_[:16, :]


def probe_for(signs, whole):
    blobs = BlobProbe(np.zeros(len(THINGS), np.float32), 8 * signs / BITS, -4.0)
    return Probe(whole.vector, whole.bias, blobs)


@pytest.fixture
def add(shelf, monkeypatch):
    """Stores a picture with things in places. Its vector alone gives each the log-odds `whole`."""
    toy, identity = shelf.embedder, np.eye(BITS, dtype=np.float32)
    codec, describe = BlobCodec(np.zeros(BITS, np.float32), identity, identity), toy.describe

    def with_blobs(text):
        whole = describe(text)
        return probe_for(whole.vector @ SIGNS[:-1], whole)

    monkeypatch.setattr(toy, "describe", with_blobs)
    anything = Probe(np.zeros(len(THINGS), np.float32), -1.0)
    monkeypatch.setattr(toy, "resemble_part", lambda s: probe_for(s, anything), raising=False)

    def add(*placed, whole=-2.0):
        cells, blobs = np.zeros((MAP_SIDE, MAP_SIDE), np.uint8), np.tile(SIGNS[-1], (BLOBS, 1))
        for blob, (thing, where) in enumerate(placed, 1):
            cells[where], blobs[blob] = blob, SIGNS[THINGS.index(thing)]
        shows = dict.fromkeys((thing for thing, _ in placed), whole)
        id_ = shelf.add(shows=dict.fromkeys(shows, -1), blobs={})
        record, compressed = codec.encode(blobs, cells), blob_codes.compress_map(cells)
        with shelf.catalog.writing() as tx:
            stored = {
                images.rows_of(tx, [id_])[id_]: Embedding(toy.vector(shows), record, compressed)
            }
            vectors.save(tx, toy.model, stored, toy.blob_model)
        return id_

    return add


def test_a_blob_makes_a_match_but_only_within_reach(shelf, add):
    small, _ = add(("dog", LEFT)), add(("cat", LEFT))
    add(("dog", LEFT), whole=-BLOB_REACH - 0.5)
    assert shelf.found("dog") == [small]


def test_pictures_without_blobs_are_found_by_their_vectors(shelf, add):
    new, old, _ = add(("dog", LEFT)), shelf.add(shows={"dog": 1}), shelf.add(shows={"dog": -2})
    assert shelf.found("dog") == [new, old]
    assert shelf.collection.where(old, "dog") == []
    with pytest.raises(QueryError, match="saltic annotate"):
        shelf.found(f"like:{old}@0.5,0.5")


def test_blobs_of_another_model_are_ignored(shelf, add, monkeypatch):
    add(("dog", LEFT))
    monkeypatch.setattr(shelf.embedder, "blob_model", "toy/later")
    assert shelf.found("dog") == []


def test_many_candidates_are_estimated_unless_the_set_must_be_exact(shelf, add, monkeypatch):
    monkeypatch.setattr(blob_scores, "EXACT_UP_TO_ROWS", 6)
    monkeypatch.setattr(blob_scores, "SHORTLIST", 3)
    monkeypatch.setattr(blob_scores, "_ALWAYS_READ", 3)
    monkeypatch.setattr("saltic.index.search_index.vector_search.SHORTLIST", 3)
    dogs = [add(("dog", LEFT), whole=-0.1 * number) for number in range(12)]
    cat = add(("cat", LEFT))
    results = shelf.collection.search("dog")
    assert (results.estimated, results.total) == (True, 12)
    assert sorted(shelf.collection.ids("dog")) == sorted(dogs)
    results = shelf.collection.search("cat")
    assert (results.estimated, [hit.id for hit in results]) == (False, [cat])


def test_a_probe_that_does_not_rank_only_places(shelf, add, monkeypatch):
    small, whole = add(("dog", LEFT)), add(("dog", LEFT), whole=1)
    probe = shelf.embedder.describe("dog")
    placing = replace(probe, with_blobs=replace(probe.with_blobs, ranks=False))
    monkeypatch.setattr(shelf.embedder, "describe", lambda _: placing)
    assert shelf.found("dog") == shelf.found('layout:"dog at left"') == [whole]
    assert len(shelf.collection.where(small, "dog")) == 1


def test_a_layout_is_exact_while_few_pictures_show_both_things(shelf, add, monkeypatch):
    monkeypatch.setattr(instances, "SHORTLIST", 2)
    both = add(("dog", LEFT), ("cat", RIGHT), whole=-4)
    dogs = [add(("dog", LEFT)) for _ in range(3)]
    results = shelf.collection.search('layout:"dog left of cat"')
    assert (results.estimated, [hit.id for hit in results]) == (False, [both])
    results = shelf.collection.search('layout:"dog at left"')
    assert results.estimated and {hit.id for hit in results} < {*dogs}
    assert {*shelf.collection.ids('layout:"dog at left"')} == {both, *dogs}


def test_a_layout_takes_any_words_and_any_instance(shelf, add):
    left, both = (
        add(("dog", LEFT), ("cat", RIGHT)),
        add(("dog", LEFT), ("dog", RIGHT), ("sky", TOP)),
    )
    for layout, expected in {
        "dog at left": {left, both},
        "dog at right": {both},
        "dog in the middle": set(),
        "dog left of cat": {left},
        "dog on the right of cat": set(),
        "dog left of dog": {both},
        "dog > 10%": {both},
        "sky at top": {both},
    }.items():
        assert {*shelf.found(f'layout:"{layout}"')} == expected, layout
    assert shelf.found('-layout:"dog at right"') == [left]


def test_where_outlines_each_instance_even_below_the_cut_off(shelf, add):
    id_ = add(("dog", LEFT), ("dog", RIGHT))
    centres = [np.mean(each.outline[0], axis=0)[0] for each in shelf.collection.where(id_, "dog")]
    assert sorted(centres) == pytest.approx([1 / 7, 6 / 7], abs=0.03)
    assert 0 < shelf.collection.where(id_, "boat")[0].confidence < 0.5
    assert shelf.collection.where(id_, " ") == []


def test_a_rejected_word_has_no_place(shelf, add):
    id_ = add(("dog", LEFT))
    shelf.collection.correct(id_, "dog", accepted=False)
    assert shelf.collection.where(id_, "dog") == shelf.found('layout:"dog at left"') == []


def test_a_box_or_a_point_finds_that_thing_elsewhere(shelf, add):
    pets, dog, cat = add(("dog", LEFT), ("cat", RIGHT)), add(("dog", TOP)), add(("cat", TOP))
    assert {*shelf.found(f"like:{pets}@0,0.3,0.35,0.7")} == {pets, dog}
    assert {*shelf.found(f"like:{pets[:8]}@0.9,0.5")} == {pets, cat}


@pytest.mark.parametrize("part", ["", "0.5", "a,b", "0,0,2,1", "nan,0", "0,0,1,1,1,1", "-1,0"])
def test_a_bad_part_is_refused_with_an_example(shelf, add, part):
    with pytest.raises(QueryError, match="two corners"):
        shelf.found(f"like:{add()}@{part}")


def test_words_beside_an_example_describe_its_subject(shelf, monkeypatch):
    describe = shelf.embedder.describe
    # Only "snowy dog" means anything to this model, as only "black dog" may to the real one.
    monkeypatch.setattr(
        shelf.embedder, "describe", lambda t: describe(t.replace("snowy dog", "snow"))
    )
    plain, snowy = shelf.add(shows={"dog": 5}), shelf.add(shows={"dog": 3, "snow": 2})
    shelf.add(shows={"snow": 4})
    assert shelf.found("snowy") == []
    assert shelf.found(f"snowy like:{plain}") == [snowy]


def test_the_embedding_overrules_the_trees_and_a_thing_is_outlined_once(shelf):
    id_ = shelf.add()

    def result(annotator, *names, **more):
        outline = (((0, 0), (1, 0), (1, 1)),)
        regions = tuple(Region(name, 0.9, annotator, outline) for name in names)
        return Annotation(tuple(Label(name, 0.9, annotator) for name in names), regions, **more)

    for name, found in {
        "embedding": result("embedding", "road", "tree", overrules=("sky", "tarmac")),
        "blobs": result("blobs", "sky", "tarmac", "tree"),
    }.items():
        with shelf.catalog.writing() as tx:
            row = images.rows_of(tx, [id_])[id_]
            annotations.save(tx, name, shelf.versions[name], {row: found})
    hit = shelf.collection.details(id_).hit
    assert {label.name for label in hit.labels} == {"road", "tree"}
    assert sorted(region.name for region in hit.regions) == ["road", "tree"]
    assert (shelf.found("label:sky"), shelf.found("label:tarmac")) == ([], [id_])


def test_check_drops_damaged_blobs_and_keeps_sound_ones(shelf, add):
    sound, damaged = add(("dog", LEFT)), add(("dog", LEFT))
    with shelf.catalog.writing() as tx:
        own = vectors.table.c.image_row == images.rows_of(tx, [damaged])[damaged]
        tx.execute(vectors.table.update().where(own).values(blob_map=b"cut"))
    shelf.collection.check()
    assert shelf.found("dog") == [sound]


def test_a_thing_named_beside_an_example_must_itself_be_shown(shelf, monkeypatch):
    describe = shelf.embedder.describe
    monkeypatch.setattr(
        shelf.embedder, "describe", lambda t: describe(t.replace("boat dog", "dog"))
    )
    plain, aboard = shelf.add(shows={"dog": 5}), shelf.add(shows={"dog": 3, "boat": 2})
    assert shelf.found(f"boat like:{plain}") == [aboard]
