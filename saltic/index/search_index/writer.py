"""Applying logged changes to the index's files. Replaying a change is harmless."""

import logging
import random
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import cache
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

import numpy as np

from saltic.index.catalog import changes, edits, images, printed_text, sightings
from saltic.index.catalog import vectors as stored_vectors
from saltic.index.catalog.changes import Part
from saltic.index.catalog.schema import Transaction, batches
from saltic.index.search_index import boilerplate, phrase_cache, shards, tables, text
from saltic.index.search_index.manifest import DamagedIndex, Manifest, Names
from saltic.index.search_index.shards import SHARD_ROWS, Array, Shard
from saltic.index.search_index.tables import EMBEDDED, Picture
from saltic.index.search_index.vectors import BLOBS, VECTORS
from saltic.lazy_imports import how_to_install, import_lock
from saltic.records import Progress, Step

CODED_FROM_VECTORS = 150_000
"""Up to here, reading every vector is quick enough, and every total is exact."""

UNCODED_SHARE = 0.003
"""Vectors newer than the codes are read in full, until they are this share of all."""

_BATCH_ROWS = 2_048
_SAMPLED_ROWS = 2_048

log = logging.getLogger(__name__)


def has_faiss() -> bool:
    """Whether faiss is installed. Without it, stored codes are ignored and every vector is read."""
    return find_spec("faiss") is not None


@cache
def _suggest_faiss() -> None:
    log.warning("To search this many pictures faster, %s", how_to_install("large"))


def start(root: Path, identity: str) -> Manifest:
    """Create an empty index in a new folder, and return its manifest."""
    manifest = Manifest(identity, uuid.uuid4().hex)
    text.create(root / manifest.generation / "text")
    return manifest


