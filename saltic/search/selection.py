"""The one set of images that a query evaluates to, which totals, facets, pages and exports read."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from saltic.index.catalog import later_pages
from saltic.index.catalog.database import Database
from saltic.index.search_index.shards import Array, Mask
from saltic.search import facets, hits, result_order
from saltic.search.evaluation import Evaluation
from saltic.search.query import Query
from saltic.search.results import SIGHTINGS_SHOWN, FacetValue, Hit, Sort
from saltic.search.scope import Match, Scope

_BATCH = 500


class Selection:
    """The results of one query: its confident matches in order, and then any weak ones."""

    def __init__(
        self,
        catalog: Database,
        scope: Scope,
        query: Query,
        *,
        weak: bool,
        copies: bool,
        exact: bool,
    ) -> None:
        self._catalog, self.scope, self._copies = catalog, scope, copies
        self.pictures = scope.snapshot.pictures
        evaluation = Evaluation(scope, exact=exact, copies=copies)
        self._matches = [evaluation.match(query, scope.images)]
        if weak:
            self._matches.append(self._below_cut_off(evaluation, query))
        self._rank()
        self.estimated = evaluation.comparer.estimated
        self.notices = [scope.told(each) for each in evaluation.comparer.notices]
        self.pending = scope.pending
        self._facets: dict[int, dict[str, list[FacetValue]]] = {}

    def with_whole_files(self) -> "Selection":
        """The same results, with each multi-page file once in place of those of its pages."""
        with self._catalog.reading() as tx:
            files = later_pages.files(tx)
        links = np.array([*files.items()], np.intp).reshape(-1, 2)
        links = links[(links < self.pictures.size).all(axis=1)]  # the others are not indexed yet
        if not len(links):
            return self
        whole = copy.copy(self)
        whole._matches = [_with_files(match, *links.T) for match in self._matches]
        whole._matches[0].images[:] &= self.scope.images
        for weak in whole._matches[1:]:
            weak.images[:] &= self.scope.images & ~whole._matches[0].images
        whole._rank()
        return whole

    def for_training(self) -> "Selection":
        """The same results without those that a site has opted out of training, in any copy."""
        refused = self.pictures.images_with(self.pictures.sighting("no_training"))
        return self.among(~result_order.with_copies(self.pictures, refused))

    def among(self, images: Mask) -> "Selection":
        """Return those of the results that are among these images."""
        narrowed = copy.copy(self)
        narrowed._matches = [replace(each, images=each.images & images) for each in self._matches]
        narrowed._rank()
        return narrowed

    def with_copies(self) -> Mask:
        """The confident matches and all their copies."""
        return result_order.with_copies(self.pictures, self._matches[0].images)

    def facets(self, limit: int) -> dict[str, list[FacetValue]]:
        if limit not in self._facets:
            sightings = self._matches[0].sightings
            self._facets[limit] = facets.count(self.scope, self._tiers[0], sightings, limit)
        return self._facets[limit]

    def page(self, sort: Sort, offset: int, limit: int) -> list[Hit]:
        return list(self._hits(sort, offset, offset + limit, most_sightings=SIGHTINGS_SHOWN))

    def stream(
        self, sort: Sort = "relevance", limit: int | None = None, *, regions: bool = True
    ) -> Iterator[Hit]:
        """Every result, with its text and all its sightings, read a batch at a time."""
        stop = self.available if limit is None else limit
        return self._hits(sort, 0, stop, text=True, regions=regions)

    def ids(self, sort: Sort = "relevance", limit: int | None = None) -> list[str]:
        return [self.pictures.id(row) for row in self.rows(sort, limit).tolist()]

    def rows(self, sort: Sort = "relevance", limit: int | None = None) -> Array:
        """The catalog's rows of the results, in order."""
        stop = self.available if limit is None else limit
        return np.concatenate([rows for _, rows, _ in self._ordered(sort, 0, stop)])

    def reasons(self, row: int) -> list[str]:
        """Why an image matched or, if it did not itself, why a copy of it did."""
        for member in (row, *self.pictures.copies_of(row).tolist()):
            for match in self._matches:
                if match.images[member]:
                    return match.explain(member) if match.explain else []
        return []

    def _rank(self) -> None:
        self._tiers = [
            result_order.collapsed(self.pictures, each.images, each.evidence, copies=self._copies)
            for each in self._matches
        ]
        self.total = len(self._tiers[0].rows)
        self.available = sum(len(tier.rows) for tier in self._tiers)

    def _below_cut_off(self, evaluation: Evaluation, query: Query) -> Match:
        confident = self._matches[0].images
        match = evaluation.match(query, self.scope.images, weak=True)
        if not self._copies:
            confident = result_order.with_copies(self.pictures, confident)
        return replace(match, images=match.images & ~confident)

    def _ordered(self, sort: Sort, start: int, stop: int) -> Iterator[tuple[int, Array, Array]]:
        """For each tier, its number, and the rows and scores of its part of the ranking."""
        for number, tier in enumerate(self._tiers):
            order = result_order.first(self.pictures, tier, "relevance" if number else sort, stop)
            order = order[max(start, 0) :]
            scores = np.ones(len(order))
            if tier.evidence is not None:
                scores = (1 + np.tanh(tier.evidence[order].astype(float) / 2)) / 2
            yield number, tier.rows[order], scores
            start, stop = start - len(tier.rows), stop - len(tier.rows)

    def _hits(self, sort: Sort, start: int, stop: int, **extent: Any) -> Iterator[Hit]:
        """`extent` says how much to read of each, as for `hits.Reader.read`."""
        for number, rows, scores in self._ordered(sort, start, stop):
            reader = hits.Reader(self.scope, self._matches[number], copies=self._copies)
            for begin in range(0, len(rows), _BATCH):
                batch = slice(begin, begin + _BATCH)
                scored = dict(zip(rows[batch].tolist(), scores[batch].tolist(), strict=True))
                with self._catalog.reading() as tx:
                    found = reader.read(tx, scored, weak=number > 0, **extent)
                yield from found


def _with_files(match: Match, page_rows: Array, file_rows: Array) -> Match:
    """Replace each page of a multi-page file by that file, which ranks as its best page does."""
    matched = match.images[page_rows]
    images = match.images.copy()
    images[page_rows], images[file_rows[matched]] = False, True
    evidence = None if match.evidence is None else match.evidence.copy()
    if evidence is not None:
        np.maximum.at(evidence, file_rows[matched], evidence[page_rows[matched]])
    return replace(match, images=images, evidence=evidence)
