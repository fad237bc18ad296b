"""Finding each instance of some things in the pictures that show them all, for `layout:`.

A thing's places come from a taught annotator's labels, or else from the embedding's blobs, or else
from any label that has an area and a centre.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from saltic.annotator.embedding import blob_codes
from saltic.index.search_index.shards import Array, Mask
from saltic.index.search_index.vector_search import SHORTLIST
from saltic.lazy_imports import import_lock
from saltic.search import blob_scores
from saltic.search.likeness import Comparer
from saltic.search.scope import Scope, log_odds

_BATCH_ROWS = 1_024  # intermediate arrays stay in the processor's cache


@dataclass(frozen=True, slots=True)
class Instances:
    """One entry for each place where a thing is seen."""

    row: Array
    log_odds: Array
    area: Array
    x: Array
    y: Array

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        none = cls(np.empty(0, int), *np.empty((4, 0), np.float32))
        columns = zip(*(each._columns() for each in (none, *parts)), strict=True)
        return cls(*map(np.concatenate, columns))

    def __getitem__(self, chosen: Array) -> Self:
        return type(self)(*(column[chosen] for column in self._columns()))

    def _columns(self) -> tuple[Array, ...]:
        return self.row, self.log_odds, self.area, self.x, self.y


def find(scope: Scope, comparer: Comparer, things: Sequence[str], among: Mask) -> list[Instances]:
    """The instances of each thing, in those pictures of `among` that show every one.

    Unless the comparer is exact, blobs give the places in only the likeliest `SHORTLIST` pictures.
    """
    found: dict[str, _Thing] = {}
    # The rarer thing goes first, which leaves the fewest pictures to compare with the other.
    for words in sorted(dict.fromkeys(things), key=lambda words: _label_count(scope, words)):
        found[words] = _Thing(scope, comparer, words, among)
        among = found[words].shown
    rows = np.flatnonzero(among & reduce(np.logical_or, (e.in_blobs for e in found.values())))
    if len(rows) > SHORTLIST and not comparer.exact:
        weakest = reduce(np.minimum, (each.log_odds.take(rows) for each in found.values()))
        rows = np.sort(rows[np.argpartition(weakest, -SHORTLIST)[-SHORTLIST:]])
        comparer.estimated = True
    placed = {words: thing.instances(among, rows) for words, thing in found.items()}
    return [placed[words] for words in things]


class _Thing:
    """Which pictures show some words. Placing them costs more, and is left to `instances`."""

    def __init__(self, scope: Scope, comparer: Comparer, words: str, among: Mask) -> None:
        self._scope, among = scope, among.copy()
        among[scope.label_names.rejecting(words)] = False
        self._labelled, decides = _from_labels(scope, words, among)
        among[self._labelled.row[decides]] = False
        self.log_odds = np.zeros(len(among), np.float32)
        self.log_odds[self._labelled.row] = self._labelled.log_odds
        self.in_blobs = np.zeros_like(among)
        likeness = comparer.described(words, among & scope.blobs.present) if scope.blobs else None
        self._probe = likeness.probe.with_blobs if likeness else None
        if likeness and self._probe:
            seen = np.flatnonzero((likeness.log_odds >= 0) & among.take(likeness.rows))
            rows = likeness.rows.take(seen)
            self.in_blobs[rows], self.log_odds[rows] = True, likeness.log_odds.take(seen)
        self.shown = self.in_blobs | scope.snapshot.mask(self._labelled.row)

    def instances(self, among: Mask, by_blobs: Array) -> Instances:
        """Those in the pictures `among`. Blobs are read only for the rows `by_blobs`."""
        by_blobs, by_labels = by_blobs[self.in_blobs[by_blobs]], among.copy()
        by_labels[by_blobs] = False
        starts = range(0, len(by_blobs), _BATCH_ROWS)
        parts = [self._from_blobs(by_blobs[start : start + _BATCH_ROWS]) for start in starts]
        labelled = self._labelled[np.flatnonzero(by_labels.take(self._labelled.row))]
        return Instances.joined([*parts, labelled])

    def _from_blobs(self, rows: Array) -> Instances:
        with import_lock:
            from saltic.annotator.embedding import places

        assert self._scope.blobs and self._probe
        records = blob_scores.records(self._scope.blobs)
        scores = blob_codes.scores(records, rows, self._probe.blob_vector)
        found = places.find(records["grid"][rows], scores)
        rows = rows[found.picture]
        return Instances(rows, self.log_odds[rows], found.area, found.x, found.y)


def _label_count(scope: Scope, words: str) -> int:
    codes = map(scope.snapshot.names.code, scope.label_names.matching(words))
    return sum(len(scope.snapshot.labels.rows(code)) for code in codes)


def _from_labels(scope: Scope, words: str, among: Mask) -> tuple[Instances, Mask]:
    """The places of the labels that the words name, and which of them are decisive."""
    labels, unplaced = scope.snapshot.labels, among.copy()
    parts, annotators = [], [np.empty(0, int)]
    names = scope.label_names.matching(words)  # the closest first
    for code in map(scope.snapshot.names.code, names):
        rows, annotator = labels.rows(code), labels.column(code, "annotator")
        used = np.flatnonzero(unplaced.take(rows) & np.isfinite(labels.column(code, "area")))
        # Two annotators' labels for one thing must not count as two instances of it.
        rows, annotator = rows.take(used).astype(np.intp), annotator.take(used)
        surest = np.zeros(len(among), annotator.dtype)
        surest[rows] = annotator  # a picture's labels are in ascending order of confidence
        own = np.flatnonzero(annotator == surest.take(rows))
        confidence, area, x, y = (
            labels.column(code, name).take(used.take(own))
            for name in ("confidence", "area", "x", "y")
        )
        parts.append(Instances(rows.take(own), log_odds(confidence), area, x, y))
        annotators.append(annotator.take(own))
        unplaced[rows] = False
    decides = np.isin(np.concatenate(annotators), scope.ranked_as("decisive"))
    return Instances.joined(parts), decides
