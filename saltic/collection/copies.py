"""`collection.copies`: a person's decisions on which files are copies of one picture."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from saltic.errors import InputError
from saltic.index.catalog import copies, images
from saltic.jobs.families import find_relatives
from saltic.records import Image

if TYPE_CHECKING:
    from saltic.collection.core import Collection

__all__ = ["CopyGroups"]


class CopyGroups:
    """Lists, splits and joins the copies of a picture.

    Only a later `join` undoes a `split`, and only a later `split` undoes a `join`.
    """

    def __init__(self, collection: Collection) -> None:
        self._collection, self._catalog = collection, collection.store.catalog

    def of(self, id_: str) -> list[Image]:
        """The files of a picture, the best first."""
        details = self._collection.details(id_)
        files = [details.hit.image, *details.copies]
        return sorted(files, key=lambda image: image.id != details.hit.copy_group)

    def join(self, ids: Iterable[str]) -> list[Image]:
        """Make one picture of these and all their copies. Returns its files."""
        whole = self._collection._whole(ids)
        with self._catalog.writing_durably() as tx:
            rows = images.required_rows(tx, whole)
            if len(set(copies.groups_of(tx, rows).values())) < 2:
                raise InputError("name two or more pictures that are not copies of each other yet")
            copies.join(tx, rows)
        self._collection.index.catch_up()
        return self.of(whole[0])

    def split(self, ids: str | Iterable[str]) -> list[Image]:
        """Make these files of one picture a picture of their own. Returns its files."""
        whole = self._collection._whole(ids)
        with self._catalog.writing_durably() as tx:
            rows = images.required_rows(tx, whole)
            groups = copies.groups_of(tx, rows)
            if len(set(groups.values())) != 1:
                raise InputError("name one or more files that are copies of one picture")
            if len(groups) == len(rows):
                raise InputError("the picture has no other copy from which to split this")
            copies.split(tx, rows)
            files = [image.id for image in images.load(tx, groups).values()]
        self._collection.index.catch_up()
        find_relatives(self._collection.store, self._collection.index, only=files)
        return self.of(whole[0])
