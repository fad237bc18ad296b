"""How many copies are joined, and how many different pictures.

python -m benchmarks.copies DATA_DIR
"""

import random
import tempfile
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path

from PIL import Image

from benchmarks import look_alikes
from benchmarks.copies_samples import card, coin, copy_of, form, next_frames, saved
from benchmarks.report import data_folder, heading, row
from saltic.imaging import decode
from saltic.index.catalog.copies import groups_of
from saltic.index.catalog.schema import batches
from saltic.index.store import Store
from saltic.jobs.copies import join_copies
from saltic.jobs.intake import admit
from saltic.jobs.intake_worker import IntakeWorker

Files = Iterable[tuple[Hashable, bytes]]
"""Files, each with the name of the picture that it shows."""


def take_in(store: Store, files: Iterable[bytes]) -> list[int]:
    """Store files, and return the row of each."""
    keep, rows = IntakeWorker(store.files, 1), []
    for batch in batches(map(keep, files), 500):
        with store.catalog.writing() as tx:
            found = admit(tx, store.files, [(kept, []) for kept in batch]).rows
        rows += [found[kept.image.id] for kept in batch]
    return rows


def score(files: Files) -> tuple[int, int, int, int]:
    """Pictures; copies; those in the group of their picture's first file; groups that are mixed."""
    named = list(files)
    arrival = random.Random(0).sample(range(len(named)), len(named))
    with tempfile.TemporaryDirectory() as folder:
        store = Store.open(Path(folder))
        rows = dict(zip(arrival, take_in(store, (named[each][1] for each in arrival)), strict=True))
        join_copies(store)
        with store.catalog.reading() as tx:
            groups = groups_of(tx, rows.values())
        store.close()
    by_name, by_group = defaultdict(list), defaultdict(set)
    for index, (name, _) in enumerate(named):
        by_name[name].append(groups[rows[index]])
        by_group[groups[rows[index]]].add(name)
    joined = sum(found[1:].count(found[0]) for found in by_name.values())
    mixed = sum(len(names) > 1 for names in by_group.values())
    return len(by_name), len(named) - len(by_name), joined, mixed


def _with_copies(originals: Iterable[bytes | Image.Image], count: int) -> Files:
    chance = random.Random(2)
    for name, original in enumerate(originals):
        data = original if isinstance(original, bytes) else saved(original)
        yield name, data
        picture = Image.fromarray(decode(data, 1200))
        yield from ((name, copy_of(picture, chance)[1]) for _ in range(count))


def _sets(data: Path) -> Iterator[tuple[str, Files]]:
    flickr = sorted((data / "flickr8k" / "images").iterdir())
    corel = sorted((data / "corel5k" / "test").rglob("*.jp*g"))
    photos = [Image.open(path).convert("RGB") for path in flickr[:200]]
    yield "Flickr8k photos", _with_copies(map(Path.read_bytes, flickr), 2)
    yield "Corel photos", _with_copies(map(Path.read_bytes, corel), 2)
    yield "Camera photos", _with_copies(map(Path.read_bytes, sorted(data.glob("camera/*.jpg"))), 4)
    cards = sorted(data.glob("sites/lazyload-demos/images/*x*-*.*"))
    yield (
        "lazyload-demos cards",
        ((path.stem.partition("-")[2], path.read_bytes()) for path in cards),
    )
    yield "Numbered cards", _with_copies(map(card, range(1000)), 1)
    yield "Coins on white", _with_copies(map(coin, photos), 1)
    yield "Pages that differ in a number", _with_copies(map(form, range(30)), 1)
    for kind in (0, 1):
        pairs = [list(next_frames(photo))[kind] for photo in photos]
        frames = [saved(frame) for _, *frames in pairs for frame in frames]
        yield f"Next frames: {pairs[0][0]}", enumerate(frames)
    named = {
        "Scanned letters": look_alikes.scans(27),
        "Ticked forms": look_alikes.ticked_forms(32),
        "Bar charts": look_alikes.charts(50),
        "Coins with a year": look_alikes.dated_coins(photos[0], 60),
        "Burst frames": look_alikes.bursts(photos[100:]),
        "Flat colours": look_alikes.flat_colors(64),
        "Ledgers": look_alikes.ledgers(40),
        "Stamps": look_alikes.stamps(photos[1], 60),
        "Maps": look_alikes.maps(60),
    }
    for name, pictures in named.items():
        yield name, _with_copies(pictures, 1)


def main() -> None:
    data = data_folder()
    heading("Set", "Pictures", "Copies", "Joined", "Groups that mix pictures")
    for name, files in _sets(data):
        pictures, copies, joined, mixed = score(files)
        share = f"{joined / copies:.1%}" if copies else ""
        row(name, f"{pictures:,}", f"{copies:,}", share, mixed)


if __name__ == "__main__":
    main()