def advance(
    tx: Transaction, root: Path, manifest: Manifest, progress: Progress, *, hurried: bool = False
) -> None:
    """Index the changes that the log holds past `manifest`, and update that to name the files.

    If `hurried`, it may leave out word forms, and then says so in the manifest.
    """
    if not changes.has_passed(tx, manifest.point):
        raise DamagedIndex("it followed another history than the catalog's")
    changed, (head, stamp) = changes.since(tx, manifest.position), changes.latest(tx)
    only_sighted = set(changed.pop(Part.SIGHTED)).difference(changed[Part.PICTURE])
    changed[Part.PICTURE] = sorted([*changed[Part.PICTURE], *only_sighted])
    total, done = sum(map(len, changed.values())), 0
    with ExitStack() as stack:
        update = _Update(tx, root / manifest.generation, manifest, only_sighted)
        if changed[Part.PICTURE]:
            writer = text.TextWriter(update.folder / "text", head, hurried=hurried)
            update.text = stack.enter_context(closing(writer))
        for part, rows in changed.items():
            for number, in_shard in groupby(rows, lambda row: row // SHARD_ROWS):
                for count in update.rewrite(part, number, list(in_shard)):
                    done += count
                    progress(Step("Indexing", done, total, "changes"))
        if changed[Part.VECTOR]:
            update.extend_codes()
        if update.text:
            update.text.commit()
            manifest.lacks_word_forms |= update.text.omits_word_forms
    manifest.position, manifest.stamp = head, stamp
    if changed[Part.PICTURE]:
        update.renew_phrase_cache()


def shard_files(manifest: Manifest, part: Part) -> list[str]:
    """Return the current files of one part's shards, in the order of their rows."""
    prefix = part.name.lower()
    return [file for key, file in sorted(manifest.shards.items()) if key.startswith(prefix)]


class _Update:
    def __init__(
        self, tx: Transaction, folder: Path, manifest: Manifest, only_sighted: set[int]
    ) -> None:
        self.folder = folder
        self.text: text.TextWriter | None = None
        self._tx = tx
        self._manifest = manifest
        self._names = Names(manifest.names)
        self._only_sighted = only_sighted

    def rewrite(self, part: Part, number: int, rows: list[int]) -> Iterator[int]:
        """Replace the entries of `rows` in one shard, yielding counts of rows as they are read."""
        key, layout = f"{part.name.lower()}-{number:05}", tables.OF_PART[part]
        pieces: list[Shard] = []
        if key in self._manifest.shards:
            old = shards.load(self.folder / self._manifest.shards[key])
            if part is Part.PICTURE and (seen_again := self._boilerplate_seen_again(old, rows)):
                old = self._with_boilerplate(old, seen_again)
                rows = sorted(set(rows).difference(each.row for each in seen_again))
                yield len(seen_again)
            pieces.append({table.name: table.without(old[table.name], rows) for table in layout})
        for batch in batches(rows, _BATCH_ROWS):
            pieces.append(self._read(part, batch))
            yield len(batch)
        new = {table.name: table.merged(piece[table.name] for piece in pieces) for table in layout}
        self._manifest.shards[key] = f"{key}-{uuid.uuid4().hex}.npz"
        shards.save(self.folder / self._manifest.shards[key], new)

    def renew_phrase_cache(self) -> None:
        """Store the matches of the commonest phrases again, once enough text is new."""
        manifest, reader = self._manifest, text.TextReader(self.folder / "text")
        if len(reader.sightings(since=manifest.common_position)) < phrase_cache.MANY_SIGHTINGS:
            return
        rows = range(images.last_row(self._tx) + 1)
        sample = random.Random(0).sample(rows, min(len(rows), _SAMPLED_ROWS))
        phrases = phrase_cache.commonest(self._pictures(sample), len(sample) / len(rows))
        file = f"common-{uuid.uuid4().hex}.npz"
        phrase_cache.PhraseCache.read(self.folder, manifest, reader).write(
            self.folder / file, phrases
        )
        manifest.common, manifest.common_position = file, manifest.position

    def extend_codes(self) -> None:
        """Compress the vectors of each model that has many, once enough are new."""
        files = shard_files(self._manifest, Part.VECTOR)
        loaded = (shards.load(self.folder / file)[EMBEDDED.name] for file in files)
        embedded = EMBEDDED.merged(loaded)
        for model in self._manifest.shapes:
            rows = embedded["image"][embedded["name"] == model]
            if len(rows) < CODED_FROM_VECTORS:
                continue
            if has_faiss():
                self._extend_codes(model, rows)
            else:
                _suggest_faiss()

    def _extend_codes(self, model: int, rows: Array) -> None:
        with import_lock:
            from saltic.index.search_index.compressed_vectors import (
                CompressedVectors,  # faiss is slow to load, and few need it
            )

        files = self._manifest.codes
        stored = VECTORS.mapped(self.folder, model, self._manifest.shapes)
        codes = CompressedVectors.read(self.folder / files[model]) if model in files else None
        if not codes or len(rows) > 2 * codes.trained_on:  # by now it may hold other subjects
            codes = CompressedVectors.train(stored, rows)
        fresh = rows[np.isin(rows, codes.rows, invert=True)]
        if len(fresh) > UNCODED_SHARE * len(rows):
            files[model] = f"codes-{uuid.uuid4().hex}.faiss"
            codes.write(self.folder / files[model], stored, fresh)

    def _read(self, part: Part, rows: list[int]) -> Shard:
        match part:
            case Part.PICTURE | Part.SIGHTED:
                return self._read_pictures(rows)
            case Part.LABELS:
                return tables.from_labels(self._tx, rows, self._names)
            case Part.VECTOR:
                return self._read_vectors(rows)
            case Part.SETS:
                return tables.from_sets(self._tx, rows, self._names)
            case Part.FAMILY:
                return tables.from_families(self._tx, rows, self._names)

    def _read_pictures(self, rows: list[int]) -> Shard:
        assert self.text
        pictures = self._pictures(rows)
        self.text.replace(rows, pictures)
        return tables.from_pictures(pictures, self._names)

    def _pictures(self, rows: list[int]) -> list[Picture]:
        seen = sightings.of_images(self._tx, rows)
        stored = images.load_with_groups(self._tx, rows)
        printed = printed_text.standing_text(self._tx, rows)
        fields = edits.standing(self._tx, rows)
        return [
            Picture(
                row,
                image,
                group,
                seen[row],
                boilerplate.sites(seen[row].values()),
                printed.get(row, ""),
                fields.get(row, {}),
            )
            for row, image, group in stored
        ]

    def _boilerplate_seen_again(self, old: Shard, rows: list[int]) -> list[Picture]:
        standing = boilerplate.standing(old, self._only_sighted.intersection(rows), self._names)
        return boilerplate.seen_again(self._tx, standing, self._manifest.position)

    def _with_boilerplate(self, old: Shard, seen_again: list[Picture]) -> Shard:
        assert self.text
        self.text.replace([row for each in seen_again for row in each.seen], seen_again, "row")
        return boilerplate.updated(old, tables.from_pictures(seen_again, self._names))

    def _read_vectors(self, rows: list[int]) -> Shard:
        tx, manifest = self._tx, self._manifest
        entries: list[tuple[int, int]] = []
        for files, shapes, models, load in (
            (VECTORS, manifest.shapes, stored_vectors.models, stored_vectors.load),
            (BLOBS, manifest.blob_shapes, stored_vectors.blob_models, stored_vectors.load_blobs),
        ):
            lacking = set(rows)
            for name in models(tx, rows):
                (found, values), model = load(tx, name, rows), self._names.add(name)
                files.write(self.folder, model, shapes, found, values)
                entries += [(row, model) for row in found]
                lacking.difference_update(found)
            if lacking:
                files.erase(self.folder, shapes, sorted(lacking))
        return {EMBEDDED.name: EMBEDDED.of(entries)}
