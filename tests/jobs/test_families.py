"""Real pixels and real workers, with vectors that are equal for pictures of one subject."""

import threading

import pytest
from PIL import ImageFilter, ImageOps

from benchmarks.copies import take_in
from saltic.imaging.relatives.kinship import Kinship
from saltic.index.catalog import families, images, vectors
from saltic.jobs.copies import join_copies
from saltic.jobs.families import find_relatives
from tests.imaging.pictures import saved, scene

PHOTO = scene(1)
LEFT, RIGHT = PHOTO.crop((0, 0, 190, 300)), PHOTO.crop((210, 0, 400, 300))


@pytest.fixture
def add(shelf, annotators):
    """Stores pictures that the toy model takes for one thing, and returns their ids."""
    store, toy = shelf.collection.store, shelf.embedder
    object.__setattr__(store.settings, "workers", 1)

    def add(*pictures, shows="cat"):
        rows = take_in(store, (saved(each, quality=90) for each in pictures))
        with store.catalog.writing() as tx:
            if shows:
                vectors.save(tx, toy.model, dict.fromkeys(rows, toy.vector({shows: 3})))
            stored = images.load(tx, rows)
        join_copies(store)
        return [stored[row].id for row in rows]

    return add


def find(collection, **options):
    collection.index.catch_up()
    find_relatives(collection.store, collection.index, **options)


def relatives(collection, id_):
    return {each.id for each in collection.details(id_).relatives}


def pending(collection):
    return collection.prepare_export("", "csv").summary.families_pending


def test_edits_join_their_photo_whichever_comes_first(collection, add):
    left, right, other = add(LEFT, RIGHT, scene(2))
    find(collection)
    assert not collection.ids("is:duplicate")
    photo, copy = add(PHOTO, PHOTO.resize((200, 150)))
    # The embedding takes this one for something else, so only its fingerprint can propose it.
    (blurred,) = add(ImageOps.mirror(PHOTO).filter(ImageFilter.GaussianBlur(4)), shows="dog")
    (unembedded,) = add(PHOTO.convert("L"), shows=None)
    find(collection)
    assert relatives(collection, photo) == relatives(collection, copy) == {left, right, blurred}
    assert collection.details(left).relatives[0].id == photo
    assert collection.details(blurred).family == left
    assert set(collection.ids("is:duplicate")) == {left, right, photo, blurred}
    assert collection.ids("-is:duplicate") == [other]
    assert pending(collection) == 1
    assert not relatives(collection, unembedded)
    assert collection.check().repaired == []


def test_a_family_outlasts_a_removal_and_a_restored_picture_catches_up(collection, add):
    photo, left, right = add(PHOTO, LEFT, RIGHT)
    find(collection)
    assert collection.remove(photo) == 1
    assert relatives(collection, left) == {right}
    collection.remove([left, right])
    (mirrored,) = add(ImageOps.mirror(PHOTO))
    find(collection)
    collection.trash.restore("all")
    assert relatives(collection, mirrored) == {photo, left, right}
    assert not pending(collection)
    assert collection.check().repaired == []


def test_files_that_a_person_splits_apart_are_still_relatives(collection, add):
    photo, copy, other = add(PHOTO, PHOTO.resize((300, 225)), scene(2))
    find(collection)
    collection.copies.split(copy)
    assert relatives(collection, photo) == {copy}
    collection.copies.join([copy, other])
    assert collection.details(other).family == photo
    assert not pending(collection)


def test_a_large_family_holds_together(collection, add):
    ids = add(*(PHOTO.crop((5 * n, 3 * n, 300 + 5 * n, 220 + 3 * n)) for n in range(20)))
    find(collection)
    assert relatives(collection, ids[0]) == set(ids[1:])


def test_work_that_is_stopped_or_of_another_version_is_pending(collection, add, shelf, monkeypatch):
    photo, other = add(PHOTO, scene(2))
    stop = threading.Event()
    stop.set()
    find(collection, stop=stop)
    assert pending(collection) == 2
    shelf.relate(photo, other)  # a mistake of this version
    assert not pending(collection)
    monkeypatch.setattr(families, "VERSION", families.VERSION + 1)
    assert pending(collection) == 2
    find(collection)
    assert not pending(collection)
    assert not relatives(collection, photo)


def test_another_model_makes_pictures_pending_and_keeps_their_links(collection, shelf):
    photo, crop = shelf.add(), shelf.add()
    shelf.relate(photo, crop)
    shelf.embedder.model = "another"
    assert pending(collection) == 2
    assert relatives(collection, photo) == {crop}


def test_a_missing_thumbnail_costs_only_its_own_links(collection, add):
    photo, left, right = add(PHOTO, LEFT, RIGHT)
    next(collection.store.folder.glob(f"thumbnails/**/{right}*")).unlink()
    find(collection)
    assert relatives(collection, photo) == {left}


def test_a_graphic_follows_only_its_closest_relative(collection, shelf):
    blurred, *cards = ids = [shelf.add() for _ in range(4)]
    for card, agreement in zip(cards, (0.95, 0.99, 0.9), strict=True):
        with shelf.catalog.writing() as tx:
            pair = tuple(images.required_rows(tx, [card, blurred]))
            families.record(tx, "toy", pair[:1], {pair: Kinship(agreement, follower=1)})
    assert [relatives(collection, each) for each in ids] == [{cards[1]}, set(), {blurred}, set()]


def test_a_lesser_copy_inherits_the_links_of_a_removed_one(collection, shelf):
    photo, copy, crop = shelf.add(), shelf.add(size=(400, 300)), shelf.add()
    shelf.join(photo, copy)
    shelf.relate(photo, crop)
    collection.remove(photo, keep_copies=True)
    assert relatives(collection, crop) == {copy}
    assert not pending(collection)


def test_the_public_sees_no_hidden_relative(collection, shelf):
    hidden, shown = shelf.add(private=True), shelf.add()
    shelf.relate(hidden, shown)
    view = collection.view(public=True)
    assert (view.details(shown).family, view.details(shown).relatives) == (shown, [])
    assert not view.search("is:duplicate").total
    assert collection.search("is:duplicate").total == 2


def test_check_has_a_damaged_link_looked_for_again(collection, add):
    photo, left = add(PHOTO, LEFT)
    find(collection)
    with collection.store.catalog.writing() as tx:
        tx.execute(families.links.delete().where(families.links.c.is_lesser))
    assert any("one end only" in each.cause for each in collection.check().repaired)
    assert pending(collection) == 2
    find(collection)
    assert relatives(collection, photo) == {left}
