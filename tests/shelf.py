"""Made-up pictures, written straight to a real catalog, for tests of the index and of search."""

import hashlib
import itertools
from datetime import UTC, datetime

import numpy as np

from saltic.imaging.relatives.kinship import Kinship
from saltic.index.catalog import annotations, copies, families, images, sightings, vectors
from saltic.records import Annotation, Context, Image, Label, Metadata, Probe, Sighting

NEW_YEAR = datetime(2024, 1, 1, 12, tzinfo=UTC)
THINGS = ("cat", "dog", "boat", "sunset", "sky", "barn", "snow", "people")


class ToyEmbedder:
    """A dimension for each of `THINGS`, which holds the log-odds that a picture shows it."""

    model, blob_model = "toy", "toy/blobs"
    side_px = 224
    centre = np.full(len(THINGS), -6, np.float32)

    def prepare(self, progress):
        pass

    def vector(self, shows):
        return np.array([shows.get(thing, -6.0) for thing in THINGS], np.float32)

    def describe(self, text):
        named = np.array([thing in text.lower().split() for thing in THINGS], np.float32)
        return Probe(named / max(named.sum(), 1), 0.0 if named.any() else -9.0)

    def subject(self, vector):
        return THINGS[vector.argmax()]

    def resemble(self, vector):
        return Probe(np.eye(len(THINGS), dtype=np.float32)[vector.argmax()], 0.0)


def seen(
    page="https://example.org/", url=None, *, when=NEW_YEAR, gone=False, private=False, **text
):
    context = Context(page_url=page, **{"element": "img", **text})
    return Sighting(url or "https://example.org/i.jpg", context, when, when, gone, private)


class Shelf:
    def __init__(self, collection, monkeypatch):
        self.collection = collection
        self.catalog = collection.store.catalog
        self.versions = {each.name: each.version for each in collection.roster.current()[0]}
        self.embedder = ToyEmbedder()
        monkeypatch.setattr(collection.roster, "embedder", self.embedder)
        self._numbers = itertools.count()

    def add(self, *places, size=(800, 600), format="jpeg", bytes=1000, taken=None, **facts):
        """Store one image and return its id. `facts` are those of `annotate`, or a sighting's."""
        id_ = hashlib.sha256(f"{next(self._numbers)}".encode()).hexdigest()
        found = {name: facts.pop(name) for name in ("shows", "blobs", "colors") if name in facts}
        image = Image(id_, format, *size, bytes, Metadata(taken=taken))
        with self.catalog.writing() as tx:
            row = images.add(tx, {image: b""})[id_]
            sightings.record(tx, [(row, place) for place in places or [seen(**facts)]])
        self.annotate(id_, **found)
        return id_

    def annotate(self, id_, shows=None, blobs=None, colors=()):
        """`shows` maps things to log-odds; `blobs` maps names to a confidence, area, x and y."""
        with self.catalog.writing() as tx:
            row = images.rows_of(tx, [id_])[id_]
            if blobs is not None:
                labels = tuple(
                    Label(name, sure, "blobs", *at) for name, (sure, *at) in blobs.items()
                )
                found = Annotation(labels, colors=tuple(colors))
                annotations.save(tx, "blobs", self.versions["blobs"], {row: found})
            if shows is not None:
                labels = tuple(Label(name, 0.9, "embedding") for name in shows if shows[name] >= 0)
                found = Annotation(labels)
                annotations.save(tx, "embedding", self.versions["embedding"], {row: found})
                vectors.save(tx, self.embedder.model, {row: self.embedder.vector(shows)})

    def find_nothing(self, id_, *annotators):
        with self.catalog.writing() as tx:
            nothing = {images.rows_of(tx, [id_])[id_]: Annotation()}
            for name in annotators:
                annotations.save(tx, name, self.versions[name], nothing)

    def join(self, *ids):
        """Make these images copies of one picture."""
        with self.catalog.writing() as tx:
            rows = list(images.rows_of(tx, ids).values())
            copies.set_groups(tx, dict.fromkeys(images.with_copies(tx, rows), min(rows)))

    def relate(self, original, *edits):
        """Make these images lesser relatives of the first, and leave none of them pending."""
        with self.catalog.writing() as tx:
            first, *others = rows = images.required_rows(tx, [original, *edits])
            found = {(first, other): Kinship(1, (False, True)) for other in others}
            families.record(tx, self.embedder.model, rows, found)

    def delete(self, *ids):
        with self.catalog.writing() as tx:
            images.delete(tx, images.rows_of(tx, ids).values())

    def found(self, query, **options):
        """The ids that a search gives, in order."""
        return [hit.id for hit in self.collection.search(query, **{"limit": 1000, **options})]
