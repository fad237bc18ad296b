"""`collection.trash`: removing pictures, restoring them, and deleting them for good."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from saltic.curation import blocks, removal
from saltic.errors import CollectionError, NotFoundError, QueryError
from saltic.index import reserve
from saltic.index.catalog import images, trash
from saltic.index.catalog.blocks import Block
from saltic.index.catalog.trash import TrashedFile
from saltic.jobs.copies import join_copies, join_thumbnails
from saltic.jobs.families import find_relatives
from saltic.records import Progress, silent
from saltic.search import reading
from saltic.search.query import And
from saltic.search.removable import removable

if TYPE_CHECKING:
    from saltic.collection.core import Collection

log = logging.getLogger(__name__)

__all__ = ["Block", "Preview", "Trash", "TrashedFile"]

_MAX_FILES_TO_REINDEX = 50_000  # beyond this, a rebuild would keep a person waiting too long


@dataclass(frozen=True, slots=True)
class Preview:
    """What a removal would take."""

    files: Sequence[Block]
    """Each picture comes before its lesser copies."""
    spared: int
    """How many copies of these pictures would stay."""
    pending: int
    """How many pictures await annotation, and so may match the query later."""

    @property
    def pictures(self) -> int:
        return len({each.picture for each in self.files})


class Trash:
    """A removed picture is hidden and blocked at once, and can be restored for 30 days.

    Where a method takes `names`, each is an id or its first digits, a URL as it is listed, or
    "all". A name stands for the picture with the copies that were removed with it.
    """

    KEPT_DAYS = removal.KEPT_FOR.days

    def __init__(self, collection: Collection) -> None:
        self._collection, self._store = collection, collection.store

    def preview(
        self,
        query: str = "",
        *,
        ids: str | Iterable[str] | None = None,
        keep_copies: bool = False,
        progress: Progress = silent,
    ) -> Preview:
        """The files that removing the matches of `query`, or the pictures `ids`, would take.

        Copies go too, unless the query's filters exclude them or `keep_copies` is set. Give both
        for pictures that were picked among the results of a query.
        """
        self._collection.load_index(progress)
        scope = self._collection.searcher.scope()
        if ids is None:
            parsed = reading.read_for_removal(scope, query)
        else:
            parsed, _ = reading.read(scope, query, strict=False)
        if ids is None and parsed == And():
            raise QueryError("an empty query would remove everything; say which pictures should go")
        reserve.draw(self._store.folder)
        join_copies(self._store, progress)  # a copy that is not recognized yet would stay behind
        join_thumbnails(self._store, progress)
        self._collection.index.catch_up(progress)
        picked = None if ids is None else self._collection._whole(ids)
        scope = self._collection.searcher.scope()
        taken = removable(scope, parsed, picked, keep_copies=keep_copies)
        return Preview(removal.plan(self._store, taken.ids), taken.spared, scope.pending)

    def put(self, preview: Preview, *, for_good: bool = False, progress: Progress = silent) -> int:
        """Remove exactly the files of `preview`. Returns how many were still there to remove."""
        removed = removal.carry_out(self._store, preview.files, progress, for_good=for_good)
        self._collection.index.catch_up(progress)
        if removed and for_good:
            self._rewrite_index(progress)
        return removed

    def files(self, names: str | Iterable[str] = "all") -> list[TrashedFile]:
        """What can be restored, the latest removal first."""
        removal.delete_expired(self._store)
        with self._store.catalog.reading() as tx:
            return blocks.named(trash.listed(tx), names, "in the trash")

    def thumbnail(self, id_: str) -> bytes:
        """A JPEG of the file with this whole id, by which to decide whether to restore it."""
        with self._store.catalog.reading() as tx:
            is_there = bool(trash.among(tx, [id_]))
        with suppress(FileNotFoundError):
            if is_there:
                return self._store.files.read("thumbnails", id_)
        raise NotFoundError(f"the trash has no thumbnail for the id {id_!r}")

    def restore(self, names: str | Iterable[str], progress: Progress = silent) -> list[TrashedFile]:
        """Put pictures back with all that they had, and lift their blocks."""
        restored = removal.restore(self._store, self.files(names), progress)
        join_copies(self._store, progress)
        self._collection.index.catch_up(progress)
        find_relatives(self._store, self._collection.index, progress, only=[e.id for e in restored])
        return restored

    def delete(self, names: str | Iterable[str], progress: Progress = silent) -> list[TrashedFile]:
        """Delete pictures that are in the trash for good. They stay blocked."""
        if deleted := removal.delete_for_good(self._store, self.files(names), progress):
            self._rewrite_index(progress)
        return deleted

    def empty(self, progress: Progress = silent) -> list[TrashedFile]:
        """Delete everything in the trash for good."""
        return self.delete("all", progress)

    def blocks(self, names: str | Iterable[str] = "all") -> list[Block]:
        """The removed files that crawls and imports keep out, the oldest first."""
        return blocks.named(removal.blocked(self._store), names, "among the blocks")

    def unblock(self, names: str | Iterable[str]) -> list[Block]:
        """Let the next crawl or import bring pictures back."""
        lifted = self.blocks(names)
        blocks.lift(self._store, lifted)
        return lifted

    def _rewrite_index(self, progress: Progress) -> None:
        """The index only marks a deleted picture's words as unused, until it is built anew."""
        with self._store.catalog.reading() as tx:
            if images.count(tx) > _MAX_FILES_TO_REINDEX:
                return
        try:
            self._collection.index.rebuild(progress)
        except (CollectionError, OSError) as error:  # such as a disk without room for two indexes
            log.warning("Run `saltic reindex` to clear the index of deleted words: %s", error)
