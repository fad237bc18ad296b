"""How the CPU time of finding families grows from 10,000 pictures to 100,000.

The vectors and fingerprints are blends of real ones, and every tenth picture is an edit of the one
before. There are no files, so confirming is timed apart, on real photos.

python -m benchmarks.families_speed DATA_DIR
"""

import math
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import synthetic
from benchmarks.copies import take_in
from benchmarks.measuring import cpu_s
from benchmarks.report import data_folder, heading, row
from saltic import Collection
from saltic.imaging import inspect
from saltic.index.catalog import images, vectors
from saltic.index.neighbors import Neighbors
from saltic.jobs.families import find_relatives
from saltic.records import Image, Metadata
from saltic.unit_vectors import unit

SIZES = 10_000, 100_000
_EDIT_COSINE = 0.75  # three in four real crops are nearer than this to their photo


def _seconds(collection: Collection) -> float:
    collection.index.catch_up()
    started = cpu_s()
    find_relatives(collection.store, collection.index)
    return cpu_s() - started


def _synthetic(real: np.ndarray, prints: np.ndarray, size: int) -> tuple[float, float]:
    """The seconds, and the share of the edits that an exact search finds and this one does too."""
    rng, mean = np.random.default_rng(0), real.mean(axis=0)
    centred = synthetic.blends(real, rng, size)[0] - mean
    sideways = math.sqrt(1 - _EDIT_COSINE**2)
    centred[1::10] = _EDIT_COSINE * centred[::10] + sideways * centred[1::10]
    blended = synthetic.blends(prints, rng, size)[0].clip(0, 255).astype(np.uint8)
    made = (Image(f"{number:064x}", "jpeg", 800, 600, 1, Metadata()) for number in range(size))
    with tempfile.TemporaryDirectory() as folder, Collection(folder) as collection:
        with collection.store.catalog.writing() as tx:
            rows = images.add(tx, dict(zip(made, map(bytes, blended), strict=True))).values()
            model = collection.roster.embedder.model
            vectors.save(tx, model, dict(zip(rows, mean + centred, strict=True)))
        seconds = _seconds(collection)
    units, pool, edits = unit(centred).__getitem__, np.arange(size), np.arange(1, 10_000, 10)
    exact, approximate = (
        (Neighbors(units, pool, count).nearest(edits, 17)[0] == edits[:, None] - 1).any(axis=1)
        for count in (0, size)
    )
    return seconds, approximate[exact].mean()


def _real(data: Path, real: np.ndarray) -> float:
    """The milliseconds for each of Flickr8k's photos, with confirming."""
    paths = [path for each in synthetic.SEED_FOLDERS for path in sorted((data / each).iterdir())]
    chosen = [number for number, path in enumerate(paths) if "flickr8k" in path.parts]
    with tempfile.TemporaryDirectory() as folder, Collection(folder) as collection:
        rows = take_in(collection.store, (paths[number].read_bytes() for number in chosen))
        with collection.store.catalog.writing() as tx:
            model = collection.roster.embedder.model
            vectors.save(tx, model, dict(zip(rows, real[chosen], strict=True)))
        return 1000 * _seconds(collection) / len(rows)


def main() -> None:
    data = data_folder()
    real = np.array([each.vector for each in synthetic.seeds(data)])
    photos = sorted((data / "corel5k" / "train").iterdir())
    prints = np.array([list(inspect(e.read_bytes()).fingerprint) for e in photos], np.float32)
    heading("Pictures", "CPU seconds", "Growth", "n log n", "Edits that are proposed")
    first = 0.0
    for size in SIZES:
        seconds, recall = _synthetic(real, prints, size)
        first, allowed = first or seconds, size * math.log(size, SIZES[0]) / SIZES[0]
        row(
            f"{size:,}",
            f"{seconds:.1f}",
            f"{seconds / first:.1f}",
            f"{allowed:.1f}",
            f"{recall:.1%}",
        )
    print(f"\n1,000 Flickr8k photos, with confirming: {_real(data, real):.1f} ms of CPU each")


if __name__ == "__main__":
    main()
