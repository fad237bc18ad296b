"""Putting a probe to the stored vectors of one model."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from saltic.index.derived.shards import Array, Mask
from saltic.records import Probe, Vectors

SHORTLIST = 4_000
"""How many of the best estimates are worked out exactly."""

EXACT_UP_TO_ROWS = 20_000
"""When filters leave no more than this, reading their vectors is as quick as a shortlist."""

_BLOCK_ROWS = 128  # gathered vectors stay in the processor's cache


@dataclass(frozen=True, slots=True)
class Answer:
    """The log-odds of a match for some rows. Those that are left out are far from matching."""

    rows: Array
    log_odds: Array
    exact: bool


class Space:
    def __init__(self, vectors: Vectors, embedded: Mask, codes: Path | None) -> None:
        self.vectors = vectors
        self.embedded = embedded
        self._codes = None
        if codes:
            from saltic.index.derived.codes import Codes  # faiss is slow to load

            self._codes = Codes(codes)
            uncoded = embedded.copy()
            uncoded[self._codes.rows.compress(self._codes.rows < len(uncoded))] = False
            self._uncoded = np.flatnonzero(uncoded)

    def ask(self, probe: Probe, among: Mask, *, exact: bool) -> Answer:
        """Unless `exact`, many vectors are only estimated from their codes."""
        among = among & self.embedded
        if exact or not self._codes or np.count_nonzero(among) <= EXACT_UP_TO_ROWS:
            rows = np.flatnonzero(among)
            return Answer(rows, self._log_odds(probe, rows), exact=True)
        best = self._codes.best(probe.vector, among, SHORTLIST)
        rows = np.concatenate([best, self._uncoded[among[self._uncoded]]])
        log_odds = self._log_odds(probe, rows)
        # If even the end of the shortlist often matches, many more do. Their estimates stand.
        if np.mean(log_odds[SHORTLIST * 3 // 4 : SHORTLIST] >= 0) > 0.25:
            among[rows] = False
            more, products = self._codes.above(probe.vector, among, -probe.bias)
            rows = np.concatenate([rows, more])
            log_odds = np.concatenate([log_odds, products + probe.bias])
        return Answer(rows, log_odds, exact=False)

    def _log_odds(self, probe: Probe, rows: Array) -> Array:
        # `vecdot` sums each row by itself, so a picture's score never depends on the others read.
        if len(rows) > len(self.vectors) // 2:
            products = np.vecdot(self.vectors, probe.vector)[rows]
        else:
            products = np.empty(len(rows), np.float32)
            for start in range(0, len(rows), _BLOCK_ROWS):
                block = slice(start, start + _BLOCK_ROWS)
                products[block] = np.vecdot(self.vectors.take(rows[block], axis=0), probe.vector)
        return np.asarray(products + np.float32(probe.bias))
