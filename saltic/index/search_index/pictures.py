"""The index's tables of images and sightings, each column joined from the shards on first use."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from saltic import dates
from saltic.index.search_index.shards import Array, Mask, Shard, Table
from saltic.index.search_index.tables import IMAGES, SIGHTINGS

SHAPES = ("landscape", "portrait", "square")
SQUARE_WITHIN = 1.05
"""A picture looks square until one side is this many times the other."""

_FIRST_SEEN_CODE = dates.SOURCES.index("first seen") * dates.SOURCE_STEP
_DAY_S = 86_400
_EPOCH_DAY = 719_163  # the ordinal of 1970-01-01


class Pictures:
    """Columns of facts about all images and all sightings.

    An image column has `size` entries and is indexed by the image's row, so removed images leave
    zeros. A sighting column is sorted by image, and is indexed by position rather than by row.
    """

    def __init__(self, shards: Sequence[Shard]) -> None:
        self._shards = shards
        self._rows = self._joined(IMAGES, "image")
        self.size = int(self._rows[-1]) + 1 if len(self._rows) else 1
        # Not `functools.cache`, whose cycle would keep outdated columns until a full collection.
        self._of_images: dict[str, Array] = {}
        self._of_sightings: dict[str, Array] = {}

    def image(self, name: str) -> Array:
        if name not in self._of_images:
            column = np.zeros(self.size, IMAGES.types[name])
            column[self._rows] = self._joined(IMAGES, name)
            self._of_images[name] = column
        return self._of_images[name]

    def sighting(self, name: str) -> Array:
        if name not in self._of_sightings:
            self._of_sightings[name] = self._joined(SIGHTINGS, name)
        return self._of_sightings[name]

    @cached_property
    def exists(self) -> Mask:
        return self.image("image") > 0

    @cached_property
    def owner(self) -> Array:
        """The row of each sighting's image."""
        return self.sighting("image").astype(np.intp)

    @cached_property
    def public(self) -> Mask:
        return self.images_with(self.sighting("public"))

    @cached_property
    def pixels(self) -> Array:
        return self.image("width").astype(np.int64) * self.image("height")

    @cached_property
    def shape(self) -> Array:
        """Each image's shape, as an index into `SHAPES`."""
        width, height = self.image("width"), self.image("height")
        wide, tall = width > SQUARE_WITHIN * height, height > SQUARE_WITHIN * width
        return np.select([wide, tall], [0, 1], 2).astype(np.uint8)

    @cached_property
    def first_day(self) -> Array:
        return _days(self.image("first_seen"))

    @cached_property
    def last_day(self) -> Array:
        return _days(self.image("last_seen"))

    @cached_property
    def date_code(self) -> Array:
        """The `Dated.code` of each image's best date, or 0 if it has no sighting."""
        codes = np.zeros(self.size, np.int32)
        starts = np.flatnonzero(np.diff(self.owner, prepend=-1))
        codes[self.owner[starts]] = np.minimum.reduceat(self.sighting("date"), starts)
        return codes

    @cached_property
    def is_dated(self) -> Mask:
        """The images with a better date than the day when they were first seen."""
        return (self.date_code > 0) & (self.date_code < _FIRST_SEEN_CODE)

    @cached_property
    def date(self) -> Array:
        """Each image's best date in seconds since 1970. A year or a month counts from its start."""
        digits = self.date_code.astype(np.int64) % dates.SOURCE_STEP
        months = (digits // 10_000 - 1970) * 12 + np.maximum(digits // 100 % 100, 1) - 1
        days = months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
        seconds = (days + np.maximum(digits % 100, 1) - 1) * float(_DAY_S)
        return np.where(self.is_dated, seconds, self.image("first_seen"))

    @cached_property
    def year(self) -> Array:
        years = self.date.astype("datetime64[s]").astype("datetime64[Y]")
        return years.astype(np.int16) + 1970

    @cached_property
    def id_order(self) -> Array:
        """A number that sorts as the id does: its first 64 bits."""
        return self.image("digest").view(">u8")[::4].astype(np.uint64)

    @cached_property
    def copies(self) -> Array:
        """The images that have copies, group by group, the best of each group first."""
        group = self.image("group")
        rows = np.flatnonzero(self.exists & (np.bincount(group)[group] > 1))
        keys = self.id_order[rows], -self.image("bytes")[rows], -self.pixels[rows], group[rows]
        return rows[np.lexsort(keys)]

    @cached_property
    def copy_groups(self) -> Array:
        """The group of each of `copies`."""
        return self.image("group")[self.copies]

    @cached_property
    def has_copies(self) -> Mask:
        flags = np.zeros(self.size, bool)
        flags[self.copies] = True
        return flags

    @cached_property
    def best_copies(self) -> Mask:
        """One image of each picture."""
        flags = self.exists.copy()
        flags[self.copies[1:][self.copy_groups[1:] == self.copy_groups[:-1]]] = False
        return flags

    @cached_property
    def sightings_of_copies(self) -> Array:
        return np.flatnonzero(self.has_copies.take(self.owner))

    def copies_of(self, row: int) -> Array:
        """The image and its copies, best first."""
        members = self.copies[_span(self.copy_groups, self.image("group")[row])]
        return members if len(members) else np.array([row])

    def sightings_of(self, row: int) -> slice:
        """Return the positions of one image's sightings."""
        return _span(self.owner, row)

    def images_with(self, sightings: Mask) -> Mask:
        """Return the images that have at least one of these sightings."""
        images = np.zeros(self.size, bool)
        images[self.owner.compress(sightings)] = True
        return images

    def places(self, rows: Array) -> Array:
        """Return the positions of the sightings with these catalog rows, if they are indexed."""
        places = self._sighting_places.take(rows, mode="clip")
        return places.compress(places < len(self.owner))

    def starting_with(self, id_prefix: str) -> Array:
        """The images whose id starts with these hexadecimal digits."""
        low, high = (np.uint64(int(id_prefix[:16].ljust(16, fill), 16)) for fill in "0f")
        near = np.flatnonzero((self.id_order >= low) & (self.id_order <= high) & self.exists)
        if len(id_prefix) <= 16:
            return near
        return np.array([row for row in near.tolist() if self.id(row).startswith(id_prefix)], int)

    def id(self, row: int) -> str:
        return bytes(self.image("digest")[row]).hex()

    @cached_property
    def _sighting_places(self) -> Array:
        """Each catalog row's position among the sightings, or one past their end if absent."""
        rows = self.sighting("row")
        places = np.full(rows.max(initial=0) + 2, len(rows))
        places[rows] = np.arange(len(rows))
        return places

    def _joined(self, table: Table, name: str) -> Array:
        pieces = (shard[table.name][name] for shard in self._shards)
        return np.concatenate([table.of([])[name], *pieces])


def _days(seconds: Array) -> Array:
    return (seconds // _DAY_S).astype(np.int32) + _EPOCH_DAY


def _span(ordered: Array, value: int) -> slice:
    return slice(*ordered.searchsorted(np.array([value, value + 1], ordered.dtype)))
