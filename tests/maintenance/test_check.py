import json
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from saltic import imaging
from saltic.curation import removal
from saltic.index.catalog import blocks, images, vectors
from saltic.jobs.intake_worker import IntakeWorker
from saltic.maintenance.check import leftovers, pictures
from tests.loopback import Site, photo
from tests.stocking import stocked


class Threads(ThreadPoolExecutor):
    """`Workers` without the time that a process takes to start."""

    def __init__(self, job, _count):
        super().__init__(1)
        self.submit = partial(super().submit, job)

    def map(self, items):
        return ((item, self.submit(item)) for item in items)


@pytest.fixture
def ids(collection, monkeypatch):
    """Two pictures and a copy of the first, each with text and an embedding."""
    monkeypatch.setattr(pictures, "Workers", Threads)
    return stocked(collection)


def causes(problems):
    return sorted((each.part, each.cause) for each in problems)


def repairs(collection):
    """What a check repairs, after which a second has nothing to do."""
    report, again = collection.check(), collection.check()
    assert report.ok
    assert again.repaired == again.damaged == []
    return causes(report.repaired)


def path_of(collection, kind, id_):
    return collection.store.folder / kind / id_[:2] / id_


def age(*paths):
    for path in paths:
        os.utime(path, (time.time() - 2 * leftovers.GRACE.total_seconds(),) * 2)


def test_a_sound_collection_and_an_empty_one(collection, saltic, request):
    assert repairs(collection) == []
    request.getfixturevalue("ids")
    result = saltic("check", "-c", collection.store.folder)
    assert result.exit_code == 0
    assert re.fullmatch(r"Images checked: 3 \(\d\d kB\)\nNothing is wrong.\n", result.stdout)


def test_lost_originals_are_named(collection, ids, saltic):
    collection.store.files.write("originals", ids[0], photo("another"))
    collection.store.files.delete("originals", ids[1])
    shown, told = (saltic("check", "-c", collection.store.folder, *f) for f in ([], ["--json"]))
    assert shown.exit_code == told.exit_code == 1
    assert f"Damaged original {ids[1]}: missing; found at https://example.org/1.jpg" in shown.stdout
    assert [(each["id"], each["cause"]) for each in json.loads(told.stdout)["damaged"]] == [
        (ids[0], "does not match its hash"),
        (ids[1], "missing"),
    ]
    assert len(collection.ids(copies="all")) == 3


def test_crawling_or_importing_again_restores_a_lost_original(collection, tmp_path):
    (tmp_path / "scan.jpg").write_bytes(photo("scan"))
    with Site({"/": "<img src=a.jpg>", "/a.jpg": photo("a")}) as site:

        def harvest():
            collection.crawl(site.url, annotators="none")
            collection.import_(tmp_path / "scan.jpg", annotators="none")

        harvest()
        for id_ in collection.ids():
            collection.store.files.write("originals", id_, b"rot")
        assert len(collection.check().damaged) == 2
        harvest()
    assert collection.check().ok


def test_what_another_release_of_pillow_rounded_is_left_alone(collection, ids):
    files = collection.store.files
    thumbnail = imaging.decode(files.read("thumbnails", ids[0]))
    files.write("thumbnails", ids[0], imaging.encode(thumbnail ^ 1, quality=98))
    found = imaging.inspect(files.read("originals", ids[0]))
    with collection.store.catalog.writing() as tx:
        (row,) = images.rows_of(tx, ids[:1]).values()
        images.restate(tx, row, found.image, bytes(level ^ 1 for level in found.fingerprint))
    assert repairs(collection) == []


def test_thumbnails_are_made_again(collection, ids):
    files = collection.store.files
    before = [files.read("thumbnails", id_) for id_ in ids]
    files.delete("thumbnails", ids[0])
    files.write("thumbnails", ids[1], before[0])
    assert repairs(collection) == [
        ("thumbnail", "does not match its original"),
        ("thumbnail", "missing"),
    ]
    assert [files.read("thumbnails", id_) for id_ in ids] == before


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("UPDATE images SET width = 7 WHERE width = 200", "did not match its original"),
        ("UPDATE images SET fingerprint = zeroblob(624)", "did not match its original"),
        ('UPDATE images SET copy_group = "row"', "wrong group"),
        ("UPDATE images SET copy_group = 1", "wrong group"),
        ("INSERT INTO copy_links VALUES (1, 3, 0)", "no better"),
        ("DELETE FROM changes WHERE image_row = 2", "change log"),
    ],
)
def test_what_the_catalog_derives_is_repaired(collection, ids, damage, cause):
    before = collection.search(copies="all").to_json()
    with collection.store.catalog.writing() as tx:
        tx.exec_driver_sql(damage)
    assert any(cause in found for _, found in repairs(collection))
    assert collection.search(copies="all").to_json() == before


