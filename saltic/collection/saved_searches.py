"""`collection.saved_searches`: queries that are kept, and the pictures that newly match them."""

from __future__ import annotations

import builtins
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import numpy as np

from saltic.curation.typed_text import one_line
from saltic.errors import InputError, NotFoundError
from saltic.index.catalog import saved_searches
from saltic.index.catalog.saved_searches import SavedSearch
from saltic.index.search_index.shards import Array
from saltic.search.results import Hit

if TYPE_CHECKING:
    from saltic.collection.core import Collection

__all__ = ["NewMatch", "SavedSearch", "SavedSearches"]

MAX_NAME_CHARACTERS = 200


@dataclass(frozen=True, slots=True)
class NewMatch:
    found: datetime
    """When it was first seen to match, which is when someone first asked after that."""
    hit: Hit


class SavedSearches:
    def __init__(self, collection: Collection) -> None:
        self._collection, self._catalog = collection, collection.store.catalog

    def list(self) -> list[SavedSearch]:
        with self._catalog.reading() as tx:
            return saved_searches.listing(tx)

    def get(self, id_: int) -> SavedSearch:
        for search in self.list():
            if search.id == id_:
                return search
        raise NotFoundError(f"there is no saved search {id_}")

    def add(self, query: str, name: str = "") -> SavedSearch:
        """Save a query. What matches it today is not new. Saving it again changes nothing."""
        query, name = query.strip(), one_line(name)
        if len(name) > MAX_NAME_CHARACTERS:
            raise InputError(f"a name may have {MAX_NAME_CHARACTERS} characters at most")
        rows = self._matching(query)
        with self._catalog.writing_durably() as tx:
            for search in saved_searches.listing(tx):
                if search.query == query:
                    return search
            name = name or query[:MAX_NAME_CHARACTERS] or "All pictures"
            search = saved_searches.add(tx, name, query, datetime.now(UTC))
            saved_searches.add_matches(tx, search.id, rows.tolist(), search.created)
        return search

    def delete(self, id_: int) -> None:
        self.get(id_)
        with self._catalog.writing_durably() as tx:
            saved_searches.delete(tx, id_)

    def new_matches(self, id_: int, *, limit: int = 100) -> builtins.list[NewMatch]:
        """The pictures that have come to match since the search was saved, the latest first.

        That includes an old picture that has only now been labelled, or corrected.
        """
        search = self.get(id_)
        with self._catalog.reading() as tx:
            known = np.array(saved_searches.matched_rows(tx, id_), int)
        fresh = np.setdiff1d(self._matching(search.query), known, assume_unique=True).tolist()
        if fresh and not self._catalog.read_only:
            with self._catalog.writing() as tx:
                if search in saved_searches.listing(tx):  # it may have been deleted meanwhile
                    saved_searches.add_matches(tx, id_, fresh, datetime.now(UTC))
        with self._catalog.reading() as tx:
            listed = saved_searches.new_matches(tx, search, limit)
        hits = self._collection.searcher.hits(image_id for image_id, _ in listed)
        return [NewMatch(found, hits[image_id]) for image_id, found in listed if image_id in hits]

    def _matching(self, query: str) -> Array:
        return self._collection.searcher.select(query, copies="all").rows()
