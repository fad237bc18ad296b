"""Large collections for the search benchmark, grown from real embeddings and real captions.

Real: the embeddings of the seed photos, Flickr8k's captions, their blobs and labels, and the
catalog and index, which are written by Saltic's own code.
Synthetic: each picture's vector (a blend of three seeds', the first of which lends it its blobs and
labels), its size, dates, the trees' labels, its printed text, flaws and relatives, the sites and
pages that it is on, and the one crawl that found them all. There are no image files.
"""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from benchmarks import flickr
from saltic import Collection
from saltic.annotator.blobs.concepts import CONCEPTS
from saltic.annotator.protocols import Embedder
from saltic.annotator.registry import embedder
from saltic.crawler.options import CrawlOptions
from saltic.imaging import decode
from saltic.imaging.relatives.kinship import Kinship
from saltic.index.catalog import (
    annotations,
    copies,
    crawls,
    families,
    images,
    outcomes,
    sightings,
    vectors,
)
from saltic.index.catalog.outcomes import Outcome
from saltic.index.catalog.schema import Transaction, batches
from saltic.jobs.annotation_worker import embed_pixels
from saltic.jobs.workers import Workers
from saltic.records import (
    COLORS,
    Annotation,
    Context,
    Embedding,
    Image,
    Label,
    Metadata,
    Sighting,
    TextLine,
)
from saltic.settings import Settings

SEED_FOLDERS = ("corel5k/train", "flickr8k/images", "nature/images")
WORK = Path(os.environ.get("BENCH_WORK", Path(tempfile.gettempdir()) / "saltic-bench"))
SITES = 200
BATCH = 10_000
CRAWL_ID = 1
_START = datetime(2021, 1, 1, tzinfo=UTC)


def captions(data: Path) -> list[str]:
    return [text.rstrip(" .") for texts in flickr.captions(data).values() for text in texts]


def seeds(data: Path) -> list[Embedding]:
    """The embeddings of 5,525 photos, kept in `WORK` for the next run."""
    model = embedder(Settings.load())
    path = WORK / f"seeds-{_digest(model.blob_model)[:8]}.msgpack"
    if not path.exists():
        model.prepare()
        photos = (file for folder in SEED_FOLDERS for file in sorted((data / folder).iterdir()))
        with Workers(partial(_embed_file, model)) as workers:
            found = [future.result() for _, future in workers.map(photos)]
        path.parent.mkdir(parents=True, exist_ok=True)
        parts = [(each.vector.tobytes(), each.blobs, each.blob_map) for each in found]
        path.write_bytes(msgspec.msgpack.encode(parts))
    parts = msgspec.msgpack.decode(path.read_bytes())
    return [Embedding(np.frombuffer(vector, np.float32), *blobs) for vector, *blobs in parts]


def _embed_file(model: Embedder, path: Path) -> Embedding:
    return embed_pixels(model, decode(path.read_bytes(), model.side_px))


