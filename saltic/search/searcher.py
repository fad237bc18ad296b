"""Searching one collection, from any number of threads."""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from typing import get_args

from saltic.errors import CollectionError, NotFoundError, QueryError
from saltic.index.catalog import images
from saltic.index.search_index.follower import SearchIndex
from saltic.index.search_index.shards import Mask
from saltic.index.store import Store
from saltic.records import Region, Ring, TextLine
from saltic.roster import Roster
from saltic.search import (
    completion,
    crawl_filters,
    filters,
    hits,
    printed_lines,
    reading,
    regions,
    sets,
    spelling,
    syntax,
)
from saltic.search.evaluation import Evaluation
from saltic.search.query import And, Example, Query, sought
from saltic.search.results import (
    DEFAULT_LIMIT,
    MAX_LIMIT,
    SORTS,
    Copies,
    Details,
    Hit,
    Results,
    Sort,
)
from saltic.search.scope import Match, Scope
from saltic.search.selection import Selection
from saltic.search.sets import PictureSet

DEFAULT_FACET_LIMIT = 20
ALL_FACET_VALUES = 100_000

_FEW_RESULTS = 10  # the model finds a few pictures even for a misspelt word
_SELECTIONS_KEPT = 12  # enough for several people who are paging


@dataclass(frozen=True, slots=True)
class _Key:
    query: Query
    weak: bool = False
    copies: bool = False
    exact: bool = False
    day: date = field(default_factory=lambda: datetime.now(UTC).date())
    """`first-seen:today` means something else tomorrow."""


