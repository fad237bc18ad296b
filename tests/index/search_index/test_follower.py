import gc
import random
import shutil
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from filelock import FileLock

from saltic import Collection
from saltic.index.catalog import images, schema, sightings, transfer
from saltic.index.search_index import manifest, text
from saltic.search.searcher import Searcher
from tests.shelf import NEW_YEAR, THINGS, seen


def index_folder(shelf):
    return shelf.collection.store.folder / "index"


def test_a_search_sees_what_another_has_just_stored_or_removed(shelf):
    with Collection(shelf.collection.store.folder) as other:
        assert other.search("cat").total == 0
        id_ = shelf.add(alt="cat")
        assert other.search("cat").total == 1
        shelf.delete(id_)
        assert other.search("cat").total == shelf.collection.search().total == 0


def test_opening_reads_no_more_of_the_catalog_than_the_page_shown(shelf, monkeypatch):
    shelf.add(alt="cat")
    shelf.collection.index.catch_up()
    monkeypatch.setattr(sightings, "of_images", pytest.fail)
    with Collection(shelf.collection.store.folder) as other:
        assert other.search("cat").total == 1


def test_while_another_is_indexing_the_last_snapshot_answers(shelf):
    shelf.add(alt="cat")
    shelf.collection.index.catch_up()
    shelf.add(alt="cat")
    with FileLock(index_folder(shelf) / "writing.lock"):
        assert shelf.collection.search("cat").total == 1
    assert shelf.collection.search("cat").total == 2


def test_replaying_after_a_crash_before_publishing_is_harmless(shelf, monkeypatch):
    ids = [shelf.add(alt="cat", shows={"dog": 1})]
    shelf.collection.index.catch_up()
    ids.append(shelf.add(alt="cat", shows={"dog": 2}))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(manifest, "publish", lambda *_: 1 / 0)
        shelf.collection.index.catch_up()
    assert shelf.found('"cat" dog') == ids[::-1]
    assert len(list(index_folder(shelf).glob("*/*.npz"))) == 3


def test_an_outdated_snapshot_is_freed_at_once(shelf):
    shelf.add(alt="cat", shows={"cat": 1})
    gc.disable()
    try:
        shelf.found("cat site:example.org")
        pictures = weakref.ref(shelf.collection.index.snapshot().pictures)
        shelf.add()
        shelf.found("")
        assert pictures() is None
    finally:
        gc.enable()


def cut_short(path):
    path.write_bytes(path.read_bytes()[:20])


def scramble(path):
    path.write_bytes(bytes(byte ^ 0x55 for byte in path.read_bytes()))


def delete(path):
    shutil.rmtree(path) if path.is_dir() else path.unlink()


@pytest.mark.parametrize("behind", [False, True])
@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("*", delete),
        ("manifest.json", cut_short),
        ("*/picture*.npz", scramble),
        ("*/labels*.npz", delete),
        ("*/*.f32", cut_short),
        ("*/*.f32", delete),
        ("*/text", delete),
        ("*/text/meta.json", scramble),
        ("*/text/*.idx", cut_short),
        ("*/text/*.pos", delete),
        ("*/text/*.term", delete),
    ],
)
def test_a_damaged_index_rebuilds_itself(shelf, monkeypatch, pattern, damage, behind):
    ids = {shelf.add(alt="cat", shows={"dog": 1, "people": 1})}
    with Collection(shelf.collection.store.folder) as first:
        first.index.catch_up()
    for path in list(index_folder(shelf).glob(pattern)):
        damage(path)
    if behind:
        ids.add(shelf.add(alt="cat", shows={"dog": 1, "people": 1}))
    assert set(shelf.found('"cat" label:dog (dog) (people)')) == ids
    assert shelf.found("sunset") == []
    assert len([path for path in index_folder(shelf).iterdir() if path.is_dir()]) == 1


def test_an_index_ahead_of_a_restored_catalog_is_rebuilt(shelf):
    kept, lost = shelf.add(), shelf.add()
    assert len(shelf.found("")) == 2
    with shelf.catalog.writing() as tx:
        tx.execute(images.table.delete().where(images.table.c.id == lost))
        tx.exec_driver_sql("DELETE FROM changes WHERE image_row = 2")
    assert shelf.collection.ids() == [kept]