def blends(real: np.ndarray, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Vectors with the mean and covariance of the real ones, and the real one that leads each."""
    mean = real.mean(axis=0)
    weights = rng.random((3, count, 1), np.float32) * np.float32([[[0.4]], [[0.7]], [[0.4]]])
    weights[0] += 0.8
    weights /= np.linalg.norm(weights, axis=0)
    chosen = rng.integers(len(real), size=(3, count))
    blended = sum(each * (real[rows] - mean) for each, rows in zip(weights, chosen, strict=True))
    return mean + blended, chosen[0]


def collection(data: Path, size: int) -> Collection:
    """A collection of `size` images in `WORK`, built once for the embedding of today."""
    opened = Collection(
        WORK / f"collection-{size}-{_digest(embedder(Settings.load()).blob_model)[:8]}"
    )
    fill(opened, data, size)
    _annotate_pending(opened, captions(data))
    _link_relatives(opened)
    opened.index.complete()
    return opened


def fill(opened: Collection, data: Path, size: int) -> None:
    """Add images, with their embeddings and labels, until there are `size`."""
    with opened.store.catalog.reading() as tx:
        held = images.count(tx)
    if held < size:
        real, texts = seeds(data), captions(data)
        (concepts,) = opened.roster.chosen("embedding")
        # Outlines are left out: no search reads them, and they would only slow the building.
        labelled = [replace(each, regions=()) for each in concepts.annotate_embeddings(real)]
        for start in range(held, size, BATCH):
            _add_batch(opened, real, labelled, texts, start)


def _add_batch(
    opened: Collection,
    real: list[Embedding],
    labelled: list[Annotation],
    texts: list[str],
    start: int,
) -> None:
    rng = np.random.default_rng(start)
    blobs, concepts = opened.roster.chosen("blobs,embedding")
    made = [_image(number, rng) for number in range(start, start + BATCH)]
    blended, leaders = blends(np.array([each.vector for each in real]), rng, BATCH)
    embedded = [replace(real[i], vector=each) for i, each in zip(leaders, blended, strict=True)]
    labelled, model = [labelled[i] for i in leaders], opened.roster.embedder
    with opened.store.catalog.writing() as tx:
        rows = list(images.add(tx, dict.fromkeys(made, b"")).values())
        by_row = dict(zip(rows, made, strict=True))
        seen = [(row, each) for row in rows for each in _places(row, texts, rng)]
        sightings.record(tx, seen)
        _record_crawl(tx, [(by_row[row], each) for row, each in seen])
        vectors.save(tx, model.model, dict(zip(rows, embedded, strict=True)), model.blob_model)
        annotations.save(
            tx, concepts.name, concepts.version, dict(zip(rows, labelled, strict=True))
        )
        annotations.save(tx, blobs.name, blobs.version, {row: _blobs(rng) for row in rows})
        # One image in twenty is a copy of the one before, so a tenth of all have a copy.
        pairs = (sorted((row - 1, row), key=lambda e: by_row[e].bytes) for row in rows[19::20])
        links = [copies.Link(*pair, difference=0.5) for pair in pairs]
        copies.record(tx, dict.fromkeys(rows, ()), links, {}, ())


def _record_crawl(tx: Transaction, seen: list[tuple[Image, Sighting]]) -> None:
    if not crawls.get(tx, CRAWL_ID):
        options = msgspec.to_builtins(CrawlOptions.of())
        crawls.add(
            tx,
            command=0,
            seeds=[],
            list_name="synthetic",
            options=options,
            private=False,
            state="finished",
        )
    found = [
        Outcome(
            e.url, "new", page_url=e.context.page_url, site=e.url.split("/")[2], image_id=image.id
        )
        for image, e in seen
    ]
    outcomes.record_crawled(tx, CRAWL_ID, found)


def _annotate_pending(opened: Collection, texts: list[str]) -> None:
    """Make up the results of the other default annotators, since there are no files to read."""
    for annotator in opened.roster.chosen(None):
        name, version, last_row = annotator.name, annotator.version, 0
        while True:
            with opened.store.catalog.writing() as tx:
                if not (rows := annotations.pending(tx, name, version, last_row, BATCH)):
                    break
                assert name != "embedding", f"its labels have changed: delete {opened.store.folder}"
                rng, last_row = np.random.default_rng(last_row), max(rows)
                results = {row: _MADE_UP[name](rng, texts) for row in rows}
                annotations.save(tx, name, version, results)


def _link_relatives(opened: Collection) -> None:
    """Make up what the search for relatives finds: one image in fifty is a crop of another."""
    model, catalog = opened.roster.embedder.model, opened.store.catalog
    with catalog.reading() as tx:
        last_row = images.last_row(tx)
        is_done = families.editions(tx, [last_row]).get(last_row) == families.edition(model)
    for rows in batches(range(1, 0 if is_done else last_row + 1), BATCH):
        crops = {(row - 1, row): Kinship(0.9, lesser=(False, True)) for row in rows[9::50]}
        with catalog.writing() as tx:
            families.record(tx, model, rows, crops)


def _flaws(*names: str) -> Callable[..., Annotation]:
    """One picture in fifty has each flaw."""
    return lambda rng, _: Annotation(flaws={name: rng.random() ** 34 for name in names})


def _printed(rng: np.random.Generator, texts: list[str]) -> Annotation:
    """One picture in ten has a line of text."""
    if rng.random() > 0.1:
        return Annotation()
    words = " ".join(texts[rng.integers(len(texts))].split()[1:5])
    return Annotation(text=(TextLine(words, 0.9, (((0, 0), (1, 0), (1, 0.1), (0, 0.1)),)),))


def _image(number: int, rng: np.random.Generator) -> Image:
    width, height, day, luck = rng.integers([100, 100, 0, 0], [2500, 1800, 9000, 100]).tolist()
    format_ = "jpeg" if luck < 75 else "png" if luck < 90 else "webp" if luck < 99 else "gif"
    taken = date(2000, 1, 1) + timedelta(day) if luck % 3 == 0 else None
    return Image(
        _digest(number), format_, width, height, width * height // 3, Metadata(taken=taken)
    )


def _places(row: int, texts: list[str], rng: np.random.Generator) -> Iterator[Sighting]:
    """One sighting for most and two for every fourth, on sites whose sizes fall off steeply."""
    for _ in range(1 + (row % 4 == 0)):
        alt, title, luck, hours = rng.integers([len(texts), len(texts), 10, 50_000]).tolist()
        site = f"https://site{int(SITES ** rng.random())}.example"
        context = Context(
            page_url=f"{site}/album/{row // 20}",
            page_title=" ".join(texts[title].split()[:5]),
            element="img",
            alt=texts[alt] if luck > 2 else None,
            license="CC-BY-4.0" if luck % 5 == 0 else "",
        )
        when = _START + timedelta(hours=hours)
        yield Sighting(f"{site}/uploads/IMG_{row}.jpg", context, when, when)


def _blobs(rng: np.random.Generator) -> Annotation:
    draws = rng.random((3, 5)).tolist()
    labels = {
        CONCEPTS[int(which**2 * len(CONCEPTS))]: (0.5 + sure / 2, "blobs", area * 0.6, x, y)
        for which, sure, area, x, y in draws
    }
    colors = dict.fromkeys(COLORS[int(draw[1] * len(COLORS))] for draw in draws[:2])
    return Annotation(tuple(Label(name, *rest) for name, rest in labels.items()), (), tuple(colors))


_MADE_UP = {
    "blobs": lambda rng, _: _blobs(rng),
    "ocr": _printed,
    "sharpness": _flaws("blurry", "flat"),
    "marks": _flaws("watermarked", "placeholder"),
}


def _digest(value: object) -> str:
    return hashlib.sha256(str(value).encode()).hexdigest()
