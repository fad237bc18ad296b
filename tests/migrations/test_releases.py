"""The collection that each release wrote opens whole, in whichever folder it now lies."""

import json

import pytest
import sqlalchemy as sa

from saltic import Collection
from saltic.curation import removal
from saltic.index.catalog import http_cache, images, vectors
from tests.migrations import later, sample


def as_far_as(expected, found):
    """`found` without the keys that were added since `expected` was written."""
    if isinstance(expected, dict) and isinstance(found, dict):
        return {key: as_far_as(expected[key], found[key]) for key in expected.keys() & found.keys()}
    if isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        return list(map(as_far_as, expected, found))
    return found


@pytest.mark.parametrize("migrated", [False, True], ids=["today", "later"])
@pytest.mark.parametrize("release", sorted(sample.RELEASES.glob("*.zip")), ids=lambda p: p.stem)
def test_a_release_opens_whole(release, migrated, tmp_path, monkeypatch):
    expected = json.loads(release.with_suffix(".json").read_text())
    if migrated:
        later.pretend(monkeypatch.setattr)
    with Collection(sample.unpacked(tmp_path, release), create=False) as collection:
        assert as_far_as(expected, sample.facts(collection)) == expected
        assert collection.check().ok

        assert [hit.copy_count for hit in collection.search('"chelsea"')] == [1]
        assert collection.search("label:favourite").total == 1
        assert collection.search("label:cat").total == 0
        assert (collection.words(), len(removal.blocked(collection.store))) == (["saucer"], 1)


@pytest.mark.parametrize("migrated", [False, True], ids=["today", "later"])
def test_what_was_typed_and_trashed_in_0_2_is_found(migrated, tmp_path, monkeypatch):
    if migrated:
        later.pretend(monkeypatch.setattr)
    with Collection(sample.unpacked(tmp_path, sample.RELEASES / "0.2.0.zip")) as collection:
        collection.trash.restore("all")
        typed = "ocr:åsgårdstrand", "set:Postcards year:1911 is:duplicate", '"second thoughts"'
        assert [collection.search(query).total for query in typed] == [1, 1, 1]


def test_the_latest_sample_holds_a_working_taught_annotator(tmp_path):
    with Collection(sample.unpacked(tmp_path)) as collection:
        (places,) = collection.roster.chosen("places")
        with collection.store.catalog.reading() as tx:
            rows = images.rows_of(tx, collection.ids("label:favourite")).values()
            (model,) = vectors.models(tx, rows)
            stored = vectors.load(tx, model, rows)[1]
        if model == collection.roster.embedder.model:  # else it asks to be trained again
            assert places.annotate_vectors(stored)[0].labels[0].name == "outdoors"
        assert places.classes == ("indoors", "outdoors")


def test_a_collection_can_be_moved_without_a_new_index(tmp_path):
    with Collection(sample.unpacked(tmp_path / "here")) as collection:
        before, index = sample.facts(collection), collection.index.snapshot().manifest
    moved = (tmp_path / "here").rename(tmp_path / "thére? 100% #1")
    with Collection(moved, create=False) as collection:
        assert sample.facts(collection) == before
        assert collection.index.snapshot().manifest == index


def test_what_a_release_crawled_can_be_read_from_the_http_cache(tmp_path):
    """SQLite gives the rows that are there a new binary column's default as text."""
    with (
        Collection(sample.unpacked(tmp_path, sample.RELEASES / "0.1.0.zip")) as collection,
        collection.store.catalog.reading() as tx,
    ):
        keys = tx.scalars(sa.select(http_cache.table.c.key)).all()
        assert {entry.words for entry in http_cache.load(tx, keys).values()} == {b""}
