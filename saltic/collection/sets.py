"""`collection.sets`: named sets of pictures, each with a description, a cover and an order."""

from __future__ import annotations

import builtins
from collections.abc import Iterable
from typing import TYPE_CHECKING

from saltic.curation import typed_text
from saltic.errors import InputError, NotFoundError
from saltic.index.catalog import images, sets
from saltic.index.catalog.schema import Transaction
from saltic.records import short_id
from saltic.search.sets import PictureSet

if TYPE_CHECKING:
    from saltic.collection.core import Collection

__all__ = ["PictureSet", "Sets"]


class Sets:
    """A picture is in a set with all its copies. Case and spacing do not count in a name."""

    def __init__(self, collection: Collection) -> None:
        self._collection, self._editing = collection, collection.index.editing

    def list(self) -> builtins.list[PictureSet]:
        return self._collection.searcher.sets()

    def get(self, name: str) -> PictureSet:
        return self._collection.searcher.set(name)

    def add(self, name: str, ids: str | Iterable[str] = ()) -> int:
        """Append pictures to a set, which is made if it is new. Returns how many it lacked."""
        name, whole = typed_text.set_name(name), self._collection._whole(ids)
        with self._editing() as tx:
            stored = sets.named(tx, name) or sets.create(tx, name)
            return sets.add(tx, stored.row, images.required_rows(tx, whole))

    def remove(self, name: str, ids: str | Iterable[str]) -> int:
        """Take pictures out of a set, and not out of the collection. Returns their number."""
        whole = self._collection._whole(ids)
        with self._editing() as tx:
            return sets.remove(tx, _stored(tx, name).row, images.required_rows(tx, whole))

    def move(self, name: str, ids: str | Iterable[str], position: int = 1) -> None:
        """Put members, in the order given, at a position in the set that counts from 1."""
        if position < 1:
            raise InputError("positions in a set count from 1")
        whole = self._collection._whole(ids)
        with self._editing() as tx:
            stored = _stored(tx, name)
            sets.move(tx, stored.row, _members(tx, stored, whole), position - 1)

    def update(
        self,
        name: str,
        *,
        description: str | None = None,
        cover: str | None = None,
        new_name: str | None = None,
    ) -> PictureSet:
        """Change what is given. `cover` is a member's id, or "" for the first member."""
        chosen = self._collection._whole(cover or ())
        with self._editing() as tx:
            stored = _stored(tx, name)
            if description is not None:
                sets.describe(tx, stored.row, typed_text.field_value("description", description))
            if cover is not None:
                sets.choose_cover(tx, stored.row, next(iter(_members(tx, stored, chosen)), None))
            if new_name is not None and (name := typed_text.set_name(new_name)) != stored.name:
                if (other := sets.named(tx, name)) and other.row != stored.row:
                    raise InputError(f"there is a set {other.name!r} already")
                sets.rename(tx, stored.row, name)
        return self.get(name)

    def delete(self, name: str) -> None:
        """Delete a set. Its pictures stay in the collection."""
        with self._editing() as tx:
            sets.delete(tx, _stored(tx, name).row)


def _stored(tx: Transaction, name: str) -> sets.Stored:
    if stored := sets.named(tx, name):
        return stored
    raise NotFoundError(f"there is no set {name!r}")


def _members(tx: Transaction, stored: sets.Stored, ids: list[str]) -> list[int]:
    """The rows of these pictures, all of which must be in the set."""
    rows = images.required_rows(tx, ids)
    held = sets.of_images(tx, rows)
    for id_, row in zip(ids, rows, strict=True):
        if stored.name not in held[row]:
            raise InputError(f"the picture {short_id(id_)} is not in the set {stored.name!r}")
    return rows
