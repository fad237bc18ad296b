"""Families of near-duplicates: the images that links between relatives and copy groups connect."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from saltic.index.catalog import families
from saltic.index.components import lowest_connected
from saltic.index.search_index.manifest import Names
from saltic.index.search_index.pictures import Pictures
from saltic.index.search_index.shards import Array, Columns, Mask, Shard, Table
from saltic.index.search_index.tables import RELATIVES, SEARCHED


class Families:
    """The families of one snapshot, worked out on first use."""

    def __init__(self, pictures: Pictures, shards: Sequence[Shard], names: Names) -> None:
        self._pictures, self._shards, self._names = pictures, shards, names

    @cached_property
    def founders(self) -> Array:
        """For each image, the row of the oldest image of its family, which may be its own."""
        links, copies, groups = self._links, self._pictures.copies, self._pictures.copy_groups
        in_one_group = np.column_stack([copies[:-1], copies[1:]])[groups[:-1] == groups[1:]]
        linked = np.column_stack([links["image"], links["relative"]])
        return lowest_connected(self._pictures.size, np.vstack([linked, in_one_group]))

    def members(self, row: int, among: Mask) -> Array:
        """Those of the images `among` that are in this one's family, the oldest first."""
        return np.flatnonzero((self.founders == self.founders[row]) & among)

    def oldest(self, among: Mask) -> Array:
        """For each image `among`, the row of the oldest of its family that is among them too."""
        rows, oldest = np.flatnonzero(among), np.full(len(among), len(among) - 1)
        np.minimum.at(oldest, self.founders[rows], rows)
        return np.asarray(oldest[self.founders])

    def accompanied(self, among: Mask) -> Mask:
        """The images `among` that have a copy or a relative among them."""
        counts = np.bincount(self.founders[among], minlength=len(among))
        return np.asarray(among & (counts[self.founders] > 1))

    def ranked(self, rows: Array) -> Array:
        """These images, those that are nearest to an original first.

        They go by the share of their links in which they are the lesser, then by size and age.
        """
        group, links = self._pictures.image("group"), self._links
        linked, lesser = (
            np.bincount(group[links["image"]], weights, len(group))[group[rows]]
            for weights in (None, links["is_lesser"])
        )
        worst_last = rows, -self._pictures.pixels[rows], lesser / np.maximum(linked, 1)
        return np.asarray(rows[np.lexsort(worst_last)])

    def best(self, rows: Array) -> Mask:
        """Of these images, the best picture of each family, in as many copies as `rows` has."""
        ranked, group = self.ranked(rows), self._pictures.image("group")
        firsts = ranked[np.unique(self.founders[ranked], return_index=True)[1]]
        return np.isin(group, group[firsts])

    def pending(self, model: str) -> Mask:
        """The best copy of each picture whose relatives have yet to be looked for."""
        searched, pending = self._table(SEARCHED), self._pictures.best_copies.copy()
        current = searched["name"] == self._names.code(families.edition(model))
        pending[searched["image"][current]] = False
        return pending

    @cached_property
    def _links(self) -> Columns:
        return self._table(RELATIVES)

    def _table(self, table: Table) -> Columns:
        pieces = [table.of([]), *(shard[table.name] for shard in self._shards)]
        return {name: np.concatenate([each[name] for each in pieces]) for name in table.types}
