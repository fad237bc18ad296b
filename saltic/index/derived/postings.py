"""Tables that say which images have each name: labels, colours and the like."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from saltic.index.derived.shards import Array, Columns, Mask, Table


class Runs:
    """One shard of such a table. It is sorted by name and then by image, so each name is a run."""

    def __init__(self, columns: Columns) -> None:
        self.columns = columns

    @cached_property
    def starts(self) -> Array:
        return np.flatnonzero(np.diff(self.columns["name"], prepend=-1))

    @cached_property
    def names(self) -> Array:
        return self.columns["name"][self.starts]

    @cached_property
    def images(self) -> Array:
        """Each entry's image or, for a second entry of one name and image, the unused row 0."""
        images = self.columns["image"].astype(np.intp)
        repeated = np.diff(images, prepend=0) == 0
        repeated[self.starts] = False
        images[repeated] = 0
        return images


class Postings:
    """A whole table. Its shards are never joined, so a change to one leaves the rest alone."""

    def __init__(self, table: Table, shards: Sequence[Runs]) -> None:
        self._empty = table.of([])
        self._shards = [shard for shard in shards if len(shard.columns["image"])]

    def column(self, name: int, column: str) -> Array:
        """One column of the entries that have this name, by ascending image."""
        bounds = np.array([name, name + 1], np.int32)
        pieces = [self._empty[column]]
        for shard in self._shards:
            start, stop = shard.columns["name"].searchsorted(bounds)
            pieces.append(shard.columns[column][start:stop])
        return np.concatenate(pieces)

    def rows(self, name: int) -> Array:
        return self.column(name, "image")

    def names(self) -> set[int]:
        return {name for shard in self._shards for name in shard.names.tolist()}

    def within(self, images: Mask) -> tuple[Array, Array]:
        """The rows and names of the entries of `images`, each pair once."""
        rows, names = [self._empty["image"]], [self._empty["name"]]
        for shard in self._shards:
            chosen = np.flatnonzero(images.take(shard.images))
            rows.append(shard.images.take(chosen))
            names.append(shard.columns["name"].take(chosen))
        return np.concatenate(rows), np.concatenate(names)

    def count(self, images: Mask, counts: Array) -> None:
        """Add to `counts`, for each name, the number of `images` that have it."""
        for shard in self._shards:
            hits = images.take(shard.images, mode="clip")  # which skips a check of each row
            counts[shard.names] += np.add.reduceat(hits, shard.starts, dtype=np.uint16)
