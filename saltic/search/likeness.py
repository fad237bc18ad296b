"""Comparing the descriptions and examples of one query with the stored embeddings."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from saltic.annotator.protocols import Embedder
from saltic.errors import ModelUnavailableError, QueryError
from saltic.index.search_index.shards import Array, Mask
from saltic.records import COLORS, Probe, Vectors
from saltic.search import blob_scores, filters, parts
from saltic.search.query import Description, Example, Filter
from saltic.search.scope import Scope


@dataclass(frozen=True, slots=True)
class Likeness:
    """The embedding's log-odds for the rows that it compared."""

    rows: Array
    log_odds: Array
    probe: Probe


class Comparer:
    """Scores pictures by their embeddings, for one query.

    It caches its results, and notes whether it had to estimate or to do without the model.
    """

    def __init__(self, scope: Scope, *, exact: bool) -> None:
        self.exact = exact
        self.estimated = False
        self.notices: list[str] = []
        self._scope = scope
        self._known: dict[object, tuple[Mask, Likeness]] = {}

    def described(self, words: str, among: Mask) -> Likeness | None:
        """Score each picture against the words. Returns None if the model is unavailable."""
        if not self._scope.space:
            return None
        try:
            probe = self._scope.embedder.describe(words)
        except ModelUnavailableError as error:
            if self.exact:  # an export or a removal must not quietly mean something else
                raise
            self.notices = [f"Only labels and page text were searched: {error}"]
            return None
        return self._compared(Description(words), probe, among)

    def refining(self, words: str, example: Example | Filter, among: Mask) -> Likeness | None:
        """Like `described`, for words that stand beside an example.

        "black" beside a picture of a dog means a black dog, though few of those are black
        pictures. So the words match if they do alone, or together with the example's subject.
        The name of a thing must match alone, since to the model many a dog is a "giraffe dog".
        """
        scope, alone = self._scope, self.described(words, among)
        names = {words.lower(), words.lower().removesuffix("s")}.difference(COLORS)
        if any(names.intersection(each.classes) for each in scope.annotators):
            return alone
        subject = scope.embedder.subject(self._vector(example))
        together = alone and self.described(f"{words} {subject}", among)
        if not (alone and together):
            return alone
        log_odds = np.full(len(among), -np.inf, np.float32)
        log_odds[together.rows] = together.log_odds
        log_odds[alone.rows] = np.maximum(log_odds[alone.rows], alone.log_odds)
        rows = np.flatnonzero(log_odds > -np.inf)
        return Likeness(rows, log_odds[rows], together.probe)

    def resembling(self, example: Example | Filter, among: Mask) -> Likeness:
        """How much each picture resembles an uploaded picture, a stored one or a part of one."""
        embedder, vector = self._scope.embedder, self._vector(example)
        if isinstance(example, Filter) and (box := parts.parse(example.value)[1]):
            probe = embedder.resemble_part(parts.signs(self._scope, self._row(example), box))
        else:
            probe = embedder.resemble(vector)
        return self._compared(example, probe, among)

    def _compared(self, key: object, probe: Probe, among: Mask) -> Likeness:
        if key not in self._known or (among & ~self._known[key][0]).any():
            space, blobs = self._scope.space, self._scope.blobs
            assert space
            scores = blob_scores.search(space, blobs, probe, among, exact=self.exact)
            self.estimated |= not scores.exact
            self._known[key] = among, Likeness(scores.rows, scores.log_odds, probe)
        return self._known[key][1]

    def _vector(self, example: Example | Filter) -> Vectors:
        space = self._scope.space
        row = self._row(example) if isinstance(example, Filter) else None
        if not space or (row and not space.embedded[row]):
            raise QueryError("search by example needs embeddings; run `saltic annotate` first")
        if isinstance(example, Example):
            return _embedded(self._scope.embedder, example)
        return np.array(space.vectors[row])

    def _row(self, like: Filter) -> int:
        id_prefix = parts.parse(like.value)[0]
        rows = filters.with_id(self._scope, id_prefix)
        if len(rows) != 1:
            many = "several pictures have" if len(rows) else "no picture has"
            advice = "give more of its digits" if len(rows) else "take one from a search's results"
            raise QueryError(f"like: {many} the id {id_prefix!r}; {advice}")
        return int(rows[0])


@lru_cache(4)
def _embedded(embedder: Embedder, example: Example) -> Vectors:
    return embedder.embed(example.pixels(embedder.side_px))
