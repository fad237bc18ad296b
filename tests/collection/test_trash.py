"""Removal: what it takes, what restoring gives back, and what deleting for good leaves."""

import random
from datetime import timedelta

import pytest

from saltic import Collection
from saltic.curation import removal
from saltic.errors import NotFoundError
from saltic.index.catalog import annotations, copies, dependents, images, taught, transfer, trash
from saltic.jobs import intake
from saltic.jobs.intake_worker import IntakeWorker
from saltic.records import Annotation, Label, Taught
from tests.imaging.pictures import saved, scene
from tests.migrations import later
from tests.shelf import seen
from tests.stocking import stocked


def taken(collection, query="", **options):
    return {each.id for each in collection.trash.preview(query, **options).files}


def link(shelf, lesser, better):
    with shelf.catalog.writing() as tx:
        rows = images.rows_of(tx, [lesser, better])
        copies.add_links(tx, [copies.Link(rows[lesser], rows[better], 0.5)])


@pytest.fixture
def pair(shelf):
    """A master that is labelled and still online, and its thumbnail, which is neither."""
    master = shelf.add(seen("https://new.example/"), size=(1600, 1200), shows={"cat": 3})
    place = seen("https://old.example/", "https://old.example/t.png", gone=True)
    thumbnail = shelf.add(place, size=(160, 120), format="png", shows={})
    link(shelf, thumbnail, master)
    return {"master": master, "thumbnail": thumbnail}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("width:<200", "thumbnail"),
        ("width:>200", "master"),
        ("is:gone", "thumbnail"),
        ("site:old.example", "thumbnail"),
        ("-format:png", "master"),
        ("label:cat", "master thumbnail"),
        ("cat", "master thumbnail"),
        ("id:{thumbnail}", "master thumbnail"),
        ("label:cat width:>200", "master"),
        ("label:cat -site:old.example", "master"),
        ("label:dog OR width:<200", "thumbnail"),
        ("id:{master} width:<200", ""),
        ("-label:cat", ""),
    ],
)
def test_a_removal_takes_no_file_that_the_filters_exclude(collection, pair, query, expected):
    assert taken(collection, query.format(**pair)) == {pair[name] for name in expected.split()}


def test_a_result_that_was_picked_keeps_to_the_filters_of_its_query(collection, pair):
    assert taken(collection, "width:<200", ids=pair["thumbnail"]) == {pair["thumbnail"]}
    assert taken(collection, "dog", ids=pair["thumbnail"]) == set(pair.values())
    assert taken(collection, ids=pair["thumbnail"]) == set(pair.values())
    assert collection.trash.preview("width:<200").spared == 1


def contents(collection):
    """Every row of the catalog but for its log and its progress, and all that search shows."""
    passing = ("changes", "change_stamps", "copy_progress", "copy_keys", "copy_reaches")
    with collection.store.catalog.reading() as tx:
        rows = {
            table.name: sorted(map(repr, tx.execute(table.select())))
            for table in transfer.tables()
            if table.name not in (*passing, "corrected_images")  # spared copies inherit those
        }
    shown = {id_: collection.details(id_) for id_ in collection.ids(copies="all")}
    return rows, shown, [collection.ids(query) for query in ("cat", "label:pet", '"plate"')]


FILTERS = {
    "width:<400": lambda hit: hit.image.width < 400,
    "format:png": lambda hit: hit.image.format == "png",
    "-format:png": lambda hit: hit.image.format != "png",
    "site:a.example": lambda hit: "a.example" in hit.sightings[0].context.page_url,
    "height:>0": lambda hit: True,
}


@pytest.mark.parametrize("seed", range(6))
def test_a_removal_takes_what_it_listed_and_restoring_gives_it_all_back(shelf, seed, monkeypatch):
    monkeypatch.setattr(removal, "_BATCH_SIZE", 2)
    collection, chance, ids = shelf.collection, random.Random(seed), []
    for _ in range(5):
        group = []
        for width in sorted(chance.sample([100, 300, 900, 2700], chance.randint(1, 4)))[::-1]:
            place = seen(f"https://{chance.choice('ab')}.example/", alt="plate")
            facts = {"size": (width, width), "format": chance.choice(["png", "jpeg"])}
            group.append(shelf.add(place, shows={chance.choice(["cat", "dog"]): 3}, **facts))
            if len(group) > 1:
                link(shelf, group[-1], chance.choice(group[:-1]))
        ids += group
    collection.correct(chance.sample(ids, 3), "pet")
    collection.copies.join([ids[0], ids[-1]])
    with shelf.catalog.writing() as tx:  # made-up pictures have no pixels to compare
        copies.record(tx, {images.last_row(tx): []}, [], {}, [])
    before, hits = contents(collection), {hit.id: hit for hit in collection.search(copies="all")}

    left = set(ids)
    for _ in range(3):
        filter_ = chance.choice(list(FILTERS))
        query = f"{chance.choice(['', 'label:cat', 'dog', '-label:pet'])} {filter_}"
        preview = collection.trash.preview(query, keep_copies=chance.random() < 0.3)
        listed = {each.id for each in preview.files}
        assert all(FILTERS[filter_](hits[id_]) for id_ in listed)
        assert collection.trash.put(preview) == len(listed)
        left -= listed
        assert set(collection.ids(copies="all")) == left
    assert {each.id for each in collection.trash.files()} == set(ids) - left != set()

    while trashed := collection.trash.files():
        collection.trash.restore(chance.choice(trashed).id)
    assert contents(collection) == before


