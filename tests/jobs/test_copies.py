import itertools
import random
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

from benchmarks.copies import score, take_in
from benchmarks.copies_samples import card, coin, form, next_frames
from saltic.index.catalog import changes, images, sightings
from saltic.index.catalog import copies as catalog
from saltic.index.store import Store
from saltic.jobs import copies
from saltic.jobs.copies import join_copies, join_thumbnails
from tests.imaging.pictures import saved, scene
from tests.shelf import seen


def variants(picture):
    width, height = picture.size
    return [
        saved(picture, quality=95),
        saved(picture, quality=40),
        saved(picture.resize((width // 2, height // 2)), "WEBP"),
        saved(picture.resize((width * 2 // 3, height * 2 // 3), Image.Resampling.BILINEAR), "PNG"),
    ]


def partition(store, rows):
    """The positions in `rows`, in their groups."""
    with store.catalog.reading() as tx:
        groups = catalog.groups_of(tx, rows)
    found = defaultdict(list)
    for position, row in enumerate(rows):
        found[groups[row]].append(position)
    assert all(group == min(rows[each] for each in found[group]) for group in found)
    return sorted(found.values())


def joined(store, files):
    rows = take_in(store, files)
    join_copies(store)
    return partition(store, rows)


def test_copies_become_one_group(store):
    files = [*variants(scene(1)), *variants(scene(2))]
    assert joined(store, files) == [[0, 1, 2, 3], [4, 5, 6, 7]]


@pytest.mark.parametrize("how", [cv2.INTER_NEAREST_EXACT, cv2.INTER_LINEAR, cv2.INTER_AREA])
def test_a_copy_with_jaggies(store, how):
    grain = np.random.default_rng(0).integers(-40, 40, (300, 400, 1))
    photo = (np.asarray(scene(1)) + grain).clip(0, 255).astype(np.uint8)
    pictures = map(Image.fromarray, (photo, cv2.resize(photo, (148, 111), interpolation=how)))
    assert joined(store, map(saved, pictures)) == [[0, 1]]


@pytest.mark.parametrize("format", ["JPEG", "PNG"])  # the PNG is the larger file, and so the better
def test_a_blurred_version_is_no_copy(store, format):
    photo = scene(1, (240, 180))
    blurred = photo.filter(ImageFilter.GaussianBlur(1.5))
    assert joined(store, [saved(photo), saved(blurred, format)]) == [[0], [1]]


def test_a_copy_in_256_colors(store):
    photo = ImageEnhance.Color(scene(1)).enhance(0.5)
    assert joined(store, [saved(photo), saved(photo, "GIF")]) == [[0, 1]]


def test_a_large_photo_and_its_thumbnail(store):
    photo = scene(1, (3001, 1999))
    assert joined(store, [saved(photo.resize((150, 100))), saved(photo)]) == [[0, 1]]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
@pytest.mark.parametrize("size", [(600, 400), (401, 601)])
def test_a_cropped_thumbnail_joins_the_photo_that_a_page_shows_it_for(store, size, order):
    photos = [scene(seed, size) for seed in range(3)]
    covers = [ImageOps.fit(photo, (120, 120)) for photo in (photos[0], scene(9), photos[2])]
    rows = take_in(store, map(saved, photos + covers))
    join_copies(store)
    large, small = (f"https://example.org/{folder}/{{}}.jpg".format for folder in ("l", "s"))
    album = [(rows[n], seen(url=large(n), embedded_url=small(n))) for n in (0, 1)]
    index = [(rows[3 + n], seen(url=small(n), embedded_url=small(n))) for n in range(3)]
    for page in order:
        with store.catalog.writing() as tx:
            sightings.record(tx, (album, index)[page])
        join_thumbnails(store)
    # The second cover shows something else, and no page ties the third to its photo.
    assert partition(store, rows) == [[0, 3], [1], [2], [4], [5]]
    assert join_copies(store) == 0


def test_a_thumbnail_may_be_joined_before_it_is_compared(store):
    rows = take_in(store, [saved(scene(1)), saved(scene(1).resize((200, 150)))])
    large, small = "https://example.org/large.jpg", "https://example.org/small.jpg"
    with store.catalog.writing() as tx:
        places = seen(url=large, embedded_url=small), seen(url=small)
        sightings.record(tx, list(zip(rows, places, strict=True)))
    join_thumbnails(store)
    assert (join_copies(store), partition(store, rows)) == (2, [[0, 1]])


def test_a_stop_leaves_the_rest_for_next_time(store):
    take_in(store, variants(scene(1)))
    stop = threading.Event()
    stop.set()
    assert (join_copies(store, stop=stop), join_copies(store)) == (0, 4)


def page_with(digit):
    page = form(0).resize((1700, 2200))
    ImageDraw.Draw(page).text((1400, 2100), f"p. 1{digit}", "black", font_size=18)
    return page


def look_alikes():
    photo, signed = scene(1), scene(1)
    ImageDraw.Draw(signed).text((300, 270), "© Berg", "white", font_size=16)
    yield "flat", *(Image.new("RGB", (200, 200), (level,) * 3) for level in (240, 245))
    yield "flat shapes", *(Image.new("RGB", (200, side), "teal") for side in (200, 100))
    yield "cards", card(16), card(18)
    yield "coins", coin(scene(1)), coin(scene(2))
    yield "gray", photo, photo.convert("L")
    yield "signed", photo, signed
    yield from next_frames(photo)
    smudged = photo.copy()
    smudged.paste(photo.crop((200, 100, 210, 110)).point(lambda level: level + 12), (200, 100))
    yield "a faint patch", photo, smudged
    yield "one digit in a scan", *(page_with(digit) for digit in "68")


@pytest.mark.parametrize("pair", list(look_alikes()), ids=lambda pair: pair[0])
def test_look_alikes_stay_apart(store, pair):
    assert joined(store, map(saved, pair[1:])) == [[0], [1]]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_a_thumbnail_that_fits_two_pictures_joins_neither(store, order):
    plain, marked = scene(1, (600, 450)), scene(1, (600, 450))
    ImageDraw.Draw(marked).rectangle((300, 200, 302, 202), "white")
    files = [saved(plain), saved(marked), saved(plain.resize((80, 60)))]
    for each in order:
        take_in(store, [files[each]])
        join_copies(store)
    rows = take_in(store, files)
    assert partition(store, rows) == [[0], [1], [2]]

    with store.catalog.writing() as tx:
        catalog.delete_images(tx, {rows[0]})
    assert partition(store, rows[1:]) == [[0, 1]]


@pytest.mark.parametrize("seed", range(4))
def test_groups_depend_on_neither_order_nor_batches(store, seed):
    files = [each for picture in (scene(1), card(1), card(7)) for each in variants(picture)]
    files += [saved(scene(2).resize((40 * n, 30 * n))) for n in range(3, 17)]
    order = random.Random(seed).sample(range(len(files)), len(files))
    rows = {}
    for part in (order[:1], order[1 : 5 * seed + 1], order[5 * seed + 1 :]):
        rows |= zip(part, take_in(store, [files[each] for each in part]), strict=True)
        assert join_copies(store) == len(part)
    expected = [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11], list(range(12, 26))]
    assert partition(store, [rows[each] for each in range(len(files))]) == expected


@pytest.mark.parametrize("small_first", [False, True])
def test_a_small_copy_finds_its_card_in_a_crowd(store, small_first):
    large = [saved(card(number)) for number in range(40)]
    small = [saved(card(number).resize((133, 100)), quality=60) for number in range(40)]
    for files in (small, large) if small_first else (large, small):
        take_in(store, files)
        join_copies(store)
    assert partition(store, take_in(store, large + small)) == [[n, n + 40] for n in range(40)]


def test_a_stopped_run_is_resumed(store, monkeypatch):
    def stop(step):
        raise KeyboardInterrupt

    monkeypatch.setattr(copies, "BATCH_SIZE", 3)
    rows = take_in(store, variants(scene(1)))
    with pytest.raises(KeyboardInterrupt):
        join_copies(store, stop)
    assert [join_copies(store), join_copies(store)] == [1, 0]
    assert partition(store, rows) == [[0, 1, 2, 3]]


def test_two_runs_at_once(store, monkeypatch):
    monkeypatch.setattr(copies, "BATCH_SIZE", 2)
    rows = take_in(store, [each for seed in range(3) for each in variants(scene(seed))])
    other = Store.open(store.folder)
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(join_copies, (store, other)))
    other.close()
    assert partition(store, rows) == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]


def test_the_index_hears_of_a_new_group(store):
    rows = take_in(store, variants(scene(1))[:2])
    with store.catalog.reading() as tx:
        position = changes.head(tx)
    join_copies(store)
    with store.catalog.reading() as tx:
        assert changes.since(tx, position)[changes.Part.PICTURE] == rows[1:]


def test_a_missing_file_stops_nothing(store):
    rows = take_in(store, variants(scene(1)))
    with store.catalog.reading() as tx:
        store.files.delete("originals", images.load(tx, rows)[rows[0]].id)
    join_copies(store)
    assert partition(store, rows) == [[0], [1, 2, 3]]


def test_pixels_are_compared_a_few_times_per_look_alike_and_never_otherwise(store, monkeypatch):
    calls, pair = [], copies._pair
    monkeypatch.setattr(copies, "_pair", lambda *entries: calls.append(1) or pair(*entries))
    assert len(joined(store, (saved(scene(seed, (96, 64))) for seed in range(50)))) == 50
    assert not calls
    assert len(joined(store, (saved(card(number)) for number in range(100)))) == 100
    assert 100 < len(calls) < 1000


def test_a_crowded_key_keeps_its_latest_images(store, monkeypatch):
    monkeypatch.setattr(catalog, "MAX_PER_KEY", 3)
    monkeypatch.setattr(copies, "BATCH_SIZE", 2)
    rows = take_in(store, (saved(scene(1), comment=str(number)) for number in range(9)))
    join_copies(store)
    with store.catalog.reading() as tx:
        assert {row for _, row in tx.execute(catalog.keys.select())} == set(rows[-3:])


def test_the_cards_of_the_lazyload_site(public_data):
    paths = (public_data / "sites/lazyload-demos/images").glob("[24]*x*-*0[3689].*")
    _, copy_count, found, mixed = score((p.stem.partition("-")[2], p.read_bytes()) for p in paths)
    assert (found, mixed) == (copy_count, 0)
    assert copy_count == 20