class Searcher:
    """A `public` searcher sees no local path, and nothing that was fetched with credentials.

    It sees the matches of the query `only` or, without one, every picture that is not gone.
    """

    def __init__(
        self,
        store: Store,
        index: SearchIndex,
        roster: Roster,
        *,
        public: bool = False,
        only: str | None = None,
    ) -> None:
        self._store, self._index, self._roster, self._public = store, index, roster, public
        self.only = only
        self._scope: Scope | None = None
        self._recent: OrderedDict[tuple[Scope, _Key], Selection] = OrderedDict()
        self._lock = threading.Lock()

    def search(
        self,
        query: str = "",
        *,
        limit: int = DEFAULT_LIMIT,
        offset: int = 0,
        sort: Sort = "relevance",
        weak: bool = False,
        copies: Copies = "best",
        image: Example | None = None,
        facet_limit: int = DEFAULT_FACET_LIMIT,
    ) -> Results:
        """One page of results, with the `facet_limit` commonest values of each facet."""
        if not 0 <= limit <= MAX_LIMIT or offset < 0:
            raise QueryError(f"limit goes from 0 to {MAX_LIMIT:,}, and offset from 0 up")
        if sort not in SORTS:
            raise QueryError(f"cannot sort by {sort!r}; use {', '.join(SORTS)}")
        found = self.select(query, weak=weak, copies=copies, image=image, exact=False)
        scope = self.scope()
        parsed, how_read = reading.read(scope, query, strict=False)
        corrected = how_read.corrected if how_read else query
        return Results(
            total=found.total,
            hits=found.page(sort, offset, limit),
            available=found.available,
            estimated=found.estimated,
            pending=found.pending,
            facets=found.facets(facet_limit) if facet_limit else {},
            did_you_mean=None if image else self._did_you_mean(corrected, found.total),
            notices=[*found.notices, *_notices(scope, parsed)],
            reading=how_read,
        )

    def select(
        self,
        query: str = "",
        *,
        weak: bool = False,
        copies: Copies = "best",
        image: Example | None = None,
        exact: bool = True,
    ) -> Selection:
        """Return all matches. With `exact`, wait for the index and refuse a mistyped filter."""
        if copies not in get_args(Copies):
            raise QueryError(f"copies cannot be {copies!r}; use best or all")
        if exact:
            self._index.complete()
        scope = self.scope()
        parsed, _ = reading.read(scope, query, strict=exact)
        if image is not None:
            parsed = And((parsed, image))
        return self._selection(scope, _Key(parsed, weak, copies == "all", exact))

    def details(self, id_: str) -> Details:
        scope = self.scope()
        reader = hits.Reader(scope, Match(scope.images), copies=False)
        with self._store.catalog.reading() as tx:
            if details := reader.details(tx, self._row(scope, id_)):
                return details
        raise NotFoundError(f"no picture has the id {id_!r}")

    def hits(self, ids: Iterable[str]) -> dict[str, Hit]:
        """The hit that `details` has for each of these whole ids, if the audience may see it."""
        scope = self.scope()
        reader = hits.Reader(scope, Match(scope.images), copies=False)
        with self._store.catalog.reading() as tx:
            indexed = (row for row in images.rows_of(tx, ids).values() if row < len(scope.images))
            found = reader.in_full(tx, (row for row in indexed if scope.images[row]))
        return {hit.id: hit for hit in found}

    def shows(self, id_: str) -> bool:
        """Whether this searcher's audience may see the image with this whole id."""
        return len(id_) == 64 and len(filters.with_id(self.scope(), id_)) == 1

    def reasons(self, query: str, id_: str) -> list[str]:
        """Why an image matches a query, even weakly, as clauses such as "it is labelled sky"."""
        scope = self.scope()
        parsed, _ = reading.read(scope, query, strict=False)
        found = self._selection(scope, _Key(parsed, weak=True))
        return found.reasons(self._row(scope, id_))

    def where(self, id_: str, words: str) -> list[Region]:
        """The regions of an image that fit the words best, the best first, however weakly."""
        if len(words) > syntax.MAX_CHARACTERS:
            raise QueryError(f"a description may have {syntax.MAX_CHARACTERS:,} characters at most")
        scope = self.scope()
        with self._store.catalog.reading() as tx:
            return regions.where(scope, tx, self._row(scope, id_), words)

    def matching_regions(self, query: str, id_: str) -> list[Region]:
        """The regions of an image that confidently show what a query looks for."""
        scope = self.scope()
        parsed, _ = reading.read(scope, query, strict=False)
        with self._store.catalog.reading() as tx:
            return regions.matching(scope, tx, self._row(scope, id_), parsed)

    def matching_words(self, query: str, lines: Sequence[TextLine]) -> list[Ring]:
        parsed, _ = reading.read(self.scope(), query, strict=False)
        return printed_lines.matching_words(lines, parsed)

    def complete(self, typed: str, limit: int = 8) -> list[str]:
        """Whole queries that finish what has been typed."""
        if len(typed) > syntax.MAX_CHARACTERS:
            return []
        scope = self.scope()
        everything = self._selection(scope, _Key(And())).facets(ALL_FACET_VALUES)
        return completion.complete(scope, typed, everything, limit)

    def sets(self) -> list[PictureSet]:
        scope = self.scope()
        with self._store.catalog.reading() as tx:
            return sets.listed(scope, tx)

    def set(self, name: str) -> PictureSet:
        scope = self.scope()
        with self._store.catalog.reading() as tx:
            return sets.named(scope, tx, name)

    def scope(self) -> Scope:
        """Return the scope for a query over the collection's present state."""
        snapshot, (annotators, expected) = self._index.snapshot(), self._roster.current()
        with self._lock:
            scope = self._scope
            if not scope or scope.snapshot is not snapshot or scope.annotators is not annotators:
                embedder, catalog = self._roster.embedder, self._store.catalog
                scope = Scope(snapshot, annotators, expected, embedder, self._public, catalog)
                if self.only is not None:
                    scope = replace(scope, published=_published(scope, self.only))
                self._scope = scope
                self._recent.clear()
            return scope

    def _selection(self, scope: Scope, key: _Key) -> Selection:
        with self._lock:
            selection = self._recent.pop((scope, key), None)
        # A crawl's lists can change while the index does not, so they are never served from here.
        of_a_crawl = any(map(crawl_filters.is_crawl_filter, syntax.leaves(key.query)))
        if selection is None or selection.notices or of_a_crawl:
            # A crawl counts files, so each of its copies is a result.
            copies = key.copies or any(map(crawl_filters.is_crawl_filter, sought(key.query)))
            options = {"weak": key.weak, "copies": copies, "exact": key.exact}
            selection = Selection(self._store.catalog, scope, key.query, **options)
        with self._lock:
            self._recent[scope, key] = selection
            while len(self._recent) > _SELECTIONS_KEPT:
                self._recent.popitem(last=False)
        return selection

    def _row(self, scope: Scope, id_: str) -> int:
        rows = filters.with_id(scope, id_)
        if len(rows) != 1:
            raise NotFoundError(f"no picture has the id {id_!r}")
        return int(rows[0])

    def _did_you_mean(self, query: str, total: int) -> str | None:
        """A respelling of the query, if that finds more than twice as much."""
        if total < _FEW_RESULTS and (meant := spelling.respelt(self.scope(), query)):
            with suppress(QueryError):
                if self.select(meant, exact=False).total > 2 * total:
                    return meant
        return None


def _notices(scope: Scope, query: Query) -> Iterator[str]:
    for name in sets.unknown(scope, query):
        yield f"There is no set called “{name}”"
    if scope.snapshot.manifest.lacks_word_forms:
        yield scope.told(
            "Words in languages other than English may match only as they are written: "
            "`saltic annotate` or `saltic reindex` indexes their other forms"
        )


def _published(scope: Scope, only: str) -> Mask:
    """The images that match the owner's query, which may use local paths and private notes."""
    owners = replace(scope, public=False)
    try:
        query, _ = reading.read(owners, only, strict=True)
        return Evaluation(owners, exact=True, copies=False).match(query, owners.images).images
    except QueryError as error:  # no visitor is at fault, or should be shown the query
        raise CollectionError(f"cannot tell what to publish: {error}") from None
