"""The index as one manifest published it. It never changes, so any thread may read it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from saltic.index.catalog.changes import Part
from saltic.index.search_index import shards, tables, writer
from saltic.index.search_index.families import Families
from saltic.index.search_index.manifest import Manifest, Names
from saltic.index.search_index.phrase_cache import PhraseCache
from saltic.index.search_index.pictures import Pictures
from saltic.index.search_index.postings import Postings, Runs
from saltic.index.search_index.shards import Array, Mask, Shard, Table
from saltic.index.search_index.text import TextReader
from saltic.index.search_index.vector_search import Blobs, Space
from saltic.index.search_index.vectors import BLOBS, VECTORS
from saltic.lazy_imports import import_lock
from saltic.records import Flaw


class Snapshot:
    """The index at one moment. It shares with `previous` whatever has not changed since."""

    def __init__(self, root: Path, manifest: Manifest, previous: "Snapshot | None") -> None:
        folder = root / manifest.generation
        known = previous._shards if previous else {}
        self.manifest = manifest
        self.position = manifest.position
        self.names = Names(manifest.names)
        self._shards: Mapping[str, Shard] = {
            file: known.get(file) or shards.load(folder / file) for file in manifest.shards.values()
        }
        self._picture_files: list[str] = writer.shard_files(manifest, Part.PICTURE)
        self.pictures: Pictures
        self.text: TextReader
        if previous and previous._picture_files == self._picture_files:
            self.pictures, self.text = previous.pictures, previous.text
        else:
            self.pictures = Pictures([self._shards[file] for file in self._picture_files])
            self.text = TextReader(folder / "text")
        self._family_files: list[str] = writer.shard_files(manifest, Part.FAMILY)
        self.families: Families
        if (
            previous
            and previous.pictures is self.pictures
            and previous._family_files == self._family_files
        ):
            self.families = previous.families
        else:
            self.families = Families(self.pictures, self.shards(Part.FAMILY), self.names)
        self.phrase_cache: PhraseCache
        if previous and previous.manifest.common == manifest.common:
            self.phrase_cache = replace(previous.phrase_cache, text=self.text)
        else:
            self.phrase_cache = PhraseCache.read(folder, manifest, self.text)
        self._runs: dict[tuple[str, str], Runs] = {
            key: runs
            for key, runs in (previous._runs if previous else {}).items()
            if key[0] in self._shards
        }
        self._of_copies: dict[Postings, tuple[Array, Array]] = {}
        self._probabilities: dict[Flaw, Array] = {}
        self.labels = self._postings(Part.LABELS, tables.LABELS)
        self.colors = self._postings(Part.LABELS, tables.COLORS)
        self.rejected = self._postings(Part.LABELS, tables.REJECTED)
        self.examined = self._postings(Part.LABELS, tables.EXAMINED)
        self.sets = self._postings(Part.SETS, tables.SETS)
        embedded = self._postings(Part.VECTOR, tables.EMBEDDED)
        self.spaces: dict[str, Space] = {
            manifest.names[model]: self._space(folder, model, rows, previous)
            for model in manifest.shapes
            if len(rows := embedded.rows(model))
        }
        """The vectors of each model."""
        self.blobs: dict[str, Blobs] = {
            manifest.names[model]: Blobs(
                BLOBS.mapped(folder, model, manifest.blob_shapes), self.mask(rows)
            )
            for model in manifest.blob_shapes
            if len(rows := embedded.rows(model))
        }

    def mask(self, rows: Array) -> Mask:
        """A set of images, as a flag for every row."""
        flags = np.zeros(self.pictures.size, bool)
        flags[rows] = True
        return flags

    def of_copies(self, postings: Postings) -> tuple[Array, Array]:
        """The rows and names of the entries of the images that have copies, by group and name."""
        if postings not in self._of_copies:
            rows, names = postings.within(self.pictures.has_copies)
            order = np.argsort(self.pictures.image("group")[rows].astype(np.int64) << 32 | names)
            self._of_copies[postings] = rows[order], names[order]
        return self._of_copies[postings]

    def probabilities(self, flaw: Flaw) -> Array:
        """For every row, how likely it is that the image has this flaw, or NaN if unjudged."""
        if flaw not in self._probabilities:
            column = np.full(self.pictures.size, np.nan, np.float32)
            for shard in self.shards(Part.LABELS):
                judged = shard[tables.QUALITY.name]
                column[judged["image"]] = judged[flaw]
            self._probabilities[flaw] = column
        return self._probabilities[flaw]

    @cached_property
    def label_names(self) -> list[str]:
        """Every label that some picture has."""
        return sorted(self.names.listed[code] for code in self.labels.names())

    def shards(self, part: Part) -> list[Shard]:
        return [self._shards[file] for file in writer.shard_files(self.manifest, part)]

    def _postings(self, part: Part, table: Table) -> Postings:
        files = writer.shard_files(self.manifest, part)
        runs = [
            self._runs.setdefault((file, table.name), Runs(self._shards[file][table.name]))
            for file in files
        ]
        return Postings(table, runs)

    def _space(self, folder: Path, model: int, rows: Array, previous: "Snapshot | None") -> Space:
        stored = VECTORS.mapped(folder, model, self.manifest.shapes)
        file, codes = self.manifest.codes.get(model), None
        known = previous and previous.spaces.get(self.names.listed[model])
        if previous and known and previous.manifest.codes.get(model) == file:
            codes = known.codes
        elif file and writer.has_faiss():
            with import_lock:
                from saltic.index.search_index.compressed_vectors import CompressedVectors

            codes = CompressedVectors.read(folder / file)
        return Space(stored, self.mask(rows), codes)