@pytest.mark.parametrize("added", [1, 2, 5], ids=["behind", "level", "ahead"])
def test_an_index_notices_that_a_restored_catalog_has_another_history(shelf, added):
    """The collection stays open, as a second server does while the first restores and crawls."""

    def contents():
        with shelf.catalog.reading() as tx:
            return {t: [row._asdict() for row in tx.execute(t.select())] for t in transfer.tables()}

    kept = shelf.add(alt="apple")
    dump = contents()
    for _ in range(2):
        shelf.add(alt="banana")
    assert len(shelf.found('"banana"')) == 2
    with shelf.catalog.writing() as tx:
        for table in reversed(dump):
            tx.execute(table.delete())
        for table, rows in dump.items():
            schema.insert(tx, table, rows)
    cherries = {shelf.add(alt="cherry", private=True) for _ in range(added)}

    collection = shelf.collection
    public = Searcher(collection.store, collection.index, collection.roster, public=True)
    assert [hit.id for hit in public.search()] == [kept]
    assert shelf.found('"banana"') == []
    assert set(shelf.found('"cherry"')) == cherries


def test_searches_go_on_through_changes_and_rebuilds(shelf):
    shelf.add(alt="cat", shows={"dog": 1})
    done = threading.Event()

    def search():
        totals = []
        with Collection(shelf.collection.store.folder) as own:
            while not totals or not done.wait(0.005):
                totals.append(own.search('"cat" label:dog').total)
        return totals

    with ThreadPoolExecutor() as threads:
        clients = [threads.submit(search) for _ in range(3)]
        try:
            for _ in range(6):
                shelf.add(alt="cat", shows={"dog": 1})
                shelf.collection.reindex()
        finally:
            done.set()
    for client in clients:
        assert client.result() == sorted(client.result())
        assert client.result()[0] >= 1
    assert shelf.collection.search("dog").total == 7


def sight(shelf, id_, places):
    with shelf.catalog.writing() as tx:
        row = images.rows_of(tx, [id_])[id_]
        sightings.record(tx, [(row, place) for place in places])


def test_only_a_logos_changed_sightings_are_indexed(shelf, monkeypatch):
    logo = shelf.add(*(seen(f"https://a.org/{page}") for page in range(20)))
    shelf.collection.index.catch_up()
    indexed, documents = [], text._documents
    monkeypatch.setattr(text, "_documents", lambda p, i: indexed.extend(p.seen) or documents(p, i))
    sight(shelf, logo, [seen("https://a.org/about", alt="crest", heading="castle")])
    assert (shelf.found("crest page:about"), shelf.found("castle")) == ([logo], [])
    with shelf.catalog.writing() as tx:
        sightings.Marking(tx, private=False).on_page("https://a.org/about")
    assert (shelf.found("is:gone"), len(indexed)) == ([], 2)


@pytest.mark.parametrize("seed", range(3))
def test_sightings_that_come_bit_by_bit_give_the_index_of_a_rebuild(shelf, seed):
    rng = random.Random(seed)

    def page():
        return f"https://{rng.choice(['a.org', 'a.org', 'a.org:81', 'b.org'])}/{rng.randrange(8)}"

    def place():
        when, (alt, heading) = NEW_YEAR + timedelta(rng.randint(-99, 99)), rng.sample(THINGS, 2)
        return seen(page(), when=when, gone=rng.random() < 0.1, alt=alt, heading=heading)

    ids = [shelf.add(*(place() for _ in range(count))) for count in (4, 12, 30)]
    for step in range(12):
        shelf.collection.index.catch_up()
        for id_ in ids:
            sight(shelf, id_, [place() for _ in range(rng.randrange(3))])
        if step % 2:
            with shelf.catalog.writing() as tx:
                sightings.Marking(tx, private=False).on_page(page())
        if step % 3 == 2:
            assert shelf.collection.index.audit() == []


def test_a_logo_is_gone_with_its_last_page(shelf):
    pages = [f"https://a.org/{page}" for page in range(6)]
    logo = shelf.add(*map(seen, pages))
    for page in pages:
        assert shelf.found("is:gone") == []
        with shelf.catalog.writing() as tx:
            sightings.Marking(tx, private=False).on_page(page)
    assert shelf.found("is:gone") == [logo]
