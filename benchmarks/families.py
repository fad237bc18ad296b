"""How many edits join their photo's family, and how many families mix different photos.

python -m benchmarks.families DATA_DIR
"""

import hashlib
import io
import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.fft import dctn

from benchmarks import edits, look_alikes
from benchmarks.copies_samples import card, form, saved
from benchmarks.report import data_folder, heading, row
from saltic import Collection
from saltic.index.components import lowest_connected

ORIGINAL, COMBINED = "original", "two or three at once"
_MAX_HASH_BITS = 10  # imagededup's default


class File(NamedTuple):
    photo: str
    kind: str
    data: bytes

    @property
    def id(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


def by_saltic(collection: Collection, files: Sequence[File]) -> dict[str, str]:
    """Import files, which their ids shuffle, and return the family of each in the collection."""
    with tempfile.TemporaryDirectory() as folder:
        for file in files:
            Path(folder, f"{file.id}.jpg").write_bytes(file.data)
        collection.import_(folder, annotators="embedding")
    return {each["id"]: each["family"] for each in collection.records(copies="all")}


def by_hash(files: Sequence[File]) -> dict[str, int]:
    """The families of a 64-bit DCT hash."""
    smalls = (Image.open(io.BytesIO(e.data)).convert("L").resize((32, 32)) for e in files)
    lows = np.array([dctn(np.asarray(each, float))[:8, :8].ravel() for each in smalls])
    signs = np.where(lows > np.median(lows[:, 1:], axis=1, keepdims=True), 1.0, -1.0)
    near = np.argwhere(signs @ signs.T >= 64 - 2 * _MAX_HASH_BITS)
    return dict(zip((e.id for e in files), lowest_connected(len(files), near), strict=True))


def joined(files: Sequence[File], family: dict, kinds: Iterable[str]) -> str:
    originals = {each.photo: family[each.id] for each in files if each.kind == ORIGINAL}
    found = [family[each.id] == originals[each.photo] for each in files if each.kind in kinds]
    return f"{np.mean(found):.1%}"


def mixed(files: Sequence[File], family: dict) -> str:
    photos = defaultdict(set)
    for each in files:
        photos[family[each.id]].add(each.photo)
    return f"{sum(len(each) > 1 for each in photos.values())} of {len(photos)}"


def _edits(data: Path, collection: Collection) -> None:
    photos = edits.held_out_photos(data)
    files = [File(path.name, ORIGINAL, path.read_bytes()) for path in photos]
    files += [File(path.name, *each) for path in photos for each in edits.five_edits(path)]
    methods = by_saltic(collection, files), by_hash(files)
    counts = Counter(each.kind for each in files)
    heading("Edits that join their photo", "Files", "Saltic", "Perceptual hash")
    for kind in edits.EDITS:
        row(kind, counts[kind], *(joined(files, each, [kind]) for each in methods))
    row("all", len(files) - len(photos), *(joined(files, each, edits.EDITS) for each in methods))
    row("Families that mix photos", "", *(mixed(files, each) for each in methods))
    kinds = {each.id: each.kind for each in files}
    best = Counter(kinds[each["id"]] for each in collection.records(best_of_family=True))

    later = [
        File(path.name, COMBINED, edits.combined_edits(path, 2 + number % 2)[1])
        for number, path in enumerate(photos)
    ]
    files += later
    methods = by_saltic(collection, later), by_hash(files)
    row(f"{COMBINED}, added later", len(later), *(joined(files, e, [COMBINED]) for e in methods))
    row("Families that then mix photos", "", *(mixed(files, each) for each in methods))
    print("\nThe best of each family:", dict(best.most_common()))


def _look_alikes(data: Path) -> Iterator[tuple[str, Iterable[bytes]]]:
    corel = sorted((data / "corel5k" / "test").iterdir())[::16]
    photos = [Image.open(path).convert("RGB").resize((384, 256)) for path in corel]

    def alike(edit: Callable[[Image.Image, random.Random], Image.Image]) -> Iterator[Image.Image]:
        return (edit(each, random.Random(number % 4)) for number, each in enumerate(photos))

    def in_template(photo: Image.Image) -> Image.Image:
        banner = photos[0].resize((600, 400))
        banner.paste(photo.resize((330, 220)), (230, 90))
        return banner

    drawn = {
        "Photos that share a watermark": alike(edits.watermarked),
        "Photos that share a frame": alike(edits.framed),
        "Photos that fill 30% of one template": map(in_template, photos[1:]),
        "Cards with a five-digit number": map(card, range(30)),
        "Pages that differ in one number": map(form, range(15)),
        "Forms with other boxes ticked": look_alikes.ticked_forms(16),
        "Bar charts, one bar higher": look_alikes.charts(20),
        "Stamps of one design, in different values": look_alikes.stamps(photos[1], 10),
        "Burst frames from a tripod": look_alikes.bursts(photos[:10]),
    }
    yield from ((name, map(saved, pictures)) for name, pictures in drawn.items())
    cards = sorted(data.glob("sites/lazyload-demos/images/440x560-*.*"))
    yield "Cards of vanilla-lazyload's demos", {e.stem: e.read_bytes() for e in cards[:60]}.values()


def main() -> None:
    data = data_folder()
    with tempfile.TemporaryDirectory() as folder:
        with Collection(Path(folder, "edits")) as collection:
            _edits(data, collection)
        series = {name: [File("", name, e) for e in each] for name, each in _look_alikes(data)}
        heading("Different pictures", "Pictures", "Families")
        for number, (name, files) in enumerate(series.items()):
            with Collection(Path(folder, str(number))) as collection:
                row(name, len(files), len(set(by_saltic(collection, files).values())))


if __name__ == "__main__":
    main()