def test_every_table_that_hangs_on_an_image_goes_with_it():
    """The trash finds rows by their foreign keys, and puts them back under their old numbers."""
    tables = [images.table]
    for table in tables:
        for key in dependents.references_to(table):
            assert key.ondelete == "CASCADE", key.table.name
            if key.table.autoincrement_column is not None:
                assert key.table.kwargs.get("sqlite_autoincrement"), key.table.name
            tables.append(key.table)


def test_labels_of_an_annotator_that_was_deleted_meanwhile_do_not_return(shelf):
    id_ = shelf.add()
    with shelf.catalog.writing() as tx:
        taught.save(tx, Taught("roofs", "surf", "1", ("thatch",), b""), [taught.Example(id_, "x")])
        annotations.save(tx, "roofs", "1", {1: Annotation((Label("thatch", 0.9, "roofs"),))})
    removal.carry_out(shelf.collection.store, removal.plan(shelf.collection.store, [id_]))
    with shelf.catalog.writing() as tx:
        taught.delete(tx, "roofs")
    shelf.collection.trash.restore(id_)
    assert shelf.collection.details(id_).hit.labels == []


def test_a_restored_picture_meets_the_copy_that_arrived_meanwhile(collection):
    [first] = stocked(collection, saved(scene(0)))
    collection.remove(first)
    store = collection.store
    kept = IntakeWorker(store.files, 1)(saved(scene(0).resize((200, 150))))
    with store.catalog.writing() as tx:
        intake.admit(tx, store.files, [(kept, [seen(url="https://elsewhere.example/a.jpg")])])
    assert taken(collection, "width:200") == {kept.image.id}
    collection.trash.restore("all")
    assert [image.id for image in collection.copies.of(first)] == [first, kept.image.id]
    assert collection.trash.blocks() == []


def test_a_spared_copy_may_be_encoded_anew_where_it_is(collection):
    def arrives(quality):
        kept = IntakeWorker(store.files, 1)(saved(scene(0), quality=quality))
        with store.catalog.writing() as tx:
            admitted = intake.admit(tx, store.files, [(kept, [seen()])])
        return list(admitted.rows)

    store = collection.store
    old, _live = arrives(90), arrives(80)
    assert collection.remove(old, keep_copies=True) == 1
    assert arrives(70)


def test_the_trash_survives_a_check_and_a_backup(collection, tmp_path):
    first, second, copy = stocked(collection)
    original = collection.original(first)
    assert collection.remove(first) == 2
    assert collection.ids(copies="all") == [second]
    assert collection.check().ok
    collection.back_up(tmp_path / "safe")
    with Collection(tmp_path / "safe") as backup:
        stocked(backup, saved(scene(5)))  # whose sighting must not take a trashed one's number
        assert [each.id for each in backup.trash.restore(copy[:8])] == [first, copy]
        assert backup.original(first) == original
        assert backup.details(first).hit.sighting_count == 2
        assert backup.check().ok


def traces(folder, *words):
    files = [path for path in folder.rglob("*") if path.is_file()]
    held = {path.name: path.name.encode() + path.read_bytes() for path in files}
    return [(name, word) for name in held for word in words if word.encode() in held[name]]


@pytest.mark.parametrize("at_once", [True, False])
def test_removal_for_good_leaves_nothing_even_after_unblocking(collection, tmp_path, at_once):
    path = tmp_path / "confidential.jpg"
    path.write_bytes(saved(scene(3)))
    collection.import_(path, annotators="none")
    [id_] = collection.ids()
    collection.correct(id_, "whistleblower")
    collection.back_up(tmp_path / "safe")
    collection.remove(id_, for_good=at_once)
    assert len(collection.trash.empty()) == (not at_once)
    assert not traces(collection.store.folder, "whistleblower")
    collection.trash.unblock("all")
    collection.back_up(tmp_path / "safe")
    assert not traces(tmp_path / "safe", id_, "confidential", "whistleblower")
    with pytest.raises(NotFoundError):
        collection.trash.restore(id_)
    assert collection.import_(path, annotators="none").new == 1


def test_the_catalog_from_before_an_upgrade_goes_with_a_picture_in_it(
    collection, monkeypatch, catalog_url
):
    if catalog_url:
        pytest.skip("PostgreSQL keeps it in a schema, which tests/distributed tries")
    [old] = stocked(collection, saved(scene(0)))
    collection.correct(old, "whistleblower")
    later.pretend(monkeypatch.setattr)
    with Collection(folder := collection.store.folder) as upgraded:
        [new] = stocked(upgraded, saved(scene(1)))
        upgraded.remove(new, for_good=True)
        upgraded.remove(old)
        assert traces(folder / "backups", "whistleblower")
        upgraded.trash.empty()
        assert not traces(folder, "whistleblower")


def test_the_next_command_deletes_what_has_expired(collection, monkeypatch):
    first, second, _ = stocked(collection)
    collection.remove(second)
    [entry] = collection.trash.files()
    assert abs(entry.expires - entry.removed - timedelta(days=30)) < timedelta(minutes=5)
    monkeypatch.setattr(removal, "KEPT_FOR", timedelta(0))
    collection.remove(first)
    with Collection(collection.store.folder) as reopened:
        assert list(reopened.store.files.ids("originals")) == [second]
        assert [each.id for each in reopened.trash.files()] == [second]
        assert len(reopened.trash.blocks()) == 3


def test_an_expired_entry_does_not_take_the_same_file_stored_anew(collection):
    [id_] = stocked(collection, saved(scene(0)))
    collection.remove(id_)
    collection.trash.unblock(id_)
    with collection.store.catalog.writing() as tx:
        trash.expire(tx, [id_])
    stocked(collection, saved(scene(0)))
    assert collection.trash.files() == []
    assert collection.original(id_) == saved(scene(0))