@pytest.mark.parametrize("data", [b"\0" * 5, b"\xff" * 16, None])
def test_a_lost_embedding_becomes_pending(collection, ids, data):
    table = vectors.table
    with collection.store.catalog.writing() as tx:
        damage = table.update().values(vector=data) if data else table.delete()
        tx.execute(damage.where(table.c.image_row == 2))
    assert repairs(collection)
    assert ["embedding" in collection.details(id_).pending for id_ in ids] == [False, True, False]


def flip(path):
    data = bytearray(path.read_bytes())
    data[len(data) // (1 if path.suffix == ".f32" else 4) - 2] ^= 0x40
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("*/*.f32", "vectors differed"),
        ("*/text/*.idx", "checksum"),
        ("*/text/*.term", "checksum"),
    ],
)
def test_one_wrong_bit_in_the_index(collection, ids, pattern, cause):
    for path in (collection.store.folder / "index").glob(pattern):
        flip(path)
    ((part, found),) = repairs(collection)
    assert part == "index" and cause in found
    assert collection.ids('"plate1"') == [ids[1]]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [(b"jpeg", b"jpeq", "its images differed from the catalog"), (b"{", b"", "it was missing")],
)
def test_a_damaged_manifest(collection, ids, old, new, cause):
    path = collection.store.folder / "index" / "manifest.json"
    path.write_bytes(path.read_bytes().replace(old, new))
    assert repairs(collection) == [("index", cause)]


def test_an_index_that_disagrees_with_the_catalog(collection, ids):
    with collection.store.catalog.writing() as tx:
        tx.exec_driver_sql("UPDATE sightings SET alt = 'lighthouse', license = 'CC0-1.0'")
        tx.exec_driver_sql("UPDATE labels SET name = 'barn'")
    assert repairs(collection) == [
        ("index", f"its {what} differed from the catalog")
        for what in ("labels", "sightings", "text")
    ]
    assert collection.search('"lighthouse" label:barn').total == 2


def test_an_index_that_is_only_behind_is_sound(collection, ids):
    removal.carry_out(collection.store, removal.plan(collection.store, [ids[1]]))
    assert repairs(collection) == []


def test_leftovers_go_once_they_are_too_old_to_be_work_in_progress(collection, ids):
    store, keep = collection.store, IntakeWorker(collection.store.files, 1)
    left, awaited = (keep(photo(name)).image.id for name in ("left", "awaited"))
    half = store.folder / "originals" / ".1.partial"
    half.touch()
    (export := store.folder / ".2.partial").mkdir()  # not the collection's, and no obstacle
    age(export)
    assert repairs(collection) == []

    kinds = ("originals", "thumbnails")
    age(half, *(path_of(collection, kind, id_) for kind in kinds for id_ in (left, awaited)))
    keep(photo("awaited"))
    assert len(repairs(collection)) == 3
    assert not half.exists()
    assert all(set(store.files.ids(kind)) == {*ids, awaited} for kind in kinds)
    assert (store.folder / "strays" / left).read_bytes() == photo("left")

    found = imaging.inspect(photo("left"))
    with store.catalog.writing() as tx:  # its row comes after all
        images.add(tx, {found.image: found.fingerprint})
    assert ("original", "taken back from strays/") in repairs(collection)
    assert collection.original(left) == photo("left")


def test_an_interrupted_removal_is_finished(collection, ids):
    planned = removal.plan(collection.store, [ids[1]])
    with collection.store.catalog.writing() as tx:
        blocks.add(tx, planned)
    collection.store.files.delete("originals", ids[1])
    assert repairs(collection) == [("leftover", "an interrupted removal was finished")]
    assert set(collection.store.files.ids("thumbnails")) == {ids[0], ids[2]}


def test_nothing_is_done_on_the_word_of_a_corrupt_catalog(collection, ids, catalog_url):
    if catalog_url:
        pytest.skip("a server looks after its own files")
    with collection.store.catalog.reading() as tx:
        query = "SELECT rootpage FROM sqlite_master WHERE name = 'images'"
        page = tx.exec_driver_sql(query).scalar()
    collection.close()
    with (collection.store.folder / "catalog.sqlite").open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))
    age(path_of(collection, "originals", ids[0]))
    report = collection.check()
    assert {each.part for each in report.damaged} == {"catalog"}
    assert set(collection.store.files.ids("originals")) == set(ids)


def test_a_damaged_original_in_the_trash_is_named_and_taken_back(collection, ids):
    original, store = collection.original(ids[1]), collection.store
    collection.remove(ids[1])
    store.files.write("originals", ids[1], photo("another"))
    [problem] = collection.check().damaged
    assert (problem.id, problem.cause) == (ids[1], "does not match its hash, in the trash")
    store.strays.mkdir()
    (store.strays / ids[1]).write_bytes(original)
    assert repairs(collection) == [("original", "taken back from strays/")]
    collection.trash.restore("all")
    assert collection.original(ids[1]) == original
